import zipfile

import pandas as pd
import pytest
from django.utils import timezone

from analysis.archive.restoration import restore
from analysis.archive.writer import make_archive
from analysis.census import Census
from analysis.core.attrition import describe_attrition
from analysis.core.dataset import Context, Dataset
from analysis.core.pooling import Scope
from analysis.results.computation import compute
from experiments.errors import Blinded
from experiments.exports.selection import Selection
from experiments.models import Preregistration
from experiments.participation.erasure import withdraw
from experiments.studies import deletion, lifecycle
from tests.waves import finish, first_wave, later_protocol, next_wave, wide

GUESSES, AGAIN = [10, 20, 30, 40, 50, 60, 70, 80], [14, 19, 35, 38, 57, 55]


@pytest.fixture
def second(owner):
    first = first_wave(owner)
    analyses = {
        "steady": {"outcome": "again", "predictors": ["wave1.guess"]},
        "moved": {"outcome": "change", "predictors": ["frame"]},
    }
    second = next_wave(
        first, owner, later_protocol(scores={"change": {"formula": "again - wave1.guess"}}, analyses=analyses)
    )
    people = [finish(first, guess=str(guess), why="my own words")[0] for guess in GUESSES]
    for person, again in zip(people, AGAIN, strict=False):
        finish(second, person, again=str(again))
    return second


def estimates(study):
    return {each.term: each for each in compute(study, Scope("real"), quick=True).outcome.results.estimates}


def test_results_have_the_joined_answers_and_the_attrition(second):
    outcome = compute(second, Scope("real")).outcome
    assert outcome.data.wide["wave1.guess"].tolist() == GUESSES[:6] and "wave1.pet" in outcome.data.wide
    found = estimates(second)
    assert (found["retention.wave2"].estimate, found["change.mean"].estimate) == pytest.approx((6 / 8, 8 / 6))


def test_a_hypothesis_can_use_an_earlier_answer(second):
    slope = estimates(second)["hypothesis.steady.slope.wave1.guess"]
    # R: summary(lm(c(14, 19, 35, 38, 57, 55) ~ c(10, 20, 30, 40, 50, 60)))
    assert (slope.estimate, slope.se) == pytest.approx((0.92, 0.118402), abs=1e-6)


@pytest.mark.parametrize(
    ("predictor", "fault"),
    [
        ("wave1.gues", "did you mean"),
        ("wave1.pet", "as in `wave1.pet=a`"),
        ("wave1.why", "isn't a number"),
        ("wave1.pet=b", ""),
    ],
)
def test_the_check_knows_what_a_hypothesis_takes_from_an_earlier_wave(owner, predictor, fault):
    study = next_wave(first_wave(owner), owner)
    design = later_protocol(analyses={"linked": {"outcome": "again", "predictors": [predictor]}})
    assert [fault in each.message for each in lifecycle.check(design, study).errors] == ([True] if fault else [])


def test_someone_who_withdraws_from_the_later_wave_counts_as_lost(second):
    withdraw(second.participants.first())
    assert estimates(second)["retention.wave2"].estimate == 5 / 8


def test_a_newcomer_to_the_earlier_wave_makes_results_stale_and_an_erasure_deletes_them(second):
    result = compute(second, Scope("real")).result
    before = Census.take(second, Scope("real")).sample_key()
    finish(second.follows)
    assert Census.take(second, Scope("real")).sample_key() != before
    deletion.erase_person(second.follows, second.follows.participants.order_by("pk")[:1])
    assert not second.results.filter(pk=result.pk).exists()


@pytest.mark.parametrize(
    ("kept", "due", "statistic", "p", "tolerance"),
    [
        # R: chisq.test(matrix(c(80, 60, 20, 40), 2), correct = FALSE)
        ((80, 60), 100, 9.523810, 0.002028, 1e-6),
        # R: fisher.test(matrix(c(5, 1, 1, 5), 2)), which orders tables in the same way when the cells are of one size.
        ((5, 1), 6, 5.333333, 0.080087, 0.01),
    ],
)
def test_unequal_attrition_is_tested_as_in_r(kept, due, statistic, p, tolerance):
    rows = [
        {"wave": 2, "cell": cell, "earlier": due + 3, "not_due": 3, "began": count, "included": count}
        for cell, count in zip("ab", kept, strict=True)
    ]
    data = Dataset(later_protocol(), pd.DataFrame(), pd.DataFrame(), source={"waves": rows})
    test = describe_attrition(data, Context()).estimates[1]
    assert (test.statistic, test.p) == pytest.approx((statistic, p), abs=tolerance)


def test_a_blind_earlier_wave_hides_the_later_ones_answers(second, owner):
    Preregistration.objects.create(study=second.follows, hash="x", locked_at=timezone.now())
    with pytest.raises(Blinded, match="An earlier wave"):
        compute(second, Scope("real"))
    with pytest.raises(Blinded):
        Selection(second).authorize("wide", owner)
    Selection(second, early_look=True).authorize("wide", owner)
    assert second.follows.audit_log.filter(action="preregistration.early_look").count() == 1
    lifecycle.move(second.follows, "close")
    Selection(lifecycle.find_study("second")).authorize("wide", owner)


def test_the_archive_stands_alone_without_earlier_typed_words(second, tmp_path):
    make_archive(second, Scope("real"), path := tmp_path / "second.zip", name="second")
    with zipfile.ZipFile(path) as archive:
        assert not [name for name in archive.namelist() if b"my own words" in archive.read(name)]
        assert b"retention.wave2,0.75" in archive.read("second/results/estimates.csv")
    restored = restore(path, slug="restored")
    assert [(row["wave1.guess"], row["again"]) for row in wide(restored)] == list(zip(GUESSES, AGAIN, strict=False))
    assert estimates(restored) == estimates(second)
