"""The server's clock for a timed screen. It starts when the screen is first sent, so a reload buys no more time."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from experiments.models import Participant
from experiments.protocol.questions import AnswerError
from experiments.protocol.run import Form, Rejected
from experiments.protocol.screen_forms import whole_number
from experiments.protocol.timing import LATE, MS, RELOADS, TIMED_OUT, TOO_EARLY, Timing

# The browser's clock starts later than ours, once the page and its media have loaded, and its form may be held up.
ALLOWANCE, ALLOWANCE_WITHOUT_SCRIPTS = 30.0, 1.0
ALLOWANCE_WITH_MEDIA = 300.0  # A video on a slow line, or a picture that needs another try.


@dataclass(frozen=True)
class Clock:
    timing: Timing
    elapsed: float
    """Seconds since the screen was first sent."""
    reloads: int

    @property
    def stimulus_left(self) -> float:
        return max(0, self.timing.stimulus - self.elapsed)

    @property
    def answering(self) -> float:
        """Seconds since the questions could first be seen."""
        return max(0, self.elapsed - self.timing.stimulus)


def start(participant: Participant, *, is_reload: bool) -> Clock:
    """For a page that is about to be sent. `is_reload` is false where it comes back with an input error."""
    now, own = timezone.now(), Participant.objects.filter(pk=participant.pk)
    with transaction.atomic():  # Otherwise two tabs could each be shown the whole stimulus.
        if kept := _current(participant, own.select_for_update().values_list("clock", flat=True).get()):
            kept["reloads"] += is_reload
        else:
            kept = {"position": [participant.step, participant.attempt], "at": now.isoformat(), "reloads": 0}
        own.filter(step=participant.step).update(clock=kept)
    return _clock(participant, kept, now)


def judged(participant: Participant, form: Form, now: datetime) -> Form:
    """The form with the server's own word on its times. Raises Rejected if it comes before the least time."""
    unsent = {"at": (participant.reached_at or now).isoformat(), "reloads": 0}
    clock = _clock(participant, _current(participant, participant.clock) or unsent, now)
    timing, ms = clock.timing, whole_number(form.get(MS, [""])[0])
    if clock.answering < timing.least:
        raise Rejected({timing.times[0].name: AnswerError(TOO_EARLY, "")})
    form = {**form, RELOADS: [str(clock.reloads)]}
    if not (deadline := timing.deadline):
        return form
    allowance = ALLOWANCE_WITH_MEDIA if participant.run.current.screen.media_failures else ALLOWANCE
    is_late = clock.answering > deadline + (ALLOWANCE_WITHOUT_SCRIPTS if ms is None else allowance)
    # A browser that was asleep at the deadline says so by its own time.
    is_late = is_late or (ms is not None and ms / 1000 > deadline + ALLOWANCE_WITHOUT_SCRIPTS)
    return form | {TIMED_OUT: [LATE]} if is_late else form


def _current(participant: Participant, kept: dict[str, Any] | None) -> dict[str, Any] | None:
    return kept if kept and kept["position"] == [participant.step, participant.attempt] else None


def _clock(participant: Participant, kept: dict[str, Any], now: datetime) -> Clock:
    elapsed = (now - datetime.fromisoformat(kept["at"])).total_seconds()
    timing = participant.run.current.screen.timing
    assert timing, "only a timed screen has a clock"
    return Clock(timing, elapsed, kept["reloads"])
