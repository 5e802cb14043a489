import pytest
from django.contrib.sessions.models import Session
from django.test import Client

from experiments.authoring.drafts import working_protocol
from tests.forms import Forms

PAGE = "/admin/studies/risks/design/part/consent/"
TEXT = 'An hour of <b>"careful"</b> wording.'


@pytest.fixture
def browser_of_owner(owner, study):
    owner.set_password("a long phrase")
    owner.save()
    client = Client(enforce_csrf_checks=True)
    sign_in(client, client.get("/admin/login/"), "/admin/login/", owner)
    return client


def sign_in(client, page, url, user, password="a long phrase"):
    return client.post(url, Forms(page.text).last | {"username": user.username, "password": password})


def test_text_survives_an_expired_sign_in_and_a_wrong_password(browser_of_owner, owner, study):
    client = browser_of_owner
    sent = Forms(client.get(PAGE).text).last | {"consent.text": TEXT, "token": "a-secret"}
    Session.objects.all().delete()
    page = client.post(PAGE, sent, follow=True)
    url = page.redirect_chain[-1][0]
    assert "What you typed is kept" in page.text and "wrong" not in page.text
    page = sign_in(client, sign_in(client, page, url, owner, "wrong"), url, owner)
    assert f'action="{PAGE}"' in page.text and "a-secret" not in page.text
    assert working_protocol(study).consent.text != TEXT
    client.post(PAGE, Forms(page.text).last)
    assert working_protocol(study).consent.text == TEXT


def test_text_survives_cleared_cookies(browser_of_owner):
    client = browser_of_owner
    sent = Forms(client.get(PAGE).text).last | {"consent.text": TEXT}
    client.cookies.clear()
    again = Forms(client.post(PAGE, sent, headers={"Origin": "http://testserver"}).text).last
    assert again["consent.text"] == [TEXT]
    assert "What you typed is kept" in client.post(PAGE, again, follow=True).text


def test_text_survives_signing_in_in_another_tab_but_another_sites_form_is_refused(browser_of_owner, owner, study):
    client = browser_of_owner
    sent = Forms(client.get(PAGE).text).last | {"consent.text": TEXT}
    sign_in(client, client.get("/admin/login/"), "/admin/login/", owner)
    for headers in ({"Origin": "https://example.org"}, {"Origin": "null"}, {}):
        refusal = client.post(PAGE, sent, headers=headers)
        assert refusal.status_code == 403 and "careful" not in refusal.text
    client.post(PAGE, Forms(client.post(PAGE, sent, headers={"Origin": "http://testserver"}).text).last)
    assert working_protocol(study).consent.text == TEXT
