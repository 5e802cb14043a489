"""Whether the family's analysis gets what it needs from every cell, and would drop nothing."""

from difflib import get_close_matches

from experiments.errors import CredenceError
from experiments.families import BaseFamily
from experiments.protocol.errors import Path
from experiments.protocol.moderators import moderators, trial_columns, trials_table
from experiments.protocol.schema import Protocol
from experiments.protocol.suppliers import supplied_twice

from .explorer import answers_in
from .findings import Findings, in_cell
from .walks import Walk


def inspect(protocol: Protocol, family: BaseFamily, walks: list[Walk], found: Findings) -> None:
    for problem in family.warnings(protocol):
        found.warning(problem.path, problem.message)
    finished = [walk for walk in walks if walk.run.finished]
    for measure in family.needed_measures(protocol):
        _supply(protocol, measure, finished, found)
    _covariates(protocol, family, found)
    for measure, used, dropped in (each for walk in walks for each in supplied_twice(walk.run)):
        found.error(
            _place(protocol, dropped),
            f"The same person can supply {measure} through both `{used}` and `{dropped}`, and the "
            f"analysis would drop the second. Keep `measure: {measure}` on one of them.",
        )
    runs = {f"p{number}": walk.run for number, walk in enumerate(walks)}
    try:
        table = trials_table(protocol, runs)
        table[[column.name for column in trial_columns(protocol)]]
    except (CredenceError, ArithmeticError, LookupError, TypeError, ValueError) as error:
        remedy = "Check the materials, and the type of each question that has a `measure`."
        found.error(("family",), f"The trials table can't be built from simulated answers ({error}). {remedy}")
    else:
        for problem in family.faults(protocol, runs):
            found.error(problem.path, problem.message)


def _covariates(protocol: Protocol, family: BaseFamily, found: Findings) -> None:
    read = (*family.measures, *family.essential_measures)
    if not read:
        return
    own, kept = {each.name for each in family.trial_columns(protocol)}, {each.key for each in moderators(protocol)}
    for measure, (supplier, *_) in protocol.measures.items():
        if measure in read or (measure in family.traits and not protocol.loop_of(supplier)):
            continue
        place, fault = _place(protocol, supplier), f"`{supplier}` has `measure: {measure}`, which this analysis"
        if measure in family.traits:
            found.error(place, f"{fault} reads once for each person, and would leave it out. Ask it outside the loop.")
        elif meant := _misspelt(measure, (*read, *family.traits)):
            remedy = f"Did you mean `{meant}`? If it is a covariate, give it a name that is less alike."
            found.error(place, f"{fault} doesn't read. {remedy}")
        elif measure in own or measure in protocol.factors:
            found.error(place, f"{fault} doesn't read, since its trials table has that column already. Rename it.")
        elif measure not in kept:
            why = "A covariate can't be free text, and is asked either once or for each of the trials."
            found.warning(place, f"{fault} leaves out. {why}")


def _misspelt(name: str, known: tuple[str, ...]) -> str | None:
    # `uncertainty` and `risk_after_delay` are other words, and in a name as short as `age` one letter makes another.
    near = [each for each in known if len(each) > 3 and not (each in name and len(name) > len(each) + 1)]
    scrambled = [each for each in near if sorted(each) == sorted(name)]
    return next(iter(scrambled or get_close_matches(name, near, 1, cutoff=0.85)), None)


def _place(protocol: Protocol, supplier: str) -> str | Path:
    if supplier in protocol.draws:
        return ("draws", supplier)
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
    elif not all(map(all, supplied.values())) or any(each.question.may_be_missing for each in asked):
        fault = f"The analysis needs {measure}, but people can finish without giving it, and are then left out."
        found.warning(place, f"{fault} Make the question required for everyone.")
