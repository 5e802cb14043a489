import pytest
from django.test import Client

from experiments.models import ApiToken
from experiments.studies import lifecycle
from tests import surveys


@pytest.fixture
def survey(owner):
    """A study with no family, open."""
    study = lifecycle.create_study(surveys.protocol(), "fruit", by=owner)
    lifecycle.move(study, "open")
    return study


@pytest.fixture
def api(owner):
    return Client(headers={"Authorization": f"Token {ApiToken.issue(owner)}"})
