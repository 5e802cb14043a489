"""Analyses of a file: by a formula, or by a protocol that names no family."""

import pandas as pd
import pytest
from django.core.management import CommandError
from pytest import approx

from analysis.general.formula import analyze_table
from experiments.errors import CredenceError
from experiments.participation.simulation import simulate
from experiments.protocol.loader import as_yaml
from experiments.studies import lifecycle
from tests.analysis.general.designs import FRAMES, RATING, VOTE, framed, looped, screen

TABLE = "group,age,score\na,20,1.5\na,31,2.5\na,45,2\nb,22,4\nb,38,5.5\nb,41,5.5\nb,50,NA\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def estimates(folder):
    return pd.read_csv(folder / "estimates.csv", index_col="term")


def test_the_command_matches_r_with_no_database(shared, command, tmp_path):
    models = shared / "reference" / "models"
    formula = "conformity ~ partner * authoritarianism"
    printed = command("analyze", "--trials", models / "conformity.csv", "--model", formula, "--out", tmp_path)
    expected = pd.read_csv(models / "conformity.expected.csv", index_col="term")
    found = estimates(tmp_path).loc[expected.index, expected.columns]
    assert found.to_numpy().ravel().tolist() == approx(expected.to_numpy().ravel().tolist(), rel=1e-4, nan_ok=True)
    assert "partner is a category" in printed and "<img" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("text", [TABLE, "My study\n\n" + TABLE.replace(",", ";").replace(".", ","), TABLE.title()])
def test_a_file_as_people_save_it_gives_the_same_difference(saved, text):
    found = analyze_table(saved(text.replace("Na", "NA")), "score ~ group").estimates
    assert found["estimate"][found["term"].str.startswith("difference")].tolist() == approx([2 - 5])


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (TABLE.replace("31", "3l"), "row 3, column “age”"),
        (TABLE.replace("a,45", "A,45"), "differ only in capitals"),
        (TABLE.replace("2.5", "high"), "“high” is not a number"),
        (TABLE.replace("age", "years"), "no column “age”"),
        ("group,age,score\na,,1\nb,3,\n", "No row"),
    ],
)
def test_a_doubtful_file_is_refused(saved, text, fault):
    with pytest.raises(CredenceError, match=fault):
        analyze_table(saved(text), "score ~ group + age")


def test_a_formula_runs_no_code(saved, command, tmp_path):
    with pytest.raises(CommandError, match="can't call functions"):
        command("analyze", "--trials", saved(TABLE), "--model", "score ~ log(age)", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_exports_give_the_results_of_their_study(owner, command, no_figures, saved, tmp_path):
    before = [screen({**RATING, "name": "mood"}, name="you")]
    protocol = looped(framed(6), RATING, VOTE, before=before, factors={"shown": FRAMES})
    study = lifecycle.create_study(protocol, "framing", by=owner)
    simulate(study, 16, 1)
    study.participants.filter(pk=study.participants.first().pk).update(excluded=True, exclusion_reason="manual")
    command("analyze", "framing", "--data", "simulated", "--out", tmp_path / "study")
    terms = ["exploratory.rating.test.shown:story.frame", "exploratory.rating.n_rows", "exploratory.mood.test.shown"]
    wanted, file = estimates(tmp_path / "study")["estimate"], saved(as_yaml(protocol), "framing.yaml")
    for table, shared_terms in (("wide", terms), ("trials", terms[:2])):
        export = tmp_path / f"{table}.csv"
        command("export", "framing", "--table", table, "--format", "csv", "--out", export, "--data", "simulated")
        command("analyze", "--protocol", file, "--trials", export, "--out", tmp_path / table)
        found = estimates(tmp_path / table)["estimate"]
        assert found[shared_terms].tolist() == approx(wanted[shared_terms].tolist(), rel=1e-3)
    fitted = analyze_table(tmp_path / "trials.csv", "rating ~ shown + (1 | participant)")
    assert fitted.model.design.count == 15 * 6 and fitted.simulated


def test_a_trials_file_must_give_the_factors(command, saved, tmp_path):
    protocol = saved(as_yaml(looped(framed(2), factors={"shown": FRAMES})), "framing.yaml")
    with pytest.raises(CommandError, match="doesn't give anyone's shown"):
        command(
            "analyze", "--protocol", protocol, "--trials", saved("id,story,rating\na,s0,1\n"), "--out", tmp_path / "o"
        )


def test_a_level_is_the_same_however_its_accent_is_stored(tmp_path):
    rows = ["y,place", "1,caf\u00e9", "3,cafe\u0301", "5,bar", "9,bar"]
    (path := tmp_path / "t.csv").write_text("\n".join(rows), encoding="utf-8")
    assert analyze_table(path, "y ~ place").model.mean({"place": "caf\u00e9"}).estimate == pytest.approx(2)
