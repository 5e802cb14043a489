"""The token, the study on Prolific, and keeping in step with it."""

import logging
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from experiments.models import Flag, Identity, Listing
from experiments.recruiting import listings
from tests.experiments.recruiting.lab import Lab, database, small_protocol, take
from tests.experiments.recruiting.stand_in import TOKEN
from tests.taking_part import Person, consenting, link

pytestmark = pytest.mark.sqlite  # Slow, and test_paying.py runs the locks on both databases.


@pytest.fixture
def new(owner, prolific):
    return Lab(owner, small_protocol(), prolific)


def test_the_token_is_never_stored_shown_or_logged_in_the_clear(new, caplog):
    caplog.set_level(logging.DEBUG)
    pages = new.post("", "token", token=TOKEN).text + new.post("", "token", token=f" {TOKEN}\n", currency="USD").text
    assert "accepted the token" in pages and TOKEN not in pages + database() + caplog.text


def test_a_wrong_token_and_an_outage_say_what_to_do_and_save_nothing(new, settings):
    assert "Make a new one there" in new.post("", "token", token="wrong-token", currency="USD").text
    assert "Copy the whole token" in new.post("", "token", token="tøken with spaces", currency="USD").text
    settings.PROLIFIC_API_URL = "http://127.0.0.1:9"
    assert "try again in a few minutes" in new.post("", "token", token=TOKEN, currency="USD").text
    assert not Listing.objects.exists()


def test_a_changed_secret_key_is_named_and_a_new_token_mends_it(lab, settings, owner):
    settings.SECRET_KEY = "another"
    lab.client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    assert "secret key has changed" in lab.sync() and "secret key has changed" in lab.get().text
    lab.post("", "token", token=TOKEN, currency="USD")
    assert lab.sync() == ""


def test_no_draft_is_made_in_the_wrong_currency_or_twice(new, prolific):
    draft = {"description": "A study.", "places": 5}
    new.post("", "token", token=TOKEN, currency="GBP")
    assert new.post("", "draft", **draft).text.count("pays in GBP") == 1 and not prolific.studies
    new.post("", "token", token=TOKEN, currency="USD")
    prolific.fail("POST .*/studies/", 502, after_acting=True)
    prolific.fail("GET .*/projects/.*/studies/", 502, times=2)
    assert "link it by its ID" in new.post("", "draft", **draft).text
    new.post("", "link", study=f"/workspaces/{'a' * 24}/studies/{next(iter(prolific.studies))}")
    new.post("", "draft", **draft)
    assert len(prolific.studies) == 1 and listings.listing_of(new.study).places == 5


def test_a_reading_under_way_does_not_undo_the_linking_of_another_study(lab, prolific, monkeypatch):
    refresh, other = listings.refresh, "b" * 24
    prolific.start()
    prolific.studies[other] = next(iter(prolific.studies.values())) | {"id": other}
    monkeypatch.setattr(listings, "refresh", lambda *args: listings.link(lab.study, other) or refresh(*args))
    assert lab.sync() == ""
    assert Listing.objects.get().remote_id == other and not lab.study.submissions.exists()


def test_publishing_needs_the_total_that_was_shown_and_pausing_follows(owner, prolific):
    ending = {"title": "Not eligible", "action": "screen_out"}
    flow = [{"screen": "age", "title": "Hello", "end_if": [{"when": "1 == 2", "ending": "ineligible"}]}]
    lab = Lab(
        owner,
        small_protocol(flow=flow, incentives={}, endings={"ineligible": ending}),
    )
    lab.study.state = "open"
    lab.study.save()
    lab.post("", "token", token=TOKEN, currency="USD")
    lab.post("", "draft", description="A study.", places=10, screen_out_pay="0.14", slots=5)
    (remote,) = prolific.studies.values()
    assert remote["completion_codes"][-1]["actions"] == [
        {"action": "FIXED_SCREEN_OUT_PAYMENT", "fixed_screen_out_reward": 14, "slots": 5}
    ]
    remote["reward"] = 1500
    assert "have changed on Prolific" in lab.post("", "publish", rewards="15.00").text
    for action, status in [("publish", "ACTIVE"), ("pause", "PAUSED"), ("resume", "ACTIVE")]:
        lab.post("", action, rewards="150.00")
        assert remote["status"] == status


def test_a_refusal_to_publish_gives_its_reason_once(owner, prolific):
    lab = Lab(owner, small_protocol())
    lab.post("", "token", token=TOKEN, currency="USD")
    assert lab.post("", "draft", description="A study.", places=10).text.count("Open it first") == 1
    refused = lab.post("", "publish", rewards=str(lab.study.protocol.reward * 10)).text
    assert "Nothing was changed on Prolific" in refused and refused.count("Open it first") == 1
    assert lab.get().text.count("Open it first") == 1


@pytest.mark.parametrize("size", [20, 21])
def test_every_page_of_submissions_is_read(lab, prolific, size):
    for _ in range(size):
        prolific.start(status="TIMED-OUT")
    assert lab.sync() == "" and lab.study.submissions.filter(status="timed_out").count() == size
    assert "203.0.113.9" not in database()


@pytest.mark.parametrize("status", ["RETURNED", "TIMED-OUT", "REJECTED"])
def test_leaving_on_prolific_frees_the_place(lab, status):
    lab.study.places = 1
    lab.study.save()
    leaver = lab.person(status, until="first").participant
    assert "study is full" in Person(link(lab.study)).html
    before = lab.study.participants.get().updated_at
    lab.sync()
    after = lab.study.participants.get().updated_at
    lab.sync()
    assert before < after == lab.study.participants.get().updated_at
    assert consenting(lab.study).row.status == "active"
    take(leaver)
    assert lab.study.participants.included().exists() == (status == "TIMED-OUT")


def test_an_arrival_never_asks_prolific_and_is_verified_afterwards(lab, prolific):
    asked, honest = len(prolific.requests), prolific.start()
    child = prolific.start(study="c" * 24, parent=honest.study)
    elsewhere = prolific.start(study="d" * 24)
    for submission in (honest, child):
        consenting(lab.study, person=submission.person, submission=submission.id)
    cheats = [
        consenting(lab.study, submission=honest.id),
        consenting(lab.study, person=elsewhere.person, submission=elsewhere.id),
        consenting(lab.study),
    ]
    assert len(prolific.requests) == asked
    prolific.fail("GET", 502, times=3)
    assert "having trouble" in lab.sync() and not Flag.objects.filter(name="unverified_arrival").exists()
    lab.sync()
    flagged = Flag.objects.filter(name="unverified_arrival")
    assert {each.participant_id for each in flagged} == {each.row.pk for each in cheats}
    assert cheats[0].go_on().row.status == "finished"
    elsewhere.study = honest.study
    lab.sync()
    assert flagged.all().count() == 2 and not flagged.filter(participant=cheats[1].row).exists()


def test_signed_links_are_checked_here_and_only_a_proven_forgery_is_refused(new, prolific):
    key, other = (rsa.generate_private_key(65537, 2048) for _ in range(2))
    prolific.keys = {"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "k"}]}
    prolific.workspaces = {"a" * 24: prolific.workspaces.popitem()[1] | {"id": "a" * 24}}
    new.launch(workspace_id="a" * 24).sync()
    assert next(iter(prolific.studies.values()))["is_external_study_url_secure"]

    def arrive(signer=key, algorithm="RS256", age=0, person=None, workspace="a" * 24, **claims):
        submission, now = prolific.start(), int(time.time()) - age
        url = link(new.study, person or submission.person, submission.id)
        usual = {"iss": "https://www.prolific.com", "iat": now, "exp": now + 120, "aud": f"http://localhost{url}"}
        usual |= {"sub": submission.id, "prolific": {"PROLIFIC_PID": submission.person, "workspace_id": workspace}}
        return Person(f"{url}&prolific_token={jwt.encode(usual | claims, signer, algorithm, {'kid': 'k'})}")

    asked, slow_reader = len(prolific.requests), arrive()
    slow_reader.url = slow_reader.url.partition("&prolific_token")[0]  # By now the token is of no use.
    assert slow_reader.answer().row.identity.is_signed
    doubts = [{"signer": other}, {"age": 200}, {"aud": "http://elsewhere/s/trial/"}, {"iss": "x"}, {"workspace": "b"}]
    for doubt in [*doubts, {"signer": None, "algorithm": "none"}]:
        assert not arrive(**doubt).answer().row.identity.is_signed, doubt
    assert arrive(person="e" * 24).response.status_code == 403
    assert Identity.objects.count() == 7 and len(prolific.requests) == asked
