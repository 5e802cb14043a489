"""The artefact check: how often each analysis reports an effect in simulated people who lack it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.dataset import Dataset, Progress, no_progress
from analysis.core.family import family_of
from experiments.errors import CredenceError
from experiments.protocol.schema import Protocol

from .monte_carlo import provenance, rate
from .planner import Planner, planner_of
from .settings import ARTEFACT, FEWEST_PEOPLE, Setting, check_work, read_all

Reported = Mapping[str, Mapping[str, float]]
"""For each analysis of one study, its `estimate` (NaN if it has none) and whether it reported each outcome."""


class Artefacts(ABC):
    """A family's side of the check."""

    people: Mapping[str, str]
    """Labels for the kinds of simulated people who lack the effect, by name."""
    analyses: Mapping[str, str]
    """Labels for the analyses, by name."""
    outcomes: Mapping[str, str]
    """Headings for what an analysis can report, by name. Each is a rate in every row of the result."""
    effects: Sequence[Setting] = ()
    """What can be assumed about the simulated people."""
    method = ""
    """How the analyses are run, if not as in the planner's simulations."""
    nothing_to_test: str
    """The refusal when no analysis gave an estimate in any study."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner

    @abstractmethod
    def priors(self, data: Dataset) -> pd.DataFrame:
        """Real people's first answers, with a `participant` column and nothing that they answered later."""

    @abstractmethod
    def studies(
        self, kind: str, priors: pd.DataFrame | None, arguments: Mapping[str, Any], rng: np.random.Generator
    ) -> Iterator[Reported]:
        """Endless studies of one kind of people. Leave out an analysis whose effect these people do have.

        `arguments` holds the settings in `ARTEFACT`, and `effects`. Without `priors`, first answers are simulated too.
        """

    @abstractmethod
    def advice(self, rows: list[dict[str, Any]], alpha: float, people: int) -> str:
        """The result in a sentence or two."""


@dataclass(frozen=True)
class ArtefactCheck:
    artefacts: Artefacts
    settings: dict[str, Any]
    effects: dict[str, Any]

    @classmethod
    def of(cls, protocol: Protocol, effects: Mapping[str, Any] | None = None, **given: Any) -> "ArtefactCheck":
        """Takes the settings in `ARTEFACT`, and refuses at once what couldn't be run."""
        artefacts, settings = artefacts_of(protocol), read_all(ARTEFACT, given)
        check_work(len(artefacts.people) * settings["runs"] * settings["people"] * artefacts.planner.trials_per_person)
        return cls(artefacts, settings, read_all(artefacts.effects, effects or {}, "effect"))

    @property
    def arguments(self) -> dict[str, Any]:
        return self.settings | {"effects": self.effects}

    def run(self, data: Dataset | None = None, progress: Progress = no_progress) -> dict[str, Any]:
        """With `data`, every run uses its included people's first answers, and none of their later ones."""
        artefacts, planner = self.artefacts, self.artefacts.planner
        priors = None if data is None else self._priors(data)
        people = self.settings["people"] if priors is None else int(priors["participant"].nunique())
        rows = list(self._rows(priors, progress))
        if not any(row["runs_estimable"] for row in rows):
            raise CredenceError(artefacts.nothing_to_test)
        return {
            "advice": artefacts.advice(rows, self.settings["alpha"], people),
            "priors": "simulated" if data is None else "real",
            "n_people": people,
            "method": artefacts.method or planner.method,
            "approximate": planner.approximate,
            "outcomes": dict(artefacts.outcomes),
            "rates": rows,
            "settings": self.arguments,
            "provenance": provenance(planner.protocol) | ({} if data is None else {"data_hash": data.hash}),
        }

    def _priors(self, data: Dataset) -> pd.DataFrame:
        priors = self.artefacts.priors(data)
        if (count := priors["participant"].nunique()) < FEWEST_PEOPLE:
            raise CredenceError(
                f"The check needs the priors of {FEWEST_PEOPLE} included people, and there are {count}."
            )
        check_work(len(self.artefacts.people) * self.settings["runs"] * len(priors))
        return priors

    def _rows(self, priors: pd.DataFrame | None, progress: Progress) -> Iterator[dict[str, Any]]:
        artefacts, runs = self.artefacts, self.settings["runs"]
        for place, (kind, label) in enumerate(artefacts.people.items()):
            rng, found = np.random.default_rng([self.settings["seed"], place]), defaultdict(list)
            for done, study in enumerate(islice(artefacts.studies(kind, priors, self.arguments, rng), runs)):
                progress((place + done / runs) / len(artefacts.people), f"simulating people: {label}")
                for analysis, reported in study.items():
                    found[analysis].append(reported)
            for analysis, reports in found.items():
                table = pd.DataFrame(reports)
                known = table["estimate"].dropna()
                yield (
                    {"people": kind, "people_label": label}
                    | {"analysis": analysis, "analysis_label": artefacts.analyses[analysis]}
                    | {outcome: rate(table[outcome]) for outcome in artefacts.outcomes}
                    | {"mean_estimate": float(known.mean()) if len(known) else None, "runs_estimable": len(known)}
                )


def artefacts_of(protocol: Protocol) -> Artefacts:
    if not (artefacts := family_of(protocol).artefacts):
        raise CredenceError("This kind of study has no artefact check, since it has no built-in effect to look for.")
    return artefacts(planner_of(protocol))


def rate_tables(rows: list[dict[str, Any]], outcomes: Mapping[str, str]) -> dict[str, dict[str, list[Any]]]:
    """A result's rates for display: by analysis, then by kind of people, in the order of `outcomes`."""
    tables: dict[str, dict[str, list[Any]]] = {}
    for row in rows:
        tables.setdefault(row["analysis_label"], {})[row["people_label"]] = [row[name] for name in outcomes]
    return tables
