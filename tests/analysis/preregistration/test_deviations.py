import hashlib
import json
import zipfile

from analysis.archive.restoration import restore
from analysis.census import Census
from analysis.core.pooling import Scope
from analysis.preregistration.deviations import deviations
from experiments.models import Preregistration
from experiments.participation import rulings
from experiments.privacy import blinding
from experiments.studies import deletion, lifecycle
from tests.taking_part import consenting, number_screen, protocol

API, JSON = "/api/v1/studies/small/", "application/json"


def listed(study):
    return [(each.kind, each.what) for each in deviations(Preregistration.locked_for(study))]


def test_a_study_that_keeps_to_its_plan_has_none(owner, lock, site):
    rule = {"rule": "wild", "when": "guess > 90"}
    study = lifecycle.create_study(protocol(exclusions=[rule]), "small", by=owner)
    lock(study, target=2)
    lifecycle.move(study, "open")
    for guess in ("95", "10", "20"):
        consenting(study).go_on(guess=guess)
    lifecycle.move(study, "close")
    report = site.get(f"{API}results/files/report.html").text
    assert "show no deviation" in report and "use the locked settings" in report
    assert listed(study) == []


def test_each_change_is_read_from_the_records(study, lock, site, owner, add_people, command, tmp_path):
    first, second, third, *_ = add_people(study, 5)
    rulings.rule(first, "manual", excluded=True, reason="Before the lock.", by=owner)
    lock(study, target=2)
    rulings.rule(add_people(study, 1, kind="simulated")[0], "manual", excluded=True, reason="A test.", by=owner)
    site.post("/admin/studies/small/settings/", {"form": "settings", "name": "Renamed", "places": "9"})
    rulings.rule(first, "manual", excluded=False, reason=f"{'ab12' * 6} wrote from a@b.org", by=owner)
    rulings.rule(second, "manual", excluded=True, reason="Odd.", by=owner)
    deletion.erase_person(study, study.participants.filter(pk=second.pk), by=owner)
    study.participants.filter(pk=third.pk).update(recruiter_status="rejected")
    (tmp_path / "more.csv").write_text("participant,guess,again\nx,1,2\n")
    command("import_responses", "small", tmp_path / "more.csv")
    stricter = study.protocol.model_dump(mode="json") | {"exclusions": [{"rule": "wild", "when": "guess > 90"}]}
    lifecycle.publish(study, protocol(**stricter))
    assert listed(study) == [
        ("places", "Changed the places from 2 to 9."),
        ("reversal", f"Reversed the rule “manual” for {first.pseudonym}. Reason: [ID] wrote from [ID]"),
        ("exclusion", f"Excluded {second.pseudonym} by hand. Reason: Details were erased."),
        ("erasure", f"Erased the answers of {second.pseudonym}."),
        ("import", "Imported responses: 1 in all."),
        ("version", "Published version 2: Exclusion rule “wild” added."),
        ("exclusion", "Left out because their submission was rejected, and by no rule: 1."),
        ("sample", "The sample is 4, which is 2 over the target of 2."),
    ]


def test_a_stored_report_lists_later_deviations(study, lock, site, add_people):
    lock(study)
    add_people(study, 2)
    lifecycle.move(study, "close")
    result = site.get(f"{API}estimates/").json()["result"]
    lifecycle.publish(study, protocol(number_screen("changed")))
    for url in (f"{API}results/files/report.html", "/admin/studies/small/results/"):
        assert "Published version 2" in (page := site.get(url).text) and "1 under the target of 3" in page
    assert study.results.get().pk == result


def test_locked_settings_are_the_defaults_and_others_are_deviations(study, lock, site, add_people, command, tmp_path):
    add_people(study, 3)
    add_people(study, 2, kind="imported")
    lock(study, data="live", seed=77)
    lifecycle.move(study, "close")
    command("analyze", "small", "--out", tmp_path)
    by_command = json.loads((tmp_path / "provenance.json").read_text())
    assert "use the locked settings" in (tmp_path / "report.html").read_text()
    study.results.all().delete()
    for provenance in (by_command, site.get(f"{API}estimates/").json()["provenance"]):
        assert (provenance["seed"], provenance["n_included"]) == (77, 3)
    assert site.post(f"{API}analyses/").json()["arguments"] == {"scope": {"data": "live"}, "seed": 77, "options": {}}
    assert "the preregistered sample" in site.get("/admin/studies/small/results/?data=real").text
    assert listed(study) == []

    command("analyze", "small", "--out", tmp_path, "--seed", 5)
    assert "do not use the locked settings: seed 5, in place of 77" in (tmp_path / "report.html").read_text()
    assert site.get(f"{API}estimates/").json()["provenance"]["seed"] == 77
    assert site.get(f"{API}estimates/?pool=true").json()["provenance"]["n_included"] == 5
    study.results.all().delete()
    (_, seed), (_, scope) = listed(study)
    assert "seed 5" in seed and "pooled whatever their differences, in place of only live people" in scope


def test_the_archive_holds_it_and_restoring_keeps_it(study, lock, add_people, owner, command, site, tmp_path):
    plan = lock(study, seed=77)
    rulings.rule(add_people(study, 3)[0], "manual", excluded=True, reason="Said she is Ada.", by=owner)
    blinding.unblind(study, "Curiosity.", by=owner)
    lifecycle.move(study, "close")
    command("archive", "small", "--out", path := tmp_path / "study.zip")
    with zipfile.ZipFile(path) as zipped:
        files = {name.partition("/")[2]: zipped.read(name) for name in zipped.namelist()}
    assert hashlib.sha256(files["preregistration/preregistration.html"]).hexdigest() == plan.hash
    kinds = [each["kind"] for each in json.loads(files["preregistration/deviations.json"])]
    assert kinds == ["exclusion", "unblinding", "sample"]
    assert b"Curiosity." in files["results/report.html"] and b"is Ada" not in b"".join(files.values())
    assert json.loads(files["results/provenance.json"])["seed"] == 77

    restore(path, slug="again", by=owner)
    before, after = (site.get(f"/api/v1/studies/{slug}/preregistration/").json() for slug in ("small", "again"))
    assert [each["kind"] for each in after["deviations"]] == ["exclusion", "unblinding", "restore", "sample"]
    assert after["deviations"][1] == before["deviations"][1] | {"by": ""}
    assert after | {"deviations": []} == before | {"deviations": []}


def test_a_census_reads_the_participants_once(study, add_people, django_assert_num_queries):
    people = add_people(study, 3)
    rulings.rule(people[0], "manual", excluded=True, reason="Odd.")
    with django_assert_num_queries(2):  # The other asks whether the study is blind.
        census = Census.take(study, Scope())
    assert census.included == [(each.pk, "live", study.version_id) for each in people[1:]]
    assert census.others == [(people[0].pk, "finished", "manual", False)]
