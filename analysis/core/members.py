"""People's runs as a Dataset, whether they come from the database or from an archive."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from experiments.protocol.columns import as_cell
from experiments.protocol.moderators import trials_table
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .dataset import Dataset
from .family import family_of
from .meaning import meaning_of
from .pooling import Scope


class Member(NamedTuple):
    """Someone who consented, and where they stand."""

    participant: str
    kind: str
    version: int
    cell: str
    status: str
    included: bool
    exclusion_reason: str
    erased: bool
    run: Run


def assemble(
    members: Iterable[Member],
    newest: Protocol,
    scope: Scope,
    *,
    slug: str,
    name: str,
    hashes: Mapping[int, str],
    pooled: list[str],
) -> Dataset:
    """`newest` is the last version that included people took, and `pooled` what `check_pooling` gave."""
    rows, protocols = [], {}
    by_version: dict[int, dict[str, Run]] = {}
    for member in members:
        by_version.setdefault(member.version, {})[member.participant] = member.run
        protocols[member.version] = member.run.protocol
        rows.append(_described(member))
    # Included people's versions passed `check_pooling`. Unfinished people may have taken one with other scales.
    passed = {row["version"] for row in rows if row["included"]}
    for number in protocols.keys() - passed:
        other = protocols[number]
        if family_of(other) is not family_of(newest) or (
            not scope.pool and meaning_of(other).differences(meaning_of(newest))
        ):
            del by_version[number]
    source = {
        "study": slug,
        "scope": scope.parameters,
        "versions": {str(number): hashes[number] for number in sorted(by_version)},
        "pooled": pooled,
    }
    return Dataset(
        newest,
        pd.DataFrame(rows),
        _trials((protocols[number], runs) for number, runs in by_version.items()),
        {pseudonym: run for runs in by_version.values() for pseudonym, run in runs.items()},
        simulated=scope.simulated,
        name=name,
        source=source,
    )


def _described(member: Member) -> dict[str, Any]:
    standing, run = member._asdict(), member.run
    del standing["run"]
    own: dict[str, Any] = dict(run.factors)
    if standing.pop("erased"):
        standing["exclusion_reason"] = "erased"
    else:
        once = [name for name, (first, *_) in run.protocol.measures.items() if not run.protocol.loop_of(first)]
        for name in once:
            own[name] = as_cell(run.measure(name))
    return standing | {name: value for name, value in own.items() if name not in standing}


def _trials(groups: Iterable[tuple[Protocol, dict[str, Run]]]) -> pd.DataFrame:
    tables = [trials_table(protocol, runs) for protocol, runs in groups]
    filled = [table for table in tables if len(table)] or tables
    return pd.concat(filled, ignore_index=True).infer_objects() if filled else pd.DataFrame(columns=["participant"])
