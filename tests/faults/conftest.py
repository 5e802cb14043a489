import pytest
from django.conf import settings

from tests.commands import serving, shared_database_url
from tests.credence.conftest import empty_postgres  # noqa: F401
from tests.faults.crowd import PROTOCOL
from tests.taking_part import open_study


@pytest.fixture
def study(transactional_db):
    return open_study(PROTOCOL)


@pytest.fixture
def other(transactional_db):
    """Another lab's study, which no fault in the first may touch."""
    return open_study(PROTOCOL, "other")


@pytest.fixture(scope="module")
def server(django_db_setup, tmp_path_factory):
    """One for all of a file's tests."""
    env = {"DATABASE_URL": shared_database_url(), "CREDENCE_SECRET_KEY": settings.SECRET_KEY}
    with serving(tmp_path_factory.mktemp("server"), "--no-jobs", "--workers", 1, env=env) as running:
        yield running
