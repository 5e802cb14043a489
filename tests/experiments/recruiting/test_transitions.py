"""Drafting, publishing, pausing and adding places, also when Prolific's answer is unclear."""

from datetime import timedelta

import pytest
from django.db.models import F

from experiments.models import Job, Listing
from experiments.recruiting import listings
from experiments.studies import lifecycle
from tests.experiments.recruiting.lab import Lab, small_protocol
from tests.experiments.recruiting.stand_in import TOKEN

pytestmark = pytest.mark.sqlite  # Slow, and test_paying.py runs the locks on both databases.
DRAFT = {"description": "A study.", "places": 10}
UNCLEAR = [500, 502, lambda: None]


@pytest.fixture
def new(owner, prolific):
    lab = Lab(owner, small_protocol(), prolific).open()
    lab.post("", "token", token=TOKEN, currency="USD")
    return lab


@pytest.fixture
def drafted(new):
    new.post("", "draft", **DRAFT)
    return new


def audited(lab, action):
    return lab.study.audit_log.filter(action=f"prolific.{action}").count()


def test_the_owner_chooses_the_project_and_its_workspace_sets_the_currency(new, prolific):
    pounds, dollars = prolific.add_project("London", "GBP"), prolific.add_project("Boston", "USD")
    assert "Choose the project" in new.post("", "draft", **DRAFT).text
    assert "Boston (USD): Beliefs" in new.post("", "projects").text
    assert "pays in GBP" in new.post("", "draft", project=pounds, **DRAFT).text
    assert "Choose a project" in new.post("", "draft", **DRAFT).text and not prolific.studies
    new.post("", "token", token=TOKEN, currency="GBP")
    new.post("", "draft", project=dollars, **DRAFT)
    assert prolific.remote["project"] == dollars
    new.post("", "token", token=TOKEN, currency="GBP")
    assert listings.listing_of(new.study).currency == "USD"


@pytest.mark.parametrize("how", UNCLEAR)
def test_a_draft_with_an_unclear_answer_is_found(new, prolific, how):
    prolific.fail("POST .*/studies/", how, after_acting=True)
    new.post("", "draft", **DRAFT)
    assert listings.listing_of(new.study).remote_id == prolific.remote["id"] and audited(new, "drafted") == 1


def test_trying_again_finds_the_draft_that_an_outage_hid(new, prolific):
    prolific.fail("POST .*/studies/", 502, after_acting=True)
    prolific.fail("GET .*/studies/", 502, times=2)
    assert "may have happened" in new.post("", "draft", **DRAFT).text
    assert "may be on its way" in new.post("", "draft", **DRAFT).text
    Listing.objects.update(drafting_at=F("drafting_at") - timedelta(minutes=3))
    new.post("", "draft", **DRAFT)
    assert listings.listing_of(new.study).remote_id == prolific.remote["id"]


@pytest.mark.parametrize("field", ["currency_code", "presentment_currency_code"])
def test_nothing_is_published_in_another_currency(drafted, prolific, field):
    prolific.remote["currency_code"] = "USD"
    prolific.currency_field, prolific.currency = field, "GBP"
    assert drafted.post("", "publish", rewards="15.00").text.count("pays in GBP") == 1
    assert prolific.remote["status"] == "UNPUBLISHED"


@pytest.mark.parametrize(
    ("field", "name"),
    [("reward", "reward"), ("total_available_places", "number of places"), ("estimated_completion_time", "length")],
)
def test_a_half_made_draft_can_be_linked_and_not_published(drafted, prolific, field, name):
    prolific.remote[field] = None
    page = drafted.post("", "link", study=prolific.remote["id"]).text
    assert f"has no {name} yet" in page and "None" not in page
    assert "Nothing was changed" in drafted.post("", "publish", rewards="0.00").text


@pytest.mark.parametrize("how", UNCLEAR)
def test_publishing_with_an_unclear_answer_is_read_afresh_and_audited(drafted, prolific, how):
    prolific.fail("transition", how)
    assert "may have happened" in drafted.post("", "publish", rewards="15.00").text
    assert (audited(drafted, "unanswered"), audited(drafted, "state_changed")) == (1, 0)
    prolific.fail("transition", how, after_acting=True)
    assert "checked again, and it did" in drafted.post("", "publish", rewards="15.00").text
    assert listings.listing_of(drafted.study).status == "active" and audited(drafted, "state_changed") == 1
    assert "status on Prolific is active, so" in drafted.post("", "publish", rewards="15.00").text
    assert prolific.calls("transition") == 2


def test_an_outage_that_begins_with_publishing_leaves_the_status_unknown(drafted, prolific):
    prolific.fail("transition", lambda: prolific.fail("GET", 503, times=2), after_acting=True)
    page = drafted.post("", "publish", rewards="15.00")
    assert "may have happened" in page.text and audited(drafted, "unanswered") == 1
    assert page.context["listing"].status == "unknown" and not page.context["moves"]
    assert drafted.work() == "" and listings.listing_of(drafted.study).status == "active"


def test_places_with_an_unclear_answer_are_read_afresh_and_audited(lab, prolific):
    prolific.fail("PATCH", 502, after_acting=True)
    assert "checked again, and it did" in lab.post("", "places", total=310).text and audited(lab, "places_added") == 1


def test_adding_places_to_a_completed_study_needs_the_launch_checks(lab, prolific):
    lab.post("", "stop")
    lab.move("close")
    assert "Open it first" in lab.post("", "places", total=310).text and prolific.remote["status"] == "COMPLETED"
    lab.move("open")
    lab.person()
    lab.study.places = 1
    lab.study.save()
    assert "Every place here is taken" in lab.post("", "places", total=310).text
    lab.study.places = 2
    lab.study.save()
    lab.post("", "places", total=310)
    assert prolific.remote["status"] == "ACTIVE"


@pytest.mark.parametrize("action", ["pause", "close"])
@pytest.mark.parametrize(("before", "after"), [("ACTIVE", "PAUSED"), ("SCHEDULED", "UNPUBLISHED")])
def test_pausing_or_closing_here_pauses_there_at_once(
    lab, prolific, django_capture_on_commit_callbacks, action, before, after
):
    prolific.remote["status"] = before
    with django_capture_on_commit_callbacks(execute=True):
        lifecycle.move(lab.study, action)
    assert prolific.remote["status"] == after
    with django_capture_on_commit_callbacks(execute=True):
        lifecycle.move(lab.study, "open")
    assert lab.work() == "" and prolific.remote["status"] == after


def test_an_outage_delays_the_pause_there_and_not_here(lab, prolific, django_capture_on_commit_callbacks):
    def pages():
        return [lab.client.get("/admin/studies/trial/").text, lab.get().text]

    assert "is published on Prolific" in pages()[0] and "still sending" not in "".join(pages())
    prolific.fail("transition", 502, times=2)
    prolific.start()
    with django_capture_on_commit_callbacks(execute=True):
        lab.move("close")
    assert lab.study.state == "closed" and all("still sending people" in page for page in pages())
    assert "may have happened" in lab.work() and lab.study.submissions.exists()
    assert lab.sync() == "" and prolific.remote["status"] == "PAUSED" and "still sending" not in "".join(pages())


def test_a_stopped_study_is_read_until_everyone_is_reviewed(lab):
    person, reading = lab.person(), Job.objects.filter(kind=listings.SYNC.name, state="waiting")
    lab.post("", "stop")
    assert lab.work() == "" and reading.exists()
    person.status = "APPROVED"
    assert lab.sync() == "" and not reading.exists()


def test_an_editor_cannot_cancel_the_reading(lab, outsider):
    job = Job.objects.get()
    lab.study.memberships.create(user=outsider, role="editor")
    lab.client.force_login(outsider, "django.contrib.auth.backends.ModelBackend")
    assert lab.client.post(f"/admin/studies/trial/jobs/{job.pk}/cancel/").status_code == 403
    assert Job.objects.get().state == "waiting"


@pytest.mark.parametrize("page", ["review", "payment"])
def test_nothing_claims_to_read_without_a_token(lab, page):
    lab.post("", "disconnect")
    text = lab.post(page, "sync").text
    assert "Enter a token" in text and "being read" not in text
