"""Pictures, sound and video as a protocol lists them."""

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, Field

from .base import Part
from .flow import Screen, placements
from .media_failures import LABELS
from .text import parse_text

if TYPE_CHECKING:
    from .schema import Protocol

ADDRESS = "/m/"
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
SOUNDS = (".mp3", ".m4a", ".wav", ".flac", ".ogg", ".opus")
VIDEOS = (".mp4", ".m4v", ".mov", ".webm")
SUFFIXES = (*PICTURES, *SOUNDS, *VIDEOS)
MAX_FILES, MAX_STORED_BYTES, MAX_TOTAL_BYTES = 500, 25_000_000, 150_000_000

# None of these can hold a script, as SVG and PDF can.
MediaType = Literal[
    "image/png", "image/jpeg", "image/webp", "audio/mpeg", "audio/mp4", "audio/wav", "audio/flac", "video/mp4"
]


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def fault_in_name(name: str) -> str:
    """Empty if a file can be listed under it."""
    if re.match(r"[a-zA-Z][\w+.-]+:|//", name):
        return "is on another site, and participants' pages call no other site. Download it, and add it as a file"
    if suffix_of(name) not in SUFFIXES:
        return f"isn't a kind of file that Credence shows. Save it as one of {', '.join(SUFFIXES)}"
    if {"", ".", ".."} & set(name.split("/")) or set(name) & set("\\:") or not name.isprintable():
        return "must be in the protocol's folder or below it, written as face.png or faces/anna.png"
    return "has a name of over 120 characters. Shorten it" if len(name) > 120 else ""


def _name(name: str) -> str:
    if fault := fault_in_name(name):
        raise ValueError(f"{name[:120]} {fault}")
    return name


FileName = Annotated[str, AfterValidator(_name)]


class Medium(Part):
    """A picture, sound or video as participants get it. Credence writes this when you add the file."""

    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    """The hash of its content, which the protocol's own hash therefore covers."""
    type: MediaType
    """Its format."""
    bytes: int = Field(ge=1, le=MAX_STORED_BYTES)
    """Its size."""
    width: int = Field(0, ge=0, le=10_000)
    """In pixels, for a picture or video."""
    height: int = Field(0, ge=0, le=10_000)
    """In pixels, for a picture or video."""

    @property
    def kind(self) -> str:
        return self.type.partition("/")[0]

    @property
    def address(self) -> str:
        """It can't be guessed, so nobody can fetch the file of a screen that they haven't reached."""
        return ADDRESS + self.sha256

    def archived_as(self, name: str) -> str:
        """Beside an archive's protocols. Two versions may have different files under one name."""
        path, subtype = PurePosixPath(name), self.type.partition("/")[2]
        suffix = {"image/jpeg": "jpg", "audio/mpeg": "mp3", "audio/mp4": "m4a"}.get(self.type, subtype)
        return f"media/{path.stem[:50]}-{self.sha256[:12]}.{suffix}"


def mark_screens(protocol: "Protocol") -> None:
    """Tells each screen that shows media so. It can't tell by itself, since the Markdown may come from materials."""
    cells = (cell for rows in protocol.materials.values() for row in rows for cell in row.items())
    holders = {name for name, value in (*cells, *protocol.variables.items()) if "![" in str(value)}

    def shows_media(source: str) -> bool:
        if not holders:
            return "![" in source
        used = (each for pipe in parse_text(source).pipes if pipe.is_markdown for each in pipe.references)
        return "![" in source or any((each.attribute or each.name) in holders for each in used)

    def texts(screen: Screen) -> list[str]:
        incentive = protocol.incentives.get(screen.promises or "")
        return [*screen.texts, incentive.promise] if incentive else screen.texts

    screens = [each.node for each in placements(protocol.flow) if isinstance(each.node, Screen)]
    showing = [screen for screen in screens if any(map(shows_media, texts(screen)))]
    # A version from before there were media keeps its columns. A rule can use the new ones before the files are added.
    if showing and (protocol.media or any(name in protocol.model_dump_json() for name in LABELS)):
        for screen in showing:
            screen.note_media()
