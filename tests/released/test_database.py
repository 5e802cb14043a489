"""A database of the last release, once migrated, holds all that it held and goes on working."""

import json
import re
from collections import Counter
from html import unescape
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from analysis.models import Result
from analysis.preregistration.deviations import deviations
from experiments.authoring import drafts
from experiments.imports import uploads
from experiments.jobs import LOW_PRIORITY, runner
from experiments.models import Bonus, Job, Participant, Preregistration, Study, Upload, Version
from experiments.participation import assignment
from experiments.protocol.loader import validate
from experiments.recruiting import bills, tokens
from experiments.studies import lifecycle
from tests.experiments.recruiting.stand_in import TOKEN
from tests.taking_part import Person, consenting, link

RIGHT = {"understood": "cycling", "rides": "daily"}


@pytest.fixture(autouse=True)
def released(upgraded, db, settings, facts):
    settings.SECRET_KEY = facts["secret_key"]


@pytest.fixture
def trial():
    return Study.objects.get(slug="trial")


def test_no_row_is_lost(facts):
    now = {model._meta.db_table: model._base_manager.count() for model in apps.get_models()}
    assert {table: count for table, count in facts["rows"].items() if now.get(table, 0) < count} == {}


def test_versions_keep_their_hashes(facts):
    versions = Version.with_drafts.all()
    assert {str(each.pk): each.hash for each in versions} == facts["hashes"]
    assert {str(each.pk): each.protocol.hash for each in versions} == facts["hashes"]


def test_publishing_the_same_design_makes_no_new_version():
    for study in Study.objects.all():
        current = study.version
        assert lifecycle.publish(study, validate(json.loads(current.content))) == current


def test_the_draft_is_still_a_draft(trial):
    assert drafts.working_protocol(trial).title == "A draft"
    assert [each.slug for each in Study.objects.all() if drafts.has_unpublished_changes(each)] == ["trial"]


def test_the_preregistration_has_no_new_deviation(trial, facts):
    plan = Preregistration.locked_for(trial)
    assert (plan.hash, [each.kind for each in deviations(plan)]) == (facts["plan"], facts["deviations"])


def test_exports_are_the_same_in_the_released_columns(packed, tmp_path):
    names = [name for name in packed.namelist() if name.startswith("exports/")]
    assert len(names) == 16
    for name in names:
        slug, data, table, _ = name.removeprefix("exports/").split(".")
        call_command("export", slug, "--table", table, "--data", data, "--out", path := tmp_path / "table.jsonl")
        then, now = ([*map(json.loads, each.splitlines())] for each in (packed.read(name), path.read_bytes()))
        assert then and len(now) == len(then), name
        for old, new in zip(then, now, strict=True):
            expected = {column: pytest.approx(each) if type(each) is float else each for column, each in old.items()}
            assert {column: new.get(column, "lost") for column in old} == expected, name


def test_people_who_were_halfway_can_finish():
    halfway = Participant.objects.filter(kind="live", progress="active")
    assert sorted(halfway.values_list("study__slug", "version__number")) == [("risks", 1), ("trial", 1)]
    for row in halfway:
        person = Person(link(row.study, row.identity.person_id, row.identity.submission_id))
        finished = (person.answer() if row.token not in person.url else person).go_on().row
        assert (finished.pk, finished.progress, finished.version_id) == (row.pk, "finished", row.version_id)
        assert finished.values.items() >= {k: v for k, v in row.values.items() if not isinstance(v, dict)}.items()
        assert row.study.codes.get(ending=finished.ending).code in person.html


def test_a_newcomer_can_take_part(trial):
    row = consenting(trial).go_on(**RIGHT).row
    assert (row.progress, row.version.number, row.bonuses.get().state) == ("finished", 2, "owed")


def test_money_stands_as_it_did(trial):
    earned = Bonus.objects.filter(owed_at__isnull=False)
    assert Counter(earned.values_list("state", flat=True)) == {"paid": 5, "sending": 3, "owed": 1}
    bill = bills.bill(trial)
    assert [str(debt.amount) for debt in bill.debts + bill.held] == ["1.15"]
    assert tokens.unseal(trial.listing) == TOKEN


def test_the_upload_can_still_be_read():
    assert len(uploads.table_of(Upload.objects.get()).rows) == 4


def test_waiting_jobs_run():
    waiting = list(Job.objects.filter(state="waiting", queue=LOW_PRIORITY).values_list("pk", flat=True))
    while job := runner.claim(LOW_PRIORITY):
        runner.perform(job, lambda *_: None)
    assert list(Job.objects.filter(pk__in=waiting).values_list("state", "error")) == [("done", "")] * 2


def test_the_api_token_still_fetches_the_stored_fit(facts):
    api = Client(headers={"Authorization": f"Token {facts['api_token']}"})
    fit = Result.objects.get(study__slug="risks")
    reply = api.get(f"/api/v1/studies/risks/estimates/?result={fit.pk}").json()
    assert (reply["results"], reply["stale"]) == (fit.estimates, True)  # It has no verdict, so it is out of date.
    current = api.get("/api/v1/studies/risks/estimates/?data=imported").json()
    assert (current["results"][0]["term"], current["stale"]) == ("valence_bias", False)


@pytest.mark.parametrize("slug", ["trial", "risks", "mock"])
def test_every_page_that_a_study_links_to_opens(slug):
    client, root = Client(), f"/admin/studies/{slug}/"
    client.force_login(User.objects.get(username="owner"), "django.contrib.auth.backends.ModelBackend")
    people = Participant.objects.filter(study__slug=slug).values_list("pseudonym", "kind", "progress", "erased")
    one_of_each = {tuple(standing): pseudonym for pseudonym, *standing in people}.values()
    waiting, seen = [root, *(f"{root}participants/{each}/" for each in one_of_each)], set()
    while waiting:
        response = client.get(url := waiting.pop(0), follow=True)
        assert response.status_code == 200, url
        if response.streaming or "html" not in response["Content-Type"]:
            continue
        for href in map(unescape, re.findall(r'href="([^"#]+)', response.text)):
            href = urlsplit(url).path + href if href.startswith("?") else href
            if href.startswith(root) and (kind := kind_of(href)) not in seen:
                seen.add(kind)
                waiting.append(href)
    assert len(seen) > 20


def kind_of(url):
    """Links that differ only in a person, a screen or a filter lead to the same kind of page."""
    parts = urlsplit(url)
    return re.sub(r"(participants|design|people)/.+", r"\1/", parts.path), *re.findall(r"data=\w+", parts.query)


def test_the_places_held_are_those_of_the_people_who_were_in(trial):
    held = assignment.places_held(trial, now := timezone.now())
    assert held and held == assignment.count_holders(trial, now)


def test_every_old_job_has_a_name_that_finds_its_function():
    names = set(Job.objects.values_list("kind", flat=True))
    assert {"pay_bonuses", "expire_upload", "analysis"} <= names
    assert all(name.isidentifier() and callable(runner.function_of(name)) for name in names)


def test_old_jobs_can_be_cancelled_by_those_who_may_start_them():
    roles = dict(Job.objects.values_list("label", "role"))
    assert (roles["Deleting an unconfirmed upload"], roles["The payment job"]) == ("", "owner")
    assert "editor" in roles.values()
