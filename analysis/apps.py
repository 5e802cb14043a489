from django.apps import AppConfig

from experiments import families

from .core.registry import ANALYSES


class AnalysisConfig(AppConfig):
    name = "analysis"
    job_functions = {
        "analysis": "analysis.storage.jobs:run",
        "refresh_results": "analysis.storage.jobs:refresh",
        "power_simulation": "analysis.storage.plans:simulate",
        "artefact_check": "analysis.storage.plans:check",
        "archive": "analysis.archive.keeping:run",
    }

    def ready(self) -> None:
        from experiments.participation.erasure import answers_erased

        from .archive import keeping
        from .storage.results import forget

        for name, analysis in ANALYSES.items():
            families.register(name, analysis.family)
        answers_erased.connect(forget)
        answers_erased.connect(keeping.forget)
