"""Adding simulated participants to a study."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from random import Random
from typing import Any

from django.db import transaction
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.families import family_of
from experiments.models import Participant, Study
from experiments.models.participants import new_pseudonym
from experiments.protocol.earlier_answers import answers_of, made_up
from experiments.protocol.respondents import Respondent

from .assignment import least_filled
from .enrolment import newcomer
from .queries import Answered
from .returners import Returner, among
from .turns import WholeRun, store_runs

MAX_PEOPLE = 200_000
BATCH = 200
ARRIVAL_WINDOW = timedelta(hours=2)


@transaction.atomic
def simulate(study: Study, count: int, seed: int | None = None, **settings: Any) -> None:
    """The same seed gives the same answers. `settings` go to the family's respondent."""
    if not 1 <= count <= MAX_PEOPLE:
        raise CredenceError(f"Simulate from 1 to {MAX_PEOPLE:,} people at a time.")
    rng, family = Random(seed), family_of(study.protocol)
    item_seed = Random(seed).getrandbits(64)
    held = Counter(study.participants.filter(kind=Participant.Kind.SIMULATED).usable().values_list("cell", flat=True))
    waiting = _simulated_finishers(study, rng)
    for first in range(0, count, BATCH):
        people = []
        for _ in range(min(BATCH, count - first)):
            returner = next(waiting, None)
            cell = least_filled(returner.cells(study.protocol) if returner else study.protocol.cells, held, rng)
            respondent = family.respondent(rng, **settings)
            respondent.item_seed = item_seed
            people.append(person := _take_part(study, cell, returner, respondent, rng))
            held[cell] += person.run.finished and not person.run.exclusions()
        store_runs(people)


def _simulated_finishers(study: Study, rng: Random) -> Iterator[Returner]:
    """The earlier wave's simulated people who haven't come back yet, in a random order."""
    if not study.follows:
        return
    finishers = study.follows.participants.filter(kind=Participant.Kind.SIMULATED).usable().order_by("pk")
    names = list(
        finishers.exclude(pseudonym__in=study.participants.values("pseudonym")).values_list("pseudonym", flat=True)
    )
    rng.shuffle(names)
    for first in range(0, len(names), BATCH):
        found = among(study, some := names[first : first + BATCH])
        yield from (found[name] for name in some if found[name].cells(study.protocol))


def _made_up(study: Study, cell: str, rng: Random) -> Returner:
    earlier = [wave.protocol for wave in study.earlier_waves()]
    runs = made_up(earlier, study.protocol.cells[cell], rng, lambda protocol: family_of(protocol).respondent(rng))
    return Returner(new_pseudonym(), runs)


def _take_part(study: Study, cell: str, returner: Returner | None, respondent: Respondent, rng: Random) -> WholeRun:
    invented = _made_up(study, cell, rng) if study.follows_id and not returner else None
    participant = newcomer(study, Participant.Kind.SIMULATED, cell, rng, returner or invented)
    if invented:  # No earlier wave holds them, so they keep all their earlier answers for exports to find.
        participant.values |= answers_of(invented.runs)
    languages = study.protocol.languages
    participant.language = rng.choice(languages) if len(languages) > 1 else languages[0]
    run, screens = participant.run, []
    # Long enough ago that whoever dropped out has timed out.
    participant.expires_at = timezone.now() - ARRIVAL_WINDOW * rng.random()
    participant.started_at = clock = participant.expires_at - study.timeout
    pace = study.protocol.minutes * 60_000 / len(run.route) * rng.lognormvariate(-0.2, 0.25)
    for submission in respondent.take(run):
        rt_ms = round(pace * rng.lognormvariate(0, 0.4))
        reached_at, clock = clock, clock + timedelta(milliseconds=rt_ms)
        screens.append(Answered(submission, reached_at, clock, rt_ms))
    return WholeRun(participant, run, screens, clock)
