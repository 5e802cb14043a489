"""Runs nutpie's No-U-Turn sampler until the convergence checks pass."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
import pyarrow

from analysis.core.dataset import Progress, no_progress

from .density import DRAWS_DONE, log_posterior, to_draw
from .design import MODELS, Design, packed
from .libraries import nutpie
from .posterior import Posterior

CHAINS, TUNING, ATTEMPTS = 4, 300, 4
# Sampling longer stops at this many numbers, which keeps a study of 2,000 people under 2 GB.
MAX_VALUES = 32_000_000
STATISTICS = {"diverging": "diverging", "energy": "energy", "logp": "lp", "n_steps": "n_steps"}


def fit(design: Design, model: str, seed: int = 1) -> Posterior:
    (posterior,) = fit_each(design, [model], seed)
    return posterior


def fit_each(design: Design, models: Sequence[str], seed: int, progress: Progress = no_progress) -> Iterator[Posterior]:
    """Each model's posterior in turn. The later ones go on sampling while the caller works on an earlier one."""
    with ExitStack() as stack:
        runs = [stack.enter_context(_Run(design, model, seed)) for model in models]
        furthest = 0.0

        def report(doing: str) -> None:
            nonlocal furthest  # Sampling longer mustn't move the bar back.
            furthest = max(furthest, sum(run.share_done for run in runs) / len(runs))
            progress(furthest, doing)

        for run in runs:
            yield run.finish(report)


class _Run:
    """One model's chains, which sample in the background."""

    def __init__(self, design: Design, model: str, seed: int) -> None:
        if obstacle := design.obstacle(model):
            raise obstacle
        self.design, self.model, self.seed, self.attempt = design, model, seed, 1
        self.data, self.start = packed(design, model)
        self.draws, self.acceptance = _first_try(len(design.person), len(self.start))
        self.sampler: Any = None

    def __enter__(self) -> "_Run":
        self._begin()
        return self

    def __exit__(self, *error: object) -> None:
        if self.sampler:
            self.sampler.cancel()

    @property
    def share_done(self) -> float:
        return min(1.0, float(self.data[DRAWS_DONE]) / (CHAINS * (TUNING + self.draws)))

    def finish(self, report: Callable[[str], None]) -> Posterior:
        while True:
            posterior = self._collect(report)
            more = min(2 * self.draws, MAX_VALUES // (CHAINS * len(self.start)))
            longer = not posterior.mixed and more > self.draws
            if self.attempt == ATTEMPTS or not (longer or posterior.divergences):
                return posterior
            if posterior.divergences:
                self.acceptance = 1 - (1 - self.acceptance) / 4
            if longer:
                self.draws = more
            self.attempt += 1
            del posterior
            self._begin()

    def _begin(self) -> None:
        self.data[DRAWS_DONE] = 0
        # This class is private, so nutpie's version is pinned. The public `from_pyfunc` enters Python for every
        # gradient, which makes sampling nearly three times slower. PyMC takes no part, despite the name.
        compiled = nutpie.compile_pymc.CompiledPyMCModel(
            compiled_logp_func=log_posterior,
            compiled_expand_func=to_draw,
            initial_point_func=_scattered_around(self.start),
            user_data=self.data,
            n_expanded=len(self.start),
            shape_info=(["draw_values"], None, [self.start.shape]),
            _n_dim=len(self.start),
            _shapes={"draw_values": self.start.shape},
            **dict.fromkeys(["dims", "shared_data", "logp_func", "expand_func", "_coords"]),
        )
        self.sampler = nutpie.sample(
            compiled,
            chains=CHAINS,
            cores=min(CHAINS, os.cpu_count() or 1),
            tune=TUNING,
            draws=self.draws,
            target_accept=self.acceptance,
            seed=int(np.random.default_rng([self.seed, len(MODELS[self.model]), self.attempt]).integers(2**63)),
            progress_bar=False,
            return_raw_trace=True,
            blocking=False,
        )

    def _collect(self, report: Callable[[str], None]) -> Posterior:
        trace = None
        while trace is None:
            report(f"sampling the {self.model} model" + (" again, to pass the checks" if self.attempt > 1 else ""))
            with suppress(TimeoutError):
                trace = self.sampler.wait(timeout=0.5)
        self.sampler = None
        report(f"checking the {self.model} model")
        draws, statistics = trace.get_arrow_trace()
        values = _column(draws, "draw_values").reshape(CHAINS, self.draws, -1)
        kept = {name: _column(statistics, theirs) for theirs, name in STATISTICS.items()}
        return Posterior(self.design, self.model, values, kept)


def _first_try(trials: int, parameters: int) -> tuple[int, float]:
    """Draws per chain, and the acceptance rate that sets the step size."""
    if trials < 1000:  # Posteriors are skewed and draws are cheap, so take smaller steps and more of them.
        return 2000, 0.95
    # Among thousands of parameters, chance alone would put some R-hat of 1,000 draws over the limit.
    return (1000 if parameters < 1000 else 1500), 0.7


def _scattered_around(start: np.ndarray) -> Callable[[int], np.ndarray]:
    """Chains start far apart, or R-hat would show nothing."""
    return lambda seed: start + np.random.default_rng(seed).uniform(-2, 2, len(start))


def _column(chains: list[Any], name: str) -> np.ndarray:
    """After tuning, by chain. Single precision halves memory and files, and is far finer than Monte Carlo error."""
    columns = (pyarrow.array(chain.column(name))[TUNING:] for chain in chains)
    arrays = [(each.flatten() if hasattr(each, "flatten") else each).to_numpy(False) for each in columns]
    return np.array(arrays, np.float32 if arrays[0].dtype == float else None)
