from ipaddress import ip_network

import pytest
from django.test import Client, RequestFactory

from experiments.participation import rate_limit
from tests.taking_part import HIDDEN, Person, link, open_study, protocol


@pytest.fixture(autouse=True)
def new_window(monkeypatch, settings):
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.1"), ip_network("10.0.0.0/24")]
    monkeypatch.setattr(rate_limit, "_window", rate_limit.Window())


def admitted(peer, forwarded=""):
    try:
        rate_limit.admit(RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded))
    except rate_limit.TooManyStarts:
        return False
    return True


def test_a_lecture_hall_gets_in_and_a_flood_does_not(caplog):
    assert [admitted("203.0.113.9") for _ in range(1002)] == [True] * 1000 + [False] * 2
    assert admitted("203.0.113.10")
    assert len(caplog.records) == 1
    assert "203.0.113.9" not in f"{vars(rate_limit._window)} {caplog.text}"


@pytest.mark.parametrize(
    ("first", "second", "apart"),
    [
        (["127.0.0.1"], ["127.0.0.1"], True),
        (["127.0.0.1", "203.0.113.9"], ["127.0.0.1", "203.0.113.10"], True),
        (["127.0.0.1", "192.0.2.1, 203.0.113.9"], ["127.0.0.1", "192.0.2.2, 203.0.113.9"], False),
        (["10.0.0.2", "203.0.113.9:4001"], ["10.0.0.2", "203.0.113.9:4002"], False),
        (["10.0.0.2", "[2001:db8::1]:4001"], ["10.0.0.2", "[2001:db8::2]:4002"], False),
        (["10.0.0.2", "203.0.113.9, 10.0.0.3"], ["10.0.0.2", "203.0.113.10, 10.0.0.3"], True),
        (["10.0.0.2", "nonsense"], ["10.0.0.2", "other nonsense"], False),
        (["::ffff:10.0.0.2", "203.0.113.9"], ["::ffff:10.0.0.2", "203.0.113.10"], True),
        (["203.0.113.9", "192.0.2.1"], ["203.0.113.9", "192.0.2.2"], False),
        (["203.0.113.9", "127.0.0.1"], ["203.0.113.9", "127.0.0.1"], False),
        (["10.0.1.2", "192.0.2.1"], ["10.0.1.2", "192.0.2.2"], False),
        (["2001:db8:0:1::1"], ["2001:db8:0:1::2"], False),
        (["2001:db8:0:1::1"], ["2001:db8:0:2::1"], True),
        (["::ffff:203.0.113.9"], ["::ffff:203.0.113.10"], True),
    ],
)
def test_who_shares_a_limit(monkeypatch, first, second, apart):
    monkeypatch.setattr(rate_limit, "MOST_STARTS", 1)
    assert admitted(*first)
    assert admitted(*second) is apart


def test_no_proxy_is_believed_until_one_is_named(monkeypatch, settings, caplog):
    settings.TRUSTED_PROXIES = []
    monkeypatch.setattr(rate_limit, "MOST_STARTS", 1)
    rate_limit._warn_of_unknown_proxy.cache_clear()
    assert [admitted("10.0.0.2", f"192.0.2.{number}") for number in range(3)] == [True, False, False]
    assert caplog.text.count("CREDENCE_TRUSTED_PROXIES") == 1


def test_only_newcomers_wait_and_their_page_lets_them_in_later(db, monkeypatch):
    monkeypatch.setattr(rate_limit, "MOST_STARTS", 1)
    study, hall = open_study(protocol()), Client(REMOTE_ADDR="203.0.113.9")
    early, late = Person(link(study)), Person(link(study))
    own = hall.post(early.url, early.form())["Location"]

    page = hall.post(late.url, late.form())
    assert (page.status_code, study.participants.count()) == (429, 1)
    assert "in 10 minutes" in page.text
    assert 0 < int(page["Retry-After"]) <= 600
    assert hall.post(early.url, early.form())["Location"] == hall.get(early.url)["Location"] == own
    assert hall.post(own, early.open(own).form()).status_code == 303

    rate_limit._window.ends_at -= rate_limit.WINDOW_SECONDS
    assert hall.post(late.url, dict(HIDDEN.findall(page.text))).status_code == 303
    assert study.participants.count() == 2
