from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from rest_framework.test import APIClient

from experiments.errors import CredenceError
from experiments.participation import previews, simulation
from experiments.protocol.loader import as_yaml
from experiments.studies import deletion, lifecycle, waves
from tests.taking_part import Person, number_screen, protocol
from tests.waves import finish, later_protocol, next_wave, wide

PAGE = "/admin/studies/second/settings/waves/"


def signed_in(user):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def draft(first, owner):
    return lifecycle.create_study(later_protocol(), "second", by=owner)


def test_the_form_keeps_a_colleagues_change_and_names_a_bad_delay(draft, owner):
    client = signed_in(owner)
    assert "such as 7 days" in client.post(PAGE, {"follows": "first", "delay": "7"}).context["form"].errors["delay"][0]
    for _ in range(2):
        client.post(PAGE, {"follows": "first", "delay": "36h"})
    stale = {"follows": "first", "delay": "36 hours", "_seen": client.get(PAGE).context["form"].seen}
    client.post(PAGE, stale | {"delay": "2 weeks"})
    client.post(PAGE, stale)
    draft.refresh_from_db()
    assert (draft.follows.slug, draft.delay) == ("first", timedelta(days=14))
    assert draft.audit_log.filter(action="waves.followed").count() == 2
    assert "at least 14 days after" in client.get("/admin/studies/second/preview/print/").text


def test_only_an_owner_of_both_can_link_them_and_the_other_is_never_named(first, outsider, owner):
    study = lifecycle.create_study(later_protocol(), "second", by=outsider)
    first.memberships.create(user=outsider, role="editor")
    api = APIClient()
    api.force_authenticate(outsider)
    assert api.post("/api/v1/studies/second/wave/", {"follows": "first"}, format="json").status_code == 403
    assert signed_in(outsider).post(PAGE, {"follows": "first"}).context["form"].errors
    first.memberships.filter(user=outsider).update(role="owner")
    reply = api.post("/api/v1/studies/second/wave/", {"follows": "first", "delay": "1 day"}, format="json")
    assert reply.json() == {"wave": 2, "follows": "first", "delay": "1 day", "attrition": []}
    first.memberships.filter(user=outsider).delete()
    assert api.get(f"/api/v1/studies/{study.slug}/wave/").json()["follows"] is None
    assert "studies/first" not in signed_in(outsider).get(PAGE).text


def test_commands_make_a_chain_but_no_circle_and_give_the_list(first, tmp_path):
    (file := tmp_path / "later.yaml").write_text(as_yaml(later_protocol()))
    call_command("create_study", str(file), slug="second", follows="first", open=True, stdout=StringIO())
    call_command("create_study", str(file), slug="third", stdout=StringIO())
    call_command("follow", "third", "second", delay="3d", stdout=(out := StringIO()))
    assert "third is wave 3, after second. Delay: 3 days." in out.getvalue()
    with pytest.raises(CommandError):
        call_command("follow", "first", "third")
    with pytest.raises(CommandError, match="can't follow itself"):
        call_command("follow", "third", "third")
    came, waits = finish(first)[0], finish(first)[0]
    finish(lifecycle.find_study("second"), came)
    call_command("allowlist", "second", stdout=(out := StringIO()), stderr=StringIO())
    assert out.getvalue().split() == [waits] and first.audit_log.filter(action="recruiter.ids_shown").exists()


@pytest.mark.parametrize(
    ("design", "fault"),
    [
        (later_protocol("{{ wave1.gues }}"), "did you mean `guess`"),
        (later_protocol("{{ wave2.guess }}"), "This is wave 2"),
        (later_protocol("{{ wave1.why }}"), "may have been left blank"),
        (later_protocol("{{ wave1.pet + 1 }}"), "is not a number"),
        (later_protocol(factors={"frame": ["gain", "none"]}), "where it can be loss"),
    ],
)
def test_the_check_knows_the_earlier_wave(first, owner, design, fault):
    with pytest.raises(CredenceError, match=fault):
        next_wave(first, owner, design)


def test_a_study_that_follows_none_cannot_open_with_earlier_answers(draft):
    with pytest.raises(CredenceError, match="this study follows none"):
        lifecycle.move(draft, "open")


def test_earlier_answers_cannot_be_read_as_markdown():
    with pytest.raises(CredenceError, match="always plain text"):
        later_protocol("{{ wave1.why | markdown }}")


def test_the_earlier_wave_cannot_drop_what_an_open_later_one_shows(first, second):
    with pytest.raises(CredenceError, match="a later wave could no longer run"):
        lifecycle.publish(first, protocol(number_screen("other")))
    assert first.versions.count() == 1


def test_branches_on_earlier_answers_are_checked_and_previewed(first, owner):
    rare = number_screen("rare", title="It was {{ wave1.guess }}", when="wave1.guess == 73 and wave1.pet == 'b'")
    second = next_wave(first, owner, later_protocol("Hello.", rare))
    assert not [each for each in lifecycle.check(second.protocol, second).warnings if "reached" in each.message]
    assert "It was 73" in Person(previews.start(second, second.protocol, "frame=gain", "rare").get_absolute_url()).html


def test_the_editor_previews_made_up_earlier_answers(second, owner):
    page = signed_in(owner).get("/admin/studies/second/design/screen/again/")
    assert "and chose A " in page.context["preview"] and "wave1.pet | label" in page.context["subject"].pipes


def test_the_editor_offers_earlier_answers_to_hypotheses(first, owner):
    next_wave(first, owner, later_protocol(analyses={"own": {"outcome": "again", "predictors": ["frame"]}}))
    page = signed_in(owner).get("/admin/studies/second/design/part/analyses/").text
    assert 'value="wave1.guess"' in page and 'value="wave1.pet=a"' in page


def test_simulated_people_come_back_and_the_rest_are_made_up(first, second):
    finish(first)
    simulation.simulate(first, 4, seed=1)
    simulation.simulate(second, 6, seed=2)
    before = {row["participant"]: row for row in wide(first, data="simulated")}
    after = wide(second, data="simulated")
    assert all(row["wave1.guess"] is not None and row["wave1.frame"] == row["frame"] for row in after)
    assert [row["wave1.guess"] for row in after[:4]] == [before[row["participant"]]["guess"] for row in after[:4]]
    deletion.clear_test_data(first, "simulated")
    assert not second.participants.exists()


@pytest.mark.parametrize("text", ["7", "-1 days", "1 month", "9999999 weeks", "٣ days"])
def test_an_unclear_delay_is_refused(text):
    with pytest.raises(CredenceError):
        waves.read_delay(text)
