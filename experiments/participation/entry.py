"""The entry link: the recruiter's IDs, consent, and the way to a person's own address.

Every POST ends in a redirect, so that neither Back nor Reload makes the browser ask to send a form again.
"""

import re
import secrets
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare

from experiments.languages import Language, _, current, speaking
from experiments.models import Participant, Study
from experiments.protocol.questions import AnswerError
from experiments.protocol.run import Rejected, Run
from experiments.protocol.schema import CONSENT, NO_CONSENT
from experiments.recruiting import RECRUITERS, Arrival, signed_links

from . import enrolment, enrolment_queries, languages, pages, rate_limit, returners
from .refusals import Refused
from .views import ending, notice, own_address, participant_view, see, sent_form, sent_integer, sent_rt_ms


@participant_view
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    study = enrolment_queries.find_study(slug)
    if study is None:
        return notice("not_found", status=404, language=languages.guessed(request))
    language = languages.chosen(request, study.protocol)
    with speaking(language or study.protocol.spoken()):
        if language or request.method == "POST" or study.state == Study.State.DRAFT:
            return _enter(request, study)
        return _ask_for_language(request, study)


def _ask_for_language(request: HttpRequest, study: Study) -> HttpResponse:
    with suppress(Refused):  # They are told why once we know in which language.
        if participant := _returning(study, RECRUITERS[study.recruiter].arrival(request.GET.dict()), _visit(request)):
            return see(own_address(participant))
    offered = [(Language(code), _link(request, lang=code)) for code in study.protocol.languages]
    return notice("choose_language", study, offered=offered)


def _enter(request: HttpRequest, study: Study) -> HttpResponse:
    recruiter = RECRUITERS[study.recruiter]
    arrival = recruiter.arrival(request.GET.dict())
    try:
        if recruiter.has_ids and not arrival.person_id:
            return _ask_for_id(request, study, arrival)
        if study.follows_id and not recruiter.has_ids and not _reference(request):
            return _ask_for_reference(request, study)
        if request.method == "POST":
            return _take_consent(request, study, arrival)
        return _ask_for_consent(request, study, arrival)
    except Refused as refusal:
        return _back_to_link(request) if request.method == "POST" else notice(refusal.page, study, **refusal.details)
    except signed_links.Forged:
        return _back_to_link(request) if request.method == "POST" else notice("altered_link", study, status=403)


def _ask_for_id(request: HttpRequest, study: Study, arrival: Arrival) -> HttpResponse:
    recruiter, typed, error = RECRUITERS[study.recruiter], request.GET.get("typed_id"), ""
    submissions = study.identities.exclude(submission_id="")
    # Where no newcomer can start, only someone who may have a run to resume is asked.
    if study.state == Study.State.DRAFT or not (
        _visit(request) or submissions.filter(submission_id=arrival.submission_id).exists()
    ):
        enrolment.require_room(study)
    visit = {"_visit": _visit(request) or secrets.token_hex(16), **_language(study)}
    if typed is not None:
        try:
            query = recruiter.query_for(replace(arrival, person_id=recruiter.typed_id(typed)))
            return see(f"{request.path}?{urlencode(query | visit)}")
        except ValueError as remedy:
            error = str(remedy)
    return notice("missing_id", study, hidden=recruiter.query_for(arrival) | visit, typed=typed or "", error=error)


def _reference(request: HttpRequest) -> str:
    """The pseudonym that an open link's last page gave, by which a later wave knows the person again."""
    return returners.typed_reference(request.GET.get("reference", ""))


def _ask_for_reference(request: HttpRequest, study: Study) -> HttpResponse:
    enrolment.require_room(study)
    typed = request.GET.get("reference")
    error = "" if typed is None else _("Enter your reference, which has only letters and digits")
    return notice("missing_reference", study, typed=(typed or "")[:100], error=error, hidden=_language(study))


def _ask_for_consent(request: HttpRequest, study: Study, arrival: Arrival) -> HttpResponse:
    if participant := _returning(study, arrival, _visit(request)):
        return see(own_address(participant))
    run, outcome = Run(study.protocol, language=current().code), request.GET.get("_outcome", "")
    if outcome == NO_CONSENT and study.state != Study.State.DRAFT:
        run.submit({CONSENT: ["no"]})
        return ending(study, run)
    enrolment.require_room(study)
    if study.follows_id:
        returners.finisher(study, arrival.person_id, _reference(request))
    # An open link's address may be passed around, so there everyone gets a visit of their own.
    is_personal = arrival.person_id or study.follows_id
    visit = _visit(request) if is_personal and not arrival.submission_id else secrets.token_hex(16)
    if not visit:
        return _back_to_link(request, _visit=secrets.token_hex(16), _outcome=outcome)
    hidden = {"_visit": visit, "_version": study.version_id, **_voucher(request, study, arrival)}
    errors = _unanswered(run) if outcome == "unanswered" else None
    action: dict[str, Any] = {"action": _link(request, **named)} if (named := _language(study)) else {}
    return HttpResponse(pages.screen_page(run, hidden, errors=errors, notice=outcome, **action))


def _take_consent(request: HttpRequest, study: Study, arrival: Arrival) -> HttpResponse:
    run, form = Run(study.protocol), sent_form(request)
    visit = request.POST.get("_visit") or secrets.token_hex(16)
    try:
        run.submit(form)
    except Rejected:
        return _back_to_link(request, _outcome="unanswered", **_voucher(request, study, arrival))
    if run.ending == NO_CONSENT:
        # Someone who consented in another tab has a run, and "nothing was saved" would be untrue.
        if participant := _returning(study, arrival, visit):
            return see(own_address(participant, "consented"))
        return _back_to_link(request, _outcome=NO_CONSENT)
    voucher = _voucher(request, study, arrival)
    if sent_integer(request, "_version") not in (None, study.version_id):
        return _back_to_link(request, _outcome="updated", **voucher)
    admit = partial(rate_limit.admit, request)
    participant = enrolment.enrol(
        study, arrival, visit, form, sent_rt_ms(request), bool(voucher), admit, _reference(request), current().code
    )
    return see(own_address(participant))


def _visit(request: HttpRequest) -> str:
    """A secret in the address that stands in for a missing submission ID, so that Back leads to the person's run."""
    visit = request.GET.get("_visit", "")
    return visit if re.fullmatch("[0-9a-f]{32}", visit) else ""


def _returning(study: Study, arrival: Arrival, visit: str) -> Participant | None:
    if visit and not arrival.submission_id:
        own = Participant.objects.filter(token=enrolment.token_for(study, arrival, visit)).first()
        return own or enrolment.returning(study, arrival)
    return enrolment.returning(study, arrival)


def _voucher(request: HttpRequest, study: Study, arrival: Arrival) -> dict[str, str]:
    """The field that vouches for a signed link. Empty for any other."""
    voucher, sent = signed_links.voucher(study, arrival), request.POST.get("_signed") or request.GET.get("_signed", "")
    token = request.GET.get("prolific_token", "")
    is_signed = constant_time_compare(sent, voucher) or signed_links.is_signed(study, arrival, token)
    return {"_signed": voucher} if is_signed else {}


def _unanswered(run: Run) -> dict[str, AnswerError]:
    return {part.name: AnswerError("blank", _(part.if_blank)) for part in run.current.screen.parts}


def _back_to_link(request: HttpRequest, _outcome: str = "", **more: str) -> HttpResponse:
    return see(_link(request, **more, _outcome=_outcome))


def _link(request: HttpRequest, **more: str) -> str:
    query = request.GET.dict() | more
    return f"{request.path}?{urlencode({name: value for name, value in query.items() if value})}"


def _language(study: Study) -> dict[str, str]:
    """What the next address needs in order to keep the language."""
    return {languages.PARAMETER: current().code} if study.protocol.translations or not current().is_english else {}
