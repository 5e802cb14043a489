"""What a hypothesis can name: factors, columns of materials, answers and scores, and the part that each can play."""

import difflib
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from typing import Any, Literal

from jinja2 import nodes

from .columns import materials
from .draws import Draw
from .errors import CodedError
from .expressions import as_text, expression_of, parse_expression, syntax_tree
from .flow import Loop
from .run import Run
from .schema import CONSENT, KEEP_DATA, Protocol
from .text import parse_text
from .wave_names import WAVE_NAME, wave_name

FEW_ITEMS = 4
"""In a loop of up to this many items, a column of numbers is a set of levels and not a scale."""
DRAWS = 60


@dataclass(frozen=True)
class Variate:
    name: str
    """As a hypothesis writes it: `frame`, `story.frame`, `rating` or `vote=yes`."""
    source: Literal["factor", "item", "material", "derived", "question", "score"]
    """A derived variate is a score that follows from factors and materials alone, such as a rotated condition,
    or a draw that acts as a random condition."""
    kind: Literal["number", "category", "binary"]
    levels: tuple[str, ...] = ()
    """Of a category, in the protocol's order."""
    loop: str = ""
    """The loop within which it has a value for each item."""
    column: str = ""
    """Its name in formulas and terms, which has only letters, digits, underscores and points."""

    @property
    def base(self) -> str:
        """The question or score that `vote=yes` is an option of. Any other variate is its own base."""
        return self.name.partition("=")[0]

    @property
    def option(self) -> str:
        return self.name.partition("=")[2]

    @property
    def is_answer(self) -> bool:
        return self.source in ("question", "score")

    def read(self, run: Run, item: str = "") -> Any:
        """A number, a level's name, or None."""
        protocol, value = run.protocol, None
        if self.source == "factor":
            value = run.factors.get(self.name)
        elif self.source == "item":
            value = item
        elif self.source == "material":
            value = protocol.items.get(self.loop, {}).get(item, {}).get(self.name.partition(".")[2])
        elif self.base in protocol.asked or self.base in protocol.derived or WAVE_NAME.fullmatch(self.base):
            value = run.value(self.base, item if self.loop else "")
        return self.coded(value)

    def coded(self, value: Any) -> Any:
        """From an answer as it is stored."""
        if value is None or value == "":
            return None
        if self.option:
            return int(self.option in map(as_text, value if isinstance(value, list) else [value]))
        if self.kind == "category":
            return as_text(value)
        return value if isinstance(value, int | float) else None


def variates(protocol: Protocol) -> dict[str, Variate]:
    """By name. Any of them can be a predictor or a covariate."""
    return _variates(protocol.frozen)


def outcomes(protocol: Protocol) -> list[Variate]:
    """Numbers, and whether an option was picked. Of a choice between two options, one stands for both."""
    found = [each for each in variates(protocol).values() if each.is_answer]
    pairs = {each.name: _of_two(each).name for each in found if len(each.levels) == 2}
    return [each for each in found if each.kind != "category" and pairs.get(each.base, each.name) == each.name]


def find(protocol: Protocol, name: str) -> Variate:
    """A column of materials may be named without its loop, if only one loop has it. Raises CodedError."""
    if name.partition("=")[0] in protocol.earlier_names:
        return earlier_variate(protocol, name)
    known = variates(protocol)
    same = [each for each in known.values() if each.source == "material" and each.name.partition(".")[2] == name]
    if name in known or len(same) == 1:
        return known.get(name) or same[0]
    if options := [each.name for each in known.values() if each.base == name]:
        raise CodedError("unknown_name", f"`{name}` takes several options, so name one, as in `{options[0]}`")
    if name in protocol.asked:
        raise CodedError("unknown_name", f"`{name}` is not a number or a choice, so it can't be tested")
    close = [each.name for each in same] or difflib.get_close_matches(name, known, n=1)
    hint = f"; did you mean `{close[0]}`?" if close else ""
    raise CodedError("unknown_name", f"there is no factor, column of materials, question or score `{name}`{hint}")


def earlier_variate(protocol: Protocol, name: str) -> Variate:
    """A protocol doesn't hold the earlier questions, so the pre-launch check confirms that each is what this takes.

    `wave1.guess` is a number, and has a value for each item where this wave's own `guess` does.
    """
    base, _, option = name.partition("=")
    loop = protocol.loop_of(base.partition(".")[2])
    variate = Variate(base, "question", "number", (option,) if option else (), loop.name if loop else "", base)
    return _options(variate)[0] if option else variate


def earlier_choices(protocol: Protocol) -> list[str]:
    """What a hypothesis can name of the earlier waves, in a protocol that comes from `supposing`."""
    return [
        wave_name(number, each.name)
        for number, wave in enumerate(protocol.earlier, start=1)
        for each in variates(wave).values()
        if each.kind != "category" and (each.is_answer or each.source == "draw")
        if bool(each.loop) == bool(protocol.loop_of(each.base))
    ]


def earlier_at_random(protocol: Protocol, rng: Random) -> dict[str, Any]:
    """Earlier answers on both sides of whatever the protocol's hypotheses and scores compare them with."""
    values: dict[str, Any] = {}
    named = [each.partition("=") for hypothesis in protocol.analyses.values() for each in hypothesis.names]
    for name in protocol.earlier_names:
        trees = [syntax_tree(each.formula) for each in protocol.scores.values() if name in (each.formula or "")]
        compared = [each.value for tree in trees for test in _tests(tree, name) for each in test.find_all(nodes.Const)]
        pool = [each for each in compared if each is not None] + [it for base, _, it in named if base == name and it]
        words = [each for each in pool if isinstance(each, str)]
        pool = [*words, "another"] if words else [each + step for each in pool for step in (-1, 0, 1)] or [*range(101)]
        loop = protocol.loop_of(name.partition(".")[2])
        values[name] = {item: rng.choice(pool) for item in protocol.items[loop.name]} if loop else rng.choice(pool)
    return values


def _tests(tree: nodes.Node, name: str) -> Iterator[nodes.Node]:
    for each in (tree, *tree.find_all(nodes.Compare)):
        if isinstance(each, nodes.Compare) and name in map(str, expression_of(each).references):
            yield each


def find_outcome(protocol: Protocol, name: str) -> Variate:
    found = find(protocol, name)
    if not found.is_answer:
        raise CodedError("not_an_outcome", f"`{name}` is part of the design. An outcome is a question or a score")
    if found.kind == "category" and len(found.levels) != 2:
        example = f"{name}={found.levels[0]}"
        raise CodedError("not_an_outcome", f"`{name}` is a choice, so name the option to count, as in `{example}`")
    return _of_two(found) if found.kind == "category" else found


def counterbalancing(protocol: Protocol) -> list[str]:
    """The factors that only reverse an order, or rotate the items through their conditions."""
    rotating: set[str] = set()
    shaping: set[str] = set()
    for name, score in protocol.scores.items():
        derived = variates(protocol).get(name)
        if derived and derived.source == "derived" and derived.loop:
            rotating |= _named([score.formula]) if _rotates(protocol, derived) else set()
    for placed in protocol.placements:
        node = placed.node
        rotating |= _named([getattr(node, "reverse_if", None)])
        shaping |= _named([node.when])
        if isinstance(node, Loop) and node.where:
            (rotating if _deals_versions(protocol, node) else shaping).update(_named([node.where]))
    texts = (text for screen in protocol.screens.values() for text in screen.texts)
    shaping |= {each.name for text in texts for each in parse_text(text).references}
    return [name for name, levels in protocol.factors.items() if levels[1:] and name in rotating - shaping]


def _named(formulas: Iterable[str | None]) -> set[str]:
    return {each.name for formula in formulas if formula for each in parse_expression(formula).references}


def _people(protocol: Protocol, formula: str | None) -> list[Run]:
    """Someone with each combination of the factors that the formula names."""
    names = [name for name in protocol.factors if name in _named([formula])]
    levels = itertools.product(*(protocol.factors[name] for name in names))
    return [Run(protocol, dict(zip(names, each, strict=True))) for each in levels]


def _rotates(protocol: Protocol, derived: Variate) -> bool:
    """Whether everyone meets the same several levels, though on different items."""
    people = _people(protocol, protocol.scores[derived.name].formula)
    met = {frozenset(derived.read(run, item) for item in protocol.items[derived.loop]) for run in people}
    return len(met) == 1 and len(met.pop()) > 1


def _deals_versions(protocol: Protocol, loop: Loop) -> bool:
    """Whether `where` gives everyone each scenario once, with the same mix of conditions dealt out differently."""
    rows = protocol.items[loop.name]
    lists = [[rows[item] for item in rows if run.holds(loop.where, item)] for run in _people(protocol, loop.where)]
    columns = {name for row in rows.values() for name in row}
    met = {name: {frozenset(row.get(name) for row in each) for each in lists} for name in columns}
    shared = [name for name, values in met.items() if len(values) == 1 and len(next(iter(values))) > 1]
    scenarios = [name for name in shared if all(len(next(iter(met[name]))) == len(each) for each in lists)]
    return any(
        len({(row.get(scenario), row.get(name)) for each in lists for row in each}) > len(lists[0])
        for scenario in scenarios
        for name in shared
    )


@lru_cache(maxsize=16)
def _variates(frozen: str) -> dict[str, Variate]:
    return {each.name: replace(each, column=each.column or each.name) for each in _all(Protocol.from_frozen(frozen))}


def _all(protocol: Protocol) -> Iterator[Variate]:
    for name, levels in protocol.factors.items():
        yield Variate(name, "factor", "category", tuple(map(str, levels)))
    for name, items in protocol.items.items():
        yield Variate(name, "item", "category", tuple(items), name)
    for (name, column), by_item in materials(protocol).items():
        yield _designed(Variate(f"{name}.{column}", "material", "number", loop=name), by_item.values(), protocol)
    for name, asked in protocol.asked.items():
        described = asked.question.describe()
        answer = Variate(name, "question", "number", loop=asked.loop.name if asked.loop else "")
        if described.kind == "number":
            yield answer
        elif described.kind != "text" and name not in (CONSENT, KEEP_DATA):
            choice = replace(answer, kind="category", levels=tuple(map(as_text, described.value_labels)))
            yield from [] if asked.question.takes_several else [choice]
            yield from _options(choice)
    for name, draw in _random_conditions(protocol).items():
        drawn = Variate(name, "derived", "number", loop=loop.name if (loop := protocol.loop_of(name)) else "")
        yield drawn if draw.type == "number" else _designed(drawn, protocol.outcomes(name), protocol)
    for name in protocol.scores:
        yield from _score(protocol, name)


def _random_conditions(protocol: Protocol) -> dict[str, Draw]:
    """The draws that no answer can sway, other than those that only settle pay. Any other needs a score to name it."""
    swayed = {*protocol.asked, "failed"}
    for _ in protocol.derived:  # Often enough for the longest chain.
        swayed |= {name for name, each in protocol.derived.items() if swayed.intersection(each.sources)}
    lotteries = _named(each.won_if for each in protocol.incentives.values())
    return {name: draw for name, draw in protocol.draws.items() if not (draw.of or name in swayed | lotteries)}


def _designed(variate: Variate, values: Iterable[Any], protocol: Protocol) -> Variate:
    distinct = list(dict.fromkeys(value for value in values if value is not None and value != ""))
    is_small = len(distinct) <= 2 or not variate.loop or len(protocol.items[variate.loop]) <= FEW_ITEMS
    if is_small or any(isinstance(value, str) for value in distinct):
        return replace(variate, kind="category", levels=tuple(dict.fromkeys(map(as_text, distinct))))
    return variate


def _score(protocol: Protocol, name: str) -> Iterator[Variate]:
    score, loop = protocol.scores[name], protocol.loop_of(name)
    variate = Variate(name, "score", "number", loop=loop.name if loop else "")
    items = list(protocol.items[loop.name]) if loop else [""]
    if not score.formula:
        yield variate
    elif not any(
        source in (*protocol.asked, *protocol.draws, "failed", "loop") or protocol.is_wave(source)
        for source in score.sources
    ):
        values = (run.value(name, item) for run in _people(protocol, score.formula) for item in items)
        yield _designed(replace(variate, source="derived"), values, protocol)
    else:
        # A formula doesn't say whether it gives numbers or words, so it is tried on random answers.
        rng, cells, given = Random(0), list(protocol.cells.values()), []
        for _ in range(DRAWS):
            run, item = Run(protocol, rng.choice(cells), values=earlier_at_random(protocol, rng)), rng.choice(items)
            for each in score.references:
                home = protocol.loop_of(each.name)
                answer_at_random(run, [each.name], run.items(home.name) if home and each.reach else [item], rng)
            given.append(run.value(name, item))
        if any(isinstance(value, str) for value in given):
            levels = tuple(sorted({as_text(value) for value in given} - {""}))
            variate = replace(variate, kind="category", levels=levels)
        designed = {*protocol.factors, *protocol.variables, *protocol.loops, *_random_conditions(protocol)}
        if set(score.sources) <= designed:
            yield replace(variate, source="derived")
        else:
            yield from [variate, *_options(variate)]


def answer_at_random(run: Run, names: Iterable[str], items: list[str], rng: Random) -> None:
    """Answers those of the names that are questions, for these items if they are in a loop. It makes up draws too."""
    for name in names:
        if name in run.protocol.draws:
            loop, outcomes = run.protocol.loop_of(name), run.protocol.outcomes(name)
            for item in items if loop else [""]:
                run.set(name, item, rng.choice(outcomes) if outcomes else rng.random())
        if asked := run.protocol.asked.get(name):
            answers = {item: asked.question.simulate(rng) for item in (items if asked.loop else [""])}
            run.values[name] = answers if asked.loop else answers[""]


def _options(choice: Variate) -> list[Variate]:
    plain = all(re.fullmatch(r"\w{1,40}", option, re.ASCII) for option in choice.levels)
    return [
        replace(
            choice,
            name=f"{choice.name}={option}",
            kind="binary",
            levels=(),
            column=f"{choice.name}.{option if plain else f'option{number}'}",
        )
        for number, option in enumerate(choice.levels, 1)
    ]


def _of_two(choice: Variate) -> Variate:
    """Yes, if that is one of the options, or else the first."""
    options = _options(choice)
    return next((each for each in options if each.option.casefold() in ("yes", "true", "1")), options[0])
