"""Pictures, sound and video that are missing, undescribed, or would give their file's name away."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from experiments.protocol.errors import Path
from experiments.protocol.media import MAX_TOTAL_BYTES, fault_in_name
from experiments.protocol.media_uses import Use, uses
from experiments.protocol.schema import Protocol
from experiments.protocol.shown_texts import shown_texts
from experiments.protocol.text import illustrated, parse_text

from .findings import Findings

LEFT_AS_TEXT = re.compile(r"!\[[^\]\n]*\]\([^)\n]*\)")
CODE = re.compile(r"<code[^>]*>.*?</code>", re.DOTALL)


def inspect(protocol: Protocol, found: Findings, is_launched: bool) -> None:
    """A version that was launched before Credence showed media goes on showing its `![…](…)` as a link."""
    report = found.warning if is_launched else found.error
    for use in uses(protocol):
        if fault := _fault(protocol, use):
            report(use.screen or use.path, fault)
    for place, fault in _shown_as_text(protocol) if "![" in protocol.frozen else ():
        report(place, fault)
    if sum(each.bytes for each in protocol.media.values()) > MAX_TOTAL_BYTES:
        found.error(("media",), f"The files have over {MAX_TOTAL_BYTES // 10**6} MB in all. Remove or shorten some.")


def _fault(protocol: Protocol, use: Use) -> str:
    if use.name is None:
        return (
            "A file's name is piped from something that can't be listed beforehand, such as a typed answer. "
            "Take it from a column of materials, a factor, a variable, a draw or a single choice."
        )
    name = use.name[:200]
    if not name:
        return "A picture has no file. Write its name in the round brackets, as in ![A smiling woman](face.png)."
    if fault := fault_in_name(name):
        return f"{name} {fault}."
    if name not in protocol.media:
        near = get_close_matches(name, protocol.media, 1, 0.75)
        remedy = "Upload it under Design, Pictures, sound and video, or put it beside the protocol file."
        return f"The file {name} is missing. {remedy}" + (f" Or did you mean {near[0]}?" if near else "")
    if not use.description:
        return f"{name} has no description, which screen readers need. Write one, as in ![A smiling woman]({name})."
    return ""


def _shown_as_text(protocol: Protocol) -> Iterator[tuple[str | Path, str]]:
    for shown in shown_texts(protocol):
        if not (shown.can_pipe or shown.is_value) and LEFT_AS_TEXT.search(shown.text):
            yield shown.screen or shown.path, f"“{shown.text[:60]}” stands where only words can be shown. Use words."
        html = CODE.sub("", illustrated(parse_text(shown.text).marked if shown.can_pipe else shown.text))
        if "\\![" not in shown.text and LEFT_AS_TEXT.search(html):
            remedy = "If the file's name has spaces, put it in angle brackets, as in ![A face](<my face.png>)."
            yield shown.screen or shown.path, f"A picture would be shown as its Markdown. {remedy}"
    for name, screen in protocol.screens.items():
        for pipe in (pipe for text in screen.texts for pipe in parse_text(text).pipes if not pipe.is_markdown):
            for each in (each for each in pipe.references if each.name in protocol.loops):
                cells = (str(row.get(each.attribute or "")) for row in protocol.items[each.name].values())
                if any(map(LEFT_AS_TEXT.search, cells)):
                    yield (
                        name,
                        f"`{each}` holds pictures, which would be shown as text. Write {{{{ {each} | markdown }}}}.",
                    )
        for part in screen.parts:
            if any(map(LEFT_AS_TEXT.search, part.option_labels)):
                remedy = "Give the option a `value` of its own beside its `label`."
                yield (
                    name,
                    f"An option of `{part.name}` is stored as its picture's Markdown, file name and all. {remedy}",
                )
            if not part.options_take_media and any(parse_text(each).mentions for each in part.option_labels.values()):
                yield name, f"The list of `{part.name}` can show only words. Make it a single choice."
