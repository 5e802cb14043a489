"""The slow stage: fits the three models, and reports them."""

from functools import partial

import pandas as pd

from analysis.core.dataset import Context, Dataset, part_of
from analysis.core.results import Results

from ..columns import PERSON_ESTIMATES
from .design import Design
from .estimates import TRAITS, Fits, model_estimates, person_estimates
from .sampling import fit_each
from .sections import sections
from .sensitivity import sensitivity


def fit_models(data: Dataset, context: Context) -> Results:
    fits, files = Fits(Design.of(data.trials)), {}
    share = 0.3 if context.options.get("sensitivity") else 1
    for posterior in fit_each(fits.design, fits.possible, context.seed, part_of(context.progress, 0, share)):
        fits.posteriors[posterior.model] = posterior
        posterior.by_trial  # noqa: B018  Computed now, while the later models are still sampling.
        about = {"model": posterior.model, "data": "simulated" if data.simulated else "real", "data_hash": data.hash}
        files[f"posterior-{posterior.model}.nc"] = posterior.to_netcdf(**about, seed=context.seed)
    own = person_estimates(fits)
    traits = data.included.set_index("participant").reindex(columns=list(TRAITS))
    people = own.join(traits.apply(partial(pd.to_numeric, errors="coerce")).astype(float))
    estimates = model_estimates(fits, people)
    results = Results(
        estimates,
        own.rename_axis("participant").reset_index(),
        [column for column in PERSON_ESTIMATES if column.name in own],
        sections=sections(fits, {each.term: each for each in estimates}, people, context.seed),
        files=files,
    )
    if context.options.get("sensitivity"):
        results += sensitivity(data, fits, context.seed, part_of(context.progress, share, 1))
    return results
