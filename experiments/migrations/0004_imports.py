from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def list_earlier_imports(apps: Any, schema_editor: Any) -> None:
    """Imports took turns and their people were never deleted, so the audit log's counts divide them up in order."""
    Import, Participant = apps.get_model("experiments", "Import"), apps.get_model("experiments", "Participant")
    logged = apps.get_model("experiments", "AuditEntry").objects.filter(action="responses.imported").order_by("pk")
    for study in set(logged.values_list("study", flat=True)):
        people = Participant.objects.filter(study=study, kind="imported").exclude(import_key="").order_by("pk")
        keys = list(people.values_list("pk", flat=True))
        for number, entry in enumerate(logged.filter(study=study), start=1):
            own, keys = keys[: entry.details["people"]], keys[entry.details["people"] :]
            if own:
                Import.objects.create(
                    study_id=study,
                    number=number,
                    people=len(own),
                    first_participant=own[0],
                    last_participant=own[-1],
                    by_id=entry.by_id,
                    at=entry.at,
                )


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0003_prolific_records"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="by_api",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="upload",
            name="is_small",
            field=models.BooleanField(default=False, help_text="Quicker to work on at once than in a job."),
        ),
        migrations.AddField(
            model_name="upload",
            name="job",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="experiments.job"
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="outcome",
            field=models.TextField(
                blank=True, default="", help_text="Kept from the job, which the whole team can read."
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="outline",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="upload",
            name="sealed",
            field=models.BinaryField(default=b"", help_text="The file as sent, encrypted, until a job has read it."),
        ),
        migrations.AlterField(
            model_name="upload",
            name="column_map",
            field=models.TextField(),
        ),
        migrations.AlterField(
            model_name="upload",
            name="compressed",
            field=models.BinaryField(help_text="Its table, without the identifying columns."),
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("filename", models.CharField(blank=True, max_length=255)),
                ("people", models.PositiveIntegerField()),
                ("first_participant", models.BigIntegerField()),
                ("last_participant", models.BigIntegerField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="imports", to="experiments.study"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "number"), name="one_import_per_number")],
            },
        ),
        migrations.RunPython(list_earlier_imports, migrations.RunPython.noop),
    ]
