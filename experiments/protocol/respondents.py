"""Simulated people. They fill in forms, so they pass through the same validation as real ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

from .questions import AnswerError, Question, Value, Values
from .run import Form, Run, ScreenAnswers
from .schema import CONSENT, KEEP_DATA
from .screen_forms import SHOWN, form_for, typed

ADULT = 18


@dataclass
class Respondent:
    """One person who answers at random. A family's respondent overrides `believe` to follow a model."""

    rng: Random
    drop_out: float = 0.0
    """The chance of leaving before the end."""
    failed_checks: float = 0.0
    """The chance of failing a given check, on every try."""
    item_seed: int = field(default=0, init=False)
    """The same for all who are simulated together, so that an item has the same quirks for each of them."""

    def believe(self, question: Question, run: Run) -> Value:
        """The answer to a question on the current screen that has no right answer."""
        if question.measure == "age" and question.is_typed and question.bounds:
            low, high = question.bounds
            youngest = max(low, ADULT) if high > ADULT else low
            return round(min(high, youngest + min(self.rng.gammavariate(2.2, 9), 65)))
        return question.simulate(self.rng)

    def fill_in(self, run: Run) -> Form:
        # Only someone who meant to fail gets a further try, and they fail again.
        fails = bool(run.current.screen.check) and (run.attempt > 1 or self.rng.random() < self.failed_checks)
        screen, decided = run.current.screen, self.decided(run)
        values: Values = {}
        for question in screen.questions:
            own = {part.name: self._answer(part, run, fails) for part in question.all_parts}
            own |= {name: decided[name] for name in own if name in decided}
            own |= {p.name: self._among_offered(p, own[p.name], run) for p in question.parts if p.option_conditions}
            kept = {*decided, *(part.name for part in question.parts if part.correct and not fails)}
            values |= question.fitted(own, kept, self.rng)
        # Like a browser with every follow-up open, it leaves the server to drop those that don't apply.
        form = form_for(screen.parts, values) | ({SHOWN: sorted(screen.follow_ups)} if screen.follow_ups else {})
        form |= {part.field: [str(decided.get(part.name, 0))] for part in screen.media_failures}
        return form | screen.timing.simulate(decided, self.rng) if screen.timing else form

    def decided(self, run: Run) -> Values:
        """Answers on the current screen that aren't left to chance."""
        return {}

    def _answer(self, question: Question, run: Run, fails: bool) -> Value:
        if question.name in (CONSENT, KEEP_DATA):
            return "yes"
        if question.is_derived:  # A family's model has nothing to say about it.
            return question.simulate(self.rng)
        if (correct := run.correct_answer(question, run.current)) is None:
            return self.believe(question, run)
        guesses = (question.simulate(self.rng) for _ in range(50 if fails else 0))
        return next((guess for guess in guesses if guess != correct), correct)

    def _among_offered(self, question: Question, value: Value, run: Run) -> Value:
        if value is None or not (offered := run.offered(question, run.current)):
            return value
        try:
            return offered.convert(typed(value))
        except AnswerError:
            return offered.simulate(self.rng)

    def take(self, run: Run) -> Iterator[ScreenAnswers]:
        """Answers screen after screen, until an ending or until this person leaves."""
        run.rng = self.rng
        leaves_at = self.rng.randrange(1, len(run.route)) if self.rng.random() < self.drop_out else len(run.route)
        while not run.ending and run.step < leaves_at:
            yield run.submit(self.fill_in(run))
