"""The textbook power of one effect in a general design, from its mean squares (Westfall, Kenny and Judd, 2014)."""

import math
from dataclasses import dataclass, replace
from typing import Any

from analysis.power.analytic import MOST_PER_GROUP, Formula, rejection_chance
from experiments.errors import CredenceError

EFFECTS = (0.3, 0.5, 0.8, 1, 1.5, 2, 3, 5, 10)
ITEM_COUNTS, MOST_ITEMS = (12, 24, 48, 96), 1000


@dataclass(frozen=True)
class DesignFormula(Formula):
    """Variances are shares of the whole, and count only what this effect is tested against."""

    signal: float = 0.25
    """The variance that the effect adds to the outcome when d is 1."""
    df_effect: int = 1
    one_sided: bool = False
    seen: float = 1
    """Rows for each person."""
    by_person: float = 0
    residual: float = 1
    within_df: int = 1
    """How many degrees of freedom each person gives the test."""
    items: int = 0
    """None are counted unless they are a random effect."""
    item_coefficients: int = 0
    by_item: float = 0

    @property
    def effect(self) -> tuple[str, float]:
        """The smallest usual effect that these items can show well."""
        return "d", next((d for d in EFFECTS if self.power(MOST_PER_GROUP, d, 0.05) > 0.9), EFFECTS[-1])

    def power(self, n: float, effect: float, alpha: Any) -> Any:
        people = n * self.groups
        residual = self.residual / (people * self.seen)
        of_people, of_items = self.by_person / people, self.by_item / self.items if self.items else 0
        df = max(people - self.coefficients, 1) * self.within_df
        if self.items:  # Satterthwaite's, for the mean squares of people and items less that of the residuals.
            item_df = max(self.items - self.item_coefficients, 1)
            parts = (of_people + residual) ** 2 / df + (of_items + residual) ** 2 / item_df
            df = (of_people + of_items + residual) ** 2 / (parts + residual**2 / (people * self.seen))
        noncentrality = self.signal * effect**2 / (of_people + of_items + residual)
        return rejection_chance(noncentrality, df, alpha, self.df_effect, self.one_sided)

    @property
    def fewest(self) -> float:
        return max(2, (self.coefficients + 1) / self.groups)

    def by_items(self, effect: float, alpha: float, power: float) -> list[dict[str, Any]]:
        def needed(design: "DesignFormula") -> int | None:
            if design.power(MOST_PER_GROUP, effect, alpha) < power:
                return None
            return self.groups * math.ceil(design.solve(lambda n: design.power(n, effect, alpha), power))

        if not self.items:
            return []
        if needed(self) is None:
            enough = next((count for count in range(self.items, MOST_ITEMS) if needed(self._with(count))), None)
            remedy = f"Use at least {enough} items, or assume" if enough else "Assume"
            raise CredenceError(
                f"With {self.items} items, no number of people gives {100 * power:g}% power for d = {effect:g}. "
                f"{remedy} a larger effect."
            )
        counts = sorted(count for count in {self.items, *ITEM_COUNTS} if count > self.item_coefficients)
        return [{"n_items": count, "n_required": needed(self._with(count))} for count in counts]

    def _with(self, items: int) -> "DesignFormula":
        return replace(self, items=items, seen=self.seen * items / self.items)
