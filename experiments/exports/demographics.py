"""What the tables with a row per person take from the recruiter's demographic export."""

from experiments.models import Demographics, Listing
from experiments.spreadsheets.columns import Column

from .variables import Person, Row


def names_of(study_id: int) -> list[str]:
    return Listing.objects.filter(study=study_id).values_list("demographic_names", flat=True).first() or []


def columns(names: list[str]) -> list[Column]:
    # No question's name has a dot, so none can clash with these.
    return [Column(f"prolific.{name}", "From Prolific's demographic export") for name in names]


def cells(people: list[Person], names: list[str]) -> dict[int, Row]:
    keys = [person.participant.pk for person in people]
    found = dict(Demographics.objects.filter(participant__in=keys).values_list("participant", "values"))
    return {key: [found.get(key, {}).get(name) for name in names] for key in keys}
