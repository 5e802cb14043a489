from django.db import models

from .participants import Participant
from .payouts import Transfer


class Bonus(models.Model):
    """Money promised to a live participant. It holds no answer, so it outlasts withdrawal and erasure.

    The amount of a computed bonus is its maximum while it is promised, and what was earned from then on.
    """

    class State(models.TextChoices):
        PROMISED = "promised"
        LAPSED = "lapsed"
        NOTHING_DUE = "nothing_due"
        OWED = "owed"
        SENDING = "sending"
        UNKNOWN = "unknown"
        PAID = "paid"
        WRITTEN_OFF = "written_off"

    SETTLED = (State.PAID, State.WRITTEN_OFF, State.LAPSED, State.NOTHING_DUE)

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="bonuses", db_index=False)
    incentive = models.CharField(max_length=40)
    item = models.CharField(max_length=200, blank=True, help_text="Inside a loop, each item has its own bonus.")
    promise = models.TextField(help_text="The words that the person was shown.")
    amount = models.DecimalField(max_digits=8, decimal_places=2)
    currency = models.CharField(max_length=3)
    role = models.TextField(blank=True, help_text="Blank until it is revealed.")
    state = models.CharField(max_length=12, choices=State, default=State.PROMISED)
    transfer = models.ForeignKey(Transfer, models.RESTRICT, null=True, related_name="bonuses")
    promised_at = models.DateTimeField()
    revealed_at = models.DateTimeField(null=True)
    owed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "bonuses"
        constraints = [models.UniqueConstraint(fields=["participant", "incentive", "item"], name="promised_once")]

    def __str__(self) -> str:
        return f"{self.amount} {self.currency} {self.state.replace('_', ' ')}"

    @property
    def is_maximum(self) -> bool:
        incentive = self.participant.run.protocol.incentives.get(self.incentive)
        return bool(incentive and incentive.formulas and not self.owed_at)
