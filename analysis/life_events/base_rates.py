"""The base rate that a person was shown: the table's, or a score's if one has `measure: base_rate`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from jinja2 import nodes

from experiments.protocol.errors import Problem
from experiments.protocol.expressions import as_text, parse_expression, syntax_tree
from experiments.protocol.flow import Loop
from experiments.protocol.run import Run, Step
from experiments.protocol.schema import Protocol
from experiments.protocol.text import pipes_in

MEASURE = "base_rate"


@dataclass(frozen=True)
class BaseRates:
    protocol: Protocol
    loop: Loop

    @cached_property
    def names(self) -> list[str]:
        """What a text pipes to show the rate."""
        return self.protocol.measures.get(MEASURE) or [f"{self.loop.name}.{MEASURE}"]

    @cached_property
    def pipes(self) -> list[tuple[str, str]]:
        """Each screen of the loop or a later pass, with each expression that it pipes."""
        screens = (each for name, each in self.protocol.screens.items() if self.protocol.placed[name].loop is self.loop)
        return [(screen.name, source) for screen in screens for source in pipes_in(screen.texts)]

    @cached_property
    def displays(self) -> list[tuple[str, str]]:
        """The pipes that show the rate itself, rounded or not."""
        return [(screen, source) for screen, source in self.pipes if _unrounded(syntax_tree(source)) in self.names]

    @cached_property
    def are_as_listed(self) -> bool:
        return MEASURE not in self.protocol.measures and all(source in self.names for _, source in self.displays)

    def shown(self, run: Run, item: str) -> float | None:
        """For someone who stopped before the rate, or whose imported answers lack its screen, the rate that was due."""
        if self.are_as_listed:
            return self.protocol.items[self.loop.name][item][MEASURE]
        sources = (source for _, source in self._displays_for(run, item))
        values = (parse_expression(source).evaluate(run.scope(item, self.loop)) for source in (*sources, *self.names))
        return next((value for value in values if isinstance(value, int | float)), None)

    def _displays_for(self, run: Run, item: str) -> list[tuple[str, str]]:
        return [each for each in self.displays if run.shows(Step(self.protocol.screens[each[0]], item))]

    def faults(self, runs: Iterable[Run]) -> Iterator[Problem]:
        """Where these people would be analysed with a rate that they didn't see."""
        path, pipe = self.protocol.placed[self.loop.name].path, f"`{{{{ {self.names[0]} }}}}`"
        for run in runs:
            for item in (item for item in run.items(self.loop.name) if run.measure("risk_after", item) is not None):
                rate = self.shown(run, item)
                if rate is None or not 0 <= float(rate) <= 100:
                    found = "isn't a number" if rate is None else "is outside 0 to 100"
                    yield Problem(path, f"For some answers {pipe} {found}. Change its formula to give a percentage.")
                    return
                if not self._displays_for(run, item) and not self._is_written_out(run, item, rate):
                    yield Problem(
                        path,
                        f"The analysis takes {pipe} as the base rate, but some people are not shown it. Pipe it into "
                        "the text. If you show another number, make that number a score with `measure: base_rate`.",
                    )
                    return

    def _is_written_out(self, run: Run, item: str, rate: float) -> bool:
        """Whether another pipe shows it, as a column does that holds the whole sentence."""
        met = (source for screen, source in self.pipes if run.shows(Step(self.protocol.screens[screen], item)))
        texts = (as_text(parse_expression(source).evaluate(run.scope(item, self.loop))) for source in met)
        return any(float(rate) in _numbers_in(text) for text in texts)


def _unrounded(node: nodes.Node) -> str:
    match node:
        case nodes.Filter(name="round", node=nodes.Node() as inner):
            return _unrounded(inner)
        case nodes.Name(name=name):
            return name
        case nodes.Getattr(node=nodes.Name(name=name), attr=column):
            return f"{name}.{column}"
    return ""


def _numbers_in(text: str) -> set[float]:
    return {float(number.replace(",", ".")) for number in re.findall(r"\d+(?:[.,]\d+)?", text)}
