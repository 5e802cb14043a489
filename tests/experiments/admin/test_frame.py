import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django.utils.html import format_html

from experiments.admin import frame
from experiments.participation.simulation import simulate

STUDY = "/admin/studies/risks/"
PAGES = ["", "participants/", "data/", "settings/"]


def test_viewers_read_and_are_offered_no_moves(signed_in, viewer):
    client = signed_in(viewer)
    for page in PAGES:
        response = client.get(STUDY + page)
        assert response.status_code == 200
        assert "Pause study" not in response.text
        assert "no-store" in response["Cache-Control"]


def test_a_refused_move_is_a_message_and_never_leaves_the_site(panel, study):
    response = panel.post(STUDY + "move/", {"action": "open"}, headers={"Referer": "https://example.org/"}, follow=True)
    assert response.redirect_chain == [(STUDY, 302)]
    assert "The study is open, so you" in response.text


@pytest.mark.parametrize("page", PAGES[:3])
def test_test_data_shows_only_by_name_and_says_so(panel, study, page):
    simulate(study, 3, seed=1)
    real, simulated = panel.get(STUDY + page), panel.get(STUDY + page, {"data": "simulated"})
    assert not real.context["data"].participants.exists()
    assert "Simulated data." not in real.text
    assert "Simulated data." in simulated.text
    assert f'{STUDY}data/?data=simulated"' in simulated.text
    assert panel.get(STUDY + page, {"data": "all"}).status_code == 400


def badge(request, participant):
    return format_html("<p>Panel for {}</p>", participant.pseudonym)


def test_other_apps_add_tabs_and_panels(panel, signed_in, viewer, arrive, monkeypatch):
    monkeypatch.setattr(frame, "_tabs", {})
    monkeypatch.setattr(frame, "_guides", {})
    monkeypatch.setattr(frame, "_participant_panels", {})
    monkeypatch.setattr(frame, "badge", badge, raising=False)
    frame.register_tab("Second", "panel:participants", 2, guide="index")
    frame.register_tab("First", "panel:overview", 1, role="owner", guide="index")
    frame.register_participant_panel("experiments.admin.frame:badge")
    person = arrive()
    url = f"{STUDY}participants/{person.pseudonym}/"
    response = panel.get(url)
    assert [(tab["label"], tab["is_current"]) for tab in response.context["tabs"]] == [
        ("First", False),
        ("Second", True),
    ]
    assert f"<p>Panel for {person.pseudonym}</p>" in response.text
    assert [tab["label"] for tab in signed_in(viewer).get(url).context["tabs"]] == ["Second"]


def test_query_counts_do_not_grow_with_participants(panel, study, arrive):
    def queries():
        counts = []
        for url in ["/admin/", *(f"{STUDY}{page}?data={data}" for page in PAGES for data in ("real", "simulated"))]:
            with CaptureQueriesContext(connection) as captured:
                panel.get(url)
            counts.append(len(captured))
        return counts

    arrive("")
    simulate(study, 1, seed=1)
    few = queries()
    for _ in range(10):
        arrive("")
    simulate(study, 10, seed=2)
    assert queries() == few


def test_tabs_follow_the_order_of_the_work(panel, study):
    assert " ".join(tab["label"] for tab in panel.get(STUDY).context["tabs"]) == (
        "Overview Design Preview Check Plan Preregistration Recruit Monitor Participants Results Data Team Settings"
    )


def test_a_closed_study_tells_its_owner_of_unpaid_bonuses(panel, signed_in, viewer, study, arrive):
    for state in ("owed", "paid"):
        arrive("").bonuses.create(incentive="prize", amount=1, currency="GBP", state=state, promised_at=timezone.now())
    panel.post(STUDY + "move/", {"action": "close"})
    assert "1 not settled" in panel.get(STUDY).text
    assert "not settled" not in signed_in(viewer).get(STUDY).text
