from concurrent.futures import ThreadPoolExecutor

import pytest
from axes.models import AccessAttempt, AccessLog
from django.db import OperationalError, connection
from django.template import engines
from django.test import Client

DEVICE = {"REMOTE_ADDR": "203.0.113.9", "HTTP_USER_AGENT": "Telltale/1.0"}


def sign_in(username, password):
    return Client().post("/admin/login/", {"username": username, "password": password}, **DEVICE)


def test_the_root_leads_to_the_admin(client):
    assert client.get("/").url == "/admin/"


def test_a_wrong_host_is_told_what_to_set(client):
    response = client.get("/s/risk/", headers={"Host": "lab.example.org"})
    assert response.status_code == 400
    assert "CREDENCE_PUBLIC_URL" in response.text


def test_health_needs_no_particular_host_or_https(client, db, settings):
    settings.SECURE_SSL_REDIRECT = True
    assert client.get("/healthz", headers={"Host": "web"}).text == "ok\n"


def test_health_fails_with_the_database(client, db):
    def refuse(*args):
        raise OperationalError("away")

    with connection.execute_wrapper(refuse):
        assert client.get("/healthz").status_code == 503


def test_participant_templates_escape_and_find_static_files():
    template = engines["participant"].from_string("{{ static('a.css') }} {{ text }}")
    assert template.render({"text": "<b>"}) == "/static/a.css &lt;b&gt;"


def test_ten_wrong_passwords_lock_only_that_username(admin_user, django_user_model):
    django_user_model.objects.create_superuser("colleague", password="password")
    assert [sign_in("admin", "wrong").status_code for _ in range(10)] == [200] * 9 + [429]
    assert sign_in("admin", "password").status_code == 429
    assert sign_in("colleague", "password").status_code == 302


def test_signing_in_keeps_nothing_about_the_device(admin_user, caplog):
    sign_in("admin", "password")
    sign_in("admin", "wrong")
    (attempt,) = AccessAttempt.objects.values()
    assert not AccessLog.objects.exists()
    for trace in DEVICE.values():
        assert trace not in f"{attempt} {caplog.text}"


@pytest.mark.postgres
def test_simultaneous_wrong_passwords_are_all_counted(transactional_db):
    def fail(_):
        try:
            return sign_in("admin", "wrong").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(fail, range(6))) == {200}
    assert AccessAttempt.objects.get().failures_since_start == 6


@pytest.mark.sqlite
def test_sqlite_is_durable(db):
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert cursor.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL


@pytest.mark.postgres
def test_health_fails_with_a_postgres_that_only_reads(client, db, monkeypatch):
    monkeypatch.setattr("credence.health.WRITE_SECONDS", 0)
    assert client.get("/healthz").status_code == 200
    connection.cursor().execute("SET TRANSACTION READ ONLY")
    assert client.get("/healthz").status_code == 503
