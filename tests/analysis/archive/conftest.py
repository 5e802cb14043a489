import pytest
from django.core.management import call_command

from experiments.participation import rulings
from experiments.studies import lifecycle
from tests import surveys


@pytest.fixture
def survey(owner):
    """Two versions, an exclusion, a flag, a withdrawal, someone unfinished, and words that name people."""
    study = lifecycle.create_study(surveys.protocol(), "fruit", by=owner)
    lifecycle.move(study, "open")
    stay = {"keep_data": "yes", "sum": "4"}
    people = [surveys.take_part(study, number, comment=f"=I am Zoë {number}", **stay)[0] for number in range(3)]
    lifecycle.publish(study, surveys.protocol(("How much?", "How much do you like it?")))
    surveys.take_part(study, 3, comment="", liking="-2,5", **stay)
    surveys.take_part(study, 4, keep_data="no")
    surveys.take_part(study, 5, screens=3)
    rulings.rule(people[0], "manual", excluded=True, reason="Zoë wrote to us", by=owner)
    people[1].flags.create(name="noted", evidence="Zoë again")
    return study


@pytest.fixture
def make(tmp_path):
    def make(study, *flags):
        call_command("archive", study.slug, "--out", path := tmp_path / "archive.zip", *flags)
        return path

    return make
