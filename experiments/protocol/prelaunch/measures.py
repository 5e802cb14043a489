"""Whether the family's analysis gets what it needs from every cell, and would drop nothing."""

from experiments.errors import CredenceError
from experiments.families import BaseFamily
from experiments.protocol.errors import Path
from experiments.protocol.schema import Protocol
from experiments.protocol.suppliers import supplied_twice

from .explorer import answers_in
from .findings import Findings, in_cell
from .walks import Walk

DEMOGRAPHICS = ("age", "gender")


def inspect(protocol: Protocol, family: BaseFamily, walks: list[Walk], found: Findings) -> None:
    for problem in family.warnings(protocol):
        found.warning(problem.path, problem.message)
    finished = [walk for walk in walks if walk.run.finished]
    for measure in family.needed_measures(protocol):
        _supply(protocol, measure, finished, found)
    for measure, suppliers in protocol.measures.items():
        if family.measures and measure not in (*family.measures, *DEMOGRAPHICS):
            fault = f"`{suppliers[0]}` has `measure: {measure}`, which this analysis doesn't read."
            remedy = f"Remove that line, or use one of: {', '.join(family.measures)}."
            found.error(_place(protocol, suppliers[0]), f"{fault} {remedy}")
    for measure, used, dropped in (each for walk in walks for each in supplied_twice(walk.run)):
        found.error(
            _place(protocol, dropped),
            f"The same person can supply {measure} through both `{used}` and `{dropped}`, and the "
            f"analysis would drop the second. Keep `measure: {measure}` on one of them.",
        )
    runs = {f"p{number}": walk.run for number, walk in enumerate(walks)}
    try:
        table = family.trials(protocol, runs)
        table[[column.name for column in family.trial_columns(protocol)]]
    except (CredenceError, ArithmeticError, LookupError, TypeError, ValueError) as error:
        remedy = "Check the materials, and the type of each question that has a `measure`."
        found.error(("family",), f"The trials table can't be built from simulated answers ({error}). {remedy}")
    else:
        for problem in family.faults(protocol, runs):
            found.error(problem.path, problem.message)


def _place(protocol: Protocol, supplier: str) -> str | Path:
    return ("scores", supplier) if supplier in protocol.scores else protocol.asked[supplier].screen.name


def _supply(protocol: Protocol, measure: str, finished: list[Walk], found: Findings) -> None:
    suppliers = [answers_in(protocol, name) for name in protocol.measures.get(measure, ())]
    supplied: dict[str, list[bool]] = {}
    for walk in finished:
        # An optional question counts though it was left blank, and a formula though it needed only some answers.
        given = any(all(answer in walk.run.values for answer in answers) for answers in suppliers)
        items = ["", *(item for loop in protocol.loops for item in walk.run.items(loop))]
        given = given or any(walk.run.measure(measure, item) is not None for item in items)
        supplied.setdefault(walk.cell, []).append(given)
    asked = [protocol.asked[answer] for answers in suppliers for answer in answers]
    place = asked[0].screen.name if asked else ("family",)
    if cells := sorted(cell for cell, given in supplied.items() if not any(given)):
        more = f" or in {len(cells) - 1} more" if len(cells) > 1 else ""
        fault = f"The analysis needs {measure}, but nobody is asked for it{in_cell(cells[0] and cells[0] + more)}."
        found.error(place, f"{fault} Loosen the condition, or add a question with `measure: {measure}` for them.")
    elif not all(map(all, supplied.values())) or any(each.question.optional for each in asked):
        fault = f"The analysis needs {measure}, but people can finish without giving it, and are then left out."
        found.warning(place, f"{fault} Make the question required for everyone.")
