"""Protocols to start from: a blank one, and uploaded files."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath

from django.core.files.uploadedfile import UploadedFile

from experiments.errors import CredenceError
from experiments.imports import qsf
from experiments.media.files import is_medium, with_uploads
from experiments.protocol.loader import SPREADSHEETS, parse_protocol, validate
from experiments.protocol.schema import Protocol

from .surveys import NO_MATERIALS

MAX_UPLOAD_BYTES = 5_000_000
CONTACT = 'If you have a question, contact {{ study.contact | default("us through the site that sent you here") }}.'
CONSENT = f"""\
You are invited to take part in a research study. It takes about {{{{ study.minutes }}}} minutes. You must be 18 or \
older.

We record your answers, and keep your participant ID apart from them. Taking part is voluntary, and you can stop at \
any time by closing this page.

{CONTACT}"""


def blank() -> Protocol:
    instructions = "Please read each page carefully. You cannot change an answer once you continue."
    return validate(
        {
            "format": 1,
            "title": "A short research study",
            "minutes": 5,
            "consent": {"text": CONSENT},
            "flow": [{"screen": "instructions", "title": "How it works", "text": instructions}],
            "debrief": {"text": f"Thank you for helping with our research.\n\n{CONTACT}"},
        }
    )


def read_uploads(files: list[UploadedFile]) -> dict[str, bytes]:
    """All but the media, which `with_uploads` reads one at a time."""
    files = [file for file in files if not is_medium(file.name or "")]
    if any((file.size or 0) > MAX_UPLOAD_BYTES for file in files):
        raise CredenceError(f"A file of materials or a protocol may have at most {MAX_UPLOAD_BYTES // 10**6} MB.")
    return {file.name or "": file.read() for file in files}


def survey_among(files: list[UploadedFile]) -> bytes | None:
    """The content of the Qualtrics survey file, if that is what was uploaded."""
    for file in files:
        start = file.read(1000)
        file.seek(0)
        if qsf.is_survey_file(file.name or "", start):
            if len(files) > 1:
                raise CredenceError(NO_MATERIALS)
            return file.read(qsf.MAX_BYTES + 1)
    return None


def protocol_file(files: Mapping[str, bytes]) -> bytes:
    """Of files uploaded together, the one that isn't a spreadsheet of materials."""
    protocols = [data for name, data in files.items() if PurePath(name).suffix.lower() not in SPREADSHEETS]
    if len(protocols) != 1:
        raise CredenceError("Choose one protocol file (.yaml), together with any spreadsheets and media that it names.")
    return protocols[0]


def from_upload(source: str | bytes, files: Mapping[str, bytes], uploads: Iterable[UploadedFile] = ()) -> Protocol:
    """The media among `uploads` are added to it."""

    def read_uploaded(name: str) -> bytes:
        if name not in files:
            raise CredenceError(f"{name} wasn't uploaded; choose it together with the protocol file")
        return files[name]

    return with_uploads(parse_protocol(source, read_uploaded), [each for each in uploads if is_medium(each.name or "")])
