"""Undoing an import, and what a blind study's import may say of those before it."""

import io
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from analysis.core.pooling import Scope
from analysis.results.lookup import current
from experiments.datasets.importing import plan_import, store, undo
from experiments.errors import Blinded
from experiments.models import Preregistration, Response, Study
from experiments.participation.erasure import erase
from tests.downloads import asking


@pytest.fixture
def asked(db):
    return asking({"name": "x", "type": "number", "label": "X"})


def load(study, rows, head="id,x"):
    return store(plan_import(study, "\n".join([head, *rows.split()]).encode(), "f.csv"))


def answers(study):
    return [values.get("x") for values in study.participants.order_by("pk").values_list("values", flat=True)]


def command(*arguments):
    call_command("undo_import", *arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_an_undone_import_can_be_made_again_and_leaves_the_others(asked):
    assert [load(asked, rows).number for rows in ("a,1", "a,1 b,2 c,3", "a,1", "d,4")] == [1, 2, None, 3]
    assert current(asked, Scope()) and asked.results.exists()
    assert "Undid import 2" in command("asking", "2")
    assert answers(asked) == [1, 4] and Response.objects.count() == 2 and not asked.results.exists()
    assert load(asked, "b,20 c,30").number == 4
    assert "already undone" in command("asking", "2") and answers(asked) == [1, 4, 20, 30]
    assert asked.audit_log.get(action="responses.import_undone").details == {"number": 2, "people": 2}
    assert "f.csv, people: 2 (undone)" in command("asking")
    with pytest.raises(CommandError, match="no import 9"):
        command("asking", "9")


def test_someone_erased_stays_erased_through_an_undoing(asked):
    load(asked, "a,1, b,2, c,3,withdrawn", "id,x,status")
    erase(asked.participants.earliest("pk"))
    undo(asked, 1)
    assert asked.participants.count() == 1
    load(asked, "a,1 b,2")
    assert answers(asked) == [None, 2]


def test_imports_from_before_they_were_listed_can_be_undone(asked):
    for rows in ("a,1 b,2", "c,3"):
        load(asked, rows)
    asked.imports.all().delete()
    import_module("experiments.migrations.0004_imports").list_earlier_imports(apps, None)
    undo(asked, 1)
    assert answers(asked) == [3]


@pytest.fixture
def blind(asked):
    load(asked, "a,1 b,2")
    Preregistration.objects.create(study=asked, hash="locked")
    Study.objects.update(state=Study.State.OPEN)
    return asked


def test_a_blind_studys_preview_is_the_same_whoever_and_whatever_is_guessed(blind):
    summaries = {plan_import(blind, b"id,x\n" + row, "f").summary(done=False) for row in (b"a,1", b"a,2", b"z,1")}
    assert len(summaries) == 1


def test_a_blind_studys_import_skips_known_people_without_comparing_them(blind):
    assert load(blind, "a,1").summary() == load(blind, "a,2").summary()
    with pytest.raises(Blinded, match="comparing their answers"):
        plan_import(blind, b"x,other\n1,1", "f")
    assert answers(blind) == [1, 2]
