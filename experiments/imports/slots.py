"""What a column, or several, can be chosen for."""

from dataclasses import dataclass, field

from experiments.protocol.questions import Question
from experiments.protocol.schema import Protocol

from .column_matches import answerable, matrix_of
from .wording import item_texts


@dataclass(frozen=True)
class Slot:
    name: str
    label: str
    question: Question | None = None
    loop: str = ""
    members: dict[str, list[str]] = field(default_factory=dict)
    """The loop's items or the matrix's rows, each with the texts that it is known by. The last is shown."""

    @property
    def is_matrix(self) -> bool:
        return bool(self.members) and not self.loop


def slots_of(protocol: Protocol) -> list[Slot]:
    questions = {each.name: each for screen in protocol.screens.values() for each in screen.questions}
    slots = [Slot(name, f"The condition: {', '.join(map(str, levels))}") for name, levels in protocol.factors.items()]
    for name in answerable(protocol):
        if name in protocol.asked and protocol.asked[name].question.is_derived:
            continue
        loop = each.name if (each := protocol.loop_of(name)) else ""
        items = item_texts(protocol, loop) if loop else {}
        if name in protocol.scores:
            slots.append(
                Slot(name, f"{protocol.scores[name].label}, if the file has only the score", None, loop, items)
            )
        elif draw := protocol.draws.get(name):
            slots.append(Slot(name, draw.label or f"What was drawn for {name}", None, loop, items))
        elif not (matrix := matrix_of(protocol, name)) or loop:
            slots.append(Slot(name, protocol.asked[name].question.label, protocol.asked[name].question, loop, items))
        elif name == questions[matrix].parts[0].name:
            rows = {part.name: [part.label] for part in questions[matrix].parts}
            slots.append(Slot(matrix, questions[matrix].label, questions[matrix], members=rows))
    return slots
