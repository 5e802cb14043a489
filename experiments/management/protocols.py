"""The arguments by which a command names a protocol and its materials."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from experiments.authoring.materials import replace_table
from experiments.errors import CredenceError
from experiments.imports import qsf
from experiments.media.files import with_files_beside
from experiments.protocol.loader import as_document, built_in_names, load_protocol, validate
from experiments.protocol.schema import Protocol
from experiments.spreadsheets import read_file


def add_protocol_arguments(parser: CommandParser) -> None:
    parser.add_argument("protocol", help="A built-in name, such as life-events, or a file.")
    parser.add_argument(
        "--materials",
        action="append",
        default=[],
        metavar="FILE",
        help="A spreadsheet to replace the protocol's table. If it has several tables, give TABLE=FILE for each.",
    )


def survey_at(name: str) -> bytes | None:
    """The content of the file, if it is a Qualtrics survey file."""
    if name in built_in_names() or not Path(name).is_file():
        return None
    with Path(name).open("rb") as file:
        start = file.read(1000)
        return start + file.read(qsf.MAX_BYTES) if qsf.is_survey_file(name, start) else None


def protocol_of(options: dict[str, Any]) -> Protocol:
    protocol = _with_materials(load_protocol(name := options["protocol"]), options.get("materials", []))
    return protocol if name in built_in_names() else with_files_beside(protocol, Path(name))


def _with_materials(protocol: Protocol, files: list[str]) -> Protocol:
    if not files:
        return protocol
    document, tables = as_document(protocol), list(protocol.materials)
    if not tables:
        raise CredenceError("The protocol has no table of materials to replace.")
    for given in map(str, files):
        table, _, path = given.partition("=")
        if table not in tables or not path:
            if len(tables) > 1:
                raise CredenceError(f"Say which table {given} replaces, as TABLE=FILE. Tables: {', '.join(tables)}.")
            table, path = tables[0], given
        replace_table(document, table, read_file(path), Path(path).name)
    return validate(document)
