"""A stored study as a Dataset."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from analysis.census import Census, people_in
from analysis.core.attrition import with_waves
from analysis.core.dataset import Dataset
from analysis.core.members import Member, assemble
from experiments.exports import earlier_waves
from experiments.models import Participant, Study

NEEDED = ("pseudonym", "kind", "version", "cell", "exclusion_reason", "erased")
OF_THE_RUN = ("factors", "orders", "values", "step", "attempt", "ending", "language")


def load_dataset(census: Census) -> tuple[Dataset, dict[str, int]]:
    """The dataset, and each pseudonym's key. Call it in the snapshot that the census was taken in."""
    study, scope = census.study, census.scope
    newest, pooled = census.check()
    numbers = dict(study.versions.values_list("pk", "number"))
    hashes = dict(study.versions.values_list("number", "hash"))
    included = {pk for pk, _, _ in census.included}
    keys = {}

    def members() -> Iterator[Member]:
        for row in _with_earlier_answers(study, people_in(study, scope).only(*NEEDED, *OF_THE_RUN).iterator(2000)):
            keys[row.pseudonym] = row.pk
            who = (row.pseudonym, row.kind, numbers[row.version_id], row.cell)
            yield Member(*who, vars(row)["status"], row.pk in included, row.exclusion_reason, row.erased, row.run)

    data = assemble(members(), newest.protocol, scope, slug=study.slug, name=study.name, hashes=hashes, pooled=pooled)
    data = replace(data, current=study.protocol)
    return with_waves(data, census.waves or earlier_waves.restored_attrition(study)), keys


def _with_earlier_answers(study: Study, people: Iterator[Participant]) -> Iterator[Participant]:
    while batch := list(islice(people, 500)):
        earlier_waves.join(study, batch)
        yield from batch
