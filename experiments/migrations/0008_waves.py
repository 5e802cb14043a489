import datetime

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0007_job_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="participant",
            name="person_key",
            field=models.CharField(blank=True, help_text="The same, of an ID that outlasts one survey.", max_length=64),
        ),
        migrations.AddField(
            model_name="study",
            name="delay",
            field=models.DurationField(
                default=datetime.timedelta, help_text="From finishing the earlier wave to starting this one."
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="follows",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="followers",
                to="experiments.study",
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="exclusion_reason",
            field=models.TextField(blank=True, help_text="The exclusion rules that apply to the person."),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                condition=models.Q(("person_key", ""), _negated=True),
                fields=["study", "person_key"],
                name="imported_by_person",
            ),
        ),
    ]
