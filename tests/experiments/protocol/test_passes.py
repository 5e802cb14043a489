from random import Random

import pytest
from django.core.management import call_command

from experiments.authoring.previews import screen_preview
from experiments.datasets.importing import plan_import
from experiments.participation.simulation import simulate
from experiments.protocol.columns import loop_columns, loop_rows
from experiments.protocol.errors import ProtocolError
from experiments.protocol.prelaunch import check
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.protocol.text import parse_text
from tests.taking_part import number_screen as ask
from tests.taking_part import open_study, protocol

CITIES = {"cities": [{"city": name, "town": name, "size": size} for size, name in enumerate("abcdefgh")]}
FIRST = {"loop": "city", "over": "cities", "sample": 3, "shuffle": True, "flow": [ask("before")]}
REMINDER = "{{ loop.number }}: {{ city.city }} was {{ before }}"


def two_passes(**more):
    later = {"loop": "again", "over": "cities", "same_items_as": "city", "flow": [ask("after", text=REMINDER)]}
    return protocol(FIRST, later | more, materials=CITIES, scores={"change": {"formula": "after - before"}})


def finished(design, seed):
    run = Run.start(design, {}, rng := Random(seed))
    list(Respondent(rng).take(run))
    return run


def test_a_later_pass_meets_the_same_items_in_the_same_order_unless_it_shuffles():
    plain, shuffled = ([finished(two_passes(shuffle=each), seed) for seed in range(20)] for each in (False, True))
    assert all(list(run.values["after"]) == list(run.values["before"]) for run in plain)
    assert all(run.values["after"].keys() == run.values["before"].keys() for run in shuffled)
    assert any(run.items("again") != run.items("city") for run in shuffled)


def test_a_later_pass_pipes_earlier_answers_and_counts_its_own_order():
    run = finished(two_passes(reverse_if="true"), 1)
    item = run.items("city")[-1]
    assert parse_text(REMINDER).plain(run.scope_of(run.route[4])) == f"1: {item} was {run.value('before', item)}"


def test_all_passes_make_one_row_of_trials():
    run = finished(design := two_passes(reverse_if="true"), 2)
    names = [column.name for column in loop_columns(design)]
    rows = [dict(zip(names, row, strict=True)) for row in loop_rows(design, {"p": run})]
    assert [(row["position"], row["position.again"]) for row in rows] == [(1, 3), (2, 2), (3, 1)]
    assert [row["change"] for row in rows] == pytest.approx([row["after"] - row["before"] for row in rows])


def test_a_later_pass_can_keep_some_items_and_passes_the_check():
    design = two_passes(where="city.size > 3", when="before >= 0")
    assert check(design).errors == ()
    for run in (finished(design, seed) for seed in range(10)):
        assert list(run.values.get("after", ())) == [item for item in run.items("city") if item > "d"]


@pytest.mark.parametrize("item", "ah")
def test_any_row_of_a_later_pass_can_be_previewed(item):
    assert f"1: {item} was " in screen_preview(two_passes(), "after", item=item)[0]


def test_two_loops_that_sample_one_table_must_say_whether_they_differ():
    second = {"loop": "town", "over": "cities", "sample": 3, "flow": [ask("after")]}
    (error,) = check(protocol(FIRST, second, materials=CITIES)).errors
    assert "`same_items_as: city`" in error.message
    assert not check(protocol(FIRST, second | {"own_sample": True}, materials=CITIES)).errors
    halves = FIRST | {"where": "city.size < 4"}, second | {"where": "town.size >= 4"}
    assert not check(protocol(*halves, materials=CITIES)).errors


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"same_items_as": "again"}, "no earlier loop"),
        ({"same_items_as": None}, "same_items_as: city"),
        ({"over": "towns"}, "the same table"),
        ({"flow": [ask("after", text="{{ again.size }}")]}, "the row is still `city`"),
    ],
)
def test_a_faulty_pass_is_refused(change, fault):
    with pytest.raises(ProtocolError, match=fault):
        two_passes(**change)


@pytest.mark.django_db
def test_a_trials_file_brings_back_the_order_of_each_pass(tmp_path):
    study = open_study(two_passes(shuffle=True, sample=2))
    simulate(study, 6, seed=1)
    call_command(
        "export", study.slug, "--table=trials", "--format=csv", "--data=simulated", f"--out={tmp_path / 't.csv'}"
    )
    people = plan_import(
        open_study(study.protocol, "other"), (tmp_path / "t.csv").read_bytes().replace(b"simulated", b"live"), "t.csv"
    ).people
    assert {each.record.id: each.run.orders for each in people} == dict(
        study.participants.values_list("pseudonym", "orders")
    )
