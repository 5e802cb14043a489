import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.test import Client

from experiments.api import limits
from experiments.models import ApiToken, ApiUsage
from experiments.participation.simulation import simulate
from experiments.protocol.loader import parse_protocol

STUDY = "/api/v1/studies/fruit/"


def send(api, table=b"id,feeling\n1,2\n1,2\n2,High", **fields):
    files = {"file": SimpleUploadedFile("f.csv", table), "map": SimpleUploadedFile("m", b"columns: {mood: feeling}")}
    return api.post(f"{STUDY}imports/", files | fields)


def test_an_import_can_be_tried_first_and_sent_twice(survey, api, owner):
    tried = send(api, dry_run="true").json()
    assert (tried["people"], tried["skipped"]) == (2, [{"row": 3, "reason": "duplicate", "detail": "of row 2"}])
    assert tried["codings"] == [{"name": "mood", "found": "High", "meaning": "5 (High)", "count": 1}]
    assert "No such field" in send(api, dryrun="true").json()["error"]["message"]
    assert "row 2, column “feeling”" in send(api, b"id,feeling\n1,9").json()["error"]["message"]
    assert not survey.participants.exists()
    assert [send(api).json()["people"] for _ in range(2)] == [2, 0]
    assert survey.audit_log.get(action="responses.imported").by == owner


def test_a_version_holds_its_protocol(survey, api):
    (listed,) = api.get(f"{STUDY}versions/").json()["results"]
    version = api.get(f"{STUDY}versions/1/").json()
    assert parse_protocol(json.dumps(version.pop("protocol"))).hash == survey.protocol.hash == listed["hash"]
    assert version == listed and api.get(f"{STUDY}versions/2/").status_code == 404


def test_figures_and_later_pages_stay_with_one_result(study, api, monkeypatch):
    drawn = {"svg": b"<svg/>", "png": b"PNG"}
    monkeypatch.setattr(
        "analysis.reports.figures.render_figure",
        lambda figure, **_: {f"figure-{figure.name}.{kind}": content for kind, content in drawn.items()},
    )
    simulate(study, 8, seed=1, drop_out=0, failed_checks=0)
    figure, *_ = api.get("/api/v1/studies/risks/figures/?data=simulated").json()["results"]
    assert {kind: api.get(figure[kind]).content for kind in drawn} == drawn
    first = api.get("/api/v1/studies/risks/results/?data=simulated&page_size=5").json()
    simulate(study, 2, seed=2, drop_out=0, failed_checks=0)
    second = api.get(first["next"]).json()
    assert (second["result"], second["stale"], len(second["results"])) == (first["result"], True, 3)


def test_the_limit_counts_an_account_across_its_tokens_and_nobody_else(
    survey, api, owner, outsider, client, monkeypatch
):
    monkeypatch.setattr(limits, "CALLS_PER_MINUTE", 2)
    monkeypatch.setattr(limits, "time", type("Clock", (), {"time": lambda: 6015}))
    again, other = (Client(headers={"Authorization": f"Token {ApiToken.issue(each)}"}) for each in (owner, outsider))
    assert [client.get(STUDY).status_code for _ in range(3)] == [401] * 3 and not ApiUsage.objects.exists()
    assert [each.get(STUDY).status_code for each in (api, again, api)] == [200, 200, 429]
    assert (again.get(STUDY)["Retry-After"], other.get("/api/v1/studies/").status_code) == ("45", 200)
    limits.time.time = lambda: 6060
    assert [api.get(STUDY).status_code for _ in range(3)] == [200, 200, 429]


@pytest.mark.parametrize(
    ("error", "status", "code"), [(KeyError, 500, "server_error"), (OperationalError, 503, "unavailable")]
)
def test_our_own_failures_have_the_one_shape_and_give_nothing_away(survey, api, monkeypatch, error, status, code):
    def fail(_):
        raise error("inner detail")

    monkeypatch.setattr("experiments.api.studies._described", fail)
    api.raise_request_exception = False
    response = api.get(STUDY)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert "inner detail" not in response.text


def test_a_signed_in_researcher_can_read_of_every_address(api, owner, client):
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    schema, page = client.get("/admin/api/openapi.json").json(), client.get("/admin/api/").text
    assert schema == api.get("/api/v1/schema/").json()
    assert all(f"<code>{path.removeprefix('/api/v1/')}</code>" in page for path in schema["paths"])
    assert "changed_since" in page and "results[].exclusion_reason" in page
