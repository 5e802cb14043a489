"""Whether the earlier waves supply the answers and conditions that this one goes on from."""

import re
from collections.abc import Iterator, Sequence

from experiments.protocol.consistency import unknown
from experiments.protocol.earlier_answers import offered
from experiments.protocol.errors import Path
from experiments.protocol.expressions import Reference, parse_expression
from experiments.protocol.flow import Loop
from experiments.protocol.formulas import PlacedFormula, formulas
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import earlier_variate, variates

from .explorer import answers_in
from .findings import Findings
from .routes import read

Versions = Sequence[Protocol]
"""Of one earlier wave: the current version, and then any other that people took."""


def inspect(protocol: Protocol, earlier: Sequence[Versions] | None, found: Findings) -> bool:
    """Whether simulated people can walk the protocol. `earlier` is None for a file, which belongs to no study yet."""
    uses = list(_uses(protocol))
    if earlier is None:
        for formula, reference in uses[:1]:
            remedy = "Check it again in a study that follows that wave."
            found.warning(formula.path, f"`{reference}` comes from an earlier wave, so nobody was simulated. {remedy}")
        return not uses
    for number, versions in enumerate(earlier, start=1):
        _conditions(protocol, number, versions, found)
        if versions[0].deception and versions[0].debrief:
            fault = f"Wave {number} misleads people and then debriefs them, so they come back knowing the truth."
            found.warning(("flow",), f"{fault} Make sure that this wave's measures allow for that.")
    faults = [(formula.path, _fault(reference, earlier)) for formula, reference in uses]
    for path, fault in (faults := [each for each in faults if each[1]]):
        found.error(path, fault)
    for formula, reference in () if faults else (each for each in uses if each[0].path[0] != "analyses"):
        _gaps(protocol, formula, reference, earlier[_number(reference) - 1], found)
    for title, hypothesis in () if faults else protocol.analyses.items():
        for name in (each for each in hypothesis.names if each.partition("=")[0] in protocol.earlier_names):
            if fault := _untestable(protocol, name, earlier):
                found.error(("analyses", title), fault)
    return not faults


def _uses(protocol: Protocol) -> Iterator[tuple[PlacedFormula, Reference]]:
    for formula in formulas(protocol) if protocol.earlier_names else ():
        references = parse_expression(formula.source).references
        yield from ((formula, each) for each in references if protocol.is_wave(each.name))
    for title, hypothesis in protocol.analyses.items():
        for name in (each.partition("=")[0] for each in hypothesis.names):
            if name in protocol.earlier_names:
                yield PlacedFormula(name, ("analyses", title)), parse_expression(name).references[0]


def _untestable(protocol: Protocol, name: str, earlier: Sequence[Versions]) -> str:
    wave, _, own = name.removeprefix("wave").partition(".")
    base, ours = own.partition("=")[0], earlier_variate(protocol, name)
    for version in (each for each in earlier[int(wave) - 1] if base in offered(each)):
        if base in version.factors:
            return f"To test the factor `{base}`, give this wave that factor too, and name it without `wave{wave}.`"
        theirs = variates(version).get(own)
        if not theirs or theirs.kind == "category":
            options = [each.name for each in variates(version).values() if each.base == base and each.option]
            remedy = f" Name one option, as in `wave{wave}.{options[0]}`." if options else ""
            return f"`{name}` isn't a number or an option of a choice, so it can't be tested.{remedy}"
        if theirs.loop and not (ours.loop and protocol.items[ours.loop].keys() & version.items[theirs.loop].keys()):
            remedy = f"To test it, ask `{base}` in this wave too, in a loop with the same rows."
            return f"`{name}` has a value for each {theirs.loop}. {remedy}"
        if ours.loop and not theirs.loop:
            return f"`{name}` was answered once, but this wave's `{base}` is in a loop. Rename it in this wave."
    return ""


def _number(reference: Reference) -> int:
    return int(reference.name.removeprefix("wave"))


def _conditions(protocol: Protocol, number: int, versions: Versions, found: Findings) -> None:
    for name, levels in (each for version in versions for each in version.factors.items()):
        if name in protocol.factors:
            if lacking := ", ".join(str(level) for level in levels if level not in protocol.factors[name]):
                fault = f"People keep their `{name}` from wave {number}, where it can be {lacking}."
                found.error(("factors", name), f"{fault} Give it the same levels here.")
        elif len(levels) > 1:
            found.warning(
                ("factors",),
                f"Wave {number} has the factor `{name}` and this wave doesn't, so its results aren't split by it. "
                f"Add `{name}` with the levels {', '.join(map(str, levels))}, and everyone keeps the level they had.",
            )


def _fault(reference: Reference, earlier: Sequence[Versions]) -> str:
    if not earlier:
        return f"`{reference}` needs an earlier wave, and this study follows none. Choose one under Settings, Waves."
    if (number := _number(reference)) > len(earlier):
        return f"This is wave {len(earlier) + 1}, so it can't use `{reference}`. The first wave is `wave1`."
    names = [name for version in earlier[number - 1] for name in offered(version)]
    if reference.attribute in names:
        return ""
    return f"In wave {number}, {unknown((), 'question, score or factor', str(reference.attribute), names).message}"


def _gaps(
    protocol: Protocol, formula: PlacedFormula, reference: Reference, versions: Versions, found: Findings
) -> None:
    name, loop = str(reference.attribute), _loop_at(protocol, formula.path)
    for version in versions:
        if (home := version.loop_of(name)) and not (
            loop and protocol.items[loop.name].keys() & version.items[home.name]
        ):
            remedy = f"Use it inside a loop whose rows have the same names as those of `{home.name}` there."
            found.error(formula.path, f"`{reference}` has a value for each {home.name}. {remedy}")
            return
    is_guarded = any(re.search(rf"\b{re.escape(str(reference))}\b", guard) for guard in formula.guards)
    is_shown = not formula.is_condition and formula.path[0] != "scores"
    if is_shown and not is_guarded and not read(formula.source).words & {"default", "if", "or"}:
        for why in (why for version in versions for why in _why_missing(protocol, formula, loop, name, version)):
            remedy = f"Give the pipe a fallback with `| default(…)`, or show the screen only if `{reference} != none`."
            found.error(formula.path, f"The text pipes `{reference}`, {why}. {remedy}", str(reference))


def _why_missing(
    protocol: Protocol, formula: PlacedFormula, loop: Loop | None, name: str, version: Protocol
) -> Iterator[str]:
    if name not in offered(version):
        yield "which one version of that wave lacks"
    for asked in (version.asked[answer] for answer in answers_in(version, name)):
        if asked.question.optional:
            yield "which may have been left blank"
        if asked.question.declined:
            yield "which people could decline to give"
        conditions = version.conditions_of(asked.question.name)
        names = {each.name for condition in conditions for each in parse_expression(condition).references}
        if not (set(conditions) <= set(formula.guards) and names <= version.factors.keys()):
            yield "whose screen some people skipped"
        home, rows = asked.loop, protocol.items[loop.name].keys() if loop else set()
        if home and (home.sample or home.where or rows - version.items[home.name].keys()):
            yield "which not everyone was asked for every row"


def _loop_at(protocol: Protocol, path: Path) -> Loop | None:
    if path[0] == "scores":
        return protocol.loop_of(str(path[1]))
    paths = ((protocol.placed[name].path, loop) for name, loop in protocol.loops.items())
    return next((loop for own, loop in paths if path[: len(own)] == own), None)
