"""How an analysis runs unless it is told otherwise: as the study's preregistration, or its archive, says."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from analysis.core.family import DEFAULT_SEED, family_of
from analysis.core.pooling import Scope
from experiments.models import Preregistration, Study
from experiments.protocol.schema import Protocol

OTHER_SETTINGS = "preregistration.other_settings"


@dataclass(frozen=True)
class Settings:
    scope: Scope = field(default_factory=Scope)
    seed: int = DEFAULT_SEED
    sensitivity: bool = False
    is_locked: bool = False

    @classmethod
    def of(cls, prereg: Preregistration) -> "Settings":
        assert prereg.version_number is not None, "only a locked one has settings"
        return cls(scope_of(prereg, prereg.version_number), prereg.seed, prereg.sensitivity, is_locked=True)

    def choose_scope(self, data: str | None, version: str | None, pool: str | bool | None) -> Scope:
        """Naming any of the three replaces the whole scope."""
        return Scope.parse(data, version, pool) if data or version or pool not in (None, "") else self.scope

    def arguments(self, protocol: Protocol, seed: int | None = None, sensitivity: bool | None = None) -> dict[str, Any]:
        """For `Context`."""
        family = family_of(protocol)
        if sensitivity is None:
            sensitivity = self.sensitivity and family.has_sensitivity
        return {"seed": self.seed if seed is None else seed, "options": family.options(sensitivity=sensitivity)}

    def departures(self, scope: Scope, provenance: Mapping[str, Any], *, fitted: bool) -> list[str]:
        """How a result's settings differ from these. Only fits read the options."""
        found = []
        if scope != self.scope:
            found.append(f"{scope_in_words(scope)}, in place of {scope_in_words(self.scope)}")
        if provenance["seed"] != self.seed:
            found.append(f"seed {provenance['seed']}, in place of {self.seed}")
        if fitted and provenance["options"].get("sensitivity", False) != self.sensitivity:
            found.append(f"the sensitivity table {'left out' if self.sensitivity else 'added'}")
        return found


def settings_of(study: Study) -> Settings:
    prereg = Preregistration.locked_for(study)
    return Settings.of(prereg) if prereg else Settings(_archived_scope(study))


def _archived_scope(study: Study) -> Scope:
    """Whom a restored study's archive analysed. The choice holds until the study can have other people."""
    if study.state != Study.State.CLOSED:
        return Scope()
    turns = study.audit_log.filter(action__in=("study.restored", "study.state_changed", "responses.imported"))
    last = turns.order_by("pk").values_list("details", flat=True).last() or {}
    return Scope() if (scope := Scope.parse(**last.get("scope", {}))).simulated else scope


def scope_of(prereg: Preregistration, version: int) -> Scope:
    versions = (version,) if prereg.versions == prereg.Versions.LOCKED else ()
    return Scope(prereg.data, versions, pool=prereg.versions == prereg.Versions.POOLED)


def scope_in_words(scope: Scope) -> str:
    people = "live and imported people" if scope.data == "real" else f"only {scope.data} people"
    versions = f" on version {' or '.join(map(str, scope.versions))}" if scope.versions else ""
    return people + versions + (", pooled whatever their differences" if scope.pool else "")


def record_departures(study: Study, scope: Scope, provenance: Mapping[str, Any], *, fitted: bool) -> None:
    """In the audit log, since stored results are replaced by newer ones. Each choice is recorded once."""
    locked = settings_of(study)
    if scope.simulated or not locked.is_locked:
        return
    departures = "; ".join(locked.departures(scope, provenance, fitted=fitted))
    if departures and not _is_recorded(study, departures):
        study.audit(OTHER_SETTINGS, settings=departures, included=provenance["n_included"])


def was_chosen(study: Study, scope: Scope) -> bool:
    """Whether analysing these people with the other locked settings is a deviation that is on record already."""
    locked = settings_of(study)
    return _is_recorded(study, "; ".join(locked.departures(scope, {"seed": locked.seed}, fitted=False)))


def _is_recorded(study: Study, departures: str) -> bool:
    return study.audit_log.filter(action=OTHER_SETTINGS, details__settings=departures).exists()
