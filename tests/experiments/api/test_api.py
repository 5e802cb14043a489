import io

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from experiments.exports import downloads
from experiments.models import ApiToken, Membership
from experiments.participation.simulation import simulate
from experiments.studies import lifecycle
from tests.surveys import AWKWARD, file, protocol, read_csv, take_part

STUDY = "/api/v1/studies/fruit/"
TABLES = ["participants", "answers", "trials"]
STUDY_URLS = [STUDY, *(f"{STUDY}{table}/" for table in TABLES), f"{STUDY}export/wide.csv"]


def client_of(user):
    return Client(headers={"Authorization": f"Token {ApiToken.issue(user)}"})


def pages(api, url):
    while url:
        page = api.get(url).json()
        yield page["results"]
        url = page["next"]


def failure(response):
    [(key, error)] = response.json().items()
    assert key == "error" and set(error) == {"code", "message"} and error["message"]
    return response.status_code, error["code"]


def test_nothing_is_given_without_a_token_even_when_signed_in(survey, owner, client):
    client.force_login(owner)
    for url in [*STUDY_URLS, "/api/v1/", "/api/v1/studies/", "/api/v1/schema/", "/api/v1/nothing/"]:
        assert client.get(url).status_code == client.options(url).status_code == 401
    assert failure(client.get(STUDY)) == (401, "not_authenticated")


def test_a_missing_final_slash_is_an_error_and_not_a_redirect(survey, api):
    response = api.post(f"{STUDY}analyses")
    assert failure(response) == (404, "not_found") and "end in a slash" in response.text


def test_a_wrong_token_a_digest_or_a_closed_account_opens_nothing(survey, owner, api):
    for key in ("wrong", "", "two words", owner.api_tokens.get().digest):
        assert failure(api.get(STUDY, headers={"Authorization": f"Token {key}"})) == (401, "authentication_failed")
    owner.is_active = False
    owner.save()
    assert api.get(STUDY).status_code == 401


def test_studies_count_real_people_apart_from_simulated(survey, api):
    take_part(survey, 1)
    take_part(survey, 2, sum="5")
    simulate(survey, 3, seed=1)
    detail = api.get(STUDY).json()
    assert (detail["state"], detail["version"]) == ("open", 1)
    assert detail["counts"] == {"participants": 2, "included": 1, "simulated": 3}
    assert api.get("/api/v1/studies/").json()["results"] == [detail]


def as_in_csv(cell):
    return "" if cell is None else str(cell).upper() if isinstance(cell, bool) else str(cell)


def test_what_bots_sent_equals_the_export_and_every_page(survey, api):
    sent = []
    for number, text in enumerate([*AWKWARD, "the last person"]):
        person, record = take_part(survey, number, comment=text, sum=["3", "4"], screens=5 if number == 4 else 99)
        sent += [(person.pseudonym, *each) for each in record]

    for table in TABLES:
        paged = list(pages(api, f"{STUDY}{table}/?page_size=4"))
        assert len(paged) == 4
        as_text = [{name: as_in_csv(cell) for name, cell in row.items()} for page in paged for row in page]
        downloaded = api.get(f"{STUDY}export/{table}.raw.csv").getvalue()
        assert as_text == read_csv(downloaded)
        assert downloaded == file(survey, table, "raw.csv")

    answers = [row for row in read_csv(file(survey, "answers", "raw.csv")) if row["question"]]
    assert sent == [
        (row["participant"], row["question"], row["item"], int(row["attempt"]), row["typed"], int(row["rt_ms"]))
        for row in answers
    ]
    wide = {row["participant"]: row for row in read_csv(file(survey, "wide", "raw.csv"))}
    last_tries = {(who, f"{name}.{item}" if item else name): text for who, name, item, _, text, _ in sent}
    assert {(who, column): wide[who][column] for who, column in last_tries} == last_tries


def test_paging_neither_skips_nor_repeats_while_people_arrive(survey, api):
    people = [take_part(survey, number, screens=2)[0] for number in range(3)]
    paged = pages(api, f"{STUDY}participants/?page_size=2")
    first = next(paged)
    take_part(survey, 0)
    people += [take_part(survey, number)[0] for number in (3, 4)]
    assert [row["participant"] for page in (first, *paged) for row in page] == [each.pseudonym for each in people]


def test_queries_do_not_grow_with_people_or_studies(survey, owner, api):
    def queries():
        with CaptureQueriesContext(connection) as seen:
            for url in ["/api/v1/studies/", *STUDY_URLS]:
                api.get(url if url.endswith(("studies/", "fruit/")) else f"{url}?with_ids=true").getvalue()
        return len(seen)

    take_part(survey, 0)
    few = queries()
    for number in range(1, 6):
        take_part(survey, number)
        lifecycle.create_study(protocol(), f"other-{number}", by=owner)
    assert queries() == few


@pytest.mark.parametrize("path", ["participants/", "export/wide.csv"])
def test_recruiter_ids_need_the_owner_and_are_audited(survey, owner, outsider, api, path):
    person, _ = take_part(survey, 0xABCDEF)
    Membership.objects.create(study=survey, user=outsider, role="editor")
    assert client_of(outsider).get(STUDY + path).status_code == 200
    assert failure(client_of(outsider).get(f"{STUDY}{path}?with_ids=true")) == (403, "permission_denied")
    assert person.identity.person_id.encode() in api.get(f"{STUDY}{path}?with_ids=true").getvalue()
    assert survey.audit_log.get(action="data.ids_exported").by == owner


def test_a_download_streams_and_names_simulated_data(survey, api):
    simulate(survey, 2, seed=1)
    response = api.get(f"{STUDY}export/wide.csv?data=simulated", headers={"Accept": "text/csv"})
    assert response.streaming and response["Cache-Control"] == "no-store"
    assert response["Content-Disposition"] == 'attachment; filename="fruit-simulated-wide.csv"'
    assert len(read_csv(response.getvalue())) == 2
    assert api.get(f"{STUDY}participants/").json()["results"] == []


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("answers/?data=all", 400, "data: Choose from"),
        ("answers/?dta=simulated", 400, "no parameter dta"),
        ("answers/?question=mod", 400, "no question mod"),
        ("answers/?cell=frame=gian", 400, "frame=gain"),
        ("answers/?status=active&status=finished", 400, "only once"),
        ("answers/?changed_since=2024-01-31&included=true", 400, "would hide people"),
        ("participants/nobody/", 404, "no such person"),
        ("answers/%0A", 404, "address"),
        ("answers/?page_size=0", 400, "page_size"),
        ("answers/?page_size=501", 400, "500"),
        ("answers/?version=9", 400, "no version 9"),
        ("answers/?cursor=cD1hYmM%3D", 404, "cursor"),
        ("export/everything.csv", 404, "participants, answers"),
        ("export/wide.docx", 404, "raw.csv"),
        ("answer/", 404, "no such address"),
    ],
)
def test_a_mistake_is_named_in_the_one_error_shape(survey, api, path, status, cause):
    response = api.get(STUDY + path)
    assert failure(response)[0] == status
    assert cause in response.json()["error"]["message"] and "non_field" not in response.text


def test_the_schema_is_valid_and_lists_the_routes(api, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    paths = api.get("/api/v1/schema/").json()["paths"]
    assert {"/api/v1/studies/{slug}/answers/", "/api/v1/studies/{slug}/export/{table}.{extension}"} <= set(paths)


def test_create_token_prints_a_working_key_last_and_can_revoke_the_others(survey, api):
    call_command("create_token", "owner", "--replace", stdout=(out := io.StringIO()))
    key = out.getvalue().splitlines()[-1]
    assert api.get(STUDY, headers={"Authorization": f"Token {key}"}).status_code == 200
    assert api.get(STUDY).status_code == 401
    with pytest.raises(CommandError, match="no account nobody"):
        call_command("create_token", "nobody")


def test_downloads_leave_threads_for_participants(survey, api, monkeypatch):
    monkeypatch.setattr(downloads, "_running", set())
    url = f"{STUDY}export/wide.csv"
    running = [api.get(url) for _ in range(downloads.MAX_DOWNLOADS)]
    for response in running:
        next(response.streaming_content)
    assert failure(refused := api.get(url)) == (429, "throttled")
    assert refused["Retry-After"] == "5"
    for response in running:
        response.getvalue()
    assert api.get(url).status_code == 200
