"""What a family is. Web workers read this module, so it loads no numeric library."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from experiments import families
from experiments.errors import CredenceError
from experiments.protocol.schema import Protocol

if TYPE_CHECKING:
    from analysis.power.artefact import Artefacts
    from analysis.power.planner import Planner

    from .dataset import Context, Dataset
    from .results import Results
    from .trial_format import TrialFormat

DEFAULT_SEED = 1
METHOD = 3
"""Raise it when the same data would give other findings, so that stored results are marked stale."""


@dataclass(frozen=True)
class Stage:
    """One step of an analysis. Its results are added to those of the stages before it."""

    name: str
    run: Callable[["Dataset", "Context"], "Results"]
    slow: bool = False
    """Slow stages run in `analyze` and in jobs, never while a page waits."""
    slow_if: Callable[[Protocol], bool] | None = None
    """For a stage that is slow only in large studies."""

    @property
    def weight(self) -> int:
        """Its share of the progress bar. A fit takes seconds or minutes, and the other stages a fraction of one."""
        return 49 if self.slow else 1


@dataclass(frozen=True)
class Prediction:
    """Two columns of the trials table, which a participant's page plots against each other."""

    predicted: str
    observed: str
    what: str


@dataclass(frozen=True)
class Outline:
    """What a family's analysis commits a preregistered study to, in sentences."""

    hypotheses: list[str]
    measures: list[str]
    analyses: list[str]


class Family(families.BaseFamily):
    """A kind of study. To write one, subclass the default family, which has a working version of every part."""

    own_stages: tuple[Stage, ...]
    shared_stages: tuple[Stage, ...]
    """Those that every family inherits. They run after its own, unless it lists them there too."""
    planner: type["Planner"]
    """Works out its power."""
    artefacts: type["Artefacts"] | None = None
    """Its side of the artefact check, if it has one."""
    predictions: tuple[Prediction, ...] = ()
    """A participant's page plots the first of these that their trials have."""
    has_sensitivity = False
    """Whether a stage reads `Context.options["sensitivity"]`."""

    @abstractmethod
    def trial_format(self, protocol: Protocol) -> "TrialFormat":
        """What a `--trials` file holds."""

    @abstractmethod
    def answers_format(self, protocol: Protocol) -> "TrialFormat":
        """What such a file holds if its columns are the protocol's own questions."""

    @abstractmethod
    def outline(self, protocol: Protocol) -> Outline:
        """Its sentences in a preregistration."""

    @abstractmethod
    def full_outline(self, protocol: Protocol) -> Outline:
        """Those, and the sentences for the hypotheses that the protocol declares."""

    @abstractmethod
    def planner_for(self, protocol: Protocol) -> "Planner":
        """Its `planner`, with any hypotheses that the protocol declares."""

    def stages(self, protocol: Protocol, *, quick: bool = False) -> list[Stage]:
        """With `quick`, only those that a page can wait for."""
        listed = dict.fromkeys((*self.own_stages, *self.shared_stages))
        stages = (replace(each, slow=True) if each.slow_if and each.slow_if(protocol) else each for each in listed)
        return [stage for stage in stages if not (quick and stage.slow)]

    def has_fit(self, protocol: Protocol) -> bool:
        return any(stage.slow for stage in self.stages(protocol))

    def options(self, *, sensitivity: bool) -> dict[str, bool]:
        if sensitivity and not self.has_sensitivity:
            raise CredenceError("This kind of study has no sensitivity table to ask for.")
        return {"sensitivity": True} if sensitivity else {}


def family_of(protocol: Protocol) -> Family:
    return cast(Family, families.family_of(protocol))
