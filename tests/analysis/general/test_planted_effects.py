"""Planted effects are read back from the answers with pandas and numpy, and not with our own analysis."""

from itertools import cycle, islice
from random import Random

import numpy as np
import pandas as pd
import pytest

from analysis.general.family import General
from experiments.errors import CredenceError
from experiments.protocol.columns import answers_by_column
from experiments.protocol.run import Run
from tests.vignettes import AGE, FRAME, SOURCE, between, declaring, looped, rating, vote


def answers(protocol, people, effects):
    rng, rows = Random(1), []
    for cell in islice(cycle(protocol.cells.values()), people):
        run = Run.start(protocol, cell, rng)
        list(General().respondent(rng, **effects).take(run))
        rows.append(cell | answers_by_column(run))
    return pd.DataFrame(rows)


def d(table, outcome, factor="frame"):
    groups = table.groupby(factor)[outcome]
    return -groups.mean().diff().iloc[1] / groups.var().mean() ** 0.5


def test_main_effects_an_interaction_and_a_later_covariate_have_their_sizes():
    effects = {"rating.frame=gain": 0.4, "rating.source=expert,frame=gain": -0.6, "rating.age": 0.3}
    table = answers(between(FRAME | SOURCE), 3000, effects | {"rating:mean": 4.3, "rating:sd": 1.1})
    frame, source = (table["frame"] == "gain") - 0.5, (table["source"] == "expert") - 0.5
    age = (table["age"] - table["age"].mean()) / table["age"].std()
    x = np.column_stack([frame * 0 + 1, frame, source, frame * source, age])
    (mean, *slopes), (squares,), *_ = np.linalg.lstsq(x, table["rating"])
    assert (mean, sd := (squares / len(x)) ** 0.5) == pytest.approx((4.3, 1.1), abs=0.06)
    assert np.array(slopes) / sd == pytest.approx([0.4, 0, -0.6, 0.3], abs=0.12)


def test_scores_formulas_and_choices_take_effects():
    flow = [*map(rating, ("a", "b", "c", "before", "after")), vote(), AGE]
    scores = {"trust": {"items": ["a", "b", "c"], "reverse": ["b"]}, "change": {"formula": "after - before"}}
    effects = {"trust.frame=gain": 0.6, "change.frame=loss": 0.5, "vote.frame=gain": 3, "age.vote=yes": 0.5}
    table = answers(between(FRAME, *flow, scores=scores), 4000, effects)
    assert [d(table, name) for name in ("trust", "change", "before")] == pytest.approx([0.6, -0.5, 0], abs=0.12)
    assert table["a"].corr(table["b"]) < -0.4 and d(table, "age", "vote") == pytest.approx(-0.5, abs=0.12)
    counts = pd.crosstab(table["frame"], table["vote"])
    assert (odds := counts["yes"] / counts["no"])["gain"] / odds["loss"] == pytest.approx(3, rel=0.25)


def test_a_random_draw_changes_the_answer_at_its_own_item():
    draws = {"anchor": {"type": "number", "min": "10", "max": "90", "at": "rating"}}
    table = answers(looped(4, draws=draws, analyses=declaring(["anchor"])), 250, {"rating.anchor": 0.75})
    anchors, ratings = (table.filter(like=f"{name}.").to_numpy().ravel() for name in ("anchor", "rating"))
    assert np.corrcoef(anchors, ratings)[0, 1] == pytest.approx(0.75 / (1 + 0.75**2) ** 0.5, abs=0.08)


def test_a_response_time_takes_an_effect_within_its_deadline():
    table = answers(between(FRAME, rating() | {"deadline_seconds": 4}), 600, {"rating_ms.frame=gain": 0.8})
    assert d(table, "rating_ms") == pytest.approx(0.8, abs=0.2) and table["rating_ms"].max() <= 4000


def test_people_and_items_differ_by_their_shares():
    effects = {"rating.mood=sad": 0, "rating:people": 0.4, "rating:items": 0.2, "rating:people_slopes": 0}
    table = answers(looped(80), 150, effects).filter(like="rating.")
    total = table.to_numpy().var()
    assert (table.mean(axis=1).var() / total, table.mean().var() / total) == pytest.approx((0.4, 0.2), abs=0.08)


@pytest.mark.parametrize(
    ("effects", "message"),
    [
        ({"beta": 1}, "no effect 'beta'. Some that it has are: rating.frame=gain"),
        ({"rating.frame=win": 1}, "Its levels are: gain, loss"),
        ({"rating.age": 0.2, "age.rating": 0.2}, "go round in a circle"),
        ({"rating:mean": 6.9, "rating:sd": 2.5}, "can't have that mean and standard deviation"),
        ({"rating:people": 0.5}, "no setting people"),
        ({"vote.frame=gain": -0.5}, "from 0.01 to 100"),
    ],
)
def test_an_effect_that_cannot_be_had_is_refused(effects, message):
    with pytest.raises(CredenceError, match=message):
        answers(between(FRAME, rating(), vote(), AGE), 1, effects)
