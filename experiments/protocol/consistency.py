"""Faults that span parts of a protocol: clashing names, unknown names, and sizes."""

import difflib
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from . import translations
from .errors import Path, Problem
from .expressions import Reference, as_text, parse_expression
from .flow import Loop, Placement, Screen
from .question_conditions import misplaced
from .questions import AnswerError
from .schema import STANDARD_ENDINGS, Protocol
from .text import parse_text

MAX_CELLS = 1_000
MAX_SCREENS = 2_000
MAX_ANSWERS = 10_000
MAX_PROBLEMS = 20

BUILT_IN = {"study": ("title", "minutes", "reward", "contact"), "loop": ("number", "count")}
# Names with a meaning in expressions, or columns of their own in exports.
RESERVED = {*BUILT_IN, "failed", "true", "false", "none", "and", "or", "not", "if", "else", "in", "is"} | {
    *("participant", "kind", "status", "version", "protocol_hash", "cell", "ending", "flags", "included"),
    *("excluded", "exclusion_reason", "started_at", "ended_at", "updated_at", "duration_s", "skipped"),
    *("person_id", "submission_id", "recruiter_study_id", "flag_evidence", "shown_language"),
}


def problems(protocol: Protocol) -> list[Problem]:
    # Each stage relies on the ones before it having passed.
    for stage in (
        _names,
        _loops,
        _sizes,
        _draw_places,
        _scores,
        _incentives,
        _draws,
        _references,
        translations.problems,
    ):
        if found := list(islice(stage(protocol), MAX_PROBLEMS)):
            return found
    return []


def _names(protocol: Protocol) -> Iterator[Problem]:
    yield from _repeated((each.node.name, each.path) for each in protocol.placements)
    values: list[tuple[str, Path]] = [
        (name, (section, name))
        for section in ("variables", "factors", "draws", "scores", "incentives")
        for name in getattr(protocol, section)
    ]
    for each in protocol.placements:
        if isinstance(each.node, Loop):
            values.append((each.node.name, each.path))
        elif isinstance(each.node, Screen):
            for index, question in enumerate(each.node.questions):
                names = [question.name, *(part.name for part in question.all_parts if part is not question)]
                values += [(name, (*each.path, "questions", index)) for name in names]
            values += [(part.name, each.path) for part in each.node.reported]
    yield from _repeated(values)
    yield from (
        Problem(path, f"the name `{name}` is reserved", code="name_taken") for name, path in values if name in RESERVED
    )
    yield from _repeated((each.rule, ("exclusions", index)) for index, each in enumerate(protocol.exclusions))
    for factor, levels in protocol.factors.items():
        yield from _repeated((str(level), ("factors", factor)) for level in levels)
    for name in protocol.stand_ins:
        if name not in protocol.screens:
            yield unknown(("stand_ins",), "screen", name, protocol.screens)


def _repeated(names: Iterable[tuple[str, Path]]) -> Iterator[Problem]:
    seen = set()
    for name, path in names:
        if name in seen:
            yield Problem(path, f"the name `{name}` is used twice", code="name_taken")
        seen.add(name)


def unknown(path: Path, what: str, name: str, known: Iterable[str]) -> Problem:
    close = difflib.get_close_matches(name, list(known), n=1)
    return absent(path, name, f"there is no {what} `{name}`" + (f"; did you mean `{close[0]}`?" if close else ""))


def absent(path: Path, name: object, message: str) -> Problem:
    return Problem(path, message, code="unknown_name", details={"name": str(name)})


def _loops(protocol: Protocol) -> Iterator[Problem]:
    earlier: dict[str, Loop] = {}
    for name, loop in protocol.passes.items():
        placed = protocol.placed[name]
        if placed.loop:
            yield Problem(placed.path, "a loop can't stand inside another loop; give its table a row per combination")
        if loop.same_items_as:
            yield from _later_pass(loop, earlier, placed.path)
            continue
        earlier[name] = loop
        if loop.over not in protocol.materials:
            yield unknown((*placed.path, "over"), "table of materials", loop.over, protocol.materials)
            continue
        identifiers = Counter(as_text(row.get(name)) for row in protocol.materials[loop.over])
        if "" in identifiers:
            fault = f"every row needs a value in the column `{name}` to identify it"
            if (first := next(each for each in earlier.values() if each.over == loop.over)) is not loop:
                fault += f"; for a later pass over the same rows, give the loop `same_items_as: {first.name}`"
            yield Problem(("materials", loop.over), fault)
        for identifier, count in identifiers.items():
            if identifier and count > 1:
                yield Problem(("materials", loop.over), f"{count} rows have `{identifier}` as their `{name}`")
            if len(identifier) > 200:
                yield Problem(("materials", loop.over), f"a row's `{name}` may have at most 200 characters")


def _later_pass(loop: Loop, earlier: dict[str, Loop], path: Path) -> Iterator[Problem]:
    if not (first := earlier.get(str(loop.same_items_as))):
        yield unknown((*path, "same_items_as"), "earlier loop with rows of its own", str(loop.same_items_as), earlier)
    elif loop.over != first.over:
        yield Problem((*path, "over"), f"a later pass runs over the same table as `{first.name}`: `{first.over}`")
    elif loop.own_sample:
        yield Problem(path, "a loop can have `same_items_as` or `own_sample`, but not both")


def _sizes(protocol: Protocol) -> Iterator[Problem]:
    if (cells := math.prod(map(len, protocol.factors.values()))) > MAX_CELLS:
        yield Problem(("factors",), f"the factors make {cells:,} cells; the limit is {MAX_CELLS:,}")
    screens = answers = 0
    for name, screen in protocol.screens.items():
        loop = protocol.placed[name].loop
        repeats = len(protocol.materials[loop.over][: loop.sample]) if loop else 1
        screens, answers = screens + repeats, answers + repeats * len(screen.parts)
    for count, limit, what in ((screens, MAX_SCREENS, "screens"), (answers, MAX_ANSWERS, "questions")):
        if count > limit:
            yield Problem(("flow",), f"one person would get {count:,} {what}; the limit is {limit:,}")


def _draw_places(protocol: Protocol) -> Iterator[Problem]:
    in_flow = [name for name, each in protocol.placed.items() if each.path[0] == "flow"]
    for name, draw in protocol.draws.items():
        if draw.at and draw.at not in in_flow:
            yield unknown(("draws", name, "at"), "screen, group or loop", draw.at, in_flow)
        if draw.after and not (draw.after in in_flow and draw.after in protocol.screens):
            yield unknown(("draws", name, "after"), "screen", draw.after, protocol.screens.keys() & in_flow)
        if draw.hidden_until and draw.hidden_until not in protocol.placed:
            yield unknown(("draws", name, "hidden_until"), "screen, group or loop", draw.hidden_until, in_flow)
        if draw.of and draw.of not in protocol.passes:
            yield unknown(("draws", name, "of"), "loop", draw.of, protocol.passes)


def _draws(protocol: Protocol) -> Iterator[Problem]:
    names = Names(protocol)
    for name, draw in protocol.draws.items():
        path, loop = ("draws", name), protocol.loop_of(name)
        for formula in draw.formulas:
            yield from names.in_formula(formula, path, loop)
        if draw.same_for and not loop:
            yield Problem((*path, "same_for"), "`same_for` is for a draw that is made `at` a loop, or inside one")
        elif draw.same_for and loop and any(r.get(draw.same_for) in (None, "") for r in protocol.tables[loop.over]):
            yield Problem((*path, "same_for"), f"every row of `{loop.over}` needs a value in `{draw.same_for}`")
        for condition in protocol.placed[draw.at].conditions if draw.at else ():
            for each in parse_expression(condition).references:
                behind = protocol.scores[each.name].references if each.name in protocol.scores else ()
                if "previous" not in each.reach and any(r.name == name and not r.reach for r in (each, *behind)):
                    remedy = "draw it at an earlier screen, or at the group or loop around this one"
                    yield Problem((*path, "at"), f"`{name}` decides whether `{draw.at}` is shown, so {remedy}")


def _scores(protocol: Protocol) -> Iterator[Problem]:
    for name, score in protocol.scores.items():
        if set(score.sources) & protocol.scores.keys():
            yield Problem(("scores", name), "a score can't be built on another score")
        for item in score.items:
            if item not in protocol.asked:
                yield unknown(("scores", name, "items"), "question", item, protocol.asked)
            elif not protocol.asked[item].question.bounds:
                yield Problem(("scores", name, "items"), f"`{item}` isn't a scale or a number")


def _incentives(protocol: Protocol) -> Iterator[Problem]:
    for name, screen in protocol.screens.items():
        for key in ("promises", "reveals"):
            if (named := getattr(screen, key)) and named not in protocol.incentives:
                yield unknown((*protocol.placed[name].path, key), "incentive", named, protocol.incentives)
    names, written = Names(protocol), list(protocol.placed)
    for name, incentive in protocol.incentives.items():
        path = ("incentives", name)
        promising = [protocol.placed[each.name] for each in protocol.screens.values() if each.promises == name]
        revealing = [protocol.placed[each.name] for each in protocol.screens.values() if each.reveals == name]
        if not promising:
            yield Problem(
                path, f"no screen has `promises: {name}`, so nobody would be told of it", code="never_promised"
            )
            continue
        loop = promising[0].loop
        if any(each.loop is not loop for each in promising + revealing):
            yield Problem(path, f"the screens that promise and reveal `{name}` must be in the same loop, or in none")
        if revealing and written.index(revealing[0].node.name) < written.index(promising[0].node.name):
            yield Problem(revealing[0].path, f"this screen reveals `{name}` before any screen promises it")
        if incentive.owed_after not in protocol.placed:
            yield unknown((*path, "owed_after"), "screen, group or loop", incentive.owed_after, written)
        elif max(map(written.index, protocol.within[incentive.owed_after])) < written.index(promising[-1].node.name):
            yield Problem((*path, "owed_after"), f"`{incentive.owed_after}` comes before the bonus is promised")
        yield from names.in_texts([incentive.promise], (*path, "promise"), loop)
        yield from names.in_formula(incentive.role, (*path, "role"), loop)
        for formula in incentive.formulas:
            yield from names.in_formula(formula, path, loop)
        used = [*parse_text(incentive.promise).references, *parse_expression(incentive.role or "none").references]
        for reference in (each for each in used if names.is_answer(each)):
            yield Problem(path, f"a promise and its role are kept after erasure, so they can't use `{reference}`")


def _references(protocol: Protocol) -> Iterator[Problem]:
    names = Names(protocol)
    for each in protocol.placements:
        yield from names.in_node(each)
    for name, score in protocol.scores.items():
        yield from names.check(score.references, ("scores", name), protocol.loop_of(name))
    for index, exclusion in enumerate(protocol.exclusions):
        yield from names.in_formula(exclusion.when, ("exclusions", index, "when"), None)
    for name, ending in protocol.endings.items():
        yield from names.in_formula(ending.when, ("endings", name, "when"), None)
        yield from names.in_texts([ending.title, ending.text], ("endings", name), None)
        if ending.when and name in STANDARD_ENDINGS:
            yield Problem(("endings", name, "when"), f"`{name}` is a standard ending and takes no `when`")


class Names:
    """Which names an expression may use, depending on where it stands."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.answers = {*protocol.asked, *protocol.derived}
        self.plain = {*protocol.variables, *protocol.factors, *self.answers}
        self.attributes: dict[str, Collection[str]] = {
            **BUILT_IN,
            **dict.fromkeys(protocol.incentives, ("amount", "earned")),
            **{name: {key for row in rows.values() for key in row} for name, rows in protocol.items.items()},
            "failed": [name for name, screen in protocol.screens.items() if screen.check],
        }

    def is_answer(self, reference: Reference) -> bool:
        return reference.name in self.answers or bool(reference.attribute and self.protocol.is_wave(reference.name))

    def in_node(self, placed: Placement) -> Iterator[Problem]:
        node, path = placed.node, placed.path
        # A later pass can leave an item out by what was answered about it.
        loop = self.protocol.loops.get(getattr(node, "same_items_as", ""), placed.loop)
        yield from self.in_formula(node.when, (*path, "when"), loop)
        if isinstance(node, Screen):
            yield from self.in_screen(node, path, placed.loop)
            return
        # Orders are fixed at enrolment, before anything has been answered.
        yield from self.in_formula(node.reverse_if, (*path, "reverse_if"), None, at_enrolment=True)
        if isinstance(node, Loop):
            first = self.protocol.loops[node.same_items_as or node.name]
            yield from self.in_formula(node.where, (*path, "where"), first, at_enrolment=True)

    def in_screen(self, screen: Screen, path: Path, loop: Loop | None) -> Iterator[Problem]:
        yield from self.in_texts(screen.texts, path, loop)
        if path == ("consent",):
            for reference in (each for text in screen.texts for each in parse_text(text).references):
                is_fixed = reference.name in ("study", *self.protocol.variables, *self.protocol.incentives)
                if not is_fixed or self._is_earned(reference):
                    yield Problem(path, f"`{reference}` isn't known yet when consent is asked")
        for index, question in enumerate(screen.questions):
            for when in (question.when, *question.inner_conditions):
                yield from self.in_formula(when, (*path, "questions", index, "when"), loop)
        yield from misplaced(self.protocol, screen, path)
        for way_out in screen.end_if:
            yield from self.in_formula(way_out.when, (*path, "end_if"), loop)
        for ending in filter(None, (each.ending for each in [screen.check, *screen.end_if] if each)):
            if ending not in self.protocol.endings:
                yield unknown(path, "ending", ending, self.protocol.endings)
            elif ending in STANDARD_ENDINGS:
                yield Problem(path, f"leaving early needs an ending of its own, not `{ending}`")
        for part in screen.parts:
            if part.correct is not None and not parse_text(part.correct).pipes:
                try:
                    part.read(part.correct)
                except AnswerError as error:
                    yield Problem(path, f"nobody could give the correct answer to `{part.name}`. {error}")

    def in_texts(self, texts: list[str], path: Path, loop: Loop | None) -> Iterator[Problem]:
        for pipe in (pipe for text in texts for pipe in parse_text(text).pipes):
            yield from self.check(pipe.references, path, loop)
            if pipe.is_markdown and any(map(self.is_answer, pipe.references)):
                yield Problem(path, "`markdown` is for materials and variables; answers are always plain text")

    def in_formula(
        self, formula: str | None, path: Path, loop: Loop | None, at_enrolment: bool = False
    ) -> Iterator[Problem]:
        references = parse_expression(formula).references if formula else ()
        yield from self.check(references, path, loop)
        for reference in references:
            is_unknown = reference.name in (*self.answers, "failed", "loop") or self._is_earned(reference)
            is_unknown |= reference.attribute == "position" and reference.name in self.protocol.positioned
            if at_enrolment and (is_unknown or reference.reach):
                yield Problem(path, f"`{reference}` isn't known yet when a person's order is fixed")

    def check(self, references: Iterable[Reference], path: Path, loop: Loop | None) -> Iterator[Problem]:
        return filter(None, (self.fault(reference, path, loop) for reference in references))

    def fault(self, reference: Reference, path: Path, loop: Loop | None) -> Problem | None:
        name = reference.name
        if reference.attribute and self.protocol.is_wave(name):
            return None  # The pre-launch check knows the earlier waves.
        if reference.attribute == "position" and name in self.protocol.positioned:
            return None
        if name not in self.plain and name not in self.attributes:
            if name in self.protocol.passes:
                return Problem(path, f"in a later pass, the row is still `{self.protocol.passes[name].same_items_as}`")
            if self._is_value(name):
                return Problem(path, f"`{name}` is a level or an option, so put it in quotes")
            return unknown(path, "question, factor, variable or score", name, [*self.plain, *self.attributes])
        if self._is_earned(reference) and path[0] in ("scores", "draws", "incentives"):
            return Problem(path, f"`{reference}` is for screens and endings; scores, draws and bonuses can't use it")
        if reference.pooled_with:
            loop = self.protocol.loop_among(reference.pooled_with) or (
                loop if "loop" in reference.pooled_with else None
            )
        if reference.reach and not loop:
            how = reference.reach[-1]
            needs = "a value that differs from item to item" if reference.pooled_with else "to stand inside a loop"
            return Problem(path, f"`{how}` needs {needs}")
        home = self.protocol.loop_among([name])
        if (home and home is not loop) or (name == "loop" and not loop):
            remedy = "; outside it, use `| total`, `| mean` or `| at(…)`" if home and not loop else ""
            return Problem(path, f"`{reference}` has a value only inside its loop{remedy}")
        if name in self.plain:
            return Problem(path, f"`{name}` has no part `{reference.attribute}`") if reference.attribute else None
        if reference.attribute in self.attributes[name] or (home and reference.attribute and reference.has_default):
            return None
        parts = ", ".join(sorted(self.attributes[name])) or "nothing"
        return absent(path, reference, f"`{reference}` doesn't exist; `{name}` has: {parts}")

    def _is_earned(self, reference: Reference) -> bool:
        return reference.name in self.protocol.incentives and reference.attribute == "earned"

    def _is_value(self, word: str) -> bool:
        options = (each.question.option_labels for each in self.protocol.asked.values())
        outcomes = (each.outcomes for each in self.protocol.draws.values())
        return any(word in values for values in (*self.protocol.factors.values(), *options, *outcomes))
