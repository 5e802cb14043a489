"""What a researcher can set, declared once for the commands, the admin and the API."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from experiments.errors import CredenceError
from experiments.text.numbers import read_number

FEWEST_PEOPLE, MOST_PEOPLE, MOST_SIZES, MOST_RUNS = 10, 20_000, 20, 10_000
MOST_TRIALS = 500_000_000
"""People × trials × runs, over all sizes."""


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    default: Any = None
    low: float = -10
    high: float = 10
    help: str = ""
    whole: bool = False
    choices: tuple[str, ...] = ()
    group: str = ""
    """The outcome that it belongs to. A form shows those of each together."""
    advanced: bool = False

    def read(self, given: Any, called: str = "") -> Any:
        """From a number or from text, where a decimal comma and, for a share, a percent sign are understood."""
        text = "" if given is None else str(given).strip().lower()
        if not text:
            return self.default
        if self.choices:
            if text not in self.choices:
                raise CredenceError(f"{called or self.name} must be one of {', '.join(self.choices)}.")
            return text
        digits = text.removesuffix("%").strip() if self.low >= 0 and self.high <= 1 else text
        try:
            number = float(read_number(digits, below_1000=self.high < 1000) if "," in digits else digits)
            number = number if digits == text else round(number / 100, 12)
        except ValueError:
            number = float("nan")
        if not self.low <= number <= self.high or (self.whole and number % 1):
            kind = "a whole number" if self.whole else "a number"
            raise CredenceError(f"{called or self.name} must be {kind} from {self.low:.10g} to {self.high:.10g}.")
        return int(number) if self.whole else number


EFFECT_SIZE = Setting(
    "effect_size", "Effect size", None, 0.001, 10, "Cohen's d, or f² for an interaction. Empty means .3, or .03."
)
ALPHA = Setting("alpha", "Significance level", 0.05, 1e-9, 0.5, "Two-sided.")
POWER = Setting("power", "Power wanted", 0.8, 0.05, 0.9999, "The chance of finding the effect.")
RECRUITING = (
    Setting(
        "exclusion_rate", "Share excluded", 0.1, 0, 0.95, "The share of finishers whom you exclude. You still pay them."
    ),
    Setting("drop_out", "Share who drop out", 0.05, 0, 0.95, "The share of starters who leave. You don't pay them."),
    Setting("fee", "Platform fee", 0.333, 0, 1, "A share of pay and bonuses. Include any tax."),
    Setting("reward", "Pay per person", None, 0, 999_999, "Without bonuses. Empty means the protocol's reward."),
)
RUNS = Setting("runs", "Simulated studies", 500, 20, MOST_RUNS, "More give narrower intervals.", whole=True)
SEED = Setting("seed", "Seed", 1, 0, 2**32 - 1, "The same seed gives the same result.", whole=True)
PEOPLE = Setting(
    "people", "People per study", 200, FEWEST_PEOPLE, MOST_PEOPLE, "Not used with real answers.", whole=True
)
PRIORS = Setting(
    "priors",
    "Whose first estimates",
    "simulated",
    help="Simulated ones, or those of the study's included people: live, imported, or both (real).",
    choices=("simulated", "live", "imported", "real"),
)
SIZE = Setting("Each size", "Size", None, FEWEST_PEOPLE, MOST_PEOPLE, whole=True)
SIZES_HELP = f"Up to {MOST_SIZES} numbers of included people. Empty means eight, found by a pilot."
ITEM_COUNT = Setting("Each number of items", "Items", None, 2, 1000, whole=True)
MOST_ITEM_COUNTS = 6
ITEMS_HELP = f"Up to {MOST_ITEM_COUNTS} other numbers of items to try, such as 20 40 60. Each takes as long again."

ANALYTIC = (EFFECT_SIZE, ALPHA, POWER, *RECRUITING)
SIMULATION = (ALPHA, POWER, *RECRUITING, RUNS, SEED)
ARTEFACT = (PEOPLE, ALPHA, RUNS, SEED)


def read_all(declared: Iterable[Setting], given: Mapping[str, Any], what: str = "setting") -> dict[str, Any]:
    """Every declared setting's value. A misspelt name is refused, since ignoring it would give another answer."""
    known = {each.name: each for each in declared}
    if unknown := [name for name in given if name not in known]:
        others = f"They are: {', '.join(known)}." if known else "This takes none."
        raise CredenceError(f"There is no {what} {unknown[0]!r} here. {others}")
    values = {name: each.read(given.get(name)) for name, each in known.items()}
    if "power" in values and values["power"] <= values["alpha"]:
        raise CredenceError("power must be above alpha, which is the power when there is no effect at all.")
    return values


def read_item_counts(given: str | Iterable[Any] | None) -> list[int]:
    if len(parts := _listed(given)) > MOST_ITEM_COUNTS:
        raise CredenceError(f"Give at most {MOST_ITEM_COUNTS} numbers of items.")
    return sorted({ITEM_COUNT.read(each) for each in parts})


def _listed(given: str | Iterable[Any] | None) -> list[Any]:
    return given.replace(",", " ").replace(";", " ").split() if isinstance(given, str) else list(given or ())


def read_sizes(given: str | Iterable[Any] | None) -> list[int]:
    parts = _listed(given)
    if len(parts) > MOST_SIZES:
        raise CredenceError(f"Give at most {MOST_SIZES} sizes.")
    if any(str(each).startswith("0") and len(str(each)) == 3 for each in parts):
        raise CredenceError("Write sizes without a thousands separator: 1000, not 1,000.")
    return sorted({SIZE.read(each) for each in parts})


def check_work(trials: int) -> None:
    if trials > MOST_TRIALS:
        raise CredenceError(
            f"This would simulate {trials:,} trials, and the limit is {MOST_TRIALS:,}. Use fewer runs or people."
        )
