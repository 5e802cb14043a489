"""From a researcher's files to a protocol that lists them, and that carries their content until it is stored."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any

from experiments.errors import CredenceError
from experiments.protocol import media
from experiments.protocol.loader import as_document, validate
from experiments.protocol.media import MAX_FILES, MAX_TOTAL_BYTES, PICTURES, Medium, fault_in_name, suffix_of
from experiments.protocol.media_tags import file_name
from experiments.protocol.media_uses import wanted
from experiments.protocol.schema import Protocol

MAX_PICTURE_BYTES, MAX_RECORDING_BYTES = 25_000_000, 100_000_000

Source = Path | IO[bytes]


def is_medium(name: str) -> bool:
    return suffix_of(name) in media.SUFFIXES


def with_files_beside(protocol: Protocol, path: Path) -> Protocol:
    """Only from the protocol's folder and below, so that a shared protocol can't read the computer's other files."""
    folder, sources = path.resolve().parent, {}
    for name in (each for each in dict.fromkeys([*protocol.media, *wanted(protocol)]) if not fault_in_name(each)):
        places = [name, protocol.media[name].archived_as(name)] if name in protocol.media else [name]
        for file in ((folder / each).resolve() for each in reversed(places)):
            if file.is_relative_to(folder) and file.is_file():
                sources[name] = file
    return with_files(protocol, sources)


def with_uploads(protocol: Protocol, uploads: Sequence[Any]) -> Protocol:
    """A browser sends no folders, so `anna.png` stands for the `faces/anna.png` that a text names."""
    if not uploads:
        return protocol
    names, sources = list(dict.fromkeys([*wanted(protocol), *protocol.media])), {}
    for upload in uploads:
        sent = file_name(upload.name or "")
        meant = [name for name in names if sent == PurePosixPath(name).name and not fault_in_name(name)]
        meant = meant or [n for n, each in protocol.media.items() if sent == PurePosixPath(each.archived_as(n)).name]
        if len(meant) > 1:
            raise CredenceError(f"{sent} could be {meant[0]} or {meant[1]}. Give each file a name of its own.")
        if (name := meant[0] if meant else sent) in sources:
            raise CredenceError(f"Two of the files are called {sent}. Give each a name of its own.")
        sources[name] = upload
    return with_files(protocol, sources)


def with_files(protocol: Protocol, sources: Mapping[str, Source]) -> Protocol:
    """Adds them, in place of any of the same name. Raises CredenceError."""
    if not sources:
        return protocol
    listed, contents = dict(protocol.media), dict(protocol.contents)
    if len(listed.keys() | sources.keys()) > MAX_FILES:
        raise CredenceError(f"A study may have at most {MAX_FILES} pictures, sounds and videos.")
    for name, source in sources.items():
        listed[name], content = _prepared(name, _read(name, source), listed.get(name))
        contents[listed[name].sha256] = content
        if sum(each.bytes for each in listed.values()) > MAX_TOTAL_BYTES:
            raise CredenceError(f"With {name}, the study's files would have over {MAX_TOTAL_BYTES // 10**6} MB in all.")
    return _listing(protocol, listed, contents)


def with_known(protocol: Protocol, earlier: Protocol) -> Protocol:
    """A file that a text names and that didn't come with the protocol is the one that the study already has."""
    known = {name: earlier.media[name] for name in wanted(protocol) if name in earlier.media.keys() - protocol.media}
    return _listing(protocol, known | protocol.media, protocol.contents) if known else protocol


def _listing(protocol: Protocol, listed: dict[str, Medium], contents: dict[str, bytes]) -> Protocol:
    entries = {name: listed[name].model_dump() for name in sorted(listed)}
    (changed := validate(as_document(protocol) | {"media": entries})).contents.update(contents)
    return changed


def _read(name: str, source: Source) -> bytes:
    if fault := fault_in_name(name):
        raise CredenceError(f"{name[:200]} {fault}.")
    limit = MAX_PICTURE_BYTES if suffix_of(name) in PICTURES else MAX_RECORDING_BYTES
    try:
        with source.open("rb") if isinstance(source, Path) else source as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise CredenceError(f"Cannot read {name}: {error.strerror}.") from None
    if len(data) > limit:
        raise CredenceError(
            f"{name} has over {limit // 10**6} MB, the most for a file of its kind. Save a smaller copy."
        )
    return data


def _prepared(name: str, data: bytes, listed: Medium | None) -> tuple[Medium, bytes]:
    if listed and listed.sha256 == hashlib.sha256(data).hexdigest():
        return listed, data  # Credence made this one. Encoding it again would change it, and the protocol's hash.
    # Imported here, so that serving participants loads neither library.
    if suffix_of(name) in PICTURES:
        from .pictures import redrawn as prepare
    else:
        from .recordings import repacked as prepare
    content, kind, width, height = prepare(name, data)
    if len(content) > media.MAX_STORED_BYTES:
        raise CredenceError(f"{name} would still have over {media.MAX_STORED_BYTES // 10**6} MB. Shorten it.")
    digest = hashlib.sha256(content).hexdigest()
    return Medium(sha256=digest, type=kind, bytes=len(content), width=width, height=height), content
