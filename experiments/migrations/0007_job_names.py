from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

NAMES = {
    "experiments.recruiting.debriefs:send": "send_debriefs",
    "experiments.recruiting.decisions:send": "send_decisions",
    "experiments.recruiting.syncing:sync": "read_submissions",
    "experiments.recruiting.paying:pay": "pay_bonuses",
    "experiments.datasets.importing.uploads.expire": "expire_upload",
    "experiments.datasets.importing.tasks:read": "import_read",
    "experiments.datasets.importing.tasks:preview": "import_preview",
    "experiments.datasets.importing.tasks:confirm": "import_confirm",
    "experiments.datasets.importing.tasks:whole": "import_whole",
    "experiments.datasets.importing.tasks:undo": "import_undo",
    "analysis.storage.jobs:run": "analysis",
    "analysis.storage.jobs:refresh": "refresh_results",
    "analysis.storage.plans:simulate": "power_simulation",
    "analysis.storage.plans:check": "artefact_check",
    "analysis.archive.keeping:run": "archive",
}


def name_jobs(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Jobs were stored under their function's path, which changes whenever the code moves."""
    for path, name in NAMES.items():
        apps.get_model("experiments", "Job").objects.filter(kind=path).update(kind=name)


class Migration(migrations.Migration):
    dependencies = [("experiments", "0006_first_account_and_job_roles")]
    operations = [migrations.RunPython(name_jobs)]
