"""Participants' pages as HTML. Nothing here reads or writes the database."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

from django.template import engines
from markupsafe import Markup

from experiments.languages import Language, current, speaking
from experiments.protocol.expressions import parse_expression
from experiments.protocol.flow import Screen
from experiments.protocol.questions import DECLINED, AnswerError, Question
from experiments.protocol.run import Form, Run, RunNamespace
from experiments.protocol.schema import WITHDRAWN
from experiments.protocol.screen_forms import UNSEEN
from experiments.protocol.text import translated
from experiments.protocol.timing import TOO_EARLY

# Focusing the field below a longer text would scroll the text away unread.
SHORT_TEXT = 500
# The hidden fields that the script fills in. The consent page has only the first.
SCRIPT_FIELDS = ("_rt", "_pastes", "_leaves", "_away")


def render(template: str, language: Language | None = None, **context: Any) -> str:
    """In the current language, unless another is given."""
    with speaking(language := language or current()):
        return _template(template).render(context | {"language": language})


@cache
def _template(name: str) -> Any:
    return engines["participant"].get_template(name)


@dataclass(frozen=True)
class Page:
    """What templates may ask of the screen being shown."""

    run: Run
    scope: RunNamespace
    typed: Form = field(default_factory=dict)
    errors: dict[str, AnswerError] = field(default_factory=dict)
    applying: set[str] | None = None
    """The questions and rows to show, or None for all."""
    unseen: frozenset[str] = frozenset()
    """Follow-ups that the person is seeing for the first time, after sending the form without them."""

    DECLINED: ClassVar[str] = DECLINED

    def block(self, source: str) -> Markup:
        return translated(source).block(self.scope)

    def inline(self, source: str) -> Markup:
        return translated(source).inline(self.scope)

    def sent(self, question: Question) -> list[str]:
        return [each for each in self.ticked(question) if each != DECLINED]

    def ticked(self, question: Question) -> list[str]:
        return self.typed.get(question.name, [])

    def applies(self, question: Question) -> bool:
        return self.applying is None or question.name in self.applying

    def offered(self, question: Question) -> Question:
        if self.applying is None or not question.option_conditions:
            return question
        return self.run.offered(question, self.run.current) or question

    def in_order(self, question: Question, by_name: dict[str, Any]) -> list[tuple[str, Any]]:
        """Options or rows as this person gets them."""
        order = self.run.orders.get(f"{question.name}.options", by_name)
        return [(name, by_name[name]) for name in order if name in by_name]


def screen_page(
    run: Run,
    hidden: dict[str, Any],
    typed: Form | None = None,
    errors: dict[str, AnswerError] | None = None,
    template: str = "screen.html",
    every_question: bool = False,
    **extra: Any,
) -> str:
    """The run's current screen. `hidden` are the form's hidden fields."""
    screen = run.current.screen
    unseen = frozenset(name for name, error in (errors or {}).items() if error.code == UNSEEN)
    faults = {name: error for name, error in (errors or {}).items() if error.code not in (UNSEEN, TOO_EARLY)}
    applying = run.read(typed or {}).applying if screen.question_conditions and not every_question else None
    page = Page(run, run.scope_of(run.current), typed or {}, faults, applying, unseen)
    with speaking(language := run.spoken):
        text = page.block(screen.text) if screen.text else Markup()
        if screen.promises:
            text += page.block(run.protocol.incentives[screen.promises].promise)
    return render(
        template,
        language,
        page=page,
        protocol=run.protocol,
        screen=screen,
        text=text,
        hidden=hidden,
        script_fields=SCRIPT_FIELDS if run.step else SCRIPT_FIELDS[:1],
        stakes=_stakes(screen),
        needs_scripts=not run.step and run.protocol.needs_scripts,
        focus=len(text) < SHORT_TEXT and not errors and run.attempt == 1,
        progress=round(100 * run.step / len(run.route)) if run.protocol.progress and run.step else None,
        **extra,
    )


def _stakes(screen: Screen) -> str:
    """Whether failing the screen's check "will" or "may" end the study. Empty if it can't."""
    if screen.check and screen.check.ending:
        return "will"
    used = (reference for each in screen.end_if for reference in parse_expression(each.when).references)
    return "may" if any((each.name, each.attribute) == ("failed", screen.name) for each in used) else ""


def ending_page(run: Run, erased: bool = False, **extra: Any) -> str:
    protocol = run.protocol
    ending = protocol.endings[run.ending]
    # Its own words may say that the answers are saved. Those for a withdrawal promise pay, so don't suit every ending.
    is_reworded = erased and ending.action == "review"
    return render(
        "ending.html",
        run.spoken,
        page=Page(run, run.scope()),
        protocol=protocol,
        ending=ending,
        words=protocol.endings[WITHDRAWN] if is_reworded else ending,
        note_deletion=erased and not is_reworded,
        **extra,
    )
