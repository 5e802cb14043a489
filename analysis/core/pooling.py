"""People are analysed together only if they are comparable, or if the researcher says so."""

from dataclasses import dataclass
from urllib.parse import urlencode

from experiments.errors import CredenceError
from experiments.spreadsheets import listed
from experiments.whose_data import ANALYSABLE

from .meaning import Meaning


@dataclass(frozen=True)
class Scope:
    """Whom to analyse: the included people in `data`, and what to do about their versions."""

    data: str = "real"
    versions: tuple[int, ...] = ()
    """Only people who took these versions."""
    pool: bool = False
    """Analyse everyone chosen as one sample, whatever the differences."""

    @classmethod
    def parse(cls, data: str | None = None, version: str | None = None, pool: str | bool | None = None) -> "Scope":
        """From `parameters`, a query or command flags, where `version` is like `2` or `1,3`."""
        if data and data not in ANALYSABLE:
            raise CredenceError(f"There are no results for {data} data. Choose from: {', '.join(ANALYSABLE)}.")
        numbers = [each.strip() for each in version.split(",", 100)] if version else []
        if not all(each.isdecimal() and len(each) < 7 for each in numbers):
            raise CredenceError("Give the version as a number, or as several with commas between them, such as 1,3.")
        if (pooled := str(pool or "false").lower()) not in ("true", "1", "false", "0"):
            raise CredenceError("pool must be true or false.")
        return cls(data or "real", tuple(sorted(set(map(int, numbers)))), pooled in ("true", "1"))

    @property
    def simulated(self) -> bool:
        return self.data == "simulated"

    @property
    def parameters(self) -> dict[str, str]:
        """What differs from the default."""
        given = {
            "data": self.data if self.data != "real" else "",
            "version": ",".join(map(str, self.versions)),
            "pool": "true" if self.pool else "",
        }
        return {name: value for name, value in given.items() if value}

    @property
    def query(self) -> str:
        return urlencode(self.parameters, safe=",")

    @property
    def flags(self) -> str:
        flags = {"data": "--data {}", "version": "--protocol-version {}", "pool": "--pool"}
        return " ".join(flags[name].format(value) for name, value in self.parameters.items())


@dataclass(frozen=True)
class Choice:
    label: str
    scope: Scope
    people: int


class NobodyIncluded(CredenceError):
    pass


class PoolingUndecided(CredenceError):
    def __init__(self, differences: list[str], choices: list[Choice], warning: str = "") -> None:
        self.differences, self.choices, self.warning = differences, choices, warning
        super().__init__(" ".join(filter(None, [*differences, warning, "Choose whom to analyse."])))


def check_pooling(scope: Scope, counts: dict[tuple[str, int], int], meanings: dict[int, Meaning]) -> list[str]:
    """The differences that the researcher chose to pool over. Raises PoolingUndecided if they haven't chosen.

    `counts` is the number of included people by kind and version; `meanings` is by version.
    """
    versions = sorted({version for _, version in counts})
    like: dict[int, int] = {}  # Each version's group, by its earliest member. All in a group are alike.
    differences = []
    for version in versions:
        unlike = {each: found for each in like if (found := meanings[each].differences(meanings[version]))}
        like[version] = min(set(like.values()) - {like[each] for each in unlike}, default=version)
        if unlike and like[version] == version:
            differences.append(
                f"Versions {min(unlike)} and {version} differ in {listed(unlike[min(unlike)], most=6, longest=200)}."
            )
    several = bool(differences)
    mixed = len({kind for kind, _ in counts}) > 1
    if mixed:
        differences.append("Some people took part here and others were imported.")
    if scope.pool or not differences:
        return differences
    choices = []
    for kind, group in sorted({(kind, like[version]) for kind, version in counts}):
        numbers = tuple(version for version in versions if like[version] == group and (kind, version) in counts)
        label = f"Only {kind} people" if mixed else "Only people"
        label += f" on version {' or '.join(map(str, numbers))}" if several else ""
        narrowed = Scope(kind if mixed else scope.data, numbers if several else scope.versions)
        choices.append(Choice(label, narrowed, sum(counts[kind, version] for version in numbers)))
    everyone = Choice("Everyone, pooled", Scope(scope.data, scope.versions, pool=True), sum(counts.values()))
    raise PoolingUndecided(differences, [*choices, everyone])
