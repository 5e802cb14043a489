import secrets
from datetime import datetime

from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.db.models.functions import Concat, Substr
from django.utils import timezone

from experiments.protocol.run import Run
from experiments.whose_data import REAL

from .studies import Study, Version, protocol_of

# What the recruiter may say of a submission that takes the person out of the sample.
DROPPED = ("returned", "rejected")
USABLE = Q(excluded=False, erased=False) & ~Q(recruiter_status__in=DROPPED)
STATUSES = ("active", "timed_out", "finished", "screened_out", "withdrawn", "erased", *DROPPED)
# In place of a token's first digit. No address can hold it.
REVOKED = "x"


def new_token() -> str:
    return secrets.token_hex(20)


def new_pseudonym() -> str:
    # The letter keeps spreadsheets from reading it as a number.
    return "p" + secrets.token_hex(6)


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def real(self) -> "ParticipantQuerySet":
        return self.filter(kind__in=REAL)

    def usable(self) -> "ParticipantQuerySet":
        """Finished, and not excluded, erased, returned or rejected; of any kind."""
        return self.filter(USABLE, progress=Participant.Progress.FINISHED)

    def included(self) -> "ParticipantQuerySet":
        return self.real().usable()

    def holding_places(self, now: datetime) -> "ParticipantQuerySet":
        """Live people who are included, or still may be."""
        active = Q(progress=Participant.Progress.ACTIVE, expires_at__gt=now)
        return self.filter(USABLE, Q(progress=Participant.Progress.FINISHED) | active, kind=Participant.Kind.LIVE)

    def with_status(self) -> "ParticipantQuerySet":
        """Adds `status`, one of STATUSES. Time-outs follow from the clock, so they need no job."""
        status = Case(
            When(progress=Participant.Progress.WITHDRAWN, then=F("progress")),
            When(recruiter_status__in=DROPPED, then=F("recruiter_status")),
            When(progress=Participant.Progress.ACTIVE, erased=True, then=Value("erased")),
            When(progress=Participant.Progress.ACTIVE, expires_at__lte=timezone.now(), then=Value("timed_out")),
            default=F("progress"),
        )
        return self.annotate(status=status)

    def revoke_tokens(self) -> None:
        """Ends their runs and keeps their answers, without a further check on every page turn."""
        self.update(token=Concat(Value(REVOKED), Substr("token", 2)))

    def once_holding(self, token: str) -> "ParticipantQuerySet":
        return self.filter(token=REVOKED + token[1:])


class Participant(models.Model):
    """Someone who consented. `values` repeats their accepted answers, so that a page turn reads one row."""

    class Kind(models.TextChoices):
        LIVE = "live"
        IMPORTED = "imported"
        PREVIEW = "preview"
        SIMULATED = "simulated"

    class Progress(models.TextChoices):
        ACTIVE = "active"
        FINISHED = "finished"
        SCREENED_OUT = "screened_out"
        WITHDRAWN = "withdrawn"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    version = models.ForeignKey(Version, models.RESTRICT, related_name="participants")
    kind = models.CharField(max_length=10, choices=Kind)
    pseudonym = models.CharField(max_length=20, default=new_pseudonym)
    token = models.CharField(max_length=40, default=new_token)
    import_key = models.CharField(max_length=64, blank=True, help_text="A salted digest of an imported row's ID.")
    person_key = models.CharField(max_length=64, blank=True, help_text="The same, of an ID that outlasts one survey.")

    cell = models.TextField(blank=True)
    factors = models.JSONField(default=dict)
    orders = models.JSONField(default=dict)
    values = models.JSONField(default=dict)
    step = models.PositiveSmallIntegerField(default=0)
    attempt = models.PositiveSmallIntegerField(default=1)
    screen = models.CharField(max_length=40, blank=True, help_text="The screen that they are on, or ended on.")
    ending = models.CharField(max_length=40, blank=True)
    language = models.CharField(max_length=30, blank=True, help_text="The code of the language that they were shown.")
    rejected_form = models.JSONField(null=True, help_text="The last form with an input error, to show it again.")
    clock = models.JSONField(null=True, help_text="When the latest timed screen was first sent, and its reloads.")

    progress = models.CharField(max_length=12, choices=Progress, default=Progress.ACTIVE)
    recruiter_status = models.CharField(max_length=20, blank=True)
    excluded = models.BooleanField(default=False)
    exclusion_reason = models.TextField(blank=True, help_text="The exclusion rules that apply to the person.")
    erased = models.BooleanField(default=False)

    started_at = models.DateTimeField(default=timezone.now)
    reached_at = models.DateTimeField(default=timezone.now, help_text="When the current screen became current.")
    expires_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        # No index covers a column that a page turn changes, so Postgres updates the row in place.
        indexes = [
            models.Index(
                fields=["study", "kind", "cell", "progress", "expires_at"], condition=USABLE, name="places_by_cell"
            ),
            # Rows are wide, and many admin pages need to know only whose they are.
            models.Index(fields=["study", "kind", "version"], name="people_by_kind"),
            models.Index(fields=["study", "person_key"], condition=~Q(person_key=""), name="imported_by_person"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["token"], name="one_participant_per_token"),
            models.UniqueConstraint(fields=["study", "pseudonym"], name="one_participant_per_pseudonym"),
            models.UniqueConstraint(fields=["study", "import_key"], condition=~Q(import_key=""), name="imported_once"),
        ]

    def __str__(self) -> str:
        return self.pseudonym

    def get_absolute_url(self) -> str:
        return f"/p/{self.token}/"

    def runs_in(self, waves: list[Study]) -> ParticipantQuerySet:
        """The same person's runs in these waves."""
        return Participant.objects.filter(study__in=waves, pseudonym=self.pseudonym).order_by("pk")

    @property
    def run(self) -> Run:
        protocol = protocol_of(self.version_id)
        return Run(
            protocol, self.factors, self.orders, self.values, self.step, self.attempt, self.ending, self.language
        )


class Identity(models.Model):
    """The recruiter's IDs, apart from answers so that they can be withheld or removed."""

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True, related_name="identity")
    study = models.ForeignKey(Study, models.CASCADE, related_name="identities", db_index=False)
    person_id = models.CharField(max_length=100)
    submission_id = models.CharField(max_length=100, blank=True)
    recruiter_study_id = models.CharField(max_length=100, blank=True)
    is_signed = models.BooleanField(default=False, help_text="The recruiter's signature on the link was checked.")

    class Meta:
        indexes = [models.Index(fields=["study", "submission_id"], name="identity_by_submission")]
        constraints = [
            models.UniqueConstraint(fields=["study", "person_id", "submission_id"], name="one_run_per_submission")
        ]

    def __str__(self) -> str:
        return f"IDs of participant {self.participant_id}"


class Response(models.Model):
    """One accepted screen. Rows are only ever added, except by withdrawal and erasure."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="responses", db_index=False)
    step = models.PositiveSmallIntegerField()
    attempt = models.PositiveSmallIntegerField(default=1)
    screen = models.CharField(max_length=40)
    item = models.CharField(max_length=200, blank=True)
    answers = models.JSONField(default=dict, help_text="Each question's [value, text as typed].")
    passed = models.BooleanField(null=True, help_text="Set on checks only.")
    reached_at = models.DateTimeField(null=True)
    submitted_at = models.DateTimeField(null=True)
    rt_ms = models.PositiveIntegerField(null=True, help_text="From the browser, where scripts run.")
    pastes = models.PositiveSmallIntegerField(null=True)
    tab_leaves = models.PositiveSmallIntegerField(null=True)
    away_ms = models.PositiveIntegerField(null=True)

    class Meta:
        # Lets the dashboard count checks without reading any other response.
        indexes = [
            models.Index(
                fields=["participant", "screen", "attempt", "passed"], condition=Q(passed__isnull=False), name="checks"
            )
        ]
        constraints = [models.UniqueConstraint(fields=["participant", "step", "attempt"], name="one_response_per_try")]

    def __str__(self) -> str:
        return f"{self.screen} {self.item}".strip()


class Incident(models.Model):
    """A submit that stored no answer. Each kind counts once per question and step, which bounds the rows."""

    CHANGED_ANSWER = "changed_answer"

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="incidents", db_index=False)
    step = models.PositiveSmallIntegerField()
    question = models.CharField(max_length=40)
    code = models.CharField(max_length=20, help_text="An input error's code, or changed_answer.")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "step", "question", "code"], name="one_incident_per_kind")
        ]

    def __str__(self) -> str:
        return f"{self.code} on {self.question}"


class Ruling(models.Model):
    """An exclusion or its reversal. The latest ruling on each rule stands."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="rulings")
    rule = models.CharField(max_length=40)
    excluded = models.BooleanField()
    reason = models.TextField()
    by = models.ForeignKey("auth.User", models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.rule}: {'excluded' if self.excluded else 'reversed'}"


class Flag(models.Model):
    """Something for a researcher to look at. It never excludes or rejects by itself."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="flags", db_index=False)
    name = models.CharField(max_length=40)
    evidence = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "name"], name="one_flag_per_name")]

    def __str__(self) -> str:
        return self.name
