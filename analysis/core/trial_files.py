"""A dataset from a trials file: anyone's table, or this product's own export."""

import hashlib
from pathlib import Path

import pandas as pd

from experiments.errors import CredenceError
from experiments.protocol.loader import load_protocol
from experiments.protocol.moderators import Moderator, by_item, moderators, trial_columns, trial_loop, trials_table
from experiments.protocol.schema import Protocol, cell_name
from experiments.spreadsheets import Sheet, read_file, read_table
from experiments.whose_data import PARTICIPANT_KINDS, REAL

from .dataset import Dataset
from .family import family_of
from .meaning import Meaning
from .pooling import Scope, check_pooling
from .sample import STATUS_WORDS
from .trial_format import Category, Field, Flag, Label, Number, TrialFormat, read_trials

# What an export says of each person.
STANDING = (
    Label("kind", required=False, same_within="participant", labels=PARTICIPANT_KINDS),
    Number("version", required=False, same_within="participant", low=0, high=999, whole=True),
    Field("cell", required=False, blank=True, same_within="participant"),
    Label("status", required=False, same_within="participant", labels=("finished", *STATUS_WORDS)),
    Flag("included", required=False, same_within="participant"),
    Flag("excluded", required=False, blank=True, same_within="participant"),
    Field("exclusion_reason", required=False, blank=True, same_within="participant"),
)


def load_trials(protocol: str | Path, path: str | Path, scope: Scope | None = None) -> pd.DataFrame:
    """For a notebook: the included people's trials, read and checked as `analyze --trials` does."""
    return dataset_from_file(load_protocol(str(protocol)), Path(path), scope).trials


def dataset_from_file(protocol: Protocol, path: Path, scope: Scope | None = None) -> Dataset:
    scope, family, content = scope or Scope(), family_of(protocol), read_file(path)
    declared, answers = family.trial_format(protocol), family.answers_format(protocol)
    added = [_field(protocol, each) for each in moderators(protocol)]
    table = read_table(
        content, path.name, [each.name for each in (*added, *declared.fields, *answers.fields, *STANDING)]
    )
    if not declared.runs and _holds_only_answers(table, protocol, declared, answers):
        declared, added = answers, []
    elif not declared.runs:
        added = [*_other_answers(protocol, answers, [*added, *declared.fields]), *added]
    fields = tuple({field.name: field for field in (*added, *declared.fields, *_standing(table))}.values())
    rows = _with_materials(read_trials(table, TrialFormat(fields, declared.key)), protocol)
    personal = [field.name for field in fields if field.same_within == "participant" and field.name in rows]
    people, simulated, pooled = people_of(rows, personal, scope, path)
    source = {
        "file": path.name,
        "scope": scope.parameters,
        "file_hash": hashlib.sha256(content).hexdigest(),
        "pooled": pooled,
        "unused_columns": _unused(table, protocol, fields),
    }
    if declared.runs:
        runs = declared.runs(rows[rows["participant"].isin(people["participant"])])
        people = people.assign(cell=[cell_name(runs[person].factors) for person in people["participant"]])
        trials = trials_table(protocol, runs).infer_objects()
        return Dataset(protocol, people, trials, runs, simulated=simulated, name=protocol.title, source=source)
    trials = rows.filter(list(dict.fromkeys(field.name for field in (*declared.fields, *added))))
    trials = trials.drop(columns=[field.name for field in STANDING], errors="ignore")
    trials = trials[trials["participant"].isin(people["participant"])].reset_index(drop=True)
    return Dataset(protocol, people, trials, simulated=simulated, name=protocol.title, source=source)


def _standing(table: Sheet) -> list[Field]:
    """Another lab's file may have a `kind`, `status` or `version` of its own, in which no value is one of ours."""

    def is_ours(field: Field, index: int) -> bool:
        values, faults = table.parsed(index, field.parser(table, index))
        return isinstance(field, Flag) or not faults or any(each is not None for each in values)

    return [each for each in STANDING if (index := table.find(each.name)) is None or is_ours(each, index)]


def _unused(table: Sheet, protocol: Protocol, fields: tuple[Field, ...]) -> list[str]:
    """An export's other columns follow from those that are read, so only another file's are named."""
    if is_export(table):
        return []
    names = [*(name for each in fields for name in (each.name, each.alias)), *(c.name for c in trial_columns(protocol))]
    used = {table.find(name) for name in names if name}
    return [heading for index, heading in enumerate(table.header) if heading and index not in used]


def is_export(table: Sheet) -> bool:
    return all(table.find(name) is not None for name in ("participant", "status", "included", "exclusion_reason"))


def _holds_only_answers(table: Sheet, protocol: Protocol, own: TrialFormat, answers: TrialFormat) -> bool:
    """Whether the file lacks columns of the family's, and the protocol can supply them from the answers that it has.

    Not if that would overrule a column in the file, or mean guessing the order of trials.
    """
    named = {each.name for each in answers.fields}
    lacking = {each.name for each in own.fields if each.required and table.find(each.name) is None}
    others = {*(each.name for each in own.fields), *(each.name for each in moderators(protocol))} - named
    overruled = [name for name in others if table.find(name) is not None]
    suppliers = (name for each in family_of(protocol).essential_measures for name in protocol.measures.get(each, ()))
    is_whole = all(table.find(name) is not None for name in suppliers if name in protocol.asked)
    return bool(lacking) and is_whole and not overruled and lacking & set(own.key) <= named


def _other_answers(protocol: Protocol, answers: TrialFormat, taken: list[Field]) -> list[Field]:
    """The questions and scores that a family doesn't read, for hypotheses and exploratory tests."""
    family, names = family_of(protocol), {each.name for each in taken}
    computed = {each.name for each in family.trial_columns(protocol)}
    homes = {name: protocol.loop_of(name) for name in (*protocol.asked, *protocol.derived)}
    fitting = {name for name, home in homes.items() if home in (None, trial_loop(protocol))} - names - computed
    return [each for each in answers.fields if each.name in fitting]


def people_of(
    rows: pd.DataFrame, personal: list[str], scope: Scope, path: Path
) -> tuple[pd.DataFrame, bool, list[str]]:
    """A file's people who are in scope, whether they are simulated, and the differences that are pooled over."""
    people = rows.filter(["participant", *personal]).groupby("participant", sort=False).first().reset_index()
    simulated = _is_simulated(people, scope, path)
    people = _with_standing(_narrowed(people, scope, path))
    return people, simulated, _pooled(people[people["included"]], scope)


def _field(protocol: Protocol, moderator: Moderator) -> Field:
    loop = trial_loop(protocol)
    alias = f"{loop.name}.{moderator.key}" if loop and moderator.source == "material" else ""
    given = (moderator.name, False, True, "participant" if moderator.per_person else "", alias)
    return Number(*given) if moderator.is_numeric else Category(*given, tuple(map(str, moderator.levels)))


def _with_materials(rows: pd.DataFrame, protocol: Protocol) -> pd.DataFrame:
    """A column of materials that the file lacks comes from the protocol, if that lists all of the file's items."""
    items = rows.get(family_of(protocol).item_column)
    for each in moderators(protocol):
        if each.source == "material" and each.name not in rows and items is not None:
            values = by_item(protocol, each)
            if items.isin(values).all():
                rows = rows.assign(**{each.name: items.map(values)})
    return rows


def _is_simulated(people: pd.DataFrame, scope: Scope, path: Path) -> bool:
    kinds = set(people.get("kind", ()))
    if "preview" in kinds:
        raise CredenceError(f"{path.name} holds previews, which are never analysed.")
    if "simulated" in kinds and len(kinds) > 1:
        raise CredenceError(f"{path.name} mixes simulated people with real ones. Analyse them from separate files.")
    if scope.simulated and kinds - {"simulated"}:
        raise CredenceError(f"{path.name} holds real people, not simulated ones. Leave out --data simulated.")
    return "simulated" in kinds or scope.simulated


def _narrowed(people: pd.DataFrame, scope: Scope, path: Path) -> pd.DataFrame:
    kinds = [scope.data] if scope.data in REAL else []
    for column, wanted in (("kind", kinds), ("version", list(scope.versions))):
        if wanted and column not in people:
            raise CredenceError(f"{path.name} has no {column} column to choose people by.")
        if wanted:
            people = people[people[column].isin(wanted)]
    return people


def _with_standing(people: pd.DataFrame) -> pd.DataFrame:
    """A table that says nothing of exclusions holds only finished, included people."""
    given = {"status": "finished", "excluded": False, "included": True, "exclusion_reason": ""}
    people = people.assign(**{name: value for name, value in given.items() if name not in people})
    excluded = people["excluded"].fillna(False).astype(bool)
    included = people["included"].astype(bool) & ~excluded & (people["status"] == "finished")
    reason = people["exclusion_reason"].fillna("").where(excluded, "")
    return people.assign(included=included, exclusion_reason=reason).drop(columns="excluded")


def _pooled(included: pd.DataFrame, scope: Scope) -> list[str]:
    groups = included.assign(kind=included.get("kind", ""), version=included.get("version", 0))
    sizes = groups.value_counts(["kind", "version"])
    counts = {(str(kind), int(version)): int(people) for (kind, version), people in sizes.items()}
    # A file doesn't say what each version asked, so no two can be taken for alike.
    meanings = {version: Meaning({"ways that the file doesn't record": version}) for _, version in counts}
    return check_pooling(scope, counts, meanings)
