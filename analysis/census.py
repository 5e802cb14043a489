"""Where a study's people stand now. It reads no answers, so that checking for newer data is quick."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from analysis.core.family import family_of
from analysis.core.meaning import meaning_of
from analysis.core.pooling import NobodyIncluded, PoolingUndecided, Scope, check_pooling
from experiments.errors import CredenceError
from experiments.exports.earlier_waves import attrition
from experiments.exports.selection import Selection
from experiments.models import Preregistration, Study, Version
from experiments.models.participants import ParticipantQuerySet
from experiments.privacy.blinding import require_sight
from experiments.whose_data import DATA

CHOICE_IS_RECORDED = "The preregistration doesn't cover this, so your choice will be listed as a deviation for good."


def people_in(study: Study, scope: Scope) -> ParticipantQuerySet:
    people = Selection(study, scope.data).participants()
    return people.filter(version__number__in=scope.versions) if scope.versions else people


@dataclass(frozen=True)
class Census:
    study: Study
    scope: Scope
    included: list[tuple[int, str, int]]
    """Each included person's key, kind and version. Their answers are final, so this identifies the data."""
    others: list[tuple[Any, ...]]
    waves: list[dict[str, Any]] = field(default_factory=list)
    """Attrition between the waves up to this one."""

    @classmethod
    def take(cls, study: Study, scope: Scope) -> "Census":
        """Every result starts here, whether stored or new, so this is where a blind study is refused."""
        require_sight(study, scope.data)
        columns = ("included", "pk", "kind", "version_id", "status", "exclusion_reason", "erased")
        rows = list(people_in(study, scope).values_list(*columns))
        included = [(pk, kind, version) for usable, pk, kind, version, *_ in rows if usable]
        others = [(pk, *standing) for usable, pk, _, _, *standing in rows if not usable]
        return cls(study, scope, included, others, attrition(study, DATA[scope.data]))

    @property
    def included_key(self) -> str:
        return hashlib.sha256((repr(self.included) + self._hypotheses).encode()).hexdigest()

    @property
    def _hypotheses(self) -> str:
        """Declaring or changing one calls for new results, though the people are the same."""
        return "".join(name + each.model_dump_json() for name, each in self.study.protocol.analyses.items())

    @property
    def size(self) -> int:
        return len(self.included) + len(self.others)

    @property
    def is_collecting(self) -> bool:
        return any(status == "active" for _, status, *_ in self.others)

    def sample_key(self, *also: object) -> str:
        return hashlib.sha256(
            (repr((self.included, self.others, also, *self.waves)) + self._hypotheses).encode()
        ).hexdigest()

    def check(self) -> tuple[Version, list[str]]:
        """The newest version that included people took, and the differences that the researcher chose to pool over.

        Raises NobodyIncluded or PoolingUndecided.
        """
        versions = {version.pk: version for version in self.study.versions.defer("content").order_by("number")}
        if unknown := set(self.scope.versions) - {version.number for version in versions.values()}:
            raise CredenceError(f"The study has no version {min(unknown)}. Its latest is {len(versions)}.")
        if not self.included:
            raise NobodyIncluded(self._why_nobody())
        counts = Counter((kind, versions[version].number) for _, kind, version in self.included)
        taken = [versions[pk] for pk in sorted({version for _, _, version in self.included})]
        try:
            pooled = check_pooling(self.scope, counts, {each.number: meaning_of(each.protocol) for each in taken})
        except PoolingUndecided as ask:
            if self.scope.simulated or not Preregistration.locked_for(self.study):
                raise
            raise PoolingUndecided(ask.differences, ask.choices, CHOICE_IS_RECORDED) from None
        if len({family_of(version.protocol) for version in taken}) > 1:
            raise CredenceError("These versions belong to different families, so they can't be pooled.")
        return taken[-1], pooled

    def _why_nobody(self) -> str:
        if self.others:
            return f"Nobody is included yet: all {len(self.others):,} who began are unfinished or excluded."
        version = " on that version" if self.scope.versions else ""
        return f"The study has no {self.scope.data} participants{version} yet."
