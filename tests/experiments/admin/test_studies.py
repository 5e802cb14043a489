import csv
from datetime import timedelta
from html import unescape

import pytest
from django.core.management import call_command
from django.utils import timezone

from experiments.models import Participant, Study
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle

STUDY = "/admin/studies/risks/"


def test_a_newcomer_creates_a_draft_that_they_own(panel, owner):
    assert "Start your first study" in panel.get("/admin/").text
    response = panel.post("/admin/new/", {"protocol": "life-events", "name": "Optimism <b>bias</b>"}, follow=True)
    study = Study.objects.visible_to(owner, "owner").get()
    assert study.state == "draft"
    assert "optimism" not in study.slug
    assert "Optimism &lt;b&gt;bias" in response.text
    assert "What participants see" in response.text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"slug": "Risks"}, "risks is taken"),
        ({"slug": "a/b"}, "Use only letters"),
        ({"name": " "}, "Give the study a name"),
        ({"protocol": "other"}, "Choose one of these"),
    ],
)
def test_a_bad_new_study_is_explained(panel, study, given, message):
    assert message in panel.post("/admin/new/", {"protocol": "life-events", "name": "New"} | given).text
    assert Study.objects.count() == 1


def test_pausing_closing_and_reopening(panel, study):
    for action, state in [("pause", "paused"), ("close", "closed"), ("open", "open")]:
        panel.post(STUDY + "move/", {"action": action})
        assert Study.objects.get().state == state
    assert panel.get(STUDY + "move/", {"action": "close"}).status_code == 405


def test_the_link_keeps_its_placeholders_and_warns_on_loopback(panel, study, settings):
    text = unescape(panel.get(STUDY, headers={"Host": "127.0.0.1:8000"}).text)
    assert "http://127.0.0.1:8000/s/risks/?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID" in text
    assert "only on this computer" in text
    settings.PUBLIC_URL = "https://lab.example.org"
    text = panel.get(STUDY, headers={"Host": "127.0.0.1:8000"}).text
    assert "https://lab.example.org/s/risks/" in text
    assert "only on this computer" not in text


def test_each_person_is_counted_once_and_attrition_leaves_out_the_active(panel, arrive):
    for changes in [
        {},
        {"progress": "finished"},
        {"progress": "finished", "excluded": True},
        {"progress": "finished", "erased": True},
        {"progress": "finished", "recruiter_status": "returned"},
        {"expires_at": timezone.now() - timedelta(minutes=1)},
    ]:
        Participant.objects.filter(pk=arrive().pk).update(**changes)
    context = panel.get(STUDY).context
    assert context["total"].outcomes == {"active": 1, "included": 1, "excluded": 1, "dropped": 3}
    assert context["total"].attrition == 80
    assert sum(counts.started for _, counts in context["cells"]) == 6


def test_a_preview_starts_in_the_chosen_cell(panel, study):
    response = panel.post(STUDY + "preview/", {"cell": "question_order=average_first"})
    person = Participant.objects.get()
    assert (person.kind, person.factors) == ("preview", {"question_order": "average_first"})
    assert response.url == person.get_absolute_url()
    assert "no longer has that cell" in panel.post(STUDY + "preview/", {"cell": "x"}, follow=True).text


def test_settings_are_saved_together_or_not_at_all(panel, study):
    given = {"form": "settings", "name": "Wave 2", "places": "600", "timeout_minutes": ""}
    for places in ["0", "many", "9" * 30]:
        assert "Enter a whole number" in panel.post(STUDY + "settings/", given | {"places": places}).text
    assert Study.objects.get().name == study.name
    panel.post(STUDY + "settings/", given)
    assert Study.objects.values_list("name", "places", "timeout_minutes").get() == ("Wave 2", 600, None)
    assert study.audit_log.last().details == {"name": "Wave 2", "places": 600}


def test_completion_codes_must_be_usable_and_distinct(panel, study):
    def save(completed):
        codes = {f"code-{ending}": ending.upper() for ending in study.protocol.endings} | {"code-completed": completed}
        return panel.post(STUDY + "settings/", {"form": "codes", **codes}, follow=True).text

    assert "a different code" in save("withdrawn")
    assert "Use only letters" in save("two words")
    assert "Request a return" in save(" C1ABCDEF ")
    assert study.codes.get(ending="completed").code == "C1ABCDEF"


def test_recruiter_ids_are_downloaded_only_by_an_owner_who_asks(panel, signed_in, viewer, study, arrive):
    person_id, url = arrive().identity.person_id.encode(), STUDY + "data/download/?table=participants&format=csv"
    assert person_id not in signed_in(viewer).get(url).getvalue()
    assert signed_in(viewer).get(url + "&ids=on").status_code == 403
    assert person_id in panel.get(url + "&ids=on").getvalue()
    assert study.audit_log.filter(action="data.ids_exported").count() == 1
    assert panel.get(STUDY + "data/download/?table=other").status_code == 400


def test_powells_file_reads_as_197_people_and_186_included(panel, study, shared, settings):
    column_map = settings.ASSETS_DIR / "examples" / "powell-2022.map.yaml"
    call_command("import_responses", "risks", str(shared / "data" / "powell-2022-responses.csv"), map=str(column_map))
    (row,), total = panel.get("/admin/").context["rows"], panel.get(STUDY).context["total"]
    assert (row["started"], row["included"]) == (total.started, total.outcomes["included"]) == (197, 186)
    assert "197 people, 186 included" in panel.get(STUDY + "data/").text
    assert "186 people" in panel.get(STUDY + "participants/?sample=included").text
    file = panel.get(STUDY + "data/download/?table=participants").getvalue().decode("utf-8-sig")
    people = list(csv.DictReader(file.splitlines()))
    assert len(people) == 197
    assert "to <strong>you</strong>" in panel.get(f"{STUDY}participants/{people[0]['participant']}/").text


def test_a_recruiter_that_is_fixed_cannot_be_chosen(panel, arrive):
    def is_fixed():
        return "disabled" in str(panel.get("/admin/studies/risks/settings/").context["form"]["recruiter"])

    assert not is_fixed()
    arrive()
    assert is_fixed()


@pytest.mark.parametrize(("name", "measure"), [("mock-trial-1", "d"), ("mock-trial-3", "f²")])
def test_the_plan_says_which_effect_size_applies(panel, owner, name, measure):
    lifecycle.create_study(built_in(name), "trial", by=owner)
    page = panel.get("/admin/studies/trial/plan/").context
    assert page["plan"]["effect_measure"] == measure and f"Cohen's {measure}." in page["form"]["effect_size"].help_text
