"""What a researcher wrote is what people see, also once the protocol has been stored or downloaded."""

import csv
import io
import json
from datetime import date
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from experiments.protocol.loader import as_document, as_yaml, built_in, parse_protocol, validate
from experiments.protocol.prelaunch import check
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.protocol.text import parse_text

HEAD = "format: 1\ntitle: A study\nminutes: 5\nconsent: {text: Hello}\n"
LOOP = "flow: [{loop: good, over: goods, flow: [{screen: rate, title: Rate}]}]\n"
SCALARS = st.sampled_from(
    [
        "2.50",
        "007",
        "+5",
        "yes",
        "No",
        "true",
        "FALSE",
        "1e3",
        "1_000",
        "3.0",
        ".5",
        "0x1F",
        "12:30",
        ".inf",
        "-0",
        "45%",
        "=",
        "<<",
    ]
) | st.from_regex(r"[+-]?[0-9]{1,4}(\.[0-9]{0,4})?([eE][+-]?[0-9])?", fullmatch=True)
CELLS = SCALARS | st.from_regex(r"[+$-]?[0-9]{1,3}([,. ][0-9]{1,3}){0,2}( ?%)?|[a-m]{1,5}", fullmatch=True)


def copies(protocol):
    others = [Protocol.model_validate_json(protocol.frozen), parse_protocol(as_yaml(protocol))]
    assert {each.hash for each in others} == {protocol.hash}
    return [protocol, *others]


def shown(protocol, text, item=""):
    return parse_text(text).plain(Run(protocol).scope(item))


def with_table(*rows, flow=LOOP):
    csv.writer(file := io.StringIO()).writerows(rows)
    return parse_protocol(HEAD + flow + "materials: {goods: goods.csv}", lambda name: file.getvalue().encode())


@settings(derandomize=True, max_examples=60, deadline=None)
@given(SCALARS)
def test_a_scalar_is_shown_as_written(text):
    source = """
variables: {v: @}
materials: {goods: [{good: tea, cell: @}]}
flow:
  - {loop: good, over: goods, flow: [{screen: rate, title: @}]}
  - {screen: one, questions: [{name: pick, type: choice, label: Pick, options: [@, {value: b, label: @}]}]}
  - {screen: two, questions: [{name: mood, type: scale, label: Mood, labels: {1: @}}]}
"""
    for protocol in copies(parse_protocol(HEAD + source.replace("@", text))):
        assert protocol.asked["pick"].question.labels == {text: text, "b": text}
        assert protocol.asked["mood"].question.labels[1] == protocol.screens["rate"].title == text
        assert shown(protocol, "{{ v }} and {{ good.cell }}", "tea") == f"{text} and {text}"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(CELLS, min_size=1, max_size=3))
def test_a_cell_is_shown_as_written(cells):
    for protocol in copies(with_table(["good", "cell"], *((f"g{n}", cell) for n, cell in enumerate(cells)))):
        assert [shown(protocol, "{{ good.cell }}", item) for item in protocol.items["good"]] == cells


def test_a_cell_is_still_a_number():
    protocol = with_table(["good", "a", "b", "c", "d"], ["tea", "2.50", "45%", "1,2", "1,200"], ["jam", 1, 1, 1, 0.5])
    for each in copies(protocol):
        assert each.items["good"]["tea"] == {"good": "tea", "a": 2.5, "b": 45, "c": 1.2, "d": 1200}
        assert {type(cell) for cell in each.items["good"]["tea"].values()} == {str, int, float}  # As exports need.


def test_a_doubtful_number_is_an_error_only_where_its_value_is_needed():
    rows = [["good", "price"], ["tea", "1,200"], ["jam", "800"]]
    assert not check(with_table(*rows, flow=LOOP.replace("Rate", "'{{ good.price }}'"))).errors
    (error,) = check(with_table(*rows, flow=LOOP.replace("Rate", "'{{ good.price * 2 }}'"))).errors
    assert "“1,200”" in error.message and "no thousands separator" in error.message


def test_a_sign_in_both_the_cell_and_the_text_is_shown_once():
    protocol = with_table(["good", "share", "price"], ["tea", "45%", "$2.50"])
    text = parse_text("**{{ good.share }}**% for ${{ good.price }}, or 9% {{ good.share }}")
    assert text.inline(Run(protocol).scope("tea")) == "<strong>45</strong>% for $2.50, or 9% 45%"


def test_base_rates_with_a_percent_sign_reach_the_analysis_as_numbers():
    document = as_document(built_in("life-events"))
    for row in document["materials"]["events"]:
        row["base_rate"] = f"{row['base_rate']},5%"
    protocol = validate(document)
    assert not check(protocol).errors and protocol.items["event"]["car_break_in"]["base_rate"] == 76.5


@pytest.mark.parametrize(("on", "off"), [("TRUE", "FALSE"), ("true", "false"), ("yes", "no"), ("1", "0"), ("x", "")])
def test_a_column_can_switch_rows_off(on, off):
    flow = LOOP.replace("over:", "where: good.use, over:")
    inline = f"materials: {{goods: [{{good: tea, use: {on}}}, {{good: jam, use: {off} }}]}}"
    for protocol in (
        with_table(["good", "use"], ["tea", on], ["jam", off], flow=flow),
        parse_protocol(HEAD + flow + inline),
    ):
        assert Run.start(protocol, {}, Random(0)).items("good") == ["tea"]
        assert not any("materials" in line for line in check(protocol).lines())


def test_keys_that_hold_numbers_and_booleans_are_stored_as_before():
    flow = "flow: [{screen: s, questions: [{name: q, type: scale, label: Q, min: -1, max: +1, labels: {+1: Up}}]}]\n"
    stored = json.loads(
        parse_protocol(HEAD + flow + "reward: 1.40\nprogress: False\nfactors: {f: [True, false]}").frozen
    )
    question = stored["flow"][0]["questions"][0]
    assert json.dumps([stored["reward"], stored["progress"], stored["factors"]]) == '["1.4", false, {"f": [1, 0]}]'
    assert (question["max"], question["labels"]) == (1, {"1": "Up"})


@pytest.mark.parametrize(("more", "action"), [("", "request_return"), (", action: review", "review")])
def test_rewording_an_ending_keeps_its_action(more, action):
    source = HEAD + f"flow: [{{screen: s, title: S}}]\nendings: {{no_consent: {{title: Goodbye{more}}}}}"
    assert {each.endings["no_consent"].action for each in copies(parse_protocol(source))} == {action}
    assert any("will be paid" in line for line in check(parse_protocol(source)).lines()) == (action == "review")


@pytest.mark.parametrize(
    ("value", "cell_format", "text", "number"),
    [
        (2.5, "0.00", "2.50", 2.5),
        (2.456, "0.0", "2.456", 2.456),
        (7, "000", "007", "007"),
        (5, "+0;-0;0", "+5", 5),
        (-5, "+0;[Red]\\-0;0", "-5", -5),
        (0.45, "0.0%", "45.0%", 45),
        (1200, "#,##0", "1,200", 1200),
        (-1200, '"$"#,##0.00', "-$1,200.00", -1200),
        (2.5, "#,##0.00\\ [$€-407]", "2.50 €", 2.5),
        (3, '0" kg"', "3 kg", 3),
        (0.5, "# ?/?", "0.5", 0.5),
        (date(2024, 1, 5), "yyyy-mm-dd", "2024-01-05", "2024-01-05"),
        (False, "General", "FALSE", "FALSE"),
    ],
)
def test_a_cell_from_excel_keeps_its_format(value, cell_format, text, number):
    book, file = Workbook(), io.BytesIO()
    book.active.append(["good", "cell"])
    book.active.append(["tea", value])
    book.active["B2"].number_format = cell_format
    book.save(file)
    for protocol in copies(parse_protocol(HEAD + LOOP + "materials: {goods: g.xlsx}", lambda name: file.getvalue())):
        assert (shown(protocol, "{{ good.cell }}", "tea"), protocol.items["good"]["tea"]["cell"]) == (text, number)


def test_a_written_number_can_be_the_right_answer():
    asked = "{name: q, type: number, max: 5000, label: Q, correct: '{{ good.price }}'}"
    flow = LOOP.replace("title: Rate", f"check: {{kind: manipulation}}, questions: [{asked}]")
    run = Run(with_table(["good", "price"], ["tea", "1,200"], ["jam", "2.50"], flow=flow))
    assert [run.correct_answer(step.screen.parts[0], step) for step in run.route[1:]] == [1200, 2.5]
