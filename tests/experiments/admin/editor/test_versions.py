import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from experiments.admin.editor.urls import patterns
from experiments.authoring import revisions
from experiments.authoring.drafts import has_unpublished_changes
from experiments.protocol.loader import as_document, validate

DESIGN = "/admin/studies/risks/design/"


def test_the_slower_of_two_editors_keeps_their_text_and_sees_what_they_would_undo(editor_of, study):
    first, second = (editor_of(study).open("screen/instructions/") for _ in range(2))
    first.save({"title": "Mine"})
    second.send({"title": "Theirs", "do": "redraw"})
    response = second.send()
    assert response.status_code == 409
    assert "<del>Mine</del><ins>Theirs</ins>" in response.text
    assert second.protocol.screens["instructions"].title == "Mine"
    assert second.save().screens["instructions"].title == "Theirs"


def test_a_colleagues_pay_survives_a_heading_saved_twice(editor_of, study):
    writer = editor_of(study).open("part/consent/")
    editor_of(study).open("part/consent/").save({"reward": "9.00", "consent.title": "Hello"})
    assert writer.send({"consent.title": "Welcome"}).status_code == 409
    protocol = writer.save()
    assert (str(protocol.reward), protocol.consent.title) == ("9.00", "Welcome")


def test_edits_to_different_parts_of_one_list_are_both_kept(editor_of, study):
    mine, theirs = (editor_of(study).open("screen/gender/") for _ in range(2))
    theirs.send({"do": "remove:questions.0.options:0"})
    theirs.save({"questions.0.options.pasted": "Theirs"})
    protocol = mine.save({"questions.0.options.2.label": "Neither", "questions.0.options.pasted": "Mine"})
    labels = list(protocol.asked["gender"].question.labels.values())
    assert labels[:2] == ["Man", "Neither"] and set(labels[-2:]) == {"Mine", "Theirs"}


def test_the_file_saves_only_the_lines_that_were_changed(editor_of, study):
    writer = editor_of(study).open("file/")
    editor_of(study).open("part/about/").save({"reward": "9.00", "minutes": "30"})
    text = re.sub(r"\nminutes: \d+", "\nminutes: 20", writer.fields["text"][0])
    assert "<del>30</del><ins>20</ins>" in writer.send({"text": text}).text
    protocol = writer.save()
    assert (str(protocol.reward), protocol.minutes) == ("9.00", 20)


def test_a_colleagues_removal_does_not_shift_the_row_that_is_edited_or_removed(editor_of, study):
    names = list(study.protocol.items["event"])
    writer = editor_of(study).open("materials/events/3/")
    first, second = (editor_of(study).open("materials/events/") for _ in range(2))
    buttons = re.findall(r'name="remove" value="(\w+)"', first.response.text)
    first.save({"remove": buttons[0]})
    second.save({"remove": buttons[1]})
    events = writer.save({"base_rate": "33"}).items["event"]
    assert list(events) == names[2:] and events[names[2]]["base_rate"] == 33
    assert "changed or removed" in second.open("materials/events/").send({"remove": buttons[2]}).text


def test_a_second_press_adds_nothing_twice(editor, panel):
    sent = editor.open("screen/?type=number").fields | {"questions.0.label": "Siblings"}
    assert [panel.post(editor.url, sent).status_code for _ in range(2)] == [302, 302]
    assert [name for name in editor.protocol.asked if "siblings" in name] == ["siblings"]


def test_text_for_a_screen_that_a_colleague_removed_is_kept(editor_of, study):
    writer = editor_of(study).open("screen/instructions/")
    editor_of(study).open("").save({"do": "remove:instructions"})
    assert writer.send({"title": "Still here"}).status_code == 409
    assert writer.save().screens["instructions"].title == "Still here"


@pytest.mark.postgres
def test_of_two_simultaneous_saves_one_is_refused(transactional_db, study, monkeypatch):
    store = revisions._store
    monkeypatch.setattr(revisions, "_store", lambda *args: (time.sleep(0.2), store(*args)))

    def save(protocol):
        try:
            return revisions.save(study, protocol, 0)
        except revisions.Conflict:
            return "refused"
        finally:
            connection.close()

    rivals = [validate(as_document(study.protocol) | {"minutes": minutes}) for minutes in (5, 6)]
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(save, rivals)) == {None, "refused"}


def test_only_what_was_reviewed_is_published(editor_of, editor, study):
    editor.open("part/about/").save({"minutes": "9"})
    reviewer = editor_of(study).open("publish/")
    assert "<del>12</del><ins>9</ins>" in reviewer.response.text
    editor.open("part/about/").save({"minutes": "8"})
    assert "<ins>8</ins>" in reviewer.send().text
    assert study.versions.count() == 1
    reviewer.save()
    study.refresh_from_db()
    assert (study.version.number, study.protocol.minutes, has_unpublished_changes(study)) == (2, 8, False)
    assert "<del>12</del><ins>8</ins>" in editor.open("versions/2/").response.text
    assert editor.open("versions/1/").save().minutes == 12
    assert study.versions.count() == 2


def test_errors_of_the_check_keep_a_draft_from_an_open_study(editor, study):
    editor.open("screen/instructions/").save({"text": "You are {{ age }}."})
    assert "Nothing was changed" in editor.open("publish/").send().text
    assert study.versions.count() == 1


def test_publishing_to_an_open_study_shows_new_warnings_and_new_codes(editor):
    editor.open("screen/attention/").save({"questions.0.label": "Type 42."})
    editor.open("part/endings/").send({"do": "add:endings"})
    editor.save({"endings.4._key": "too_young", "endings.4.title": "Sorry"})
    page = editor.open("publish/").response.text
    assert "1 new warning " in page and "Only the answer 77 passes" in page
    assert "Each new ending (too_young)" in page


def test_a_change_and_a_discard_can_be_undone(editor, panel):
    for minutes in ("9", "8"):
        editor.open("part/about/").save({"minutes": minutes})
    for revision, button, minutes in [(1, "discard", 8), (2, "undo", 9), (3, "discard", 12), (4, "undo", 9)]:
        panel.post(f"{DESIGN}revert/", {"revision": revision, button: ""})
        assert editor.protocol.minutes == minutes


def test_every_route_needs_its_role(client, signed_in, outsider, viewer):
    names = {"part": "consent", "screen": "age", "group": "demographics", "loop": "event", "materials": "events"}
    stranger, reader = signed_in(outsider), signed_in(viewer)
    for pattern in patterns:
        route = re.sub(r"(\w+)/<slug:name>", lambda match: f"{match[1]}/{names[match[1]]}", str(pattern.pattern))
        url = "/admin/studies/risks/" + route.replace("<int:number>", "1")
        assert client.get(url).url.startswith("/admin/login/")
        statuses = [each(url).status_code for each in (stranger.get, stranger.post, reader.get, reader.post)]
        assert statuses == [404, 404, 405 if "revert" in url else 200, 403], url
