"""One person's page: what they answered, and rulings on them. It never shows their token, which opens their run."""

from itertools import islice

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from experiments.errors import CredenceError
from experiments.models import Identity, Participant, Study
from experiments.participation import rulings
from experiments.participation.pages import screen_page
from experiments.privacy.blinding import is_blind, require_sight

from .frame import DataSwitch, Role, participant_panels, render, study_page
from .participant_screens import filled_in, replay, summary

HOW_SEEN = {
    "live": "as they saw and answered it",
    "preview": "from a preview",
    "simulated": "who is simulated",
    "imported": "with imported answers. They took part elsewhere, so they didn't see this page",
}


class RulingForm(forms.Form):
    reverse = forms.CharField(required=False, help_text="The rule to lift; without one the person is excluded.")
    reason = forms.CharField(max_length=1000, error_messages={"required": "Give a reason. It stays in their history."})


def _find(study: Study, pseudonym: str) -> Participant:
    if person := study.participants.with_status().filter(pseudonym=pseudonym).first():
        return person
    raise Http404(f"This study has no participant {pseudonym}.")


@study_page(post_role=Role.OWNER)
def participant(request: HttpRequest, study: Study, pseudonym: str) -> HttpResponse:
    """A POST asks for the recruiter's IDs too."""
    person = _find(study, pseudonym)
    if request.method != "POST":
        return _page(request, person)
    if not (identity := Identity.objects.filter(participant=person).first()):
        raise CredenceError("No recruiter IDs are stored for this person.")
    study.audit("participant.ids_viewed", request.user, participant=person.pseudonym)
    return _page(request, person, identity)


@study_page()
def screen(request: HttpRequest, study: Study, pseudonym: str, number: int) -> HttpResponse:
    """The person's `number`th screen, from 1, drawn by the template that drew it for them."""
    person = _find(study, pseudonym)
    require_sight(study, person.kind)
    responses = list(person.responses.order_by("step", "attempt"))
    count = sum(1 for _ in replay(person, responses))
    if not 1 <= number <= count:
        raise Http404(f"Participant {pseudonym} has no screen {number}.")
    run, response = next(islice(replay(person, responses), number - 1, None))
    page = screen_page(
        run,
        hidden={},
        typed=filled_in(run, response),
        template="replay.html",
        number=number,
        count=count,
        pseudonym=pseudonym,
        person_url=reverse("panel:participant", args=[study.slug, pseudonym]),
        how=HOW_SEEN[person.kind] if response else "which they have not answered",
    )
    return HttpResponse(page)


@study_page()
@require_POST
def rule(request: HttpRequest, study: Study, pseudonym: str) -> HttpResponse:
    person, form = _find(study, pseudonym), RulingForm(request.POST)
    if not form.is_valid():
        raise CredenceError(" ".join(str(error) for errors in form.errors.values() for error in errors))
    lifted, standing = form.cleaned_data["reverse"], rulings.standing_rules(person)
    if lifted and lifted not in standing:
        raise CredenceError(f"The rule {lifted} doesn't exclude this person.")
    if not lifted and rulings.MANUAL in standing:
        raise CredenceError("This person is already excluded by hand.")
    reason = form.cleaned_data["reason"]
    rulings.rule(person, lifted or rulings.MANUAL, excluded=not lifted, reason=reason, by=request.user)
    if not lifted:
        messages.success(request, "Excluded from analyses. Their answers are kept, and their pay is unaffected.")
    elif person.excluded:
        messages.success(request, f"That exclusion is reversed, but others still apply: {person.exclusion_reason}.")
    else:
        messages.success(request, "The exclusion is reversed. This person is no longer excluded.")
    return redirect("panel:participant", study.slug, person.pseudonym)


def _page(request: HttpRequest, person: Participant, identity: Identity | None = None) -> HttpResponse:
    run, history = person.run, list(person.rulings.select_related("by").order_by("pk"))
    standing = [ruling for ruling in {each.rule: each for each in history}.values() if ruling.excluded]
    blind, responses = is_blind(person.study, person.kind), list(person.responses.order_by("step", "attempt"))
    return render(
        request,
        "admin/studies/participant.html",
        title=f"Participant {person.pseudonym}",
        data=DataSwitch.of(person),
        person=person,
        is_included=Participant.objects.usable().filter(pk=person.pk).exists(),
        current_screen=None if person.ending or run.step >= len(run.route) else run.current,
        flags=person.flags.all(),
        history=history,
        standing=standing,
        can_exclude=all(ruling.rule != rulings.MANUAL for ruling in standing),
        has_ids=Identity.objects.filter(participant=person).exists(),
        identity=identity,
        panels=participant_panels(request, person),
        is_blind=blind,
        screens=[summary(*shown, blind=blind) for shown in replay(person, responses)],
    )
