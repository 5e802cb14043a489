"""A researcher's own run, of any version or of the draft, from any screen."""

from random import Random

from django.db import transaction
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Participant, Study, Version
from experiments.protocol.earlier_answers import supposing
from experiments.protocol.prelaunch.findings import in_cell
from experiments.protocol.prelaunch.walks import walk_to
from experiments.protocol.schema import Protocol

from .queries import Answered
from .turns import WholeRun, store_runs


@transaction.atomic
def start(study: Study, protocol: Protocol, cell: str, screen: str, language: str = "") -> Participant:
    """A simulated person has answered everything before the screen."""
    if cell not in protocol.cells:
        raise CredenceError("The study no longer has that cell. Choose another.")
    if screen not in protocol.screens:
        raise CredenceError("The study no longer has that screen. Choose another.")
    if not (walk := walk_to(with_made_up_waves(study, protocol, cell), cell, screen, Random())):
        raise CredenceError(f"No way to the screen {screen} was found{in_cell(cell)}. Try another cell or screen.")
    now = timezone.now()
    participant = Participant(
        study=study,
        version=_version_of(study, protocol),
        kind=Participant.Kind.PREVIEW,
        cell=cell,
        language=protocol.spoken(language).code,
        factors=walk.run.factors,
        orders=walk.run.orders,
        expires_at=now + study.timeout,
    )
    store_runs([WholeRun(participant, walk.run, [Answered(each) for each in walk.submissions], now)])
    return participant


def with_made_up_waves(study: Study, protocol: Protocol, cell: str = "", seed: int | None = None) -> Protocol:
    """No real person's earlier answers are ever previewed."""
    earlier = [wave.protocol for wave in study.earlier_waves()]
    return supposing(protocol, earlier, protocol.cells.get(cell, {}), Random(seed))


def _version_of(study: Study, protocol: Protocol) -> Version:
    """A draft is frozen without a number of its own, where neither newcomers nor lists of versions find it."""
    known = Version.with_drafts.filter(study=study, hash=protocol.hash).defer("content").order_by("-number").first()
    return known or Version.with_drafts.create(
        study=study, number=Version.DRAFT, hash=protocol.hash, content=protocol.frozen
    )
