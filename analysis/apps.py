from django.apps import AppConfig

from analysis.core.family import ANALYSES
from experiments import families


class AnalysisConfig(AppConfig):
    name = "analysis"
    job_functions = {
        "analysis": "analysis.results.jobs:run",
        "refresh_results": "analysis.results.jobs:refresh",
        "power_simulation": "analysis.results.power_jobs:simulate",
        "artefact_check": "analysis.results.power_jobs:check",
        "archive": "analysis.archive.store:run",
    }

    def ready(self) -> None:
        from analysis.archive import store
        from analysis.results.lookup import forget
        from experiments.participation.erasure import answers_erased

        for name, analysis in ANALYSES.items():
            families.register(name, analysis.family)
        answers_erased.connect(forget)
        answers_erased.connect(store.forget)
