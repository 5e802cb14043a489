import io
import re
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis.core.family import family_of
from analysis.core.pooling import Scope
from analysis.core.results import Code, Estimate
from analysis.results.computation import compute
from analysis.results.lookup import current
from experiments.participation.simulation import simulate
from experiments.protocol.errors import ProtocolError
from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.prelaunch import check
from experiments.studies import lifecycle
from tests.analysis.general.designs import FRAMES, RATING, VOTE, analysed, dataset, framed, looped, protocol, screen

AGE = {**RATING, "name": "age", "min": 18, "max": 80}
FACTORS = {"frame": FRAMES, "dose": ["none", "low", "high"]}
ODD = ['a "b" \\ `c`', "=1+1", "é'); x <- ('"]
MOOD = {"name": "mood", "type": "choice", "options": ODD, "label": "Mood?"}


def between(**hypothesis):
    return protocol(screen(RATING, AGE, MOOD), factors=FACTORS, analyses={"h": {"outcome": "rating", **hypothesis}})


def gains(run, item, rng):
    return {"rating": rng.gauss(2 * (run.factors["frame"] == "gain"), 1)}


def test_a_direction_gives_a_one_sided_test_that_leads_the_report():
    study = between(predictors=["frame"], direction="greater", claim="Gains please.")
    found, text, results = analysed(study, 24, gains)
    ratings = [run.values["rating"] for run in dataset(study, 24, gains).runs.values()]
    gain, loss = (np.reshape(ratings, (4, 2, 3))[:, side].ravel() for side in (0, 1))
    assert found["hypothesis.h.effect.frame"].p == approx(stats.ttest_ind(gain, loss, alternative="greater").pvalue)
    assert results.sections[0].title == "Hypothesis h (confirmatory)"
    assert re.match(r"Supported\. .* higher where frame is gain .* t\(22\) = .*\(one-sided\), d = ", text)
    assert "exploratory.rating.test.frame" not in found and "exploratory.rating.test.dose" in found


def test_an_effect_in_the_other_direction_is_no_support():
    _, text, _ = analysed(between(predictors=["frame"], direction="less"), 24, gains)
    assert text.startswith("Not supported. On average, rating was higher") and "opposite of the prediction" in text


def test_a_contrast_weighs_cells():
    weights = {"gain, high": 1, "frame=gain, dose=none": -0.33, "loss, low": -0.33, "dose=none, loss": -0.33}
    study = between(predictors=["frame", "dose"], contrasts={"top": weights})
    found, _, _ = analysed(study, 24, gains)
    mean = {cell: found[f"rating.mean.{cell}"].estimate for cell in (name.replace(", ", ".") for name in study.cells)}
    others = mean["dose=none.frame=gain"] + mean["dose=low.frame=loss"] + mean["dose=none.frame=loss"]
    assert found["hypothesis.h.contrast.top"].estimate == approx(mean["dose=high.frame=gain"] - others / 3, rel=0.01)


@pytest.mark.parametrize(
    ("hypothesis", "fault"),
    [
        ({"predictors": ["fram"]}, "did you mean `frame`"),
        ({"predictors": ["dose"], "direction": "greater"}, "has no direction"),
        ({"predictors": ["dose"], "contrasts": {"c": {"low": 1, "huge": -1}}}, "`huge` is not a level"),
        ({"outcome": "frame", "predictors": ["dose"]}, "part of the design"),
        ({"outcome": "mood", "predictors": ["dose"]}, "name the option"),
        ({"outcome": "age", "predictors": ["story.valence"]}, "outside that loop"),
        ({"predictors": ["story.valence", "story.twin"]}, "can't tell the effect of `story.twin`"),
        ({"outcome": "late", "predictors": ["frame"]}, "same for everyone"),
    ],
)
def test_a_hypothesis_that_cannot_be_tested_stops_the_launch(hypothesis, fault):
    rows = [{"valence": each, "twin": each * 2} for each in "abab"]
    before = [screen(AGE, MOOD, name="you"), screen({**AGE, "name": "late"}, name="late", when="frame == 'loss'")]
    study = looped(rows, before=before, factors=FACTORS, analyses={"h": {"outcome": "rating", **hypothesis}})
    assert [fault in each.message for each in check(study).errors] == [True]


def test_weights_must_sum_to_zero():
    with pytest.raises(ProtocolError, match="must sum to zero"):
        between(predictors=["dose"], contrasts={"c": {"low": 1, "high": 1}})


def test_the_preregistration_states_the_prediction_and_the_model():
    study = looped(framed(8), analyses={"h": {"outcome": "rating", "predictors": ["frame"], "direction": "less"}})
    outline = family_of(study).full_outline(study)
    assert outline.hypotheses == [
        "Hypothesis h: On average, rating is lower where story.frame is gain than where it is loss."
    ]
    assert "rating ~ story.frame + (1 + story.frame | participant) + (1 | story)" in outline.analyses[1]


def awkward_study():
    """Every kind of variate, with text that would break a script if it were pasted in."""
    rows = [{"tone": ODD[number % 3], "size": number * number} for number in range(9)]
    topics = {"name": "topics", "type": "multiple_choice", "options": ODD, "label": "Which?"}
    analyses = {
        "tone": {"outcome": "rating", "predictors": ["tone"], "contrasts": {"odd": {ODD[0]: 1, ODD[1]: -1}}},
        "mix": {"outcome": "rating", "predictors": ["frame", "size"], "interactions": [["frame", "size"]]},
        "vote": {"outcome": "vote", "predictors": ["frame"], "covariates": ["age"], "direction": "less"},
        "moods": {"outcome": "age", "predictors": ["mood"], "covariates": ["frame"]},
        "topic": {"outcome": f"topics={ODD[1]}", "predictors": ["age", "adult"]},
    }
    before, scores = [screen(AGE, MOOD, topics, name="you")], {"adult": {"formula": "age > 50"}}
    return looped(rows, RATING, VOTE, before=before, factors={"frame": FRAMES}, analyses=analyses, scores=scores)


def test_the_python_lines_reproduce_each_test_from_the_export(owner, command, no_figures, tmp_path, monkeypatch):
    study = lifecycle.create_study(awkward_study(), "framing", by=owner)
    simulate(study, 30, 1)
    results = compute(study, Scope("simulated")).outcome.results
    reported = [each for each in results.estimates if each.term.startswith("hypothesis.") and each.p is not None]
    monkeypatch.chdir(tmp_path)
    command("export", "framing", "--table", "wide", "--format", "csv", "--out", "wide.csv", "--data", "simulated")
    scripts = [each.text for each in results.blocks(Code) if "Python" in each.caption]
    assert len(scripts) == 5
    for name, script in zip(study.protocol.analyses, scripts, strict=True):
        with redirect_stdout(io.StringIO()) as printed:
            exec(script, {})
        first = eval(printed.getvalue().splitlines()[0], {"Estimate": Estimate})
        wanted = next(each for each in reported if each.term.startswith(f"hypothesis.{name}."))
        assert (first.estimate, first.p) == approx((wanted.estimate, wanted.p), rel=1e-3)
    assert len(pd.read_csv(io.BytesIO(results.files["hypothesis-tone.csv"]))) == 30 * 9


def test_a_hypothesis_that_comes_after_the_data_is_tested_and_marked(owner, add_people, no_figures):
    study = lifecycle.create_study(between(predictors=["frame"], direction="less"), "framing", by=owner)
    add_people(study, 12)
    before = current(study, Scope()).result
    assert "Hypothesis h (confirmatory)" in before.body
    lifecycle.publish(study, between(predictors=["frame"], direction="greater"), by=owner)
    study.refresh_from_db()
    after = current(study, Scope()).result.body
    assert "Hypothesis h (confirmatory)" in after and "Hypothesis h_revised (declared late)" in after


def test_another_family_tests_hypotheses_after_its_own_findings(owner, no_figures):
    declared = {"h": {"outcome": "risk_before", "predictors": ["event.valence"], "covariates": ["trait_optimism"]}}
    study = lifecycle.create_study(
        validate(as_document(built_in("life-events")) | {"analyses": declared}), "e", by=owner
    )
    simulate(study, 12, 1)
    results = compute(study, Scope("simulated"), quick=True).outcome.results
    titles, terms = [each.title for each in results.sections], {each.term: each for each in results.estimates}
    assert titles.index("Hypothesis h (confirmatory)") > 0 and terms["hypothesis.h.effect.event.valence"].p is not None
    assert "counterbalancing.outlook_2.test.question_order" in terms and "alpha.trait_optimism" in terms
