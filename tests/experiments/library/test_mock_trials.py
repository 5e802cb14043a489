"""The four built-in mock trials, as participants get them."""

import re
from decimal import Decimal
from random import Random

import pytest
from django.test import Client

from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.run import Run, Step
from experiments.protocol.text import parse_text
from tests.mock_trials import NAMES, RIGHT, enter
from tests.taking_part import open_study

pytestmark = pytest.mark.django_db
REVEAL = re.compile(r"<h1>You (are|represent) the")


def received(person, reveals):
    """For each stretch up to a reveal, every response in full. Only the person's own token is masked."""
    client, token, stretches = Client(), person.url.split("/")[2], [[]]

    def note(response):
        whole = f"{response.status_code} {response.serialize().decode()} {response.cookies}"
        stretches[-1].append(whole.replace(token, "TOKEN"))

    note(person.response)
    while len(stretches) <= reveals:
        form = person.form()
        note(redirect := client.post(person.url, form | {name: RIGHT[name] for name in form.keys() & RIGHT}))
        page = client.get(redirect["Location"])
        person.html = page.content.decode()
        if REVEAL.search(person.html):
            stretches.append([])
        note(page)
    return stretches


def with_both_roles(name):
    """Studies 2 and 3 give everyone one role. Adding the other shows what would differ by it."""
    document = as_document(built_in(name))
    if len(document["factors"]["role"]) == 1:
        document["factors"]["role"] = ["prosecution", "defense"]
    return validate(document)


@pytest.mark.parametrize("name", NAMES)
def test_in_every_cell_nothing_sent_before_a_reveal_differs_by_role(name):
    study, trials = open_study(with_both_roles(name)), 2 if name == "mock-trial-4" else 1
    first, second = study.protocol.factors["role"]
    for cell in (each for each in study.protocol.cells.values() if each["role"] == first):
        one, other = (received(enter(study, **cell | {"role": role}), trials) for role in (first, second))
        assert len(one[0]) >= 12 and one[0] == other[0]
        assert all(mine[0] != theirs[0] for mine, theirs in zip(one[1:], other[1:], strict=True))
        assert not re.search(r"<progress|fixed|repeated\b|same (role|side)", "".join(one[0]))
        if trials == 2:
            news = next(index for index, page in enumerate(one[1]) if "second trial" in page)
            assert len(one[1]) - news >= 10 and one[1][news:] == other[1][news:]
            assert not re.search("repeated|same (role|side)|both trials", "".join(one[1]))


@pytest.mark.parametrize("name", NAMES)
def test_the_cover_story_holds_until_suspicion_has_been_probed(name):
    person = enter(open_study(built_in(name))).go_on(until="suspicion", **RIGHT)
    so_far = " ".join(" ".join(person.pages).split())
    assert 'name="role_check"' in person.pages[-2] and 'name="suspicion"' in person.html
    assert "You win if you present" in so_far.partition("Before you learn your")[0]
    assert not re.search("held back|described differently|tests how well|ends early", so_far)
    assert 'name="trial_expected"' in person.go_on(2).html and "ends early" in person.pages[-2]


def test_the_six_briefs_have_substance_and_give_both_sides_equal_room():
    cases = built_in("mock-trial-1").materials["cases"]
    assert [case["case"] for case in cases] == built_in("mock-trial-1").factors["brief"] and len(cases) == 6
    for case in cases:
        plaintiff, defendant = (len(part.split("\n\n")[1].split()) for part in case["text"].split("## ")[1:])
        assert 250 <= len(case["text"].split()) <= 400
        assert 0.85 < plaintiff / defendant < 1.15


def test_neither_place_nor_length_gives_a_right_option_away():
    longest = []
    for name in NAMES:
        protocol = built_in(name)
        for screen in protocol.screens.values():
            if not (screen.check and screen.check.kind == "comprehension"):
                continue
            assert screen.check.tries == 2 and screen.text
            for case in protocol.items["case"]:
                scope = Run(protocol).scope_of(Step(screen, case))
                for question in screen.questions:
                    lengths = {value: len(parse_text(text).plain(scope)) for value, text in question.labels.items()}
                    right = lengths.pop(question.correct)
                    assert question.shuffle and min(lengths.values()) - 4 <= right <= max(lengths.values()) + 4
                    longest.append(right > max(lengths.values()))
    assert sum(longest) / len(longest) < 0.45


@pytest.mark.parametrize("name", NAMES)
def test_only_checks_before_the_first_prediction_can_end_the_study(name):
    protocol = built_in(name)
    for factors in protocol.cells.values():
        run = Run.start(protocol, factors, Random(1))
        shown = [step.screen for step in run.route if run.shows(step)]
        first = next(index for index, screen in enumerate(shown) if screen.name.startswith("predict"))
        assert [bool(screen.check.ending) for screen in shown[:first] if screen.check] == [True, True]
        assert not any(screen.check.ending for screen in shown[first:] if screen.check)


def test_failing_twice_at_the_start_ends_with_the_debrief_and_no_bonus():
    person = enter(open_study(built_in("mock-trial-1"))).go_on(**RIGHT | {"fact_1": "a"})
    assert "one more try" in person.pages[-2] and "National Vigil League is" in person.pages[-2]
    assert "No trial takes place" in person.html and "return your submission" in person.html
    assert [bonus.state for bonus in person.row.bonuses.all()] == ["lapsed"]


@pytest.mark.parametrize(
    ("name", "quoted", "first_certainty"),
    [
        ("mock-trial-2", "prosecuting_guilty", "certainty_prosecuting_guilty"),
        ("mock-trial-3", "predicted_prosecution", "certainty_prosecution"),
    ],
)
def test_certainty_quotes_the_prediction_and_the_debrief_discloses(name, quoted, first_certainty):
    person = enter(open_study(built_in(name))).go_on(until=first_certainty, **RIGHT, **{quoted: "8"})
    assert "feel <strong>very positive</strong>" in person.html and " checked" not in person.html
    assert "role was fixed" in person.go_on(until="keep_data", **RIGHT).html


@pytest.mark.parametrize(("belief_trial", "last_measure"), [(1, "observed_affect"), (2, "belief_after")])
def test_study_4_owes_two_bonuses_with_the_last_measure_even_after_a_failed_check(belief_trial, last_measure):
    answers = RIGHT | {"second_fact_1": "a", "role_check": "defense"}
    person = enter(open_study(built_in("mock-trial-4")), role="defense", belief_trial=belief_trial)
    person.go_on(until="second_fact_1", **answers).go_on(until=last_measure, **answers)
    assert [bonus.state for bonus in person.row.bonuses.all()] == ["promised"] * 2
    assert 'name="role_check"' in person.answer().html
    owed = [("harriet", "defense", "owed", Decimal("1.00")), ("daniel", "defense", "owed", Decimal("1.00"))]
    assert list(person.row.bonuses.values_list("item", "role", "state", "amount")) == owed
    assert "always repeated" in person.go_on(until="keep_data", **answers).html
    assert person.answer().row.exclusion_reason == "failed_second_case_check"
    assert list(person.row.bonuses.values_list("item", "role", "state", "amount")) == owed
