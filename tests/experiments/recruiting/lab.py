"""An owner at the Recruit tab, with a worker and a supply of participants."""

from collections import Counter
from datetime import timedelta
from random import Random

from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.db.models import F
from django.test import Client
from django.urls import reverse

from experiments.jobs import runner
from experiments.models import Bonus, Job
from experiments.participation import enrolment, turns
from experiments.protocol.respondents import Respondent
from experiments.recruiting import Arrival, drafts, listings, review, transitions
from experiments.studies import lifecycle
from tests.experiments.recruiting.stand_in import TOKEN
from tests.taking_part import number_screen, protocol


def attention(name):
    question = {"name": name, "type": "number", "label": "Type 77 here.", "correct": "77"}
    return {"screen": name, "check": {"kind": "attention"}, "questions": [question]}


def small_protocol(**more):
    return protocol(
        *(number_screen("guess", promises="prize"), attention("first"), attention("second")),
        **{
            "reward": "1.50",
            "deception": True,
            "debrief": {"text": "There was **no contest**.\n\nSorry & thanks."},
            "incentives": {"prize": {"amount": "1.15", "promise": "You may win.", "owed_after": "guess"}},
        }
        | more,
    )


def take(participant, wrong=(), until=None):
    """Answers every screen before `until`, correctly except on those named in `wrong`."""
    while not participant.ending and (name := participant.run.current.screen.name) != until:
        form = Respondent(Random(1), failed_checks=name in wrong).fill_in(participant.run)
        turns.record(participant, {"keep_data": ["no"]} if name == "debrief" and name in wrong else form, None)
    return participant


def database():
    return repr([list(model._base_manager.values_list()) for model in apps.get_app_config("experiments").get_models()])


class Lab:
    def __init__(self, owner, protocol, prolific=None, **settings):
        self.study, self.prolific, self.client = (
            lifecycle.create_study(protocol, "trial", by=owner, **settings),
            prolific,
            Client(),
        )
        self.client.force_login(owner, "django.contrib.auth.backends.ModelBackend")

    def url(self, page):
        return f"/admin/studies/trial/recruit/{page}{'/' * bool(page)}"

    def get(self, page="", **query):
        return self.client.get(self.url(page), query)

    def post(self, page, action, **fields):
        url = self.url(page)
        return self.client.post(url, {"action": action, **fields}, follow=True, headers={"Referer": url})

    def open(self):
        lifecycle.move(self.study, "open")
        return self

    def launch(self, places=300, **token):
        self.open()
        listings.connect(self.study, TOKEN, "USD", **token)
        drafts.create(self.study, "A study.", places)
        transitions.transition(self.study, "publish", str(self.study.protocol.reward * places))
        return self

    def work(self):
        """Runs every job that is due, as a worker would, and gives their errors."""
        errors = []
        while job := runner.claim("default"):
            runner.perform(job, lambda *_: None)
            errors.append(Job.objects.get(pk=job.pk).error)
        return " ".join(filter(None, errors))

    def sync(self):
        listings.sync_soon(self.study)
        return self.work()

    def upload(self, text):
        return self.post("review", "upload", export=SimpleUploadedFile("export.csv", text.encode())).text

    def let_pass(self, minutes):
        """For everyone's clock."""
        times = ("started_at", "reached_at", "expires_at")
        self.study.participants.update(**{name: F(name) - timedelta(minutes=minutes) for name in times})

    def enrol(self, person_id, submission_id):
        return enrolment.enrol(self.study, Arrival(person_id, submission_id), submission_id, {"consent": ["yes"]})

    @transaction.atomic
    def person(self, status="AWAITING REVIEW", link_id=None, **answers):
        """Their submission on the stand-in, with `participant` added."""
        submission = self.prolific.start(status=status)
        submission.participant = self.enrol(submission.person, submission.id if link_id is None else link_id)
        take(submission.participant, **answers)
        return submission

    def move(self, action):
        """Pauses, closes or opens it with the button on every page."""
        url = reverse("panel:move", args=["trial"])
        text = self.client.post(url, {"action": action}, follow=True).text
        self.study.refresh_from_db()
        return text

    def advice(self, submission):
        return next(item for item in review.queue(self.study) if item.key == f"p{submission.participant.pk}").advice

    def decide(self, action, **fields):
        asking = self.post("review", "", all=action).context
        return self.post(
            "review", action, **{"rows": asking["keys"], "confirmed": "yes", "message": asking["message"]} | fields
        )

    def bill(self):
        """The confirmation form as the page has it."""
        page = self.get("payment").context
        return {"digest": page["bill"].digest, "up_to": page["up_to"]}

    def pay(self):
        self.post("payment", "pay", **self.bill())
        return self.work()

    def states(self):
        return Counter(Bonus.objects.filter(participant__study=self.study).values_list("state", flat=True))

    def paid(self):
        """Cents by person, according to the ledger."""
        totals = Counter()
        for person, amount in Bonus.objects.filter(state="paid").values_list(
            "participant__identity__person_id", "amount"
        ):
            totals[person] += int(amount * 100)
        return totals
