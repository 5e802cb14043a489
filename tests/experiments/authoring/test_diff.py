from experiments.authoring import edits
from experiments.authoring.diff import changes, words_changed
from experiments.protocol.loader import as_document, built_in, validate


def test_changes_are_told_by_part():
    old = built_in("life-events")
    document = as_document(old)
    edits.remove(document, "gender")
    edits.shift(document, "own_chance", 1)
    edits.find(document, "event")[0].pop("shuffle")
    document["materials"]["events"][0]["base_rate"] = 70
    found = {change.place: change for change in changes(old, validate(document))}
    assert {place: change.kind for place, change in found.items()} == {
        **dict.fromkeys(["Loop “event”", "Group “first_estimates”", "Group “demographics”"], "changed"),
        "Row “car_break_in” of events": "changed",
        **dict.fromkeys(["Screen “gender”", "Question “gender”"], "removed"),
    }
    assert found["Loop “event”"].fields == {"Random order for each person": [("removed", "Yes"), ("added", "No")]}
    assert changes(old, old) == []


def test_only_the_words_that_differ_are_marked():
    pieces = words_changed("It pays 2.40 in all.", "It pays 3.40 in all.")
    assert pieces == [("same", "It pays "), ("removed", "2.40 "), ("added", "3.40 "), ("same", "in all.")]
