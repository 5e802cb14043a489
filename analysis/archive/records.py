"""The archive's exact record of a study, which reproducing and restoring both read. It needs no Django."""

import hashlib
import json
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, StrictFloat, StrictInt

from analysis.core.pooling import Scope
from experiments.errors import CredenceError
from experiments.protocol.flow import Group, Loop
from experiments.protocol.loader import validate
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.protocol.wave_names import WAVE_NAME

FORMAT = 1
MANIFEST, STUDY, PEOPLE = "manifest.json", "records/study.json", "records/people.jsonl"

# Postgres can't store a null character.
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Name = Annotated[Text, Field(max_length=40)]
Item = Annotated[Text, Field(max_length=200)]
Small = Annotated[int, Field(ge=0, lt=2**15)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Time = Annotated[
    AwareDatetime,
    Field(gt=datetime(1900, 1, 1, tzinfo=UTC), lt=datetime(2200, 1, 1, tzinfo=UTC)),
    AfterValidator(lambda time: time.astimezone(UTC)),
]
Value = StrictInt | StrictFloat | Text | list[Text] | None


class Record(BaseModel):
    """A field that is also a column of the database has that column's name. Nothing unlisted is ever archived."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class VersionRecord(Record):
    number: Count
    hash: str
    content: Text = Field(max_length=5_000_000)
    published_at: Time

    @cached_property
    def protocol(self) -> Protocol:
        if hashlib.sha256(self.content.encode()).hexdigest() != self.hash:
            raise CredenceError(f"Version {self.number} of the protocol doesn't match its hash.")
        try:
            validate(dict(json.loads(self.content)))  # Anyone can write an archive, so the limits apply.
            return Protocol.from_frozen(self.content)
        except (CredenceError, ValueError, TypeError, RecursionError) as error:
            raise CredenceError(f"Version {self.number} of the protocol can't be used: {error}") from None


class Recipe(Record):
    """How the archived results were computed."""

    versions: tuple[int, ...]
    pool: bool
    newest: int
    pooled: list[str]
    seed: int
    options: dict[str, Any]


class AttritionRecord(Record):
    """One cell's way from a wave to the next."""

    wave: Small
    cell: Text
    earlier: Count
    not_due: Count
    began: Count
    included: Count


class ChecklistRecord(Record):
    number: Count
    key: Text
    qid: Text
    place: Text
    question: Text
    happened: Text
    remedy: Text
    state: Literal["open", "resolved", "dismissed"]
    marked_at: Time | None


class StudyRecord(Record):
    data: Literal["real", "live", "imported", "simulated"]
    free_text: bool
    slug: Text
    name: Text
    people: Count
    versions: list[VersionRecord] = Field(min_length=1, max_length=1000)
    analysis: Recipe
    waves: list[AttritionRecord] = Field([], max_length=10_000)
    checklist: list[ChecklistRecord] = Field([], max_length=50_000)

    @property
    def scope(self) -> Scope:
        return Scope(self.data, self.analysis.versions, self.analysis.pool)

    def protocol(self, number: int) -> Protocol:
        if not 1 <= number <= len(self.versions):
            raise CredenceError(f"The archive has no version {number} of the protocol.")
        return self.versions[number - 1].protocol


class ResponseRecord(NamedTuple):
    """A list, not an object, since there are so many."""

    step: Small
    attempt: Small
    screen: Name
    item: Item
    answers: dict[str, tuple[Value, Text]]
    passed: bool | None
    reached_at: Time | None
    submitted_at: Time | None
    rt_ms: Count | None
    pastes: Small | None
    tab_leaves: Small | None
    away_ms: Count | None


class RulingRecord(Record):
    rule: Name
    excluded: bool
    reason: Text
    at: Time


class FlagRecord(Record):
    name: Name
    evidence: Text


class IncidentRecord(Record):
    step: Small
    question: Name
    code: Annotated[Text, Field(max_length=20)]
    at: Time


class BonusRecord(Record):
    incentive: Name
    item: Item
    promise: Text
    amount: Decimal = Field(ge=0, max_digits=8, decimal_places=2)
    currency: str = Field(pattern="^[A-Z]{3}$")
    role: Text
    state: Name
    promised_at: Time
    revealed_at: Time | None
    owed_at: Time | None


class ParticipantRecord(Record):
    pseudonym: str = Field(pattern="^[a-z0-9]{1,20}$")
    kind: Literal["live", "imported", "simulated"]
    cell: Text
    factors: dict[str, Any]
    orders: dict[Text, list[Text]]
    values: dict[str, Value | dict[str, Value]]
    step: Small
    attempt: Small
    screen: Name
    ending: Name
    language: Annotated[Text, Field(max_length=30)] = ""
    progress: Literal["active", "finished", "screened_out", "withdrawn"]
    recruiter_status: Annotated[Text, Field(max_length=20)]
    excluded: bool
    exclusion_reason: Text
    erased: bool
    started_at: Time
    reached_at: Time
    expires_at: Time
    ended_at: Time | None
    updated_at: Time


class PersonRecord(Record):
    """One line of PEOPLE. `status` and `included` are as they stood when the archive was made."""

    participant: ParticipantRecord
    version: int
    status: Name
    included: bool
    responses: list[ResponseRecord]
    rulings: list[RulingRecord]
    flags: list[FlagRecord]
    incidents: list[IncidentRecord]
    bonuses: list[BonusRecord]

    def run(self, study: StudyRecord) -> Run:
        row = self.participant
        position = (row.step, row.attempt, row.ending)
        return Run(study.protocol(self.version), row.factors, row.orders, row.values, *position, row.language)

    def misfit(self, study: StudyRecord) -> str | None:
        """What the person's version of the protocol could not have given, if anything."""
        row, run = self.participant, self.run(study)
        protocol = run.protocol
        if study.data != row.kind and (study.data != "real" or row.kind == "simulated"):
            return f"a {row.kind} person among {study.data} data"
        if any(level not in protocol.factors.get(name, ()) for name, level in row.factors.items()):
            return "an unknown factor or level"
        if not all(_is_order(protocol, name, order) for name, order in row.orders.items()):
            return "an order with unknown or repeated entries"
        if row.step > len(run.route) or (row.ending and row.ending not in protocol.endings):
            return "an unknown step or ending"
        given = [(name, each.item, value) for each in self.responses for name, (value, _) in each.answers.items()]
        for name, held in (each for each in row.values.items() if not WAVE_NAME.match(each[0])):
            given += [(name, *each) for each in held.items()] if isinstance(held, dict) else [(name, "", held)]
        for name, item, value in given:
            if not (_is_answer(protocol, name, value) and _is_item(protocol, protocol.loop_of(name), item)):
                return f"an impossible answer to {name[:40]}"
        for each in self.responses:
            known = each.screen in protocol.screens
            if not (known and _is_item(protocol, protocol.placed[each.screen].loop, each.item)):
                return "an unknown screen or item"
        return None


def _is_item(protocol: Protocol, loop: Loop | None, item: str) -> bool:
    return item in protocol.items[loop.name] if loop else not item


def _is_order(protocol: Protocol, name: str, order: list[str]) -> bool:
    known: Any = order if name.endswith(".options") else ()
    if loop := protocol.passes.get(name):
        known = protocol.items[loop.same_items_as or name]
    elif name in protocol.placed and isinstance(group := protocol.placed[name].node, Group):
        known = [child.name for child in group.flow]
    return len(set(order)) == len(order) and set(order) <= set(known)


def _is_answer(protocol: Protocol, name: str, value: Any) -> bool:
    if name in protocol.scores:  # An import may bring a score in place of its answers.
        return value is None or type(value) in (int, float)
    if draw := protocol.draws.get(name):
        return (
            value is None or value in protocol.outcomes(name) or (draw.type == "number" and type(value) in (int, float))
        )
    if name not in protocol.asked or value is None:
        return name in protocol.asked
    question = protocol.asked[name].question
    if bounds := question.bounds:
        return type(value) in (int, float) and bounds[0] <= value <= bounds[1]
    described = question.describe()
    if described.kind == "categories":
        return type(value) is list and set(value) <= described.value_labels.keys()
    return type(value) is str and (described.kind == "text" or value in described.value_labels)
