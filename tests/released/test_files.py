"""Protocol files and archives of the last release open whole."""

import json
import zipfile
from pathlib import Path

import pytest
from django.core.management import call_command

from analysis.preregistration.deviations import deviations
from experiments.models import Preregistration, Study

HERE = Path(__file__).parent
LEFT_OUT = {"A simulated answer.": "[left out]"}  # The mock trial was archived without free text.


@pytest.fixture(scope="module")
def source():
    """What the release said of the database that the archives came from."""
    with zipfile.ZipFile(HERE / "sqlite.zip") as packed:
        yield packed


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_the_protocol_file_has_the_hash_that_it_had(db, facts, tmp_path, line_end):
    # A shared part may be reworded, which rightly gives another hash. So it is put in as it was.
    record = json.loads(
        zipfile.Path(HERE / "trial-archive.zip", "trial-archive-with-free-text/records/study.json").read_bytes()
    )
    part = next(
        each for each in json.loads(record["versions"][0]["content"])["flow"] if each.get("group") == "demographics"
    )
    for name in ("protocol.yaml", "cities.csv"):
        content = (HERE / name).read_bytes().replace(b"use: common.demographics", json.dumps(part).encode())
        (tmp_path / name).write_bytes(content.replace(b"\n", line_end))
    call_command("create_study", str(tmp_path / "protocol.yaml"), "--slug", "file", "--open")
    assert Study.objects.get().version.hash == facts["hashes"]["1"]


@pytest.mark.parametrize(("slug", "data", "versions"), [("trial", "real", 2), ("mock", "simulated", 1)])
def test_an_archive_restores_with_its_hashes_and_answers(db, source, tmp_path, slug, data, versions):
    call_command("restore", HERE / f"{slug}-archive.zip")
    hashes = {version.protocol.hash for version in Study.objects.get(slug=slug).versions.all()}
    assert len(hashes) == versions and hashes <= set(json.loads(source.read("facts.json"))["hashes"].values())

    call_command("export", slug, "--table", "answers", "--data", data, "--out", path := tmp_path / "answers.jsonl")
    then, now = (
        [(row["participant"], row["question"], row["item"], row["value"]) for row in map(json.loads, each.splitlines())]
        for each in (source.read(f"exports/{slug}.{data}.answers.jsonl"), path.read_bytes())
    )
    assert then and now == [(*row[:3], LEFT_OUT.get(row[3], row[3])) if slug == "mock" else row for row in then]
    call_command("analyze", slug, "--quick", "--data", data, "--out", tmp_path / "results")
    assert (tmp_path / "results" / "report.html").exists()


def test_a_restored_preregistration_adds_only_the_restoring_to_its_deviations(db, source):
    call_command("restore", HERE / "trial-archive.zip")
    plan, facts = Preregistration.locked_for(Study.objects.get()), json.loads(source.read("facts.json"))
    assert plan.hash == facts["plan"]
    # A restored study is closed, so a sample below the target now counts too.
    assert sorted(each.kind for each in deviations(plan)) == sorted([*facts["deviations"], "restore", "sample"])
