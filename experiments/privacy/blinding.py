"""While a preregistered study collects, real people's answers and results are hidden, and every look is on record.

Tables pass through `Selection.authorize`, and results through the analysis app's `Census.take`. Both ask here.
"""

from datetime import timedelta
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from experiments.errors import Blinded, CredenceError
from experiments.models import Membership, Preregistration, Study
from experiments.whose_data import REAL

from .masking import without_ids

UNBLINDED, EARLY_LOOK = "preregistration.unblinded", "preregistration.early_look"
REOPENED = Q(action="study.state_changed", details__before=Study.State.CLOSED)
MAX_REASON = 1000
# Reading a table page by page is one look.
ONE_LOOK = timedelta(minutes=10)

HIDDEN = "This study is preregistered and still collecting, so its answers and results are hidden until it closes."
EARLIER_HIDDEN = (
    "An earlier wave is preregistered and still collecting. This wave holds its answers, so they are hidden here too "
    "until it closes or is unblinded."
)
HOW_TO_UNBLIND = "To see them sooner, unblind it on its Preregistration tab or with `credence unblind`."
HOW_TO_LOOK = (
    "To download them anyway, as for a backup, ask for an early look: tick its box in the admin, or add "
    "`early_look=true` in the API or `--early-look` to the command."
)


def is_blind(study: Study, data: str = "real") -> bool:
    """`data` is a kind of participant, or `real`. Unblinding lasts until the study is closed and opened again."""
    return bool(_blind_waves(study, data))


def _blind_waves(study: Study, data: str) -> list[Study]:
    """The study itself and the waves whose answers it holds, as far as they are blind."""
    return list(filter(_is_hidden, [study, *study.earlier_waves()])) if data in ("real", *REAL) else []


def _is_hidden(study: Study) -> bool:
    collecting = Preregistration.objects.filter(study=study, study__state__in=(Study.State.OPEN, Study.State.PAUSED))
    if not collecting.exclude(hash="").exists():
        return False
    turns = study.audit_log.filter(Q(action=UNBLINDED) | REOPENED)
    return turns.order_by("pk").values_list("action", flat=True).last() != UNBLINDED


def require_sight(study: Study, data: str = "real") -> None:
    if waves := _blind_waves(study, data):
        own = f"{HIDDEN} {HOW_TO_UNBLIND} That is listed as a deviation."
        raise Blinded(own if study in waves else EARLIER_HIDDEN)


def allow_download(study: Study, data: str, what: str, *, early_look: bool, by: Any) -> None:
    """`by` is None for whoever runs the server."""
    if not (waves := _blind_waves(study, data)):
        return
    if not early_look:
        raise Blinded(f"{HIDDEN if study in waves else EARLIER_HIDDEN} {HOW_TO_LOOK} That is listed as a deviation.")
    if by is not None and not set(waves) <= set(Study.objects.visible_to(by, Membership.Role.EDITOR)):
        who = "the study" if waves == [study] else "each wave that is blind"
        raise PermissionDenied(f"Only an editor or owner of {who} can take an early look.")
    for wave in waves:
        _record_look(wave, what, by)


def _record_look(study: Study, what: str, by: Any) -> None:
    included = study.participants.included().count()
    recent = study.audit_log.filter(action=EARLY_LOOK, by=by, at__gt=timezone.now() - ONE_LOOK)
    if not recent.filter(details__what=what, details__included=included).exists():
        study.audit(EARLY_LOOK, by, what=what, included=included)


@transaction.atomic
def unblind(study: Study, reason: str, *, by: Any = None) -> None:
    study.lock()
    if not _is_hidden(study):
        if is_blind(study):
            raise CredenceError(EARLIER_HIDDEN)
        raise CredenceError("Nothing is hidden: only a preregistered study is blind, and only while it collects.")
    if not 0 < len(reason := reason.strip()) <= MAX_REASON or "\0" in reason:
        raise CredenceError(f"Give a reason, as text of at most {MAX_REASON:,} characters. It goes in the report.")
    study.audit(UNBLINDED, by, reason=without_ids(study, reason), included=study.participants.included().count())
