"""What to do with each submission under Prolific's rules, and why."""

from collections import Counter
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from django.conf import settings
from django.db.models import Count, Q
from django.utils import timezone

from experiments.models import Listing, Participant, Response, Study
from experiments.models.studies import protocol_of
from experiments.protocol.prelaunch import Rules
from experiments.protocol.schema import Ending

from . import MALFORMED_SUBMISSION, repeats
from .listings import listing_of
from .submissions import ABANDONED, AWAITING, REVIEWED

APPROVE, RETURN, REJECT, LOOK, WAIT, DONE = "approve", "request_return", "reject", "look", "wait", "done"
# Prolific approves in the background. One that still awaits review after this is offered again.
IN_TRANSIT = timedelta(minutes=15)
UNLISTED = "unlisted"
ERASED_UNREVIEWED = "erased_before_review"


class Advice(NamedTuple):
    action: str
    reason: str
    ground: str = ""
    """Prolific's category for a rejection, where its rules allow one."""


ASKED = Advice(WAIT, "Asked to return. Give them 7 days. Prolific approves unreviewed work after 21 days.")
REPEAT = Advice(DONE, "The same person took part twice. Their other run is the one to review.")
WITHOUT_ID = Advice(
    LOOK, "Erased along with their ID, perhaps before you reviewed them. Find and pay them on the recruiter's site."
)


class Item(NamedTuple):
    key: str
    """Names the row in forms: `p` and a participant's key, or `s` and that of a submission without one."""
    pseudonym: str
    here: str
    there: str
    """Empty until submissions have been read."""
    advice: Advice

    @property
    def is_open(self) -> bool:
        """Whether it can be decided on now."""
        return self.there in ("", AWAITING) and self.advice.action != DONE and self.advice != WITHOUT_ID


class Facts(NamedTuple):
    version: int | None
    """None where nobody consented."""
    progress: str
    ending: str
    rules: str
    failures: int
    there: str
    code: str
    was_asked: bool
    is_in_transit: bool


def in_transit_since(listing: Listing) -> datetime:
    """Decisions made after this time may not show on Prolific yet. It is never later than the last sync."""
    now = timezone.now()
    return min(now - IN_TRANSIT, listing.reconciled_at or now)


def queue(study: Study) -> list[Item]:
    """Every live person and every submission. Previews made here, simulated and imported people are never in it."""
    listing, rules = listing_of(study), Rules.read(settings.RECRUITER_RULES)
    codes = {code.upper(): ending for ending, code in study.codes.values_list("ending", "code")}
    recent = study.submissions.filter(decided_at__gt=in_transit_since(listing), return_requested=False)
    in_transit = set(recent.values_list("pk", flat=True))

    @cache
    def advise(facts: Facts) -> Advice:
        protocol = protocol_of(facts.version or study.version_id)
        # Prolific's rule goes by the advertised length. Where the two lengths differ, the kinder one counts.
        is_short = max(listing.minutes or 0, protocol.minutes) < rules.short_study_minutes
        ending = protocol.endings.get(facts.ending if facts.version else codes.get(facts.code.upper(), ""))
        return _advise(facts, ending, 1 if is_short else rules.attention_failures)

    matched, items, failures = {}, [], _attention_failures(study)
    rows = study.submissions.order_by("pk").values_list("pk", "identity", "status", "code", "return_requested")
    for key, person, status, code, was_asked in rows:
        theirs = (status, code, was_asked, key in in_transit)
        if person:
            matched[person] = theirs
        else:
            items.append(Item(f"s{key}", "", "", status, advise(Facts(None, "", "", "", 0, *theirs))))
    absent = (UNLISTED if listing.reconciled_at else "", "", False, False)
    people = study.participants.filter(kind=Participant.Kind.LIVE, identity__isnull=False).order_by("pk")
    spare = repeats.spare_runs(study)
    for key, name, version, progress, ending, excluded_by, asked_by_hand in people.values_list(
        "pk", "pseudonym", "version", "progress", "ending", "exclusion_reason", "identity__return_request"
    ):
        facts = Facts(version, progress, ending, excluded_by, failures[key], *matched.get(key, absent))
        advice = advise(facts._replace(was_asked=True) if asked_by_hand else facts)
        advice = REPEAT if key in spare and key not in matched else advice
        items.append(Item(f"p{key}", name, progress if ending else "unfinished", facts.there, advice))
    erased = study.participants.filter(flags__name=ERASED_UNREVIEWED).values_list("pk", "pseudonym")
    return items + [Item(f"p{key}", name, "erased", "", WITHOUT_ID) for key, name in erased]


def _attention_failures(study: Study) -> Counter[int]:
    """Only a last try counts."""
    last_tries = Q(pk=None)
    for version in study.versions.values_list("pk", flat=True):
        for name, screen in protocol_of(version).screens.items():
            if screen.check and screen.check.kind == "attention":
                last_tries |= Q(participant__version=version, screen=name, attempt=screen.check.tries)
    failed = Response.objects.filter(last_tries, participant__study=study, passed=False)
    return Counter(dict(failed.values_list("participant").annotate(Count("pk"))))


def _advise(facts: Facts, ending: Ending | None, needed: int) -> Advice:
    """`needed` failed attention checks allow a rejection."""
    if MALFORMED_SUBMISSION in facts.rules and facts.there in ("", UNLISTED):
        return Advice(DONE, "Probably Prolific's own preview, which has no submission to review.")
    if facts.there in REVIEWED:
        return Advice(DONE, "Reviewed on Prolific.")
    if facts.there not in ("", AWAITING):
        return _not_submitted(facts, bool(facts.version and ending and ending.action == "review"))
    if facts.is_in_transit:
        return Advice(WAIT, "Your decision is on its way to Prolific.")
    if facts.was_asked:
        return ASKED
    if ending and ending.action == "request_return":
        return Advice(RETURN, "They declined or left early. Ask them to return the study, and never reject them.")
    if facts.version is None:
        reason = "Submitted on Prolific, but nobody consented here with these IDs. Ask if they mistyped their ID."
        return Advice(LOOK, reason, "NO_DATA")
    if ending is None:
        if facts.there:
            return Advice(LOOK, "Submitted on Prolific, but unfinished. Ask them to finish or return.", "NO_DATA")
        return Advice(WAIT, "Not finished.")
    if ending.action == "screen_out":
        return Advice(LOOK, "Screened out here. Give the screen-out payment on Prolific, or approve in full.")
    return _merits(facts, needed)


def _not_submitted(facts: Facts, has_finished: bool) -> Advice:
    if has_finished:
        why = {
            "returned": "returned it on Prolific, so analyses leave them out. If that was a mistake, pay them",
            "timed_out": "timed out on Prolific. Their answers are kept, so pay them on Prolific",
            UNLISTED: "Prolific lists no submission of theirs. If none appears, they used someone else's link",
        }.get(facts.there, "not yet submitted on Prolific. If that doesn't change, ask them to enter their code")
        return Advice(LOOK, f"Finished here, but {why}.")
    if facts.there in ABANDONED:
        return Advice(DONE, "Left without finishing. Their place is free again.")
    return Advice(WAIT, "Not submitted.")


def _merits(facts: Facts, needed: int) -> Advice:
    if facts.progress == Participant.Progress.WITHDRAWN:
        return Advice(APPROVE, "Withdrew their data at the debrief, and is paid all the same.")
    failed = f"Failed {facts.failures} attention check{'s' * (facts.failures > 1)}"
    if facts.failures >= needed:
        return Advice(REJECT, f"{failed}, which allows a rejection. You may still approve.", "FAILED_CHECK")
    reasons = ["Finished." if facts.progress == Participant.Progress.FINISHED else "Reached an ending that is paid."]
    if facts.failures:
        reasons = [f"{failed}, and a study of this length allows rejection only after {needed}."]
    if facts.rules:
        reasons.append(f"Excluded from analysis ({facts.rules}), which is no reason to withhold pay.")
    if facts.code.upper() == "NOCODE":
        reasons.append("They gave no code, but the record here is complete.")
    return Advice(APPROVE, " ".join(reasons))
