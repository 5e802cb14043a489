"""Which role accuses and which defends. Every update is signed by it, so it is declared and never guessed."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from experiments.errors import CredenceError
from experiments.protocol.errors import Problem
from experiments.protocol.schema import Protocol

ROLE, SIDE = "role", "role_side"
CIVIL, CRIMINAL = ("plaintiff", "defendant"), ("prosecution", "defense")
USUAL_SIDES = {role: sign for pair in (CIVIL, CRIMINAL) for role, sign in zip(pair, (1, -1), strict=True)}
SIDE_NAMES = {"accusing": 1, "defending": -1}
DECLARED = ("accusing_role", "defending_role")
"""The protocol's variables that name the two roles."""
USUAL = f"{' and '.join(CIVIL)}, or {' and '.join(CRIMINAL)}"


def both_roles(protocol: Protocol) -> tuple[Any, ...]:
    """The accusing role and the defending one, even if nobody gets one of them. Empty if the protocol doesn't say."""
    if protocol.variables.keys() & DECLARED:
        return tuple(protocol.constants.get(name) for name in DECLARED)
    return next((pair for pair in (CIVIL, CRIMINAL) if set(protocol.factors.get(ROLE, ())) <= set(pair)), ())


def assigned_sides(protocol: Protocol) -> dict[str, int]:
    """1 or −1 for each role that people can be given, the accusing one first."""
    sides = zip(both_roles(protocol), (1, -1), strict=True)
    return {str(role): sign for role, sign in sides if role in protocol.factors[ROLE]}


def role_problems(protocol: Protocol) -> Iterator[Problem]:
    levels, roles = protocol.factors.get(ROLE, []), both_roles(protocol)
    if not 1 <= len(levels) <= 2:
        yield Problem(("factors",), f"the mock-trial analysis needs a factor `{ROLE}` with one or two levels")
    elif not roles or None in roles:
        yield Problem(
            ("variables",) if roles else ("factors", ROLE),
            f"the mock-trial analysis must know which side each role is on. Add two shared values (`variables`): "
            f"`{DECLARED[0]}` names the role that gains when the belief that you ask for is high, and `{DECLARED[1]}` "
            f"names the other. The roles {USUAL}, need neither",
        )
    elif roles[0] == roles[1]:
        yield Problem(("variables", DECLARED[1]), f"`{DECLARED[0]}` and `{DECLARED[1]}` must name different roles")
    elif unknown := [level for level in levels if level not in roles]:
        yield Problem(
            ("variables", DECLARED[0]),
            f"the role {unknown[0]} is on neither side: `{DECLARED[0]}` is {roles[0]}, `{DECLARED[1]}` is {roles[1]}",
        )


def sides_in(trials: pd.DataFrame) -> dict[str, int]:
    """As `assigned_sides`, from a table that has no protocol."""
    if SIDE not in trials:
        roles = set(trials[ROLE].dropna())
        if not (roles <= set(CIVIL) or roles <= set(CRIMINAL)):
            raise CredenceError(f"Roles must be {USUAL}. For others, add a column {SIDE}: accusing or defending.")
        return {role: sign for role, sign in USUAL_SIDES.items() if role in roles}
    pairs = trials.loc[trials[ROLE].notna(), [ROLE, SIDE]].drop_duplicates()
    if not (trials[SIDE].dropna().isin(SIDE_NAMES).all() and pairs[SIDE].notna().all()):
        raise CredenceError(f"{SIDE} must be accusing or defending.")
    if not (pairs[ROLE].is_unique and pairs[SIDE].is_unique):
        raise CredenceError(f"Each role must have one {SIDE}, and each side one role.")
    return {role: SIDE_NAMES[side] for role, side in pairs.sort_values(SIDE, key=lambda each: each.astype(str)).values}


def with_sides(trials: pd.DataFrame, sides: Mapping[str, int]) -> pd.DataFrame:
    """The table with `role_side` filled in. One that it already gives must agree."""
    names = {sign: name for name, sign in SIDE_NAMES.items()}
    side = trials[ROLE].astype(object).map({role: names[sign] for role, sign in sides.items()})
    if SIDE in trials and (differs := trials[SIDE].notna() & (trials[SIDE].astype(object) != side)).any():
        role, given = trials.loc[differs, [ROLE, SIDE]].iloc[0]
        raise CredenceError(
            f"The data have {role} as the {given} role, but the protocol doesn't. Check its `{DECLARED[0]}` and "
            f"`{DECLARED[1]}`, or analyse one version at a time."
        )
    return trials.assign(**{SIDE: side})
