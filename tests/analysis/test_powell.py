"""Powell's real responses give R's numbers through every door."""

import re
from pathlib import Path

import pandas as pd
import pytest

MAP = Path(__file__).parents[2] / "examples" / "powell-2022.map.yaml"
TERMS = ["n_participants", "n_trials", "rational.r2", "rational.n_r2_above_90"]


@pytest.fixture
def expected(shared):
    table = pd.read_csv(shared / "reference" / "life-events.expected.csv", index_col="term")
    return pytest.approx(table["estimate"][TERMS].to_dict(), abs=5e-7)


def estimates_in(folder):
    return pd.read_csv(folder / "estimates.csv", index_col="term")["estimate"][TERMS].to_dict()


def own_r2(path):
    return pd.read_csv(path, index_col="participant")["rational_r2"]


def lot_r(shared):
    """By the published key, from the raw file. Someone who skipped an item has no score."""
    raw = pd.read_csv(shared / "data" / "powell-2022-responses.csv").query("check_77 == 77")
    points = {"strongly disagree": 0, "somewhat disagree": 1, "neutral": 2, "somewhat agree": 3, "strongly agree": 4}
    item = {number: raw[f"lotr_{number}"].str.lower().map(points) for number in range(1, 11)}
    return item[1] + item[4] + item[10] + 12 - item[3] - item[7] - item[9]


def test_the_imported_file_gives_the_same_results_everywhere(study, shared, expected, command, api, admin, tmp_path):
    command("import_responses", "risks", shared / "data" / "powell-2022-responses.csv", "--map", MAP)

    reply = api("risks/estimates/").json()
    assert {row["term"]: row["estimate"] for row in reply["results"] if row["term"] in TERMS} == expected
    assert (reply["provenance"]["n_people"], reply["provenance"]["n_included"]) == (197, 186)
    assert reply["provenance"]["exclusions"] == {"failed_attention_check": 11}

    verdict = reply["results"][0]
    assert verdict["term"] == "valence_bias" and verdict["lower"] < 0 < verdict["upper"]

    page = admin("risks/results/").text
    assert page.index("no clear evidence that people weighed good news") < page.index("rational model accounts")
    assert "37% were the same as the first, and 15% equalled the base rate" in page
    assert "186 of 197 people included" in page
    shown = dict(re.findall(r'<code>([\w.]+)</code></td>\s*<td class="n">([^<]+)<', page))
    assert [shown[term] for term in TERMS] == ["186", "3,720", "0.620359", "30"]

    assert "186 of the 197 people" in command("analyze", "--quick", "risks", "--out", tmp_path / "study")
    assert estimates_in(tmp_path / "study") == expected

    people = pd.DataFrame(api("risks/results/?page_size=500").json()["results"])
    reference = own_r2(shared / "reference" / "life-events.participants.csv")
    assert sorted(people["rational_r2"].dropna()) == pytest.approx(sorted(reference.dropna()), rel=1e-4)
    assert people["age"].median() == 36
    assert sorted(people["trait_optimism"].dropna()) == sorted(lot_r(shared).dropna())

    command("export", "risks", "--table", "trials", "--out", tmp_path / "export.csv")
    output = command(
        "analyze", "--quick", "--protocol", "life-events", "--trials", tmp_path / "export.csv", "--out", tmp_path / "f"
    )
    assert "186 of the 197 people" in output
    assert estimates_in(tmp_path / "f") == expected


def test_the_reference_table_gives_each_persons_r2_without_a_database(shared, expected, command, tmp_path):
    command(
        "analyze",
        "--quick",
        "--protocol",
        "life-events",
        "--trials",
        shared / "reference/life-events.csv",
        "--out",
        tmp_path,
    )
    assert estimates_in(tmp_path) == expected
    reference = own_r2(shared / "reference" / "life-events.participants.csv")
    ours = own_r2(tmp_path / "participants.csv")
    assert ours.to_dict() == pytest.approx(reference.to_dict(), rel=1e-4, nan_ok=True)
    notes = pd.read_csv(tmp_path / "participants.csv", index_col="participant")["note"]
    assert notes[ours.isna()].str.startswith("never_updates").all()
