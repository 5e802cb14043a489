import hashlib
import json
import os
import re
import subprocess
import sys
import zipfile

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from analysis.archive import reproducing
from analysis.archive import store as archives
from analysis.archive.restoration import restore
from analysis.census import Census
from analysis.core.dataset import no_progress
from analysis.core.pipeline import analyze
from analysis.core.pooling import Scope
from analysis.reports.tables import as_csv
from analysis.results.stored_dataset import load_dataset
from experiments.datasets.importing import plan_import, store
from experiments.errors import CredenceError
from experiments.exports.tables import TABLES
from experiments.models import ApiToken, Bonus, Demographics, Job, Listing, Participant, Study
from experiments.participation.erasure import erase
from experiments.participation.simulation import simulate
from experiments.protocol.loader import built_in, parse_protocol
from experiments.studies import deletion, lifecycle
from tests import surveys
from tests.downloads import asking
from tests.surveys import file, read_csv

PEOPLE, STUDY = "records/people.jsonl", "records/study.json"


def contents(path):
    with zipfile.ZipFile(path) as zipped:
        return {name.partition("/")[2]: zipped.read(name) for name in zipped.namelist()}


def zipped_again(path, files, *, new_digests=False):
    if new_digests:
        manifest = json.loads(files["manifest.json"])
        manifest["files"] = {name: hashlib.sha256(files[name]).hexdigest() for name in manifest["files"]}
        files = files | {"manifest.json": json.dumps(manifest)}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return path


def test_it_follows_psych_ds_and_holds_no_secret_or_free_text(survey, make, no_figures):
    files = contents(make(survey))
    described = json.loads(files["dataset_description.json"])
    assert described["@type"] == "Dataset" and described["name"] and described["description"]
    tables = [name for name in files if name.startswith("data/")]
    assert len(tables) == 4
    for name in tables:
        assert re.fullmatch(r"data/([a-z]+-[a-zA-Z0-9]+)(_[a-z]+-[a-zA-Z0-9]+)*_data\.csv", name)
        header = files[name].decode().splitlines()[0].split(",")
        assert set(header) <= {each["name"] for each in described["variableMeasured"]}
    secrets = [
        *("Zo", "-2,5", survey.salt, '"owner"'),
        *survey.codes.values_list("code", flat=True),
        *survey.participants.values_list("token", flat=True),
        *(each for row in survey.identities.values_list("person_id", "submission_id") for each in row),
    ]
    assert not [(name, secret) for name in files for secret in secrets if secret.encode() in files[name]]
    assert [row["comment"] for row in read_csv(files["data/description-wide_data.csv"])][2:4] == ["[left out]", ""]
    for version in survey.versions.all():
        assert parse_protocol(files[f"materials/protocol-version-{version.number}.yaml"]).hash == version.hash
    assert (
        "6 people consented to take part online. We left out 3: 1 who had not yet finished, 1 by an exclusion rule "
        "(manual) and 1 who withdrew their answers. The analysed sample was 3 people."
    ) in files["documentation/methods.md"].decode()


def test_a_restored_study_exports_what_the_archive_and_the_original_do(survey, make):
    copy = restore(make(survey, "--with-free-text"), slug="copy")
    for table in TABLES:
        assert file(copy, table, "jsonl") == file(survey, table, "jsonl")
    assert copy.state == "closed" and not copy.identities.exists()

    files = contents(path := make(survey))
    copy = restore(path, slug="without-words")
    for table in ("participants", "answers", "trials", "wide"):
        assert read_csv(file(copy, table)) == read_csv(files[f"data/description-{table}_data.csv"])


@pytest.mark.parametrize("flags", [[], ["--with-free-text"]])
def test_the_recruiters_demographics_are_never_archived(survey, make, flags):
    Listing.objects.create(study=survey, demographic_names=["birthplace"])
    Demographics.objects.create(participant=survey.participants.earliest("pk"), values={"birthplace": "Tuvalu"})
    assert b"Tuvalu" in file(survey, "wide")
    files = contents(make(survey, *flags))
    assert not [name for name, content in files.items() if b"Tuvalu" in content or b"birthplace" in content]


def test_importing_a_file_again_after_a_restore_adds_only_new_people(owner, make, no_figures):
    study = lifecycle.create_study(built_in("mock-trial-2"), "trial", by=owner)
    table = b"participant,predicted_affect,observed_affect,belief_before,belief_after,certainty\na,3,4,46,47,6.5"
    store(plan_import(study, table, "trials.csv"))
    plan = plan_import(restore(make(study), slug="copy"), table + b"\nb,5,4,46,47,6.5", "trials.csv")
    assert [person.record.id for person in plan.people] == ["b"]


def test_a_restored_study_knows_people_whose_words_were_left_out_or_erased(owner, make, no_figures):
    study = asking({"name": "x", "type": "number", "label": "X"}, {"name": "why", "type": "text", "label": "Why?"})
    table = b"id,x,why,EndDate\na,1,because,\nb,1,unsure,\nc,2,gone,2024-01-31 14:05"
    store(plan_import(study, table, "f.csv"))
    erase(study.participants.latest("pk"))
    copy = restore(make(study), slug="copy")
    assert not plan_import(copy, table, "f.csv").people
    with pytest.raises(CredenceError, match="since erased or corrected: row 4"):
        plan_import(copy, table.replace(b"2024-01-31 14:05", b""), "f.csv")


def test_imported_scores_are_archived_and_restored(owner, make, no_figures):
    study = lifecycle.create_study(built_in("mock-trial-2"), "trial", by=owner)
    table = b"participant,predicted_affect,observed_affect,belief_before,belief_after,certainty\na,3,4,46,47,6.5"
    store(plan_import(study, table, "trials.csv"))
    (trial,) = read_csv(file(restore(make(study), slug="copy"), "trials"))
    assert (trial["ape"], trial["certainty"]) == ("1", "6.5")


def test_a_restored_study_owes_nothing(survey, make, owner):
    person = survey.participants.earliest("pk")
    promise = {"promise": "Yours", "amount": 2, "currency": "USD", "promised_at": person.started_at}
    for state in ("promised", "owed", "sending", "paid"):
        person.bonuses.create(incentive=state, state=state, **promise)
    copy = restore(make(survey), slug="copy", by=owner)
    assert Bonus.objects.filter(participant__study=copy).count() == 4
    assert not deletion.unsettled_bonuses(copy).exists()


def test_a_mock_trial_with_attrition_reruns_without_a_database_and_restores(owner, make, tmp_path):
    study = lifecycle.create_study(built_in("mock-trial-2"), "trial", by=owner)
    simulate(study, 40, seed=3, drop_out=0.3, failed_checks=0.1)
    with pytest.raises(CommandError, match="add --data simulated"):
        make(study)
    files = contents(path := make(study, "--data", "simulated"))
    silent = [name for name, content in files.items() if b"simulated" not in content.lower()]
    assert all(name.replace(".png", ".svg") not in silent for name in silent)  # A PNG says it in pixels.
    estimates = {row["term"]: row["estimate"] for row in read_csv(files["results/estimates.csv"])}
    assert float(estimates["attrition.share"]) > 0
    for each in (study, restore(path, slug="copy")):
        found = analyze(load_dataset(Census.take(each, Scope("simulated")))[0]).results.estimates_table()
        assert as_csv(found, simulated=True) == files["results/estimates.csv"]

    zipfile.ZipFile(path).extractall(tmp_path)
    folder = tmp_path / "trial-simulated-archive"
    without_django = "import runpy, sys; sys.modules['django'] = None; runpy.run_path('reproduce.py', None, '__main__')"
    ran = subprocess.run(
        [sys.executable, "-c", without_django], cwd=folder, capture_output=True, text=True, env=os.environ
    )
    assert f"All {len(estimates)} estimates equal" in ran.stdout, ran.stderr
    assert (folder / "reproduced/estimates.csv").read_bytes() == files["results/estimates.csv"]


def test_reproducing_names_the_estimates_that_differ(survey, make, tmp_path):
    files = contents(path := make(survey))
    files["results/estimates.csv"] = files["results/estimates.csv"].replace(b"n_participants,3", b"n_participants,4")
    zipfile.ZipFile(zipped_again(path, files, new_digests=True)).extractall(tmp_path / "unpacked")
    with pytest.raises(SystemExit, match=r"1 of \d+ estimates differ: n_participants\."):
        reproducing.main(tmp_path / "unpacked")


def test_a_score_that_needs_free_text_is_never_archived_wrong(survey, make):
    lifecycle.publish(survey, surveys.protocol(("scores:", "scores:\n  echo: {formula: \"comment == 'hi'\"}")))
    surveys.take_part(survey, 9, comment="hi", keep_data="yes", sum="4")
    with pytest.raises(CommandError, match="score echo is computed from typed words"):
        make(survey, "--pool")


def test_bad_archives_are_refused_by_cause_and_leave_nothing(survey, make, tmp_path, no_figures):
    files, bad = contents(path := make(survey)), tmp_path / "bad.zip"
    people = files[PEOPLE].splitlines(keepends=True)

    def edited(name, old, new):
        assert old in files[name]
        return {name: files[name].replace(old, new)}

    def refused(source, cause):
        with pytest.raises(CredenceError, match=cause):
            restore(source, slug="copy")
        assert Study.objects.count() == 1 and Participant.objects.count() == 6

    for change, cause in [
        (edited(PEOPLE, b'"excluded":true', b'"excluded":false'), "people.jsonl has changed"),
        ({"manifest.json": '{"format": 2}'}, "Upgrade Credence"),
        ({"manifest.json": "[]"}, "manifest.json isn't as Credence writes it"),
        ({"../outside": ""}, "point outside"),
        ({"padding": bytes(50_000_000)}, "unpacks to more"),
    ]:
        refused(zipped_again(bad, files | change), cause)
    for change, cause in [
        ({PEOPLE: b"".join(people[:-1])}, "should hold 6 people"),
        ({PEOPLE: b"".join([*people[:-1], people[0]])}, "twice"),
        (edited(PEOPLE, b"-2.5", b"-25"), "Line 4 .* impossible answer to liking"),
        (edited(PEOPLE, b'"kind":"live"', b'"kind":"simulated"'), "a simulated person among real data"),
        (edited(PEOPLE, b'"version":2', b'"version":3'), "no version 3"),
        (edited(PEOPLE, b'"welcome"', b'"nowhere"'), "unknown screen"),
        (edited(PEOPLE, b"[left out]", b"\\u0000"), "Line 1 .* isn't as Credence writes it"),
        (edited(STUDY, b"Two and two", b"Two and six"), "doesn't match its hash"),
    ]:
        refused(zipped_again(bad, files | change, new_digests=True), cause)
    refused(zipped_again(bad, {"notes.txt": "x"}), "isn't a Credence archive")
    refused(zipped_again(bad, {name: files[name] for name in files if name != STUDY}), "no file records/study.json")
    bad.write_bytes(path.read_bytes()[:-100])
    refused(bad, "damaged")
    refused(tmp_path / "absent.zip", "No such file")
    with pytest.raises(CommandError, match=r"Nothing was restored\. The slug fruit is taken"):
        call_command("restore", path)

    as_a_mac_zips = {f"Archive 2/{name}": content for name, content in (files | {"README.md": "Ours"}).items()}
    assert restore(zipped_again(bad, as_a_mac_zips | {"__MACOSX/Archive 2/._manifest.json": ""}), slug="copy")


def finish_job(study):
    job = study.jobs.get(state="waiting")
    Job.objects.filter(pk=job.pk).update(state="done", result=archives.run(study, no_progress, **job.arguments))


def test_the_admin_makes_and_restores_one_and_an_erasure_deletes_it(survey, owner, outsider, client, tmp_path):
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    client.post(page := "/admin/studies/fruit/data/archive/", {"scope": ""})
    finish_job(survey)
    (link,) = re.findall(rf'href="({page}\d+/)"', client.get(page).text)
    (path := tmp_path / "a.zip").write_bytes(client.get(link).getvalue())
    surveys.take_part(survey, 7, screens=2)
    assert "Out of date" in client.get(page).text
    erase(survey.participants.earliest("pk"))
    assert client.get(link).status_code == 404 and not survey.archives.exists()

    client.force_login(outsider, "django.contrib.auth.backends.ModelBackend")
    with path.open("rb") as upload:
        assert "is restored" in client.post("/admin/restore/", {"archive": upload, "slug": "Mine"}, follow=True).text
    assert Study.objects.visible_to(outsider, "owner").get().participants.count() == 6


def test_the_api_makes_one(survey, owner, tmp_path):
    api = Client(headers={"Authorization": f"Token {ApiToken.issue(owner)}"})
    job = api.post("/api/v1/studies/fruit/archives/?free_text=true", content_type="application/json").json()
    assert job["file"] is None and api.get(f"{job['url']}file/").status_code == 404
    finish_job(survey)
    response = api.get(api.get(job["url"]).json()["file"])
    assert "fruit-archive-with-free-text.zip" in response["Content-Disposition"]
    (path := tmp_path / "a.zip").write_bytes(response.getvalue())
    assert read_csv(contents(path)["data/description-wide_data.csv"])[0]["comment"] == "'=I am Zoë 0"
