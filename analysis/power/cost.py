"""From included people to places and money."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from random import Random
from typing import Any

from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.protocol.schema import Factors, Protocol

WALKERS = 24


@dataclass(frozen=True)
class Budget:
    """Whoever finishes takes a place and is paid, even if excluded. A drop-out's place is filled again for nothing."""

    protocol: Protocol
    reward: Decimal | None
    bonus: Decimal
    exclusion_rate: Decimal
    drop_out: Decimal
    fee: Decimal

    @classmethod
    def of(cls, protocol: Protocol, settings: Mapping[str, Any]) -> "Budget":
        reward = protocol.reward if settings["reward"] is None else _cents(Decimal(str(settings["reward"])))
        shares = (Decimal(str(settings[name])) for name in ("exclusion_rate", "drop_out", "fee"))
        return cls(protocol, reward, bonus_per_person(protocol), *shares)

    def places(self, included: int) -> int:
        return math.ceil(included / (1 - self.exclusion_rate))

    def cost(self, included: int) -> dict[str, Any]:
        """Amounts are text, so that JSON keeps them exact."""
        places = self.places(included)
        rewards, bonuses = _cents(places * (self.reward or Decimal(0))), _cents(places * self.bonus)
        fees = _cents((rewards + bonuses) * self.fee)
        amounts = {"rewards": rewards, "bonuses": bonuses, "fees": fees, "total": rewards + bonuses + fees}
        people = {"included": included, "places": places, "starters": math.ceil(places / (1 - self.drop_out))}
        return people | {name: str(amount) for name, amount in amounts.items()} | {"currency": self.protocol.currency}

    def advice(self, included: int) -> str:
        cost = self.cost(included)
        total = Run(self.protocol).scope().money(Decimal(cost["total"]))
        price = "enter the pay to see the cost"
        price = price if self.reward is None else f"it will cost about {total}"
        return f"Recruit {cost['places']:,} people to include {included:,}; {price}."


def bonus_per_person(protocol: Protocol) -> Decimal:
    """The mean over cells of what someone who finishes is owed. Where answers decide it, the most that was seen."""
    if not protocol.incentives:
        return Decimal(0)
    rng, cells = Random(0), protocol.cells.values()
    owed = [max(_promised(protocol, cell, rng) for _ in range(math.ceil(WALKERS / len(cells)))) for cell in cells]
    return sum(owed, Decimal(0)) / len(owed)


def _promised(protocol: Protocol, factors: Factors, rng: Random) -> Decimal:
    steps = Respondent(rng).take(Run.start(protocol, factors, rng))
    promises = {(name, step.item) for step in steps if (name := protocol.screens[step.screen].promises)}
    return sum((protocol.incentives[name].amount for name, _ in promises), Decimal(0))


def _cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
