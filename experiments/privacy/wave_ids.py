"""Knowing someone again in another wave. Their pseudonym is the link, so no ID is copied from study to study."""

from collections.abc import Iterable
from itertools import islice

from experiments.models import Participant, Study

from .import_keys import batches_of, key_of, plain_id

AT_ONCE = 500


def pseudonyms_in(study: Study, ids: Iterable[str], batch: str | None = None) -> dict[str, set[str]]:
    """By ID, the real people who came with it or were imported under it: in this batch, if the study has it."""
    batches, found, waiting = batches_of(study), dict[str, set[str]](), iter(set(ids) - {""})
    batches = {batch} if batch in batches else batches
    while some := list(islice(waiting, AT_ONCE)):
        spelt = {spelling: each for each in some for spelling in (each.lower(), each)}
        keys = {key_of(study, name, plain_id(text)): each for text, each in spelt.items() for name in batches}
        lookups = {"identity__person_id": spelt, "import_key": keys, "person_key": keys}
        for field, by_value in lookups.items():
            # The extra conditions let the database use its indexes.
            people = (
                Participant.objects.filter(identity__study=study)
                if by_value is spelt
                else study.participants.exclude(**{field: ""})
            )
            for value, pseudonym in people.filter(**{f"{field}__in": list(by_value)}).values_list(field, "pseudonym"):
                found.setdefault(by_value[value], set()).add(pseudonym)
    return found


def earlier_pseudonyms(study: Study, ids: Iterable[str], batch: str | None = None) -> dict[str, set[str]]:
    """The same, from all the waves that the study follows."""
    found: dict[str, set[str]] = {}
    ids = list(ids)
    for wave in study.earlier_waves():
        for each, pseudonyms in pseudonyms_in(wave, ids, batch).items():
            found.setdefault(each, set()).update(pseudonyms)
    return found
