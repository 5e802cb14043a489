from typing import Any

from django.core.management.base import CommandError, CommandParser

from experiments.management.base import CredenceCommand
from experiments.participation.simulation import simulate
from experiments.protocol.typed_effects import split_effects, with_numbers
from experiments.studies.lifecycle import find_study

SHARES = ("drop_out", "failed_checks")


class Command(CredenceCommand):
    help = "Adds simulated participants. They take no places, and stay out of exports and results unless asked for."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("-n", type=int, required=True, dest="count", metavar="N", help="How many people.")
        parser.add_argument("--seed", type=int, help="The same seed gives the same answers.")
        parser.add_argument("--drop-out", type=float, default=0, metavar="P", help="The chance of leaving early.")
        parser.add_argument(
            "--failed-checks", type=float, default=0, metavar="P", help="The chance of failing a check."
        )
        parser.add_argument(
            "--effect",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="An effect to plant, such as beta=0.2 or rating.frame=gain=0.5. It can be given several times.",
        )

    def handle(self, *args: Any, slug: str, count: int, seed: int | None, **options: Any) -> None:
        settings = with_numbers(split_effects(options["effect"]))
        for name in SHARES:
            if not isinstance(share := settings.setdefault(name, options[name]), int | float) or not 0 <= share <= 1:
                raise CommandError(f"--{name.replace('_', '-')} is a chance from 0 to 1, such as 0.1.")
        study = find_study(slug)
        simulate(study, count, seed, **settings)
        total = study.participants.filter(kind="simulated").count()
        self.stdout.write(f"Simulated people added to {slug}: {count:,}. It now has {total:,}.")
        self.stdout.write(f"To analyse them: credence analyze {slug} --data simulated --out results")
