import pytest

from experiments.authoring.three_way_merge import merge


def rows(text):
    """`a1 b2` is the entries a and b, with the rates 1 and 2."""
    return [{"name": word[0], "rate": word[1:]} for word in text.split()]


@pytest.mark.parametrize(
    ("mine", "stored", "merged", "clashes"),
    [
        ("a1 b2 c9", "b2 c3", "b2 c9", 0),
        ("a1 b2 c3 d4", "e5 a1 b2 c3", "e5 a1 b2 c3 d4", 0),
        ("c3 a1 b2", "a1 b7 c3", "c3 a1 b7", 0),
        ("a1 d4 b2 c3", "c3 b2 a1", "c3 b2 a1 d4", 0),
        ("a9 b2 c3", "a9 b2", "a9 b2", 0),
        ("a9 b2 c3", "a8 b7 c3", "a9 b7 c3", 1),
        ("a9 b2 c3", "b2 c3", "a9 b2 c3", 1),
        ("b2 c3", "a8 b2 c3", "b2 c3", 1),
        ("b2 a1 c3", "a1 c3 b2", "b2 a1 c3", 1),
        ("a1 b2 c9", "a1 a2 c3", "a1 b2 c9", 1),
    ],
)
def test_entries_are_matched_by_name(mine, stored, merged, clashes):
    result = merge(rows("a1 b2 c3"), rows(mine), rows(stored))
    assert (result.value, len(result.clashes)) == (rows(merged), clashes)


def test_two_people_may_each_begin_the_same_section():
    assert merge({}, {"scores": {"a": 1}}, {"scores": {"b": 2}}).value == {"scores": {"a": 1, "b": 2}}
