"""What someone brings from earlier waves, whether they are real or made up for a check, preview or simulation."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from random import Random
from typing import Any

from .expressions import as_text
from .respondents import Respondent
from .run import Run
from .schema import CONSENT, KEEP_DATA, Asked, Factors, Protocol
from .wave_names import LABEL, wave_name

TRIES = 20


def offered(protocol: Protocol) -> list[str]:
    """The names that a later wave can use."""
    return [
        name for name in (*protocol.factors, *protocol.asked, *protocol.derived) if name not in (CONSENT, KEEP_DATA)
    ]


def answers_of(runs: Mapping[int, Run], wanted: Iterable[str] | None = None) -> dict[str, Any]:
    """From one person's runs by the wave's number. With `wanted`, only those names, and their words for `| label`."""
    values, names = {}, None if wanted is None else set(wanted)
    for number, run in runs.items():
        for name in offered(run.protocol):
            key = wave_name(number, name)
            if names is not None and key not in names:
                continue
            values[key] = run.factors.get(name) if name in run.protocol.factors else _by_item(run, name, _value)
            asked = run.protocol.asked.get(name)
            if names is not None and not (asked and asked.question.is_free_text):
                values[key + LABEL] = _by_item(run, name, _words)
    return values


def _by_item(run: Run, name: str, read: Callable[[Run, str, str], Any]) -> Any:
    if not (loop := run.protocol.loop_of(name)):
        return read(run, name, "")
    return {item: value for item in run.items(loop.name) if (value := read(run, name, item)) is not None}


def _value(run: Run, name: str, item: str) -> Any:
    """A score may be true or false, which no stored answer is."""
    return int(value) if isinstance(value := run.value(name, item), bool) else value


def _words(run: Run, name: str, item: str) -> str | None:
    words = run.scope(item, run.protocol.loop_of(name)).label(name)
    return None if words is None else as_text(words)


def kept_factors(protocol: Protocol, runs: Mapping[int, Run]) -> Factors:
    """The levels that the person already has, of the factors that this protocol has too."""
    levels = {name: level for _, run in sorted(runs.items()) for name, level in run.factors.items()}
    return {name: level for name, level in levels.items() if name in protocol.factors}


def cells_with(protocol: Protocol, kept: Factors) -> list[str]:
    return [cell for cell, factors in protocol.cells.items() if kept.items() <= factors.items()]


def made_up(
    earlier: Sequence[Protocol],
    factors: Factors,
    rng: Random,
    respondent: Callable[[Protocol], Respondent] | None = None,
) -> dict[int, Run]:
    """The runs of someone who finished each earlier wave with these levels, where a few tries find one."""
    runs: dict[int, Run] = {}
    for number, protocol in enumerate(earlier, start=1):
        kept = kept_factors(protocol, runs) | {name: factors[name] for name in protocol.factors if name in factors}
        cells = cells_with(protocol, kept) or list(protocol.cells)
        brought = answers_of(runs, protocol.earlier_names)
        for _ in range(TRIES):
            run = Run.start(protocol, protocol.cells[rng.choice(cells)], rng, brought)
            list((respondent(protocol) if respondent else Respondent(rng)).take(run))
            if run.finished:
                break
        runs[number] = run
    return runs


def supposing(protocol: Protocol, earlier: Sequence[Protocol], factors: Factors, rng: Random) -> Protocol:
    """A copy in which everyone has one made-up person's earlier answers. It is for checks and previews alone."""
    if not earlier:
        return protocol
    copy = Protocol.from_frozen(protocol.frozen)
    supposed = answers_of(made_up(earlier, factors, rng), protocol.earlier_names)
    copy.__dict__.update(earlier=tuple(earlier), supposed=supposed)  # Where `cached_property` looks first.
    return copy


def earlier_question(protocol: Protocol, name: str) -> Asked | None:
    """What a name such as `wave1.guess` asked, in a protocol that comes from `supposing`."""
    if not (protocol.earlier and name in protocol.earlier_names):
        return None
    wave, _, own = name.removeprefix("wave").partition(".")
    return protocol.earlier[int(wave) - 1].asked.get(own) if int(wave) <= len(protocol.earlier) else None


def earlier_pipes(protocol: Protocol, in_loop: bool) -> Iterator[str]:
    """What the editor offers, for a protocol that comes from `supposing`."""
    for number, wave in enumerate(protocol.earlier, start=1):
        for name in (
            each for each in offered(wave) if each not in wave.factors and (in_loop or not wave.loop_of(each))
        ):
            has_options = name in wave.asked and wave.asked[name].question.option_labels
            yield wave_name(number, name) + (" | label" if has_options else "")


def suppose(run: Run, chosen: Mapping[tuple[str, str], Any]) -> None:
    """Gives a run its protocol's made-up earlier answers, or those among `chosen`, which go by name and item."""
    run.values.update(deepcopy(run.protocol.supposed))
    for (name, item), value in chosen.items():
        if asked := earlier_question(run.protocol, name):
            run.set(name, item, value)
            if name + LABEL in run.values:
                run.set(name + LABEL, item, None if value is None else asked.question.label_of(value))
