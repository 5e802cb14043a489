"""The extra weight on good news, beyond what any rule that is blind to valence would give.

A rise in a base rate is good news for a positive event and bad news for a negative one. So the estimate compares
positive with negative events among trials that have the same three numbers: x, b~ and b.

    logit E[y] = valence_bias · g e + f(x, b~, b) + c · valence + a_i e

f is flexible, and stands for every blind rule at once. The valence term takes up first answers that drift back to
what people usually say of such events. a_i is a person's own weight on evidence, shrunk toward zero. It is fitted by
quasi-likelihood (Papke and Wooldridge, 1996), so y needs no particular distribution.

Where one valence is lacking, neutral events take its place as the measure of f. Events are a sample, as people are.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.results import NotEstimable

from .coefficients import Coefficients, Solution
from .columns import VALENCES
from .measures import has_estimates, usable_trials
from .scales import log_odds
from .updates import FEWEST_EVENTS, Updates

FEWEST_TRIALS = 120
"""About three for each term of f."""
KNOTS = (-2, -0.7, -0.2, 0, 0.2, 0.7, 2)
"""How far people put themselves from the average person, in log odds. Between these, a rule may change linearly."""
NO_ESTIMATE = (
    "no_base_rate_estimate",
    "The data hold no estimate of the base rate, so it isn't known what was news to people. Someone with reason to "
    "think themselves safer than average rightly ignores a high base rate, and looks just like an optimist.",
)


@dataclass(frozen=True)
class ValenceBias:
    test: dict[str, Any]
    """The fields of an Estimate."""
    by_event: pd.DataFrame
    """Each event's `valence`, its own `estimate`, and the `share` that it has in the overall one."""
    compared: tuple[str, ...]
    """The two valences."""


def valence_bias(trials: pd.DataFrame) -> ValenceBias:
    """From a trials table in percent. Raises NotEstimable where the design can't tell a bias from a blind rule."""
    if not has_estimates(trials) and len(usable_trials(trials)):
        raise NotEstimable(*NO_ESTIMATE)
    return _overall(Updates.of(usable_trials(trials)))


def apparent_bias(trials: pd.DataFrame) -> ValenceBias:
    """The same with x in place of b~. No blind rule of x and b gives it, but knowing one's own case can."""
    return _overall(Updates.of(usable_trials(trials.assign(base_rate_estimate=np.nan))))


def _overall(updates: Updates) -> ValenceBias:
    found = _solve(updates, None)
    by_event = {"valence": np.array(VALENCES)[updates.kinds], "estimate": found.own_values, "share": found.shares}
    compared = compared_valences(*updates.counts)
    return ValenceBias(found.coefficients.contrast([1]), pd.DataFrame(by_event, updates.events), compared)


def bias_of(updates: Updates, covariate: np.ndarray | None = None) -> Coefficients:
    """The bias and, with a covariate, its slope. All of f has a slope too, since blind rules may also change."""
    return _solve(updates, covariate).coefficients


def _solve(updates: Updates, covariate: np.ndarray | None) -> Solution:
    updates.require_news()
    if obstacle := too_few_events(*updates.counts):
        raise obstacle
    compared = compared_valences(*updates.counts)
    kept = np.isin(np.array(VALENCES)[updates.kinds], compared)[updates.event]
    updates, covariate = updates[kept], None if covariate is None else covariate[kept]
    updates.require_people(FEWEST_TRIALS * (1 if covariate is None else 2))
    sign, evidence, before = updates.signs, updates.evidence, updates.before
    others = [sign, *_blind_terms(before, before if updates.estimate is None else updates.estimate, updates.rate)]
    if "neutral" in compared or updates.estimate is None:
        others.append(sign * evidence)  # One kind of event may get more weight than the other, whatever the news.
    if updates.estimate is None:
        others += [sign * log_odds(before) ** power for power in (1, 2, 3)]
    # g e = (e ± |e|) / 2, and f holds e.
    found = updates.solve(sign / 2 * np.abs(evidence), others, covariate, evidence)
    if found.is_confounded:
        raise NotEstimable(
            "valence_confounded",
            "In these data the numbers alone settle whether news is good, so a bias can't be told from a blind rule.",
        )
    return found


def compared_valences(negative: int, positive: int, neutral: int = 0) -> tuple[str, ...]:
    """The first two that have enough events."""
    counts = zip(VALENCES, (negative, positive, neutral), strict=True)
    return tuple(valence for valence, count in counts if count >= FEWEST_EVENTS)[:2]


def too_few_events(negative: int, positive: int, neutral: int = 0) -> NotEstimable | None:
    if len(compared_valences(negative, positive, neutral)) == 2:
        return None
    counts = f"The test needs {FEWEST_EVENTS} events of each valence, and there are {negative} negative and {positive}"
    counts += f" positive. The {neutral} neutral ones don't make up for that." if neutral else " positive."
    if np.count_nonzero([negative, positive, neutral]) > 1:
        why = "With so few, a bias can't be told from events that merely differ in how much weight people give them."
        return NotEstimable("too_few_events", f"{counts} {why}")
    why = (
        "With one valence, good news always points the same way, so a bias can't be told from a habit of moving "
        "down more readily than up, or up more readily than down."
    )
    return NotEstimable("one_valence", f"{counts} {why}")


def _blind_terms(before: np.ndarray, estimate: np.ndarray, rate: np.ndarray) -> list[np.ndarray]:
    """f: a cubic surface, with corners and steps wherever two of the three numbers are equal."""
    x, guess, b = log_odds(before), log_odds(estimate), log_odds(rate)
    evidence, to_rate, from_average = b - guess, b - x, x - guess
    surface: dict[tuple[int, ...], np.ndarray] = {(): np.ones(len(x))}
    scaled = [(each - each.mean()) / 2 for each in (x, guess, b)]
    for degree in (1, 2, 3):
        for powers in combinations_with_replacement(range(3), degree):
            surface[powers] = surface[powers[:-1]] * scaled[powers[-1]]
    # People who differ from the average may follow another rule, and valence decides which way they differ.
    zones = [np.interp(from_average, KNOTS, peak) for peak in np.eye(len(KNOTS))]
    news = (1, evidence, np.abs(evidence), np.sign(evidence))
    corners = [np.abs(to_rate), np.sign(to_rate), np.abs(from_average), log_odds(before + rate - estimate)]
    return [*surface.values(), *corners, *(zone * each for zone in zones for each in news)]
