import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from experiments.models import ApiToken, Study
from experiments.protocol.loader import LIBRARY
from tests.surveys import take_part

DOCS = Path(__file__).resolve().parents[3] / "docs"
MANUAL = "".join((DOCS / page).read_text("utf-8") for page in ("api.md", "reference/api.md"))


def code(language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL))


@pytest.fixture
def sent(live_server, study, owner, monkeypatch):
    _, sent = take_part(study, 1, risk_before="12,5")
    take_part(study, 2, attention="7")
    monkeypatch.setenv("CREDENCE", live_server.url)
    monkeypatch.setenv("TOKEN", ApiToken.issue(owner))
    return sent


def test_the_manuals_python_runs_against_a_server(sent):
    exec(code("python"), names := {})
    assert len(names["trials"]) == 40
    assert list(names["included"]["risk_before"]) == [12.5] * 20
    assert sum(bool(row["question"]) for rows in names["answers"].values() for row in rows) == 2 * len(sent)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_manuals_curl_runs_against_a_server(sent, study, tmp_path):
    (tmp_path / "responses.csv").write_text("id,event,pre,base_rate_estimate,risk_after\n1,stroke,10,20,30")
    (tmp_path / "responses.map.yaml").write_text("columns: {risk_before: pre}")
    script = code("sh").replace("\ncurl", "\necho; curl")
    printed = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    studies, ages, job, imported = map(json.loads, filter(None, printed.splitlines()))
    assert (studies["results"][0]["slug"], len(ages["results"]), job["state"]) == ("risks", 1, "waiting")
    assert (imported["people"], study.participants.count()) == (1, 2)
    assert (tmp_path / "risks-wide.csv").read_text().count("\n") == 3


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_manuals_calls_create_publish_and_open_a_study(live_server, owner, tmp_path):
    text = (LIBRARY / "life-events.yaml").read_text()
    (tmp_path / "risks.yaml").write_text(text.replace("life-events.csv", "events.csv"))
    shutil.copy(LIBRARY / "life-events.csv", tmp_path / "events.csv")
    names = f"CREDENCE={live_server.url} TOKEN={ApiToken.issue(owner)}\n{code('sh').splitlines()[0]}\n"
    subprocess.run(["sh", "-ec", names + code("bash")], cwd=tmp_path, capture_output=True, check=True)
    assert Study.objects.values_list("slug", "state", "places").get() == ("risks", "open", 600)
