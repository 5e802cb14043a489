from random import Random

import pytest

from experiments.protocol.errors import ProtocolError
from experiments.protocol.questions import DECLINED
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Rejected, Run
from experiments.protocol.schema import Protocol
from experiments.studies.lifecycle import check
from tests.experiments.survey_questions import (
    ALL,
    CHANCES,
    COUNTRY,
    DAILY,
    INCOME,
    JOB,
    MOOD,
    NEWS,
    SMOKES,
    USES,
    WORRIES,
    asking,
    rows,
    screen,
)
from tests.taking_part import protocol


def begun(study, **factors):
    run = Run.start(study, factors, Random(0))
    run.submit({"consent": ["yes"]})
    return run


def send(run, **form):
    """What is stored, or else the codes of the errors."""
    try:
        stored = run.submit({name: each if isinstance(each, list) else [each] for name, each in form.items()})
    except Rejected as rejection:
        return [(name, error.code) for name, error in rejection.errors.items()]
    return {name: value for name, (value, _) in stored.answers.items()}


@pytest.mark.parametrize(
    "question, form, expected",
    [
        (JOB, {"job": "other", "job_other": " Pilot "}, {"job": "other", "job_other": "Pilot", "job_declined": "no"}),
        (JOB, {"job": "Farm", "job_other": "Pilot"}, {"job": "Farm", "job_declined": "no"}),
        (JOB, {"job": "other"}, [("job_other", "blank")]),
        (JOB, {"job": DECLINED}, {"job": None, "job_declined": "yes"}),
        (COUNTRY, {"country": ""}, [("country", "blank")]),
        (SMOKES, {"smokes": DECLINED}, [("smokes", "not_an_option")]),
        (NEWS, {"news": ["other", "TV"], "news_other": "Mum"}, {"news": ["TV", "other"], "news_other": "Mum"}),
        (NEWS, {"news": ["TV", "Radio", "Web"]}, [("news", "wrong_count")]),
        (NEWS, {"news": ["TV", "none"]}, [("news", "not_alone")]),
        (NEWS | {"min_ticks": 2}, {"news": "TV"}, [("news", "wrong_count")]),
        (NEWS | {"min_ticks": 2}, {"news": "none"}, {"news": ["none"]}),
        (INCOME, {"income": ["", DECLINED]}, {"income": None, "income_declined": "yes"}),
        (INCOME, {"income": ["5", DECLINED]}, [("income", "declined_too")]),
        (INCOME | {"optional": True}, {}, {"income": None, "income_declined": "no"}),
        (WORRIES, {"fire": "2", "flood": "3", "theft": "1"}, {"fire": 2, "flood": 3, "theft": 1}),
        (WORRIES, {"fire": "1", "flood": "1", "theft": "3"}, [("worries", "tied")]),
        (WORRIES, {"fire": "1", "flood": "4"}, [("flood", "not_an_option"), ("theft", "blank")]),
        (WORRIES | {"optional": True}, {"fire": "1"}, [("worries", "incomplete")]),
        (CHANCES, {"fall": "33,3", "rise": "66.7 %"}, {"fall": 33.3, "stay": 0, "rise": 66.7}),
        (CHANCES | {"total": 0.3}, {"fall": "0.1", "rise": "0.2"}, {"fall": 0.1, "stay": 0, "rise": 0.2}),
        (CHANCES, {"fall": "50", "rise": "49"}, [("chances", "wrong_total")]),
        (CHANCES, {}, [("chances", "wrong_total")]),
        (CHANCES, {"fall": "-10", "rise": "100", "stay": "10"}, [("fall", "out_of_range")]),
        (CHANCES | {"optional": True}, {}, {"fall": None, "stay": None, "rise": None}),
        (USES, {"car": ["Work", "Fun"], "bike": "none"}, {"car": ["Work", "Fun"], "bike": ["none"]}),
    ],
)
def test_what_a_form_stores(question, form, expected):
    assert send(begun(asking(question)), **form) == expected


def test_a_declined_answer_is_missing_from_scores_and_can_be_piped():
    run = begun(asking(MOOD, scores={"total": {"items": ["calm", "glad"]}}))
    send(run, calm="4", glad=DECLINED)
    assert run.value("total") is None and run.holds('glad_declined == "yes" and not calm_declined')
    assert run.scope().label("glad") == "Prefer not to say"


def test_a_follow_up_is_asked_once_it_applies_and_never_stored_otherwise():
    study = asking(SMOKES, DAILY | {"optional": True})
    assert send(begun(study), smokes="no", daily="junk") == {"smokes": "no"}
    assert send(begun(study), smokes="yes") == [("daily", "unseen_follow_up")]
    assert send(begun(study), smokes="yes", _shown="daily") == {"smokes": "yes", "daily": None, "daily_declined": "no"}


def test_a_follow_up_in_a_loop_uses_its_own_items_answer():
    loop = {"loop": "day", "over": "days", "flow": [screen("habit", SMOKES, DAILY)]}
    run = begun(protocol(loop, materials={"days": [{"day": "mon"}, {"day": "tue"}]}))
    send(run, smokes="yes", daily="3")
    assert run.read({}).applying == {"smokes"}
    send(run, smokes="no", daily="3")
    assert run.values["daily"] == {"mon": 3}


def test_a_screen_with_nothing_to_ask_is_skipped_and_an_unasked_check_is_not_failed():
    gain = {"when": 'frame == "gain"'}
    quiz = screen("quiz", SMOKES | gain | {"correct": "no"}, JOB, check={"kind": "attention"})
    run = begun(protocol(screen("pay", INCOME | gain), quiz, factors={"frame": ["gain", "loss"]}), frame="loss")
    assert run.current.screen.name == "quiz"
    send(run, job="Farm")
    assert run.failures("quiz") == 0


def test_other_and_none_keep_their_places_in_a_random_order():
    orders = {tuple(Run.start(asking(NEWS), {}, Random(seed)).orders["news.options"]) for seed in range(60)}
    assert len(orders) == 6 and {order[3:] for order in orders} == {("other", "none")}


@pytest.mark.parametrize(
    "questions, message",
    [
        ([DAILY, SMOKES], "isn't answered before"),
        ([DAILY], "no question, factor"),
        ([SMOKES, MOOD | {"rows": [rows("calm")[0] | {"when": "smokes"}]}], "same screen"),
        ([JOB, SMOKES | {"name": "job_other"}], "used twice"),
        ([NEWS | {"min_ticks": 3}], "min_ticks"),
        ([CHANCES | {"total": 1.5, "whole": True}], "decimal"),
        ([WORRIES | {"measure": "fear"}], "on the rows"),
    ],
)
def test_faulty_questions_are_refused(questions, message):
    with pytest.raises(ProtocolError, match=message):
        asking(*questions)


@pytest.mark.parametrize("total", [100, 1, 7.5])
def test_simulated_people_finish_a_stored_protocol(total):
    study = Protocol.from_frozen(asking(*(q | {"total": total} if q is CHANCES else q for q in ALL)).frozen)
    for seed in range(60):
        run = Run.start(study, {}, Random(seed))
        list(Respondent(Random(seed)).take(run))
        assert run.finished and ("daily" in run.values) == (run.value("smokes") == "yes")


def faults(*flow):
    return " ".join(each.message for each in check(protocol(screen("survey", *ALL), *flow)).errors)


@pytest.mark.parametrize(
    "when", ["fire == 1 and theft == 2", "rise > 90", "income_declined", '"none" in news', 'job_other == "pilot"']
)
def test_the_check_finds_the_way_to_a_screen(when):
    report = check(protocol(screen("survey", *ALL), screen("rare", when=when)))
    assert not report.errors and not [each for each in report.warnings if "simulated person" in each.message]


def test_the_check_finds_pipes_of_answers_that_may_be_missing_and_questions_for_nobody():
    assert "may decline" in faults(screen("recap", text="{{ income }}"))
    assert "aren't asked" in faults(screen("recap", text="{{ job_other }}"))
    since = {"name": "since", "type": "number", "label": "Years as {{ job_other }}?", "when": 'job == "other"'}
    assert not faults(screen("recap", since, text="{{ income | label }} {{ fire + rise }}"))
    assert "Nobody can be asked `since`" in faults(screen("recap", since | {"when": "fire > 1 and fire < 2"}, text="."))


def test_simulated_ranks_and_amounts_follow_what_the_person_believes():
    class Fearful(Respondent):
        def believe(self, question, run):
            return {"fire": 3, "flood": 2, "theft": 2, "fall": 10, "stay": 10, "rise": 30}[question.name]

    run = begun(asking(WORRIES, CHANCES))
    run.submit(Fearful(Random(0)).fill_in(run))
    assert run.value("fire") == 3 and run.value("rise") == pytest.approx(60, abs=3)
