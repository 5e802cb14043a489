"""What the planning commands share."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from django.core.management.base import CommandParser

from analysis.power.settings import Setting
from experiments.management.base import CredenceCommand
from experiments.protocol.typed_effects import split_effects


class PlanningCommand(CredenceCommand):
    requires_system_checks: list[str] = []  # They load the whole web site, which this doesn't use.
    settings: Iterable[Setting]

    def add_arguments(self, parser: CommandParser) -> None:
        for each in self.settings:
            default = "" if each.default is None else f" Default: {each.default}."
            parser.add_argument(flag(each.name), metavar="X", help=f"{each.label}. {each.help}{default}")
        parser.add_argument(
            "--effect", action="append", metavar="NAME=VALUE", help="Assume this of the simulated people. Repeatable."
        )
        parser.add_argument("--json", action="store_true", help="Print everything as JSON.")

    def handle(self, *args: Any, **options: Any) -> None:
        given = {each.name: options[each.name] for each in self.settings if options[each.name] is not None}
        if options["effect"]:
            given["effects"] = split_effects(options["effect"])
        plan = self.plan(given, options)
        self.stdout.write(json.dumps(plan, indent=2) if options["json"] else "\n".join(self.lines(plan)))

    def plan(self, given: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def lines(self, plan: dict[str, Any]) -> Iterator[str]:
        raise NotImplementedError


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def with_interval(rate: dict[str, float]) -> str:
    return f"{rate['rate']:6.1%} [{rate['lower']:.1%}, {rate['upper']:.1%}]"


def method_of(plan: dict[str, Any]) -> str:
    settings = plan["settings"]
    assumed = ", ".join(f"{name}={value}" for name, value in settings["effects"].items() if value is not None)
    method = f"{plan['method']} {settings['runs']:,} runs each, with 95% Monte Carlo intervals."
    return f"{method}\nAssumed: {assumed}." if assumed else method
