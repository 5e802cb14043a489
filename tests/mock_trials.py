"""Taking a mock trial in a chosen cell."""

from random import Random
from unittest.mock import patch

from experiments.participation import assignment, enrolment
from experiments.protocol.schema import cell_name
from tests.taking_part import consenting

NAMES = [f"mock-trial-{number}" for number in (1, 2, 3, 4)]
RIGHT = {
    **dict.fromkeys(("fact_1", "second_fact_1", "task_action"), "b"),
    **dict.fromkeys(("fact_2", "second_fact_2", "rules_bonus"), "c"),
    **dict.fromkeys(("case_summary", "rules_summary"), "Two sides disagree."),
    "rules_side": "a",
}


def enter(study, **factors):
    """Someone in the first cell with these levels. Everyone draws the same orders, so that pages can be compared."""
    cell = next(cell_name(each) for each in study.protocol.cells.values() if factors.items() <= each.items())
    with (
        patch.object(assignment, "least_filled", return_value=cell),
        patch.object(enrolment, "Random", lambda seed: Random(1)),
    ):
        return consenting(study)
