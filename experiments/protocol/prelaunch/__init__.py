"""The pre-launch check: faults that a valid protocol can still have. Errors block opening; warnings don't."""

from functools import lru_cache
from random import Random

from experiments.errors import CredenceError
from experiments.families import family_of
from experiments.protocol.earlier_answers import supposing
from experiments.protocol.schema import Protocol

from . import advice, languages, leaks, measures, media, operands, piping, rows, samples, spelling, stakes, waves
from .explorer import explore
from .findings import CheckResult, Finding, Findings
from .rules import Rules

__all__ = ["CheckResult", "Finding", "Rules", "check"]


def check(
    protocol: Protocol,
    rules: Rules | None = None,
    earlier: list[list[Protocol]] | None = None,
    is_launched: bool = False,
) -> CheckResult:
    """The same protocol always gets the same report. `earlier` are the versions of each wave that its study follows."""
    texts = tuple(tuple(version.frozen for version in wave) for wave in earlier or ())
    known = None if earlier is None and protocol.earlier_names else texts
    return _check(
        protocol.frozen, rules or Rules(), known, is_launched and not protocol.media and "![" in protocol.frozen
    )


@lru_cache(maxsize=32)
def _check(frozen: str, rules: Rules, texts: tuple[tuple[str, ...], ...] | None, is_launched: bool) -> CheckResult:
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

    languages.inspect(protocol, found)
    media.inspect(protocol, found, is_launched)
    earlier = None if texts is None else [list(map(Protocol.from_frozen, wave)) for wave in texts]
    if not waves.inspect(protocol, earlier, found):
        return found.report(people=0, cells=0)
    protocol = supposing(protocol, [current for current, *_ in earlier or ()], {}, Random(0))
    operands.inspect(protocol, found)
    if rows.inspect(protocol, found):
        # What then goes wrong in the empty cell would only draw the eye away from the row.
        return found.report(people=0, cells=0)
    stakes.inspect(protocol, found)
    walks = explore(protocol, found)
    piping.inspect(walks, family.priors(protocol) if family else {}, found)
    leaks.inspect(protocol, found)
    samples.inspect(protocol, found)
    spelling.inspect(protocol, found)
    if family and not family.reads_every_answer:
        measures.inspect(protocol, family, walks, found)
    for problem in family.untestable(protocol) if family else ():
        found.error(problem.path, problem.message)
    advice.inspect(protocol, rules, found)
    return found.report(people=len(walks), cells=len({walk.cell for walk in walks}))
