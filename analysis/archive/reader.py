"""Reading an archive, zipped or unpacked, that may be damaged, edited or not an archive at all."""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from experiments.errors import CredenceError
from experiments.spreadsheets.zips import MAX_FILES, open_zip

from .records import FORMAT, MANIFEST, PEOPLE, STUDY, PersonRecord, StudyRecord

MAX_UNPACKED_BYTES = 20 * 10**9
MAX_PACKING = 200  # Our files shrink about tenfold.
MAX_RECORD_BYTES = 32 * 10**6
MAX_RECORD_TOKENS = 300_000  # The longest protocol that is allowed gives about a third of this.
JSON_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[,\[{]')
BATCH_PEOPLE, BATCH_BYTES = 100, 4 * 10**6

Model = TypeVar("Model", bound=BaseModel)


class Header(BaseModel):
    """All that every format's manifest is sure to have."""

    format: int = Field(ge=1)


class Manifest(Header):
    files: dict[str, str] = Field(max_length=MAX_FILES)
    """Each file's SHA-256. Files that researchers are meant to edit have none."""


@dataclass(frozen=True)
class Opened:
    root: Path | zipfile.Path

    def open(self, name: str) -> IO[bytes]:
        if not _is_plain(name) or not (self.root / name).is_file():
            raise CredenceError(f"The archive has no file {name[:200]}. Get a complete copy.")
        file: Any = (self.root / name).open("rb")
        return file

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return _within_limit(file.read(MAX_RECORD_BYTES + 1), name)

    def verify(self) -> None:
        if (format := _parse(Header, self.read(MANIFEST), MANIFEST).format) > FORMAT:
            raise CredenceError(
                f"The archive has format {format}, and this Credence reads up to {FORMAT}. Upgrade Credence."
            )
        listed = _parse(Manifest, self.read(MANIFEST), MANIFEST).files
        for name in dict.fromkeys([STUDY, PEOPLE, *listed]):
            with self.open(name) as file:
                if digest_of(file) != listed.get(name):
                    raise CredenceError(f"{name} has changed since the archive was made. Use an unchanged copy.")

    @cached_property
    def study(self) -> StudyRecord:
        return _parse(StudyRecord, self.read(STUDY), STUDY)

    def people(self) -> Iterator[PersonRecord]:
        return (person for batch in self.batches() for person in batch)

    def batches(self) -> Iterator[list[PersonRecord]]:
        """As many people as are safe to hold at once, each checked against their version of the protocol."""
        count, size, batch = 0, 0, []
        with self.open(PEOPLE) as file:
            while (line := file.readline(MAX_RECORD_BYTES + 1)) and (count := count + 1) <= self.study.people:
                person = _parse(PersonRecord, line, where := f"Line {count:,} of {PEOPLE}")
                if misfit := person.misfit(self.study):
                    raise CredenceError(f"{where} has {misfit}.")
                batch.append(person)
                if (size := size + len(line)) > BATCH_BYTES or len(batch) == BATCH_PEOPLE:
                    yield batch
                    size, batch = 0, []
        if count != self.study.people:
            raise CredenceError(f"{PEOPLE} should hold {self.study.people:,} people, and doesn't.")
        yield batch


def digest_of(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def open_archive(source: Path | IO[bytes]) -> Iterator[Opened]:
    """Verified against its manifest. Nothing is unpacked to disk."""
    try:
        if isinstance(source, Path) and source.is_dir():
            (opened := Opened(source)).verify()
            yield opened
            return
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            (opened := Opened(_root_of(open_zip(file, "The zip")))).verify()
            yield opened
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError):
        raise CredenceError("That isn't a zip file, or it is damaged. Download the archive again.") from None
    except OSError as error:
        raise CredenceError(f"Cannot read the archive: {error.strerror or 'it is damaged'}.") from None


def _root_of(zipped: zipfile.ZipFile) -> zipfile.Path:
    """People unpack archives and zip them again, with or without a folder around them."""
    entries, names = zipped.infolist(), zipped.namelist()
    unpacked, packed = sum(each.file_size for each in entries), sum(each.compress_size for each in entries)
    if unpacked > min(MAX_UNPACKED_BYTES, MAX_PACKING * packed + MAX_RECORD_BYTES):
        raise CredenceError("The zip unpacks to more bytes than any Credence archive does.")
    if len(set(names)) < len(names) or not all(map(_is_plain, names)):
        raise CredenceError("The zip has file names that repeat, or that point outside it.")
    roots = [name.removesuffix(MANIFEST) for name in names if name.rpartition("/")[2] == MANIFEST]
    if len(roots) != 1:
        raise CredenceError(f"That isn't a Credence archive, which has exactly one {MANIFEST}.")
    return zipfile.Path(zipped, roots[0])


def _is_plain(name: str) -> bool:
    return not name.startswith("/") and ".." not in name.split("/") and not set(name) & set("\\\0") and len(name) < 250


def _within_limit(content: bytes, where: str) -> bytes:
    if len(content) > MAX_RECORD_BYTES:
        raise CredenceError(f"{where} is over {MAX_RECORD_BYTES // 10**6} MB.")
    return content


def check_json_size(content: bytes, where: str) -> bytes:
    """A few megabytes of brackets would become gigabytes of objects, so the values are counted before parsing."""
    may_be_too_many = len(_within_limit(content, where)) > MAX_RECORD_TOKENS
    if may_be_too_many and any(islice(JSON_TOKEN.finditer(content), MAX_RECORD_TOKENS, None)):
        raise CredenceError(f"{where} holds more values than Credence ever writes there.")
    return content


def _parse(model: type[Model], content: bytes, where: str) -> Model:
    try:
        return model.model_validate_json(check_json_size(content, where))
    except ValidationError as error:
        first = error.errors(include_url=False, include_context=False, include_input=False)[0]
        field = ".".join(map(str, first["loc"]))[:100]
        raise CredenceError(
            f"{where} isn't as Credence writes it. {field}{': ' if field else ''}{first['msg']}."
        ) from None
