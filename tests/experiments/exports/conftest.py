import pytest

from experiments.studies import lifecycle
from tests import surveys


@pytest.fixture
def survey(owner):
    """A study with no family, open."""
    study = lifecycle.create_study(surveys.protocol(), "fruit", by=owner)
    lifecycle.move(study, "open")
    return study
