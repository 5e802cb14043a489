"""Adds the library's binarised scoring rule to a study, as `use: scoring.…` does in a file."""

from copy import deepcopy
from decimal import Decimal

from experiments.errors import CredenceError
from experiments.protocol.loader import library_parts
from experiments.protocol.schema import Protocol

from . import edits
from .edits import Document

BONUS, EXPLANATION = "accuracy", "scoring_rule"
NAMES = (BONUS, "lottery", "paid_round", "paid_belief", "paid_truth")


def beliefs(protocol: Protocol) -> list[str]:
    """The questions that the rule can pay for."""
    return [name for name, asked in protocol.asked.items() if asked.question.bounds == (0, 100)]


def add_scoring_rule(
    document: Document, protocol: Protocol, belief: str, truth: str, amount: Decimal | str, tells: bool
) -> None:
    """`truth` is a condition. If the belief is asked in a loop, one round is paid. `tells` adds the result's screen."""
    used = {*protocol.asked, *protocol.derived, *protocol.incentives, *protocol.variables, *protocol.factors}
    if taken := [name for name in NAMES if name in used]:
        raise CredenceError(f"The study already uses the name {taken[0]}, which the rule needs. Rename that first.")
    if belief not in beliefs(protocol):
        raise CredenceError("Choose a question that asks for a number from 0 to 100.")
    parts = {
        name: deepcopy(library_parts()[f"scoring.{name}"]) for name in ("lottery", "bonus", "explanation", "result")
    }
    placed = protocol.placed[protocol.asked[belief].screen.name]
    draws, paid = document.setdefault("draws", {}), ""
    if placed.in_pass:
        draws["paid_round"] = {"type": "item", "label": "The round that is paid", "of": placed.in_pass.name}
        paid = " | at(paid_round)"
    draws["lottery"] = parts["lottery"]
    document.setdefault("scores", {}).update(
        paid_belief={"label": "The estimate that is paid", "formula": belief + paid},
        paid_truth={"label": "Whether its statement was true", "formula": f"({truth}){paid}"},
    )
    bonus = {"amount": amount, "owed_after": (placed.in_pass or placed.node).name}
    document.setdefault("incentives", {})[BONUS] = parts["bonus"] | bonus
    # Outside any group or loop, so that it is shown once. The result comes last, where it can't sway another answer.
    _, flow, index = edits.find(document, protocol.flow[int(placed.path[1])].name)
    flow.insert(index, parts["explanation"])
    flow += [parts["result"]] if tells else []
    document["consent"]["text"] = (
        f"{protocol.consent.text.rstrip()}\n\nYou can also win a bonus of up to {{{{ {BONUS}.amount }}}}."
    )
