"""A participant's own address. The token in it is their only credential.

Every POST ends in a redirect, so that neither Back nor Reload makes the browser ask to send a form again.
"""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_http_methods

from experiments.models import Participant, Study
from experiments.protocol.questions import AnswerError
from experiments.protocol.run import Form, Rejected, Run
from experiments.protocol.screen_forms import whole_number
from experiments.recruiting import RECRUITERS

from . import clocks, languages, pages, queries, turns
from .erasure import withdraw

MAX_RT_MS = 7 * 24 * 60 * 60 * 1000

participant_view = require_http_methods(["GET", "HEAD", "POST"])


@participant_view
def take_part(request: HttpRequest, token: str) -> HttpResponse:
    try:
        if "delete" in request.GET:
            return _withdraw_late(request, queries.fetch(token))
        if request.method == "POST" and "follow_ups" in request.GET:
            return _follow_ups(request, queries.fetch(token))
        if request.method == "POST":
            return _take_answers(request, token)
        participant = queries.fetch(token)
        if "check" in request.GET:
            return _show(participant, *turns.rejected_form(participant))
        return _show(participant, notice=next((each for each in ("final", "consented") if each in request.GET), ""))
    except Participant.DoesNotExist:
        if request.method == "POST":
            return _see_again(request)
        if late := Participant.objects.once_holding(token).first():
            return notice("too_late", late.study, language=late.run.spoken)
        return notice("not_found", status=404, language=languages.guessed(request))


def _take_answers(request: HttpRequest, token: str) -> HttpResponse:
    step, attempt = sent_integer(request, "_step") or 0, sent_integer(request, "_attempt") or 0
    try:
        outcome = turns.submit(token, step, attempt, sent_form(request), sent_rt_ms(request))
    except Rejected:
        return _see_again(request, "check")
    return _see_again(request, "final" if outcome is turns.Outcome.TOO_LATE else "")


def _see_again(request: HttpRequest, flag: str = "") -> HttpResponse:
    return see(languages.address(request.path, request.GET.get(languages.PARAMETER, ""), flag))


def own_address(participant: Participant, flag: str = "") -> str:
    return languages.address(participant.get_absolute_url(), participant.language, flag)


def _follow_ups(request: HttpRequest, participant: Participant) -> HttpResponse:
    """The questions that apply to a form that is still being filled in. Nothing is stored."""
    if not turns.is_at(participant, sent_integer(request, "_step") or 0, sent_integer(request, "_attempt") or 0):
        return HttpResponse(status=204)
    return HttpResponse(pages.screen_page(participant.run, {}, sent_form(request), template="questions.html"))


def _withdraw_late(request: HttpRequest, participant: Participant) -> HttpResponse:
    if participant.ending and not participant.erased:
        if request.method != "POST":
            return notice(
                "delete",
                participant.study,
                language=participant.run.spoken,
                back=own_address(participant),
                waves=participant.study.other_waves(),
            )
        withdraw(participant)
    return _see_again(request)


def _show(
    participant: Participant, typed: Form | None = None, errors: dict[str, AnswerError] | None = None, **extra: Any
) -> HttpResponse:
    run, preview = participant.run, participant.kind != Participant.Kind.LIVE
    if run.ending:
        return ending(participant.study, run, participant, preview=preview, **extra)
    if participant.erased:
        return notice("erased", participant.study, language=run.spoken)
    hidden, action = {"_step": run.step, "_attempt": run.attempt}, own_address(participant)
    if run.current.screen.timing:
        extra["clock"] = clocks.start(participant, is_reload=not errors)
    if preview:
        extra["slug"] = participant.study.slug
    return HttpResponse(pages.screen_page(run, hidden, typed, errors, action=action, preview=preview, **extra))


def ending(
    study: Study, run: Run, participant: Participant | None = None, preview: bool = False, **extra: Any
) -> HttpResponse:
    recruiter = RECRUITERS[study.recruiter]
    if not preview:
        code = study.codes.get(ending=run.ending)
        extra |= {"code": code.code, "return_url": recruiter.return_url(code)}
    if participant:
        extra |= {"erased": participant.erased, "may_withdraw": not participant.erased}
        extra["delete_url"] = languages.address("", participant.language, "delete")
        if not recruiter.has_ids:
            extra["reference"] = participant.pseudonym
    return HttpResponse(pages.ending_page(run, preview=preview, slug=study.slug, **_origin(study), **extra))


def notice(name: str, study: Study | None = None, status: int = 200, **context: Any) -> HttpResponse:
    if study and study.state != Study.State.DRAFT:
        context |= {"protocol": study.protocol, **_origin(study)}
    return HttpResponse(pages.render(f"notices/{name}.html", **context), status=status)


def _origin(study: Study) -> dict[str, Any]:
    """Where people came from. Empty for an open link, where there is nowhere to send them back to."""
    recruiter = RECRUITERS[study.recruiter]
    return {"recruiter": recruiter.label if recruiter.has_ids else "", "home_url": recruiter.home_url}


def see(location: str) -> HttpResponse:
    return HttpResponse(status=303, headers={"Location": location})


def sent_form(request: HttpRequest) -> Form:
    """Without null characters, which pasting can bring along and Postgres can't store."""
    return {name: [each.replace("\0", "") for each in values] for name, values in request.POST.lists()}


def sent_integer(request: HttpRequest, name: str) -> int | None:
    return whole_number(request.POST.get(name, ""))


def sent_rt_ms(request: HttpRequest) -> int | None:
    rt_ms = sent_integer(request, "_rt")
    return rt_ms if rt_ms is not None and rt_ms <= MAX_RT_MS else None
