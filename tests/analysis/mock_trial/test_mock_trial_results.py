import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure as Canvas
from pytest import approx

from analysis.core.results import Figure, Finding
from analysis.mock_trial.attrition import attrition_tests
from analysis.mock_trial.design import CRIMINAL, PAPER, Design
from analysis.mock_trial.population import Population, simulate_trials
from analysis.mock_trial.protocols import design_of
from analysis.mock_trial.summary import analyse_trials
from experiments.errors import CredenceError
from experiments.participation.simulation import simulate
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def blocks(results, kind):
    return [block for section in results.sections for block in section.blocks if isinstance(block, kind)]


def rows(results):
    return {each.term: each.as_row() for each in results.estimates}


@pytest.mark.parametrize("number", PAPER)
def test_the_command_matches_r(number, shared, command, tmp_path, no_figures):
    name = f"mock-trial-{number}"
    command("analyze", "--protocol", name, "--trials", shared / f"reference/{name}.csv", "--out", tmp_path)
    expected = pd.read_csv(shared / f"reference/{name}.expected.csv", index_col="term")
    found = pd.read_csv(tmp_path / "estimates.csv", index_col="term")
    assert found.loc[expected.index, expected.columns].to_numpy() == approx(expected.to_numpy(), abs=1e-5)
    assert found["published"].count()
    shown = (tmp_path / "report.html").read_text().partition("Every estimate")[2]
    assert ">Published</th>" in shown
    assert (">Holm p</th>" in shown) == ("p_holm" in found)
    for table in ("participants.csv", "trials.csv") if number > 1 else ():
        assert pd.read_csv(tmp_path / table)["predicted_update"].count() == found["estimate"]["n_participants"]


@pytest.mark.parametrize("number", PAPER)
def test_protocols_and_tables_show_their_design(number):
    assert design_of(built_in(f"mock-trial-{number}")).paper_study == number
    assert Design.of_table(simulate_trials(PAPER[number], 24, seed=1)).paper_study == number


def test_an_edited_design_keeps_its_analysis_and_shows_no_published_value():
    protocol = built_in("mock-trial-2")
    edited = type(protocol).model_validate(protocol.model_dump() | {"factors": protocol.factors | {"role": CRIMINAL}})
    design = design_of(edited)
    found = rows(analyse_trials(simulate_trials(design, 1000, seed=1), design))
    assert found["aligned.ape_by_noise"]["upper"] < 0 < found["polarization"]["lower"]
    assert not any("published" in row for row in found.values())


@pytest.mark.parametrize("number", [2, 3])
@pytest.mark.parametrize(
    ("population", "verdicts"),
    [
        (Population(update_sd=0.03), ["supported"] * 3),
        (Population(ape=-1, s1=-0.3, update_sd=0.03), ["contradicted", "supported", "contradicted"]),
        (Population("dissonance"), ["supported", "contradicted", "no clear evidence"]),
    ],
)
def test_verdicts_follow_the_direction_of_each_side(number, population, verdicts):
    results = analyse_trials(simulate_trials(PAPER[number], 400, population, seed=1))
    assert [each.text.split(": ")[1].split(".")[0] for each in blocks(results, Finding)[:3]] == verdicts


@pytest.mark.parametrize(
    ("number", "spoil", "term", "name", "intact"),
    [
        (1, lambda t: t.query("case != 'case_a' or role != 'plaintiff'"), "ape.case_a.plaintiff", "empty_cell", "ape"),
        (2, lambda t: t.head(3), "ape_by_noise", "too_few_people", "ape"),
        (2, lambda t: t.head(9), "accounts.n_contenders", "too_few_people", "ape_by_noise"),
        (2, lambda t: t.assign(certainty=6.1), "ape_slope.low_noise", "constant_column", "update"),
        (2, lambda t: t.assign(belief_after=t["belief_before"]), "update", "constant_column", "ape"),
        (3, lambda t: t.assign(free_choice=0), "free_choice_slope", "constant_column", "ape_by_noise"),
        (3, lambda t: t.assign(belief_after=np.nan), "update", "no_data", "ape"),
        (4, lambda t: t.query("trial == 1"), "ape.drop", "empty_cell", "polarization.trial1"),
        (4, lambda t: t.query("role == 'defense'"), "polarization.drop", "empty_cell", "aligned.drop"),
    ],
)
def test_what_cannot_be_estimated_is_named_and_the_rest_appears(number, spoil, term, name, intact):
    results = analyse_trials(spoil(simulate_trials(PAPER[number], 48, seed=1)), PAPER[number])
    found = rows(results)
    assert found[term]["p"] is None and found[term]["note"].startswith(name)
    assert found[intact]["p"] is not None
    assert not any(row["note"].startswith("undefined") for row in found.values())
    for figure in blocks(results, Figure):
        figure.draw(Canvas())


def test_repeated_beliefs_are_not_counted_as_independent():
    design = replace(PAPER[4], repeated_belief=True)
    once = simulate_trials(design, 60, seed=1).query("trial == 1")
    again = once.assign(trial=2, belief_after=once["belief_after"] + np.resize([1, 0, -1], 60))
    assert rows(analyse_trials(pd.concat([once, again]), design))["polarization.trial1"]["df"] == approx(58, abs=1)


def test_attrition_counts_those_shown_a_role_and_drops_ties():
    # R: glm(done ~ x, binomial) and glm(done ~ preferred, binomial), on the first twelve people
    x, lead = np.array([7, 5, 3, 6, 4, 5, 8, 2, 6, 4, 9, 6, 9]), [1, 0, -1, 1, -1, 1, 1, -1, 1, -1, 1, 0, 1]
    done = np.array([1, 1, 0, 1, 1, 0, 1, 1, 1, 0, 1, 0, 0], bool)
    people = pd.DataFrame({"participant": range(13), "cell": "a", "status": "", "finished": done})
    trials = people[["participant"]].assign(
        trial=1, predicted_affect=x, predicted_affect_other=x - lead, role_revealed=[True] * 12 + [False]
    )
    found = {each.term: each.estimate for each in attrition_tests(people, trials)}
    assert found["attrition.share"] == approx(4 / 12)
    assert found["attrition.predicted_affect"] == approx(0.412686695)
    assert found["attrition.preferred_side"] == approx(1.60943791)


def test_attrition_leaves_out_people_still_taking_part_and_takes_no_unknown_cell_for_a_cell():
    statuses = ["finished", "timed_out", "finished", "timed_out", "active", "active", "withdrawn"]
    people = pd.DataFrame({"participant": range(7), "cell": [*"aabbbb", ""], "status": statuses})
    people["finished"] = people["status"].isin(["finished", "withdrawn"])
    trials = people[["participant"]].assign(trial=1, predicted_affect=5, role_revealed=True).head(6)
    found = {each.term: each for each in attrition_tests(people, trials)}
    assert (found["attrition.n"].estimate, found["attrition.share"].estimate) == (5, approx(2 / 5))
    assert found["attrition.share"].note == "still_active: Left out 2 who are still taking part."
    assert (found["attrition.cell"].df, found["attrition.cell"].p) == (1, 1)


def test_seeded_folds_and_resamples_follow_the_answers_and_not_the_pseudonyms():
    trials = simulate_trials(PAPER[4], 40, seed=1)
    found, renamed = (
        rows(analyse_trials(each)) for each in (trials, trials.assign(participant=-trials["participant"]))
    )
    for term, number in (("accounts.delta_rule.cv_mse", "estimate"), ("aligned.drop_via_ape", "lower")):
        assert renamed[term][number] == approx(found[term][number], rel=1e-9)


def test_a_stored_study_gives_the_same_results_in_admin_and_api(owner, admin, api, no_figures):
    study = lifecycle.create_study(built_in("mock-trial-4"), "trial", by=owner)
    simulate(study, 40, seed=1, drop_out=0.4)
    found = {row["term"]: row for row in api("trial/estimates/?data=simulated").json()["results"]}
    assert found["update.defense.trial1"]["published"] == -0.06
    assert 0 < found["attrition.share"]["estimate"] < 0.6
    page = admin("trial/results/?data=simulated").text
    assert "Underestimation" in page and "no replication" in page
    assert f"t({found['aligned.ape_slope']['df']:.0f}) = " in page
    people = pd.read_csv(io.BytesIO(api("trial/results/files/participants.csv?data=simulated").getvalue()))
    assert people["predicted_update"].count() == found["n_participants"]["estimate"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"observed_affect": -99}, "observed_affect must be a number from 1 to 9, but is “-99” at index 0"),
        ({"belief_after": 0.4}, "belief_after has no value above 1"),
        ({"trial": lambda table: table["trial"] - 1}, "trial must be a number from 1"),
        ({"trial": lambda table: table["trial"].shift()}, "needs a participant and a trial"),
        ({"trial": 1}, "has trial 1 more than once"),
    ],
)
def test_a_notebooks_table_is_not_misread(change, message):
    with pytest.raises(CredenceError, match=message):
        analyse_trials(simulate_trials(PAPER[4], 12, seed=1).assign(**change))


def test_a_row_with_no_case_counts_overall_and_in_no_cell():
    trials = simulate_trials(PAPER[1], 48, seed=1)
    found = rows(analyse_trials(trials.assign(case=trials["case"].mask(trials.index == 0))))
    assert found["ape"]["df"] == 48 - 1
    assert {row["df"] for term, row in found.items() if term.startswith("ape.")} == {47 - 12}


def test_every_empty_cell_is_named():
    trials = simulate_trials(PAPER[4], 40, seed=1).query("role == 'defense'")
    note = rows(analyse_trials(trials, PAPER[4]))["polarization.trial2"]["note"]
    assert "prosecution role in the first trial or the prosecution role in the second trial" in note


def sentences(trials):
    found = blocks(analyse_trials(trials), Finding | str)
    return " ".join(each if isinstance(each, str) else each.text for each in found)


def test_sentences_stay_true_when_every_effect_is_reversed():
    against = Population("dissonance", ape=-1.5, shift=-0.2)
    assert "in 0 of 12 cells, and significantly worse in 12" in sentences(simulate_trials(PAPER[1], 600, against, 1))
    two_trials = sentences(simulate_trials(PAPER[4], 400, against, 1))
    assert "first trial, the accusing side's belief in guilt fell relative to the defending side's." in two_trials
    assert "(observed − predicted) rose" in two_trials  # From −1.5 toward 0, so the errors themselves shrank.
    for number in (2, 3):
        assert "no pull toward it" in sentences(simulate_trials(PAPER[number], 400, against, 1))
        assert "no pull toward it" not in sentences(simulate_trials(PAPER[number], 400, seed=1))
