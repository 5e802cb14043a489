from typing import Any

from django.db import migrations, models


def give_roles(apps: Any, editor: Any) -> None:
    """Reading from Prolific, updating results and deleting uploads are Credence's own, and get none."""
    own = ["experiments.recruiting.syncing:sync", "analysis.storage.jobs:refresh"]
    own.append("experiments.datasets.importing.uploads.expire")
    jobs = apps.get_model("experiments", "Job").objects.exclude(kind__in=own)
    jobs.update(role="editor")
    jobs.filter(kind__startswith="experiments.recruiting.").update(role="owner")


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0005_place_changes"),
    ]

    operations = [
        migrations.CreateModel(
            name="FirstAccountLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="role",
            field=models.CharField(
                blank=True, db_default="", help_text="Who may cancel it. Empty for nobody.", max_length=10
            ),
        ),
        migrations.RunPython(give_roles, migrations.RunPython.noop),
    ]
