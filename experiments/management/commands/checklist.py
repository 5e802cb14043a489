from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from experiments.authoring import surveys
from experiments.errors import CredenceError
from experiments.management.base import CredenceCommand
from experiments.management.checklists import item_lines, summary_lines
from experiments.models import Study
from experiments.studies import checklists, lifecycle

State = checklists.State
MARKS = {"resolve": State.RESOLVED, "dismiss": State.DISMISSED, "reopen": State.OPEN}


class Command(CredenceCommand):
    help = "Lists what couldn't be carried over from a Qualtrics survey, and marks items as resolved or dismissed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="The study's link name.")
        meanings = ("You have put these right.", "The study can do without these.", "These need more work.")
        for option, meaning in zip(MARKS, meanings, strict=True):
            parser.add_argument(
                f"--{option}",
                nargs="+",
                action="extend",
                default=[],
                metavar="ITEM",
                help=f"{meaning} Give each item's number, a QID for all of its items, or `all`.",
            )
        parser.add_argument("--consent", metavar="QID", help="The survey's consent question, or `none`.")
        parser.add_argument("--all", action="store_true", help="List the resolved and dismissed items too.")
        parser.add_argument("--open", action="store_true", help="Then let participants in, if no item is left open.")

    def handle(self, *args: Any, slug: str, consent: str | None, **options: Any) -> None:
        study, said = lifecycle.find_study(slug), []
        if not (study.checklist.exists() or checklists.survey_file_of(study)):
            raise CredenceError(f"{slug} has no checklist, because it wasn't made from a Qualtrics survey file.")
        with transaction.atomic():
            # Before any new consent question, which may bring items that nobody has read yet.
            for option in sorted(filter(options.get, MARKS), key=lambda each: "all" in options[each]):
                counts = checklists.mark(study, _numbers(study, options[option]), MARKS[option])
                said.append(checklists.said(MARKS[option], *counts))
            if consent is not None:
                surveys.confirm_consent(study, consent)
                said.append("The consent question is confirmed.")
        listed = study.checklist.all() if options["all"] else [] if said else checklists.open_items(study)
        for line in (*said, *item_lines(listed), *summary_lines(study)):
            self.stdout.write(line)
        if options["open"]:
            if (study := lifecycle.find_study(slug)).state != Study.State.OPEN:
                lifecycle.move(study, "open")
            for line in (*lifecycle.check(study.protocol, study).lines(), f"{slug} is open."):
                self.stdout.write(line)


def _numbers(study: Study, words: list[str]) -> set[int]:
    items, numbers = list(checklists.markable(study)), set()
    for word in " ".join(words).replace(",", " ").split():
        if word.isdecimal() and len(word) < 10:
            numbers.add(int(word))
        elif named := [item.number for item in items if word.lower() in ("all", item.qid.lower())]:
            numbers.update(named)
        elif word.lower() != "all":
            raise CredenceError(f"Nothing was marked, because no item has the number or the QID {word}.")
    return numbers
