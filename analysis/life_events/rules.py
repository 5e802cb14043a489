"""The simple rule that best describes each person's second answers."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from .population import ANSWERS
from .scales import expit, is_good_news, log_odds, signs_of

KEEPS, COPIES, BAYES, UNRELATED = "keeps the first answer", "copies the base rate", "Bayes' rule", "unrelated answers"
WEIGHS, TOWARD, ADDS = "Bayes' rule with another weight", "moves toward the base rate", "adds the error in points"
OPTIMIST, PESSIMIST = "optimist", "pessimist"

FEWEST_TRIALS = 6
WEIGHTS = np.linspace(0, 2, 41)
# In deviance: about the BIC's price for a parameter with 20 trials. Answers are far from normal, so a weight that
# follows valence must pay more before anyone is called an optimist or a pessimist.
PARAMETER, VALENCE = 3, 12
ROUNDING = 0.01**2
"""A mean squared error that is put down to rounding, so that two near-perfect fits tie."""


def best_rules(trials: pd.DataFrame) -> pd.Series:
    """By person, from complete trials. Each rule is fitted by least squares on the arcsine scale."""
    person, people = pd.factorize(trials["participant"])
    b, guess, x, y = (trials[name].to_numpy(float)[:, None] for name in ("base_rate", *ANSWERS))
    by_person = sparse.csr_array((np.ones(len(y)), (person, np.arange(len(y)))), (len(people), len(y)))
    counts, answers, evidence = np.bincount(person), _arcsine(y), log_odds(b) - log_odds(guess)
    sign = signs_of(trials["valence"])[:, None]
    good, neutral = is_good_news(sign, b, guess), sign == 0
    names: list[np.ndarray] = []
    scores: list[np.ndarray] = []

    def add(name: str | np.ndarray, errors: list[np.ndarray], price: float) -> None:
        """`errors` has a table for each set of trials that gets a weight of its own: a row per person."""
        squares = sum(each.min(axis=1) for each in errors)
        names.append(np.broadcast_to(name, len(people)))
        scores.append(counts * np.log(squares / counts + ROUNDING) + price)

    def errors_of(predicted: np.ndarray) -> Callable[..., np.ndarray]:
        squares = np.square(answers - _arcsine(predicted))
        return lambda among=True: by_person @ (squares * among)

    for name, predicted in {KEEPS: x, COPIES: b, BAYES: 100 * expit(log_odds(x) + evidence)}.items():
        add(name, [errors_of(predicted)()], 0)
    add(UNRELATED, [errors_of(50 * WEIGHTS[None])()], PARAMETER)
    weighted = {
        WEIGHS: (100 * expit(log_odds(x) + WEIGHTS * evidence), evidence > 0),
        TOWARD: (x + WEIGHTS / 2 * (b - x), b > x),
        ADDS: (x + WEIGHTS * (b - guess), evidence > 0),
    }
    for name, (predicted, upward) in weighted.items():
        errors = errors_of(predicted)
        add(name, [errors()], PARAMETER)
        add(name, [errors(upward), errors(~upward)], 2 * PARAMETER)
        on_good, on_bad = errors(good), errors(~good & ~neutral)
        outlook = np.where(on_good.argmin(axis=1) > on_bad.argmin(axis=1), OPTIMIST, PESSIMIST)
        if neutral.any():
            add(outlook, [on_good, on_bad, errors(neutral)], 2 * PARAMETER + VALENCE)
        else:
            add(outlook, [on_good, on_bad], PARAMETER + VALENCE)
    best = np.array(names)[np.argmin(scores, axis=0), np.arange(len(people))]
    return pd.Series(best, people, "str").where(counts >= FEWEST_TRIALS)


def _arcsine(percent: np.ndarray) -> np.ndarray:
    """Answers vary less near 0 and 100, and about equally on this scale."""
    return np.arcsin(np.sqrt(percent.clip(0, 100) / 100))
