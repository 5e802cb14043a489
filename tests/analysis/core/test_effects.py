import numpy as np
import pytest

from analysis.core.effects import Differences, Predictor
from experiments.errors import CredenceError

PREDICTORS = {
    "frame": Predictor("frame", ("gain", "loss")),
    "story.source": Predictor("story.source", ("expert", "friend, close", "advert")),
    "age": Predictor("age", (), 40, 10),
}
CELLS = {"frame": np.repeat(["gain", "loss"], 3), "story.source": np.tile(PREDICTORS["story.source"].levels, 2)}


def test_each_difference_has_its_size_and_leaves_the_others_alone():
    given = {"beta.frame=gain": 0.6, "beta.story.source=friend, close,frame=gain": 0.9, "alpha": 1}
    cells = Differences.read(given, ["beta"], PREDICTORS).shift("beta", CELLS).reshape(2, 3)
    gain_minus_loss = cells[0] - cells[1]
    assert cells.mean(axis=0) == pytest.approx(0)
    assert gain_minus_loss.mean() == pytest.approx(0.6)
    assert gain_minus_loss[1] - gain_minus_loss[[0, 2]] == pytest.approx(0.9)


def test_a_slope_is_per_standard_deviation_and_a_missing_value_is_average():
    differences = Differences.read({"beta.age": 0.5, "beta.frame=gain": 1}, ["beta"], PREDICTORS)
    assert differences.shift("beta", {"age": 60}) == 1
    assert differences.shift("beta", {"age": None, "frame": "loss"}) == -0.5


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("beta.colour=red", "can't differ by colour"),
        ("beta.frame", "name one level of frame"),
        ("beta.frame=win", "Its levels are: gain, loss"),
        ("beta.age=3", "is a number"),
        ("beta.frame=gain,frame=loss", "twice"),
        ("gamma.age", "These can: beta"),
    ],
)
def test_a_name_that_the_design_lacks_is_refused(name, message):
    with pytest.raises(CredenceError, match=message):
        Differences.read({name: 1}, ["beta"], PREDICTORS)
