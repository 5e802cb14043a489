from django.db import models
from django.utils import timezone

from .jobs import Job
from .studies import Study


class Upload(models.Model):
    """A file of responses on its way into a study. Only its sender sees it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads")
    by = models.ForeignKey("auth.User", models.CASCADE, related_name="+")
    by_api = models.BooleanField(default=False)
    filename = models.CharField(max_length=255)
    sealed = models.BinaryField(default=b"", help_text="The file as sent, encrypted, until a job has read it.")
    compressed = models.BinaryField(help_text="Its table, without the identifying columns.")
    dropped = models.JSONField(default=list, help_text="The names of the identifying columns.")
    is_small = models.BooleanField(default=False, help_text="Quicker to work on at once than in a job.")
    # These three are JSON text, which keeps the order of keys.
    column_map = models.TextField()
    outline = models.TextField(blank=True, default="")
    outcome = models.TextField(blank=True, default="", help_text="Kept from the job, which the whole team can read.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.filename


class Import(models.Model):
    """People who were stored together. A study's imports take turns, so each has a range of keys to itself."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="imports")
    number = models.PositiveIntegerField()
    filename = models.CharField(max_length=255, blank=True)
    people = models.PositiveIntegerField()
    first_participant = models.BigIntegerField()
    last_participant = models.BigIntegerField()
    by = models.ForeignKey("auth.User", models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_import_per_number")]

    def __str__(self) -> str:
        return f"Import {self.number}"
