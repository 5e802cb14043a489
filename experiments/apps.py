from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = "experiments"
    job_functions = {
        "send_debriefs": "experiments.recruiting.debriefs:send",
        "send_decisions": "experiments.recruiting.decisions:send",
        "read_submissions": "experiments.recruiting.sync_job:sync",
        "pay_bonuses": "experiments.recruiting.payment_job:pay",
        "expire_upload": "experiments.imports.uploads:expire",
        "import_read": "experiments.datasets.import_jobs:read",
        "import_preview": "experiments.datasets.import_jobs:preview",
        "import_confirm": "experiments.datasets.import_jobs:confirm",
        "import_whole": "experiments.datasets.import_jobs:whole",
        "import_undo": "experiments.datasets.import_jobs:undo_import",
    }

    def ready(self) -> None:
        from .participation.rulings import pass_on
        from .recruiting.submissions import standing_changed

        standing_changed.connect(pass_on)
