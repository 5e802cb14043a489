"""Run by test_new_question_type.py, in a copy of the project that has the new type."""

import re

import pytest

from experiments.authoring.drafts import working_protocol
from experiments.datasets.importing import plan_import, store
from experiments.exports.formats import FORMATS
from experiments.participation.simulation import simulate
from experiments.studies import lifecycle
from tests.forms import Forms
from tests.surveys import file, rows
from tests.taking_part import consenting, number_screen, open_study, protocol

pytestmark = pytest.mark.django_db
BED = {"screen": "bed", "questions": [{"name": "bedtime", "type": "time_of_day", "label": "When did you go to bed?"}]}


@pytest.fixture
def study(owner):
    return open_study(protocol(BED, number_screen("naps", title="After {{ bedtime }}")), by=owner)


def test_pages_and_exports(study):
    person = consenting(study)
    assert 'type="time"' in person.html
    assert "Enter a time such as 22:30" in person.answer(bedtime="late").html
    assert "After 09:30" in person.answer(bedtime="9.30").html
    person.go_on()
    assert [row["bedtime"] for row in rows(study, "wide")] == ["09:30"]
    assert b"from 00:00 to 23:59" in file(study, "codebook")
    assert all(file(study, "wide", format) for format in FORMATS)


def test_editor_and_printed_study(study, client, owner):
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    assert "Time of day" in client.get("/admin/studies/small/design/").text
    url = "/admin/studies/small/design/screen/?type=time_of_day"
    assert client.post(url, Forms(client.get(url).text).last | {"questions.0.label": "Waking"}).status_code == 302
    assert working_protocol(study).asked["waking"].question.type == "time_of_day"
    assert "A typed answer, from 00:00 to 23:59" in client.get("/admin/studies/small/preview/print/").text


def test_check():
    assert not lifecycle.check(protocol(BED, number_screen("naps", when='bedtime != "12:00"'))).errors
    assert lifecycle.check(protocol(BED, number_screen("naps", when="bedtime / 2 > 3"))).errors


def test_simulation(study):
    simulate(study, 10, 1)
    times = {row["bedtime"] for row in rows(study, "wide", data="simulated")}
    assert len(times) > 5 and all(re.fullmatch(r"\d\d:\d\d", time) for time in times)


def test_import(study):
    store(plan_import(study, b"id,bedtime,naps\na,7:05,1\n", "sleep.csv"))
    assert [row["bedtime"] for row in rows(study, "wide")] == ["07:05"]
