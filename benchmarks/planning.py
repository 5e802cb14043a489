"""Times power curves, and checks the two things that they rest on.

./dev benchmark planning                       8 sizes × 50 and × 500 runs, for built-in and crossed designs
python benchmarks/planning.py formula          simulated against analytic power
python benchmarks/planning.py designs          the same in general designs, with and without an effect
python benchmarks/planning.py fit [STUDIES]    the approximate fit against MCMC, on simulated studies
"""

import sys
from itertools import cycle, islice

import numpy as np

from analysis.life_events.planner import LifeEventPlanner
from analysis.life_events.population import Population
from analysis.mock_trial import population as mock
from analysis.power.analytic import Formula, cell_powers, rejection_chance
from analysis.power.sizes import Simulation, analytic_power
from experiments.protocol.loader import built_in, validate

# Each curve runs to about twice the size that the paper's study needs, or that Powell's had.
STEPS = {"mock-trial-1": 240, "mock-trial-2": 75, "mock-trial-3": 75, "mock-trial-4": 100, "life-events": 50}


def measure(scale: float) -> None:
    from benchmarks.harness import timed  # Needs the database, which the checks below do without.

    for name, step in STEPS.items():
        with timed(name):
            Simulation.of(built_in(name), range(step, 9 * step, step), runs=max(20, round(50 * scale))).run()
    with timed("40 items crossed with up to 200 people"):
        Simulation.of(crossed(40), range(25, 201, 25), runs=max(20, round(50 * scale))).run()


def crossed(items: int, predictor: str = "frame", question: dict | None = None, **more):
    """Each person meets half of the stories in each frame, and each story is met in both."""
    rating = question or {"type": "scale", "min": 1, "max": 7}
    screen = {"screen": "rate", "questions": [{"name": "rating", "label": "How much?", **rating}]}
    rows = [{"story": f"s{n}", "half": n % 2, "mood": ["sad", "happy"][n // 2 % 2]} for n in range(items)]
    document = {"format": 1, "title": "Stories", "minutes": 5, "consent": {"text": "Hello."}}
    document |= {"factors": {"rotation": [0, 1], "group": ["a", "b"]}, "materials": {"stories": rows}}
    document |= {"scores": {"frame": {"formula": '"gain" if story.half == rotation else "loss"'}}}
    document |= {"flow": [{"loop": "story", "over": "stories", "flow": [screen]}]}
    return validate(document | {"analyses": {"main": {"outcome": "rating", "predictors": [predictor]}}} | more)


def designs(runs: int = 1000) -> None:
    for predictor, d in (("frame", 0.35), ("mood", 0.5), ("group", 0.4)):
        formula = analytic_power(protocol := crossed(24, predictor), effect_size=d)
        found = [
            Simulation.of(protocol, [formula["n_required"]], {"d": each}, runs=runs, exclusion_rate=0).run()
            for each in (d, 0)
        ]
        power, null = ("{rate:.3f} [{lower:.3f}, {upper:.3f}]".format(**f["hypotheses"][0]["curve"][0]) for f in found)
        print(
            f"{predictor}, d = {d}, {formula['n_required']} people: analytic {formula['power_achieved']:.3f},", end=" "
        )
        print(f"simulated {power}, with no effect {null}", flush=True)


class PooledCells(Formula):
    """The analysis pools the variance over cells. The paper's formula doesn't."""

    def power(self, n, effect, alpha):
        return rejection_chance(effect**2 * n, self.groups * (n - 1), alpha)


def formula() -> None:
    def compare(protocol, size: int, expected: dict[str, float]) -> None:
        found = Simulation.of(protocol, [size], runs=2000, exclusion_rate=0).run()["hypotheses"]
        for each in (each for each in found if each["name"] in expected):
            simulated = "{rate:.3f} [{lower:.3f}, {upper:.3f}]".format(**each["curve"][0])
            print(f"{each['name']} at {size}: analytic {expected[each['name']]:.3f}, simulated {simulated}", flush=True)

    def realised_d(planner) -> float:
        """After rounding and scale limits."""
        population = mock.Population(**{each.name: each.default for each in planner.effects})
        trials = mock.simulate_trials(planner.design, 1_000_000, population, seed=1)
        errors = trials["observed_affect"] - trials["predicted_affect"]
        return errors.mean() / errors.std()

    plain = crossed(4, "group", flow=crossed(4).loops["story"].model_dump(exclude_defaults=True)["flow"], scores={})
    compare(plain, 352, {"main": Simulation.of(plain).planner.formula.power(176, 0.3, 0.05)})
    d = realised_d(Simulation.of(built_in("mock-trial-2")).planner)
    compare(built_in("mock-trial-2"), 30, {"ape": rejection_chance(d**2 * 30, 29, 0.05)})
    planner = Simulation.of(built_in("mock-trial-1")).planner
    print(f"Study 1 has d = {(d := realised_d(planner)):.3f}")
    for size in (1080, 2208):
        powers = cell_powers(PooledCells("paired", "", 12), size / 12, d, 0.05)
        compare(planner.protocol, size, {f"cells.{name}": power for name, power in powers.items()})


def fit(studies: int) -> None:
    from analysis.life_events.fitting import sampling
    from analysis.life_events.fitting.approximate import CENTRES, approximate_fit
    from analysis.life_events.fitting.design import Design

    planner, rng, rows = LifeEventPlanner(built_in("life-events")), np.random.default_rng(1), []
    populations = (Population(), Population(alpha=1, alpha_sd=0, beta=0, beta_sd=0), Population(beta=0.1, precision=8))
    for people, population in islice(zip(cycle((10, 25, 60, 150)), cycle(populations)), studies):
        design = Design.of(planner.answered(planner.priors(people, population, rng), population, rng))
        full, quick = sampling.fit(design, "optimism"), approximate_fit(design)
        for place, name in enumerate(("alpha", "beta")):
            exact, (lower, upper) = full.summary(name), quick.intervals()[place]
            verdict = int(exact["lower"] > CENTRES[place]) - int(exact["upper"] < CENTRES[place])
            gap, width = abs(quick.means[place] - exact["estimate"]) / exact["se"], exact["upper"] - exact["lower"]
            rows.append((gap, (upper - lower) / width, verdict == quick.directions()[place]))
            print(people, name, "gap {:.2f} SE, width ratio {:.2f}, same decision {}".format(*rows[-1]), flush=True)
    gaps, widths, same = np.transpose(rows)
    print(f"Estimates differ by {np.median(gaps):.2f} SE (median) and {gaps.max():.2f} at most.")
    print(f"Intervals are {widths.min():.2f} to {widths.max():.2f} times as wide (median {np.median(widths):.2f}).")
    print(f"{same.sum():.0f} of {len(same)} decisions are the same.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["formula"]:
            formula()
        case ["designs"]:
            designs()
        case ["fit", *count]:
            fit(int(count[0]) if count else 24)
        case _:
            sys.exit(__doc__)
