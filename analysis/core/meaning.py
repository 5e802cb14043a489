"""Whether the same answer means the same thing in two versions of a protocol."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from experiments.protocol.media_uses import uses
from experiments.protocol.schema import Protocol
from experiments.protocol.text import pipes_in

from .family import family_of

WORD = re.compile(r"\{\{.*?\}\}|[-−]?\d+(?:[.,]\d+)*|n['’]t\b|[^\W\d_]+?(?=n['’]t\b|[\W\d_]|$)|[<>%]")
# A question that gains or loses one of these asks something else.
TURNING = re.compile(
    r"n['’]t|not?|never|cannot|without|less|least|more|most|\{\{.*|[-−]?\d.*|[<>%]"
    r"|(?:hour|day|week|month|year|lifetime)s?"
)
NEGATING_PREFIX = re.compile(r"^(?:un|in|im|ir|il|dis|non)(?=\w{3})")


@dataclass(frozen=True)
class Meaning:
    """What gives a version's answers their meaning. Keys are the words that name each part in a message."""

    parts: dict[str, Any]
    """Both versions must have each, and the same."""
    if_shared: dict[str, Any] = field(default_factory=dict)
    """These must be the same where both versions have them."""
    wordings: dict[str, str] = field(default_factory=dict)
    """These may be put in other words, but not turned into another question."""

    def differences(self, other: "Meaning") -> list[str]:
        first = {name for name in self.parts | other.parts if self.parts.get(name) != other.parts.get(name)}
        found = {name for name, part in self.if_shared.items() if other.if_shared.get(name, part) != part}
        for name, text in self.wordings.items():
            if (new := other.wordings.get(name, text)) != text:
                has_moved = new in self.wordings.values() or text in other.wordings.values()
                if has_moved or _asks_something_else(text, new):
                    found.add(name)
        return sorted(first) + sorted(found)


def meaning_of(protocol: Protocol) -> Meaning:
    parts: dict[str, Any] = {"the family": (family := family_of(protocol))}
    parts |= {f"the factor {name}": set(levels) for name, levels in protocol.factors.items()}
    for name, sources in protocol.measures.items():
        parts[f"the measure {name}"] = {repr(_scale(protocol, each)) for each in sources}
    for name, items in protocol.items.items():
        parts[f"the materials of {name}"] = {item: _tidy(row) for item, row in items.items()}

    measured = {each for sources in protocol.measures.values() for name in sources for each in _behind(protocol, name)}
    unused = {"consent", "debrief", *(name for name, screen in protocol.screens.items() if screen.check)}
    answers = [name for name, asked in protocol.asked.items() if name in measured or asked.screen.name not in unused]
    others = {
        f"the answer {name}": _scale(protocol, name) for name in [*answers, *protocol.scores] if name not in measured
    }
    wordings = {f"the question {name}": _tidy(protocol.asked[name].question.label) for name in answers}
    if_shared = dict(_treatment(protocol))
    if family.reads_every_answer:
        return Meaning(parts | others, if_shared, wordings)
    # This family needs only its measures, so its versions may add and drop other questions.
    return Meaning(parts, if_shared | others, wordings)


def _behind(protocol: Protocol, name: str) -> Iterator[str]:
    yield name
    for source in protocol.scores[name].sources if name in protocol.scores else ():
        yield from _behind(protocol, source)


def _scale(protocol: Protocol, name: str) -> Any:
    if score := protocol.scores.get(name):
        key = sorted((each, each in score.reverse, repr(_scale(protocol, each))) for each in score.sources)
        return _formula(score.formula) or score.method, key
    if draw := protocol.draws.get(name):
        return draw.type, draw.listed
    if not (asked := protocol.asked.get(name)):
        return protocol.variables.get(name)
    question = asked.question
    limits = [float(getattr(question, each)) for each in ("min", "max", "step") if hasattr(question, each)]
    ends = [_tidy(getattr(question, each, "")) for each in ("unit", "left", "right")]
    # Nothing can tell a better label from one that means something else, so any other word counts.
    labels = sorted((str(value), _tidy(label)) for value, label in question.describe().value_labels.items())
    # Stand-in items and the published ones are different instruments, though on the same scale.
    return question.type, limits, ends, labels, asked.screen.name in protocol.stand_ins


def _treatment(protocol: Protocol) -> Iterator[tuple[str, Any]]:
    """Who is shown what, and what is at stake for them."""
    for name, placed in protocol.placed.items():
        rules = [
            *placed.conditions,
            *(getattr(placed.node, each, None) for each in ("reverse_if", "where", "same_items_as")),
        ]
        yield f"who is shown {name}", [_formula(each) for each in rules if each]
    for name, asked in protocol.asked.items():
        if asked.question.when and not asked.question.is_derived:
            yield f"who is asked {name}", _formula(asked.question.when)
        for value, when in asked.question.option_conditions.items():
            yield f"who is offered {value} in {name}", _formula(when)
    varying = {*protocol.factors, *protocol.loops, *protocol.derived}
    files = [(use.screen, protocol.media[use.name].sha256) for use in uses(protocol) if use.name in protocol.media]
    for name, screen in protocol.screens.items():
        if name not in ("consent", "debrief"):
            yield f"the pictures, sound or video of {name}", list(dict.fromkeys(f for at, f in files if at == name))
        pipes = [each for each in pipes_in(screen.texts) if varying.intersection(re.findall(r"\w+", each))]
        yield f"what is piped into {name}", sorted(map(_formula, pipes))
        yield f"the timing of {name}", screen.timing
    for name, variable in protocol.variables.items():
        yield f"the variable {name}", _tidy(variable)
    for name, draw in protocol.draws.items():
        rule = (draw.type, draw.listed, list(map(_formula, draw.formulas)), draw.decimals, draw.of, draw.same_for)
        yield f"the draw {name}", (*rule, bool(protocol.loop_of(name)))
    for name, incentive in protocol.incentives.items():
        yield (
            f"the incentive {name}",
            (incentive.amount, *map(_formula, (incentive.role, incentive.won_if, incentive.formula))),
        )


def _asks_something_else(old: str, new: str) -> bool:
    before, after = Counter(WORD.findall(old)), Counter(WORD.findall(new))
    lost, gained = set(before - after), set(after - before)
    stems = [{NEGATING_PREFIX.sub("", word) for word in words} for words in (lost, gained)]
    return any(map(TURNING.fullmatch, lost | gained)) or bool(stems[0] & gained or stems[1] & lost)


def _formula(source: str | None) -> str:
    return "".join((source or "").split()).replace("'", '"')


def _tidy(value: Any) -> Any:
    """Without the capitals, spacing, emphasis and last full stop, which change no meaning."""
    if isinstance(value, dict):
        return {name: _tidy(each) for name, each in value.items()}
    return " ".join(value.replace("*", "").casefold().split()).removesuffix(".") if isinstance(value, str) else value
