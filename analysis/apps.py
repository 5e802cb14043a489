from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"
    job_functions = {
        "analysis": "analysis.results.computation:run",
        "refresh_results": "analysis.results.computation:refresh",
        "power_simulation": "analysis.results.power_jobs:simulate",
        "artefact_check": "analysis.results.power_jobs:check",
        "archive": "analysis.archive.store:run",
    }

    def ready(self) -> None:
        from analysis.results.store import forget
        from experiments.participation.erasure import answers_erased

        answers_erased.connect(forget)
