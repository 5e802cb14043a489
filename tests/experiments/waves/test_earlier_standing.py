import pytest

from experiments.participation import rulings
from experiments.recruiting.submissions import Reported, reconcile
from experiments.studies import lifecycle
from tests.taking_part import number_screen, protocol
from tests.waves import finish, later_protocol, next_wave


@pytest.mark.parametrize("status", ["returned", "rejected"])
def test_losing_the_first_submission_excludes_from_every_later_wave(first, second, owner, status):
    third = next_wave(second, owner, later_protocol("Once more."), "third")
    person, row = finish(first)
    finish(second, person), finish(third, person)

    def included():
        return [study.participants.included().count() for study in (first, second, third)]

    reconcile(first, [Reported(row.identity.submission_id, person, status)])
    assert included() == [0, 0, 0]
    for excluded in (True, False):
        rulings.rule(row, rulings.MANUAL, excluded=excluded, reason="A second look", by=owner)
    assert included() == [0, 0, 0]
    reconcile(first, [Reported(row.identity.submission_id, person, "approved")])
    assert included() == [1, 1, 1]


def test_an_option_that_the_earlier_wave_lacks_is_an_error(second):
    design = protocol(number_screen("again"), exclusions=[{"rule": "cats", "when": 'wave1.pet == "cat"'}])
    [error] = lifecycle.check(design, second).errors
    assert "`wave1.pet` can never be 'cat'. Use one of: 'a', 'b'." in error.message
