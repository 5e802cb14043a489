from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def lapse_promises(apps: Any, schema_editor: Any) -> None:
    """Nobody can earn a bonus once their run has ended."""
    promised = apps.get_model("experiments", "Bonus").objects.filter(state="promised")
    promised.exclude(participant__ending="", participant__erased=False).update(state="lapsed")


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0002_rejected_form"),
    ]

    operations = [
        migrations.CreateModel(
            name="ReturnRequest",
            fields=[
                (
                    "identity",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="return_request",
                        serialize=False,
                        to="experiments.identity",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="debriefing",
            name="is_certain",
            field=models.BooleanField(default=True, help_text="False until Prolific confirms the message."),
        ),
        migrations.AddField(
            model_name="listing",
            name="allowed_minutes",
            field=models.PositiveIntegerField(help_text="After this, Prolific times a submission out.", null=True),
        ),
        migrations.AddField(
            model_name="listing",
            name="known_until",
            field=models.DateTimeField(help_text="A file that tells of anything later is a newer one.", null=True),
        ),
        migrations.AddField(
            model_name="listing",
            name="projects",
            field=models.JSONField(default=list, help_text="Those that the token reaches, with their workspaces."),
        ),
        migrations.AlterField(
            model_name="bonus",
            name="state",
            field=models.CharField(
                choices=[
                    ("promised", "Promised"),
                    ("lapsed", "Lapsed"),
                    ("owed", "Owed"),
                    ("sending", "Sending"),
                    ("unknown", "Unknown"),
                    ("paid", "Paid"),
                    ("written_off", "Written Off"),
                ],
                default="promised",
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="listing",
            name="drafting_at",
            field=models.DateTimeField(help_text="Set until a request for the draft has a clear answer.", null=True),
        ),
        migrations.RunPython(lapse_promises, migrations.RunPython.noop),
    ]
