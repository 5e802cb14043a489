import runpy
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured

from credence import environment


def test_simultaneous_starts_share_one_private_secret_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        (key,) = set(pool.map(environment.secret_key, [tmp_path] * 8))
    assert len(key) >= 50
    assert stat.S_IMODE((tmp_path / "secret-key").stat().st_mode) == 0o600


def test_a_given_secret_key_is_used_and_not_written(tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENCE_SECRET_KEY", "$given")
    assert environment.secret_key(tmp_path) == "$given"
    assert not list(tmp_path.iterdir())


def test_an_unusable_data_folder_names_the_setting(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CREDENCE_DATA_DIR", str(tmp_path / "file"))
    with pytest.raises(ImproperlyConfigured, match="CREDENCE_DATA_DIR"):
        environment.data_dir()


@pytest.mark.parametrize(
    ("typed", "origin"),
    [
        (" ", ""),
        (" HTTPS://Lab.Example.org/ ", "https://lab.example.org"),
        ("https://lab.example.org:443", "https://lab.example.org"),
        ("http://[::1]:8000", "http://[::1]:8000"),
    ],
)
def test_public_url_becomes_the_origin_that_browsers_send(monkeypatch, typed, origin):
    monkeypatch.setenv("CREDENCE_PUBLIC_URL", typed)
    assert environment.public_url() == origin


@pytest.mark.parametrize("typed", ["lab.example.org", "https://lab.example.org/studies", "ftp://a.org", "https://"])
def test_a_bad_public_url_is_refused(monkeypatch, typed):
    monkeypatch.setenv("CREDENCE_PUBLIC_URL", typed)
    with pytest.raises(ImproperlyConfigured, match="scheme and a host"):
        environment.public_url()


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://me:hunter2@localhost/lab",
        "postgres://me:hunter2@localhost",
        "postgres://me:hunter2@localhost:port/lab",
        "postgres://me:hunter2/x@localhost/lab",
        "postgres://me:12/hunter2@localhost/lab",
        "postgres://me:12#hunter2@localhost/lab",
        "sqlite://",
    ],
)
def test_a_bad_database_url_is_refused_without_showing_its_password(tmp_path, monkeypatch, url):
    monkeypatch.setenv("DATABASE_URL", url)
    with pytest.raises(ImproperlyConfigured, match="DATABASE_URL must look like") as raised:
        environment.database(tmp_path)
    assert "hunter2" not in str(raised.value)


def test_trusted_proxies_are_addresses_or_networks(monkeypatch):
    monkeypatch.setenv("CREDENCE_TRUSTED_PROXIES", "127.0.0.1, 10.0.0.0/8 ::1")
    assert list(map(str, environment.trusted_proxies())) == ["127.0.0.1/32", "10.0.0.0/8", "::1/128"]
    monkeypatch.setenv("CREDENCE_TRUSTED_PROXIES", "proxy.example.org")
    with pytest.raises(ImproperlyConfigured, match=r"CREDENCE_TRUSTED_PROXIES.*proxy\.example\.org"):
        environment.trusted_proxies()


def test_an_unknown_postgres_option_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://me@localhost/lab?pgbouncer=true")
    with pytest.raises(ImproperlyConfigured, match="pgbouncer"):
        environment.database(tmp_path)


def test_a_postgres_url_keeps_its_options_and_decodes_its_password(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://me:a%40b@localhost/lab?sslmode=require&connect_timeout=9")
    config = environment.database(tmp_path)
    assert (config["PASSWORD"], config["NAME"], config["CONN_MAX_AGE"]) == ("a@b", "lab", None)
    assert (config["OPTIONS"]["sslmode"], config["OPTIONS"]["connect_timeout"]) == ("require", 9)


def test_hosts_and_cookies_follow_from_the_public_url(monkeypatch):
    monkeypatch.setenv("CREDENCE_PUBLIC_URL", "https://lab.example.org:8443")
    settings = runpy.run_path(environment.__file__.replace("environment.py", "settings.py"))
    assert "lab.example.org" in settings["ALLOWED_HOSTS"]
    assert settings["CSRF_TRUSTED_ORIGINS"] == ["https://lab.example.org:8443"]
    assert settings["SESSION_COOKIE_SECURE"]
    assert not settings["DEBUG"]
