import pytest

from experiments.authoring import revisions
from experiments.authoring.drafts import draft_of, has_unpublished_changes
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.studies import lifecycle
from tests.taking_part import number_screen, protocol

STUDY = "/admin/studies/small/"


def faulty():
    return protocol(number_screen("early", text="{{ guess }}"), number_screen("guess"))


@pytest.fixture
def small(owner):
    return lifecycle.create_study(protocol(), "small", by=owner)


def edit(study, protocol):
    revisions.save(study, protocol, draft_of(study).revision)


def launch(panel, query="", **form):
    checked = panel.get(STUDY + "check/" + query).context["edition"].protocol.hash
    return panel.post(STUDY + "check/" + query, {"hash": checked, "acknowledge": "on"} | form, follow=True).text


def test_opening_waits_until_the_warnings_are_acknowledged(panel, small, owner):
    assert panel.post(STUDY + "move/", {"action": "open"}).url == STUDY + "check/"
    assert "Tick the box" in launch(panel, acknowledge="")
    assert Study.objects.get().state == "draft"
    assert "The study is open" in launch(panel)
    entry = small.audit_log.get(action="check.acknowledged")
    assert (entry.by, entry.details["hash"]) == (owner, small.protocol.hash)
    assert "whom to contact" in entry.details["warnings"][0]


def test_errors_block_opening_and_publishing_to_an_opened_study(panel, small):
    lifecycle.publish(small, faulty())
    assert "Correct the errors" in launch(panel)
    with pytest.raises(CredenceError, match="screen early"):
        lifecycle.move(small, "open")
    lifecycle.publish(small, protocol())
    lifecycle.move(small, "open")
    lifecycle.move(small, "pause")
    with pytest.raises(CredenceError, match="screen early"):
        lifecycle.publish(small, faulty())
    assert Study.objects.get().version.number == 3


def test_opening_publishes_the_draft_that_was_checked(panel, small):
    edit(small, protocol(title="Reworded"))
    assert "Publish changes and open" in panel.get(STUDY + "check/").text
    assert "design changed" in launch(panel, hash=small.protocol.hash)
    launch(panel)
    study = Study.objects.get()
    assert (study.state, study.protocol.title, has_unpublished_changes(study)) == ("open", "Reworded", False)


def test_resuming_offers_the_draft_but_can_leave_it_out(panel, small):
    lifecycle.move(small, "open")
    lifecycle.move(small, "pause")
    edit(small, faulty())
    assert panel.post(STUDY + "move/", {"action": "open"}).url == STUDY + "check/"
    assert "Open without the changes" in panel.get(STUDY + "check/?version=1").text
    launch(panel, "?version=1")
    study = Study.objects.get()
    assert (study.state, study.version.number, has_unpublished_changes(study)) == ("open", 1, True)


def test_each_finding_links_to_the_form_that_puts_it_right(panel, small):
    edit(small, faulty())
    page = panel.get(STUDY + "check/")
    editors = {finding.place: url for finding, url in page.context["errors"] + page.context["warnings"]}
    assert editors["screen early"] == STUDY + "design/screen/early/"
    assert editors["Pay"] == STUDY + "design/part/about/"
    for url in editors.values():
        assert f'href="{url}"' in page.text
        assert panel.get(url, follow=True).status_code == 200


@pytest.mark.parametrize("page", ["plan/", "preregistration/"])
def test_pages_that_read_the_published_protocol_say_that_they_miss_the_draft(panel, small, page):
    assert "without the changes in your draft" not in panel.get(STUDY + page).text
    edit(small, protocol(title="Reworded"))
    assert "without the changes in your draft" in panel.get(STUDY + page).text
