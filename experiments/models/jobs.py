"""Background jobs. experiments/jobs/ moves them from state to state."""

from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from .studies import Study
from .teams import Membership

# A worker reports every few seconds. One that has been silent for this long is taken to be dead.
SILENCE = timedelta(seconds=30)


class Job(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.WAITING, State.RUNNING)

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    arguments = models.JSONField()
    arguments_hash = models.CharField(max_length=64)

    # Copied from the job's `Kind`, so that a worker needs nothing but this row.
    kind = models.CharField(max_length=200)
    label = models.CharField(max_length=100)
    queue = models.CharField(max_length=20)
    max_attempts = models.PositiveSmallIntegerField()
    time_limit = models.DurationField()
    every = models.DurationField(null=True)
    role = models.CharField(max_length=10, blank=True, db_default="", help_text="Who may cancel it. Empty for nobody.")

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, help_text="Of the latest attempt, which it identifies.")
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state", "due_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "kind", "arguments_hash"],
                condition=models.Q(state__in=["waiting", "running"]),
                name="no_duplicate_unfinished_job",
            )
        ]

    def __str__(self) -> str:
        return f"{self.label} (job {self.pk})"

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def can_cancel(self) -> bool:
        """What isn't safe to repeat isn't safe to interrupt."""
        repeatable = self.max_attempts > 1 or self.every is not None
        return self.state == self.State.WAITING or (self.state == self.State.RUNNING and repeatable)

    @property
    def cancelling_roles(self) -> list[str]:
        return list(Membership.at_least(self.role)) if self.role else []

    @property
    def has_no_worker(self) -> bool:
        alive = WorkerPulse.objects.filter(queue=self.queue, seen_at__gt=timezone.now() - SILENCE)
        return self.state == self.State.WAITING and not alive.exists()


class WorkerPulse(models.Model):
    """When any worker last looked at a queue."""

    queue = models.CharField(max_length=20, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.queue
