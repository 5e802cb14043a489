from typing import Any

from django.core.management.base import CommandError, CommandParser

from experiments.management.base import CredenceCommand
from experiments.studies import lifecycle, waves


class Command(CredenceCommand):
    help = "Makes a study the next wave of another, so that only people who finished that one can take it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="The later study.")
        parser.add_argument("earlier", nargs="?", help="The study that it follows.")
        parser.add_argument(
            "--delay", help='The least time between them, such as "7 days". Default: as it is, or none.'
        )
        parser.add_argument("--none", action="store_true", help="Make it follow no study any more.")

    def handle(self, *args: Any, slug: str, earlier: str | None, delay: str | None, none: bool, **options: Any) -> None:
        if bool(earlier) == none:
            raise CommandError("Name the earlier study, or else give --none.")
        study = lifecycle.find_study(slug)
        wait = study.delay if delay is None else waves.read_delay(delay)
        waves.follow(study, lifecycle.find_study(earlier) if earlier else None, wait)
        for line in lifecycle.check(study.protocol, study).lines():
            self.stdout.write(line)
        wave = f"{slug} is wave {len(study.earlier_waves()) + 1}, after {earlier}. Delay: {study.delay_in_words}."
        self.stdout.write(wave if earlier else f"{slug} follows no other study.")
