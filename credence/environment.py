"""Reads the environment variables that configure Credence, and says what is wrong with a bad one."""

import ipaddress
import os
import re
import secrets
import warnings
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_cache_path, user_data_path

POSTGRES = "django.db.backends.postgresql"
SQLITE = "django.db.backends.sqlite3"


def variable(name: str) -> str:
    """Blank counts as unset, since Compose passes an unset variable on as an empty one."""
    return os.environ.get(name, "").strip()


def data_dir() -> Path:
    folder = Path(variable("CREDENCE_DATA_DIR") or user_data_path("credence", appauthor=False)).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(folder, error) from error
    return folder


def keep_caches_writable(folder: Path) -> None:
    """numba, ArviZ and matplotlib need a cache folder. A service account with no home gets one in the data folder."""
    usual = user_cache_path()
    if not os.access(next(path for path in (usual, *usual.parents) if os.path.lexists(path)), os.W_OK | os.X_OK):
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        os.environ.setdefault("MPLCONFIGDIR", str(folder / "cache" / "matplotlib"))


def secret_key(folder: Path) -> str:
    if key := variable("CREDENCE_SECRET_KEY"):
        return key
    path = folder / "secret-key"
    try:
        if not path.exists():
            _generate_key(path)
        key = path.read_text("utf-8").strip()
    except OSError as error:
        raise _unusable(folder, error) from error
    if not key:
        raise ImproperlyConfigured(f"{path} is empty. Restore it from a backup, or delete it to get a new key.")
    return key


def _generate_key(path: Path) -> None:
    with FileLock(path.with_suffix(".lock")):  # Otherwise two processes starting together would keep different keys.
        if path.exists():
            return
        draft = path.with_suffix(".new")
        with open(draft, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(secrets.token_urlsafe(48))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _unusable(folder: Path, error: OSError) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"Cannot use the data folder {folder}: {error.strerror}. Set CREDENCE_DATA_DIR to a folder you can write to."
    )


def public_url() -> str:
    """The origin as browsers send it: lower case, with no default port or final slash. Empty when unset."""
    url = variable("CREDENCE_PUBLIC_URL")
    if not url:
        return ""
    match = re.fullmatch(r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?/*", url.lower())
    if not match:
        raise ImproperlyConfigured(
            f"CREDENCE_PUBLIC_URL is {url!r}. It must be a scheme and a host with no path, "
            "such as https://studies.example.org."
        )
    scheme, host, port = match.groups()
    usual = port is None or (scheme, port) in {("http", "80"), ("https", "443")}
    return f"{scheme}://{host}" if usual else f"{scheme}://{host}:{port}"


def trusted_proxies() -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    listed = variable("CREDENCE_TRUSTED_PROXIES").replace(",", " ").split()
    try:
        return [ipaddress.ip_network(each) for each in listed]
    except ValueError as error:
        raise ImproperlyConfigured(
            f"CREDENCE_TRUSTED_PROXIES must list addresses or networks, such as 127.0.0.1,10.0.0.0/8: {error}."
        ) from None


def database(folder: Path) -> dict[str, Any]:
    url = variable("DATABASE_URL")
    default: dict[str, Any] = {"ENGINE": SQLITE, "NAME": str(folder / "credence.sqlite3")}
    config = _parse_database_url(url) if url else default
    if config["ENGINE"] == SQLITE:
        options = {
            "init_command": "PRAGMA synchronous=FULL",  # WAL is stored in the file: see credence.schema.
            # A deferred transaction that starts to write fails at once instead of waiting its turn.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
        }
    else:
        config["ENGINE"] = "credence.postgres"
        options = {"connect_timeout": 5, "application_name": "credence"}
    return config | {"OPTIONS": options | config.get("OPTIONS", {}), "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def _parse_database_url(url: str) -> dict[str, Any]:
    # The message never repeats the URL, which holds a password.
    malformed = ImproperlyConfigured(
        "DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/NAME, "
        "with characters such as @ / # ? in the password percent-encoded."
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            config = environ.Env.db_url_config(url)
        known = config.get("ENGINE") in {POSTGRES, SQLITE} and not urlsplit(url).fragment
    except (ValueError, ImproperlyConfigured):
        raise malformed from None
    if not known or config.get("NAME") in {None, "", ":memory:"}:
        raise malformed
    if config["ENGINE"] == POSTGRES:
        if "@" in config["NAME"]:  # A slash in the password has pushed the rest of it into the name.
            raise malformed
        _check_postgres_options(config.get("OPTIONS", {}))
    return config


def _check_postgres_options(options: dict[str, Any]) -> None:
    from psycopg import pq

    known = {option.keyword.decode() for option in pq.Conninfo.get_defaults()}
    if unknown := sorted(options.keys() - known):
        raise ImproperlyConfigured(f"DATABASE_URL has an option that Postgres doesn't know: {', '.join(unknown)}.")
