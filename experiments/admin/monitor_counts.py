"""The dashboard's numbers. None is an outcome, and none reads answers: a fixed few queries serve any study."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import quantiles
from typing import Any

from django.conf import settings
from django.db.models import Count, FloatField, Func, Q

from experiments.models import Flag, Incident, Response, Version
from experiments.protocol.prelaunch import Rules
from experiments.protocol.schema import Protocol
from experiments.whose_data import DATA

from .frame import DataSwitch

# Newest first, so that a screen or question is worded and placed as it is today.
Protocols = dict[int, "Protocol"]
Times = list[tuple[int, str, str, float, float | None]]
ERRORS = {
    "blank": "left blank",
    "not_whole": "not a whole number",
    Incident.CHANGED_ANSWER: "tried to change it afterwards",
}


@dataclass
class Tally:
    """Each person is counted as exactly one of included, active, excluded and dropped."""

    outcomes: Counter[str] = field(default_factory=Counter)
    statuses: Counter[str] = field(default_factory=Counter)

    def add(self, status: str, excluded: bool, erased: bool, count: int) -> None:
        kept = {} if erased else {"finished": "included", "active": "active"}
        self.outcomes["excluded" if excluded else kept.get(status, "dropped")] += count
        self.statuses[status] += count

    @property
    def started(self) -> int:
        return self.outcomes.total()

    @property
    def attrition(self) -> float | None:
        """The percentage lost, of those whose outcome is known."""
        settled = self.started - self.outcomes["active"]
        return 100 * (settled - self.outcomes["included"]) / settled if settled else None


@dataclass
class Stop:
    """The people who got as far as one screen and, so far, no further."""

    screen: str
    statuses: Counter[str] = field(default_factory=Counter)
    cells: Counter[str] = field(default_factory=Counter)
    active: int = 0

    @property
    def lost(self) -> int:
        return self.statuses.total()

    @property
    def by_status(self) -> list[tuple[str, int]]:
        return self.statuses.most_common()

    @property
    def by_cell(self) -> list[tuple[str, int]]:
        return sorted(self.cells.items())


@dataclass(frozen=True)
class Standing:
    total: Tally
    cells: dict[str, Tally]
    filled: Counter[str]
    """Places by cell. Imported people take none, and test data is counted as if it did."""
    stops: list[Stop]
    """In the order of the study."""


def standing(data: DataSwitch, protocols: Protocols) -> Standing:
    """Cells that only earlier versions had are counted too. Stops are counted on the screens of `protocols`."""
    total, cells, filled = Tally(), {cell: Tally() for cell in data.study.protocol.cells}, Counter[str]()
    stops = {name: Stop(name) for protocol in protocols.values() for name in protocol.screens}
    groups = data.participants.with_status().values_list("kind", "cell", "screen", "status", "excluded", "erased")  # type: ignore[misc]
    for kind, cell, screen, status, excluded, erased, count in groups.annotate(Count("pk")):
        for tally in (total, cells.setdefault(cell, Tally())):
            tally.add(status, excluded, erased, count)
        if status in ("finished", "active") and not (excluded or erased or kind == "imported"):
            filled[cell] += count
        if screen in stops and status == "active":
            stops[screen].active += count
        elif screen in stops:
            stops[screen].statuses[status] += count
            stops[screen].cells[cell] += count
    return Standing(total, cells, filled, [stop for stop in stops.values() if stop.lost or stop.active])


class Epoch(Func):
    """Seconds since 1970. Building two datetimes per person would take longer than the rest of the page."""

    template = "date_part('epoch', %(expressions)s)"
    output_field = FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="round((julianday(%(expressions)s) - 2440587.5) * 86400, 3)")


def times(data: DataSwitch) -> Times:
    return list(data.participants.values_list("version", "kind", "progress", Epoch("started_at"), Epoch("ended_at")))


@dataclass(frozen=True)
class Pace:
    """How long one version takes those who finish it, excluded or not, since they are paid too."""

    version: Version
    imported: bool
    people: int
    quartiles: list[float]
    """In minutes."""

    @property
    def hourly(self) -> float | None:
        reward = self.version.protocol.reward
        return None if reward is None or self.imported else float(reward) * 60 / self.quartiles[1]

    @property
    def minimum(self) -> float | None:
        rules = Rules.read(settings.RECRUITER_RULES)
        return {"GBP": rules.hourly_gbp, "USD": rules.hourly_usd}.get(self.version.protocol.currency)

    @property
    def shortfall(self) -> float:
        """What each person would need on top of the reward to reach Prolific's minimum."""
        if self.hourly is None or self.minimum is None:
            return 0
        cents = round(max(self.minimum - self.hourly, 0) * self.quartiles[1] / 60 * 100, 6)
        return math.ceil(cents) / 100


def paces(rows: Times, versions: list[Version]) -> list[Pace]:
    """Versions may differ in length and reward, and imported people were timed and paid elsewhere."""
    minutes = defaultdict(list)
    for version, kind, progress, start, end in rows:
        if progress == "finished" and end and end > start:
            minutes[version, kind == "imported"].append(round(end - start, 3) / 60)
    return [
        Pace(version, imported, len(took), quantiles(took, method="inclusive") if len(took) > 1 else took * 3)
        for imported in (False, True)
        for version in versions
        if (took := minutes[version.pk, imported])
    ]


def checks(data: DataSwitch, protocols: Protocols) -> list[dict[str, Any]]:
    tries = Response.objects.filter(_whose(data), passed__isnull=False)
    groups = tries.values_list("participant__version", "participant__kind", "screen", "attempt", "passed")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for version, kind, screen, attempt, passed, count in groups.annotate(Count("participant")):
        check: Any = protocols[version].screens[screen].check
        is_last = attempt == check.tries or kind == "imported"  # An imported file records only one try at each check.
        counts[screen].update(
            taken=count * (attempt == 1),
            failed_first=count * (attempt == 1 and not passed),
            failed=count * (is_last and not passed),
        )
    kinds: dict[str, str] = {}
    for protocol in protocols.values():
        kinds |= {name: each.check.kind for name, each in protocol.screens.items() if each.check and name not in kinds}
    return [{"screen": name, "kind": kind, **counts[name]} for name, kind in kinds.items() if name in counts]


def input_errors(data: DataSwitch) -> list[dict[str, Any]]:
    """Questions by how many people stumbled on them."""
    incidents = Incident.objects.filter(_whose(data))
    people = Count("participant", distinct=True)
    kinds = defaultdict(list)
    for question, code, count in incidents.values_list("question", "code").annotate(n=people).order_by("-n", "code"):
        kinds[question].append((ERRORS.get(code, code.replace("_", " ")), count))
    worst = incidents.values("question").annotate(people=people).order_by("-people", "question")
    return [{**row, "kinds": kinds[row["question"]]} for row in worst]


def flags(data: DataSwitch) -> list[tuple[str, int]]:
    raised = Flag.objects.filter(_whose(data))
    return list(raised.values_list("name").annotate(people=Count("pk")).order_by("-people", "name"))


def _whose(data: DataSwitch) -> Q:
    return Q(participant__study=data.study, participant__kind__in=DATA[data.name])
