"""A whole protocol, with the look-ups that the rest of the engine needs."""

import hashlib
import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from experiments.languages import Language
from experiments.languages.language import CODE
from experiments.text.numbers import rounded

from .base import Boolean, Formula, Name, Part, PlainText, Scalar, Text
from .cells import value_of, values_of
from .draws import Draw
from .errors import CodedError
from .expressions import Reference, as_text, parse_expression
from .flow import Group, Loop, Node, Placement, Screen, placements
from .frozen import freeze
from .hypotheses import Hypothesis
from .media import MAX_FILES, FileName, Medium, mark_screens
from .operators import bare, holds, operand
from .qualtrics import Qualtrics
from .questions import Choice, Option, Question
from .translations import language_of
from .wave_names import WAVE, WAVE_NAME

COMPLETED, WITHDRAWN, NO_CONSENT = "completed", "withdrawn", "no_consent"
CONSENT, KEEP_DATA = "consent", "keep_data"
RECORDING = (
    "To check the quality of the data, this site records how long each page takes, what kinds of typing error it asks "
    "you to correct, how often you paste into an answer, and how often and for how long you leave this tab. It cannot "
    "see what you do elsewhere."
)

Level = Annotated[int | Name, BeforeValidator(lambda each: holds(str(each)) if isinstance(each, Boolean) else each)]
Factors = dict[str, Level]
Material = dict[Name, Scalar | None]
Wording = Annotated[dict[PlainText, Annotated[PlainText, Field(pattern=r"\S")]], Field(max_length=20_000)]
Money = Annotated[Decimal, Field(ge=0, max_digits=8, decimal_places=2)]


class Consent(Part):
    """The first page. Nobody is enrolled or given a cell until they agree."""

    title: Text = Field("Before you start", min_length=1)
    """The heading."""
    text: Text = Field(min_length=1)
    """The information sheet, in Markdown."""
    recording: Text = Field(RECORDING, pattern=r"\S")
    """Follows the text, to say what every study records. It can be reworded or translated, but not left out."""
    question: Text = Field("Do you agree to take part?", min_length=1)
    """The question below it."""
    agree: Text = Field("I consent to take part", min_length=1)
    """The words for yes."""
    decline: Text = Field("I do not consent", min_length=1)
    """The words for no."""

    @staticmethod
    def joined(text: str, recording: str) -> str:
        # Without a heading of its own or a line above it, it would seem to belong to the text's last section.
        return text + ("\n\n" if recording.startswith("#") else "\n\n---\n\n") + recording

    @cached_property
    def screen(self) -> Screen:
        text = self.joined(self.text, self.recording)
        return _decision("consent", self.title, text, CONSENT, self.question, self.agree, self.decline)


class Debrief(Part):
    """The last page, where people may withdraw their answers."""

    title: Text = Field("About this study", min_length=1)
    """The heading."""
    text: Text = Field(min_length=1)
    """The explanation, in Markdown."""
    question: Text = Field("May we keep your answers? You are paid either way.", min_length=1)
    """The question below it."""
    keep: Text = Field("Yes, keep my data", min_length=1)
    """The words for yes."""
    withdraw: Text = Field("No, delete my answers", min_length=1)
    """The words for no."""

    @cached_property
    def screen(self) -> Screen:
        return _decision("debrief", self.title, self.text, KEEP_DATA, self.question, self.keep, self.withdraw)


def _decision(screen: str, title: str, text: str, name: str, label: str, yes: str, no: str) -> Screen:
    options = [Option(value="yes", label=yes), Option(value="no", label=no)]
    question = Choice(type="choice", name=name, label=label, options=options)
    return Screen(screen=screen, title=title, text=text, questions=[question])


class Score(Part):
    """A value computed from answers: a questionnaire's total, or a formula. It is missing if any item is."""

    label: PlainText = ""
    """What it is called in the codebook."""
    items: list[Name] = []
    """The answers that count."""
    reverse: list[Name] = []
    """Those of the items that are scored as min + max − answer."""
    method: Literal["sum", "mean"] = "sum"
    """How the items are combined."""
    formula: Formula | None = None
    """In place of items, an expression over answers and factors."""
    measure: Name | None = None
    """The measure that the score supplies to the analysis."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.items) == bool(self.formula):
            raise CodedError("score_incomplete", "a score needs either `items` or a `formula`")
        if not set(self.reverse) <= set(self.items):
            raise ValueError("everything in `reverse` must be in `items` too")
        return self

    @property
    def references(self) -> tuple[Reference, ...]:
        return parse_expression(self.formula).references if self.formula else tuple(map(Reference, self.items))

    @property
    def sources(self) -> list[str]:
        return [each.name for each in self.references]


class Exclusion(Part):
    """Marks someone as excluded when they reach an ending. It deletes nothing and doesn't affect their pay."""

    rule: Name
    """The name that exports give as the reason."""
    when: Formula
    """Exclude if this holds."""
    reason: PlainText = ""
    """The rule in words."""


class Incentive(Part):
    """A bonus. A screen `promises` it; inside a loop, once for each item."""

    amount: Money = Field(gt=0)
    """What is owed, in the study's currency; with `formula` or `won_if`, the most that can be. Texts pipe it as
    `{{ NAME.amount }}`, and what the person has earned as `{{ NAME.earned }}`."""
    promise: Text = Field(min_length=1)
    """The words of the promise, in Markdown."""
    role: Formula | None = None
    """What the person must do for it, usually a factor. It is recorded when a screen `reveals` it."""
    owed_after: Name
    """The screen, group or loop that holds the last measure. Whoever gets past it is owed what they were promised."""
    formula: Formula | None = None
    """Computes the bonus from answers and draws. It is rounded to the cent, and must stay between 0 and `amount`."""
    won_if: Formula | None = None
    """The bonus is paid only if this holds."""

    @property
    def formulas(self) -> list[str]:
        """Empty for a fixed bonus."""
        return [each for each in (self.won_if, self.formula) if each]

    def earned(self, evaluate: Callable[[str], Any]) -> Decimal:
        """The pre-launch check refuses a formula that could be missing or leave its limits. They hold here anyway."""
        if self.won_if and not holds(evaluate(self.won_if)):
            return Decimal(0)
        if not self.formula:
            return self.amount
        return min(max(rounded(operand(evaluate(self.formula)) or 0, 2), Decimal(0)), self.amount)


class Ending(Part):
    """A last page, with its own completion code."""

    title: Text = Field(min_length=1)
    """The heading."""
    text: Text = ""
    """Markdown above the completion code."""
    action: Literal["review", "request_return", "screen_out"] = "review"
    """What the recruiter should do with the submission."""
    when: Formula | None = None
    """Someone who reaches the end gets this ending in place of `completed` if this holds."""
    debrief: bool = False
    """Whether the debrief's text is shown too, for people who leave before it."""


STANDARD_ENDINGS = {
    COMPLETED: Ending(title="Thank you for taking part", text="Your answers have been saved."),
    WITHDRAWN: Ending(title="Your answers have been deleted", text="Thank you for your time. You will still be paid."),
    NO_CONSENT: Ending(
        title="You have chosen not to take part",
        text="Thank you for considering it. Nothing about you has been saved.",
        action="request_return",
    ),
}


@dataclass(frozen=True)
class Asked:
    """A question that gives one stored answer, and where it is asked."""

    question: Question
    screen: Screen
    loop: Loop | None


class Protocol(Part):
    """A study's design and every word that participants see."""

    format: Literal[1]
    """The version of this file format."""
    title: PlainText = Field(min_length=1, max_length=200)
    """The study's name as participants see it."""
    description: PlainText = ""
    """A note for researchers. Participants never see it."""
    family: Name | None = None
    """Which analysis applies, such as `life_events`."""
    language: str = Field("en", pattern=CODE)
    """The language of the texts, such as `de` or `pt-BR`. Credence's own words, numbers and money follow it."""
    minutes: int = Field(ge=1, le=600)
    """How long it takes. It sets the default time-out."""
    reward: Money | None = None
    """The pay for taking part."""
    currency: str = Field("USD", pattern=r"^[A-Z]{3}$")
    """The currency of the reward and of bonuses."""
    contact: PlainText = ""
    """Whom participants can write to."""
    deception: bool = False
    """Whether participants are misled, which makes a debrief necessary."""
    progress: bool = True
    """Whether a progress bar is shown."""
    stand_ins: list[Name] = []
    """Screens whose wording stands in for material that the researcher should supply."""
    variables: dict[Name, Scalar] = Field({}, max_length=200)
    """Constants for piping and conditions."""
    factors: dict[Name, Annotated[list[Level], Field(min_length=1)]] = Field({}, max_length=12)
    """What varies between people. Every combination of levels is a cell, and cells are kept balanced."""
    materials: dict[Name, Annotated[list[Material], Field(min_length=1, max_length=1000)]] = Field({}, max_length=99)
    """Tables to loop over: each a list of rows, or the name of a spreadsheet beside the protocol."""
    consent: Consent
    """The first page."""
    flow: list[Node] = Field(min_length=1, max_length=2000)
    """The screens between consent and debrief."""
    debrief: Debrief | None = None
    """The last page before the ending."""
    draws: dict[Name, Draw] = Field({}, max_length=50)
    """Random values, made in the order written where several are due at once."""
    scores: dict[Name, Score] = Field({}, max_length=100)
    """Values computed from answers."""
    exclusions: list[Exclusion] = Field([], max_length=50)
    """Who is left out of analyses."""
    analyses: dict[Name, Hypothesis] = Field({}, max_length=20)
    """Your hypotheses, each under a name. They are confirmatory, and every other test is exploratory."""
    incentives: dict[Name, Incentive] = Field({}, max_length=20)
    """Bonuses on top of the reward."""
    endings: dict[Name, Ending] = Field({}, max_length=30, validate_default=True)
    """Last pages. `completed`, `withdrawn` and `no_consent` always exist and can be reworded."""
    phrases: Wording = {}
    """Your own words for any of Credence's phrases, each under the English phrase."""
    translations: dict[Annotated[str, Field(pattern=CODE)], Wording] = Field({}, max_length=30)
    """Further languages. Under each code, every text as it is written in the protocol, and then its translation."""
    media: dict[FileName, Medium] = Field({}, max_length=MAX_FILES)
    """The pictures, sounds and videos, by the names that texts use. Credence fills this in from your files."""

    @model_validator(mode="after")
    def _marks_media(self) -> Self:
        mark_screens(self)
        return self

    qualtrics: Qualtrics | None = None
    """For a study that was made from a Qualtrics survey, how that survey's downloads name things."""

    @field_validator("endings")
    @classmethod
    def _with_standard_endings(cls, endings: dict[str, Ending]) -> dict[str, Ending]:
        # Rewording a standard ending leaves its action alone.
        reworded = {
            name: ending.model_copy(update={"action": STANDARD_ENDINGS[name].action})
            for name, ending in endings.items()
            if name in STANDARD_ENDINGS and "action" not in ending.model_fields_set
        }
        return STANDARD_ENDINGS | endings | reworded

    @classmethod
    def from_frozen(cls, content: str) -> Self:
        """A stored protocol. It keeps the text that it was stored in, and so its hash, whichever release wrote it."""
        protocol = cls.model_validate_json(content)
        protocol.__dict__["frozen"] = content  # Where `cached_property` looks first.
        return protocol

    @cached_property
    def frozen(self) -> str:
        """The self-contained form that is stored."""
        return freeze(self)

    @cached_property
    def contents(self) -> dict[str, bytes]:
        """By their hashes, the media that came with the protocol and are on their way to the database."""
        return {}

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.frozen.encode()).hexdigest()

    @property
    def languages(self) -> list[str]:
        return [self.language, *self.translations]

    def spoken(self, code: str = "") -> Language:
        """The protocol's own language, unless it has a translation with this code."""
        code = code if code in self.translations else self.language
        if code not in self._spoken:
            self._spoken[code] = language_of(self, code)
        return self._spoken[code]

    @cached_property
    def _spoken(self) -> dict[str, Language]:
        return {}

    @property
    def timeout_minutes(self) -> float:
        """Prolific's shortest time allowance for a study of this length."""
        return 2 + 2 * self.minutes + 2 * math.sqrt(self.minutes)

    @cached_property
    def cells(self) -> dict[str, Factors]:
        levels = (dict(zip(self.factors, each, strict=True)) for each in itertools.product(*self.factors.values()))
        return {cell_name(factors): factors for factors in levels}

    @cached_property
    def placements(self) -> list[Placement]:
        last = [Placement(self.debrief.screen, ("debrief",))] if self.debrief else []
        return [Placement(self.consent.screen, ("consent",)), *placements(self.flow), *last]

    @cached_property
    def placed(self) -> dict[str, Placement]:
        return {each.node.name: each for each in self.placements}

    @cached_property
    def screens(self) -> dict[str, Screen]:
        return {each.node.name: each.node for each in self.placements if isinstance(each.node, Screen)}

    @cached_property
    def passes(self) -> dict[str, Loop]:
        """The loops and their later passes."""
        return {each.node.name: each.node for each in self.placements if isinstance(each.node, Loop)}

    @cached_property
    def loops(self) -> dict[str, Loop]:
        """Those that have items of their own. The answers of a later pass belong to these items too."""
        return {name: loop for name, loop in self.passes.items() if not loop.same_items_as}

    @cached_property
    def positioned(self) -> dict[str, Group]:
        """For each screen and group whose place differs between people, the group that orders it."""
        groups = (each.node for each in self.placements if isinstance(each.node, Group) and each.node.is_reordered)
        named = {"study", "loop", "failed", *self.passes, *self.incentives}
        return {part.name: group for group in groups for part in group.flow if part.name not in named}

    @cached_property
    def within(self) -> dict[str, set[str]]:
        """For each screen, group and loop, its own name and the names of all that it contains."""
        return {
            name: {name, *(inner.node.name for inner in placements(getattr(each.node, "flow", [])))}
            for name, each in self.placed.items()
        }

    @cached_property
    def items(self) -> dict[str, dict[str, dict[str, Any]]]:
        """For each loop, its rows of `tables` by their identifier."""
        loops = self.loops.items()
        return {name: dict(zip(self.written_items[name], self.tables[loop.over], strict=True)) for name, loop in loops}

    @cached_property
    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """The materials as exports and analyses read them: a cell that is stored as `45%` is the plain number 45."""
        return {
            name: [{column: bare(cell) for column, cell in row.items()} for row in values_of(rows)]
            for name, rows in self.materials.items()
        }

    @cached_property
    def written_items(self) -> dict[str, dict[str, dict[str, Any]]]:
        """As `items`, for piping: each number still knows how it was written."""
        return {
            name: {as_text(row[name]): row for row in values_of(self.materials[loop.over])}
            for name, loop in self.loops.items()
        }

    @cached_property
    def constants(self) -> dict[str, Any]:
        """The variables, read in the same way."""
        return {name: value_of(value) for name, value in self.variables.items()}

    @cached_property
    def asked(self) -> dict[str, Asked]:
        return {
            part.name: Asked(part, screen, self.placed[name].loop)
            for name, screen in self.screens.items()
            for part in screen.parts
        }

    @cached_property
    def measures(self) -> dict[str, list[str]]:
        """For each measure, the questions and scores that supply it. Branches may each have their own."""
        tagged = {name: each.question.measure for name, each in self.asked.items()}
        tagged |= {name: each.measure for name, each in self.derived.items()}
        suppliers: dict[str, list[str]] = {}
        for name, measure in tagged.items():
            if measure:
                suppliers.setdefault(measure, []).append(name)
        return suppliers

    def is_wave(self, name: str) -> bool:
        """Whether the name means an earlier wave. A loop or a bonus of this protocol may have it instead."""
        return name not in self.loops and name not in self.incentives and bool(WAVE.fullmatch(name))

    @cached_property
    def earlier_names(self) -> list[str]:
        """Such as `wave1.guess`, wherever they stand."""
        names = dict.fromkeys(WAVE_NAME.findall(self.frozen.replace("\\n", " ").replace("\\t", " ")))
        return [name for name in names if self.is_wave(name.partition(".")[0])]

    @cached_property
    def earlier(self) -> tuple["Protocol", ...]:
        """The earlier waves, in a copy that `earlier_answers.supposing` made."""
        return ()

    @cached_property
    def supposed(self) -> dict[str, Any]:
        """The earlier answers that everyone has in such a copy."""
        return {}

    @cached_property
    def derived(self) -> dict[str, Draw | Score]:
        """The values that a person has besides their answers."""
        return {**self.draws, **self.scores}

    @cached_property
    def draws_before(self) -> dict[str, list[str]]:
        """For each screen, the draws that are due by then: those of the outermost group or loop first."""
        placed = {name: self.placed[draw.at] for name, draw in self.draws.items() if draw.at}
        names = sorted(placed, key=lambda name: len(placed[name].path))
        return {each: [n for n in names if each in self.within[placed[n].node.name]] for each in self.screens}

    def draws_after(self, screen: str) -> list[str]:
        return [name for name, draw in self.draws.items() if not draw.at and (draw.after or CONSENT) == screen]

    def outcomes(self, draw: str) -> list[Any]:
        """All that a draw can be. Empty for a number."""
        loop = self.passes.get(self.draws[draw].of or "")
        return list(self.items[loop.same_items_as or loop.name]) if loop else self.draws[draw].listed

    def conditions_of(self, name: str) -> tuple[str, ...]:
        """All that must hold for this question to be asked."""
        asked = self.asked[name]
        return (*self.placed[asked.screen.name].conditions, *filter(None, [asked.question.when]))

    @cached_property
    def needs_scripts(self) -> bool:
        return any(screen.timing and screen.timing.needs_scripts for screen in self.screens.values())

    def loop_of(self, name: str) -> Loop | None:
        """The loop within which this answer, draw or score has one value per item."""
        return self._homes.get(name)

    def loop_among(self, names: Iterable[str]) -> Loop | None:
        return next(filter(None, (self.loops.get(name) or self.loop_of(name) for name in names)), None)

    def promised_in(self, incentive: str) -> Loop | None:
        """The loop in which the bonus is promised for each item."""
        return next((self.placed[name].loop for name, each in self.screens.items() if each.promises == incentive), None)

    @cached_property
    def _homes(self) -> dict[str, Loop | None]:
        homes = {name: asked.loop for name, asked in self.asked.items()}
        for name, draw in self.draws.items():
            placed = self.placed[draw.at or draw.after or CONSENT]
            homes[name] = self.loops[n.same_items_as or n.name] if isinstance(n := placed.node, Loop) else placed.loop
        for name, score in self.scores.items():
            loops = (
                self.loops.get(each.name) or homes.get(each.name) for each in score.references if not each.pooled_with
            )
            homes[name] = next(filter(None, loops), None)
        return homes


def cell_name(factors: Factors) -> str:
    """Independent of the order of factors, so that balance carries over between versions."""
    return ", ".join(f"{factor}={level}" for factor, level in sorted(factors.items()))
