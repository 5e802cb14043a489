"""A family is one folder and one line, and nothing else knows its name."""

import csv
import json
import re
from pathlib import Path

import pytest
from django.core.management import CommandError

from analysis.census import Census
from analysis.core.pooling import Scope
from analysis.preregistration import documents
from analysis.results.stored_dataset import load_dataset
from experiments import families
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.participation.simulation import simulate

ROOT = Path(__file__).parents[2]
FAMILY = """
import pandas as pd

from analysis.core.family import Outline, Stage
from analysis.core.results import Estimate, Results
from analysis.core.trial_format import Field, Percent, TrialFormat
from analysis.general.family import General
from experiments.protocol.errors import Problem
from experiments.spreadsheets.columns import Column


def mean_guess(data, context):
    return Results([Estimate("mean_guess", "Mean guess", data.trials["guess"].mean())])


class Guesses(General):
    essential_measures = ("guess",)
    own_stages = (Stage("guesses", mean_guess),)

    def problems(self, protocol):
        if "guess" not in protocol.measures:
            yield Problem(("family",), "ask for a guess")

    def trial_columns(self, protocol):
        return [Column("participant", "Who"), Column("guess", "Their guess", "number")]

    def trials(self, protocol, runs):
        return pd.DataFrame({"participant": list(runs), "guess": [run.measure("guess") for run in runs.values()]})

    def trial_format(self, protocol):
        return TrialFormat((Field("participant"), Percent("guess")), key=("participant",))

    def outline(self, protocol):
        return Outline(["People guess high."], [], ["We take the mean."])
"""
PROTOCOL = """
format: 1
title: Guesses
family: guesses
minutes: 2
contact: Ada at ada@example.org
consent: {text: Please guess.}
debrief: {text: Thank you.}
factors: {hint: [low, high]}
materials:
  jars: [{jar: small, size: 1}, {jar: large, size: 2.5}]
flow:
  - screen: ask
    questions:
      - {name: chance, type: number, label: How likely is rain?, min: 0, max: 100, measure: guess}
  - loop: jar
    over: jars
    flow:
      - screen: count
        questions:
          - {name: position, type: number, label: "How many beans are in the {{ jar.jar }} jar?", min: 0, max: 500}
"""


@pytest.fixture
def protocol(tmp_path, monkeypatch):
    (tmp_path / "guesses.py").write_text(FAMILY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(families, "_import_paths", dict(families._import_paths))
    families.register("guesses", "guesses:Guesses")
    (path := tmp_path / "guesses.yaml").write_text(PROTOCOL)
    return path


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_one_file_and_one_line_add_a_family(protocol, tmp_path, command, admin, owner):
    command("create_study", protocol, "--slug", "guesses", "--owner", owner.username)
    command("simulate", "guesses", "-n", 6, "--seed", 1)
    command("export", "guesses", "--table", "trials", "--data", "simulated", "--out", tmp_path / "trials.csv")
    guesses = [float(row["guess"]) for row in rows(tmp_path / "trials.csv")]
    assert len(guesses) == 6

    for source in (("guesses", "--data", "simulated"), ("--protocol", protocol, "--trials", tmp_path / "trials.csv")):
        assert "Included: 6 of the 6" in command("analyze", *source, "--out", tmp_path / "out")
        estimate, *_ = rows(tmp_path / "out/estimates.csv")
        assert float(estimate["estimate"]) == pytest.approx(sum(guesses) / 6)

    assert "Mean guess" in admin("guesses/results/?data=simulated").text
    # Two answers correlate .5. R: power.t.test(delta = 0.3 / sqrt(0.75), power = 0.8) gives 131.8 in each group.
    assert json.loads(command("power", protocol, "--json"))["n_required"] == 264
    draft = documents.preregistration_of(Study.objects.get())
    assert "People guess high." in documents.document_of(draft)
    assert documents.missing(draft) == ["Set the target sample."]

    protocol.write_text(PROTOCOL.replace(", measure: guess", ""))
    with pytest.raises(CommandError, match="ask for a guess"):
        command("create_study", protocol, "--slug", "other")


@pytest.mark.parametrize("line", ["", "family: general"])
def test_the_general_dataset_has_the_exported_tables(line, db, tmp_path, command):
    (path := tmp_path / "jars.yaml").write_text(PROTOCOL.replace("family: guesses", line))
    command("create_study", path, "--slug", "jars")
    command("simulate", "jars", "-n", 4, "--seed", 1)
    data, _ = load_dataset(Census.take(Study.objects.get(), Scope("simulated")))
    wanted = {
        "wide": (data.wide, ["participant", "hint", "chance", "position.small", "position.large"]),
        "trials": (data.trials, ["participant", "cell", "item", "position", "jar.size", "position_"]),
    }
    for table, (frame, names) in wanted.items():
        command("export", "jars", "--table", table, "--data", "simulated", "--out", tmp_path / "table.csv")
        exported = rows(tmp_path / "table.csv")
        assert set(frame) <= set(exported[0])
        for name in names:
            read = float if frame[name].dtype.kind in "if" else str
            assert frame[name].tolist() == [read(row[name]) for row in exported]
    assert data.trials["position_"].dtype.kind in "if"
    with pytest.raises(CredenceError, match="no effect 'beta'"):
        simulate(Study.objects.get(), 1, beta=1)


@pytest.mark.parametrize("name", families.names())
def test_nothing_outside_its_folder_imports_a_family(name):
    sources = [path for app in ("analysis", "experiments", "credence") for path in (ROOT / app).rglob("*.py")]
    outside = [path for path in sources if ROOT / "analysis" / name not in path.parents]
    naming = [path for path in outside if re.search(rf"analysis(\.| import ){name}\b|\"{name}\"", path.read_text())]
    assert naming == [ROOT / "analysis/__init__.py"]
