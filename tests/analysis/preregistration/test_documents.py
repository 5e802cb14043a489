import hashlib
import json
import re

import pytest
from django.core.management import CommandError

from analysis.preregistration import documents
from experiments.errors import CredenceError
from experiments.models import Preregistration
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle
from tests.taking_part import consenting, number_screen, protocol

TAB, API = "/admin/studies/small/preregistration/", "/api/v1/studies/small/preregistration/"
FORM = {"target": "12", "data": "real", "versions": "alike", "seed": "5", "hypotheses": "H", "analyses": "A"}
JSON = "application/json"


def confirmation(site):
    return {"seen": re.search(r'name="seen" value="(\w+)"', site.get(f"{TAB}lock/").text)[1], "confirm": "on"}


def test_the_downloaded_file_has_the_hash_and_holds_the_protocol(study, site):
    words = "</script><b>Bold</b>\r\nÉté"
    site.post(TAB, FORM | {"other": words})
    site.post(f"{TAB}lock/", confirmation(site))
    locked, file = site.get(API).json(), site.get(f"{TAB}document/").content
    assert hashlib.sha256(file).hexdigest() == locked["hash"]
    assert locked["hash"] in (page := site.get(TAB).text) and "<b>Bold" not in page + file.decode()
    record = json.loads(documents.RECORD.search(file.decode())[1])
    assert hashlib.sha256(record["protocol"].encode()).hexdigest() == study.protocol.hash
    assert (record["plan"]["other"], record["plan"]["seed"]) == ("</script><b>Bold</b>\nÉté", 5)
    assert b"before the study held any real data" in file and b"registry" in file
    study.refresh_from_db()
    assert study.places == 12

    consenting(study).go_on()
    lifecycle.publish(study, protocol(number_screen("other")))
    assert site.get(f"{API}document/").content == file
    assert site.get(API).json()["answers"] == locked["answers"]


def test_it_says_when_real_data_came_first_and_simulated_data_is_none(study, lock, add_people, owner):
    add_people(study, 2, kind="simulated")
    assert not documents.record_of(documents.preregistration_of(study))["had_real_data"]
    consenting(study)
    document = lock(study).document
    assert "after the study held any real data" in document and "1 had begun it here" in document


def test_a_locked_plan_cannot_change_by_any_door(study, lock, site, command):
    plan = lock(study)
    before = Preregistration.objects.values().get()
    site.post(TAB, FORM)
    site.post(f"{TAB}lock/", {"confirm": "on"})
    assert site.patch(API, {"target": 9}, JSON).status_code == 400
    assert site.post(f"{API}lock/", {"confirm": True}, JSON).status_code == 400
    with pytest.raises(CommandError, match="never be changed"):
        command("preregister", "small", "--seed", 2)
    plan.hash = ""
    for attempt in (plan.save, plan.delete):
        with pytest.raises(CredenceError, match="never be changed"):
            attempt()
    assert Preregistration.objects.values().get() == before


def test_locking_takes_an_owner_a_confirmation_and_the_plan_that_was_read(study, site, as_user, outsider, command):
    study.memberships.create(user=outsider, role="editor")
    editor = as_user(outsider)
    assert "target sample" in site.post(f"{API}lock/", {"confirm": True}, JSON).json()["error"]["message"]
    assert editor.patch(API, FORM, JSON).json()["plan"]["target"] == 12
    read = confirmation(site)
    assert editor.post(f"{TAB}lock/", read).status_code == 403
    assert editor.post(f"{API}lock/", {"confirm": True}, JSON).status_code == 403
    assert site.post(f"{API}lock/", {"confirm": False}, JSON).status_code == 400
    site.post(f"{TAB}lock/", read | {"confirm": ""})
    with pytest.raises(CommandError, match="--yes"):
        command("preregister", "small", "--lock")
    editor.patch(API, {"hypotheses": "The opposite."}, JSON)
    assert "changed meanwhile" in site.post(f"{TAB}lock/", read, follow=True).text
    assert not Preregistration.locked_for(study)
    assert site.post(f"{API}lock/", {"confirm": True}, JSON).json()["blind"]


@pytest.mark.parametrize("bad", [{"target": 0}, {"targt": 5}, {"seed": 2**32}, {"sensitivity": True}, {"other": "\0"}])
def test_a_bad_plan_is_refused_by_name(study, site, bad):
    reply = site.patch(API, bad, JSON)
    assert reply.status_code == 400 and next(iter(bad)) in reply.json()["error"]["message"]
    assert not Preregistration.objects.exists()


def test_the_command_locks_only_if_it_can_write_the_file(study, command, tmp_path):
    locked = ("preregister", "small", "--target", 5, "--hypotheses", "H", "--analyses", "A", "--lock", "--yes", "--out")
    with pytest.raises(CommandError, match="is a folder"):
        command(*locked, tmp_path)
    assert "This is a draft" in command("preregister", "small")
    said = command(*locked, tmp_path / "plan.html")
    assert hashlib.sha256((tmp_path / "plan.html").read_bytes()).hexdigest() in said


@pytest.mark.parametrize(
    ("name", "predictions"),
    [
        # The signs are the paper's: the defence's updates point toward innocence.
        ("mock-trial-1", ["ape is above 0"]),
        ("mock-trial-2", ["ape is above 0", "ape_slope.low_noise is above 0", "ape_by_noise is below 0"]),
        ("mock-trial-3", ["ape is above 0", "ape_slope.low_noise is below 0", "ape_by_noise is above 0"]),
        ("mock-trial-4", ["ape.trial1 is above 0", "aligned.ape_slope is above 0"]),
        ("life-events", ["valence_bias lies above 0", "conservatism.alpha lies below 1"]),
    ],
)
def test_each_design_gets_its_own_hypotheses_and_rules(db, name, predictions):
    study = lifecycle.create_study(built_in(name), "built-in")
    answers = [each["generated"] for each in documents.record_of(documents.preregistration_of(study))["answers"]]
    assert len(answers) == 8
    assert all(words in sentence for words, sentence in zip(predictions, answers[1], strict=True))
    assert all(rule.when in " ".join(answers[5]) for rule in study.protocol.exclusions)
