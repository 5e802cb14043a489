"""Which choice a cell of a Qualtrics download means, by what the survey file said of its question."""

from collections import defaultdict
from functools import cached_property

from experiments.protocol.qualtrics import Qualtrics
from experiments.protocol.questions import Question
from experiments.protocol.text import parse_text

from .options import plain
from .qsf.markup import plain as without_html
from .values import split_choices


def _key(text: str) -> str:
    """A download may or may not keep a choice's HTML, and drops its line breaks."""
    return "".join(plain(without_html(text)).split())


class Choices:
    def __init__(self, origin: Qualtrics, qid: str) -> None:
        qid = qid if qid in origin.choices else qid.partition("_")[0]
        self.texts = origin.choices.get(qid, {})
        self.codes = {id_: origin.recodes.get(qid, {}).get(id_, id_) for id_ in self.texts}
        self.by_code: dict[str, list[str]] = defaultdict(list)
        self.by_text: dict[str, list[str]] = defaultdict(list)
        self._keys: dict[str, str] = {}
        for id_, text in self.texts.items():
            self.by_code[_key(self.codes[id_])].append(id_)
            self.by_text[_key(origin.choice_names.get(qid, {}).get(id_, text) or self.codes[id_])].append(id_)
        for id_, text in self.texts.items():
            self.by_text.setdefault(_key(text), [id_])

    def meant(self, cell: str, as_text: bool) -> list[str]:
        """The IDs of the choices that it could be."""
        if cell not in self._keys:
            self._keys[cell] = _key(cell)
        return (self.by_text if as_text else self.by_code).get(self._keys[cell], [])

    def pieces(self, cell: str, as_text: bool) -> list[str]:
        """Of a cell that lists several."""
        return (
            [cell] if self.meant(cell, as_text) else split_choices(cell, lambda text: bool(self.meant(text, as_text)))
        )

    @cached_property
    def shares_codes(self) -> bool:
        return len(self.by_code) < len(self.codes)

    def values_in(self, question: Question) -> dict[str, str]:
        """What the question stores for each choice. Its words count first, since values can be edited."""
        labelled = defaultdict(list)
        for value, label in question.meanings.items():
            labelled[_key(parse_text(label).marked if question.option_labels else label)].append(value)
        values = {}
        for id_, text in self.texts.items():
            stored = next((each for each in (self.codes[id_], id_) if each in question.meanings), "")
            stored = id_ if self.shares_codes and id_ in question.meanings else stored
            worded = labelled.get(_key(text), []) if text else []
            if value := worded[0] if len(worded) == 1 else stored:
                values[id_] = value
        return values
