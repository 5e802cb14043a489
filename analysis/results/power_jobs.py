"""Power simulations and artefact checks as jobs. Web workers read this module, so pandas is imported only on use."""

from typing import Any

from analysis.census import Census
from analysis.core.pooling import Scope
from analysis.power.settings import PRIORS
from experiments import jobs
from experiments.exports.tables import snapshot
from experiments.models import Job, Study

SIMULATION = jobs.Kind("Power by simulation", "power_simulation", jobs.LOW_PRIORITY, attempts=2)
ARTEFACT_CHECK = jobs.Kind("Artefact check", "artefact_check", jobs.LOW_PRIORITY, attempts=2)


def start_simulation(study: Study, given: dict[str, Any], *, by: Any) -> Job:
    from analysis.power.sizes import Simulation

    return jobs.enqueue(SIMULATION, study, by=by, **Simulation.of(study.protocol, **given).arguments)


def start_check(study: Study, given: dict[str, Any], *, by: Any) -> Job:
    from analysis.power.artefact import ArtefactCheck

    given = dict(given)
    priors = PRIORS.read(given.pop("priors", None))
    arguments = ArtefactCheck.of(study.protocol, **given).arguments
    if priors != "simulated":  # Versions are pooled, since first estimates are percentages in all of them.
        Census.take(study, Scope(priors, pool=True)).check()
    return jobs.enqueue(ARTEFACT_CHECK, study, by=by, priors=priors, **arguments)


def simulate(study: Study, progress: jobs.Progress, **arguments: Any) -> dict[str, Any]:
    from analysis.power.sizes import Simulation

    return Simulation.of(study.protocol, **arguments).run(progress)


def check(study: Study, progress: jobs.Progress, priors: str, **arguments: Any) -> dict[str, Any]:
    from analysis.power.artefact import ArtefactCheck

    from .stored_dataset import load_dataset

    ready, data = ArtefactCheck.of(study.protocol, **arguments), None
    if priors != "simulated":
        with snapshot():
            data, _ = load_dataset(Census.take(study, Scope(priors, pool=True)))
    return ready.run(data, progress)
