import shutil
from pathlib import Path

import pytest
from django.core.servers.basehttp import WSGIRequestHandler
from django.db import connections

from experiments.models import Membership
from experiments.models.studies import protocol_of
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle

SHARED = Path(__file__).resolve().parents[2] / "shared"

# The live server sends headers and body apart, so each reply would otherwise wait 40 ms for an acknowledgement.
WSGIRequestHandler.disable_nagle_algorithm = True


@pytest.fixture(autouse=True)
def forget_versions():
    # Rolled-back tests reuse primary keys, which a real database never does.
    protocol_of.cache_clear()


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the outside data in ../shared")
    return SHARED


@pytest.fixture
def owner(django_user_model):
    return django_user_model.objects.create_user("owner", password="owner's password", is_staff=True)


@pytest.fixture
def outsider(django_user_model):
    return django_user_model.objects.create_user("outsider", password="outsider's password", is_staff=True)


@pytest.fixture
def viewer(django_user_model, study):
    user = django_user_model.objects.create_user("viewer", password="viewer's password", is_staff=True)
    Membership.objects.create(study=study, user=user, role=Membership.Role.VIEWER)
    return user


@pytest.fixture
def study(owner):
    """The life-event study, open."""
    study = lifecycle.create_study(built_in("life-events"), "risks", by=owner)
    lifecycle.move(study, "open")
    return study


@pytest.fixture
def browser(live_server, monkeypatch):
    """Chromium, beside a live server."""
    from playwright.sync_api import expect, sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs Chromium on the PATH")
    # Playwright runs an event loop in this thread, which Django takes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    expect.set_options(timeout=30_000)  # As for actions. The usual 5 s is too little on a busy machine.
    with sync_playwright() as playwright:
        yield (chromium := playwright.chromium.launch(executable_path=path, args=["--disable-gpu"]))
        chromium.close()
        # Django opened a second connection inside the event loop, and it would outlive the test.
        connections.close_all()
