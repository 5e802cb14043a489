"""What the recruiter says of a study and its people."""

from django.db import models
from django.utils import timezone

from .participants import Identity, Participant
from .studies import Study


class Listing(models.Model):
    """The study's other half, on Prolific. Without a token it holds only what an uploaded export left."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="listing")
    sealed_token = models.TextField(blank=True)
    currency = models.CharField(max_length=3, blank=True, help_text="Of the workspace that pays.")
    workspace_id = models.CharField(max_length=100, blank=True, help_text="Set where links are signed.")
    signing_keys = models.JSONField(default=dict, help_text="Prolific's public keys, so that no arrival waits.")
    drafting_at = models.DateTimeField(null=True, help_text="Set until a request for the draft has a clear answer.")
    projects = models.JSONField(default=list, help_text="Those that the token reaches, with their workspaces.")

    remote_id = models.CharField(max_length=100, blank=True)
    status = models.CharField(max_length=20, blank=True)
    places = models.PositiveIntegerField(null=True)
    minutes = models.PositiveIntegerField(null=True)
    allowed_minutes = models.PositiveIntegerField(null=True, help_text="After this, Prolific times a submission out.")
    reward = models.DecimalField(max_digits=8, decimal_places=2, null=True)
    codes = models.JSONField(default=list)

    reconciled_at = models.DateTimeField(null=True, help_text="When submissions were last read, by API or from a file.")
    known_until = models.DateTimeField(null=True, help_text="A file that tells of anything later is a newer one.")
    demographic_names = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Study {self.study_id} on Prolific"

    @property
    def is_connected(self) -> bool:
        return bool(self.sealed_token and self.remote_id)


class Submission(models.Model):
    """One of Prolific's submissions. It goes when its person's IDs go."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="submissions", db_index=False)
    identity = models.OneToOneField(Identity, models.CASCADE, null=True, related_name="submission")
    remote_id = models.CharField(max_length=100)
    status = models.CharField(max_length=20)
    code = models.CharField(max_length=64, blank=True)
    return_requested = models.BooleanField(default=False)

    # Here rather than in a job's arguments, which outlive erasure.
    decision = models.CharField(max_length=20, blank=True, help_text="Confirmed, and waiting to be sent.")
    category = models.CharField(max_length=20, blank=True)
    message = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "remote_id"], name="one_row_per_submission")]

    def __str__(self) -> str:
        return f"Submission {self.pk}"


class ReturnRequest(models.Model):
    """An owner's word that they asked someone by hand to return. There may be no Submission to note it on."""

    identity = models.OneToOneField(Identity, models.CASCADE, primary_key=True, related_name="return_request")

    def __str__(self) -> str:
        return f"Return request to participant {self.identity_id}"


class Demographics(models.Model):
    """From the recruiter's export, without its IDs, times and addresses. Erased with the person's answers."""

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True, related_name="demographics")
    values = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"Demographics of participant {self.participant_id}"


class Debriefing(models.Model):
    """The debrief was sent to someone who left before it."""

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True, related_name="debriefing")
    sent_at = models.DateTimeField(default=timezone.now)
    is_certain = models.BooleanField(default=True, help_text="False until Prolific confirms the message.")

    def __str__(self) -> str:
        return f"Debrief to participant {self.participant_id}"
