import zlib
from datetime import timedelta

import pytest
from django.core import serializers
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from experiments.datasets.importing import plan_import, read_map
from experiments.imports import uploads
from experiments.jobs import runner
from experiments.models import Job, Upload
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle
from tests import qualtrics
from tests.downloads import download

START = "/admin/studies/risks/data/import/"
SENT = qualtrics.people(4)


def upload(panel, data, start=START):
    return panel.post(start, {"file": SimpleUploadedFile("f.csv", data)}, follow=True)


def submit(panel, page, changes=(), **more):
    """As a browser would send the page's form, with the fields of these labels changed."""
    changes = dict(changes)
    sent = {field.html_name: changes.pop(field.label, field.value()) or "" for field in page.context["form"]}
    assert not changes
    return panel.post(page.request["PATH_INFO"], sent | {"seen": page.context.get("seen") or ""} | more, follow=True)


def first_person(preview):
    return {(each["name"], each["item"]): each["answers"][0] for each in preview.context["plan"]["columns"]}


def confirm(panel, page):
    return panel.post(page.request["PATH_INFO"], {"seen": page.context["seen"]}, follow=True)


def test_a_qualtrics_download_goes_from_upload_to_people(panel, study):
    page = upload(panel, data := qualtrics.download(SENT, "zip", numeric=True))
    held = zlib.decompress(Upload.objects.get().compressed).decode() + serializers.serialize(
        "json", Upload.objects.all()
    )
    assert "R_000" in held and not [secret for secret in qualtrics.SECRETS if secret in held]

    page = submit(panel, page, {"question_order": "FL_24_DO"}, part="columns")
    page = submit(panel, page, qualtrics.ORDERS)
    assert "Import 4 people" in page.text and "previews, tests or spam: row 4" in page.text
    address = page.request["PATH_INFO"]
    column_map = read_map(panel.get(address.replace("preview", "map")).content)
    assert "have changed" in panel.post(address, {"seen": "another map"}, follow=True).text
    assert not study.participants.exists()

    assert "Imported 4 people" in confirm(panel, page).text
    assert list(study.participants.order_by("pk").values_list("values", flat=True)) == SENT
    assert study.participants.filter(cell="question_order=own_first").count() == 2
    assert not Upload.objects.exists() and not Job.objects.exists()
    assert not plan_import(study, data, "f.zip", column_map).people


def test_powells_file_takes_three_choices(panel, study, shared):
    page = upload(panel, (shared / "data" / "powell-2022-responses.csv").read_bytes())
    assert "1_P1 … 20_P1 (20 columns)" in page.text
    names = {"risk_before": "P1", "base_rate_estimate": "B1", "risk_after": "S2"}
    page = submit(panel, page, {f"{name}, per event": f"{{item}}_{tag}" for name, tag in names.items()}, part="columns")
    page = submit(panel, page)
    assert page.context["plan"]["standing"] == {"included": 186, "excluded (failed_attention_check)": 11}
    assert first_person(page)["risk_after", "car_break_in"] == "30"


def test_a_long_table_with_its_own_names_and_proportions(panel, study):
    page = upload(panel, b"who,what,risk_before,base_rate_estimate,post\n1,stroke,10,20,0.3\n1,cancer,5,6,0.07")
    layout = {"part": "layout", "layout-id": "who", "layout-item": "what"}
    page = panel.post(page.request["PATH_INFO"], layout, follow=True)
    page = submit(panel, page, {"risk_after, per event": "post"}, part="columns")
    assert "as proportions are" in submit(panel, page).text
    shown = first_person(submit(panel, page, {"They are": "100"}))
    assert (shown["risk_after", "stroke"], shown["risk_after", "cancer"]) == ("30", "7")


def test_a_measure_must_be_matched_or_declared_unasked_before_going_on(panel, study):
    page = upload(panel, b"id,event,risk_before,risk_after\n1,stroke,10,30\n1,cancer,5,7")
    page = submit(panel, page, part="columns")
    assert list(page.context["form"].errors) == ["base_rate_estimate"]
    address = page.request["PATH_INFO"]
    submit(panel, page, {"base_rate_estimate, per event": "(not asked)"}, part="columns")
    shown = first_person(submit(panel, submit(panel, panel.get(address), part="columns")))
    assert shown["risk_after", "stroke"] == "30" and ("base_rate_estimate", "stroke") not in shown


def test_a_column_can_be_chosen_for_each_event_and_none_is_left_undecided(panel, study):
    page = upload(panel, download([("a", "First"), ("b", "Second"), ("c", "Third")], [10, 20, 30]))
    choices = dict.fromkeys(["risk_before, per event", "risk_after, per event"], "(one by one)")
    page = submit(panel, page, choices | {"base_rate_estimate, per event": "(not asked)"}, part="columns")
    assert len(submit(panel, page).context["form"].errors) == 40
    places = page.context["form"].places
    stroke = [name for name, place in places.items() if place.key == "stroke"]
    sent = dict.fromkeys(places, "(nothing)")
    assert "chosen more than once" in submit(panel, page, **sent | dict.fromkeys(stroke, "a")).text
    page = submit(panel, page, **sent | dict(zip(stroke, "ca", strict=True)))
    assert first_person(page) == {("risk_before", "stroke"): "30", ("risk_after", "stroke"): "10"}
    assert "Having a stroke" in page.text and "Third" in page.text


def test_a_tie_is_not_suggested_and_a_prediction_cannot_be_left_out(panel, owner):
    protocol = lifecycle.create_study(built_in("mock-trial-3"), "trial", by=owner).protocol
    certainty = protocol.asked["certainty_defense"].question.label
    page = upload(panel, download([("Q1", certainty), ("Q2", certainty)], [1, 2]), START.replace("risks", "trial"))
    assert not {"Q1", "Q2"} & {field.value() for field in page.context["form"]}
    assert "predicted_affect" in submit(panel, page, part="columns").context["form"].errors


def test_an_upload_is_its_senders_alone_and_a_job_deletes_it(panel, study, signed_in, admin_user):
    address = upload(panel, qualtrics.download(SENT)).request["PATH_INFO"]
    assert signed_in(admin_user).get(address).status_code == 404
    assert runner.claim("default") is None
    assert study.jobs.get().due_at == Upload.objects.get().expires_at < timezone.now() + uploads.LIFETIME
    Upload.objects.update(expires_at=(past := timezone.now() - timedelta(seconds=1)))
    Job.objects.update(due_at=past)
    assert panel.get(address).status_code == 404
    runner.perform(runner.claim("default"), lambda *_: None)
    assert not Upload.objects.exists()


@pytest.mark.parametrize(("data", "message"), [(b"a,b\n", "no rows below"), (b"PK\3\4", "not a readable")])
def test_an_unreadable_file_is_named_and_not_kept(panel, study, data, message):
    assert message in upload(panel, data).text
    assert not Upload.objects.exists()
