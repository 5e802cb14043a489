from django.db import models


class SurveyFile(models.Model):
    """The Qualtrics file that a study was made from. It is converted again if another consent question is chosen."""

    study = models.OneToOneField("Study", models.CASCADE, related_name="+")
    content = models.BinaryField()
    # The QID of the question that is the consent page, or "none".
    consent = models.TextField()
    is_confirmed = models.BooleanField(default=False)
    candidates = models.JSONField(default=list)

    def __str__(self) -> str:
        return "Survey file"


class ChecklistItem(models.Model):
    """Something in a Qualtrics survey that couldn't be carried over as it was. Its words are plain text."""

    class State(models.TextChoices):
        OPEN = "open"
        RESOLVED = "resolved"
        DISMISSED = "dismissed"

    study = models.ForeignKey("Study", models.CASCADE, related_name="checklist")
    number = models.PositiveIntegerField()
    # From here to `remedy`, as in `imports.qsf.Item`.
    key = models.TextField()
    qid = models.TextField(blank=True)
    place = models.TextField(blank=True)
    question = models.TextField(blank=True)
    happened = models.TextField()
    remedy = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    marked_at = models.DateTimeField(null=True)
    marked_by = models.ForeignKey("auth.User", models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_checklist_item_per_number")]

    def __str__(self) -> str:
        return f"{self.number}. {self.qid or 'Survey'}: {self.happened} {self.remedy}"
