import pytest

from experiments.protocol.loader import as_document, built_in, validate
from experiments.studies import lifecycle

OWN = {"case": "own", "text": "A farmer stands accused of poisoning a river with waste from her dairy. " * 5}


def objections(document):
    report = lifecycle.check(validate(document))
    found = {"error": report.errors, "warning": report.warnings}
    return {
        f"{each.path[-1]} {kind}" for kind in found for each in found[kind] if each.path[-1] in ("topics", "minutes")
    }


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_a_corrected_case_brings_no_objection(number):
    document = as_document(built_in(f"mock-trial-{number}"))
    document["materials"]["cases"][0]["text"] += " One more sentence."
    assert objections(document) == set()


@pytest.mark.parametrize(
    ("topics", "expected"),
    [
        ("The case concerns financial fraud.", {"topics error"}),
        ("The case concerns serious financial fraud!", {"topics error"}),
        ("The case concerns a burglary.", {"topics warning"}),
        ("The case concerns the poisoning of a river.", set()),
    ],
)
def test_a_replaced_case_needs_its_topic_in_the_consent(topics, expected):
    document = as_document(built_in("mock-trial-3"))
    document["materials"]["cases"] = [dict.fromkeys(document["materials"]["cases"][0], "Other words") | OWN]
    document["variables"]["topics"] = topics
    assert objections(document) == expected


def test_more_trials_need_a_new_length():
    document = as_document(built_in("mock-trial-2"))
    document["materials"]["cases"].append(dict.fromkeys(document["materials"]["cases"][0], "Other words") | OWN)
    assert objections(document) == {"topics error"}  # Each person is given one of the two.
    document["variables"]["topics"] = "The case concerns financial fraud or waste in a river."
    assert objections(document) == set()
    del next(node for node in document["flow"] if "loop" in node)["sample"]
    assert objections(document) == objections(document | {"minutes": 11}) == {"minutes error"}
    assert objections(document | {"minutes": 14}) == set()
