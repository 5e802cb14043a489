import pytest

from experiments.protocol.loader import as_document, built_in, validate
from experiments.studies import lifecycle

OWN = {"case": "own", "text": "A farmer stands accused of poisoning a river with waste from her dairy. " * 5}


def objections(document):
    return {each.path[-1] for each in lifecycle.check(validate(document)).warnings} & {"topics", "minutes"}


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_a_corrected_case_brings_no_objection(number):
    document = as_document(built_in(f"mock-trial-{number}"))
    document["materials"]["cases"][0]["text"] += " One more sentence."
    assert objections(document) == set()


def test_a_replaced_case_needs_its_topic_in_the_consent():
    document = as_document(built_in("mock-trial-3"))
    document["materials"]["cases"][0]["text"] = OWN["text"]
    assert objections(document) == {"topics"}
    document["variables"]["topics"] = "The case concerns pollution."
    assert objections(document) == set()


def test_more_trials_need_a_new_length():
    document = as_document(built_in("mock-trial-2"))
    document["materials"]["cases"].append(document["materials"]["cases"][0] | OWN)
    assert objections(document) == {"topics"}  # Each person is given one of the two.
    del next(node for node in document["flow"] if "loop" in node)["sample"]
    assert objections(document) == {"topics", "minutes"}
    assert objections(document | {"minutes": 20}) == {"topics"}
