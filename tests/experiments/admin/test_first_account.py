import time
from functools import partial

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from experiments.accounts import first_account
from experiments.models import FirstAccountLink
from tests.experiments.participation.test_balance import together

pytestmark = pytest.mark.django_db

PAGE, PASSWORD = "/admin/first-account/", "a long enough phrase"


def opened(secret):
    client = Client()
    assert "Make the first account" in client.get(f"{PAGE}{secret}/", follow=True).text
    return client


def send(client, username, password=PASSWORD):
    return client.post(PAGE, {"username": username, "password1": password, "password2": password}, follow=True)


def test_the_link_outlasts_a_scanner_a_restart_and_a_mistake_and_then_works_once():
    secret, after_restart = first_account.issue(), first_account.issue()
    scanner, client = opened(secret), opened(secret)
    assert "too short" in send(client, "ada", "abc").text and not User.objects.exists()
    assert "Your account is ready" in send(client, "ada").text
    assert client.get("/admin/accounts/").status_code == 200
    assert send(client, "ada").redirect_chain == [("/admin/", 302)]
    assert send(scanner, "eve").status_code == Client().get(f"{PAGE}{after_restart}/").status_code == 404
    assert list(User.objects.values_list("username", "is_staff", "is_superuser")) == [("ada", True, True)]
    assert first_account.issue() is None and not FirstAccountLink.objects.exists()


def test_nothing_but_a_whole_and_fresh_link_makes_an_account():
    secret = first_account.issue()
    assert secret not in str(FirstAccountLink.objects.values())
    for wrong in (secret[:-1], FirstAccountLink.objects.get().digest, "%00é"):
        response = Client().get(f"{PAGE}{wrong}/")
        assert response.status_code == 404 and "restart the server" in response.text
    assert send(Client(), "eve").status_code == 404
    client = opened(secret)
    FirstAccountLink.objects.update(expires_at=timezone.now())
    assert send(client, "late").status_code == 404 and not User.objects.exists()


def test_an_account_made_by_command_ends_the_link():
    client = opened(first_account.issue())
    User.objects.create_user("ada")
    assert "already been made" in send(client, "eve").text and User.objects.count() == 1


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("locked", "made"), [(True, 1), (False, 2)])
def test_only_the_lock_keeps_two_links_from_making_two_accounts(monkeypatch, locked, made):
    clients, is_open = {name: opened(first_account.issue()) for name in ("ada", "eve")}, first_account.is_open
    monkeypatch.setattr(first_account, "is_open", lambda digest: (is_open(digest), time.sleep(0.5))[0])
    if not locked:
        monkeypatch.setattr(first_account, "_lock", lambda: None)
    together([partial(send, client, name) for name, client in clients.items()])
    assert User.objects.count() == made
