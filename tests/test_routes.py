"""Every admin and API route, found by walking the URLs, as tried by those who may not have it.

A new route is covered without being listed. It needs an entry below only if it is meant to be more open.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from uuid import UUID

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, is_valid_path
from django.utils.regex_helper import normalize

from experiments import jobs
from experiments.accounts import teams
from experiments.models import ApiToken, Identity
from experiments.studies import lifecycle
from tests.taking_part import consenting, number_screen, protocol

OPEN_TO_ANYONE = {"admin:login", "admin:logout", "panel:join", "panel:invitation", "protocol_schema"}
OPEN_TO_ANYONE |= {"panel:first_account", "panel:first_account_link"}
VIEWERS_MAY_POST = {"panel:leave"}
ENDS_ACCESS = {"admin:logout", "panel:leave"}
PERSON_ID = "abcdef012345" * 2
INLINE = re.compile(r'<script(?![^>]* (src=|type="application/json"))|<style|<[^>]*\s(style|on\w+)="|src="(https?:)?//')


@dataclass(frozen=True)
class Route:
    name: str
    template: str
    arguments: tuple[str, ...]
    view: Callable

    @property
    def is_api(self):
        return self.template.startswith("api/")

    def url(self, known):
        """With each argument's known value if the route takes it, and otherwise a stand-in that it does take."""
        for values in product(*([known.get(name, 1), "guess", 1, UUID(int=1)] for name in self.arguments)):
            url = "/" + self.template % dict(zip(self.arguments, values, strict=True))
            if (match := is_valid_path(url)) and match.func is self.view:
                return url
        if self.arguments:
            pytest.fail(f"Nothing leads to {self.template}. Give `furnish` a value for its arguments.")
        return "/" + self.template  # Another route has the same address.


def walk(patterns, prefix="", namespace=""):
    for each in patterns:
        regex = prefix + each.pattern.regex.pattern.removeprefix("^")
        if isinstance(each, URLResolver):
            yield from walk(each.url_patterns, regex, f"{each.namespace}:" if each.namespace else namespace)
        else:
            template, arguments = normalize(regex)[0]
            yield Route(f"{namespace}{each.name}", template, tuple(arguments), each.callback)


@pytest.fixture(scope="module")
def routes():
    found = [route for route in walk(get_resolver().url_patterns) if not re.match(r"[mps]/|$", route.template)]
    assert {"panel:rule", "panel:job", "admin:login", "analysis:file", "api-export"} <= {each.name for each in found}
    return sorted(found, key=lambda route: route.name in ENDS_ACCESS)


def furnish(owner, slug):
    """A study with something of each kind, and the arguments that lead to them."""
    study = lifecycle.create_study(protocol(number_screen("guess"), title=f"Title of {slug}"), slug, by=owner)
    lifecycle.move(study, "open")
    person = consenting(study, person=PERSON_ID).go_on().row
    teams.invite(study, "viewer", "invited-in-confidence", by=owner)
    job = jobs.enqueue(jobs.Kind(f"Job of {slug}", "unused"), study)
    token = owner.api_tokens.create(digest=slug)
    names = {"pk": token.pk, "table": "wide", "extension": "csv", "name": "participants.csv"}
    return study, {"slug": slug, "pseudonym": person.pseudonym, "key": job.pk, "id": job.pk, **names}


@pytest.fixture
def hidden(owner):
    return furnish(owner, "hidden-study")


class Visitor:
    def __init__(self, user=None):
        self.admin, self.api = Client(), Client()
        if user:
            self.admin.force_login(user, "django.contrib.auth.backends.ModelBackend")
            self.api = Client(headers={"Authorization": f"Token {ApiToken.issue(user)}"})

    def ask(self, method, route, known, **data):
        """The status, and all that was sent. No reply may be an error of ours or go without the policy."""
        url = route.url(known)
        response = getattr(self.api if route.is_api else self.admin, method)(url, data)
        policy, body = response["Content-Security-Policy"], response.getvalue().decode(errors="replace")
        assert response.status_code < 500 and "default-src '" in policy and "unsafe" not in policy, url
        if "html" in response.get("Content-Type", "") and "attachment" not in response.get("Content-Disposition", ""):
            assert not INLINE.search(body), url
        # Only the CSRF token differs between two equal pages.
        return response.status_code, re.sub(r'value="\w{64}"', "", body) + response.get("Location", "")


def writes(queries):
    return [query["sql"] for query in queries if re.match("INSERT|UPDATE|DELETE", query["sql"])]


def secrets_of(study, known):
    return [study.slug, known["pseudonym"], PERSON_ID, *study.codes.values_list("code", flat=True)]


@pytest.mark.parametrize("method", ["get", "post"])
def test_anonymous_visitors_must_sign_in(routes, hidden, method):
    visitor, (study, known) = Visitor(), hidden
    for route in routes:
        with CaptureQueriesContext(connection) as queries:
            status, sent = visitor.ask(method, route, known)
        if route.is_api:
            assert status == 401, route
        elif route.name not in OPEN_TO_ANYONE:
            assert (status, sent) == (302, f"/admin/login/?next={route.url(known)}"), route
        assert study.name not in sent and not writes(queries), route


@pytest.mark.parametrize("method", ["get", "post"])
def test_outsiders_cannot_tell_a_study_from_none(routes, hidden, outsider, method):
    visitor, (study, known) = Visitor(outsider), hidden
    for route in routes:
        with CaptureQueriesContext(connection) as queries:
            status, sent = visitor.ask(method, route, known)
        assert not [secret for secret in secrets_of(study, known) if secret in sent], route
        if "slug" in route.arguments:
            assert status == 404 and not writes(queries), route
            assert (status, sent) == visitor.ask(method, route, known | {"slug": "no-such-study"}), route


def test_viewers_change_nothing_and_see_no_ids(routes, hidden, outsider):
    study, known = hidden
    study.memberships.create(user=outsider, role="viewer")
    visitor = Visitor(outsider)
    for route in (route for route in routes if "slug" in route.arguments):
        _, sent = visitor.ask("get", route, known)
        assert PERSON_ID not in sent and "invited-in-confidence" not in sent, route
        if route.name not in VIEWERS_MAY_POST:
            with CaptureQueriesContext(connection) as queries:
                status, _ = visitor.ask("post", route, known)
            assert status in (403, 405) and not writes(queries), route


def test_nothing_in_ones_own_study_reveals_or_reaches_another(routes, hidden, owner, outsider, admin_user):
    (study, theirs), (own, mine) = hidden, furnish(outsider, "own-study")
    Identity.objects.filter(study=own).update(person_id="someone-else")
    teams.group(own, study, by=admin_user)
    visitor, secrets = Visitor(outsider), secrets_of(study, theirs)
    for route in routes:
        _, sent = visitor.ask("get", route, mine)
        assert not [secret for secret in secrets if secret in sent], route

    # The other study's rows, asked for under one's own study's address.
    rows = {"panel:member": study.memberships.get().pk, "panel:revoke_invitation": study.invitations.get().pk}
    for route in routes:
        if "slug" in route.arguments and {"pseudonym", "key", "id", "pk"} & set(route.arguments):
            crossed = theirs | {"slug": own.slug, "pk": rows.get(route.name, 0)}
            with CaptureQueriesContext(connection) as queries:
                statuses = {visitor.ask(method, route, crossed)[0] for method in ("get", "post")}
            assert 200 not in statuses, route
            assert not [sql for sql in writes(queries) if "experiments_job" not in sql], route
    assert study.jobs.get(pk=theirs["key"]).state == "waiting"


def test_counts_and_lists_ignore_other_peoples_studies(routes, owner, outsider):
    _, known = furnish(outsider, "own-study")
    visitor = Visitor(outsider)
    general = [route for route in routes if not route.arguments and route.name not in {"panel:new_study", "api-schema"}]
    before = [visitor.ask("get", route, known) for route in general]
    furnish(owner, "hidden-study")
    assert [visitor.ask("get", route, known) for route in general] == before
