"""Fills an empty database and packs it with what that code says of it. README.md says how to run this."""

# ruff: noqa: E402
import json
import sqlite3
import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from decimal import Decimal
from io import StringIO
from pathlib import Path
from tempfile import mkdtemp

import django
import pandas as pd

django.setup()

from analysis.storage import jobs as analyses
from analysis.storage import plans
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.test.utils import setup_test_environment
from experiments.protocol.loading import built_in, validate

from analysis.archive import keeping
from analysis.core.pooling import Scope
from analysis.models import ResultFile
from analysis.preregistration.deviations import deviations
from experiments import privacy, studies, teams
from experiments.authoring import drafts, saving
from experiments.datasets.importing import uploads
from experiments.jobs import LOW_PRIORITY, running
from experiments.models import ApiToken, Job, Participant, Preregistration, Study, Upload, Version
from experiments.participation import previews, rulings
from experiments.recruiting import debriefs, demographics, listings
from tests.experiments.recruiting.lab import Lab
from tests.experiments.recruiting.stand_in import TOKEN, StandIn
from tests.taking_part import Person, consenting, link

HERE, SCRATCH = Path(__file__).parent, Path(mkdtemp())
FAR_OFF = datetime(2150, 1, 1, tzinfo=UTC)
RIGHT = {"understood": "cycling", "rides": "daily", "comment": "=Zoë, 大阪\n“fine”"}
BUILT_IN = ["life-events", *(f"mock-trial-{number}" for number in range(1, 5))]


def command(*arguments):
    call_command(*map(str, arguments), stdout=StringIO(), stderr=StringIO())


def reworded(protocol, title):
    return validate(json.loads(protocol.frozen) | {"title": title})


def work(queue):
    while job := running.claim(queue):
        running.perform(job, lambda *_: None)
        job.refresh_from_db()
        assert not job.error, job.error


def cycling(owner):
    """The protocol file's study: recruited, paid, preregistered, edited and partly erased."""
    command("create_study", HERE / "protocol.yaml", "--slug", "file")
    prolific = StandIn()
    settings.PROLIFIC_API_URL, settings.PUBLIC_URL = prolific.url, "http://localhost"
    lab = Lab(owner, Study.objects.get(slug="file").protocol, prolific)
    study = lab.study
    words = ["--hypotheses", "Riders guess high.", "--sample", "All that we can pay.", "--analyses", "A t test."]
    command("preregister", "trial", "--target", 20, *words, "--lock", "--yes")
    lab.open()
    listings.connect(study, TOKEN, "USD")
    listings.create_draft(study, "A study.", 20, screen_out=(Decimal("0.20"), 5))
    listings.transition(study, "publish", "30.00")

    def person(**how):
        submission = prolific.start(status="AWAITING REVIEW")
        url = link(study, submission.person, submission.id)
        return submission, Person(url).answer().go_on(**RIGHT | how)

    first = [person(guess=str(10 * number + 0.5)) for number in range(3)]
    person(attention="3")
    person(keep_data="no")
    person(rides="never")
    person(understood="sailing")
    _, midway = person(until="sure")
    midway.answer(sure="900")
    assert lab.sync() == lab.pay() == ""
    studies.publish(study, reworded(study.protocol, "Cities and cycling"), by=owner)
    later = [person(guess=str(number)) for number in range(3)]
    assert lab.sync() == ""
    lab.post("payment", "by_hand", **lab.bill())
    person()
    rulings.rule(first[0][1].row, "manual", excluded=True, reason="Wrote to say that they guessed.", by=owner)
    first[1][1].row.flags.create(name="noted", evidence="Very quick.")
    privacy.erase_person(study, privacy.find_person(study, first[2][0].person), by=owner)
    export = "Submission id,Participant id,Status,Age\n"
    export += "".join(f"{each.id},{each.person},AWAITING REVIEW,31\n" for each, _ in later)
    demographics.store_export(study, demographics.read_export(export.encode(), "export.csv"), by=owner)
    debriefs.mark_sent(study, debriefs.left_early(study).values_list("pk", flat=True), by=owner)
    listings.stop_syncing(study)
    prolific.close()
    command("simulate", "trial", "-n", 4, "--seed", 1, "--drop-out", 0.2)
    saving.save(study, reworded(study.protocol, "A draft"), drafts.draft_of(study).revision, by=owner)
    previews.start(study, drafts.working_protocol(study), next(iter(study.protocol.cells)), "rides")
    command("unblind", "trial", "--reason", "To check the pilot.")
    command("analyze", "trial", "--out", SCRATCH / "trial")
    keeping.start(study, Scope(), free_text=False, by=owner)
    work(LOW_PRIORITY)
    return study


def risks(owner):
    """Life events: imported, live and simulated people, a full fit, plans, and work that is still waiting."""
    content = json.loads(built_in("life-events").frozen)
    content["materials"]["events"] = content["materials"]["events"][::3]
    study = studies.create_study(validate(content), "risks", by=owner)
    command("simulate", "risks", "-n", 12, "--seed", 2)
    command("export", "risks", "--table", "wide", "--data", "simulated", "--out", SCRATCH / "wide.csv")
    table = pd.read_csv(SCRATCH / "wide.csv", dtype=str)
    table = table.loc[:, ~(table == "simulated").any()]  # An import skips rows that say so.
    table["participant"] = [f"R{number}" for number in table.index]
    table[:8].to_csv(SCRATCH / "first.csv", index=False)
    command("import_responses", "risks", SCRATCH / "first.csv")
    studies.move(study, "open")
    consenting(study).go_on()
    consenting(study).go_on(screens=5)
    analyses.start_analysis(study, Scope("imported"), by=owner)
    plans.start_simulation(study, {"sizes": [20, 40], "runs": 50}, by=owner)
    plans.start_check(study, {"runs": 50}, by=owner)
    work(LOW_PRIORITY)
    uploads.hold(study, table[8:].to_csv(index=False).encode(), "later.csv", None, by=owner)
    analyses.start_refresh(study, Scope("simulated"))
    plans.start_simulation(study, {"sizes": [10, 20], "runs": 50}, by=owner)
    return study


def mock_trial(owner):
    studies.create_study(built_in("mock-trial-2"), "mock", by=owner)
    command("simulate", "mock", "-n", 16, "--seed", 3)
    command("analyze", "mock", "--data", "simulated", "--out", SCRATCH / "mock")


def dump():
    if connection.vendor == "sqlite":
        with sqlite3.connect(SCRATCH / "copy.sqlite3") as copy:
            connection.connection.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")
            copy.execute("VACUUM")
        return "credence.sqlite3", (SCRATCH / "copy.sqlite3").read_bytes()
    lines = subprocess.check_output(["pg_dump", "--no-owner", "--inserts", sys.argv[1]]).splitlines(keepends=True)
    return "dump.sql", b"".join(line for line in lines if not line.startswith((b"\\restrict", b"\\unrestrict")))


def main():
    setup_test_environment()
    command("migrate")
    owner = User.objects.create_user("owner", is_staff=True)
    trial, other = cycling(owner), risks(owner)
    mock_trial(owner)
    trial.memberships.create(user=User.objects.create_user("viewer", is_staff=True), role="viewer")
    teams.invite(trial, "editor", "For Ann", by=owner)
    teams.group(trial, other, by=owner)
    # So that nothing depends on the day on which the tests run.
    Participant.objects.filter(kind__in=["live", "preview"], progress="active").update(expires_at=FAR_OFF)
    Upload.objects.update(expires_at=FAR_OFF)
    Job.objects.filter(kind=uploads.EXPIRY.function).update(due_at=FAR_OFF)
    ResultFile.objects.filter(pk__in=[f.pk for f in ResultFile.objects.all() if len(f.compressed) > 15_000]).delete()
    facts = {
        "secret_key": settings.SECRET_KEY,
        "api_token": ApiToken.issue(owner, "script"),
        "built_in": {name: built_in(name).hash for name in BUILT_IN},
        "hashes": dict(Version.with_drafts.values_list("pk", "hash")),
        "plan": Preregistration.locked_for(trial).hash,
        "deviations": [each.kind for each in deviations(Preregistration.locked_for(trial))],
        "rows": {model._meta.db_table: model._base_manager.count() for model in django.apps.apps.get_models()},
    }
    with zipfile.ZipFile(HERE / f"{connection.vendor}.zip", "w", zipfile.ZIP_LZMA) as packed:
        packed.writestr(*dump())
        packed.writestr("facts.json", json.dumps(facts, indent=1))
        for slug, data in [("trial", "real"), ("trial", "simulated"), ("risks", "real"), ("mock", "simulated")]:
            for table in ("participants", "answers", "trials", "wide"):
                name = f"{slug}.{data}.{table}.jsonl"
                command("export", slug, "--table", table, "--data", data, "--out", SCRATCH / name)
                packed.write(SCRATCH / name, f"exports/{name}")
    if connection.vendor == "sqlite":
        command("archive", "trial", "--with-free-text", "--out", HERE / "trial-archive.zip")
        command("archive", "mock", "--data", "simulated", "--out", HERE / "mock-archive.zip")
    print({table: count for table, count in facts["rows"].items() if not count}, "are empty.")


main()
