from pathlib import Path
from random import Random

import pytest

from experiments.errors import CredenceError
from experiments.protocol.errors import ProtocolError
from experiments.protocol.loader import as_yaml, built_in, built_in_names, load_protocol, parse_protocol
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

SMALL = """\
format: 1
title: A study
minutes: 5
consent: {text: Hello}
flow:
  - screen: first
    text: Some words
    questions:
      - name: guess
        type: number
        label: Guess
"""
LOOP = "  - {loop: item, over: items, flow: [{screen: inner, title: '{{ item.text }}'}]}\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize("name", built_in_names())
def test_a_built_in_protocol_survives_download_and_storage(name):
    protocol = built_in(name)
    assert parse_protocol(as_yaml(protocol)).hash == Protocol.model_validate_json(protocol.frozen).hash == protocol.hash


def test_layout_and_encoding_do_not_change_the_hash():
    windows = ("# A note\n" + SMALL).replace("\n", "\r\n")
    assert (
        len({parse_protocol(each).hash for each in (SMALL, windows.encode("utf-8-sig"), SMALL.encode("utf-16"))}) == 1
    )


def test_yes_and_no_stay_words():
    choice = SMALL.replace("type: number", "type: choice\n        options: [yes, no]")
    assert list(parse_protocol(choice).asked["guess"].question.labels) == ["yes", "no"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (SMALL + "        optinal: true\n", r"line 12, flow.questions.optinal: this key isn't known"),
        (SMALL.replace("Some words", "'{{ gues }}'"), r"line 6.*no question.*`gues`; did you mean `guess`"),
        (SMALL.replace("Some words", "'{{ guess | markdown }}'"), "answers are always plain text"),
        (SMALL.replace("Hello", "'{{ guess }}'"), "isn't known yet when consent"),
        (SMALL.replace("type: number", "type: dial"), r"line 9.*'dial'"),
        (SMALL.replace("name: guess", "name: status"), "`status` is reserved"),
        (SMALL.replace("minutes: 5\n", ""), "minutes: this key is required"),
        (SMALL + "  - {screen: first, title: Again}\n", r"line 12.*`first` is used twice"),
        (SMALL + "  - {title: Nameless}\n", r"line 12.*needs a `screen`"),
        (SMALL + "  - use: common.demographic\n", r"line 12.*did you mean `common.demographics`"),
        (SMALL + "title: Twice\n", r"line 12.*duplicate key"),
        (SMALL.replace("    text", "\ttext"), r"line 7.*not tabs"),
        (SMALL + LOOP + "materials: {items: [{item: a, text: A}, {item: a, text: B}]}", "2 rows have `a`"),
        (SMALL + LOOP + "materials: {items: [{item: a}]}", "`item.text` doesn't exist"),
        (SMALL + LOOP + "materials: {items: items.csv}", "isn't available here"),
        (SMALL + "factors: {" + ", ".join(f"f{n}: [1, 2, 3]" for n in range(12)) + "}", "531,441 cells"),
        (SMALL + "description: !!python/object/apply:os.getcwd []", "isn't valid"),
        ("a: " + "[" * 5000, "nested more than"),
        (BOMB, "expands to more than"),
        ("a: &a [*a]", "alias"),
        ("x" * 2_000_001, "over the limit"),
        ("", "format: 1"),
        ("title: café".encode("cp1252"), "UTF-8"),
    ],
    ids=lambda value: value if len(value) < 45 else "",
)
def test_a_fault_is_named_with_its_line(source, message):
    with pytest.raises(ProtocolError, match=message):
        parse_protocol(source)


@pytest.mark.parametrize("name", ["../secret.csv", "link.csv", "study.yaml"])
def test_materials_come_only_from_spreadsheets_beside_the_protocol(tmp_path, name):
    (folder := tmp_path / "study").mkdir()
    for file in (tmp_path / "secret.csv", folder / "items.csv"):
        file.write_text("item,text\na,Words\n")
    (folder / "link.csv").symlink_to(tmp_path / "secret.csv")
    (path := folder / "study.yaml").write_text(SMALL + LOOP + "materials: {items: items.csv}")
    assert load_protocol(str(path)).materials == {"items": [{"item": "a", "text": "Words"}]}
    path.write_text(SMALL + LOOP + f"materials: {{items: {name}}}")
    with pytest.raises(CredenceError, match="same folder"):
        load_protocol(str(path))


def test_the_manuals_example_runs():
    manual = (Path(__file__).parents[3] / "docs/protocols.md").read_text()
    example = parse_protocol(manual.split("```yaml")[1].split("```")[0])
    run = Run.start(example, {"frame": "gain"}, Random(1))
    assert len(list(Respondent(Random(1)).take(run))) >= 6 and run.finished
