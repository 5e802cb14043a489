"""The analysis uses the rate that each person saw, and a launch is refused where it couldn't."""

from random import Random

import pytest

from analysis.life_events.family import LifeEvents
from analysis.power.artefact import ArtefactCheck
from experiments.protocol.loader import parse_protocol
from experiments.protocol.prelaunch import check
from experiments.protocol.run import Run

TAGGED = "{told: {formula: guess * 0.55, measure: base_rate}}"


def protocol(shown="{{ event.base_rate }}", scores="{}", more=""):
    events = [
        {"event": f"e{n}", "valence": ["negative", "positive"][n % 2], "base_rate": 10.4 + 9 * n, "other": 50.5}
        | {"sentence": f"It happens to {10.4 + 9 * n}% of people."}
        for n in range(8)
    ]
    return parse_protocol(f"""
format: 1
title: Risks
family: life_events
minutes: 5
materials: {{events: {events}}}
consent: {{text: Please take part.}}
scores: {scores}
flow:
  - loop: event
    over: events
    flow:
      - {{screen: one, questions: [{{use: common.percent, name: own, measure: risk_before, label: Yours}}]}}
      - {{screen: two, questions: [{{use: common.percent, name: guess, measure: base_rate_estimate, label: Theirs}}]}}
      - screen: three
        title: Again
        text: "The rate is {shown}."
        questions: [{{use: common.percent, name: again, measure: risk_after, label: Yours}}, {more}]
""")


def trials_of(study):
    run = Run.start(study, {}, Random(1))
    list(
        LifeEvents().respondent(Random(1), alpha=1, alpha_sd=0, beta=0, beta_sd=0, precision=1e5, rounding=0).take(run)
    )
    return LifeEvents().trials(study, {"p": run})


def test_a_computed_rate_is_analysed_as_it_was_shown():
    study = protocol("{{ told | round }}", TAGGED)
    trials = trials_of(study)
    assert not check(study).errors
    assert trials["base_rate"].tolist() == [int(0.55 * guess + 0.5) for guess in trials["base_rate_estimate"]]
    assert trials["deviation"].abs().max() < 1.5  # Simulated people answer the rate that they were shown, too.


def test_a_listed_rate_that_is_shown_rounded_is_analysed_rounded():
    assert trials_of(protocol("{{ event.base_rate | round }}"))["base_rate"].tolist()[:2] == [10, 19]


def test_a_rate_inside_a_piped_sentence_counts_as_shown():
    assert not check(protocol("{{ event.sentence }}")).errors


def test_a_computed_rate_can_be_planned():
    rows = ArtefactCheck.of(protocol("{{ told }}", TAGGED), people=20, runs=20).run()["rates"]
    assert all(row["runs_estimable"] == 20 for row in rows if row["analysis"] == "classic")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"shown": "{{ event.other }}"}, "not shown it"),
        ({"shown": "{{ event.base_rate / 2 }}"}, "not shown it"),
        ({"scores": TAGGED}, "not shown it"),
        ({"shown": "{{ told }}", "scores": TAGGED.replace("0.55", "9")}, "outside 0 to 100"),
        ({"more": "{use: common.percent, name: other, measure: risk_after, label: A friend}"}, "drop the second"),
        ({"more": "{use: common.percent, name: other, measure: risk_afer, label: Again}"}, "Did you mean `risk_after`"),
        ({"more": "{use: common.percent, name: other, measure: age, label: Age}"}, "would leave it out"),
        ({"more": "{use: common.percent, name: other, measure: base_rate, label: Rate}"}, "Only a score"),
    ],
)
def test_a_study_whose_analysis_would_mislead_cannot_launch(given, message):
    assert any(message in each.message for each in check(protocol(**given)).errors)
