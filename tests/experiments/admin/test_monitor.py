import io
import re
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from experiments.admin.monitor_arrivals import arrivals
from experiments.models import Participant
from experiments.participation import rulings
from experiments.participation.erasure import erase
from experiments.participation.simulation import simulate
from experiments.studies import lifecycle
from tests.experiments.admin.test_browser import sign_in
from tests.taking_part import consenting, link, number_screen, open_study, protocol

MONITOR = "/admin/studies/small/monitor/"
CHECK = {
    "screen": "sum",
    "check": {"kind": "comprehension", "tries": 2, "ending": "failed_out"},
    "questions": [{"name": "sum", "type": "number", "label": "20 + 20?", "correct": "40"}],
}


def design(**more):
    endings = {"failed_out": {"title": "Goodbye"}}
    return protocol(CHECK, number_screen("guess"), factors={"side": ["a", "b"]}, endings=endings, **more)


@pytest.fixture
def small(owner):
    return open_study(design(reward="1.00"), by=owner)


def took(person, minutes):
    Participant.objects.filter(pk=person.row.pk).update(started_at=F("ended_at") - timedelta(minutes=minutes))


def test_it_counts_stops_checks_errors_and_places(panel, small):
    consenting(small).answer(sum="1").answer(sum="2")
    consenting(small).answer(sum="1").answer().answer(guess="x").answer(guess="200").go_on(guess="5")
    left = consenting(small).answer().row
    Participant.objects.filter(pk=left.pk).update(expires_at=timezone.now())
    consenting(small)
    page = panel.get(MONITOR).context
    stops = [(stop.screen, stop.statuses, stop.active) for stop in page["stops"]]
    assert stops == [("sum", {"screened_out": 1}, 1), ("guess", {"timed_out": 1}, 0)]
    assert page["stops"][1].cells == {left.cell: 1}
    assert page["checks"] == [{"screen": "sum", "kind": "comprehension", "taken": 3, "failed_first": 2, "failed": 1}]
    assert page["errors"] == [{"question": "guess", "people": 1, "kinds": [("not a number", 1), ("out of range", 1)]}]
    assert [filled for _, _, filled, _ in page["cells"]] == [1, 1]
    assert page["arrivals"].start <= left.started_at < page["arrivals"].start + timedelta(minutes=2)
    assert page["flags"] == [("speeding", 1)]
    assert len(panel.get("/admin/studies/small/participants/?flag=speeding").context["page"]) == 1


def test_someone_erased_midway_has_stopped(panel, small):
    erase(consenting(small).row)
    [stop] = panel.get(MONITOR).context["stops"]
    assert (stop.statuses, stop.active) == ({"erased": 1}, 0)


def test_the_export_reproduces_the_counts(panel, small, owner):
    done = [consenting(small).go_on().row for _ in range(4)]
    rulings.rule(done[0], "manual", excluded=True, reason="Odd.", by=owner)
    erase(done[1])
    erase(consenting(small).row)
    consenting(small).answer(sum="1").answer(sum="2")
    consenting(small).answer().answer(guess="x").answer(guess="200")
    file = panel.get("/admin/studies/small/data/download/", {"table": "participants"}).getvalue()
    rows = pd.read_csv(io.BytesIO(file), keep_default_na=False)
    assert rows["erased"].tolist() == [False, True, False, False, True, False, False]
    assert rows["status"].tolist() == [*["finished"] * 4, "erased", "screened_out", "active"]
    assert rows["last_screen"].tolist() == ["", "", "", "", "sum", "sum", "guess"]
    assert rows["input_errors"].tolist() == [*[""] * 6, "guess:not_a_number|guess:out_of_range"]
    assert (rows["included"].sum(), rows["excluded"].sum()) == (2, 1)
    for url in (MONITOR, "/admin/studies/small/"):
        tiles = dict(re.findall(r'"stat"><dt>([\w ]+)</dt><dd>(\d+)</dd>', panel.get(url).text))
        assert tiles.items() >= {"Started": "7", "Included": "2", "In progress": "1"}.items()
        assert (tiles["Excluded"], tiles["Dropped out"]) == ("1", "3")


def test_trials_are_offered_only_where_there_are_some(panel, small, study):
    assert 'value="trials"' in panel.get("/admin/studies/risks/data/").text
    assert 'value="trials"' not in panel.get("/admin/studies/small/data/").text


def test_each_version_has_its_own_median_and_pay(panel, small):
    for minutes in (8, 10, 60):
        took(consenting(small).go_on(), minutes)
    lifecycle.publish(small, design(reward="2.00", currency="GBP"))
    took(consenting(small).go_on(), 15)
    page = panel.get(MONITOR)
    # $1 for 10 minutes is $6 an hour; $8 an hour would be $1.34. £2 for 15 minutes is £8 an hour.
    assert [(pace.hourly, pace.minimum, pace.shortfall) for pace in page.context["paces"]] == [(8, 6, 0), (6, 8, 0.34)]
    assert "Version 1 pays less" in page.text
    assert "Version 2 pays less" not in page.text


def test_test_data_stays_apart_and_queries_neither_grow_nor_read_answers(panel, small):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert "Simulated data." in panel.get(MONITOR, {"data": "simulated"}).text
        return [query["sql"] for query in captured]

    simulate(small, 3, seed=1)
    few = queries()
    simulate(small, 40, seed=2, drop_out=0.3, failed_checks=0.3)
    assert len(queries()) == len(few)
    assert not any('"values"' in sql or '"answers"' in sql for sql in few)
    assert "No real participants yet" in panel.get(MONITOR).text


@pytest.mark.parametrize(
    ("minutes", "per", "people"),
    [([0], "minute", [1]), ([0, 4, 5, 100], "5 minutes", [2, 1, 1]), ([0, 10_000_000], "21 weeks", [1, 1])],
)
def test_arrivals_fit_any_span(minutes, per, people):
    chart = arrivals([datetime(2026, 3, 2, 9, tzinfo=UTC).timestamp() + 60 * each for each in minutes])
    assert (chart.per, [bar.people for bar in chart.bars]) == (per, people)
    assert all(0 <= bar.x < bar.x + bar.width <= 100 for bar in chart.bars)


def test_a_replayed_screen_is_the_one_that_the_person_had(panel, owner, signed_in, outsider):
    pick = {"name": "pick", "type": "choice", "label": "Which?", "options": list("abcdefgh"), "shuffle": True}
    words = {"screen": "words", "questions": [{"name": "words", "type": "text", "label": "Say something"}]}
    second = {"screen": "second", "text": "You said {{ words }}.", "questions": [pick]}
    person = consenting(open_study(protocol(words, second, number_screen("last")), by=owner))
    seen = person.answer(words="<b>hi</b>").html
    page = f"/admin/studies/small/participants/{person.answer(pick='c').row.pseudonym}/"
    replayed = panel.get(page + "screens/3/").text
    assert re.findall(r'name="pick" value="(\w)"', replayed) == re.findall(r'name="pick" value="(\w)"', seen)
    assert re.findall(r'value="(\w)"[^>]* checked', replayed) == ["c"]
    for text in (replayed, panel.get(page).text):
        assert "You said &lt;b&gt;hi&lt;/b&gt;." in text
        assert person.row.token not in text
    assert "have not answered" in panel.get(page + "screens/4/").text
    assert [panel.get(f"{page}screens/{number}/").status_code for number in (0, 5)] == [404, 404]
    assert signed_in(outsider).get(page + "screens/3/").status_code == 404


def test_the_dashboard_follows_a_person_whose_browser_counts(browser, live_server, small):
    simulate(small, 1, seed=1)
    consenting(small).answer(sum="x").go_on(sum="40")
    panel = sign_in(browser, live_server, viewport={"width": 360, "height": 740})
    panel.goto(MONITOR)
    assert not (results := Axe().run(panel)).violations_count, results.generate_report()
    assert panel.evaluate("document.documentElement.scrollWidth") == 360
    panel.get_by_text("As numbers").click()

    page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
    page.goto(live_server.url + link(small))
    page.get_by_label("I consent").check()
    page.get_by_role("button").click()
    page.get_by_label("20 + 20?").click()
    page.evaluate("navigator.clipboard.writeText('40')")
    page.keyboard.press("Control+V")
    page.evaluate(
        "dispatchEvent(new Event('blur')); const now = performance.now() + 3000; performance.now = () => now;"
        "dispatchEvent(new Event('focus'))"
    )
    page.get_by_role("button").click()
    page.get_by_label("Your guess?").fill("3")
    page.get_by_role("button").click()
    expect(page.get_by_text("Thank you for taking part")).to_be_visible()
    counted = small.participants.latest("pk").responses.order_by("step").values_list("pastes", "tab_leaves", "away_ms")
    assert list(counted) == [(None, None, None), (1, 1, pytest.approx(3000, abs=200)), (0, 0, 0)]

    panel.evaluate("refresh()")
    expect(panel.get_by_role("link", name="Pasted text")).to_be_visible()
    assert panel.evaluate("[document.getElementById('arrivals').open, document.activeElement.id]") == [
        True,
        "arrivals-summary",
    ]
