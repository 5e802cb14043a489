"""Exclusion marks people and names its rule. It deletes nothing and has no bearing on pay."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.utils import timezone

from experiments.models import Participant
from experiments.models.participants import DROPPED
from experiments.privacy.masking import without_ids

MANUAL, EARLIER_WAVE = "manual", "excluded_in_earlier_wave"


def mark(participant: Participant, rules: Iterable[str]) -> None:
    participant.exclusion_reason = "; ".join(sorted(rules))
    participant.excluded = bool(participant.exclusion_reason)


def standing_rules(participant: Participant) -> list[str]:
    latest = dict(participant.rulings.order_by("pk").values_list("rule", "excluded"))
    return [rule for rule, excluded in latest.items() if excluded]


@transaction.atomic
def rule(participant: Participant, rule: str, *, excluded: bool, reason: str, by: Any = None) -> None:
    """Excludes under one rule, or reverses that. `by` is the researcher, unless a rule applied by itself."""
    reason = without_ids(participant.study, reason) if by else reason
    # Otherwise a researcher's ruling and the person's ending could each miss the other's rule.
    Participant.objects.select_for_update().values("pk").get(pk=participant.pk)
    participant.rulings.create(rule=rule, excluded=excluded, reason=reason, by=by)
    mark(participant, standing_rules(participant))
    participant.updated_at = timezone.now()
    participant.save(update_fields=["excluded", "exclusion_reason", "updated_at"])
    if by:
        action = "participant.excluded" if excluded else "participant.exclusion_reversed"
        participant.study.audit(action, by, participant=participant.pseudonym, rule=rule)
    pass_on(participant)


def pass_on(participant: Participant, **_: Any) -> None:
    """Nobody who is excluded, returned or rejected is let into a later wave, even if they got there first."""
    for later in participant.runs_in(list(participant.study.followers.all())):
        # Read afresh, since the recruiter's status may have changed after the participant was loaded.
        excluded, status = Participant.objects.values_list("excluded", "recruiter_status").get(pk=participant.pk)
        why = "excluded" if excluded else status if status in DROPPED else ""
        if bool(why) != (EARLIER_WAVE in standing_rules(later)):
            reason = f"{why.capitalize() or 'Included again'} in the earlier wave"
            rule(later, EARLIER_WAVE, excluded=bool(why), reason=reason)
