from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from analysis.management.power_command import PlanningCommand, flag, method_of, with_interval
from analysis.power.settings import ANALYTIC, ITEMS_HELP, RUNS, SEED, SIZES_HELP
from analysis.power.sizes import Simulation, analytic_power
from experiments.errors import CredenceError
from experiments.jobs.terminal import terminal_progress
from experiments.protocol.loader import load_protocol


class Command(PlanningCommand):
    help = "Gives the sample size that a protocol needs and its cost, by formula or by simulation. Needs no database."
    settings = (*ANALYTIC, RUNS, SEED)

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("protocol", help="A built-in name, such as mock-trial-2, or a file.")
        parser.add_argument("--simulate", action="store_true", help="Simulate the study, for a power curve.")
        parser.add_argument("--sizes", metavar="N,N", help=SIZES_HELP)
        parser.add_argument("--items", metavar="N,N", help=ITEMS_HELP)
        super().add_arguments(parser)

    def plan(self, given: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
        protocol = load_protocol(options["protocol"])
        if not options["simulate"]:
            if stray := [name for name in ("sizes", "items", "effect", "runs", "seed") if options[name] is not None]:
                raise CredenceError(f"{flag(stray[0])} needs --simulate.")
            return analytic_power(protocol, **given)
        if "effect_size" in given:
            raise CredenceError("--effect-size is for the formula. With --simulate, use --effect NAME=VALUE.")
        simulation = Simulation.of(protocol, options["sizes"], items=options["items"], **given)
        with terminal_progress(self.stderr) as progress:
            return simulation.run(progress)

    def lines(self, plan: dict[str, Any]) -> Iterator[str]:
        yield from _curves(plan) if "hypotheses" in plan else _formula(plan)
        yield f"\n{plan['advice']}"
        if cost := plan["cost"]:
            yield "Pay {rewards} + bonuses {bonuses} + fees {fees} = {total} {currency}.".format(**cost)
            yield f"Expect {cost['starters']:,} people to start."


def _formula(plan: dict[str, Any]) -> Iterator[str]:
    settings, groups = plan["settings"], f" ({plan['groups']} × {plan['n_per_group']:,})" if plan["groups"] > 1 else ""
    yield f"{plan['description']}."
    yield (
        f"For {plan['effect_measure']} = {plan['effect_size']:g}, alpha {settings['alpha']:g} and power "
        f"{settings['power']:g}, include {plan['n_required']:,} people{groups}."
    )
    if plan["n_as_in_paper"] != plan["n_required"]:
        yield f"Counted as Melnikoff and Strohminger count it: {plan['n_as_in_paper']:,}."
    for noun in ("events", "items"):
        for row in plan[f"by_{noun}"]:
            needs = f"{row['n_required']:,} people" if row["n_required"] else "no number of people is enough"
            yield f"  With {row[f'n_{noun}']} {noun}: {needs}"
    for row in plan["across_cells"]:
        yield f"  {row['label']}: {row['power']:.0%} power at that size; needs {row['n_required']:,}"


def _curves(plan: dict[str, Any]) -> Iterator[str]:
    yield method_of(plan)
    for each in plan["hypotheses"]:
        needs = f"{each['n_required']:,}" if each["n_required"] else "more than the largest size"
        enough = each["n_required"] == plan["sizes"][0]["included"]
        yield f"\n{each['label']}: needs {'at most ' if enough else ''}{needs}"
        yield f"{'Included':>10}{'Places':>8}{'Cost':>12}   Power"
        for cost, point in zip(plan["sizes"], each["curve"], strict=True):
            yield f"{cost['included']:10,}{cost['places']:8,}{cost['total']:>12}  {with_interval(point)}"
    for row in plan["by_items"]:
        needs = f"{row['n_required']:,} people" if row["n_required"] else "more people than the largest size"
        enough = row["n_required"] == row["hypotheses"][0]["curve"][0]["n"]
        yield f"\nWith {row['n_items']} items: needs {'at most ' if enough else ''}{needs}"
        for each in row["hypotheses"]:
            yield f"  {each['label']}: " + ", ".join(
                f"{point['rate']:.0%} at {point['n']:,}" for point in each["curve"]
            )
