"""The people in an exported table, and who may ask for them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q
from django.db.models.fields.json import KeyTransform
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Membership, Participant, Study, Version
from experiments.models.participants import USABLE, ParticipantQuerySet
from experiments.privacy import blinding
from experiments.whose_data import DATA

# Test people can count as included too, since no selection mixes them with real people.
INCLUDED = ExpressionWrapper(USABLE & Q(progress=Participant.Progress.FINISHED), BooleanField())


@dataclass(frozen=True)
class Selection:
    """Whom to export: everyone in `data` who consented, less any that the filters leave out."""

    study: Study
    data: str = "real"
    with_ids: bool = False
    version: int | None = None
    """Only people who took the version with this number."""
    status: str | None = None
    included: bool | None = None
    excluded: bool | None = None
    cell: str | None = None
    """Levels of some or all of the factors, written as a cell's name is."""
    participant: str | None = None
    changed_since: datetime | None = None
    early_look: bool = False
    """Give answers even if the study is blind, on the record."""

    def __post_init__(self) -> None:
        if self.data not in DATA:
            raise CredenceError(f"There is no {self.data} data. Choose from: {', '.join(DATA)}.")

    def participants(self) -> ParticipantQuerySet:
        """In order of arrival, each with `status` and `included`."""
        exact = {
            "version__number": self.version,
            "status": self.status,
            "included": self.included,
            "excluded": self.excluded,
            "pseudonym": self.participant,
        }
        people = self._everyone().with_status().annotate(included=INCLUDED)
        people = people.filter(**{key: each for key, each in exact.items() if each is not None})
        for factor, level in self._levels():
            people = people.alias(level=KeyTransform(factor, "factors")).filter(level=level)
        if since := self.changed_since:
            if "imported" in DATA[self.data] and self.study.imports.filter(undone_at__gte=since).exists():
                raise CredenceError(
                    "An import has been undone since then, and its people can't be listed as changes. "
                    "Fetch everything again, without changed_since."
                )
            # A time-out writes nothing: it follows from the clock.
            timed_out = Q(progress=Participant.Progress.ACTIVE, expires_at__range=(since, timezone.now()))
            people = people.filter(Q(updated_at__gte=since) | timed_out)
        return people.order_by("pk")

    def _everyone(self) -> ParticipantQuerySet:
        return Participant.objects.filter(study=self.study, kind__in=DATA[self.data])

    def _levels(self) -> list[tuple[str, int | str]]:
        if self.cell is None:
            return []
        factors = (each for version in self.versions() for each in version.protocol.factors.items())
        known = {f"{factor}={level}": (factor, level) for factor, levels in factors for level in levels}
        asked = self.cell.replace(" ", "").split(",")
        if unknown := [each for each in asked if each not in known]:
            raise CredenceError(f"No cell has “{unknown[0]}”. The levels are: {', '.join(known) or 'none'}.")
        return [known[each] for each in asked]

    def versions(self) -> list[Version]:
        """Those that give a table its columns, newest first: the current one and any that this kind of person took."""
        versions = self.study.versions.defer("content").order_by("-number")
        if self.version is None:
            taken = Exists(self._everyone().filter(version=OuterRef("pk")))
            every = self.study.versions(manager="with_drafts").defer("content").order_by("-number", "-pk")
            return list(every.annotate(is_taken=taken).filter(Q(is_taken=True) | Q(pk=self.study.version_id)))
        if found := list(versions.filter(number=self.version)):
            return found
        raise CredenceError(f"The study has no version {self.version}. Its latest is {versions.count()}.")

    def authorize(self, table: str, by: Any) -> None:
        """Recruiter IDs go only to an owner, and a blind study's answers only as an early look; both on the record.

        `by` is None for whoever runs the server.
        """
        if self.with_ids and by and not Study.objects.visible_to(by, Membership.Role.OWNER).filter(pk=self.study.pk):
            raise PermissionDenied("Only an owner of the study can have recruiter IDs.")
        # Without an early look, a blind study's participants table comes without its scores.
        if table != "codebook" and (table != "participants" or self.early_look):
            blinding.allow_download(self.study, self.data, table, early_look=self.early_look, by=by)
        if self.with_ids:
            self.study.audit("data.ids_exported", by, table=table, data=self.data)
