import re
from html import unescape

import pytest

from experiments.authoring import revisions
from experiments.models import Participant, Study
from experiments.protocol.loader import built_in, built_in_names
from experiments.studies import lifecycle
from tests.taking_part import Person, number_screen, protocol

STUDY = "/admin/studies/small/"
ARMS = {"arm": ["a", "b"]}


def branching(**more):
    rare = number_screen("rare", when="guess == 37 and arm == 'b'", text="You said {{ guess }}.")
    return protocol(number_screen("guess"), rare, factors=ARMS, **more)


@pytest.fixture
def small(owner):
    study = lifecycle.create_study(branching(), "small", by=owner)
    lifecycle.move(study, "open")
    return study


def test_a_preview_starts_at_a_rare_screen_and_leads_back(panel, small):
    assert 'value="arm=b"' in (page := panel.get(STUDY + "preview/?screen=rare").text)
    assert 'value="rare" selected' in page
    page = panel.post(STUDY + "preview/", {"cell": "arm=b", "screen": "rare"}, follow=True).text
    assert "You said 37." in page and f'href="{STUDY}preview/"' in page
    assert (
        "No way to the screen" in panel.post(STUDY + "preview/", {"cell": "arm=a", "screen": "rare"}, follow=True).text
    )
    assert Participant.objects.get().kind == "preview"


def test_a_previewed_draft_is_no_version(panel, small):
    revisions.save(small, branching(title="Reworded"), 0)
    for _ in range(2):
        url = panel.post(STUDY + "preview/", {"cell": "arm=a"}).url
    assert "Reworded" in panel.get(url).text
    Person(url).go_on().go_on()
    assert "Previews show neither" in (page := panel.get(url).text)
    assert not any(code.code in page for code in small.codes.all())
    assert (Study.objects.get().protocol.title, small.versions.count()) == ("A study", 1)
    assert "Reworded" not in panel.post(STUDY + "preview/?version=1", {"cell": "arm=a"}, follow=True).text
    pseudonym = Participant.objects.earliest("pk").pseudonym
    assert pseudonym.encode() in panel.get(STUDY + "data/download/?table=wide&data=preview").getvalue()
    for tab in panel.get(f"{STUDY}participants/{pseudonym}/").context["tabs"]:
        assert panel.get(tab["url"], follow=True).status_code == 200, tab
    assert revisions.publish(small, 1).number == 2
    assert [panel.get(f"{STUDY}preview/?version={each}").status_code for each in ("2", "0", "x")] == [200, 404, 404]


@pytest.mark.parametrize("name", built_in_names())
def test_the_printable_document_has_every_screen_and_material(panel, owner, name):
    study = lifecycle.create_study(built_in(name), "small", by=owner)
    page = unescape(panel.get(STUDY + "preview/print/").text)
    assert study.protocol.hash in page and "{{" not in page
    assert re.findall(r"<h3>Screen \d+ <code>(\w+)", page) == list(study.protocol.screens)
    assert all(item in page for items in study.protocol.items.values() for item in items)


def test_the_printable_document_puts_branches_in_words_and_keeps_text_as_text(panel, small):
    frames = number_screen("frame", text="<b>{{ 'gain' if arm == 'a' else '<i>loss' }} {{ guess }}", when="guess >= 5")
    lifecycle.publish(small, protocol(number_screen("guess"), frames, factors=ARMS))
    page = panel.get(STUDY + "preview/print/").text
    assert "Shown only if the answer to guess is at least 5." in page
    assert "&lt;b&gt;<mark>[gain (if arm is a) / &lt;i&gt;loss (if arm is b)]</mark>" in page


def test_an_editor_can_rehearse_with_simulated_people_up_to_a_limit(client, study, owner, monkeypatch):
    monkeypatch.setattr("experiments.admin.previews.SIMULATED_AT_ONCE", 3)
    monkeypatch.setattr("experiments.admin.previews.MOST_SIMULATED", 5)
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    pages = [client.post("/admin/studies/risks/preview/simulate/", follow=True) for _ in range(3)]
    assert list(study.participants.values_list("kind", flat=True)) == ["simulated"] * 6
    assert "3 simulated people took" in pages[0].text and "Clear them" in pages[2].text


def test_a_rehearsal_does_not_mix_versions(panel, small, monkeypatch):
    monkeypatch.setattr("experiments.admin.previews.SIMULATED_AT_ONCE", 2)
    assert 'name="then" value="results"' in panel.get(STUDY + "results/").text
    assert panel.post(STUDY + "preview/simulate/", {"then": "results"}).url == STUDY + "results/?data=simulated"
    lifecycle.publish(small, branching(title="Reworded"))
    assert "version, in place of the earlier 2" in panel.post(STUDY + "preview/simulate/", follow=True).text
    assert list(small.participants.values_list("version__number", flat=True)) == [2, 2]


def test_pages_that_use_the_published_version_say_so_while_there_is_a_draft(panel, small):
    def warned():
        pages = ("preview/", "results/", "recruit/", "data/import/")
        return {"without the changes in your draft" in panel.get(STUDY + page).text for page in pages}

    assert warned() == {False}
    revisions.save(small, branching(title="Reworded"), 0)
    assert warned() == {True}
