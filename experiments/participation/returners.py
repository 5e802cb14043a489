"""Who may come back for a later wave, and what they bring with them."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from experiments.languages import current
from experiments.models import Flag, Participant, Study
from experiments.privacy.wave_ids import earlier_pseudonyms
from experiments.protocol import earlier_answers
from experiments.protocol.run import Run
from experiments.protocol.schema import Factors, Protocol

from .refusals import Refused

PSEUDONYM = re.compile(r"[a-z0-9]{1,20}")


@dataclass(frozen=True)
class Returner:
    pseudonym: str
    runs: dict[int, Run]
    """By the number of the wave."""

    def factors(self, protocol: Protocol) -> Factors:
        return earlier_answers.kept_factors(protocol, self.runs)

    def cells(self, protocol: Protocol) -> list[str]:
        return earlier_answers.cells_with(protocol, self.factors(protocol))

    def answers(self, protocol: Protocol) -> dict[str, Any]:
        """Only those that the protocol names, since every page turn rewrites them."""
        return earlier_answers.answers_of(self.runs, protocol.earlier_names)


def among(study: Study, pseudonyms: list[str]) -> dict[str, Returner]:
    """Those who have a run in an earlier wave."""
    return {name: Returner(name, runs) for name, runs in study.earlier_runs(pseudonyms).items()}


def typed_reference(text: str) -> str:
    """Empty unless it could be a pseudonym."""
    return reference if PSEUDONYM.fullmatch(reference := text.strip(" .\t").lower()) else ""


def finisher(study: Study, person_id: str, reference: str, lock: bool = False) -> Participant:
    """Their run in the wave that the study follows. Raises Refused unless they may start this one now."""
    pseudonyms = earlier_pseudonyms(study, [person_id]).get(person_id, set()) if person_id else {reference}
    if study.participants.filter(pseudonym__in=pseudonyms).exists():
        raise Refused("already_took_part" if person_id else "already_came_back")
    finishers = study.invited().filter(pseudonym__in=pseudonyms).order_by("pk")
    if not (earlier := (finishers.select_for_update() if lock else finishers).first()):
        raise Refused("not_invited")
    if (due_at := study.due_at(earlier)) > timezone.now():
        raise Refused("too_early", due_at=due_at + timedelta(seconds=59), wait=_wait(due_at))
    return earlier


def admit(study: Study, person_id: str, reference: str) -> Returner:
    """Within the enrolment's transaction. The lock keeps an erasure from missing the answers that are copied."""
    pseudonym = finisher(study, person_id, reference, lock=True).pseudonym
    if not (returner := among(study, [pseudonym])[pseudonym]).cells(study.protocol):
        raise Refused("not_invited")  # Their condition is one that this wave lacks.
    return returner


def flag_new_levels(study: Study, participant: Participant, returner: Returner) -> None:
    """An import or an older version may have left someone without a level to keep."""
    shared = {name for wave in study.earlier_waves() for name in wave.protocol.factors if name in participant.factors}
    if drawn := sorted(shared - returner.factors(study.protocol).keys()):
        evidence = f"The earlier wave has no {', '.join(drawn)} on record for them, so it was assigned afresh."
        Flag.objects.create(participant=participant, name="condition_not_kept", evidence=evidence)


def _wait(due_at: datetime) -> str:
    """Rounded up, so that nobody comes back too soon."""
    minutes = int((due_at - timezone.now()).total_seconds() // 60) + 1
    size, unit = (1, "minute") if minutes < 120 else (60, "hour") if minutes <= 48 * 60 else (24 * 60, "day")
    return current().duration(-(-minutes // size), unit)
