"""Who may start, who resumes, and the start itself."""

import hmac
import logging
import secrets
from collections.abc import Callable
from random import Random

from django.db import transaction
from django.utils import timezone

from experiments.models import Flag, Identity, Participant, Study
from experiments.models.participants import new_pseudonym
from experiments.protocol.run import Form, Run
from experiments.recruiting import MALFORMED_SUBMISSION, RECRUITERS, Arrival

from . import assignment, enrolment_queries, groups, returners, rulings, turns
from .refusals import Refused
from .returners import Returner

logger = logging.getLogger(__name__)


def token_for(study: Study, arrival: Arrival, visit: str) -> str:
    """Consent forms carry a random `visit`, so a double click finds its own run even without a submission ID."""
    return hmac.new(study.salt.encode(), f"{arrival.person_id} {visit}".encode(), "sha1").hexdigest()


def returning(study: Study, arrival: Arrival) -> Participant | None:
    """The run that this link resumes, or None for a newcomer. Refuses anyone else who is known to the group."""
    if not arrival.person_id or enrolment_queries.is_stranger(study, arrival):
        return None
    is_malformed = RECRUITERS[study.recruiter].is_malformed
    known = list(study.identities.filter(person_id=arrival.person_id))
    for identity in known:
        if arrival.submission_id and identity.submission_id == arrival.submission_id:
            return identity.participant
    # Runs with malformed submission IDs are probably the researcher's previews, which may be repeated.
    if any(not is_malformed(identity.submission_id) for identity in known):
        raise Refused("already_took_part")
    if groups.had_id(study, arrival.person_id):
        raise Refused("already_took_part")
    if groups.took_partner(study, arrival.person_id):
        raise Refused("took_related_study")
    return None


def require_open(study: Study) -> None:
    if study.state != Study.State.OPEN:
        raise Refused(study.state)


def require_room(study: Study) -> None:
    require_open(study)
    if study.places is not None and assignment.is_full(study, assignment.places_held(study, timezone.now())):
        raise Refused("full")


def enrol(
    study: Study,
    arrival: Arrival,
    visit: str,
    consent: Form,
    rt_ms: int | None = None,
    is_signed: bool = False,
    admit: Callable[[], None] = lambda: None,
    reference: str = "",
    language: str = "",
) -> Participant:
    """Gives a consenting newcomer a cell, or someone returning their run. Raises Refused, or what `admit` raises.

    `reference` stands in for an ID in the later wave of an open link.
    """
    rng, token = Random(secrets.randbits(256)), token_for(study, arrival, visit)
    with transaction.atomic():
        # Otherwise two arrivals could both take the last place, or the same person could start twice.
        if (current := enrolment_queries.lock_study(study)) is None:
            raise Refused("not_found")
        study = current
        if not (is_stranger := enrolment_queries.is_stranger(study, arrival, token)):
            groups.lock(study)  # Otherwise one person could start two grouped studies at once.
            if known := Participant.objects.filter(token=token).first() or returning(study, arrival):
                return known
        require_open(study)
        admit()
        returner = returners.admit(study, arrival.person_id, reference) if study.follows_id else None
        held = assignment.places_held(study, timezone.now())
        if assignment.is_full(study, held):
            raise Refused("full")
        cell = assignment.least_filled(returner.cells(study.protocol) if returner else study.protocol.cells, held, rng)
        participant = newcomer(study, Participant.Kind.LIVE, cell, rng, returner)
        participant.token, participant.language = token, study.protocol.spoken(language).code
        if arrival.person_id:
            identity = Identity(participant=participant, study=study, is_signed=is_signed, **vars(arrival))
            turns.record_consent(participant, consent, rt_ms, identity)
            _question_ids(study, participant, arrival, is_stranger)
        else:
            turns.record_consent(participant, consent, rt_ms)
        if returner:
            returners.flag_new_levels(study, participant, returner)
    logger.info("Someone started %s. Places held: %s.", study.slug, held.total() + 1)
    return participant


def newcomer(study: Study, kind: str, cell: str, rng: Random, returner: Returner | None = None) -> Participant:
    """Unsaved, at the consent screen, with their orders drawn."""
    earlier = returner.answers(study.protocol) if returner else {}
    run, now = Run.start(study.protocol, study.protocol.cells[cell], rng, earlier), timezone.now()
    return Participant(
        pseudonym=returner.pseudonym if returner else new_pseudonym(),
        study=study,
        version_id=study.version_id,
        kind=kind,
        cell=cell,
        factors=run.factors,
        orders=run.orders,
        values=run.values,
        started_at=now,
        reached_at=now,
        expires_at=now + study.timeout,
    )


def _question_ids(study: Study, participant: Participant, arrival: Arrival, is_stranger: bool) -> None:
    def is_shared(**ids: str) -> bool:
        return not is_stranger and study.identities.filter(**ids).exclude(participant=participant).exists()

    flags = {}
    if not arrival.submission_id:
        flags["missing_submission_id"] = "The link had no submission ID, so check this person with the recruiter."
    elif is_shared(submission_id=arrival.submission_id):
        flags["shared_submission_id"] = "Someone with another person ID came earlier with the same submission ID."
    if RECRUITERS[study.recruiter].is_malformed(arrival.submission_id):
        reason = "The submission ID isn't of the recruiter's usual form, as happens in the recruiter's own preview"
        rulings.rule(participant, MALFORMED_SUBMISSION, excluded=True, reason=reason)
    elif is_shared(person_id=arrival.person_id):
        flags["seen_before"] = "This person ID opened the study earlier with a malformed submission ID."
    Flag.objects.bulk_create(Flag(participant=participant, name=name, evidence=text) for name, text in flags.items())
