"""What reaching an ending does to a person's record, whether they are live, simulated or imported."""

from datetime import datetime

from experiments.models import Debriefing, Participant, Ruling
from experiments.protocol.run import Run
from experiments.protocol.schema import WITHDRAWN
from experiments.quality.flags import raise_flags

from . import rulings
from .erasure import withdraw

DEBRIEFED_EARLY = ("debriefed_early", "Came back and finished after being sent the debrief")


def reach(participant: Participant, run: Run, at: datetime) -> None:
    """Saves nothing."""
    participant.ending, participant.ended_at, participant.rejected_form = run.ending, at, None
    if run.ending == WITHDRAWN:
        participant.progress = Participant.Progress.WITHDRAWN
    else:
        participant.progress = Participant.Progress.FINISHED if run.finished else Participant.Progress.SCREENED_OUT


def exclude(participant: Participant, run: Run) -> list[Ruling]:
    """Marks the person under each rule that applies to them. Neither they nor the rulings are saved."""
    broken = [(each.rule, each.reason) for each in run.exclusions()] if run.ending else []
    is_stored = participant.pk is not None
    if is_stored and run.protocol.deception and Debriefing.objects.filter(participant=participant).exists():
        broken.append(DEBRIEFED_EARLY)
    if broken:
        earlier = rulings.standing_rules(participant) if is_stored else []
        rulings.mark(participant, {*earlier, *dict(broken)})
    return [Ruling(participant=participant, rule=rule, excluded=True, reason=reason) for rule, reason in broken]


def conclude(participant: Participant, run: Run) -> None:
    """Stores the ending that someone has just reached. The caller holds their lock."""
    excluded = [] if run.ending == WITHDRAWN else Ruling.objects.bulk_create(exclude(participant, run))
    # Otherwise a researcher's ruling, made since this person was read, would be overwritten.
    marks = ["excluded", "exclusion_reason"] if excluded else []
    participant.save(update_fields=["ending", "progress", "ended_at", "rejected_form", *marks])
    if run.ending == WITHDRAWN:
        withdraw(participant)
    else:
        raise_flags(participant, run)
