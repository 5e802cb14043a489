import pytest
from django.test import Client

from analysis.preregistration import documents
from experiments.models import ApiToken
from tests.taking_part import number_screen, open_study, protocol

PLAN = {"target": 3, "hypotheses": "Guesses are high.", "analyses": "Their mean."}


@pytest.fixture
def study(owner):
    """Small, open and not yet locked. The second screen pipes the first answer, and a score repeats it."""
    flow = number_screen("guess"), number_screen("again", title="You said {{ guess }}")
    return open_study(protocol(*flow, scores={"same": {"formula": "guess"}}), by=owner)


@pytest.fixture
def lock(owner):
    def lock(study, **plan):
        documents.save_draft(study, PLAN | plan)
        return documents.lock(study, by=owner)

    return lock


@pytest.fixture
def as_user():
    """A client for both the admin and the API."""

    def client_of(user):
        client = Client(headers={"Authorization": f"Token {ApiToken.issue(user)}"})
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return client_of


@pytest.fixture
def site(as_user, owner):
    return as_user(owner)
