"""Recognising people whom the study already holds, by their ID or, failing that, by their answers."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from experiments.errors import Blinded, CredenceError
from experiments.models import FormerId, Participant, Study
from experiments.privacy.blinding import is_blind
from experiments.privacy.import_keys import batches_of, key_of
from experiments.privacy.masking import LIKE_AN_ID
from experiments.privacy.wave_ids import pseudonyms_in
from experiments.protocol.schema import CONSENT, KEEP_DATA, WITHDRAWN, Protocol
from experiments.protocol.wave_names import WAVE_NAME
from experiments.spreadsheets import listed, rows_named
from experiments.spreadsheets.columns import left_out

from .preview import ImportedPerson, ImportPreview
from .records import LATER_WAVE, Reason, Skipped

NO_ID = "answers-"
"""Starts the key of someone who is known only by what they answered."""
UNCOMPARED = "The study is blind, so a preview counts everyone. The import will skip anyone who was imported before."


def answers_key(study: Study, batch: str, answers: str, repeat: int) -> str:
    return (NO_ID + key_of(study, batch, answers, repeat))[:64]


def fingerprint(values: dict[str, Any]) -> str:
    """Of values, not text, so that saving the file another way changes nothing."""
    return json.dumps(_answers(values), sort_keys=True)


def _answers(values: dict[str, Any]) -> dict[str, Any]:
    flat = {}
    for name, stored in values.items():
        for item, value in stored.items() if isinstance(stored, dict) else [("", stored)]:
            if value is not None and name not in (CONSENT, KEEP_DATA) and not WAVE_NAME.match(name):
                flat[f"{name}_{item}" if item else name] = value
    return flat


def previewed(preview: ImportPreview) -> ImportPreview:
    """Previews aren't audited, so in a blind study they must not compare the file with stored answers."""
    if not is_blind(preview.study):
        return without_known(preview)
    _require_ids(preview)
    return replace(preview, notes=[*preview.notes, UNCOMPARED])


def _require_ids(preview: ImportPreview) -> None:
    """Matching rows by their answers would reveal to a blind researcher which answers are stored."""
    keys = list(preview.study.participants.filter(kind=Participant.Kind.IMPORTED).values_list("import_key", flat=True))
    if (keys and not all(person.record.id for person in preview.people)) or any(map(_is_unnamed, keys)):
        raise Blinded(
            "The study is blind, and people with no ID can be told from those imported earlier only by comparing "
            "their answers. Import the file once the study has closed."
        )


def _is_unnamed(key: str) -> bool:
    return not key or key.startswith(NO_ID)


def without_known(preview: ImportPreview) -> ImportPreview:
    """Skips whoever the study holds by now."""
    study = preview.study
    if blind := is_blind(study):
        _require_ids(preview)
    stored = study.participants.filter(kind=Participant.Kind.IMPORTED)
    rows = list(stored.only("import_key", "values", "factors", "ending", "erased", "study", "started_at", "ended_at"))
    known = {row.import_key: row for row in rows if row.import_key}
    # The study's own export names people by pseudonym.
    pseudonyms = set(study.participants.values_list("pseudonym", flat=True))
    unnamed = any(not person.record.id for person in preview.people)
    named = Counter(fingerprint(row.values) for key, row in known.items() if unnamed and not key.startswith(NO_ID))
    seen = _seen(preview)
    new, skipped = [], list(preview.skipped)
    for person in preview.people:
        earlier = known.get(person.key) or known.get(person.answers_key)
        if earlier and not earlier.erased and not blind and (change := _difference(earlier, person)):
            skipped.append(Skipped(person.row, Reason.CHANGED, change))
        elif earlier or person.record.id in pseudonyms:
            skipped.append(Skipped(person.row, Reason.KNOWN))
        elif person.record.pseudonym in pseudonyms or seen & {person.record.id, person.record.person}:
            skipped.append(Skipped(person.row, Reason.SEEN))
        elif not person.record.id and named[answers := fingerprint(person.run.values)]:
            named[answers] -= 1
            skipped.append(Skipped(person.row, Reason.KNOWN))
        else:
            new.append(person)
    if restored := [row for row in rows if not row.import_key]:
        new, recognised = _without_restored(preview, new, restored)
        skipped += recognised
    if not any(each.reason in (Reason.KNOWN, Reason.CHANGED, Reason.SEEN) for each in skipped):
        _require_told_apart(preview)
    _check_not_edited(preview, new, {key for key in known if key.startswith(NO_ID)})
    notes = [note for note in preview.notes if note != UNCOMPARED]
    return replace(preview, people=new, notes=notes, skipped=sorted(skipped, key=lambda each: each.row))


def _require_told_apart(preview: ImportPreview) -> None:
    """A survey that shares no response with earlier imports may hold the same people over again."""
    study = preview.study
    is_new_batch = bool(preview.batch) and preview.batch not in batches_of(study)
    if not (preview.by_response and preview.people) or study.follows_id or is_new_batch:
        return
    stored = study.participants.filter(kind=Participant.Kind.IMPORTED, erased=False)
    # A few blank IDs are usual. Where most are blank on either side, finding no match shows nothing.
    unnamed = sum(not each.record.person for each in preview.people) / len(preview.people)
    if (held := stored.count()) and max(unnamed, stored.filter(person_key="").count() / held) > 0.5:
        raise CredenceError(
            f"The study already holds imported people, and without a column such as PROLIFIC_PID in both files, "
            f"Credence can't tell whether {preview.filename} holds the same people again. {LATER_WAVE} If they are "
            "other people, give this file a new `batch` name, under Values or in the column map."
        )


def _seen(preview: ImportPreview) -> set[str]:
    """The IDs of people who took part here, or were imported under another response's ID, as a second wave's are."""
    study, ids = preview.study, {each for one in preview.people for each in (one.record.id, one.record.person)} - {""}
    # A new batch gives short IDs to other people, but a recruiter's ID means one person everywhere.
    anywhere = {each for each in ids if LIKE_AN_ID.fullmatch(each)}
    seen = {*pseudonyms_in(study, anywhere)}
    if preview.batch in batches_of(study):
        seen |= {*pseudonyms_in(study, ids - anywhere, preview.batch)}
    former = set(study.former_ids.values_list("digest", flat=True))
    return seen | {each for each in anywhere if former and FormerId.digest_of(study, each.lower()) in former}


def _without_restored(
    preview: ImportPreview, new: list[ImportedPerson], restored: list[Participant]
) -> tuple[list[ImportedPerson], list[Skipped]]:
    """An archive holds no IDs, and usually no typed words. Its people are known by what is left, or by their times."""
    protocol, skipped, left = preview.version.protocol, [], {row.pk: row for row in restored}
    for reason, of_row, of_person in (
        (Reason.KNOWN, _stored_answers, lambda person: fingerprint(person.run.values)),
        (Reason.KNOWN, _stored_answers, lambda person: fingerprint(_as_archived(protocol, person.run.values))),
        (Reason.CHANGED, _times, lambda person: _times(person.record)),
    ):
        waiting: dict[Any, list[int]] = {}
        for key, row in left.items():
            if mark := of_row(row):
                waiting.setdefault(mark, []).append(key)
        people, new = new, []
        for person in people:
            if alike := waiting.get(of_person(person)):
                skipped.append(Skipped(person.row, Reason.KNOWN if left.pop(alike.pop()).erased else reason))
            else:
                new.append(person)
    if new and skipped and left:
        raise CredenceError(
            f"{preview.filename} holds some but not all of the people restored from the archive, so these could "
            f"be new people, or ones since erased or corrected: {rows_named([person.row for person in new])}. If they "
            "are new, import them from a file of their own."
        )
    return new, skipped


def _stored_answers(row: Participant) -> str | None:
    return None if row.erased and row.ending != WITHDRAWN else fingerprint(row.values)


def _times(who: Any) -> tuple[Any, Any] | None:
    return (who.started_at or who.ended_at, who.ended_at) if who.ended_at else None


def _as_archived(protocol: Protocol, values: dict[str, Any]) -> dict[str, Any]:
    typed = [name for name in values if name in protocol.asked and protocol.asked[name].question.is_free_text]
    return values | {name: left_out(values[name]) for name in typed}


def _check_not_edited(preview: ImportPreview, new: list[ImportedPerson], unnamed: set[str]) -> None:
    """With no ID, a corrected row looks like a new person, while the person that it was goes missing."""
    here = {person.answers_key for person in preview.people}
    if new and unnamed & here and unnamed - here:
        raise CredenceError(
            f"{preview.filename} holds some but not all of the people who were imported without an ID, so these could "
            f"be new people or corrections: {rows_named([person.row for person in new])}. If they are new, import "
            "them from a file of their own."
        )


def _difference(earlier: Participant, person: ImportedPerson) -> str:
    if person.record.withdrew:
        return "has withdrawn since; erase them"
    old, new = _answers(earlier.values) | earlier.factors, _answers(person.run.values) | person.run.factors
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    if not changed and person.run.ending and not earlier.ending:
        return "has finished since"
    return listed(changed, 1)
