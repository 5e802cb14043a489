from datetime import timedelta

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.utils import timezone

from analysis.models import Result
from experiments import jobs
from experiments.datasets.importing import plan_import, store
from experiments.errors import CredenceError
from experiments.imports.column_map import ColumnMap
from experiments.models import Bonus, Identity, Job, Participant, Study
from experiments.participation import rulings
from experiments.participation.simulation import simulate
from experiments.studies import deletion, lifecycle
from tests.taking_part import Person, consenting, link, number_screen, open_study, protocol, start_preview

STUDY = "/admin/studies/risks/"
PRIVACY, DELETE = f"{STUDY}settings/privacy/", f"{STUDY}settings/delete/"
ADA = "ada0" * 6


@pytest.fixture
def study(owner):
    about = {"screen": "about", "questions": [{"name": "note", "type": "text", "label": "Anything else?"}]}
    study = lifecycle.create_study(protocol(number_screen("guess"), about), "risks", by=owner)
    lifecycle.move(study, "open")
    return study


@pytest.fixture
def ada(study):
    return consenting(study, person=ADA).go_on(note="telltale").row


def database():
    return str([list(model.objects.values()) for model in apps.get_models()])


def promise(person, state):
    return person.bonuses.create(incentive="x", amount=2, currency="GBP", state=state, promised_at=timezone.now())


def test_erasure_leaves_no_trace_in_any_table_and_keeps_cell_and_status(panel, study, owner, ada):
    other = consenting(study).go_on(note="kept").row
    panel.get(STUDY + "results/")
    assert Result.objects.exists()
    ada.flags.create(name="pasted_text", evidence="Pasted telltale")
    rulings.rule(ada, "manual", excluded=True, reason=f"{ADA} wrote telltale", by=owner)
    job = jobs.enqueue(jobs.Kind("Job", "unused"), study)
    Job.objects.filter(pk=job.pk).update(result={ada.pseudonym: "telltale"})

    asking = panel.post(PRIVACY, {"person": f" {ADA.upper()}@email.prolific.com "})
    assert ada.pseudonym in asking.text and ADA not in asking.text.lower() and "telltale" in database()
    panel.post(PRIVACY + "erase/", {"pseudonym": ada.pseudonym})

    assert "telltale" not in database() and ADA not in database() and not Result.objects.exists()
    after = Participant.objects.get(pk=ada.pk)
    assert (after.erased, after.progress, after.cell, after.exclusion_reason) == (True, "finished", ada.cell, "manual")
    assert Participant.objects.get(pk=other.pk).values["note"] == "kept" and Identity.objects.count() == 1
    assert "already taken part" in Person(link(study, person=ADA)).html
    assert "has been removed" in panel.post(PRIVACY, {"person": ADA}).text


def test_the_id_outlasts_erasure_until_the_bonus_is_paid(study, ada):
    promise(ada, "owed")
    assert "is kept" in deletion.erase_person(study, deletion.find_person(study, ADA))
    assert Bonus.objects.get(state="owed").participant.identity.person_id == ADA and "telltale" not in database()
    Bonus.objects.update(state=Bonus.State.PAID)
    deletion.erase_person(study, deletion.find_person(study, ADA))
    assert ADA not in database() and Bonus.objects.get().amount == 2


@pytest.mark.parametrize("batch", ["", "wave 2"])
def test_imported_people_are_erased_by_their_id_and_not_imported_again(study, batch):
    def bring_in():
        return store(
            plan_import(study, b"id,guess,note\n007,1,telltale\nR_8,2,kept\n", "a.csv", ColumnMap(batch=batch))
        )

    bring_in()
    call_command("erase_person", "risks", "007", "--yes")
    assert not bring_in().people
    assert "telltale" not in database() and deletion.find_person(study, "R_8").get().values["note"] == "kept"


def test_the_command_asks_first_and_never_repeats_an_id(study, ada, monkeypatch):
    with pytest.raises(CommandError, match="Nobody in this study") as refusal:
        call_command("erase_person", "risks", "mistyped", "--yes")
    assert "mistyped" not in str(refusal.value)
    replies = iter([ADA, "no", ADA, "yes"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(replies))
    with pytest.raises(CommandError, match="Nothing was erased"):
        call_command("erase_person", "risks")
    assert "telltale" in database()
    call_command("erase_person", "risks")
    assert "telltale" not in database()


@pytest.mark.parametrize("action", [deletion.remove_recruiter_ids, lambda study: deletion.delete_study(study, "risks")])
def test_ids_and_study_stay_while_anyone_may_need_paying(study, ada, action):
    def refused(why):
        with pytest.raises(CredenceError, match=why):
            action(study)
        assert Identity.objects.count() == 2

    slow, owed = consenting(study).row, promise(ada, "owed")
    promise(slow, "promised")
    refused("is open")
    lifecycle.move(study, "close")
    refused("still taking part: 1")
    Participant.objects.update(expires_at=timezone.now() - timedelta(days=6))
    refused("may yet finish: 1")
    Participant.objects.update(expires_at=timezone.now() - timedelta(days=8))
    for owed.state in ("owed", "sending"):
        owed.save()
        refused("not yet settled: 1")
    owed.state = Bonus.State.PAID
    owed.save()
    action(study)
    assert not Identity.objects.exists()


def test_removing_ids_keeps_answers_and_still_turns_people_away(panel, study, ada):
    lifecycle.move(study, "close")
    assert "Tick the box" in panel.post(PRIVACY + "remove-ids/", follow=True).text and ADA in database()
    panel.post(PRIVACY + "remove-ids/", {"paid": "on"})
    assert ADA not in database() and "telltale" in database()
    lifecycle.move(study, "open")
    assert "already taken part" in Person(link(study, person=ADA)).html


def test_an_id_typed_into_a_reason_is_never_stored(panel, study, ada):
    store(plan_import(study, b"id,guess,note\nW-20417,1,x\n", "a.csv", ColumnMap()))
    reason = f"Same as {ADA.upper()}, W-20417 and x@lab.org; took 12345 ms."
    rulings.rule(ada, "manual", excluded=True, reason=reason, by=study.memberships.get().user)
    assert ada.rulings.get().reason == "Same as [ID], [ID] and [ID]; took 12345 ms."


@pytest.mark.parametrize("everyone", [True, False])
def test_removing_an_id_takes_it_from_older_reasons_too(study, owner, ada, everyone):
    other = consenting(study).go_on().row
    other.rulings.create(rule="manual", excluded=True, reason=f"Lives with {ADA}.", by=owner)
    study.audit("preregistration.unblinded", owner, reason=f"{ADA} complained.", included=2)
    lifecycle.move(study, "close")
    deletion.remove_recruiter_ids(study) if everyone else deletion.erase_person(study, deletion.find_person(study, ADA))
    assert ADA not in database() and "Lives with [ID]." in database() and "[ID] complained." in database()


@pytest.mark.parametrize("has_bonus", [True, False])
def test_nobody_earns_a_bonus_once_their_id_is_gone(db, has_bonus):
    prize = {"prize": {"amount": 1, "promise": "You may win.", "owed_after": "last"}} if has_bonus else {}
    flow = [number_screen("first"), number_screen("last", promises=next(iter(prize), None))]
    study = open_study(protocol(*flow, incentives=prize))
    late = [consenting(study), consenting(study).answer()]
    lifecycle.move(study, "close")
    with pytest.raises(CredenceError, match="still taking part"):
        deletion.remove_recruiter_ids(study)
    assert all('name="_step"' in person.open(person.url).html for person in late)
    Participant.objects.update(expires_at=timezone.now() - deletion.LATE_FINISH)
    before = timezone.now()
    deletion.remove_recruiter_ids(study)
    assert Participant.objects.filter(updated_at__gte=before).count() == 2
    for person in late:
        assert ("can no longer be finished" if has_bonus else "completion code") in person.go_on().html
    assert not Bonus.objects.filter(state="owed").exists() and Participant.objects.last().values["first"] == 40


def test_real_data_is_deleted_only_by_typing_the_slug(panel, study, ada):
    lifecycle.move(study, "close")
    panel.get(STUDY + "results/")
    assert "1 real person" in panel.get(DELETE).text
    for form in ({}, {"slug": "risk"}):
        assert "type its link name" in panel.post(DELETE, form, follow=True).text
    panel.post(DELETE, {"slug": "risks"})
    assert not Study.objects.exists() and "telltale" not in database() and ADA not in database()


def test_a_study_with_only_test_data_goes_at_once(panel, study):
    simulate(study, 2, seed=1)
    panel.post(DELETE)
    assert not Study.objects.exists()


def test_clearing_test_data_takes_its_results_and_spares_real_people(panel, study, ada):
    simulate(study, 3, seed=1)
    start_preview(study, "")
    for data in ("real", "simulated"):
        panel.get(STUDY + "results/", {"data": data})
    assert Result.objects.count() == 2
    for kind in ("live", "simulated", "preview"):
        panel.post(DELETE + "test-data/", {"kind": kind})
    assert Participant.objects.get() == ada and Result.objects.get().data == "real"
