"""What an import would store and skip, and how that is put in words."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from experiments.models import Study, Version
from experiments.protocol.run import Run, ScreenAnswers
from experiments.spreadsheets import listed, quoted, rows_named

from .codings import Coding
from .column_matches import Matches
from .pairings import Pairing
from .records import LATER_WAVE, Reason, Record, Skipped

EXCLUDED_IN_FILE = "excluded_in_file"


@dataclass(frozen=True)
class ImportedPerson:
    record: Record
    run: Run
    submissions: list[ScreenAnswers]
    key: str
    answers_key: str
    """What `key` would be with no ID."""

    @property
    def row(self) -> int:
        return self.record.row.number

    @property
    def rules(self) -> list[str]:
        """The exclusion rules that apply to the person."""
        rules = [each.rule for each in self.run.exclusions()] if self.run.ending and not self.record.withdrew else []
        return rules or ([EXCLUDED_IN_FILE] if self.record.excluded else [])

    @property
    def standing(self) -> str:
        if self.record.withdrew:
            return "withdrew, so no answers are kept"
        if rules := self.rules:
            return f"excluded ({'; '.join(rules)})"
        if self.record.recruiter_status:
            return self.record.recruiter_status
        if not self.run.finished:
            return f"left early ({self.run.ending})" if self.run.ending else "unfinished"
        return "included"


@dataclass(frozen=True)
class ImportPreview:
    study: Study
    version: Version
    filename: str
    matches: Matches
    people: list[ImportedPerson]
    """Those who are new."""
    skipped: list[Skipped]
    notes: list[str]
    codings: list[Coding]
    pairings: list[Pairing]
    batch: str = ""
    by_response: bool = False
    """Whether the survey gave each response an ID, which is new each time that a person takes part."""
    number: int | None = None
    """Of the import, once it has stored someone. It is undone by this number."""

    @property
    def standing(self) -> list[tuple[str, int]]:
        return Counter(person.standing for person in self.people).most_common()

    @property
    def skips(self) -> dict[Reason, list[Skipped]]:
        return {why: skips for why in Reason if (skips := [each for each in self.skipped if each.reason is why])}

    def summary(self, done: bool = True) -> str:
        count = f"{len(self.people):,} {'person' if len(self.people) == 1 else 'people'}"
        lines = [f"{'Imported' if done else 'Would import'} {count} into {self.study.slug}."]
        lines += [f"  {number:,} {label}" for label, number in self.standing]
        lines += self.skipped_lines + self.notes
        for name, codings in groupby(self.codings, lambda each: each.name):
            lines.append(f"Read {name} as: {listed((f'{quoted(c.found)} = {c.meaning}' for c in codings), 21, 200)}.")
        for each in () if done else self.pairings:
            if each.theirs:
                lines.append(f"{each.column}, “{each.theirs[-200:]}”, is read as {each.name}, “{each.ours[:200]}”.")
        if self.number:
            lines.append(f"This is import {self.number} of the study. You can undo it by that number.")
        return "\n".join(lines)

    @property
    def skipped_lines(self) -> list[str]:
        lines = []
        for reason, skips in self.skips.items():
            rows = [f"{each.row} ({each.detail})" if each.detail else each.row for each in skips]
            lines.append(
                f"Skipped {len(skips):,}, {reason}{'' if reason is Reason.KNOWN else f': {rows_named(rows)}'}."
            )
        if Reason.CHANGED in self.skips:
            lines.append(
                "To replace those answers, undo the earlier import first. If they are other people with the same IDs, "
                "name a `batch` in the column map."
            )
        if self.skips.keys() & {Reason.CHANGED, Reason.SEEN} and not self.study.follows_id:
            lines.append(LATER_WAVE)
        return lines
