"""A study's imports."""

from experiments.errors import CredenceError
from experiments.models import Import, Study


def take_turn(study: Study) -> None:
    """Until the transaction ends, no other import or undoing runs. Locking the study itself would hold up arrivals."""
    study.versions.select_for_update(no_key=True).values("pk").order_by("number").first()


def find_import(study: Study, number: int) -> Import:
    if 0 < number < 2**31 and (found := study.imports.filter(number=number).first()):
        return found
    raise CredenceError(f"The study has no import {number}. Imports so far: {study.imports.count():,}.")
