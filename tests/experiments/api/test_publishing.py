"""A study's life without the admin: through the API, and with the `publish` command."""

from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile as Upload
from django.core.management import CommandError, call_command

from experiments.authoring import revisions
from experiments.authoring.drafts import draft_of, working_protocol
from experiments.models import Study
from experiments.protocol.loader import LIBRARY, as_document, as_yaml, built_in, validate

STUDIES = "/api/v1/studies/"


def post(api, address, **body):
    return api.post(STUDIES + address, body, content_type="application/json")


def lasting(study, minutes):
    return validate(as_document(study.protocol) | {"minutes": minutes})


def test_a_study_is_created_opened_paused_and_closed(api, owner):
    created = post(api, "", slug="mine", protocol="life-events", places=40)
    study = Study.objects.get()
    assert (created.status_code, created.json()["state"], study.places) == (201, "draft", 40)
    assert "/s/mine/?PROLIFIC_PID=" in created.json()["link"]
    assert created.json()["completion_codes"]["completed"] == study.codes.get(ending="completed").code
    assert study.memberships.get(user=owner).role == "owner"
    assert post(api, "mine/pause/").status_code == post(api, "mine/open/", dry_run=True).status_code == 400
    states = [post(api, f"mine/{each}/").json()["state"] for each in ("open", "open", "pause", "close", "close")]
    assert states == ["open", "open", "paused", "closed", "closed"]
    assert study.audit_log.filter(action="study.state_changed", by=owner).count() == 3


def test_a_protocol_is_sent_as_files_as_text_or_as_an_object(api):
    protocol = built_in("life-events")
    file, table = (Upload(name, (LIBRARY / name).read_bytes()) for name in ("life-events.yaml", "life-events.csv"))
    api.post(STUDIES, {"slug": "files", "protocol": file, "materials": table})
    post(api, "", slug="text", protocol=as_yaml(protocol))
    post(api, "", slug="object", protocol=api.get(STUDIES + "files/versions/1/").json()["protocol"])
    assert [study.protocol.hash for study in Study.objects.all()] == [protocol.hash] * 3


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ({"slug": "fruit"}, "is taken"),
        ({"protocol": "pyproject.toml"}, "no built-in protocol"),
        ({"protocol": "format: 1\nminutes: soon"}, "line 2"),
        ({"protocol": [1]}, "format: 1"),
        ({"place": 5}, "No such field"),
    ],
)
def test_a_bad_study_is_refused_with_the_cause(api, survey, body, why):
    assert why in post(api, "", **{"slug": "new", "protocol": "life-events"} | body).json()["error"]["message"]
    assert Study.objects.count() == 1


@pytest.mark.parametrize(
    "protocol",
    ["[" * 5000 + "]" * 5000, "[" * 900 + "]" * 900, '"title: \\ud800"', '"\\ud800"', '{"title": "\\ud800"}', "5"],
)
def test_malformed_json_is_refused(api, protocol):
    body = f'{{"slug": "new", "protocol": {protocol}}}'
    assert api.post(STUDIES, body, content_type="application/json").status_code == 400


def test_publishing_is_safe_to_repeat_and_refuses_errors_in_an_open_study(api, study):
    sent = [post(api, "risks/versions/", protocol=as_yaml(lasting(study, 9))) for _ in range(2)]
    assert [(each.status_code, each.json()["number"]) for each in sent] == [(201, 2), (200, 2)]
    document = as_document(study.protocol)
    document["flow"][0]["text"] = "You are {{ age }}."
    assert post(api, "risks/versions/", protocol=document).status_code == 400
    assert study.versions.count() == 2


def test_a_colleagues_draft_is_discarded_only_when_asked(api, study, owner):
    revisions.save(study, lasting(study, 30), 0, by=owner)
    text = as_yaml(lasting(study, 9))
    assert post(api, "risks/versions/", protocol=text).json()["error"]["code"] == "unpublished_changes"
    assert post(api, "risks/versions/", protocol=text, discard_draft=True).status_code == 201
    study.refresh_from_db()
    assert working_protocol(study).minutes == 9
    revisions.undo(study, draft_of(study).revision)
    assert working_protocol(study).minutes == 30


def test_the_command_publishes_a_file(study, owner, tmp_path):
    def publish(*options):
        call_command("publish", "risks", str(tmp_path / "p.yaml"), *options, stdout=(out := StringIO()))
        return out.getvalue()

    (tmp_path / "p.yaml").write_text(as_yaml(lasting(study, 9)))
    revisions.save(study, lasting(study, 30), 0, by=owner)
    with pytest.raises(CommandError, match="--discard-draft"):
        publish()
    assert "Published version 2" in publish("--discard-draft")
    assert "Nothing to publish" in publish()
    assert Study.objects.get().protocol.minutes == 9


def test_the_reference_lists_both_conflicts(client, owner):
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    meaning = dict(client.get("/admin/api/").context["errors"])["409"]
    assert "pooled" in meaning and "unpublished changes" in meaning
