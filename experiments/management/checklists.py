"""A Qualtrics checklist on the terminal."""

import textwrap
import unicodedata
from collections.abc import Iterable, Iterator

from experiments.models import ChecklistItem, Study
from experiments.studies import checklists


def printable(text: str) -> str:
    """A survey's text could otherwise hold commands for the terminal, or start a line of its own."""
    return "".join(" " if unicodedata.category(each) in ("Cc", "Cf", "Zl", "Zp") else each for each in text)


def item_lines(items: Iterable[ChecklistItem]) -> Iterator[str]:
    for item in items:
        where = ", ".join(filter(None, (item.qid, item.place and f"at {item.place}"))) or "Survey"
        state = "" if item.state == checklists.State.OPEN else f" [{item.state}]"
        yield printable(f"{item.number}. {where}{state}: {item.happened}")
        yield printable(f"   {item.remedy}")


def summary_lines(study: Study) -> Iterator[str]:
    """What is left, and the commands that deal with it."""
    command, file = f"credence checklist {study.slug}", checklists.survey_file_of(study)
    if file and not file.is_confirmed:
        yield f"Confirm the consent question with `{command} --consent {printable(file.consent)}`. The choices are:"
        for each in file.candidates:
            yield printable(f"   {each['qid']}: {textwrap.shorten(each['text'], 100, placeholder='…')}")
        yield "   none: The survey has no consent question."
    left, total = checklists.open_items(study).count(), study.checklist.count()
    if left:
        yield f"Open items: {left:,} of {total:,}. The study can't be opened until each is resolved or dismissed."
        yield f"Use the Design tab, or `{command} --resolve NUMBER` or `--dismiss NUMBER`."
    else:
        yield "Nothing on the checklist is open."
