"""The pre-launch check: faults that a valid protocol can still have. Errors block opening; warnings don't."""

from functools import lru_cache

from experiments.errors import CredenceError
from experiments.families import family_of
from experiments.protocol.schema import Protocol

from . import advice, leaks, measures, operands, piping, rows, spelling
from .explorer import explore
from .findings import CheckResult, Finding, Findings
from .rules import Rules

__all__ = ["CheckResult", "Finding", "Rules", "check"]


def check(protocol: Protocol, rules: Rules | None = None) -> CheckResult:
    """The same protocol always gets the same report."""
    return _check(protocol.frozen, rules or Rules())


@lru_cache(maxsize=32)
def _check(frozen: str, rules: Rules) -> CheckResult:
    protocol = Protocol.from_frozen(frozen)
    found = Findings(protocol)
    try:
        family = family_of(protocol)
    except CredenceError as error:
        family = None
        found.error(("family",), str(error))
    if family and (problems := list(family.problems(protocol))):
        family = None  # Its other methods rely on there being none.
        for problem in problems:
            found.error(problem.path, problem.message)

    operands.inspect(protocol, found)
    if rows.inspect(protocol, found):
        # What then goes wrong in the empty cell would only draw the eye away from the row.
        return found.report(people=0, cells=0)
    walks = explore(protocol, found)
    piping.inspect(walks, family.priors(protocol) if family else {}, found)
    leaks.inspect(protocol, found)
    spelling.inspect(protocol, found)
    if family and not family.reads_every_answer:
        measures.inspect(protocol, family, walks, found)
    advice.inspect(protocol, rules, found)
    return found.report(people=len(walks), cells=len({walk.cell for walk in walks}))
