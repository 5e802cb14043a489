from datetime import timedelta
from pathlib import Path
from random import Random

import pytest
from django.core.management import call_command

from experiments.models import Flag
from experiments.participation.erasure import erase
from experiments.participation.simulation import simulate
from experiments.protocol.loader import built_in
from experiments.protocol.run import Run
from experiments.quality import activity, patterns
from experiments.quality.activity import Activity
from tests.taking_part import Person, consenting, link, number_screen, open_study, protocol

MAP = Path(__file__).parents[3] / "examples" / "powell-2022.map.yaml"


def answering(before, average, after):
    """Each argument gives the answer for an event's base rate."""
    run = Run.start(built_in("life-events"), {"question_order": "own_first"}, Random(1))
    for item, row in run.protocol.items["event"].items():
        for name, answer in {"risk_before": before, "base_rate_estimate": average, "risk_after": after}.items():
            run.set(name, item, answer(row["base_rate"]))
    return run


def test_speeding_is_judged_on_a_whole_study():
    run = Run(protocol(minutes=12), step=2, ending="completed")
    assert "3 min 59 s" in patterns.speeding(run, timedelta(seconds=239))
    assert not patterns.speeding(run, timedelta(seconds=240))
    assert not patterns.speeding(run, timedelta(0))  # Imported without times.
    assert not patterns.speeding(Run(protocol(minutes=12), step=1, ending="withdrawn"), timedelta(seconds=5))


def test_straight_lining_finds_repeated_numbers_and_flat_matrices():
    run = answering(lambda _: 50, lambda rate: rate / 2, lambda rate: rate / 3)
    run.values |= {f"outlook_{row}": 4 for row in range(1, 11)}
    assert patterns.straight_lining(run) == (
        "Chose the same point for all 10 rows of outlook. Gave the same number in 20 of 20 answers to risk_before."
    )
    run.values["outlook_3"] = 0
    run.values["risk_before"] |= dict.fromkeys(run.items("event")[:3], 10)
    assert not patterns.straight_lining(run)


def test_giving_the_base_rate_is_flagged_unless_it_is_rational():
    assert "20 of 20 answers to risk_after" in patterns.copying(answering(lambda _: 1, lambda _: 2, lambda rate: rate))
    assert not patterns.copying(answering(lambda _: 2, lambda _: 2, lambda rate: rate))
    assert not patterns.copying(answering(lambda _: 1, lambda _: 2, lambda rate: rate + 0.25))


@pytest.mark.parametrize(
    ("text", "value", "flagged"),
    [("Others said 12,5.", 12.5, True), ("From 0 to 100.", 100, False), ("You said {{ own }}.", 7, False)],
)
def test_any_figure_counts_except_the_range_and_ones_own_answer(text, value, flagged):
    names = list("abcde")
    run = Run(protocol(number_screen("own"), *(number_screen(name, text=text) for name in names)))
    run.values = dict.fromkeys(names, value) | {"own": 7 if "own" in text else None}
    assert bool(patterns.copying(run)) == flagged


def test_a_glance_away_is_not_flagged_and_odd_counts_are_harmless():
    assert not activity.leaving([("a", Activity(0, 4, 119_000))])
    assert "once, for 120 s" in activity.leaving([("a", Activity(0, 1, 120_000))])
    assert Activity.of({"_pastes": ["-1"], "_leaves": ["99999999"], "_away": ["²"]}) == (None, 30_000, None)


def test_a_live_person_is_flagged_stays_included_and_loses_the_flags_on_erasure(db):
    study = open_study(protocol(number_screen("a"), number_screen("b")))
    person = consenting(study).answer(a="oops", _pastes="2")
    row = person.answer(a="1").answer(_leaves="5", _away="9000").row
    evidence = dict(row.flags.values_list("name", "evidence"))
    assert set(evidence) == {"speeding", "pasted_text", "left_the_tab"}
    assert "2 times, on a." in evidence["pasted_text"]
    assert "5 times, for 9 s in all, and for longest on b" in evidence["left_the_tab"]
    assert study.participants.included().get() == row
    erase(row)
    assert not row.flags.exists()


def test_any_consent_says_what_is_recorded_and_records_none_of_it(db):
    person = Person(link(open_study(protocol())))
    assert all(each in person.html for each in ("how long each page takes", "paste", "leave this tab"))
    assert "_pastes" not in person.html
    assert person.answer(_pastes="1").row.responses.get().pastes is None


def test_simulated_people_are_flagged_too(db):
    question = {"name": "same", "type": "number", "label": "?", "min": 1, "max": 1.4}
    loop = {"loop": "row", "over": "rows", "flow": [{"screen": "ask", "questions": [question]}]}
    study = open_study(protocol(loop, materials={"rows": [{"row": f"r{n}"} for n in range(8)]}))
    simulate(study, 3, seed=1)
    assert Flag.objects.filter(name="straight_lining").count() == 3


def test_few_of_powells_people_are_flagged(study, shared):
    call_command("import_responses", "risks", str(shared / "data" / "powell-2022-responses.csv"), "--map", str(MAP))
    evidence = dict(raised := Flag.objects.values_list("name", "evidence"))
    assert len(raised) == 2
    assert "3 min 42 s" in evidence["speeding"]  # The file's shortest duration is 222 s, and the next 268 s.
    assert "19 of 19" in evidence["repeated_shown_numbers"]
