import time

import pytest
from django.core.management import call_command

from experiments.accounts import teams
from experiments.errors import CredenceError
from experiments.models import Participant, Study
from experiments.participation import assignment, groups
from experiments.protocol.loader import built_in
from experiments.studies import deletion, lifecycle
from tests.experiments.participation.test_balance import together
from tests.taking_part import Person, consenting, link, open_study, protocol

ADA = "ada0" * 6


@pytest.fixture
def three(owner):
    return [open_study(protocol(title=f"Study {slug}"), slug, by=owner) for slug in "abc"]


def is_turned_away(study):
    return "closely related study" in Person(link(study, person=ADA)).html


def test_nobody_takes_two_of_a_group_even_from_a_consent_page_opened_earlier(three, owner):
    a, b, c = three
    teams.group(a, b, by=owner)
    teams.group(b, c, by=owner)
    waiting, first = Person(link(c, person=ADA)), consenting(a, person=ADA)
    assert is_turned_away(b) and is_turned_away(c)
    assert "closely related study" in waiting.answer().html and "Study a" not in waiting.html
    assert Participant.objects.count() == 1
    assert Person(first.link).url == first.url and consenting(b).row.status == "active"
    teams.ungroup(a, c, by=owner)
    assert is_turned_away(b) and not is_turned_away(c) and not groups.partners(c)


@pytest.mark.parametrize(
    ("ours", "theirs", "warns"),
    [("prolific", "prolific", False), ("prolific", "connect", True), ("link", "link", True)],
)
def test_grouping_says_when_it_can_recognise_nobody(client, owner, ours, theirs, warns):
    open_study(protocol(), "a", by=owner, recruiter=ours)
    open_study(protocol(), "b", by=owner, recruiter=theirs)
    client.force_login(owner)
    page = client.post("/admin/studies/a/settings/group/", {"add": "b"}, follow=True).text
    assert "is now in this study" in page and ("can still take both" in page) == warns


def test_a_study_grouped_after_its_ids_were_removed_still_counts(three, owner):
    a, b, c = three
    consenting(a, person=ADA).go_on()
    lifecycle.move(a, "close")
    deletion.remove_recruiter_ids(a)
    teams.group(a, b, by=owner)
    assert is_turned_away(b) and not is_turned_away(c)


def test_the_recruiters_own_preview_bars_nothing(three, owner):
    a, b, _ = three
    teams.group(a, b, by=owner)
    consenting(a, person=ADA, submission="preview")
    assert not is_turned_away(b)


def test_only_an_owner_of_both_binds_two_studies(three, owner, outsider, client):
    (a, b, _), theirs = three, open_study(protocol(), "theirs", by=outsider)
    teams.group(a, b, by=owner)
    a.memberships.create(user=outsider, role="editor")
    with pytest.raises(CredenceError, match="owner of both"):
        teams.group(theirs, a, by=outsider)
    teams.set_role(a, outsider, "owner", by=owner)
    client.force_login(outsider, "django.contrib.auth.backends.ModelBackend")
    for form in ({"add": "theirs"}, {"remove": "b"}, {"add": "c"}):
        page = client.post("/admin/studies/a/settings/group/", form, follow=True)
        assert "Study b" not in page.text
    assert (set(groups.partners(a)), groups.partners(b)) == ({b, theirs}, [a])


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("locked", "admitted"), [(True, 1), (False, 2)])
def test_only_the_lock_keeps_one_person_from_starting_both_at_once(three, owner, monkeypatch, locked, admitted):
    teams.group(*three[:2], by=owner)
    tabs = [Person(link(study, person=ADA)) for study in three[:2]]
    choose = assignment.least_filled
    monkeypatch.setattr(assignment, "least_filled", lambda *args: time.sleep(0.5) or choose(*args))
    if not locked:
        monkeypatch.setattr(groups, "lock", lambda study: None)
    together([tab.answer for tab in tabs])
    assert Participant.objects.count() == admitted


def test_studies_that_give_each_other_away_are_suggested_until_they_are_grouped(client, owner, outsider, study, capsys):
    first = open_study(built_in("mock-trial-2"), "first", by=owner)
    open_study(built_in("mock-trial-2"), "theirs", by=outsider)
    call_command("create_study", "mock-trial-3", slug="second", owner="owner")
    assert "Someone who took first would know" in capsys.readouterr().out
    client.force_login(owner)
    for page in ("check", "settings/group"):
        text = client.get(f"/admin/studies/second/{page}/").text
        assert f"take both this study and {first} (first)." in text and "theirs" not in text
    assert (
        "could take both"
        not in client.post("/admin/studies/second/settings/group/", {"add": "first"}, follow=True).text
    )


def test_studies_of_no_family_are_suggested_only_if_they_share_a_deception(db):
    a, b, _ = (
        open_study(protocol(deception=True, debrief={"text": text}), slug)
        for slug, text in (("a", "No partner."), ("b", "No partner."), ("c", "No prize."))
    )
    assert groups.suggested(a, Study.objects.all()) == [b]
