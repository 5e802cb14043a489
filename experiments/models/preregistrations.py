from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from experiments.errors import CredenceError

from .studies import Study

FINAL = "The preregistration is locked, so it can never be changed or unlocked."
# The names in whose_data.DATA that a preregistration can choose, with their labels.
DATA_LABELS = {
    "real": "Live and imported people",
    "live": "Only people who take part here",
    "imported": "Only imported people",
}


def _words(name: str, help_text: str) -> "models.TextField[str, str]":
    return models.TextField(name, max_length=10_000, blank=True, help_text=help_text)


class Preregistration(models.Model):
    """A study's plan. Once it has a hash, it never changes. analysis/preregistration/ writes and locks it."""

    class Versions(models.TextChoices):
        ALIKE = "alike", "Any, as long as measures, scales and factors are the same"
        LOCKED = "locked", "Only the version that is locked"
        POOLED = "pooled", "All of them and both sources as one sample, whatever the differences"

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")

    target = models.PositiveIntegerField(
        "target sample",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000)],
        help_text="How many included people you will analyse. Locking sets the study's places to this.",
    )
    data = models.CharField("people to analyse", max_length=10, choices=DATA_LABELS, default="real")
    versions = models.CharField("versions to analyse", max_length=10, choices=Versions, default=Versions.ALIKE)
    seed = models.PositiveBigIntegerField(
        default=1, validators=[MaxValueValidator(2**32 - 1)], help_text="For resampling and model fits."
    )
    sensitivity = models.BooleanField("add the sensitivity table", default=False)

    authors = _words("authors", "Leave empty for anonymous review.")
    existing_data = _words("data so far", "If there is any, here or elsewhere: who has seen what of it.")
    hypotheses = _words("hypotheses", "Your question, your own predictions, and which are the main ones.")
    measures = _words("measures", "Any further outcome, and how you will compute it.")
    conditions = _words("conditions", "What the conditions are for.")
    analyses = _words("analyses", "Any further test, exactly enough for someone else to run it.")
    exclusions = _words("exclusions", "Any rule that you will apply by hand. Each use is still listed as a deviation.")
    sample = _words("sample size", "Why this many people.")
    other = _words("anything else", "Such as what is only exploratory.")

    version_number = models.PositiveIntegerField(null=True, editable=False)
    locked_at = models.DateTimeField(null=True, editable=False)
    document = models.TextField(blank=True, editable=False, help_text="The file, exactly as it was hashed.")
    hash = models.CharField(max_length=64, blank=True, editable=False)

    SETTINGS = ("target", "data", "versions", "seed", "sensitivity")
    WORDS = (
        *("authors", "existing_data", "hypotheses", "measures", "conditions"),
        *("analyses", "exclusions", "sample", "other"),
    )

    def __str__(self) -> str:
        return f"Preregistration {self.hash[:12] or 'in draft'}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.require_unlocked()
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        self.require_unlocked()
        return super().delete(*args, **kwargs)

    def require_unlocked(self) -> None:
        if self.locked_for(self.study):
            raise CredenceError(FINAL)

    @classmethod
    def locked_for(cls, study: Study) -> "Preregistration | None":
        return cls.objects.filter(study=study).exclude(hash="").defer("document").first()
