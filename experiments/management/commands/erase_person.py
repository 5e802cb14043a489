from typing import Any

from django.core.management.base import CommandError, CommandParser

from experiments.management.base import CredenceCommand
from experiments.studies import deletion, lifecycle


class Command(CredenceCommand):
    help = "Erases one person's answers, stored results and recruiter ID from a study. This can't be undone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "person",
            nargs="?",
            help="Their recruiter ID, imported ID or pseudonym. Leave it out to be asked, which spares your history.",
        )
        parser.add_argument("--yes", action="store_true", help="Don't ask for confirmation.")

    def handle(self, *args: Any, slug: str, person: str | None, yes: bool, **options: Any) -> None:
        try:
            study = lifecycle.find_study(slug)
            runs = deletion.find_person(study, person or input("Their ID: "))
            question = f"Erase {', '.join(run.pseudonym for run in runs)} from {slug} for good? Type yes: "
            if not yes and input(question).strip().lower() != "yes":
                raise CommandError("Nothing was erased.")
            self.stdout.write(deletion.erase_person(study, runs))
        except EOFError:
            raise CommandError("Nothing was erased. Without a terminal, give the ID and --yes.") from None
