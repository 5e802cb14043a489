"""The stored results of a study."""

from functools import cache
from importlib.metadata import version
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from analysis.core.family import METHOD
from analysis.core.pooling import Scope
from analysis.models import Archive, Result
from analysis.preregistration.settings import settings_of
from experiments.models import Participant, Study
from experiments.whose_data import DATA


@cache
def code_key() -> str:
    """Results that cost little are computed again after an upgrade."""
    return repr((version("credence"), METHOD))


def stored(study: Study, scope: Scope) -> QuerySet[Result]:
    """Newest first."""
    return study.results.filter(data=scope.data, versions=list(scope.versions), pool=scope.pool).order_by("-pk")


def preferred(study: Study, scope: Scope) -> QuerySet[Result]:
    """Runs by an earlier method, or with another seed than the preregistered one, stay on record but aren't used."""
    locked, results = settings_of(study), stored(study, scope).filter(provenance__method=METHOD)
    return results.filter(provenance__seed=locked.seed) if locked.is_locked and not scope.simulated else results


def forget(sender: Any, participant: Participant, **kwargs: Any) -> None:
    """Deletes the results and archives that an erased person may be in. Even those left out count in attrition."""
    data = [name for name, kinds in DATA.items() if participant.kind in kinds]
    for model in (Result, Archive):
        holding = model.objects.filter(study=participant.study_id, data__in=data).only("pk")
        holding.delete()
        # Delete again after the commit, in case a job saved one while it couldn't yet see this erasure.
        transaction.on_commit(holding.all().delete, robust=True)
