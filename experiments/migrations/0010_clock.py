from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0009_nothing_due"),
    ]

    operations = [
        migrations.AddField(
            model_name="participant",
            name="clock",
            field=models.JSONField(
                help_text="When the latest timed screen was first sent, and its reloads.", null=True
            ),
        ),
    ]
