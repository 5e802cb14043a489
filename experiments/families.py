"""A family is a kind of study that has its own analysis. This is all that `experiments` knows of one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from random import Random
from typing import TYPE_CHECKING, Any

from experiments.errors import CredenceError
from experiments.spreadsheets.columns import Column

if TYPE_CHECKING:
    from pandas import DataFrame

    from experiments.protocol.errors import Problem
    from experiments.protocol.respondents import Respondent
    from experiments.protocol.run import Run
    from experiments.protocol.schema import Protocol


class BaseFamily(ABC):
    essential_measures: tuple[str, ...] = ()
    """Without these there is nothing to analyse, so an import that lacks one is refused."""
    measures: tuple[str, ...] = ()
    """Every measure that the analysis reads in its own way. Any other that a protocol tags is a covariate."""
    traits: tuple[str, ...] = ("age", "gender")
    """The covariates that the analysis knows by name."""
    item_column: str = ""
    """The column of `trials` that names the row of materials, so that the materials' other columns can be joined."""

    @property
    def reads_every_answer(self) -> bool:
        """Whether the analysis reads all questions, and not only those that are tagged with a `measure`."""
        return not self.essential_measures

    def problems(self, protocol: "Protocol") -> Iterator["Problem"]:
        """Why the analysis couldn't use this protocol: measures that nobody supplies, unusable materials."""
        return iter(())

    def untestable(self, protocol: "Protocol") -> Iterator["Problem"]:
        """The declared hypotheses that the design can't test. They stop a launch."""
        return iter(())

    def warnings(self, protocol: "Protocol") -> Iterator["Problem"]:
        """What the analysis can use, but the researcher should know of before launch."""
        return iter(())

    def faults(self, protocol: "Protocol", runs: Mapping[str, "Run"]) -> Iterator["Problem"]:
        """What would mislead the analysis of these simulated people. It stops a launch, but a stored study opens."""
        return iter(())

    def needed_measures(self, protocol: "Protocol") -> list[str]:
        """The measures that people in every cell must be asked for."""
        return []

    def priors(self, protocol: "Protocol") -> dict[str, str]:
        """For each measure that is a prior, the name that no text may pipe until it is given: `event.base_rate`.

        A screen with `reveals` counts as piping `role`. Inside a loop, each item has its own priors and reveal.
        """
        return {}

    @abstractmethod
    def trial_columns(self, protocol: "Protocol") -> list[Column]:
        """The columns of `trials`, starting with `participant`. With no others, the study has no trials.

        Factors, columns of materials and covariates are added to these by `protocol.moderators`.
        """

    @abstractmethod
    def trials(self, protocol: "Protocol", runs: Mapping[str, "Run"]) -> "DataFrame":
        """A row per person and trial begun, from runs by pseudonym.

        Exports call this in batches, so a row may depend on nobody else's answers.
        """

    @abstractmethod
    def respondent(self, rng: Random, **settings: Any) -> "Respondent":
        """One simulated person. Settings are `drop_out`, `failed_checks` and the family's own effects."""


_import_paths: dict[str | None, str] = {}


def register(name: str, import_path: str, *, default: bool = False) -> None:
    """By path (`module:Class`), so that serving participants never loads the numeric libraries.

    The `default` family is that of every protocol that names none.
    """
    _import_paths[name] = import_path
    if default:
        _import_paths[None] = import_path


def names() -> list[str]:
    """Of the families besides the default."""
    return sorted(name for name, path in _import_paths.items() if name and path != _import_paths[None])


def family_of(protocol: "Protocol") -> BaseFamily:
    if protocol.family not in _import_paths:
        raise CredenceError(f"There is no family {protocol.family}. They are: {', '.join(names())}.")
    return _load(_import_paths[protocol.family])


@cache
def _load(import_path: str) -> BaseFamily:
    return resolve_name(import_path)()
