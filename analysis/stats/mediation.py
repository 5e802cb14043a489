"""The indirect effect of a treatment through a mediator, with a bootstrap interval."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .linear import Regression, least_squares

RESAMPLES = 5000
DRAWS_AT_ONCE = 100_000


def indirect_effect(
    treatment: np.ndarray,
    mediator: np.ndarray,
    outcome: np.ndarray,
    covariates: Mapping[str, np.ndarray],
    person: np.ndarray,
    seed: int,
) -> dict[str, Any]:
    """a × b, from mediator ~ a treatment + covariates and outcome ~ b mediator + treatment + covariates.

    The interval is the middle 95% of resamples of whole people, and `se` is their standard deviation.
    """
    full = least_squares(outcome, {"treatment": treatment, "mediator": mediator, **covariates})
    rows = full.regression.rows
    a = least_squares(np.where(rows, mediator, np.nan), {"treatment": treatment, **covariates})
    estimate = a.contrast({"treatment": 1})["estimate"] * full.contrast({"mediator": 1})["estimate"]
    if full.covariance is None:
        return {"estimate": estimate, "note": full.note}
    # The effect doesn't depend on the units of the covariates or the mediator, and rounding errors would.
    held = Regression.of(np.where(rows, outcome, np.nan), covariates).x * rows.sum() ** 0.5
    scores = (mediator[rows] - mediator[rows].mean()) / mediator[rows].std()
    table = np.column_stack([held, treatment[rows], scores, outcome[rows]])
    products = _resampled_products(table, person[rows], np.random.default_rng(seed))
    sizes = np.linalg.eigvalsh(products[:, :-1, :-1])
    products = products[sizes[:, 0] > 1e-10 * sizes[:, -1]]
    if len(products) < 0.95 * RESAMPLES:
        return {"estimate": estimate, "note": "too_few_people: Too many resamples can't be fitted to give an interval."}
    effects = _last_slope(products[:, :-1, :-1]) * _last_slope(products)
    lower, upper = np.quantile(effects, [0.025, 0.975]).tolist()
    return {"estimate": estimate, "se": float(effects.std(ddof=1)), "lower": lower, "upper": upper}


def _resampled_products(table: np.ndarray, person: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each resample's cross-products, which are all that a regression needs."""
    _, person = np.unique(person, return_inverse=True)
    people, width = person.max() + 1, table.shape[1]
    own = np.zeros((people, width * width))
    np.add.at(own, person, np.einsum("ni,nj->nij", table, table).reshape(len(table), -1))
    batch, sums = max(DRAWS_AT_ONCE // people, 1), []
    for done in range(0, RESAMPLES, batch):
        drawn = rng.integers(people, size=(min(batch, RESAMPLES - done), people))
        sums.append(np.array([np.bincount(each, minlength=people) for each in drawn], float) @ own)
    return np.concatenate(sums).reshape(RESAMPLES, width, width)


def _last_slope(products: np.ndarray) -> np.ndarray:
    """Regresses the last column on the others, and gives the coefficient of the one before it."""
    return np.linalg.solve(products[:, :-1, :-1], products[:, :-1, -1:])[:, -1, 0]
