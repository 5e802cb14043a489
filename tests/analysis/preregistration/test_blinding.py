import io
import zipfile

import pytest
from django.core.management import CommandError
from django.urls import get_resolver

from analysis.archive import store
from analysis.core.pooling import Scope
from analysis.results.computation import compute
from analysis.results.jobs import ANALYSIS, start_analysis
from experiments.exports.tables import TABLES
from experiments.jobs import runner
from experiments.studies import lifecycle
from tests.taking_part import consenting
from tests.test_routes import walk

SECRET = "73.4197"
API, JSON = "/api/v1/studies/small/", "application/json"


@pytest.fixture
def person(study):
    return consenting(study).go_on(guess=SECRET).row


def readable(response):
    content = response.getvalue()
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            content = b"".join(map(zipped.read, zipped.namelist()))
    return content.decode(errors="replace")


def doors(site, known, result, among=None):
    """The names of the study's routes that show the answer, or a mean of it, however they are asked."""
    asked = [({}, {}), ({}, {"result": result, "data": "live"})]
    asked += [({"table": table}, {}) for table in TABLES] + [({}, {"table": table}) for table in TABLES]
    asked += [({"name": name}, {}) for name in ("report.html", "estimates.csv")]
    found = set()
    for route in (each for each in walk(get_resolver().url_patterns) if "slug" in each.arguments):
        if among and route.name not in among:
            continue
        takes_table = route.name == "panel:download"
        for arguments, query in asked:
            fits = arguments.keys() <= set(route.arguments) and ("table" in query) == takes_table
            # Only the analysis app knows of stored results.
            if fits and ("result" not in query or route.view.__module__.startswith("analysis")):
                response = site.get(route.url(known | arguments), query)
                assert response.status_code < 500, route
                # Pages round to four figures.
                if any(shown in readable(response) for shown in (SECRET, "73.42", ">73.4<")):
                    found.add(route.name)
                    break
    return found


def test_no_route_shows_an_answer_or_a_result_while_blind(study, person, lock, site):
    known = {"slug": "small", "pseudonym": person.pseudonym, "number": 3, "extension": "csv", "table": "wide"}
    known["name"] = "participants.csv"
    known["id"] = store.run(study, lambda share, doing: None, {}, free_text=False)
    result = compute(study, Scope()).result.pk
    usual = {
        *("analysis:results", "analysis:people", "analysis:file", "panel:participant", "panel:screen"),
        *("panel:download", "api-estimates", "api-results", "api-result-file", "api-export", "api-answers"),
        *("api-participants", "api-participant", "analysis:archive_file"),
    }
    assert doors(site, known, result, usual) == usual  # The control: the walk finds them while nothing is hidden.
    lock(study)
    assert doors(site, known, result) == set()
    assert site.get(f"{API}preregistration/").json()["deviations"] == []


def test_commands_and_jobs_are_blind_too(study, person, lock, site, command, tmp_path):
    waiting = start_analysis(study, Scope(), by=None)
    lock(study)
    for name in ("analyze", "export", "archive"):
        with pytest.raises(CommandError, match="hidden until it closes"):
            command(name, "small", "--out", tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())
    refused = site.post(f"{API}analyses/")
    assert (refused.status_code, refused.json()["error"]["code"]) == (403, "blinded")
    runner.perform(runner.claim(ANALYSIS.queue), lambda share, doing: None)
    waiting.refresh_from_db()
    assert waiting.state == "failed" and not study.results.exists()


def test_counts_review_and_simulated_data_stay_visible(study, person, lock, site, add_people):
    lock(study)
    add_people(study, 2, kind="simulated")
    pages = ("", "monitor/", "participants/", f"participants/{person.pseudonym}/", "data/", "results/")
    assert {site.get(f"/admin/studies/small/{page}").status_code for page in pages} == {200}
    (row,) = site.get(f"{API}participants/").json()["results"]
    assert (row["status"], row["included"]) == ("finished", True) and "same" not in row
    assert site.get(f"{API}export/codebook.csv").status_code == 200
    assert site.get(f"{API}estimates/?data=simulated").json()["provenance"]["n_included"] == 2
    assert site.get(f"{API}answers/?data=simulated").json()["results"]
    assert site.get(f"{API}preregistration/").json()["deviations"] == []


def test_answers_can_be_backed_up_as_an_early_look(study, person, lock, site, as_user, viewer, command, tmp_path):
    lock(study)
    urls = [f"{API}answers/?early_look=true", "/admin/studies/small/data/download/?table=participants&early_look=on"]
    assert [as_user(viewer).get(url).status_code for url in urls] == [403, 403]
    assert all(SECRET in readable(site.get(url)) for url in urls * 2)
    command("export", "small", "--early-look", "--out", tmp_path / "wide.csv")
    assert SECRET in (tmp_path / "wide.csv").read_text()
    now = site.get(f"{API}preregistration/").json()
    assert now["blind"] and [(each["by"], each["what"]) for each in now["deviations"]] == [
        (by, f"Downloaded answers ({table}) while blind, with 1 included.")
        for by, table in (("owner", "answers"), ("owner", "participants"), ("", "wide"))
    ]


def test_the_blind_follows_the_studys_life(study, person, lock, site, command):
    def sees():
        return site.get(f"{API}estimates/").status_code == 200

    lock(study)
    lifecycle.move(study, "pause")
    assert not sees()
    assert site.post(f"{API}preregistration/unblind/", {"reason": " "}, JSON).status_code == 400
    site.post("/admin/studies/small/preregistration/unblind/", {"reason": "A safety check."})
    assert sees()
    with pytest.raises(CommandError, match="Nothing is hidden"):
        command("unblind", "small", "--reason", "Again.")
    lifecycle.move(study, "close")
    assert sees()
    lifecycle.move(study, "open")
    assert not sees()
    unblinded, reopened = site.get(f"{API}preregistration/").json()["deviations"]
    assert (unblinded["by"], reopened["kind"]) == ("owner", "reopening")
    assert unblinded["what"] == "Unblinded the study, with 1 included. Reason: A safety check."
    lifecycle.move(study, "close")
    assert sees()
