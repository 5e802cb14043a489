import io

import openpyxl
import pytest
from django.core.management import CommandError, call_command

from experiments.models import Study

pytestmark = pytest.mark.django_db


def command(*args):
    call_command(*map(str, args), stdout=(output := io.StringIO()))
    return output.getvalue()


def test_a_new_study_is_a_draft_without_a_limit_and_its_link_comes_last():
    output = command("create_study", "life-events", "--slug", "new")
    assert "/s/new/?PROLIFIC_PID={{%PROLIFIC_PID%}}" in output.splitlines()[-1]
    assert Study.objects.values_list("state", "places").get() == ("draft", None)


def test_materials_replace_the_protocols_table(tmp_path, owner):
    (file := tmp_path / "events.csv").write_text("Event;Valence;Base rate\nflood;Negative;2,5\nprize;positive;10\n")
    command("create_study", "life-events", "--slug", "new", "--materials", file, "--open", "--owner", "owner")
    study = Study.objects.visible_to(owner).get(state="open")
    assert {name: row["base_rate"] for name, row in study.protocol.items["event"].items()} == {
        "flood": 2.5,
        "prize": 10,
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,negative,0.2\nb,positive,0.5\nc,positive,0.1", "give percentages"),
        ("a,negative,20\nb,nice,50", "event 2 .b.: valence must be negative, positive or neutral"),
    ],
)
def test_bad_materials_create_nothing(tmp_path, rows, message):
    (file := tmp_path / "events.csv").write_text(f"event,valence,base_rate\n{rows}")
    with pytest.raises(CommandError, match=message):
        command("create_study", "life-events", "--slug", "new", "--materials", file)
    assert not Study.objects.exists()


@pytest.mark.parametrize(
    ("protocol", "table", "fault", "rest"),
    [
        ("life-events", "event,valence,base_rate\na,bad,5\nb,good,6\nc,bad,7", "valence must", "for every event"),
        (
            "life-events",
            "event,valence,base_rate\na,negative,5\nb,negative,101\nc,negative,\nd,negative,-1",
            "base_rate must",
            "event 2 (b): base_rate must be a number from 0 to 100, but is 101. Correct it for events 3, 4 too",
        ),
        ("mock-trial-2", "case,title\na,A", "“text”", "needs columns headed “accused”"),
    ],
)
def test_a_fault_that_recurs_in_materials_is_given_once(tmp_path, protocol, table, fault, rest):
    (file := tmp_path / "materials.csv").write_text(table)
    with pytest.raises(CommandError) as refusal:
        command("create_study", protocol, "--slug", "new", "--materials", file)
    assert str(refusal.value).count(fault) == 1 and rest in str(refusal.value)


def test_the_same_seed_simulates_the_same_answers(study):
    for _ in range(2):
        command("simulate", "risks", "-n", 1, "--seed", 3, "--effect", "beta=0.2")
    first, second = study.participants.filter(kind="simulated")
    assert first.values["risk_after"] == second.values["risk_after"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--effect", "gamma=1"], "no effect gamma"),
        (["--effect", "beta"], "NAME=VALUE"),
        (["--drop-out", 10], "0 to 1"),
    ],
)
def test_a_bad_setting_adds_nobody(study, flags, message):
    with pytest.raises(CommandError, match=message):
        command("simulate", "risks", "-n", 2, *flags)
    assert not study.participants.exists()


def test_materials_are_found_beside_a_workbooks_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    events = book.create_sheet("Events")
    for row in (["Event", "Valence", "Base rate"], ["flood", "negative", 2.5], ["prize", "positive", 10]):
        events.append(row)
    book.save(file := tmp_path / "events.xlsx")
    command("create_study", "life-events", "--slug", "new", "--materials", file)
    assert list(Study.objects.get().protocol.items["event"]) == ["flood", "prize"]
