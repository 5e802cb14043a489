"""The slow stage: fits the three models, and reports them."""

from functools import partial

import pandas as pd

from analysis.core.dataset import Context, Dataset, part_of
from analysis.core.results import Estimate, Finding, Results, Section

from ..columns import PERSON_ESTIMATES
from ..conditions import Conditions
from ..measures import NO_ESTIMATES, has_estimates, trial_measures, usable_trials
from .design import Design
from .estimates import PARAMETERS, TRAITS, Fits, model_estimates, person_estimates
from .sampling import fit_each
from .sections import CONSERVATISM, OPTIMISM, sections
from .sensitivity import sensitivity


def fit_models(data: Dataset, context: Context) -> Results:
    if not has_estimates(data.trials) and len(usable_trials(data.trials)):
        terms = {"conservatism.alpha": PARAMETERS["alpha"], "optimism.beta": PARAMETERS["beta"]}
        missing = [Estimate(term, label, note=NO_ESTIMATES) for term, label in terms.items()]
        finding = Finding("Powell's models are not fitted.", missing[0].explanation)
        return Results(missing, sections=[Section("Models", [finding])])
    fits, files = Fits(Design.of(trial_measures(data.trials))), {}
    share = 0.3 if context.options.get("sensitivity") else 1
    for posterior in fit_each(fits.design, fits.possible, context.seed, part_of(context.progress, 0, share)):
        fits.posteriors[posterior.model] = posterior
        posterior.by_trial  # noqa: B018  Computed now, while the later models are still sampling.
        about = {"model": posterior.model, "data": "simulated" if data.simulated else "real", "data_hash": data.hash}
        files[f"posterior-{posterior.model}.nc"] = posterior.to_netcdf(**about, seed=context.seed)
    pooled = Conditions(data).pooling_note()
    own = person_estimates(fits)
    traits = data.included.set_index("participant").reindex(columns=list(TRAITS))
    people = own.join(traits.apply(partial(pd.to_numeric, errors="coerce")).astype(float))
    estimates = model_estimates(fits, people)
    results = Results(
        estimates,
        own.rename_axis("participant").reset_index(),
        [column for column in PERSON_ESTIMATES if column.name in own],
        sections=sections(fits, {each.term: each for each in estimates}, people, data.trials, context.seed),
        files=files,
    )
    if (data.trials["valence"] == "neutral").any() and not (fits.design.trials["valence"] == "neutral").any():
        results.sections[0].blocks.append(
            "Powell's models know only good and bad news, so they leave out neutral events."
        )
    for section in (each for each in results.sections if each.title in (CONSERVATISM, OPTIMISM)):
        section.blocks[:0] = pooled
    if context.options.get("sensitivity"):
        results += sensitivity(data, fits, context.seed, part_of(context.progress, share, 1))
    return results
