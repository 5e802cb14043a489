"""A stored study as the archive may show it: without secrets and, unless it is asked for, without free text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

from django.db.models import Model

from analysis.census import Census
from analysis.core.family import DEFAULT_SEED, family_of
from analysis.core.pooling import Scope
from analysis.preregistration.settings import settings_of
from analysis.results.store import stored
from experiments.errors import CredenceError
from experiments.exports import demographics, earlier_waves
from experiments.exports.answers import logs
from experiments.exports.selection import Selection
from experiments.exports.tables import ExportTable, build_table, in_batches
from experiments.exports.variables import Row
from experiments.models import Bonus, Flag, Incident, Participant, Ruling, Study
from experiments.models.participants import ParticipantQuerySet
from experiments.privacy.masking import anonymiser
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.protocol.run import Run
from experiments.spreadsheets.columns import LEFT_OUT, left_out

from . import records
from .records import Record, StudyRecord

# Each list in a person's record, with its model.
RELATED: dict[str, tuple[type[Model], type[Record]]] = {
    "rulings": (Ruling, records.RulingRecord),
    "flags": (Flag, records.FlagRecord),
    "incidents": (Incident, records.IncidentRecord),
    "bonuses": (Bonus, records.BonusRecord),
}
WORDS = {"rulings": "reason", "flags": "evidence"}


@dataclass(frozen=True)
class Contents:
    """Read it inside one snapshot. It holds everyone of the scope's kind, whichever versions are analysed."""

    study: Study
    scope: Scope
    free_text: bool

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.study, self.scope.data)

    @cached_property
    def participants(self) -> ParticipantQuerySet:
        """One query for every file, so that nobody times out between two of them."""
        return self.selection.participants()

    @cached_property
    def record(self) -> StudyRecord:
        newest, pooled = (census := Census.take(self.study, self.scope)).check()
        # As in the researcher's last analysis, so that the numbers are those of their paper.
        last = stored(self.study, self.scope).filter(kept=True).values_list("provenance", flat=True).first() or {}
        if (locked := settings_of(self.study)).is_locked:
            last = locked.arguments(newest.protocol)
        recipe = records.Recipe(
            versions=self.scope.versions,
            pool=self.scope.pool,
            newest=newest.number,
            pooled=pooled,
            seed=last.get("seed", DEFAULT_SEED),
            options=last.get("options", {}),
        )
        return StudyRecord.model_validate(
            {
                "data": self.scope.data,
                "free_text": self.free_text,
                "slug": self.study.slug,
                "name": self.study.name,
                "people": self.participants.count(),
                "versions": list(self.study.versions.order_by("number").values(*records.VersionRecord.model_fields)),
                "analysis": recipe,
                "waves": census.waves or earlier_waves.restored_attrition(self.study),
                "checklist": list(self.study.checklist.values(*records.ChecklistRecord.model_fields)),
            }
        )

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return dict(self.study.versions.values_list("pk", "number"))

    @cached_property
    def _withheld(self) -> dict[int, set[str]]:
        """The questions whose answers are left out, by the version's number."""
        asked = {version.number: version.protocol.asked for version in self.study.versions.defer("content")}
        typed = {".".join(each.name.split(".")[:2]) for each in earlier_waves.columns(self.study) if each.free_text}
        return {
            number: set()
            if self.free_text
            else typed | {name for name in each if each[name].question.describe().kind == "text"}
            for number, each in asked.items()
        }

    def _batches(self, *_: object) -> Iterator[list[Participant]]:
        for batch in in_batches(self.participants):
            earlier_waves.join(self.study, batch)
            for person in batch:
                if names := self._withheld[self._numbers[person.version_id]] & person.values.keys():
                    before = person.run
                    person.values = person.values | {name: left_out(person.values[name]) for name in names}
                    _require_same_analysis(before, person.run, names)
            yield batch

    def people(self) -> Iterator[dict[str, Any]]:
        """As `PersonRecord` reads them."""
        for batch in self._batches():
            keys = [person.pk for person in batch]
            logged, related = dict(logs(keys)), {name: self._related(name, keys) for name in RELATED}
            for person in batch:
                number = self._numbers[person.version_id]
                yield {
                    "participant": {name: getattr(person, name) for name in records.ParticipantRecord.model_fields},
                    "version": number,
                    **{name: vars(person)[name] for name in ("status", "included")},
                    "responses": [self._response(each, number) for each in logged.get(person.pk, ())],
                    **{name: rows.get(person.pk, []) for name, rows in related.items()},
                }

    def _related(self, name: str, keys: list[int]) -> dict[int, list[dict[str, Any]]]:
        model, record = RELATED[name]
        shown = anonymiser(self.study) if self.free_text else lambda _: LEFT_OUT
        rows: dict[int, list[dict[str, Any]]] = {}
        held = model._default_manager.filter(participant__in=keys).order_by("pk")
        for row in held.values("participant", *record.model_fields):
            if words := WORDS.get(name):
                row[words] = shown(row[words])
            rows.setdefault(row.pop("participant"), []).append(row)
        return rows

    def _response(self, logged: tuple[Any, ...], version: int) -> tuple[Any, ...]:
        if self.free_text:
            return logged
        response, withheld = records.ResponseRecord(*logged), self._withheld[version]
        answers = {
            name: (left_out(value) if name in withheld else value, "") for name, (value, _) in response.answers.items()
        }
        return tuple(response._replace(answers=answers))

    def table(self, name: str) -> ExportTable:
        """What a restored study would export."""
        table = self._without_demographics(build_table(name, self.selection, self._batches))
        if self.free_text or name in ("trials", "codebook"):
            return table
        places = {column.name: index for index, column in enumerate(table.columns)}
        hide = self._answers_without_words if name == "answers" else _without_evidence
        return replace(table, rows=hide(table.rows, places))

    def _without_demographics(self, table: ExportTable) -> ExportTable:
        """The recruiter's, such as ethnicity and country of birth, which together can single someone out."""
        names = {column.name for column in demographics.columns(demographics.names_of(self.study.pk))}
        if table.name == "codebook":
            place = [column.name for column in table.columns].index("column")
            return replace(table, rows=(row for row in table.rows if row[place] not in names))
        if all(kept := [column.name not in names for column in table.columns]):
            return table
        rows = (list(compress(row, kept)) for row in table.rows)
        return replace(table, columns=list(compress(table.columns, kept)), rows=rows)

    def _answers_without_words(self, rows: Iterable[Row], places: dict[str, int]) -> Iterator[Row]:
        version, question, value, typed = (places[name] for name in ("version", "question", "value", "typed"))
        for row in rows:
            row[typed] = None
            if row[question] in self._withheld[row[version]]:
                row[value] = left_out(row[value])
            yield row


def _without_evidence(rows: Iterable[Row], places: dict[str, int]) -> Iterator[Row]:
    for row in rows:
        if flags := row[places["flags"]]:
            row[places["flag_evidence"]] = " ".join(f"{name}: {LEFT_OUT}" for name in flags.split(LIST_SEPARATOR))
        yield row


def _require_same_analysis(before: Run, after: Run, masked: set[str]) -> None:
    protocol, remedy = before.protocol, "Make the archive with free text, and read that before you share it."
    for name in masked & protocol.asked.keys():
        measure, text = protocol.asked[name].question.measure, str(before.values[name])
        if measure and not family_of(protocol).reads_every_answer and text.replace(".", "", 1).isdecimal():
            raise CredenceError(f"The analysis may read {measure} from the text question {name}. {remedy}")
    for name in (name for name, score in protocol.scores.items() if score.formula):
        items = before.items(loop.name) if (loop := protocol.loop_of(name)) else [""]
        if any(before.value(name, item) != after.value(name, item) for item in items):
            raise CredenceError(f"The score {name} is computed from typed words, so it needs them. {remedy}")
