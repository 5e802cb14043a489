from functools import partial
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import transaction

from experiments.authoring.surveys import NO_MATERIALS, ONLY_FOR_SURVEYS, Survey
from experiments.errors import CredenceError
from experiments.management.base import CredenceCommand, find_account
from experiments.management.checklists import item_lines, summary_lines
from experiments.management.protocols import add_protocol_arguments, protocol_of, survey_at
from experiments.models import Study
from experiments.participation import groups
from experiments.recruiting import RECRUITERS
from experiments.studies import checklists, lifecycle, waves


class Command(CredenceCommand):
    help = "Creates a study from a built-in protocol, a protocol file or a Qualtrics .qsf file, and prints its link."

    def add_arguments(self, parser: CommandParser) -> None:
        add_protocol_arguments(parser)
        parser.add_argument("--slug", required=True, help="The study's short name, which is part of its link.")
        parser.add_argument("--name", default="", help="The name that your team sees. Default: the protocol's title.")
        parser.add_argument("--places", type=int, help="How many included people you want. Default: no limit.")
        parser.add_argument("--recruiter", choices=RECRUITERS, help="Default: prolific, or the earlier wave's.")
        parser.add_argument(
            "--follows", metavar="SLUG", help="The earlier wave, whose finishers alone can take this one."
        )
        parser.add_argument("--delay", default="", help='The least time after the earlier wave, such as "7 days".')
        parser.add_argument("--owner", metavar="USERNAME", help="Without an owner, only superusers see the study.")
        parser.add_argument("--open", action="store_true", help="Let participants in at once.")
        parser.add_argument(
            "--consent", default="", metavar="QID", help="For a Qualtrics survey: its consent question, or `none`."
        )

    def handle(self, *args: Any, slug: str, name: str, places: int | None, **options: Any) -> None:
        survey = _survey_of(options)
        protocol = survey.protocol if survey else protocol_of(options)
        owner = find_account(options["owner"]) if options["owner"] else None
        earlier = lifecycle.find_study(options["follows"]) if options["follows"] else None
        if (delay := waves.read_delay(options["delay"])) and not earlier:
            raise CredenceError("A delay needs an earlier wave. Name it with --follows.")
        recruiter = options["recruiter"] or (earlier.recruiter if earlier else "prolific")
        lifecycle.check(protocol, Study(follows=earlier))  # Fills the cache first, since others wait for a transaction.
        with transaction.atomic():
            create = survey.create_study if survey else partial(lifecycle.create_study, protocol)
            study = create(slug, by=owner, name=name, places=places, recruiter=recruiter)
            waves.follow(study, earlier, delay, by=owner)
            # A survey with items left is still created, since the items can be dealt with only in a study.
            if is_open := options["open"] and not checklists.open_items(study):
                lifecycle.move(study, "open", by=owner)
        for line in lifecycle.check(protocol, study).lines():
            self.stdout.write(line)
        for line in (*item_lines(study.checklist.all()), *summary_lines(study)) if survey else ():
            self.stdout.write(line)
        if alike := groups.suggested(study, Study.objects.visible_to(owner) if owner else Study.objects.all()):
            slugs = ", ".join(each.slug for each in alike[:5])
            self.stdout.write(f"Someone who took {slugs} would know too much. Group them under Settings > Group.")
        state = "It is open." if is_open else "It is a draft: open it in the admin before you share the link."
        self.stdout.write(f"Created {slug}. {state}")
        if not settings.PUBLIC_URL:
            self.stdout.write("Until you set CREDENCE_PUBLIC_URL, the link works only on this computer.")
        self.stdout.write(RECRUITERS[study.recruiter].entry_link(study))
        if options["open"] and not is_open:
            checklists.require_finished(study)


def _survey_of(options: dict[str, Any]) -> Survey | None:
    if (content := survey_at(options["protocol"])) is None:
        if options["consent"]:
            raise CredenceError(ONLY_FOR_SURVEYS)
        return None
    if options["materials"]:
        raise CredenceError(NO_MATERIALS)
    return Survey(content, options["consent"])
