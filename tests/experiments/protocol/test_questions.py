from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from experiments.protocol.questions import AnswerError, AnyQuestion
from experiments.protocol.screen_forms import typed


def question(kind, **more):
    return TypeAdapter(AnyQuestion).validate_python({"type": kind, "name": "q", "label": "Q?"} | more)


PERCENT = question("number", unit="%")
EVERY_TYPE = [
    PERCENT,
    question("number", min=0.101, max=0.109),
    question("number", min=-5000, max=5000, whole=True),
    question("slider"),
    question("scale", min=1, max=9),
    question("choice", options=["Yes", "No", 3]),
    question("multiple_choice", options=["a", "b", "c"]),
    question("text", min_length=40),
]


@pytest.mark.parametrize(
    ("text", "value"),
    [("12", 12), (" 12 ", 12), ("12%", 12), ("12 %", 12), ("12.5", 12.5), ("12,5", 12.5), (".5", 0.5), ("0.5", 0.5)],
)
def test_a_percentage_forgives_harmless_variation(text, value):
    assert PERCENT.parse([text]) == value


@pytest.mark.parametrize(
    ("text", "code"),
    [
        *((text, "not_a_number") for text in ("1e1", "1_0", "nan", "inf", "10-20", "1 0", "1.2.3", "%", "ten", "1²")),
        *((text, "out_of_range") for text in ("100.1", "-1", "1000")),
        ("1,000", "ambiguous"),
        (" ", "blank"),
    ],
)
def test_a_percentage_refuses_the_rest_with_a_remedy(text, code):
    with pytest.raises(AnswerError, match="from 0 to 100") as error:
        PERCENT.parse([text])
    assert error.value.code == code


def test_a_point_is_ambiguous_too_where_thousands_are_possible():
    with pytest.raises(AnswerError, match="thousands"):
        question("number", max=100_000).parse(["25.000"])


def test_an_untouched_slider_is_refused_or_missing_but_never_the_midpoint():
    with pytest.raises(AnswerError):
        question("slider").parse([""])
    assert question("slider", optional=True).parse([""]) is None


def test_a_cell_may_hold_a_label_but_a_form_may_not():
    scale = question("scale", min=0, max=4, labels={0: "Strongly disagree"})
    assert (scale.read("strongly  DISAGREE"), scale.read("3.0")) == (0, 3)
    with pytest.raises(AnswerError):
        scale.parse(["Strongly disagree"])


def test_long_text_is_explained_and_not_cut():
    with pytest.raises(AnswerError, match="to 5 characters; it has 6"):
        question("text", max_length=5).parse(["abc\r\nde"])


@given(st.sampled_from(EVERY_TYPE), st.integers(0, 10_000))
def test_every_type_accepts_its_own_simulated_answer(question, seed):
    value = question.simulate(Random(seed))
    assert question.parse(typed(value)) == (pytest.approx(value, abs=1e-4) if isinstance(value, float) else value)


@given(st.lists(st.text(max_size=8) | st.from_regex(r"[-0-9.,% ]{1,6}", fullmatch=True), max_size=2))
def test_any_text_gives_a_percentage_in_range_or_a_remedy(sent):
    try:
        assert 0 <= PERCENT.parse(sent) <= 100
    except AnswerError as error:
        assert "from 0 to 100" in str(error)


@pytest.mark.parametrize("text", ["１２．５％", "١٢٫٥٪", "۱۲٫۵", "१२.५", "12。5", "\u200f12،5\u00a0%", "＋12.5"])
def test_a_number_may_come_from_any_keyboard(text):
    assert PERCENT.parse([text]) == 12.5


@pytest.mark.parametrize("text", ["１，０００", "١٬٠٠٠", "٢٥.٠٠٠"])
def test_thousands_are_doubtful_on_any_keyboard(text):
    with pytest.raises(AnswerError, match="thousands"):
        question("number", max=100_000).parse([text])


@pytest.mark.parametrize("text", ["−3", "–3", "－３"])
def test_any_dash_is_a_minus(text):
    assert question("number", min=-5).parse([text]) == -3


@pytest.mark.parametrize(
    ("text", "is_right"),
    [
        ("It’s 2 for the café", True),
        ("it´s ٢ for the cafe\u0301", True),
        ("Ｉｔ＇ｓ  ２\u00a0for the\u200b CAFÉ", True),
        ("It's 3 for the café", False),
        ("It's 2 for the cafe", False),
    ],
)
def test_a_typed_check_ignores_typography(text, is_right):
    typed_in = question("text")
    assert typed_in.is_right(typed_in.parse([text]), typed_in.read("It's 2 for the café")) == is_right


def test_invisible_characters_are_no_answer_and_an_accent_adds_no_length():
    assert question("text", optional=True).parse(["\u200b"]) is None
    assert question("text", max_length=1).parse(["e\u0301"]) == "e\u0301"


@pytest.mark.parametrize("correct", ["Cat|Dog", "dog | cat", "Cat, Dog", "Cat; Dog", ["Dog", "Cat"]])
def test_several_right_options_can_be_listed_in_any_usual_way(correct):
    pets = question("multiple_choice", options=["Cat", "Dog", "Fish"], correct=correct)
    assert pets.read(pets.correct) == ["Cat", "Dog"]


def test_a_comma_inside_an_option_separates_nothing():
    pets = question("multiple_choice", options=["Yes", "often", "Yes, often"])
    assert pets.read("Yes, often") == ["Yes, often"]
    with pytest.raises(AnswerError, match=r"with \| between them"):
        pets.read("Yes and often")


def test_a_point_can_be_named_as_it_is_shown():
    assert question("scale", labels={1: "Strongly disagree"}).read("1 Strongly disagree") == 1
