"""A model's draws, and what is computed from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .density import pointwise
from .design import MODELS, Design
from .libraries import arviz

MAX_R_HAT, MIN_ESS = 1.01, 1000
# Trials × draws at a time: small enough to stay in the processor's cache, whatever the size of the study.
CHUNK = 250_000


@dataclass(frozen=True)
class Posterior:
    design: Design
    model: str
    values: np.ndarray
    """By chain, draw and parameter, in the order that `density` describes."""
    statistics: dict[str, np.ndarray]

    @cached_property
    def population(self) -> dict[str, np.ndarray]:
        """Draws by chain."""
        names = ["precision", *(name for effect in MODELS[self.model] for name in (effect, f"{effect}_sd"))]
        return {name: self.values[..., index] for index, name in enumerate(names)}

    @cached_property
    def personal(self) -> dict[str, np.ndarray]:
        """Draws by chain, draw and person."""
        effects, values = MODELS[self.model], self.values[..., len(self.population) :]
        return dict(zip(effects, np.split(values, len(effects), axis=-1), strict=True)) if effects else {}

    @property
    def n_draws(self) -> int:
        return self.values[..., 0].size

    def summary(self, name: str) -> dict[str, Any]:
        """A population parameter's mean, SD and central 95% interval."""
        return {key: float(value) for key, value in _summary(self.population[name]).items()}

    def people(self, effect: str) -> pd.DataFrame:
        """The same for each person's alpha or beta, in order of name."""
        return pd.DataFrame(_summary(self.personal[effect]), self.design.people).sort_index()

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """Rank-normalised split R-hat and bulk ESS of every parameter (Vehtari et al., 2021)."""
        chains = (self.values[..., index].astype(float) for index in range(self.values.shape[-1]))
        return pd.DataFrame([(arviz.rhat(each), arviz.ess(each)) for each in chains], columns=["r_hat", "ess"])

    @property
    def divergences(self) -> int:
        return int(self.statistics["diverging"].sum())

    @property
    def mixed(self) -> bool:
        return bool(((self.diagnostics["r_hat"] <= MAX_R_HAT) & (self.diagnostics["ess"] > MIN_ESS)).all())

    @property
    def converged(self) -> bool:
        return not self.divergences and self.mixed

    @cached_property
    def by_trial(self) -> pd.DataFrame:
        """Each trial's mean `prediction` in percent, and `elpd` and `pareto_k` by PSIS-LOO (Vehtari et al., 2017)."""
        design, k = self.design, self.population["precision"].ravel().astype(float)
        weights = {name: draws.reshape(len(k), -1).T.copy() for name, draws in self.personal.items()}
        parts, step = [], max(1, CHUNK // len(k))
        for start in range(0, len(design.person), step):
            rows = slice(start, start + step)
            who = design.person[rows]
            alpha = weights["alpha"][who] if weights else np.ones(len(k))
            eta = design.prior[rows, None] + alpha * design.evidence[rows, None]
            if "beta" in weights:
                eta += weights["beta"][who] * design.good_evidence[rows, None]
            log_likelihood, mu = pointwise(eta, k, design.log_y[rows], design.log_not_y[rows])
            parts.append(np.column_stack([100 * mu, *_leave_one_out(log_likelihood)]))
        return pd.DataFrame(np.concatenate(parts), columns=["prediction", "elpd", "pareto_k"])

    def to_netcdf(self, **attributes: Any) -> bytes:
        """What `arviz.from_netcdf` opens."""
        dims = ("chain", "draw")
        coords = {name: np.arange(size) for name, size in zip(dims, self.values.shape, strict=False)}
        posterior = xr.Dataset({name: (dims, draws) for name, draws in self.population.items()}, coords, attributes)
        for effect, draws in self.personal.items():
            people = {"participant": self.design.people.to_numpy(object)}
            posterior[f"participant_{effect}"] = xr.DataArray(draws, coords | people, (*dims, "participant"))
        statistics = xr.Dataset({name: (dims, values) for name, values in self.statistics.items()}, coords)
        groups = xr.DataTree.from_dict({"posterior": posterior, "sample_stats": statistics})
        return bytes(groups.to_netcdf(engine="h5netcdf"))


def _summary(draws: np.ndarray) -> dict[str, np.ndarray]:
    draws = draws.reshape(-1, *draws.shape[2:])
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0).astype(float)
    mean, sd = draws.mean(axis=0, dtype=float), draws.std(axis=0, dtype=float, ddof=1)
    return {"estimate": mean, "se": sd, "lower": lower, "upper": upper}


def _leave_one_out(log_likelihood: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Sorted, because ArviZ sorts each row again, and does that sooner when there is nothing to move.
    raw = np.sort(-log_likelihood)
    with np.errstate(all="ignore"):  # A tail that can't be fitted shows as an infinite Pareto k.
        smoothed, pareto_k = arviz.psislw(raw, normalize=False)
    # Smoothing changes at most the last fifth of a row, so each ratio before the last quarter is 1.
    highest, unchanged = raw[:, -1:], raw.shape[1] * 3 // 4
    weighted = unchanged + np.exp(smoothed[:, unchanged:] - raw[:, unchanged:]).sum(axis=1)
    weights = np.exp(smoothed - highest).sum(axis=1)
    return np.log(weighted / weights) - highest[:, 0], pareto_k
