"""With a job worker running, no web thread reads, checks or stores a large file."""

import pytest
from django.core import serializers
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from experiments import jobs
from experiments.api import imports
from experiments.datasets import import_jobs
from experiments.jobs import runner
from experiments.models import ApiToken, Job, Upload
from tests.downloads import asking

PEOPLE = import_jobs.SMALL_UNDO + 1
TABLE = "\n".join(["id,x,IPAddress", *(f"p{number},7,192.0.2.9" for number in range(PEOPLE))])
API, ADMIN = "/api/v1/studies/asking/", "/admin/studies/asking/data/import/"


@pytest.fixture
def asked(owner):
    study = asking({"name": "x", "type": "number", "label": "X"})
    study.memberships.create(user=owner, role="owner")
    runner.pulse(jobs.IMPORTS)
    return study


@pytest.fixture
def api(owner, monkeypatch):
    monkeypatch.setattr(imports, "time", type("Clock", (), {"monotonic": lambda: 0, "sleep": lambda _: work()}))
    return Client(headers={"Authorization": f"Token {ApiToken.issue(owner)}"})


@pytest.fixture
def panel(owner, client):
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    return client


def work():
    shares = []
    runner.perform(runner.claim(jobs.IMPORTS), lambda share, _: shares.append(share))
    assert shares == sorted(shares)
    return shares


def file(table=TABLE):
    return {"file": SimpleUploadedFile("f.csv", table.encode())}


def test_each_heavy_step_of_the_admin_is_a_job(asked, panel):
    page = panel.post(ADMIN, file(), follow=True)
    assert "Reading the file" in page.text and b"192.0.2.9" not in bytes(Upload.objects.get().sealed)
    work()
    assert not Upload.objects.get().sealed
    address = page.request["PATH_INFO"].replace("columns", "preview")
    assert "Preparing the preview" in panel.get(address).text
    work()
    seen = panel.get(address).context["seen"]
    for _ in range(2):
        assert "Importing:" in panel.post(address, {"seen": seen}, follow=True).text
    assert not asked.participants.exists() and len(set(work())) > 10
    assert f"Imported {PEOPLE} people" in panel.get(address, follow=True).text

    assert "Undo import 1?" in panel.get(f"{ADMIN}undo/1/").text
    assert "Undoing an import" in panel.post(f"{ADMIN}undo/1/", follow=True).text
    work()
    assert not asked.participants.exists() and "already undone" in panel.post(f"{ADMIN}undo/1/", follow=True).text


@pytest.mark.parametrize(
    "change", [lambda: Upload.objects.update(column_map='{"batch": "b"}'), Upload.objects.all().delete]
)
def test_a_waiting_import_stores_nobody_once_its_upload_has_changed(asked, panel, change):
    address = panel.post(ADMIN, file(), follow=True).request["PATH_INFO"].replace("columns", "preview")
    for _ in range(2):
        work()
        page = panel.get(address)
    panel.post(address, {"seen": page.context["seen"]})
    change()
    work()
    assert not asked.participants.exists()


def test_the_api_waits_for_the_job_and_answers_as_it_does_for_a_small_file(asked, api):
    refused = api.post(f"{API}imports/", file(f"{TABLE}\nlast,telltale,"))
    assert refused.status_code == 400 and "telltale" in refused.text
    assert "telltale" not in serializers.serialize("json", Job.objects.all())
    done = api.post(f"{API}imports/", file())
    assert (done.status_code, done.json()["people"], done.json()["number"]) == (200, PEOPLE, 1)
    assert jobs.jobs_of(asked, import_jobs.WHOLE).count() == 2 and not Upload.objects.exists()

    watermark = api.get(f"{API}participants/").json()["watermark"]
    assert api.delete(f"{API}imports/1/").json()["undone_at"] and not asked.participants.exists()
    assert [each["by"] for each in api.get(f"{API}imports/").json()["results"]] == ["owner"]
    assert "Fetch everything again" in api.get(f"{API}participants/", {"changed_since": watermark}).text


def test_an_import_in_the_background_is_followed_by_its_sender_alone(asked, api, admin_user):
    started = api.post(f"{API}imports/", file() | {"background": "true", "dry_run": "true"})
    assert (started.status_code, started.json()["state"]) == (202, "waiting")
    work()
    assert api.get(started["Location"]).json()["result"]["people"] == PEOPLE and not asked.participants.exists()
    other = Client(headers={"Authorization": f"Token {ApiToken.issue(admin_user)}"})
    assert other.get(started["Location"]).status_code == 404
