import pytest

from experiments.protocol.columns import value_column
from experiments.protocol.errors import ProtocolError
from tests.taking_part import consenting, number_screen, open_study, protocol


@pytest.mark.django_db
@pytest.mark.parametrize(("outcome", "stored"), [("2.50", 2.5), ("45%", 45), ("+5", 5), ("007", "007")])
def test_an_outcome_is_shown_as_written_and_stored_as_a_number(outcome, stored):
    draws = {"prize": {"type": "element", "outcomes": [outcome]}}
    person = consenting(open_study(protocol(number_screen("guess", text="Win {{ prize }}!"), draws=draws)))
    assert f"Win {outcome}!" in person.html and person.row.values["prize"] == stored


def test_outcomes_that_would_be_stored_alike_are_refused():
    with pytest.raises(ProtocolError, match="the same number"):
        protocol(draws={"prize": {"type": "element", "outcomes": ["$5", "5%"]}})


def test_a_score_that_repeats_typed_words_is_free_text():
    screen = {"screen": "why", "questions": [{"name": "why", "type": "text", "label": "Why?"}]}
    design = protocol(screen, scores={"quote": {"formula": "why | lower"}, "size": {"formula": "why | length"}})
    assert [value_column(design, name).free_text for name in design.scores] == [True, False]
