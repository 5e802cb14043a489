"""YAML in and out, within limits, with the line of every key."""

import io
import math
import re
from typing import Any

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import walk_tree

from experiments.text.numbers import written

from .base import Boolean
from .errors import Path, Problem, ProtocolError
from .expressions import as_text

MAX_BYTES = 2_000_000
MAX_DEPTH = 30
MAX_NODES = 100_000
MAX_KEY = 200
KEYED_BY_TEXT = ("phrases", "translations")
REMEDIES = {
    "'\\t'": "indent with spaces, not tabs",
    "unhashable": "put a text that starts with {{ in quotes",
    "mapping values are not allowed": "check the indentation, and put a text that holds `: ` in quotes",
}


def refuse(message: str, line: int | None = None, path: Path = ()) -> ProtocolError:
    return ProtocolError([Problem(path, message, line)])


def read_yaml(source: str | bytes) -> Any:
    return Document(source).data


def lines_of(source: str | bytes, paths: list[Path]) -> list[int]:
    return list(map(Document(source).line, paths))


class Document:
    """Plain data only: tags, which could build objects, are refused."""

    def __init__(self, source: str | bytes) -> None:
        if len(source) > MAX_BYTES:
            raise refuse(f"the file is over the limit of {MAX_BYTES:,} bytes")
        yaml = YAML(typ="safe", pure=True)
        yaml.Composer, yaml.Constructor = _Composer, _Constructor
        try:
            self.root = yaml.compose(source)
            self.data = self.root and yaml.constructor.construct_document(self.root)
        # The library reports some faults, such as an unknown version or escape, by Python's own exceptions.
        except (YAMLError, ValueError, TypeError, AssertionError, OverflowError) as error:
            mark = getattr(error, "problem_mark", None)
            cause = str(getattr(error, "problem", None) or getattr(error, "reason", None) or error)[:200]
            cause = next((remedy for sign, remedy in REMEDIES.items() if sign in cause), cause)
            if re.search(rb"\w:\xc2\xa0", source.encode(errors="replace") if isinstance(source, str) else source):
                cause += "; a no-break space after a key's colon, as pasted text can have, must be an ordinary space"
            raise refuse(f"this isn't valid UTF-8 YAML: {cause}", mark and mark.line + 1) from None

    def line(self, path: Path) -> int:
        """That of the deepest key or entry on the path that the file has."""
        node, mark = self.root, self.root.start_mark
        for step in path:
            if isinstance(node, nodes.SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                mark = node.start_mark
            elif isinstance(node, nodes.MappingNode):
                if not (found := [(key, value) for key, value in node.value if key.value == str(step)]):
                    break
                mark, node = found[-1][0].start_mark, found[-1][1]
        return mark.line + 1


class _Composer(Composer):
    """Measures the document as it would be with its aliases expanded, without expanding them."""

    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False
        self.count = self.level = 0
        self.sizes: dict[str, int | None] = {}

    section: str | None = None

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.parser.peek_event(), self.count
        line, is_alias = event.start_mark.line + 1, isinstance(event, events.AliasEvent)
        if self.resolver.processing_version != (1, 2):
            raise refuse("remove the `%YAML` line: before YAML 1.2, words such as no were read as false", 1)
        if not is_alias and event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise refuse("a tag isn't valid in a protocol; put a text that starts with ! in quotes", line)
        if (
            size := self.sizes.get(event.anchor, 1) if is_alias else 1 + len(getattr(event, "value", "")) // 100
        ) is None:
            raise refuse("an alias can't stand inside the part that it repeats", line)
        if self.level == 1:
            self.section = getattr(index, "value", None)
        is_key = isinstance(parent, nodes.MappingNode) and index is None
        if is_key and len(getattr(event, "value", "")) > MAX_KEY and self.section not in KEYED_BY_TEXT:
            raise refuse(f"a key may have at most {MAX_KEY} characters; put a text that holds `: ` in quotes", line)
        self.count, self.level = self.count + size, self.level + 1
        if self.level > MAX_DEPTH:
            raise refuse(f"the file is nested more than {MAX_DEPTH} levels deep", line)
        if self.count > MAX_NODES:
            raise refuse(f"the file expands to more than {MAX_NODES:,} values", line)
        if names := event.anchor and not is_alias:
            self.sizes[event.anchor] = None
        node = super().compose_node(parent, index)
        if names:
            self.sizes[event.anchor] = self.count - before
        self.level -= 1
        return node


class _Constructor(SafeConstructor):
    """Every value remembers how it was typed, since only the schema knows whether 2.50 is a number or a label."""

    def whole_number(self, node: nodes.ScalarNode) -> int | float | str:
        if len(node.value) > 100:
            raise refuse("a number may have at most 15 digits", node.start_mark.line + 1)
        is_code = not re.fullmatch(r"[-+]?(0|[1-9][\d_]*)", node.value)
        return node.value if is_code else _as_typed(self.construct_yaml_int(node), node.value)

    def decimal_number(self, node: nodes.ScalarNode) -> int | float | str:
        number = self.construct_yaml_float(node)
        return _as_typed(number, node.value) if math.isfinite(number) else node.value

    def boolean(self, node: nodes.ScalarNode) -> Boolean:
        return Boolean(node.value)


def _as_typed(number: int | float, text: str) -> int | float:
    return number if as_text(number) == str(number) == text else written(number, text)


_Constructor.add_constructor("tag:yaml.org,2002:int", _Constructor.whole_number)
_Constructor.add_constructor("tag:yaml.org,2002:float", _Constructor.decimal_number)
_Constructor.add_constructor("tag:yaml.org,2002:bool", _Constructor.boolean)
for tag in ("timestamp", "value", "merge"):  # Dates, and the options = and <<.
    _Constructor.add_constructor(f"tag:yaml.org,2002:{tag}", SafeConstructor.construct_yaml_str)


def write_yaml(document: Any) -> str:
    """Texts of several lines become literal blocks in `document`, so pass a copy."""
    yaml, out = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 120
    walk_tree(document)
    yaml.dump(document, out)
    return out.getvalue()
