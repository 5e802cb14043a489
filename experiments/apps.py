from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = "experiments"
    job_functions = {
        "send_debriefs": "experiments.recruiting.debriefs:send",
        "send_decisions": "experiments.recruiting.decisions:send",
        "read_submissions": "experiments.recruiting.syncing:sync",
        "pay_bonuses": "experiments.recruiting.paying:pay",
        "expire_upload": "experiments.datasets.importing.uploads:expire",
        "import_read": "experiments.datasets.importing.tasks:read",
        "import_preview": "experiments.datasets.importing.tasks:preview",
        "import_confirm": "experiments.datasets.importing.tasks:confirm",
        "import_whole": "experiments.datasets.importing.tasks:whole",
        "import_undo": "experiments.datasets.importing.tasks:undo",
    }
