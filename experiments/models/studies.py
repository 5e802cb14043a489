import secrets
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone

from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .teams import AuditEntry, Membership

if TYPE_CHECKING:
    from .participants import Participant, ParticipantQuerySet


def new_salt() -> str:
    return secrets.token_hex(16)


def new_code() -> str:
    # People may type it, so it has no characters that look alike.
    return "".join(secrets.choice("ABCDEFGHJKMNPQRSTUVWXYZ23456789") for _ in range(8))


class StudyQuerySet(models.QuerySet["Study"]):
    def visible_to(self, user: Any, role: str = Membership.Role.VIEWER) -> "StudyQuerySet":
        """Studies where the user has at least this role. Every researcher's page and API route starts here."""
        if not user.is_active:
            return self.none()
        if user.is_superuser:
            return self.all()
        return self.filter(memberships__user=user, memberships__role__in=Membership.at_least(role))


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(unique=True, help_text="Part of the link that participants see.")
    name = models.CharField(max_length=200, help_text="For your team. Participants see the protocol's title.")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    version = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="+")
    recruiter = models.CharField(max_length=20, default="prolific")
    places = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Leave empty for no limit."
    )
    timeout_minutes = models.PositiveSmallIntegerField(
        "time-out in minutes",
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="After this an unfinished person's place is offered again. Leave empty for Prolific's formula.",
    )
    # Here rather than in a table of their own, so that enrolment needs no query to learn that a study follows none.
    follows = models.ForeignKey("self", models.RESTRICT, null=True, blank=True, related_name="followers")
    delay = models.DurationField(default=timedelta, help_text="From finishing the earlier wave to starting this one.")
    salt = models.CharField(max_length=32, default=new_salt, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = StudyQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    @property
    def protocol(self) -> Protocol:
        """The version that newcomers get."""
        return protocol_of(self.version_id)

    @property
    def timeout(self) -> timedelta:
        return timedelta(minutes=self.timeout_minutes or self.protocol.timeout_minutes)

    def earlier_waves(self) -> list["Study"]:
        """From the first wave to the one that this study follows."""
        return [*self.follows.earlier_waves(), self.follows] if self.follows else []

    def later_waves(self) -> list["Study"]:
        return [each for follower in self.followers.order_by("pk") for each in (follower, *follower.later_waves())]

    def other_waves(self) -> list["Study"]:
        """Every other study in which a pseudonym of this one means the same person."""
        first = [*self.earlier_waves(), self][0]
        return [each for each in (first, *first.later_waves()) if each != self]

    def earlier_protocols(self) -> list[list[Protocol]]:
        """For each earlier wave, its current version and then any other that real people took."""
        found = []
        for wave in self.earlier_waves():
            taken = wave.participants.real().order_by("-version_id").values_list("version", flat=True).distinct()
            found.append([protocol_of(key) for key in dict.fromkeys([wave.version_id, *taken])])
        return found

    def earlier_runs(self, pseudonyms: list[str]) -> dict[str, dict[int, Run]]:
        """By pseudonym, and then by the number of the wave."""
        found: dict[str, dict[int, Run]] = {}
        for number, wave in enumerate(self.earlier_waves(), start=1):
            for person in wave.participants.filter(pseudonym__in=pseudonyms, erased=False):
                found.setdefault(person.pseudonym, {})[number] = person.run
        return found

    def invited(self) -> "ParticipantQuerySet":
        """The people of the earlier wave who may take this one, once they are due."""
        return self.follows.participants.included() if self.follows else self.participants.none()

    def due_at(self, finisher: "Participant") -> datetime:
        """An imported person may have no time of ending."""
        return (finisher.ended_at or finisher.started_at) + self.delay

    @property
    def delay_in_words(self) -> str:
        minutes = self.delay // timedelta(minutes=1)
        size, unit = next(each for each in ((1440, "day"), (60, "hour"), (1, "minute")) if not minutes % each[0])
        return f"{minutes // size} {unit}{'' if minutes == size else 's'}" if minutes else "none"

    def lock(self) -> "Study":
        """The study as it now is, held until the transaction ends. Page turns don't wait for this lock."""
        return Study.objects.select_for_update(no_key=True).get(pk=self.pk)

    def audit(self, action: str, by: Any = None, **details: Any) -> None:
        """`details` must hold no recruiter ID, token or answer: the log outlives erasure."""
        AuditEntry.objects.create(study=self, action=action, by=by, details=details)


class PublishedVersions(models.Manager["Version"]):
    def get_queryset(self) -> models.QuerySet["Version"]:
        return super().get_queryset().exclude(number=Version.DRAFT)


class Version(models.Model):
    """A published protocol or, with the number DRAFT, a draft as it was previewed. It never changes."""

    DRAFT = 0

    study = models.ForeignKey(Study, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    hash = models.CharField(max_length=64)
    # Text, because Postgres's JSON type would reorder the keys.
    content = models.TextField()
    published_at = models.DateTimeField(default=timezone.now)
    published_by = models.ForeignKey("auth.User", models.SET_NULL, null=True, related_name="+")

    objects = PublishedVersions()
    with_drafts = models.Manager()  # noqa: DJ012 (ruff takes it for a field)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "number"], condition=models.Q(number__gt=0), name="one_version_per_number"
            )
        ]

    def __str__(self) -> str:
        return f"Version {self.number}" if self.number else "Draft"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise ValueError("A published version never changes; publish a new one.")
        super().save(*args, **kwargs)

    @property
    def protocol(self) -> Protocol:
        return protocol_of(self.pk)


@lru_cache(maxsize=256)
def protocol_of(version_id: int) -> Protocol:
    """Safe to keep for the life of the process, since versions never change."""
    return Protocol.from_frozen(Version.with_drafts.values_list("content", flat=True).get(pk=version_id))


class CompletionCode(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="codes")
    ending = models.CharField(max_length=40)
    code = models.CharField(
        max_length=64,
        default=new_code,
        validators=[RegexValidator(r"^[A-Za-z0-9_-]+\Z", "Use only letters, digits, - and _.")],
    )
    return_url = models.URLField(max_length=500, blank=True, help_text="For recruiters that make their own.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "ending"], name="one_code_per_ending")]

    def __str__(self) -> str:
        return f"Code for {self.ending}"
