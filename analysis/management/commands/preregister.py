from argparse import BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from analysis.preregistration import documents
from analysis.preregistration.deviations import deviations
from experiments.exports.files import save
from experiments.management.base import CredenceCommand
from experiments.models import Preregistration
from experiments.models.preregistrations import DATA_LABELS
from experiments.privacy.blinding import is_blind
from experiments.studies.lifecycle import find_study


class Command(CredenceCommand):
    help = "Shows, changes or locks a study's preregistration. Once it is locked, lists the deviations."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--target", type=int, metavar="N", help="How many included people you will analyse.")
        parser.add_argument("--data", choices=DATA_LABELS, help="Whom to analyse. At first: real.")
        parser.add_argument("--versions", choices=Preregistration.Versions.values, help="At first: alike.")
        parser.add_argument("--seed", type=int, help="At first: 1.")
        parser.add_argument("--sensitivity", action=BooleanOptionalAction, help="Add the sensitivity table.")
        for name in Preregistration.WORDS:
            parser.add_argument(f"--{name.replace('_', '-')}", metavar="TEXT", help="Your own words on this.")
        parser.add_argument("--lock", action="store_true", help="Lock it for good. This needs --yes too.")
        parser.add_argument("--yes", action="store_true", help="Confirm that it can never be changed or unlocked.")
        parser.add_argument("--out", type=Path, metavar="FILE", help="Write the document, as HTML.")

    def handle(self, *args: Any, slug: str, out: Path | None, **options: Any) -> None:
        if options["lock"] and not options["yes"]:
            raise CommandError("Locking can't be undone. Read the draft by leaving out --lock, then add --lock --yes.")
        changes = {name: options[name] for name in documents.FIELDS if options[name] is not None}
        study = find_study(slug)
        with transaction.atomic():  # A file that can't be written leaves the draft as it was.
            prereg = documents.save_draft(study, changes) if changes else documents.preregistration_of(study)
            prereg = documents.lock(study) if options["lock"] else prereg
            if out:
                save([documents.document_of(prereg).encode()], Path(out))
        self.stdout.write("\n".join(_standing(prereg) if prereg.hash else _draft(prereg)))
        if out:
            self.stdout.write(f"Wrote {out}.")


def _draft(prereg: Preregistration) -> list[str]:
    lines = []
    for number, answer in enumerate(documents.record_of(prereg)["answers"], 1):
        lines += [f"{number}. {answer['question']}", *(f"   - {each}" for each in answer["generated"])]
        lines += [f"   {each}" for each in answer["added"].splitlines()]
    return [*lines, "This is a draft.", *(documents.missing(prereg) or ["To lock it for good, add --lock --yes."])]


def _standing(prereg: Preregistration) -> list[str]:
    found = deviations(prereg)
    return [
        f"Locked at {prereg.locked_at:%Y-%m-%d %H:%M:%S} UTC by this server's clock, so lodge it with a registry too.",
        f"SHA-256: {prereg.hash}",
        f"The study {'already held' if documents.record_of(prereg)['had_real_data'] else 'held no'} real data then.",
        f"Answers and results are {'hidden' if is_blind(prereg.study) else 'not hidden'} now.",
        f"Deviations: {len(found) or 'none'}",
        *(
            f"  {f'{each.at:%Y-%m-%d %H:%M}' if each.at else 'Now'}{f', {each.by}' if each.by else ''}: {each.what}"
            for each in found
        ),
    ]
