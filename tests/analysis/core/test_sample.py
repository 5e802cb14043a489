import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.sample import age_and_gender, describe_sample
from tests.taking_part import protocol


def dataset(**columns):
    people = pd.DataFrame(columns).assign(participant=lambda rows: rows.index.astype(str), cell="")
    return Dataset(protocol(), people, pd.DataFrame(columns=["participant"]))


def test_age_and_gender_are_those_of_the_included():
    data = dataset(
        included=[True, True, True, True, False],
        age=[20, 30, 70, None, 99],
        gender=["woman", "non_binary", "woman", None, "man"],
    )
    # The deviations from 40 are -20, -10 and 30, so the variance is 1400 / 2.
    assert age_and_gender(data) == (
        "The median age was 30 (M = 40.0, SD = 26.5, range 20 to 70, n = 3). "
        "Gender was given as woman (n = 2), non binary (n = 1). It was missing for 1."
    )
    assert age_and_gender(dataset(included=[True])) == ""


def test_erased_people_are_not_counted_as_excluded():
    data = dataset(
        included=[True, False, False, False],
        status=["finished", "finished", "finished", "erased"],
        exclusion_reason=["", "manual", "erased", "erased"],
    )
    [counts] = describe_sample(data, Context()).sections[0].blocks[-1].rows.to_dict("records")
    assert counts == {"Cell": "Everyone", "Began": 4, "Erased": 2, "Excluded": 1, "Included": 1, "Kept": "25%"}
