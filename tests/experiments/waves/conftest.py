from datetime import timedelta

import pytest

from tests.waves import first_wave, next_wave


@pytest.fixture
def first(owner):
    return first_wave(owner)


@pytest.fixture
def second(first, owner):
    return next_wave(first, owner, delay=timedelta())
