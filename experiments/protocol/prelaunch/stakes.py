"""Bonuses that could leave their limits or be settled too soon, and chances that aren't percentages."""

from collections.abc import Iterable

from experiments.protocol.expressions import parse_expression
from experiments.protocol.schema import CONSENT, Incentive, Protocol
from experiments.protocol.text import parse_text

from .findings import Findings
from .ranges import Ranges, spelt

HALF_A_CENT = 0.005


def names_behind(protocol: Protocol, formulas: Iterable[str]) -> list[str]:
    """The answers and draws that these use, directly or through a score."""
    names = [each.name for formula in formulas for each in parse_expression(formula).references]
    names += [source for name in names if name in protocol.scores for source in protocol.scores[name].sources]
    return [name for name in dict.fromkeys(names) if name in protocol.asked or name in protocol.draws]


def inspect(protocol: Protocol, found: Findings) -> None:
    for name, incentive in protocol.incentives.items():
        _timing(protocol, name, incentive, found)
        if incentive.formulas and f"{name}.amount" not in map(str, parse_text(protocol.consent.text).references):
            each = ", and that it can be earned for each item" if protocol.promised_in(name) else ""
            remedy = f"Say that it is up to `{{{{ {name}.amount }}}}`{each}."
            found.warning(
                "consent", f"The consent text doesn't state the most that the bonus `{name}` can be. {remedy}"
            )
        if incentive.formula:
            _limits(protocol, name, incentive, found)
    for name, draw in protocol.draws.items():
        if draw.percent:
            _chance(protocol, name, draw.percent, found)


def _limits(protocol: Protocol, name: str, incentive: Incentive, found: Findings) -> None:
    path, loop = ("incentives", name, "formula"), protocol.promised_in(name)
    low, high = Ranges(protocol).over(str(incentive.formula), loop.name if loop else "")
    if high >= float(incentive.amount) + HALF_A_CENT:
        fault = f"The bonus could be more than its `amount` of {incentive.amount}: its parts allow {spelt(high)}."
        found.error(path, f"{fault} Raise `amount`, or write `(…) | at_most({incentive.amount})` and tell people so.")
    if low <= -HALF_A_CENT:
        fault = f"The bonus could be negative: its parts allow {spelt(low)}."
        found.error(path, f"{fault} Add a starting sum, or write `(…) | at_least(0)`.")


def _timing(protocol: Protocol, name: str, incentive: Incentive, found: Findings) -> None:
    written = list(protocol.placed)
    end = max(map(written.index, protocol.within[incentive.owed_after]))
    for each in names_behind(protocol, incentive.formulas):
        draw = protocol.draws.get(each)
        place = (draw.at or draw.after or CONSENT) if draw else protocol.asked[each].screen.name
        if written.index(place) > end:
            fault = f"The bonus is settled after `{incentive.owed_after}`, but `{each}` comes later, at `{place}`."
            remedy = "Draw it earlier." if draw else "Move `owed_after` to the last screen that counts."
            found.error(("incentives", name), f"{fault} {remedy}", each)


def _chance(protocol: Protocol, name: str, percent: str, found: Findings) -> None:
    path, loop = ("draws", name), protocol.loop_of(name)
    low, high = Ranges(protocol).over(percent, loop.name if loop else "")
    if low < 0 or high > 100:
        fault = f"The chance may not stay between 0 and 100: its parts allow {spelt(low if low < 0 else high)}."
        found.warning(path, f"{fault} Below 0 counts as never, and above 100 as always.", "chance")
    elif 0 < high < 1 or (high == 1 and low < 1):
        found.warning(path, f"The chance is at most {spelt(high)}%. `percent` runs to 100, so write 75 and not 0.75.")
