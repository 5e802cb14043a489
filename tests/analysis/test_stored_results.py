import json

import pandas as pd
import pytest
from django.core.management import CommandError
from scipy.stats import ttest_1samp

from analysis.core import family
from analysis.core.dataset import Context
from analysis.core.pooling import PoolingUndecided, Scope
from analysis.core.results import Estimate, Results
from analysis.life_events.family import LifeEvents
from analysis.models import PersonResult, Result, ResultFile
from analysis.results.computation import compute
from analysis.results.lookup import current
from experiments.errors import CredenceError
from experiments.models import ApiToken
from experiments.participation import rulings
from experiments.participation.erasure import erase
from experiments.protocol.loader import as_document, validate
from experiments.studies import lifecycle
from tests import surveys

pytestmark = pytest.mark.usefixtures("no_figures")


def republish(study, old, new):
    source = json.dumps(as_document(study.protocol))
    assert old in source
    lifecycle.publish(study, validate(json.loads(source.replace(old, new))))


def estimates(reply):
    return {row["term"]: row["estimate"] for row in reply.json()["results"]}


def slow_fit(data, context):
    people = data.included[["participant"]].assign(weight=0.5, note="fitted: A note.")
    return Results([Estimate("fit.seed", "The seed", context.seed)], people)


def test_results_are_computed_once_and_follow_the_data(study, add_people, api, admin, django_assert_max_num_queries):
    first, *_ = add_people(study, 4)
    before = api("risks/estimates/").json()
    with django_assert_max_num_queries(10):  # Two are the rate limit's.
        assert api("risks/estimates/").json() == before
    rulings.rule(first, "manual", excluded=True, reason="Asked to be left out")
    after = api("risks/estimates/")
    assert (estimates(after)["n_trials"], after.json()["stale"]) == (60, False)
    assert after.json()["provenance"]["data_hash"] != before["provenance"]["data_hash"]
    assert after.json()["provenance"]["protocol_hash"] == study.protocol.hash
    assert api(f"risks/estimates/?result={before['result']}").json()["stale"]
    assert "These results are stale" in admin(f"risks/results/?result={before['result']}").text
    assert first.pseudonym in admin("risks/results/").text


def test_a_slow_stage_adds_to_the_measures_and_never_runs_in_a_request(study, add_people, api, admin, monkeypatch):
    monkeypatch.setattr(LifeEvents, "own_stages", (LifeEvents.own_stages[1], family.Stage("fit", slow_fit, slow=True)))
    monkeypatch.setattr(LifeEvents, "shared_stages", LifeEvents.shared_stages[-1:])
    add_people(study, 3)
    assert "fit.seed" not in estimates(api("risks/estimates/"))
    shares = []
    compute(study, Scope(), Context(7, lambda share, doing: shares.append(share)))
    assert shares == [0, 1 / 51, 50 / 51, 1]  # The fit has nearly all of the bar.
    assert "note" not in api("risks/estimates/").json()
    add_people(study, 1, drop_out=1)
    assert estimates(reply := api("risks/estimates/"))["fit.seed"] == 7
    assert "the numbers left out have changed" in reply.json()["note"]
    person = api("risks/results/").json()["results"][0]
    assert (person["n_trials"], person["weight"], person["note"]) == (20, 0.5, "fitted: A note.")
    add_people(study, 1)
    assert estimates(api("risks/estimates/"))["n_participants"] == 4
    assert "See the stale fit" in admin("risks/results/").text


def test_erasure_deletes_the_stored_results(study, add_people, api):
    person, *_ = add_people(study, 3)
    compute(study, Scope())
    erase(person)
    assert not (Result.objects.exists() or PersonResult.objects.exists() or ResultFile.objects.exists())
    assert api("risks/estimates/").json()["provenance"]["exclusions"] == {"erased": 1}
    assert person.pseudonym not in api("risks/results/files/trials.csv").text


def test_an_erasure_during_the_analysis_leaves_no_result(study, add_people):
    person, *_ = add_people(study, 3)
    with pytest.raises(CredenceError, match="erased while"):
        compute(study, Scope(), Context(progress=lambda share, doing: erase(person)))
    assert not Result.objects.exists()


def test_live_and_imported_people_wait_for_a_choice(study, add_people, api, admin, command, tmp_path):
    add_people(study, 2)
    person, *_ = add_people(study, 3, "imported")
    refused = api("risks/estimates/")
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "pooling_undecided")
    assert "Only imported people (3)" in admin("risks/results/").text
    with pytest.raises(CommandError, match="--pool"):
        command("analyze", "--quick", "risks", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    for query, people in {"data=live": 2, "data=imported": 3, "pool=true": 5}.items():
        assert estimates(api(f"risks/estimates/?{query}"))["n_participants"] == people
    assert "Pooled by your choice" in admin("risks/results/?pool=true").text
    assert "results/people/?data=imported" in admin(f"risks/participants/{person.pseudonym}/").text


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ('"measure": "risk_after"', '"measure": "risk_after", "max": 77', "the measure risk_after"),
        ('"own_first"', '"self_first"', "the factor question_order"),
        ('"stand_ins": ["outlook"]', '"stand_ins": []', "the measure trait_optimism"),
    ],
)
def test_unlike_versions_wait_for_a_choice(study, add_people, old, new, difference):
    add_people(study, 1)
    republish(study, "How it works", "What to do")
    add_people(study, 1)
    assert current(study, Scope()).result.provenance["n_included"] == 2
    republish(study, old, new)
    add_people(study, 1)
    with pytest.raises(PoolingUndecided, match=f"Versions 1 and 3 differ in {difference}") as ask:
        current(study, Scope())
    assert [choice.scope.query for choice in ask.value.choices] == ["version=1,2", "version=3", "pool=true"]
    assert [current(study, choice.scope).result.people.count() for choice in ask.value.choices] == [2, 1, 3]


def test_simulated_people_count_only_by_name_and_everything_says_so(study, add_people, api, admin, command, tmp_path):
    add_people(study, 6, "simulated", failed_checks=0.4)
    assert api("risks/estimates/").json()["results"] == []
    assert "No results yet" in admin("risks/results/").text
    with pytest.raises(CommandError, match="add --data simulated"):
        command("analyze", "--quick", "risks", "--out", tmp_path)
    assert "SIMULATED" in command("analyze", "--quick", "risks", "--data", "simulated", "--out", tmp_path)
    for name in ("estimates.csv", "participants.csv", "trials.csv", "exclusions.csv"):
        assert set(pd.read_csv(tmp_path / name)["kind"]) == {"simulated"}
    for page in ("", "people/"):
        assert "Simulated data." in admin(f"risks/results/{page}?data=simulated").text
    report = admin("risks/results/files/report.html?data=simulated")
    assert "Simulated data." in report.text
    assert "risks-simulated-report.html" in report["Content-Disposition"]


def test_attrition_counts_everyone_who_began(study, add_people):
    add_people(study, 2)
    add_people(study, 3, drop_out=1)
    add_people(study, 1, failed_checks=1)
    sample = compute(study, Scope(), quick=True).outcome.results.sections[-1]
    totals = sample.blocks[-1].rows.iloc[-1].to_dict()
    assert totals == {"Cell": "All cells", "Began": 6, "Timed out": 3, "Excluded": 1, "Included": 2, "Kept": "33%"}


def test_people_can_be_sorted_and_paged_and_have_a_panel(study, add_people, api, admin):
    people = add_people(study, 5)
    first = api("risks/results/?page_size=3").json()
    rulings.rule(people[0], "manual", excluded=True, reason="Between two pages")
    rest = api(first["next"].partition("/studies/")[2]).json()["results"]
    assert [row["participant"] for row in first["results"] + rest] == [each.pseudonym for each in people]
    shown = [values["mean_update"] for values, _ in admin("risks/results/people/?sort=-mean_update").context["rows"]]
    assert shown == sorted(shown, reverse=True)
    assert f"{rest[0]['rational_r2']:.3f}" in admin(f"risks/participants/{people[3].pseudonym}/").text
    assert "no part in the results" in admin(f"risks/participants/{people[0].pseudonym}/").text


def test_an_outsider_gets_nothing(study, add_people, outsider, client):
    add_people(study, 2)
    key = current(study, Scope()).result.pk
    lifecycle.create_study(study.protocol, "theirs", by=outsider)
    token = {"Authorization": f"Token {ApiToken.issue(outsider)}"}
    client.force_login(outsider, "django.contrib.auth.backends.ModelBackend")
    for path in ("estimates/", "results/", "results/files/trials.csv"):
        assert client.get(f"/api/v1/studies/risks/{path}").status_code == 401
        assert client.get(f"/api/v1/studies/risks/{path}", headers=token).status_code == 404
        assert client.get(f"/api/v1/studies/theirs/{path}?result={key}", headers=token).status_code == 400
    for path in ("", "people/", "files/trials.csv"):
        assert client.get(f"/admin/studies/risks/results/{path}").status_code == 404


def test_a_study_with_no_family_gets_descriptives_by_cell(owner, add_people, api, admin):
    study = lifecycle.create_study(surveys.protocol(), "fruit", by=owner)
    moods = [person.values["mood"] for person in add_people(study, 12) if person.cell == "frame=gain"]
    row = next(row for row in api("fruit/estimates/").json()["results"] if row["term"] == "mood.mean.frame=gain")
    assert row["estimate"] == pytest.approx(sum(moods) / len(moods))
    assert (row["lower"], row["upper"]) == pytest.approx(tuple(ttest_1samp(moods, 0).confidence_interval()))
    assert "Descriptives by cell" in admin("fruit/results/").text
