"""What an analysis is given, whether it comes from a stored study or from a file."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import pandas as pd

from experiments.protocol.columns import STANDING, answers_by_column
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .family import DEFAULT_SEED, family_of

MAX_HYPOTHESES = Protocol.model_fields["analyses"].metadata[0].max_length

Progress = Callable[[float, str], None]
"""Takes the share done, from 0 to 1, and what is being done."""


@dataclass(frozen=True)
class Dataset:
    protocol: Protocol
    people: pd.DataFrame
    """Everyone who consented: `participant`, `included`, `status`, `exclusion_reason` and, where known, `kind`,
    `version`, `cell`, each factor, and each measure taken once per person."""
    all_trials: pd.DataFrame
    """Everyone's trials, unfinished ones too."""
    runs: Mapping[str, Run] = field(default_factory=dict)
    """Everyone's answers by pseudonym. A file gives none."""
    simulated: bool = False
    name: str = ""
    source: dict[str, Any] = field(default_factory=dict)
    """Where the data came from, for the provenance."""
    current: Protocol | None = None
    """The study's latest version, which may declare hypotheses though nobody has taken it."""

    @cached_property
    def declared(self) -> Protocol:
        """The protocol with every hypothesis to test. Changing one later doesn't hide real people's result on it."""
        if not self.current or self.current.analyses == self.protocol.analyses:
            return self.protocol
        analyses = {} if self.simulated else dict(self.protocol.analyses)
        for name, hypothesis in self.current.analyses.items():
            analyses.setdefault(
                name if analyses.get(name, hypothesis) == hypothesis else f"{name[:32]}_revised", hypothesis
            )
        kept = {name: each.model_dump(mode="json") for name, each in islice(analyses.items(), MAX_HYPOTHESES)}
        return Protocol.from_frozen(json.dumps(json.loads(self.protocol.frozen) | {"analyses": kept}))

    @cached_property
    def included(self) -> pd.DataFrame:
        return self.people[self.people["included"]].reset_index(drop=True)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The trials of the included people."""
        kept = self.all_trials["participant"].isin(self.included["participant"])
        return self.all_trials[kept].reset_index(drop=True)

    @cached_property
    def wide(self) -> pd.DataFrame:
        """The included people, with their factors, answers and scores named as in the exported wide table."""
        if not self.runs:
            return self.included
        rows = [answers_by_column(self.runs[person]) for person in self.included["participant"]]
        people = self.included.filter([*STANDING, "cell", *self.protocol.factors])
        return people.join(pd.DataFrame(rows).rename(columns={name: f"{name}_" for name in people}))

    @cached_property
    def hash(self) -> str:
        """Of who is included and what they answered, whatever the order of rows."""
        digest = hashlib.sha256()
        for table in (self.included, self.trials):
            digest.update(",".join(table.columns).encode())
            digest.update(pd.util.hash_pandas_object(table, index=False).sort_values().to_numpy().tobytes())
        # A family reads no free text, so an archive that leaves it out holds the same data.
        texts = {name for name, each in self.protocol.asked.items() if each.question.is_free_text}
        unread = set() if family_of(self.protocol).reads_every_answer else texts
        for person in sorted(self.included["participant"]) if self.runs else ():
            values = self.runs[person].values
            digest.update(repr(sorted(each for each in values.items() if each[0] not in unread)).encode())
        return digest.hexdigest()


def no_progress(share: float, doing: str) -> None:
    pass


def part_of(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    return lambda share, doing: progress(start + share * (end - start), prefix + doing)


@dataclass(frozen=True)
class Context:
    """How a stage is to run. The same seed must give the same result."""

    seed: int = DEFAULT_SEED
    progress: Progress = no_progress
    options: Mapping[str, Any] = field(default_factory=dict)
    """A family's own settings, as plain values. They are recorded in the provenance."""
