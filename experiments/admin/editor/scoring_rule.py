"""The form that adds a bonus for accurate beliefs."""

from django.http import HttpRequest, HttpResponse

from experiments.admin.frame import study_page
from experiments.authoring.edits import Document
from experiments.authoring.scoring_rule import EXPLANATION, add_scoring_rule, beliefs
from experiments.authoring.wording import gist
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.protocol.schema import Incentive, Protocol

from .controls import Condition, Input, Section, Tick
from .desk import Desk
from .fields import Builder
from .forms import FormPage
from .subjects import Subject


@study_page()
def scoring_rule(request: HttpRequest, study: Study) -> HttpResponse:
    desk = Desk(request, study)
    return FormPage(desk, ScoringRuleSubject(desk.protocol)).respond()


class ScoringRuleSubject(Subject):
    title, anchor = "Pay for accuracy", EXPLANATION
    introduction = (
        "The binarised scoring rule gives a chance of a prize, and honest estimates give the best chance. In a loop, "
        "one random round is paid. This adds a screen that explains it, and a sentence to your consent text."
    )

    def __init__(self, protocol: Protocol) -> None:
        self.protocol, builder = protocol, Builder(protocol)
        questions = {name: f"{gist(protocol.asked[name].question.label)} ({name})" for name in beliefs(protocol)}
        amount = builder.control("Incentive", "amount", Incentive.model_fields["amount"])
        amount.label, amount.hint = f"Prize in {protocol.currency}", ""
        choose, hint = {"": "Choose…"}, "It must ask for a percentage, from 0 to 100."
        self.form = Section(
            members=[
                Input(
                    key="belief", label="Estimate that is paid", hint=hint, widget="select", choices=choose | questions
                ),
                Condition(
                    key="truth", label="What it estimates is true if", choices=choose | builder.conditions(answers=True)
                ),
                amount,
                Tick(key="tells", label="Tell people afterwards whether they won"),
            ]
        )

    def load(self) -> None:
        self.form.load({"tells": True})

    def apply(self, document: Document, given: Document) -> None:
        if not given.keys() >= {"belief", "truth", "amount"}:
            raise CredenceError("Choose the estimate, say when its statement is true, and give the prize.")
        add_scoring_rule(document, self.protocol, **given)

    def shows(self, protocol: Protocol, focus: str) -> tuple[str, str, str]:
        return "screen", EXPLANATION, ""
