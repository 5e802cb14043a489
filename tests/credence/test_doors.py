"""What every request meets before or after its view: body limits, error pages and static files."""

import gzip
import io
import re
import socket
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.db import OperationalError, connection
from django.templatetags.static import static
from django.test import Client

from credence import static_files
from experiments.models import ApiToken
from tests.commands import serving, shared_database_url
from tests.taking_part import HIDDEN, consenting, number_screen, open_study, protocol

FORM = "application/x-www-form-urlencoded"
STYLE = Path(__file__).parents[2] / "static" / "participant" / "study.css"


@pytest.fixture
def person(db):
    return consenting(open_study(protocol(number_screen("guess"), number_screen("again"))))


@pytest.mark.parametrize("length", ["many", "-1", "1e3", "²", "9" * 5000, "500"])
def test_a_wrong_length_is_refused_at_every_door(person, client, length):
    for path in (person.url, "/admin/login/", "/api/v1/studies/"):
        sent = {"wsgi.input": io.BytesIO(body := urlencode(person.form()).encode()), "CONTENT_LENGTH": length}
        assert client.post(path, body, FORM, **sent).status_code == 400
    assert "guess" not in person.row.values


def test_only_a_known_researcher_may_send_a_large_file(client, owner):
    def send(path, megabytes, content_type="multipart/form-data; boundary=b", **headers):
        sent = {"wsgi.input": io.BytesIO(b"--b--"), "CONTENT_LENGTH": str(megabytes * 10**6)}
        return client.generic("POST", path, b"-", content_type, headers=headers, **sent)

    assert "Too large" in send("/admin/login/", 6).text
    assert send("/api/v1/studies/", 6).status_code == 401
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    assert send("/admin/new/", 200).status_code == 200
    assert send("/admin/new/", 206).status_code == send("/admin/new/", 6, FORM).status_code == 413
    token = {"Authorization": f"Token {ApiToken.issue(owner)}"}
    assert send("/api/v1/studies/", 6, "application/json", **token).json()["error"]["code"] == "too_large"


@pytest.mark.sqlite
def test_the_real_server_stores_no_answer_that_is_or_may_be_cut_short(transactional_db, person, tmp_path):
    body = urlencode(person.form(guess="45")).encode()

    def post(path, **headers):
        client = HTTPConnection("127.0.0.1", server.port, timeout=30)
        sent = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body) if headers else body
        client.request("POST", path, sent, {"Content-Type": FORM} | headers)
        return client.getresponse().status

    def cut_short(header, part):
        with socket.create_connection(("127.0.0.1", server.port), timeout=30) as client:
            head = f"POST {person.url} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {FORM}\r\n{header}\r\n\r\n"
            client.sendall(head.encode() + part)
            time.sleep(0.2)  # Long enough for the server to begin on it.
            client.shutdown(socket.SHUT_WR)
            client.recv(1)

    with serving(tmp_path, "--no-jobs", "--workers", 1, env={"DATABASE_URL": shared_database_url()}) as server:
        assert server.healthy()
        assert body.endswith(b"guess=45")
        cut_short(f"Content-Length: {len(body)}", body[:-1])
        cut_short("Transfer-Encoding: chunked", b"%x\r\n%s\r\n" % (len(body) - 1, body[:-1]))
        for path in (person.url, "/admin/login/", "/api/v1/studies/"):
            assert post(path, **{"Transfer-Encoding": "chunked"}) == 411
        assert "guess" not in person.row.values
        assert post(person.url) == 303
    assert person.row.values["guess"] == 45
    assert "Traceback" not in server.log.read_text()


def test_a_bug_keeps_the_participants_answer_and_shows_nothing_of_itself(person, monkeypatch, caplog):
    with monkeypatch.context() as broken:
        broken.setattr("experiments.participation.turns.record", lambda *args: {}["telltale"])
        page = Client(raise_request_exception=False).post(person.url, person.form(guess="45"))
    assert (page.status_code, page["Cache-Control"], page["Referrer-Policy"]) == (500, "no-store", "no-referrer")
    assert "telltale" in caplog.text
    assert "telltale" not in page.text
    assert person.send(dict(HIDDEN.findall(page.text))).row.values["guess"] == 45


def test_too_many_fields_get_a_participants_page(person):
    person.answer(**{f"field{number}": "" for number in range(5001)})
    assert person.response.status_code == 400
    assert "earlier answers are safe" in person.html


@pytest.mark.parametrize(
    ("error", "status", "words"), [(RuntimeError, 500, "log has"), (OperationalError, 503, "not answering")]
)
def test_a_researcher_is_told_what_went_wrong(owner, error, status, words):
    def fail(*args):
        raise error

    client = Client(raise_request_exception=False, headers={"Authorization": f"Token {ApiToken.issue(owner)}"})
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    with connection.execute_wrapper(fail):
        page, reply = client.get("/admin/"), client.get("/api/v1/studies/")
    assert page.status_code == reply.status_code == status
    assert words in page.text
    assert words in reply.json()["error"]["message"]


def test_a_wrong_address_gets_the_page_for_whoever_is_likely_there(client):
    assert "Go to your studies" in client.get("/admin/nowhere/").text
    assert "site that sent you here" in client.get("/study/risks/").text


def test_a_static_file_is_kept_for_as_long_as_it_is_the_same(person, client):
    address = re.search(r'"(/static/participant/study.css\?v=\w+)"', person.html)[1]
    response = client.get(address, headers={"Accept-Encoding": "gzip"})
    assert "immutable" in response["Cache-Control"]
    assert gzip.decompress(response.getvalue()) == client.get(address).getvalue() == STYLE.read_bytes()
    for other in (address + "0", address.partition("?")[0]):
        assert client.get(other)["Cache-Control"] == "no-cache"


def test_a_changed_static_file_has_a_new_address(settings, tmp_path):
    settings.STATICFILES_DIRS, addresses = [tmp_path], []
    for colour in ("red", "tan", "red"):
        (tmp_path / "changing.css").write_text(f"a {{ color: {colour} }}")
        static_files.version.cache_clear()  # As a restart does.
        addresses.append(static("changing.css"))
    assert addresses[0] == addresses[2] != addresses[1]
