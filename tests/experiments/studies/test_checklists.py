"""A Qualtrics survey in each interface, and the checklist that keeps its study from being opened."""

import io
import json
import socket

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.test import Client

from analysis.archive.restoration import restore
from experiments.admin.audit import sentence
from experiments.authoring import revisions, surveys
from experiments.authoring.drafts import draft_of, working_protocol
from experiments.errors import CredenceError
from experiments.models import ApiToken, Study
from experiments.protocol.loader import as_document, validate
from experiments.studies import checklists, lifecycle

pytestmark = pytest.mark.django_db
PAGE = "/admin/studies/moved/design/checklist/"
API = "/api/v1/studies/moved/"


def choice(number, text, *options, **more):
    payload = {"QuestionID": f"QID{number}", "DataExportTag": f"Q{number}", "QuestionText": text}
    payload |= {"QuestionType": "MC", "Selector": "SAVR", "ChoiceOrder": list(range(1, len(options) + 1))}
    payload["Choices"] = {str(key): {"Display": each} for key, each in enumerate(options, start=1)}
    return {"Element": "SQ", "PrimaryAttribute": f"QID{number}", "Payload": payload | more}


def survey_file():
    script = "Qualtrics.SurveyEngine.addOnload(function() { this.hideNextButton(); });"
    questions = [
        choice(1, "Do you consent to take part?", "I consent", "I do not consent"),
        choice(2, "Do you agree to participate in this study?", "Yes, I agree", "No, I do not agree"),
        choice(3, "Tea or coffee?", "Tea", "Coffee", QuestionJS=script),
        choice(4, 'Like it? <img src="http://127.0.0.1:9/cup.png">', "Yes", "Not much"),
        choice(5, "Sign &lt;b&gt;here \x1b[2J", QuestionType="<script>Draw</script>\x1b[2J"),
    ]
    pages = [
        each
        for question in questions
        for each in ({"Type": "Question", "QuestionID": question["PrimaryAttribute"]}, {"Type": "Page Break"})
    ]
    block = {"Type": "Default", "ID": "BL_1", "Description": "Drinks", "BlockElements": pages[:-1]}
    flow = {"Type": "Root", "Flow": [{"Type": "Block", "ID": "BL_1", "FlowID": "FL_2"}]}
    elements = [{"Element": "BL", "Payload": [block]}, {"Element": "FL", "Payload": flow}, *questions]
    return json.dumps({"SurveyEntry": {"SurveyName": "Drinks", "SurveyLanguage": "EN"}, "SurveyElements": elements})


def upload(name="drinks.qsf", content=None):
    return SimpleUploadedFile(name, (content or survey_file()).encode())


def command(*args, output=None):
    call_command(*map(str, args), stdout=(output := output or io.StringIO()))
    return output.getvalue()


def number_of(study, qid):
    return checklists.markable(study).filter(qid=qid).first().number


def edit(study, change):
    change(document := as_document(working_protocol(study)))
    revisions.save(study, validate(document), draft_of(study).revision)


@pytest.fixture
def moved(owner):
    return surveys.Survey(survey_file().encode()).create_study("moved", by=owner)


@pytest.fixture
def panel(owner):
    client = Client()
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def api(owner):
    return Client(headers={"Authorization": f"Token {ApiToken.issue(owner)}"})


def test_from_file_to_open_study_on_the_terminal(tmp_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("An address was fetched."))
    (file := tmp_path / "drinks.qsf").write_text(survey_file())
    with pytest.raises(CommandError, match="can't be opened yet"):
        command("create_study", file, "--slug", "moved", "--open", output=(output := io.StringIO()))
    assert all(qid in output.getvalue() for qid in ("QID3", "QID4", "QID5")) and "\x1b" not in output.getvalue()
    assert "/s/moved/" in output.getvalue().splitlines()[-1]
    command("simulate", "moved", "-n", 2)
    with pytest.raises(CommandError, match="1 open item"):
        command("checklist", "moved", "--dismiss", "all", "--resolve", "qid3", "--open")
    assert (study := Study.objects.get()).state == "draft"
    assert dict(study.checklist.values_list("qid", "state"))["QID3"] == "resolved"
    command("checklist", "moved", "--consent", "QID1", "--open")
    assert Study.objects.get().state == "open"


def test_a_wrong_item_marks_nothing(moved):
    for wrong, message in (("999", "no item 999"), ("QID77", "QID77"), ("1", "consent question")):
        with pytest.raises(CommandError, match=message):
            command("checklist", "moved", "--resolve", "QID3", "--dismiss", wrong)
    assert not moved.checklist.exclude(state="open")


@pytest.mark.parametrize("form", ["file", "text", "object"])
def test_from_file_to_open_study_in_the_api(api, form):
    sent = {"slug": "moved", "protocol": {"file": upload(), "text": survey_file(), "object": json.loads(survey_file())}}
    sent["protocol"] = sent["protocol"][form]
    reply = api.post("/api/v1/studies/", sent, **({} if form == "file" else {"content_type": "application/json"}))
    listed = reply.json()["checklist"]
    assert reply.status_code == 201 and {"QID3", "QID4", "QID5"} <= {item["qid"] for item in listed["items"]}
    assert "open items" in api.post(f"{API}open/").text
    assert api.post(f"{API}checklist/consent/", {"qid": listed["consent"]["qid"]}).json()["consent"]["confirmed"]
    numbers = [item["number"] for item in api.get(f"{API}checklist/").json()["items"] if item["state"] == "open"]
    assert api.post(f"{API}checklist/", {"numbers": numbers, "state": "dismissed"}).json()["open"] == 0
    assert api.post(f"{API}open/").json()["state"] == "open"
    assert api.post(f"{API}checklist/", {"numbers": numbers, "state": "open"}).status_code == 400


@pytest.mark.parametrize("kind, field", [("qualtrics", "survey"), ("file", "file")])
def test_new_study_leads_to_the_checklist(panel, kind, field):
    sent = {"name": "Drinks", "slug": "moved", "protocol": kind, field: upload()}
    page = panel.post("/admin/new/", sent, follow=True)
    assert page.request["PATH_INFO"] == PAGE and "<script>Draw" not in page.text
    screen = (study := Study.objects.get()).protocol.asked["q3"].screen.name
    assert (link := f"/admin/studies/moved/design/screen/{screen}/") in page.text
    assert "QID3" in panel.get(link).text
    panel.post("/admin/studies/moved/check/", {"hash": study.protocol.hash, "acknowledge": "on"})
    assert Study.objects.get().state == "draft"


def test_a_second_press_of_create_makes_no_second_study(panel):
    for _ in range(2):
        panel.post("/admin/new/", {"name": "Drinks", "protocol": "qualtrics", "survey": upload()})
    assert Study.objects.count() == 1


def test_the_surveys_responses_go_straight_to_the_preview(panel, moved):
    page = panel.post("/admin/studies/moved/data/import/", {"file": upload("drinks.csv", "Q3\nTea\n")})
    assert page.url.endswith("/preview/")


def test_a_damaged_file_creates_nothing(panel):
    sent = {"name": "Drinks", "protocol": "qualtrics", "survey": upload(content=survey_file()[:-9])}
    assert "damaged" in panel.post("/admin/new/", sent).text and not Study.objects.exists()


def test_a_survey_cannot_be_published_past_the_checklist(api, moved):
    assert "only start a new study" in api.post(f"{API}versions/", {"protocol": upload()}).text


def test_a_second_press_or_a_second_editor_changes_no_mark(panel, moved):
    script, picture = number_of(moved, "QID3"), number_of(moved, "QID4")
    for _ in range(2):
        panel.post(PAGE, {"mark": f"resolved:{script}"})
    page = panel.post(PAGE, {"mark": f"dismissed:{script},{picture}"}, follow=True)
    assert "1 item is dismissed. 1 had already been resolved" in page.text
    assert [sentence(each) for each in moved.audit_log.order_by("pk")][-2:] == [
        f"Resolved these items of the Qualtrics checklist: {script} (QID3).",
        f"Dismissed these items of the Qualtrics checklist: {picture} (QID4).",
    ]


def test_another_consent_question_keeps_edits_and_marks(panel, moved):
    checklists.mark(moved, [script := number_of(moved, "QID3")], "dismissed")
    edit(moved, lambda document: document.update(contact="Dr Lee"))
    for _ in range(2):
        panel.post(PAGE, {"confirm": "", "consent": "QID2"})
    study = Study.objects.get()
    assert study.versions.count() == 2 and study.checklist.get(number=script).state == "dismissed"
    for protocol in (study.protocol, working_protocol(study)):
        assert protocol.consent.agree == "Yes, I agree" and "q2" not in protocol.asked
    assert (study.protocol.contact, working_protocol(study).contact) == ("", "Dr Lee")
    assert "someone else has just chosen" in panel.post(PAGE, {"confirm": "", "consent": "QID1"}, follow=True).text


def test_another_consent_question_never_overwrites_an_edit(moved):
    edit(moved, lambda document: document["consent"].update(agree="Count me in"))
    with pytest.raises(CredenceError, match="has been edited"):
        surveys.confirm_consent(moved, "QID2")
    assert moved.versions.count() == 1 and not checklists.survey_file_of(moved).is_confirmed


def test_what_was_resolved_in_the_draft_must_be_published(moved):
    surveys.confirm_consent(moved, "QID1")
    edit(moved, lambda document: document.update(contact="Dr Lee"))
    checklists.mark(moved, [item.number for item in checklists.markable(moved)], "resolved")
    with pytest.raises(CredenceError, match="Publish the draft first"):
        lifecycle.move(moved, "open")
    revisions.publish(moved, draft_of(moved).revision)
    lifecycle.move(moved, "open")
    assert Study.objects.get().state == "open"


def test_a_copy_and_a_restored_archive_keep_the_checklist(panel, moved, tmp_path):
    checklists.mark(moved, [number_of(moved, "QID3")], "dismissed")
    panel.post("/admin/new/", {"name": "Copy", "slug": "copy", "protocol": "copy", "source": "moved"})
    command("simulate", "moved", "-n", 4)
    command("archive", "moved", "--data", "simulated", "--out", tmp_path / "moved.zip")
    for study in (Study.objects.get(slug="copy"), restore(tmp_path / "moved.zip", slug="restored")):
        assert [(str(each), each.state) for each in study.checklist.all()] == [
            (str(each), each.state) for each in moved.checklist.all()
        ]
        with pytest.raises(CredenceError, match="open items"):
            lifecycle.move(study, "open")
