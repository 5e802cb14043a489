"""Forms that nest as a protocol does, which Django's formsets can't.

A control is filled from a document (`load`) or from what was sent (`take`), and gives a document back (`read`).
It holds what was typed as text (`state`), so a refused form comes back exactly as it was, and so that it can be merged
with a colleague's changes. Checking is left to the schema.
"""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict

from experiments.authoring.names import Namer, as_name
from experiments.authoring.three_way_merge import ORIGIN
from experiments.protocol.errors import Path
from experiments.protocol.expressions import as_text

KEY, VALUE = "_key", "_value"
"""The inputs for the name of an entry in a mapping, and for its content where that isn't a part with fields."""
TICKED = "_ticked"
BULLET = re.compile(r"^\s*[•◦▪·○☐\uf0b7\uf0a7]\s*")


@dataclass(kw_only=True)
class Control:
    key: str = ""
    label: str = ""
    hint: str = ""
    widget: str = ""
    advanced: bool = False
    name: str = ""
    error: str = ""

    @property
    def children(self) -> list["Control"]:
        return []

    def load(self, value: Any) -> None:
        raise NotImplementedError

    def take(self, sent: QueryDict, name: str) -> None:
        raise NotImplementedError

    def read(self) -> Any:
        """None leaves the key out, so that its default applies."""
        raise NotImplementedError

    def state(self) -> Any:
        """What the boxes hold, as plain data."""
        raise NotImplementedError

    def restore(self, state: Any) -> None:
        raise NotImplementedError

    def walk(self, name: str = "") -> Iterator["Control"]:
        """This control and all within it, each given the name under which it is sent."""
        self.name = name
        yield self
        for child in self.children:
            yield from child.walk(_join(name, child.key))

    def at(self, path: Path) -> "Control":
        """The innermost control on a path of the document that this one gave."""
        child = next((each for each in self.children if path and each.key == str(path[0])), None)
        return child.at(path[1:]) if child else self

    @property
    def has_errors(self) -> bool:
        return bool(self.error) or any(child.has_errors for child in self.children)


def _join(name: str, key: str) -> str:
    return f"{name}.{key}" if name else key


def _origin(entry: dict[str, Any]) -> str:
    """An option has no name, so it goes by `value|wording`. A value never holds that mark."""
    name = next((entry[key] for key in (KEY, "name", "rule", "when") if key in entry), None)
    return name or (f"{entry.get('value', '')}|{entry['label']}" if "label" in entry else "")


def _typed(sent: QueryDict, name: str) -> str:
    return str(sent.get(name, "")).replace("\r\n", "\n")


@dataclass(kw_only=True)
class Input(Control):
    """A `line`, `short` line, `text` box or `select`. `parse` raises ValueError with the remedy."""

    widget: str = "line"
    choices: dict[str, str] = field(default_factory=dict)
    show: Callable[[Any], str] = as_text
    parse: Callable[[str], Any] = str
    pipes: bool = False
    text: str = ""

    def load(self, value: Any) -> None:
        self.text = "" if value is None else self.show(value)

    def take(self, sent: QueryDict, name: str) -> None:
        self.text = _typed(sent, name)

    def state(self) -> str:
        return self.text

    def restore(self, state: str) -> None:
        self.text = state

    def read(self) -> Any:
        try:
            return self.parse(self.text) if self.text.strip() else None
        except ValueError as error:
            self.error = str(error)
            return None

    @property
    def options(self) -> list[tuple[str, str]]:
        # A choice that has since gone is kept, so that saving says so rather than picking another.
        return list(
            (self.choices | {self.text: self.choices.get(self.text, self.text)} if self.text else self.choices).items()
        )

    @property
    def rows(self) -> int:
        """0 for a one-line box, which would drop line breaks and hide most of a long text."""
        needed = sum(1 + len(line) // 60 for line in self.text.split("\n"))
        return min(needed + 1, 24) if self.widget == "text" or needed > 1 else 0


@dataclass(kw_only=True)
class Condition(Input):
    """A ready-made condition from `choices`, or one's own."""

    widget: str = "condition"

    def take(self, sent: QueryDict, name: str) -> None:
        self.text = _typed(sent, f"{name}.own") or _typed(sent, name)

    @property
    def options(self) -> list[tuple[str, str]]:
        return list(self.choices.items())

    @property
    def own(self) -> str:
        return "" if self.text in self.choices else self.text.replace("\n", " ")


@dataclass(kw_only=True)
class Tick(Control):
    widget: str = "tick"
    ticked: Any = False

    def load(self, value: Any) -> None:
        self.ticked = bool(value)

    def take(self, sent: QueryDict, name: str) -> None:
        self.ticked = name in sent

    def state(self) -> Any:
        return self.ticked

    def restore(self, state: Any) -> None:
        self.load(state)

    def read(self) -> Any:
        return self.ticked


@dataclass(kw_only=True)
class Ticks(Tick):
    widget: str = "ticks"
    choices: dict[str, str]
    ticked: list[str] = field(default_factory=list)

    @property
    def options(self) -> list[tuple[str, str]]:
        """Those that are ticked come first, in their own order."""
        return [(name, self.choices.get(name, name)) for name in dict.fromkeys([*self.ticked, *self.choices])]

    def load(self, value: Any) -> None:
        self.ticked = list(value or [])

    def take(self, sent: QueryDict, name: str) -> None:
        self.load(sent.getlist(name))


@dataclass(kw_only=True)
class Section(Control):
    """A part's fields. A `switched` one is there only while its box is ticked.

    As an entry, its `origin` is the name that it had when the form was opened, and `given` is what it last read.
    """

    widget: str = "section"
    members: list[Control]
    defaults: dict[str, Any] = field(default_factory=dict)
    switched: bool = False
    ticked: bool = True
    origin: str = ""
    given: dict[str, Any] = field(default_factory=dict)

    @property
    def children(self) -> list[Control]:
        return self.members

    @property
    def usual(self) -> list[Control]:
        return [member for member in self.members if not member.advanced]

    @property
    def more(self) -> list[Control]:
        return [member for member in self.members if member.advanced]

    @property
    def shows_more(self) -> bool:
        """An error, or an entry such as an early exit, mustn't be folded out of sight."""
        return any(member.has_errors or (isinstance(member, Entries) and member.entries) for member in self.more)

    def load(self, value: Any) -> None:
        self.ticked = value is not None or not self.switched
        for member in self.members:
            member.load((self.defaults | (value or {})).get(member.key))

    def take(self, sent: QueryDict, name: str) -> None:
        self.ticked = name in sent or not self.switched
        for member in self.members:
            member.take(sent, _join(name, member.key))

    def state(self) -> dict[str, Any]:
        return {ORIGIN: self.origin, TICKED: self.ticked} | {member.key: member.state() for member in self.members}

    def restore(self, state: dict[str, Any]) -> None:
        self.origin, self.ticked = state[ORIGIN], state[TICKED]
        for member in self.members:
            if member.key in state:
                member.restore(state[member.key])

    def read(self) -> Any:
        if not self.ticked:
            return None
        self.given = {member.key: value for member in self.members if (value := member.read()) is not None}
        return self.given

    def kept(self, key: str) -> list["Section"]:
        """The entries under this key that were there when the form was opened."""
        member = self.at((key,))
        return [entry for entry in member.entries if entry.origin] if isinstance(member, Entries) else []


@dataclass(kw_only=True)
class Entries(Control):
    """A list of parts, or a mapping if `keyed`. `make` gives an empty entry of one of the `types`, if it has any.

    As `lines`, entries are a line each and several can be pasted at once; as `cards`, each shows its fields.
    """

    widget: str = "cards"
    noun: str
    make: Callable[[str], Section]
    types: dict[str, str] = field(default_factory=dict)
    keyed: bool = False
    entries: list[Section] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)

    @property
    def children(self) -> list[Control]:
        for index, entry in enumerate(self.entries):
            entry.key = str(index)
        return list(self.entries)

    @property
    def third_tool(self) -> str:
        return "copy" if self.widget == "cards" else ""

    def add(self, value: dict[str, Any]) -> Section:
        self.entries.append(entry := self.make(value.get("type", "")))
        entry.load(value)
        return entry

    def load(self, value: Any) -> None:
        if self.keyed:
            pairs = (value or {}).items()
            value = [{KEY: key, **(each if isinstance(each, dict) else {VALUE: each})} for key, each in pairs]
        for each in value or []:
            self.add(each).origin = _origin(each)

    def state(self) -> list[dict[str, Any]]:
        return [entry.state() for entry in self.entries]

    def restore(self, state: list[dict[str, Any]]) -> None:
        self.entries = [self.make(each.get("type", "")) for each in state]
        for entry, each in zip(self.entries, state, strict=True):
            entry.restore(each)

    @property
    def new_keys(self) -> dict[str, str]:
        """Once it is read, each entry's key by the one that it had."""
        return {entry.origin: key for entry, key in zip(self.entries, self.keys, strict=True) if entry.origin}

    def take(self, sent: QueryDict, name: str) -> None:
        self.entries = []
        for index in range(len(sent.getlist(name))):
            self.entries.append(entry := self.make(_typed(sent, f"{name}.{index}.type")))
            entry.origin = _typed(sent, f"{name}.{index}.{ORIGIN}")
            entry.take(sent, f"{name}.{index}")
            if sent.get("do") == f"retype:{name}.{index}.type":  # A number's limits make no sense on a scale.
                for member in entry.members:
                    if member.key in ("min", "max", "numbered"):
                        member.load(entry.defaults.get(member.key))
        for line in _typed(sent, f"{name}.pasted").splitlines()[:1000]:
            if label := BULLET.sub("", line).strip():
                self.add({"label": label})

    def read(self) -> Any:
        values = [entry.read() for entry in self.entries]
        if not self.keyed:
            return values
        self.keys, namer = [], Namer({})
        for entry, value in zip(self.entries, values, strict=True):
            wording = value.get("label") or value.get("title") or ""
            key = value.pop(KEY, None) or namer.name(wording, as_name(self.noun))
            if key in self.keys:
                entry.at((KEY,)).error = f"Another {self.noun} has this name."
            namer.taken.add(key)
            self.keys.append(key)
        return {
            key: value.get(VALUE, "") if entry.at((VALUE,)) is not entry else value
            for key, value, entry in zip(self.keys, values, self.entries, strict=True)
        }

    def at(self, path: Path) -> Control:
        if self.keyed and path and path[0] in self.keys:
            return self.entries[self.keys.index(str(path[0]))].at(path[1:])
        return super().at(path)

    def act(self, verb: str, argument: str) -> Control:
        """Adds, copies, removes or moves an entry, and gives the control to go on with."""
        if verb == "add":
            return self.add({"type": argument})
        if not (argument.isdecimal() and (index := int(argument[:6])) < len(self.entries)):
            return self
        if verb == "copy":
            self.entries.insert(index + 1, copy := deepcopy(self.entries[index]))
            copy.origin = ""
            for row in copy.kept("rows"):
                row.origin = ""
            for control in copy.walk():
                if control.key in (KEY, "name", "rule", "measure"):
                    control.load(None)
            return copy
        entry = self.entries.pop(index)
        if verb == "remove":
            return self
        self.entries.insert(max(0, index + (1 if verb == "down" else -1)), entry)
        return entry
