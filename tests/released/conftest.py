import json
import secrets
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
from django.db import connection

from tests.commands import run, shared_database_url


@pytest.fixture(scope="session")
def packed():
    with zipfile.ZipFile(Path(__file__).with_name(f"{connection.vendor}.zip")) as packed:
        yield packed


@pytest.fixture(scope="session")
def facts(packed):
    return json.loads(packed.read("facts.json"))


@contextmanager
def unpacked(packed, folder):
    """The name of a new database that holds what the release left."""
    if connection.vendor == "sqlite":
        yield packed.extract("credence.sqlite3", folder)
        return
    name, server = f"test_released_{secrets.token_hex(6)}", shared_database_url()
    with closing(psycopg.connect(server, autocommit=True)) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            with psycopg.connect(urlsplit(server)._replace(path=f"/{name}").geturl()) as filling:
                filling.execute(packed.read("dump.sql"))
            yield name
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module")
def upgraded(packed, django_db_setup, tmp_path_factory):
    """Puts the released database, after the real `migrate` command, in place of the tests' own."""
    folder, usual = tmp_path_factory.mktemp("released"), connection.settings_dict["NAME"]
    with unpacked(packed, folder) as name:
        connection.close()
        connection.settings_dict["NAME"] = name
        try:
            status, output = run("migrate", env={"DATABASE_URL": shared_database_url(), "CREDENCE_DATA_DIR": folder})
            assert status == 0, output
            yield
        finally:
            connection.close()
            connection.settings_dict["NAME"] = usual
