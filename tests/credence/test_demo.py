import re
import sqlite3
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command

from experiments.protocol.loader import built_in_names
from tests.commands import Server, free_port, start, wait_until


def run_demo(folder):
    """With the settings of a real server, whose database it must not open."""
    port, log = free_port(), folder / "demo.log"
    env = {
        "CREDENCE_DATA_DIR": folder,
        "DATABASE_URL": f"sqlite:///{folder / 'real.sqlite3'}",
        "CREDENCE_PUBLIC_URL": "https://studies.example.org",
    }
    with log.open("w") as output:
        process = start("demo", "--port", port, env=env, output=output)
    try:
        wait_until(lambda: process.poll() is not None or "is serving at" in log.read_text(), 180)
        assert process.poll() is None, log.read_text()
        for link in re.findall(rf"Take part +http://127.0.0.1:{port}(\S+)", log.read_text()):
            assert Server(process, port, log).get(link)[0] == 200
    finally:
        process.terminate()
        process.wait(30)
    with closing(sqlite3.connect(folder / "demo" / "credence.sqlite3")) as database:
        tables = ("experiments_study", "experiments_job", "experiments_participant")
        counts = [database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]
    return re.search(r"Password +(\w{20})", log.read_text())[1], log.read_text().count("Take part"), *counts


def test_the_demo_keeps_to_its_own_database_and_can_run_twice(tmp_path):
    first = _, links, studies, analyses, people = run_demo(tmp_path)
    assert links == studies == analyses == len(built_in_names())
    assert people
    assert run_demo(tmp_path) == first
    assert not list(tmp_path.glob("*.sqlite3"))


def test_the_demo_refuses_a_database_that_is_not_its_own():
    with pytest.raises(CommandError, match="database of its own"):
        call_command("demo")
