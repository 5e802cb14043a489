import pytest

from experiments.datasets import importing
from experiments.errors import CredenceError
from tests.taking_part import open_study, protocol

INCOME = {"name": "income", "type": "number", "label": "Your income?", "prefer_not_to_say": True}


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("row", "fault"), [("5,yes,2", "column “income”: there is an answer, but"), ("5,no,2.5", "column “die”")]
)
def test_a_cell_that_no_participant_could_have_is_named(row, fault):
    draws = {"die": {"type": "number", "min": "1", "max": "6"}}
    study = open_study(protocol({"screen": "income", "questions": [INCOME]}, draws=draws))
    sound = "id,income,income_declined,die\na,,yes,1\nb,7,no,6.0\n"
    assert len(importing.plan_import(study, sound.encode(), "file.csv").people) == 2
    with pytest.raises(CredenceError, match=f"row 4, {fault}"):
        importing.plan_import(study, f"{sound}c,{row}".encode(), "file.csv")
