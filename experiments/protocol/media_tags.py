"""The HTML for `![description](file)`. A page gets the file's address, and never its name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from html import unescape
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from markdown_it.token import Token
from markupsafe import escape

if TYPE_CHECKING:
    from .media import Medium

# Nothing else can look like it, since texts hold no raw HTML and piped values are escaped.
MENTION = re.compile(r'<img src="([^"]*)" alt="([^"]*)">')


def mention(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """markdown-it's rule for an image. `with_media` finishes it, once the piped values are in."""
    token = tokens[index]
    words = (each.content or " " * each.type.endswith("break") for each in token.children or ())
    return f'<img src="{escape(unquote(str(token.attrs["src"])))}" alt="{escape("".join(words))}">'


def file_name(written: str) -> str:
    """A Mac spells the accents in a file's name differently from a keyboard."""
    return unicodedata.normalize("NFC", written).strip().removeprefix("./")


def with_media(html: str, media: Mapping[str, "Medium"]) -> str:
    def finish(match: re.Match[str]) -> str:
        name, description = match.groups()
        if medium := media.get(file_name(unescape(name))):
            return tag(medium, description)
        # Only researchers meet a file that isn't there, since the pre-launch check refuses it.
        return f'<span class="medium-absent">{description} ({name})</span>' if name else ""

    return MENTION.sub(finish, html)


def tag(medium: "Medium", description: str) -> str:
    """`description` is HTML. It is also the element's text, which is what a page's title and error summary take."""
    size = f' width="{medium.width}" height="{medium.height}"' if medium.width else ""
    common = f'class="medium" src="{medium.address}"{size}'
    if medium.kind == "image":
        return f'<img {common} alt="{description}"><span hidden>{description}</span>'
    player = 'controls controlslist="nodownload noplaybackrate" preload="auto"'
    inline = " playsinline" if medium.kind == "video" else ""
    return f'<{medium.kind} {common} aria-label="{description}" {player}{inline}>{description}</{medium.kind}>'
