from random import Random

import pytest

from experiments.participation.pages import screen_page
from experiments.protocol.errors import ProtocolError
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.studies.lifecycle import check
from tests.experiments.protocol.test_survey_questions import begun, send
from tests.experiments.survey_questions import asking, rows, screen
from tests.taking_part import protocol

PETS = ["cat", "dog", "fish"]
OWNS = {"name": "owns", "type": "multiple_choice", "label": "You own?", "options": PETS, "optional": True}
OPTIONS = [{"value": pet, "label": f"My {pet}", "when": f'"{pet}" in owns'} for pet in PETS]


def study(**more):
    best = {"name": "best", "type": "choice", "label": "Dearest?", "options": OPTIONS, "shuffle": True} | more
    return protocol(screen("first", OWNS), screen("second", best), {"screen": "last", "title": "Nearly done"})


@pytest.mark.parametrize("kind", ["choice", "dropdown", "multiple_choice"])
def test_an_option_that_is_not_offered_is_neither_shown_nor_accepted(kind):
    run = begun(study(type=kind))
    send(run, owns=["cat", "fish"])
    page = screen_page(run, {})
    assert "My cat" in page and "My fish" in page and "dog" not in page
    assert send(run, best="dog") == [("best", "not_an_option")]
    assert send(run, best="fish") in ({"best": "fish"}, {"best": ["fish"]})


def test_a_question_with_no_option_left_is_skipped():
    run = begun(study())
    send(run)
    assert run.current.screen.name == "last" and not run.was_asked("best")


def test_nobody_must_tick_more_options_than_they_are_offered():
    run = begun(study(type="multiple_choice", min_ticks=2))
    send(run, owns=["dog"])
    assert "at least 2" not in screen_page(run, {})
    assert send(run, best="dog") == {"best": ["dog"]}


def test_simulated_people_choose_among_what_they_are_offered():
    chosen, pets = set(), study()
    for seed in range(30):
        run = Run.start(pets, {}, Random(seed))
        list(Respondent(Random(seed)).take(run))
        assert run.finished and run.value("best") in run.value("owns")
        chosen.add(run.value("best"))
    assert chosen == set(PETS) and not check(pets).errors


def test_an_option_cannot_depend_on_its_own_screen():
    with pytest.raises(ProtocolError, match="same screen"):
        asking(OWNS, {"name": "best", "type": "choice", "label": "Dearest?", "options": OPTIONS})


def test_a_grid_of_written_answers_stores_each_row():
    run = begun(asking({"name": "words", "type": "text_grid", "label": "Name a", "rows": rows("fruit", "tree")}))
    assert screen_page(run, {}).count('<input type="text"') == 2
    assert send(run, fruit="Fig") == [("tree", "blank")]
    assert send(run, fruit="Fig", tree=" Oak ") == {"fruit": "Fig", "tree": "Oak"}
