import csv
import io
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from experiments.models import Response

MAP = Path(__file__).parents[3] / "examples" / "powell-2022.map.yaml"
POINTS = ["Strongly disagree", "Somewhat disagree", "Neutral", "Somewhat agree", "Strongly agree"]


def read(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


def command(*args):
    call_command("import_responses", *map(str, args), stdout=(out := io.StringIO()))
    return out.getvalue()


def lot_r(row):
    """Scheier, Carver and Bridges (1994): items 1, 4 and 10 as they are, and 3, 7 and 9 reversed."""
    if any(row[f"lotr_{n}"] == "NA" for n in (1, 3, 4, 7, 9, 10)):
        return None
    return sum(POINTS.index(row[f"lotr_{n}"]) for n in (1, 4, 10)) + sum(
        4 - POINTS.index(row[f"lotr_{n}"]) for n in (3, 7, 9)
    )


def test_powells_file_gives_the_reference_values_once(study, shared):
    file = shared / "data" / "powell-2022-responses.csv"
    assert "197 people into risks.\n  186 included\n  11 excluded (failed_attention_check)" in command(
        "risks", file, "--map", MAP
    )
    assert "Imported 0 people" in command("risks", file, "--map", MAP)

    rows = read(file)
    people = dict(zip((row["ResponseId"] for row in rows), study.participants.order_by("pk"), strict=True))
    names = ("base_rate_estimate", "risk_before", "risk_after")
    included = set(study.participants.included())
    ours = {
        (key, event): [person.values[name][event] for name in names]
        for key, person in people.items()
        if person in included
        for event in person.values["risk_before"]
    }
    reference = read(shared / "reference" / "life-events.csv")
    assert len(ours) == 3720
    assert ours == {(row["participant"], row["event"]): [float(row[name]) for name in names] for row in reference}
    assert [person.run.value("trait_optimism") for person in people.values()] == [lot_r(row) for row in rows]
    assert [person.values["age"] for person in people.values()] == [
        None if row["age"] == "NA" else int(row["age"]) for row in rows
    ]
    assert sum(person.values["gender"] == "woman" for person in included) == 76  # As the paper reports.
    assert {(person.kind, person.cell, str(person.orders)) for person in people.values()} == {("imported", "", "{}")}
    assert Response.objects.filter(screen="attention", passed=False).count() == 11


def test_a_forgotten_map_or_a_dry_run_stores_nobody(study, shared):
    file = shared / "data" / "powell-2022-responses.csv"
    with pytest.raises(CommandError, match="no columns for risk_before"):
        command("risks", file)
    assert "Would import 197" in command("risks", file, "--map", MAP, "--dry-run")
    assert not study.participants.exists()


def test_a_missing_file_is_named(study):
    with pytest.raises(CommandError, match=r"Can't read nowhere\.csv"):
        command("risks", "nowhere.csv")
