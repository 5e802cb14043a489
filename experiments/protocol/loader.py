"""From a built-in name, a file or uploaded text to a validated, self-contained protocol."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path as FilePath
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from experiments.errors import CredenceError
from experiments.spreadsheets import read_file as read_spreadsheet

from . import consistency, limits
from .documents import MAX_BYTES, MAX_DEPTH, MAX_NODES, Document, read_yaml, refuse, write_yaml
from .errors import Path, Problem, ProtocolError
from .materials import read_materials
from .schema import NO_CONSENT, Protocol

LIBRARY = FilePath(__file__).parent.parent / "library"
MAX_MESSAGE = 600
SPREADSHEETS = (".csv", ".tsv", ".xlsx")

ReadFile = Callable[[str], bytes]


def built_in_names() -> list[str]:
    return sorted(path.stem for path in LIBRARY.glob("*.yaml"))


@cache
def built_in(name: str) -> Protocol:
    if name not in built_in_names():
        raise CredenceError(f"There is no built-in protocol {name}. They are: {', '.join(built_in_names())}.")
    return load_file(LIBRARY / f"{name}.yaml")


def load_protocol(name_or_path: str) -> Protocol:
    """What commands take: a built-in name, or a file on this machine."""
    if name_or_path in built_in_names():
        return built_in(name_or_path)
    if not FilePath(name_or_path).is_file():
        names = ", ".join(built_in_names())
        raise CredenceError(f"{name_or_path} is neither a file nor a built-in protocol ({names}).")
    return load_file(FilePath(name_or_path))


def load_file(path: FilePath) -> Protocol:
    def read_beside(name: str) -> bytes:
        file = (path.parent / name).resolve()
        # Only spreadsheets in the protocol's own folder, so that a shared protocol can't read other files.
        if file.parent != path.parent.resolve() or file.suffix.lower() not in SPREADSHEETS:
            raise CredenceError(f"{name} must be a .csv, .tsv or .xlsx file in the same folder as the protocol")
        if not file.is_file():
            raise CredenceError(f"there is no file {name} beside the protocol")
        return read_spreadsheet(str(file))

    with path.open("rb") as file:
        return parse_protocol(file.read(MAX_BYTES + 1), read_beside)


def _no_files(name: str) -> bytes:
    raise CredenceError(f"{name} isn't available here; list the rows in the protocol, or upload them as materials")


def parse_protocol(source: str | bytes, read_file: ReadFile = _no_files) -> Protocol:
    """Raises ProtocolError, with the line of each problem."""
    if '"SurveyEntry"' in str(source[:50]):
        raise CredenceError(
            "This is a Qualtrics survey file, which can only start a new study. Use New study, or create_study."
        )
    document = Document(source)
    if not isinstance(document.data, dict):
        raise refuse("a protocol is a list of keys and values that starts with `format: 1`")
    try:
        return validate(_with_materials(_Parts().fill_in(document.data), read_file))
    except ProtocolError as error:
        located = (replace(p, message=p.message[:MAX_MESSAGE], line=document.line(p.path)) for p in error.problems)
        raise ProtocolError(located) from None


def validate(document: dict[str, Any]) -> Protocol:
    """From plain data, as `as_document` gives it. Raises ProtocolError."""
    if found := list(islice(limits.before_parsing(document), 50)):
        raise ProtocolError(found)
    try:
        protocol = Protocol.model_validate(document)
    except ValidationError as error:
        raise ProtocolError(_problem(each) for each in error.errors()[:50]) from None
    if found := consistency.problems(protocol) or list(limits.once_valid(protocol)):
        raise ProtocolError(found[:50])
    return protocol


def as_document(protocol: Protocol) -> dict[str, Any]:
    document = protocol.model_dump(mode="json", exclude_defaults=True)
    # This ending's action has a default of its own, so any choice of it must be spelt out.
    if declined := document.get("endings", {}).get(NO_CONSENT):
        declined["action"] = protocol.endings[NO_CONSENT].action
    return document


def as_yaml(protocol: Protocol) -> str:
    return write_yaml(as_document(protocol))


def _problem(error: ErrorDetails) -> Problem:
    steps = error["loc"]
    # pydantic names the branch of each union that it took; those aren't keys of the file.
    path = tuple(
        step
        for index, step in enumerate(steps)
        if not str(step).startswith(("<", "[", "function-", "constrained-"))
        and not (index > 1 and steps[index - 2] == "questions")
    )
    messages = {
        "extra_forbidden": "this key isn't known here; check its spelling and indentation",
        "missing": "this key is required",
        "union_tag_not_found": "a question needs a `type`",
    }
    if error["input"] is None and error["type"].endswith("_type"):
        return Problem(path, "this key has no value; give it one, or remove it")
    if error["type"] == "literal_error" and error["input"] == "1":
        return Problem(path, error["msg"] + ", without quotes")
    details = error.get("ctx", {})
    message = messages.get(error["type"], error["msg"].removeprefix("Value error, "))
    return Problem(path, message, code=getattr(details.pop("error", None), "code", error["type"]), details=details)


def _with_materials(document: dict[str, Any], read_file: ReadFile) -> dict[str, Any]:
    tables = document.get("materials")
    for name, table in tables.items() if isinstance(tables, dict) else ():
        if isinstance(table, str):
            try:
                document["materials"][name] = read_materials(read_file(table), table)
            except (CredenceError, OSError, ValueError) as error:
                raise refuse(str(error), path=("materials", name)) from None
    return document


@cache
def library_parts() -> dict[str, Any]:
    files = sorted((LIBRARY / "parts").glob("*.yaml"))
    return {f"{file.stem}.{key}": part for file in files for key, part in read_yaml(file.read_bytes()).items()}


def _has_own_names(path: Path) -> bool:
    """Whether the researcher chooses the keys here, and so may call a column or a variable `use`."""
    is_wording = len(path) == 2 and path[0] == "translations"
    return path in (("variables",), ("factors",)) or (len(path) == 3 and path[0] == "materials") or is_wording


class _Parts:
    """Replaces each `use: NAME` by that part of the library. Keys beside `use` override the part's own."""

    def __init__(self) -> None:
        self.count = 0
        self.endings: dict[str, Any] = {}

    def fill_in(self, document: dict[str, Any]) -> Any:
        """A part NAME brings the endings in `NAME_endings` along, unless the protocol has its own by those names."""
        filled = self.expand(document, ())
        if self.endings and isinstance(filled, dict) and isinstance(own := filled.get("endings", {}), dict):
            filled["endings"] = own | {name: each for name, each in self.endings.items() if name not in own}
        return filled

    def expand(self, value: Any, path: Path) -> Any:
        self.count += 1
        if self.count > MAX_NODES or len(path) > MAX_DEPTH:
            raise refuse("the protocol is too large or too deeply nested once its parts are filled in", path=path)
        if isinstance(value, list):
            return [self.expand(each, (*path, index)) for index, each in enumerate(value)]
        if not isinstance(value, dict):
            return value
        if "use" not in value or (_has_own_names(path) and str(value["use"]) not in library_parts()):
            return {key: self.expand(each, (*path, key)) for key, each in value.items()}
        name, overrides = str(value["use"])[:100], {key: each for key, each in value.items() if key != "use"}
        if name not in library_parts():
            raise ProtocolError([consistency.unknown(path, "part", name, library_parts())])
        part = library_parts()[name]
        self.endings |= library_parts().get(f"{name}_endings", {})
        if overrides and not isinstance(part, dict):
            raise refuse(f"the part `{name}` has no keys to override", path=path)
        return self.expand(part | overrides if overrides else part, path)
