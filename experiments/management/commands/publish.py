from typing import Any

from django.core.management.base import CommandError, CommandParser

from experiments.authoring import revisions
from experiments.management.base import CredenceCommand
from experiments.management.protocols import add_protocol_arguments, protocol_of
from experiments.studies import lifecycle


class Command(CredenceCommand):
    help = "Publishes a protocol as a study's next version. People who have begun finish the version that they began."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="The study's link name.")
        add_protocol_arguments(parser)
        parser.add_argument(
            "--discard-draft", action="store_true", help="Publish even if the Design tab has unpublished changes."
        )

    def handle(self, *args: Any, slug: str, discard_draft: bool, **options: Any) -> None:
        try:
            study, protocol = lifecycle.find_study(slug), protocol_of(options)
            before = study.protocol
            version = revisions.publish_from_outside(study, protocol, discard_draft=discard_draft)
        except revisions.DraftInTheWay as error:
            raise CommandError(f"{error} Publish or download them first, or add --discard-draft.") from None
        for line in lifecycle.check(protocol := version.protocol, study).lines():
            self.stdout.write(line)
        for ending, code in study.codes.exclude(ending__in=before.endings).values_list("ending", "code"):
            if ending in protocol.endings:
                self.stdout.write(f"The new ending {ending} has the completion code {code}. Give it to your recruiter.")
        if protocol.hash == before.hash:
            self.stdout.write(f"Nothing to publish: version {version.number} of {slug} is this protocol.")
        else:
            self.stdout.write(f"Published version {version.number} of {slug}.")
