"""Small studies in several waves."""

import secrets
from datetime import timedelta

from experiments.exports.selection import Selection
from experiments.exports.tables import build_table
from experiments.studies import lifecycle, waves
from tests.taking_part import consenting, number_screen, open_study, protocol

FACTORS = {"frame": ["gain", "loss"]}
PET = {
    "name": "pet",
    "type": "choice",
    "label": "Which pet?",
    "options": [{"value": "a", "label": "A cat"}, {"value": "b", "label": "A dog"}],
}
WHY = {"name": "why", "type": "text", "label": "Why?", "optional": True}
REMINDER = "You said {{ wave1.guess }} and chose {{ wave1.pet | label }}: {{ wave1.why | default('no reason') }}."


def first_wave(owner, **settings):
    screens = number_screen("guess"), {"screen": "pets", "title": "Pets", "questions": [PET, WHY]}
    return open_study(protocol(*screens, factors=FACTORS, reward="1.00"), "first", by=owner, **settings)


def later_protocol(text=REMINDER, *screens, **more):
    defaults = {"factors": FACTORS, "reward": "1.00", "debrief": {"text": "That was all."}}
    return protocol(number_screen("again", title="Again", text=text), *screens, **defaults | more)


def next_wave(earlier, owner, design=None, slug="second", delay=timedelta()):
    study = lifecycle.create_study(design or later_protocol(), slug, by=owner, recruiter=earlier.recruiter)
    waves.follow(study, earlier, delay, by=owner)
    lifecycle.move(study, "open")
    return study


def finish(study, person=None, **answers):
    """Their recruiter ID, and their row."""
    person = person or secrets.token_hex(12)
    return person, consenting(study, person=person).go_on(**answers).row


def wide(study, **selection):
    table = build_table("wide", Selection(study, **selection))
    return [dict(zip((column.name for column in table.columns), row, strict=True)) for row in table.rows]
