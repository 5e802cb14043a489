"""Erasing and removing IDs leaves nobody unreviewed or unpaid."""

import pytest

from experiments.errors import CredenceError
from experiments.studies import deletion, lifecycle
from tests.experiments.recruiting.lab import Lab, database, small_protocol, take
from tests.experiments.recruiting.stand_in import TOKEN

PRIVACY = "/admin/studies/trial/settings/privacy/"
ADA = ("a" * 24, "1" * 24)


def plain_protocol():
    return small_protocol(flow=[{"screen": "hello", "title": "Hello"}], incentives={}, deception=False)


@pytest.fixture
def plain(owner, prolific):
    return Lab(owner, plain_protocol(), prolific).launch()


def erase(lab, person_id, **options):
    return deletion.erase_person(lab.study, deletion.find_person(lab.study, person_id), **options)


@pytest.mark.parametrize("remove", [deletion.remove_recruiter_ids, lambda study: deletion.delete_study(study, "trial")])
def test_nothing_is_removed_until_a_fresh_reading_shows_the_study_to_be_over(plain, prolific, remove):
    def refused(words):
        with pytest.raises(CredenceError, match=words):
            remove(plain.study)
        assert plain.study.identities.exists() and plain.get().context["listing"].is_connected

    person = plain.person()
    plain.move("close")
    prolific.remote["status"] = "ACTIVE"
    refused("live on Prolific")
    prolific.remote["status"] = "COMPLETED"
    refused("not yet reviewed: 1")
    person.status = "APPROVED"
    prolific.fail("GET", 502, times=2)
    refused("couldn't confirm")
    remove(plain.study)
    assert person.person not in database()


def test_a_study_that_nobody_has_taken_is_not_deleted_while_it_is_live_there(plain):
    with pytest.raises(CredenceError, match="live on Prolific"):
        deletion.delete_study(plain.study)


def test_the_tokens_deletion_is_announced_and_ids_that_come_back_can_be_removed(plain, prolific):
    plain.person("APPROVED")
    stray = prolific.start(status="RETURNED")
    plain.post("", "stop")
    plain.move("close")
    for _ in range(2):
        plain.sync()
        assert stray.id in database() and "token is deleted too" in plain.client.get(PRIVACY).text
        assert "token is deleted here" in plain.client.post(f"{PRIVACY}remove-ids/", {"paid": "on"}, follow=True).text
        assert stray.id not in database()
        plain.post("", "token", token=TOKEN, currency="USD")


def test_someone_who_returned_holds_nothing_up(lab):
    lab.person("RETURNED", until="guess")
    lab.post("", "stop")
    lab.work()
    lab.post("debriefs", "sent", people=lab.get("debriefs").context["keys"])
    lifecycle.move(lab.study, "close")
    assert deletion.remove_recruiter_ids(lab.study) == 1 and lab.states() == {"lapsed": 1}


@pytest.mark.parametrize("was_read", [False, True])
def test_an_erased_person_is_reviewed_before_their_id_goes(plain, was_read):
    person = plain.person()
    if was_read:
        plain.sync()
    assert "ID is kept" in erase(plain, person.person)
    plain.sync()
    plain.decide("approve")
    assert plain.work() == plain.sync() == "" and person.status == "APPROVED"
    assert erase(plain, person.person).endswith("recruiter ID are gone.") and person.person not in database()


def test_erasing_someone_in_progress_ends_their_promise(lab):
    erase(lab, lab.person("ACTIVE", until="guess").person)
    assert lab.states() == {"lapsed": 1}


def test_where_no_status_is_known_the_id_is_kept_unless_the_owner_says_otherwise(owner):
    lab = Lab(owner, plain_protocol()).open()
    ada = take(lab.enrol(*ADA))
    assert 'name="keep_id" checked' in lab.client.post(PRIVACY, {"person": ADA[0]}).text
    lab.client.post(f"{PRIVACY}erase/", {"pseudonym": ada.pseudonym, "keep_id": "on"})
    assert lab.post("review", "", all="approve").context["ids"] == ADA[0]
    assert "do so on the recruiter" in erase(lab, ADA[0]) and ADA[0] not in database()
    page = lab.get("review")
    assert ada.pseudonym in page.text and "Erased along with their ID" in page.text and not page.context["can_tick"]
