"""Making one study follow another."""

import re
from datetime import timedelta
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from experiments.errors import CredenceError
from experiments.models import Membership, Study
from experiments.protocol.wave_names import MAX_WAVES
from experiments.recruiting import RECRUITERS
from experiments.recruiting.listings import listing_of

from . import lifecycle

UNITS = {
    "week": timedelta(weeks=1),
    "day": timedelta(days=1),
    "hour": timedelta(hours=1),
    "minute": timedelta(minutes=1),
}
LONGEST_DELAY = timedelta(days=3650)


def read_delay(text: str) -> timedelta:
    """From words such as `7 days` or `36h`. A bare number is refused, since its unit would be a guess."""
    if (text := text.strip().lower()) in ("", "0", "none"):
        return timedelta()
    found = re.fullmatch(r"(\d{1,7}(?:\.\d{1,2})?) *([a-z]+)", text, re.ASCII)
    for name, unit in UNITS.items():
        if found and found[2] in (name[0], name[:3], name, f"{name}s"):
            if float(found[1]) > LONGEST_DELAY / unit:
                raise CredenceError("The delay can be at most ten years.")
            return timedelta(minutes=round(float(found[1]) * unit / UNITS["minute"]))
    raise CredenceError("Give the delay as a number with minutes, hours, days or weeks, such as 7 days.")


@transaction.atomic
def follow(study: Study, earlier: Study | None, delay: timedelta = timedelta(), *, by: Any = None) -> None:
    """With None, the study follows nothing any more. `by` is None for whoever runs the server."""
    # Otherwise two studies could each come to follow the other, or a first person could arrive meanwhile.
    involved = {study, *study.later_waves(), *([earlier, *earlier.earlier_waves()] if earlier else [])}
    locked = {each.pk: each.lock() for each in sorted(involved, key=lambda each: each.pk)}
    current, earlier = locked[study.pk], earlier and locked[earlier.pk]
    delay = delay if earlier else timedelta()
    if by and Study.objects.visible_to(by, Membership.Role.OWNER).filter(pk__in=locked).count() < len(locked):
        raise PermissionDenied("Only an owner of every wave can change how they follow each other.")
    before = current.follows
    if (before, current.delay) == (earlier, delay):
        return
    if before != earlier:
        _require_unstarted(current)
        if earlier:
            _require_fit(current, earlier)
    study.follows, study.delay = earlier, delay
    study.save(update_fields=["follows", "delay"])
    if before != earlier and current.state != Study.State.DRAFT:
        lifecycle.require_no_errors(study, current.protocol)
    # The log names no other study, since each has its own team.
    study.audit("waves.followed" if earlier else "waves.unfollowed", by, delay=study.delay_in_words)
    for other, action in ((before, "waves.follower_left"), (earlier, "waves.follower_added")):
        if other and before != earlier:
            other.audit(action, by)


def _require_unstarted(study: Study) -> None:
    if study.participants.real().exists():
        raise CredenceError(
            "Real people have taken this study, so which study it follows can't change. "
            "If they were imported, undo the import first. Otherwise create a new study."
        )
    if listing_of(study).remote_id and listing_of(study).status != "unpublished":
        raise CredenceError(
            "The study is published on Prolific, with its own list of whom to invite. Create a new one."
        )
    if any(each.state != Study.State.DRAFT or each.participants.real().exists() for each in study.later_waves()):
        raise CredenceError("A later wave of this study has begun, so which study this one follows can't change.")


def _require_fit(study: Study, earlier: Study) -> None:
    chain = [*earlier.earlier_waves(), earlier]
    if study in chain:
        raise CredenceError("A study can't follow itself, or one of its own later waves.")
    after = max((len(each.earlier_waves()) for each in study.later_waves()), default=0) - len(study.earlier_waves())
    if len(chain) + 1 + max(after, 0) > MAX_WAVES:
        raise CredenceError(f"A study can have at most {MAX_WAVES} waves.")
    if study.recruiter != earlier.recruiter:
        raise CredenceError(
            f"The earlier study recruits through {RECRUITERS[earlier.recruiter].label}, and people are known again "
            "only through the same recruiter. Choose it for this study under Settings first."
        )
