"""Checking what a researcher assumes of simulated people."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from experiments.errors import CredenceError

USUAL_LIMITS = (-10, 10)
CONDUCT = ("drop_out", "failed_checks")
"""The settings that every simulated person takes."""


def check_limits(effects: Mapping[str, Any], limits: Mapping[str, tuple[float, float]]) -> None:
    for name, value in effects.items():
        low, high = limits.get(name, USUAL_LIMITS)
        if not isinstance(value, int | float) or not low <= value <= high:
            raise CredenceError(f"{name} must be a number from {low:g} to {high:g}.")


def respondent_settings(population: Any, settings: Mapping[str, Any], studies: str) -> dict[str, Any]:
    """A respondent's own settings, and its `population`, which is of this dataclass and takes all the others."""
    conduct = {name: settings[name] for name in CONDUCT if name in settings}
    effects = {name: value for name, value in settings.items() if name not in conduct}
    known = [field.name for field in fields(population)]
    if unknown := sorted(effects.keys() - known):
        raise CredenceError(f"{studies} have no effect {unknown[0]}. They have: {', '.join(known)}.")
    return conduct | {"population": population(**effects)}
