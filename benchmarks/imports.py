"""Importing a Qualtrics download and a long table, of 300 people and of 3,000, through each interface.

No job worker runs, so each request does its job's work itself and can be timed.
"""

import io

from django.core.management import call_command

from benchmarks import harness
from benchmarks.harness import timed
from experiments.imports.column_map import ColumnMap
from experiments.imports.suggestions import suggested_map
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle
from tests import qualtrics


def measure(scale: float) -> None:
    harness.empty_database()
    count, folder, user, protocol = round(300 * scale), harness.FOLDER, harness.researcher(), built_in("life-events")
    made = [lifecycle.create_study(protocol, slug, by=user) for slug in ("command", "long", "api", "admin")]
    client = harness.signed_in()

    people = qualtrics.people(count)
    wide, column_map, long = folder / "wide.csv", folder / "map.yaml", folder / "long.csv"
    wide.write_bytes(qualtrics.download(people))
    column_map.write_text(suggested_map(protocol, wide.read_bytes(), wide.name, ColumnMap()))
    rows = (
        [f"s{number}", event, *(str(person[name][event]) for name in qualtrics.QUESTIONS)]
        for number, person in enumerate(people)
        for event in qualtrics.EVENTS
    )
    long.write_text("\n".join(map(",".join, [["participant", "event", *qualtrics.QUESTIONS], *rows])))

    with timed("Command, Qualtrics"):
        call_command("import_responses", "command", wide, map=column_map, stdout=io.StringIO())
    with timed("Command, long table"):
        call_command("import_responses", "long", long, stdout=io.StringIO())
    with timed("API"), wide.open("rb") as file, column_map.open("rb") as map_file:
        client.post("/api/v1/studies/api/imports/", {"file": file, "map": map_file})
    with timed("Admin, upload and suggestions"), wide.open("rb") as file:
        address = client.post("/admin/studies/admin/data/import/", {"file": file}, follow=True).request["PATH_INFO"]
    with timed("Admin, values"):
        client.get(address.replace("columns", "values"))
    with timed("Admin, preview"):
        page = client.get(address := address.replace("columns", "preview")).text
    with timed("Admin, confirmation"):
        client.post(address, {"seen": page.split('name="seen" value="')[1].split('"')[0]})
    assert [study.participants.included().count() for study in made] == [count] * len(made)
    with timed("API, undoing"):
        client.delete("/api/v1/studies/api/imports/1/")
    assert not made[2].participants.exists()
