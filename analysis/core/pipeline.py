"""Runs a family's stages on a dataset, and records how."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from itertools import accumulate
from typing import Any

import pandas as pd

from .dataset import Context, Dataset, part_of
from .family import METHOD, Stage, family_of
from .pooling import NobodyIncluded
from .results import Results
from .sample import left_out

# Those that are installed are recorded.
LIBRARIES = ("credence", "numpy", "pandas", "scipy", "matplotlib", "statsmodels", "numba", "nutpie", "arviz")


@dataclass(frozen=True)
class Outcome:
    data: Dataset
    results: Results
    provenance: dict[str, Any]

    @property
    def participants(self) -> pd.DataFrame:
        assert self.results.participants is not None, "`analyze` starts the table"
        return self.results.participants


def analyze(data: Dataset, context: Context | None = None, *, quick: bool = False) -> Outcome:
    """Runs the family's stages, leaving out the slow ones if `quick`."""
    context = context or Context()
    stages = family_of(data.protocol).stages(data.declared, quick=quick)
    if data.included.empty:
        raise NobodyIncluded(f"Nobody is included, out of {len(data.people):,}, so there is nothing to analyse.")
    results = Results(participants=data.included.filter(["participant", "kind", "version", "cell"]))
    total = sum(stage.weight for stage in stages)
    for stage, end in zip(stages, accumulate(stage.weight for stage in stages), strict=True):
        progress = part_of(context.progress, (end - stage.weight) / total, end / total)
        progress(0, stage.name)
        results += stage.run(data, replace(context, progress=progress))
    context.progress(1, "report")
    return Outcome(data, results, _provenance(data, context, stages))


def _provenance(data: Dataset, context: Context, stages: Sequence[Stage]) -> dict[str, Any]:
    return {
        "data": "simulated" if data.simulated else "real",
        "computed_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "protocol_hash": data.protocol.hash,
        "data_hash": data.hash,
        **data.source,
        "n_people": len(data.people),
        "n_included": len(data.included),
        "exclusions": {reason: int(count) for reason, count in left_out(data)["reason"].value_counts().items()},
        "method": METHOD,
        "stages": [stage.name for stage in stages],
        "seed": context.seed,
        "options": dict(context.options),
        "libraries": library_versions(),
    }


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
