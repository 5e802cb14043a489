"""Where a study has left its preregistration. Nobody writes this list: it is read from the records each time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any

from django.db.models import Q

from analysis.census import people_in
from experiments.authoring.diff import changes
from experiments.models import AuditEntry, Preregistration, Ruling, Study, Version
from experiments.participation.rulings import MANUAL
from experiments.privacy import blinding, masking
from experiments.whose_data import REAL

from .settings import OTHER_SETTINGS, Settings

MOST_CHANGES_NAMED = 20
INHERITED = "preregistration.deviation_restored"

# By the audit log's action: the kind of deviation, and its sentence, filled from the entry's details.
LOGGED = {
    blinding.UNBLINDED: ("unblinding", "Unblinded the study, with {included:,} included. Reason: {reason}"),
    blinding.EARLY_LOOK: ("early_look", "Downloaded answers ({what}) while blind, with {included:,} included."),
    OTHER_SETTINGS: ("settings", "Analysed with other settings, first with {included:,} included: {settings}."),
    "responses.imported": ("import", "Imported responses: {people:,} in all."),
    "responses.import_undone": ("import", "Undid an import, deleting its people: {people:,} in all."),
    "participant.erased": ("erasure", "Erased the answers of {participant}."),
    "waves.followed": ("waves", "Changed the study that this one follows, or the delay, which is now: {delay}."),
    "waves.unfollowed": ("waves", "Stopped following the earlier wave."),
    "study.restored": ("restore", "Restored from an archive. The lock and all earlier entries come from it."),
}


@dataclass(frozen=True)
class Deviation:
    kind: str
    what: str
    at: datetime | None = None
    """None for how things stand now."""
    by: str = ""
    from_log: bool = False
    """Whether only the audit log shows it."""


def deviations(prereg: Preregistration, *, free_text: bool = True, names: bool = True) -> list[Deviation]:
    """Oldest first. `free_text` keeps the reasons that are about a participant, and `names` the team's names."""
    if not prereg.locked_at:
        return []
    log = list(prereg.study.audit_log.filter(at__gte=prereg.locked_at).select_related("by").order_by("pk"))
    logged = [replace(each, from_log=True) for each in (*_logged(log), *_places(prereg, log), *_openings(log))]
    events = [*_versions(prereg), *logged, *_rulings(prereg, free_text)]
    if not names:
        events = list(_anonymous(prereg.study, events))
    return [*sorted(events, key=lambda each: each.at or 0), *_standing(prereg)]


def _anonymous(study: Study, events: list[Deviation]) -> Iterator[Deviation]:
    anonymise = masking.anonymiser(study)
    for each in events:
        ours, label, typed = each.what.partition(" Reason: ")
        yield replace(each, what=ours + label + anonymise(typed), by="")


def _event(kind: str, what: str, at: datetime, by: Any) -> Deviation:
    return Deviation(kind, what, at, by.get_username() if by else "")


def _without_ids(reason: str) -> str:
    return masking.LIKE_AN_ID.sub(masking.ID, reason)


def _versions(prereg: Preregistration) -> Iterator[Deviation]:
    versions = prereg.study.versions.filter(number__gte=prereg.version_number or 0).select_related("published_by")
    for before, after in pairwise(versions.defer("content").order_by("number")):
        what = f"Published version {after.number}: {_changes(before, after, after.published_at)}."
        yield _event("version", what, after.published_at, after.published_by)


@lru_cache(maxsize=256)
def _changes(before: Version, after: Version, published_at: datetime) -> str:
    """The time is in the cache's key, since SQLite may give a deleted study's keys to another."""
    found = [
        f"{each.place} {each.kind}" + (f" ({', '.join(each.fields)})" if each.kind == "changed" else "")
        for each in changes(before.protocol, after.protocol)
    ]
    named, others = found[:MOST_CHANGES_NAMED], len(found[MOST_CHANGES_NAMED:])
    return "; ".join(named + [f"and {others:,} more changes"] * bool(others)) or "the order of its parts changed"


def _logged(log: list[AuditEntry]) -> Iterator[Deviation]:
    for entry in log:
        if entry.action == INHERITED:
            yield Deviation(at=entry.at, **entry.details)
        elif entry.action in LOGGED and not entry.details.get("again"):  # A second erasure takes only the ID.
            kind, sentence = LOGGED[entry.action]
            yield _event(kind, _without_ids(sentence.format_map(entry.details)), entry.at, entry.by)


def _places(prereg: Preregistration, log: list[AuditEntry]) -> Iterator[Deviation]:
    before = prereg.target
    for entry in log:
        if entry.action == "study.settings_changed" and (after := entry.details.get("places", before)) != before:
            what = f"Changed the places from {_count(before)} to {_count(after)}."
            yield _event("places", what, entry.at, entry.by)
            before = after


def _count(places: int | None) -> str:
    return f"{places:,}" if places else "no limit"


def _openings(log: list[AuditEntry]) -> Iterator[Deviation]:
    """Only a collecting study is blind, so whatever it held before it opened could be seen."""
    has_imports = False
    for entry in log:
        has_imports |= entry.action == "responses.imported"
        before = entry.details.get("before") if entry.action == "study.state_changed" else None
        if before == Study.State.CLOSED:
            what = "Reopened the study. Its answers and results could be seen while it was closed."
            yield _event("reopening", what, entry.at, entry.by)
        elif before == Study.State.DRAFT and has_imports:
            what = "Opened the study after an import. The imported answers and results could be seen until then."
            yield _event("early_look", what, entry.at, entry.by)


def _rulings(prereg: Preregistration, free_text: bool) -> Iterator[Deviation]:
    # The protocol's own rules only exclude and name no user, so any other ruling was made by hand.
    by_hand = Ruling.objects.filter(Q(rule=MANUAL) | Q(excluded=False) | Q(by__isnull=False), at__gte=prereg.locked_at)
    rulings = by_hand.filter(participant__study=prereg.study, participant__kind__in=REAL).order_by("pk")
    for at, by, person, rule, excluded, reason in rulings.values_list(
        "at", "by__username", "participant__pseudonym", "rule", "excluded", "reason"
    ):
        what = f"Excluded {person} by hand" if excluded else f"Reversed the rule “{rule}” for {person}"
        why = f" Reason: {_without_ids(reason)}" if free_text else ""
        yield Deviation("exclusion" if excluded else "reversal", f"{what}.{why}", at, by or "")


def _standing(prereg: Preregistration) -> Iterator[Deviation]:
    study, target = prereg.study, prereg.target or 0
    people = people_in(study, Settings.of(prereg).scope)
    # A rejection is the researcher's choice too, and takes someone out of the sample.
    if rejected := people.filter(recruiter_status="rejected", progress="finished", excluded=False).count():
        yield Deviation("exclusion", f"Left out because their submission was rejected, and by no rule: {rejected:,}.")
    included = people.usable().count()
    if included > target or (included < target and study.state == Study.State.CLOSED):
        gap = f"{abs(included - target):,} {'over' if included > target else 'under'}"
        yield Deviation("sample", f"The sample is {included:,}, which is {gap} the target of {target:,}.")
