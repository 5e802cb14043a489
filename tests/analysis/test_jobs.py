import re
import subprocess
import sys
from datetime import timedelta

import pytest
from django.conf import settings
from django.utils import timezone
from filelock import FileLock

from analysis.core import family
from analysis.core.pooling import Scope
from analysis.core.results import Results
from analysis.life_events.family import LifeEvents
from analysis.models import Result
from analysis.reports.person_plot import person_plot
from analysis.results import lookup
from experiments.jobs import runner
from experiments.models import ApiToken, Job
from experiments.spreadsheets.columns import Column
from experiments.studies import lifecycle
from tests import surveys

pytestmark = pytest.mark.usefixtures("no_figures")
ANALYSES = "/api/v1/studies/risks/analyses/"


def fit(data, context):
    people = data.included[["participant"]].assign(beta=0.25, beta_lower=0.125, beta_upper=0.5, beta_label="optimist")
    columns = [Column("beta", "Optimism", "number"), Column("beta_label", "Outlook")]
    return Results([], people, columns, files={"posterior.nc": b"draws"})


@pytest.fixture(autouse=True)
def quick_fit(monkeypatch):
    quick = [stage for stage in LifeEvents.own_stages if not stage.slow]
    monkeypatch.setattr(LifeEvents, "own_stages", (*quick, family.Stage("fit", fit, slow=True)))


def work():
    runner.perform(runner.claim("fits"), lambda share, doing: None)


def token(user):
    return {"Authorization": f"Token {ApiToken.issue(user)}"}


def test_fitted_estimates_lead_the_table_of_people(study, add_people, admin, client):
    add_people(study, 3)
    client.post("/admin/studies/risks/results/start/")
    work()
    assert [name for name, *_ in admin("risks/results/people/").context["headings"]][:2] == ["beta", "n_trials"]


def test_one_click_fits_the_models_for_the_report_and_each_person(study, add_people, admin, client):
    person, *_ = add_people(study, 3)
    page = f"risks/participants/{person.pseudonym}/"
    assert "run the full analysis" in admin(page).text
    for _ in range(2):
        waiting = client.post("/admin/studies/risks/results/start/", {"sensitivity": "on"}, follow=True)
    assert Job.objects.count() == 1
    assert "No job worker is running" in waiting.text
    work()
    findings = admin("risks/results/")
    assert findings.context["result"].provenance["options"] == {"sensitivity": True}
    assert client.get(re.search(r'href="([^"]*posterior.nc[^"]*)"', findings.text)[1]).content == b"draws"
    assert client.get(re.search(r'href="([^"]*)" aria-label="SVG of', findings.text)[1]).content == b"<svg/>"
    shown = admin(page).text
    assert "95% interval 0.125 to 0.500" in shown
    assert "Optimist" in shown
    assert shown.count("<circle") == 20
    add_people(study, 1)
    assert re.search("have changed since.*Optimist", admin(page).text, re.DOTALL)


def test_the_api_starts_follows_and_cancels_an_analysis(study, add_people, client, owner, api):
    add_people(study, 3)
    headers = token(owner)
    started = client.post(ANALYSES, {"seed": 7}, "application/json", headers=headers)
    assert (started.status_code, started.json()["state"], started.json()["has_no_worker"]) == (202, "waiting", True)
    work()
    done = client.get(started["Location"], headers=headers).json()
    assert (done["state"], done["progress"]) == ("done", 1)
    assert api(f"risks/estimates/?result={done['result']}").json()["provenance"]["seed"] == 7
    second = client.post(ANALYSES, headers=headers)
    assert client.delete(second["Location"], headers=headers).json()["state"] == "cancelled"
    assert [job["state"] for job in api("risks/analyses/").json()["results"]] == ["cancelled", "done"]


def test_a_request_that_cannot_work_starts_nothing(study, add_people, client, owner, viewer, outsider):
    def ask(body, user=owner, url=ANALYSES):
        reply = client.post(url, body, "application/json", headers=token(user))
        return f"{reply.status_code} {reply.json()['error']['message']}"

    assert ask({}).startswith("400 The study has no real participants")
    add_people(study, 1)
    assert ask({"sensitive": True}).startswith("400 sensitive: No such field")
    assert ask([1]).startswith("400 Send a JSON object")
    assert (ask({}, viewer)[:3], ask({}, outsider)[:3]) == ("403", "404")
    add_people(lifecycle.create_study(surveys.protocol(), "fruit", by=owner), 1)
    assert "no sensitivity table" in ask({"sensitivity": True}, url=ANALYSES.replace("risks", "fruit"))
    add_people(study, 1, "imported")
    assert ask({}).startswith("409")
    client.force_login(viewer, "django.contrib.auth.backends.ModelBackend")
    assert client.post("/admin/studies/risks/results/start/?pool=true").status_code == 403
    assert not Job.objects.exists()


def test_a_large_study_is_never_computed_in_a_request(study, add_people, api, admin, monkeypatch):
    monkeypatch.setattr(lookup, "MOST_IN_A_REQUEST", 2)
    add_people(study, 3)
    assert "on their way" in admin("risks/results/").text
    assert (api("risks/estimates/").status_code, Job.objects.count(), Result.objects.count()) == (429, 1, 0)
    work()
    add_people(study, 1)
    assert api("risks/estimates/").json()["stale"]
    assert "Updating the results" in admin("risks/results/").text
    work()
    assert api("risks/estimates/").json()["provenance"]["n_included"] == 4


def test_results_wait_half_a_minute_during_a_launch_and_for_another_request(study, add_people):
    add_people(study, 2)
    lookup.current(study, Scope())
    (newcomer,) = add_people(study, 1, drop_out=1)
    study.participants.filter(pk=newcomer.pk).update(expires_at=timezone.now() + timedelta(hours=1))
    add_people(study, 1)
    assert lookup.current(study, Scope()).stale
    Result.objects.update(computed_at=timezone.now() - timedelta(seconds=31))
    with FileLock(settings.DATA_DIR / "results.lock"):
        assert lookup.current(study, Scope()).stale
    assert not lookup.current(study, Scope()).stale


def test_the_plot_puts_agreement_on_the_diagonal():
    trials = [{"p": -40.0, "o": -40.0}, {"p": 0.0, "o": 20.0}, {"p": None, "o": 90.0}]
    plot = person_plot(trials, [family.Prediction("absent", "o", ""), family.Prediction("p", "o", "")])
    assert [tick["text"] for tick in plot["ticks"]] == ["−40", "−20", "0", "20", "40"]
    assert [(point["x"], point["y"]) for point in plot["points"]] == [("52.0", "230.0"), ("162.0", "65.0")]


def test_the_pages_import_no_numeric_library():
    script = (
        "import sys, django; django.setup(); import credence.urls, analysis.admin.participant;"
        "print(*{'numpy', 'pandas'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
