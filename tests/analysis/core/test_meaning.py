"""Versions are pooled unasked only if the same answer means the same in both."""

import json
from pathlib import Path

import pytest

from analysis.core.meaning import meaning_of
from analysis.core.pooling import PoolingUndecided, Scope, check_pooling
from experiments.protocol.loader import as_document, built_in, load_protocol, validate


@pytest.fixture(scope="module")
def documents():
    cycling = load_protocol(str(Path(__file__).parents[2] / "released" / "protocol.yaml"))
    protocols = {"cycling": cycling, "risks": built_in("life-events")}
    return {name: json.dumps(as_document(each), ensure_ascii=False) for name, each in protocols.items()}


def edited(source, old="", new="", swap=False):
    assert old in source
    changed = new.join(part.replace(new, old) if swap else part for part in source.split(old)) if old else source
    return meaning_of(validate(json.loads(changed)))


@pytest.mark.parametrize(
    ("study", "old", "new", "swap", "difference"),
    [
        ("cycling", '"Never"', '"Gladly"', True, "the measure liking"),
        ("cycling", '"Gladly"', '"Reluctantly"', False, "the measure liking"),
        ("cycling", '"Disagree"', '"Agree"', True, "the measure keenness"),
        ("cycling", '"Every day"', '"Every week"', True, "the measure riding"),
        ("cycling", '"Lamp, front or rear"', '"Lock"', False, "the measure kit"),
        ("cycling", '"left"', '"right"', True, "the measure knowing"),
        ("cycling", '"unit": "years"', '"unit": "months"', False, "the measure age"),
        ("cycling", '"reverse": ["wary"]', '"reverse": ["keen"]', False, "the measure eagerness"),
        ("cycling", '"method": "mean"', '"method": "sum"', False, "the measure eagerness"),
        ("cycling", "guess - city.share", "city.share - guess", False, "the answer error"),
        ("cycling", '"share": 41', '"share": 14', False, "the materials of city"),
        ("cycling", '"year": 2020', '"year": 2030', False, "the variable year"),
        ("cycling", '"1.15"', '"11.50"', False, "the incentive prize"),
        ("cycling", "dose >= 1", "dose >= 2", False, "who is shown kit"),
        ("cycling", 'order == \\"backward', 'order == \\"forward', False, "who is shown guesses"),
        ("cycling", "the {{ order }} group", "the {{ dose }} group", False, "what is piped into noticed"),
        ("cycling", "I ride in the rain.", "Traffic puts me off.", True, "the question keen"),
        ("cycling", "I ride in", "I don't ride in", False, "the question keen"),
        ("cycling", "in the rain", "in the rain 3 times a week", False, "the question keen"),
        ("risks", "{{ event.base_rate }}", "{{ 100 - event.base_rate }}", False, "what is piped into own_chance_again"),
        ("risks", '"base_rate": 76', '"base_rate": 36', False, "the materials of event"),
        ("risks", '"negative"', '"positive"', True, "the materials of event"),
        ("risks", "Strongly disagree", "Strongly agree", True, "the measure trait_optimism"),
        ("risks", '"outlook_7", "outlook_9"]', '"outlook_7", "outlook_4"]', False, "the measure trait_optimism"),
        ("risks", "that it will happen", "that it will not happen", False, "the question risk_after"),
        ("risks", "belongings tidy", "belongings untidy", False, "the question outlook_6"),
    ],
)
def test_a_change_of_meaning_is_named(documents, study, old, new, swap, difference):
    before, after = edited(documents[study]), edited(documents[study], old, new, swap)
    assert difference in before.differences(after)
    assert before.differences(after) == after.differences(before)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Strongly disagree", "strongly  **disagree**."),
        ("What is the chance that this", "How likely is it that this"),
        ("belongings", "things"),
        ("How it works", "What to do"),
        ("77", "55"),
        ("You must be 18 or older", "You must be an adult"),
        ('"minutes": 12', '"minutes": 15'),
    ],
)
def test_other_words_for_the_same_thing_are_alike(documents, old, new):
    assert edited(documents["risks"]).differences(edited(documents["risks"], old, new)) == []


def test_the_order_of_options_and_events_makes_no_difference(documents):
    document = json.loads(documents["risks"])
    document["materials"]["events"].reverse()
    document["flow"][-1]["flow"][1]["questions"][0]["options"].reverse()
    assert edited(documents["risks"]).differences(meaning_of(validate(document))) == []


def test_two_unlike_versions_are_not_joined_by_a_third_that_is_like_both(documents):
    def with_extra(**labels):
        document = json.loads(documents["risks"])
        question = {"name": "mood", "type": "scale", "label": "Your mood?", "labels": {1: labels["low"]}}
        document["flow"].append({"screen": "mood", "questions": [question]})
        return meaning_of(validate(document))

    meanings = {1: edited(documents["risks"]), 2: with_extra(low="Sad"), 3: with_extra(low="Happy")}
    with pytest.raises(PoolingUndecided, match="Versions 2 and 3 differ in the answer mood") as ask:
        check_pooling(Scope(), {("live", version): 5 for version in meanings}, meanings)
    assert [choice.scope.query for choice in ask.value.choices] == ["version=1,2", "version=3", "pool=true"]
