"""The extra weight on good news, beyond what any rule that is blind to valence would give.

A rise in a base rate is good news for a positive event and bad news for a negative one. So the estimate compares
positive with negative events among trials that have the same three numbers: x, b~ and b.

    logit E[y] = valence_bias · g e + f(x, b~, b) + c · valence + a_i e

f is flexible, and stands for every blind rule at once. The valence term takes up first answers that drift back to
what people usually say of such events. a_i is a person's own weight on evidence, shrunk toward zero. It is fitted by
quasi-likelihood (Papke and Wooldridge, 1996), so y needs no particular distribution.

Events are a sample, as people are. The variance is a jackknife over events, plus clustering by person, less the part
that both count (Cameron, Gelbach and Miller, 2011).
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.core.results import NotEstimable
from analysis.stats.linear import t_test

from .measures import PERCENTAGES, complete_trials
from .scales import expit, log_odds, proportion

FEWEST_EVENTS, FEWEST_PEOPLE, FEWEST_TRIALS = 3, 5, 120
"""The events are of each valence. The trials are about three for each term of f."""
# The variance of people's weights over the dispersion of their answers, as in Powell's data. It affects power alone.
WEIGHT_VARIANCE = 1.5
KNOTS = (-2, -0.7, -0.2, 0, 0.2, 0.7, 2)
"""How far people put themselves from the average person, in log odds. Between these, a rule may change linearly."""
MOST_STEPS, TOLERANCE = 12, 2e-3
# A term of f may rest on one event alone. This ridge lets that event be left out, and shrinks nothing else.
RIDGE = 1e-7


@dataclass(frozen=True)
class ValenceBias:
    test: dict[str, Any]
    """The fields of an Estimate."""
    by_event: pd.DataFrame
    """Each event's `valence`, its own `estimate`, and the `share` that it has in the overall one."""


def valence_bias(trials: pd.DataFrame) -> ValenceBias:
    """From a trials table in percent. Raises NotEstimable where the design can't tell a bias from a blind rule."""
    trials = complete_trials(trials)
    (person, _), (event, events) = pd.factorize(trials["participant"]), pd.factorize(trials["event"], sort=True)
    rate, estimate, before, after = (trials[name].to_numpy(float) for name in PERCENTAGES)
    positive, evidence = (trials["valence"] == "positive").to_numpy(), log_odds(rate) - log_odds(estimate)
    _require_enough(person, event, positive, evidence)
    # g e = (e ± |e|) / 2, and f holds e.
    tested = np.where(positive, 0.5, -0.5) * np.abs(evidence)
    terms = np.column_stack([tested, _without_repeats([positive, *_blind_terms(before, estimate, rate)])])
    x, y = _linearised(terms, proportion(after), evidence, person)

    information = x.T @ x + RIDGE * np.eye(x.shape[1])
    inverse = np.linalg.inv(information)
    coefficients, influence = inverse @ (y @ x), x @ inverse[0]
    if inverse[0, 0] * information[0, 0] > 1e4:
        raise NotEstimable(
            "valence_confounded",
            "In these data the numbers alone settle whether news is good, so a bias can't be told from a blind rule.",
        )
    residuals, bias = y - x @ coefficients, float(coefficients[0])
    own = np.bincount(event, influence**2) / inverse[0, 0]
    kind = np.bincount(event, positive) > 0
    by_event = pd.DataFrame(
        {
            "valence": np.where(kind, "positive", "negative"),
            "estimate": bias + np.bincount(event, influence * residuals) / np.where(own > 0, own, np.nan),
            "share": own,
        },
        events,
    )
    if np.abs(residuals).max() < 1e-4:
        note = "constant_column: A rule that is blind to valence gives every answer, so there is nothing to test."
        return ValenceBias({"estimate": round(bias, 3) + 0.0, "note": note}, by_event)
    moves = _without_each_event(x, residuals, information, event)
    return ValenceBias(t_test(bias, *_error(moves, kind, influence * residuals, person)), by_event)


def _require_enough(person: np.ndarray, event: np.ndarray, positive: np.ndarray, evidence: np.ndarray) -> None:
    if not len(person):
        raise NotEstimable("no_complete_trials", "No trial has all three answers.")
    if not evidence.any():
        raise NotEstimable("no_evidence", "Every base rate was estimated exactly, so there was no news.")
    kinds = [len(np.unique(event[(positive == each) & (evidence != 0)])) for each in (False, True)]
    if obstacle := too_few_events(*kinds):
        raise obstacle
    if (people := person.max() + 1) < FEWEST_PEOPLE or len(person) < FEWEST_TRIALS:
        raise NotEstimable(
            "too_few_people",
            f"The test needs {FEWEST_PEOPLE} people and {FEWEST_TRIALS} complete trials, "
            f"and there are {people:,} and {len(person):,}.",
        )


def too_few_events(negative: int, positive: int) -> NotEstimable | None:
    if min(negative, positive) >= FEWEST_EVENTS:
        return None
    counts = f"The test needs {FEWEST_EVENTS} events of each valence, and there are {negative} negative and {positive}"
    if min(negative, positive):
        why = "With so few, a bias can't be told from events that merely differ in how much weight people give them."
        return NotEstimable("too_few_events", f"{counts} positive. {why}")
    why = (
        "With one valence, good news always points the same way, so a bias can't be told from a habit of moving "
        "down more readily than up, or up more readily than down."
    )
    return NotEstimable("one_valence", f"{counts} positive. {why}")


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


def _without_repeats(terms: list[np.ndarray]) -> np.ndarray:
    """An orthogonal basis for the terms. Many repeat each other, and would leave the last digits to rounding."""
    table = np.column_stack(terms)
    sizes, axes = np.linalg.eigh(table.T @ table)
    kept = sizes > 1e-10 * sizes[-1]
    return table @ (axes[:, kept] * np.sqrt(len(table) / sizes[kept]))


def _linearised(
    terms: np.ndarray, y: np.ndarray, evidence: np.ndarray, person: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares problem that the fit ends on, with people's own weights taken out."""
    by_person = sparse.csr_array((np.ones(len(y)), (person, np.arange(len(y)))))
    logit, ridge, earlier = log_odds(10 + 80 * y), RIDGE * np.eye(terms.shape[1]), np.inf
    for step in range(MOST_STEPS):
        mean = expit(logit)
        root = np.sqrt(mean * (1 - mean))
        x, target, slope = terms * root[:, None], root * logit + (y - mean) / root, root * evidence
        sizes, person_x, person_y = by_person @ slope**2, (by_person * slope) @ x, by_person @ (slope * target)
        shrunk = 1 / (sizes + 1 / WEIGHT_VARIANCE)
        information = x.T @ x - (person_x.T * shrunk) @ person_x + ridge
        coefficients = np.linalg.solve(information, target @ x - (shrunk * person_y) @ person_x)
        weights = shrunk * (person_y - person_x @ coefficients)
        logit = (terms @ coefficients + weights[person] * evidence).clip(-6, 6)
        if abs(coefficients[0] - earlier) < TOLERANCE and step > 1:
            break
        earlier = coefficients[0]
    taken = slope * ((1 - (1 + WEIGHT_VARIANCE * sizes) ** -0.5) / np.maximum(sizes, 1e-12))[person]
    return x - taken[:, None] * person_x[person], target - taken * person_y[person]


def _without_each_event(x: np.ndarray, residuals: np.ndarray, information: np.ndarray, event: np.ndarray) -> np.ndarray:
    """How far the estimate moves when each event is left out."""
    moves = []
    for rows in np.split(np.argsort(event, kind="stable"), np.cumsum(np.bincount(event))[:-1]):
        own = x[rows]
        moves.append(np.linalg.solve(information - own.T @ own, residuals[rows] @ own)[0])
    return np.array(moves)


def _error(moves: np.ndarray, positive: np.ndarray, by_trial: np.ndarray, person: np.ndarray) -> tuple[float, float]:
    """The standard error, and Satterthwaite's degrees of freedom from the two groups of events and the people."""
    events, people = len(moves), person.max() + 1
    squares = np.square(moves - moves.mean()) * (events - 1) / events
    by_person = np.square(np.bincount(person, by_trial)).sum() * people / (people - 1)
    variance = max(squares.sum() + by_person - by_trial @ by_trial, squares.sum(), by_person)
    parts = [(squares[kind].sum(), kind.sum() - 1) for kind in (positive, ~positive)]
    parts.append((variance - squares.sum(), people - 1))
    df = variance**2 / sum(part**2 / count for part, count in parts)
    return variance**0.5, min(df, events - 1, people - 1)
