"""The image's command, run natively as a platform host would run it."""

import json
import os
import re
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.commands import MANAGE, free_port, shared_database_url, wait_until
from tests.taking_part import link, open_study, protocol

ROOT = Path(__file__).parents[2]
COMMAND = json.loads(re.search(r"^CMD (.*)", (ROOT / "Dockerfile").read_text().replace("/source", str(ROOT)), re.M)[1])
PUBLIC = "https://lab.example.org"
FROM_THE_PROXY = {"Host": "lab.example.org", "X-Forwarded-Proto": "https", "X-Forwarded-For": "203.0.113.9"}


@contextmanager
def container(folder, **variables):
    """With a new disk, of which only the temporary folder can be written to."""
    folder.mkdir()
    (folder / "credence").write_text(f'#!/bin/sh\nexec {shlex.join(MANAGE)} "$@"\n')
    (folder / "credence").chmod(0o755)
    image = {"PATH": f"{folder}:{os.defpath}", "TMPDIR": str(folder), "CREDENCE_DATA_DIR": str(folder / "absent")}
    with (log := folder / "log").open("w") as output:
        process = subprocess.Popen(COMMAND, env=image | variables, stdout=output, stderr=output)
    try:
        wait_until(lambda: process.poll() is not None or "is serving at" in log.read_text())
        yield process, log
    finally:
        process.terminate()
        process.wait(30)


def test_a_host_is_told_every_variable_that_is_missing(tmp_path):
    with container(tmp_path / "disk", PORT="8000", CREDENCE_SECRET_KEY=" ") as (process, log):
        assert process.poll() == 1
    assert re.findall(r"Set (\w+)", log.read_text()) == ["DATABASE_URL", "CREDENCE_PUBLIC_URL", "CREDENCE_SECRET_KEY"]


@pytest.mark.postgres
def test_four_variables_and_the_log_are_enough_to_go_live(tmp_path, transactional_db):
    port, cookies = free_port(), {}
    variables = {"PORT": str(port), "DATABASE_URL": shared_database_url(), "CREDENCE_PUBLIC_URL": PUBLIC}
    variables["CREDENCE_SECRET_KEY"] = "k" * 50

    def ask(path, **form):
        headers = FROM_THE_PROXY | {"Origin": PUBLIC, "Cookie": "; ".join(map("=".join, cookies.items()))}
        url = f"http://127.0.0.1:{port}{path}"
        reply = httpx.request("POST" if form else "GET", url, data=form, headers=headers, timeout=30, trust_env=False)
        cookies.update(reply.cookies)
        return reply

    with container(tmp_path / "first", **variables) as (process, log):
        assert httpx.get(f"http://127.0.0.1:{port}/healthz", headers={"Host": "probe"}, trust_env=False).text == "ok\n"
        page = ask(re.search(rf"^{PUBLIC}(/admin/first-account/\w+/)$", log.read_text(), re.M)[1]).headers["Location"]
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', ask(page).text)[1]
        password = dict.fromkeys(["password1", "password2"], "a long enough phrase")
        assert ask(page, csrfmiddlewaretoken=token, username="ada", **password).headers["Location"] == "/admin/"
    assert process.returncode == 0

    study = open_study(protocol())
    with container(tmp_path / "second", **variables) as (process, log):
        assert ask("/admin/accounts/").status_code == 200
        assert 'name="_step"' in ask(ask(link(study), consent="yes").headers["Location"]).text
    assert "first-account" not in log.read_text() and "WARNING" not in log.read_text()
