import logging
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client
from django.utils import timezone

from credence.logs import RedactingFormatter
from experiments.accounts import teams
from experiments.errors import CredenceError
from experiments.models import ApiToken, Invitation

TEAM, JOIN = "/admin/studies/risks/team/", "/admin/join/"
ACCOUNT = {"username": "ada", "password1": "a long pass phrase", "password2": "a long pass phrase"}


@pytest.fixture(autouse=True)
def owner_may_add_accounts(owner):
    owner.user_permissions.add(Permission.objects.get(codename="add_user"))


def roles(study):
    return dict(study.memberships.values_list("user__username", "role"))


def invite(panel, role="editor"):
    return panel.post(TEAM, {"role": role}).context["link"]


def opened(client, link):
    """The form on the page that the link leads to."""
    return {"invitation": client.get(link, follow=True).context["invitation"].pk}


def test_a_newcomer_makes_an_account_at_a_link_that_works_once(panel, study, client):
    link, second = invite(panel), Client()
    secret = link.split("/")[-2]
    assert secret not in str([*Invitation.objects.values(), *study.audit_log.values()]) + panel.get(TEAM).text
    form = opened(client, link)
    opened(second, link)
    assert "too short" in client.post(JOIN, form | ACCOUNT | {"password1": "x", "password2": "x"}).text
    assert "joined the team as editor" in client.post(JOIN, form | ACCOUNT | {"is_superuser": "on"}, follow=True).text
    assert second.post(JOIN, form | ACCOUNT | {"username": "bob"}).status_code == second.get(link).status_code == 404
    assert roles(study) == {"owner": "owner", "ada": "editor"}
    assert list(User.objects.values_list("is_superuser", flat=True)) == [False, False]


def test_someone_with_an_account_signs_in_and_joins(panel, study, outsider, client):
    form = opened(client, invite(panel, "viewer"))
    page = client.post(f"/admin/login/?next={JOIN}", {"username": "outsider", "password": "outsider's password"})
    assert "Join as outsider" in client.get(page.url).text and "outsider" not in roles(study)
    client.post(JOIN, form)
    assert roles(study)["outsider"] == "viewer"


def test_only_those_whom_a_superuser_allows_let_newcomers_in(panel, study, owner, outsider, signed_in, admin_user):
    def allow(**box):
        signed_in(admin_user).post(f"/admin/accounts/{owner.pk}/", {"form": "account", "is_active": "on", **box})

    stranger, link = Client(), invite(panel)
    form = opened(stranger, link)
    allow()
    assert "They need an account" in panel.get(TEAM).text
    assert "You need an account" in stranger.post(JOIN, form | ACCOUNT).text and "ada" not in roles(study)
    colleague = signed_in(outsider)
    colleague.post(JOIN, opened(colleague, invite(panel)))
    allow(invites="on")
    stranger.post(JOIN, form | ACCOUNT)
    assert roles(study) == {"owner": "owner", "outsider": "editor", "ada": "editor"}


@pytest.mark.parametrize(("url", "model"), [(TEAM, Invitation), ("/admin/tokens/", ApiToken)])
def test_reloading_makes_no_second_secret(panel, study, url, model):
    def form():
        return {"csrfmiddlewaretoken": str(panel.get(url).context["csrf_token"]), "role": "viewer", "name": "R"}

    panel.post(url, first := form())
    assert "was made already" in panel.post(url, first, follow=True).text and model.objects.count() == 1
    panel.post(url, form())
    assert model.objects.count() == 2


def test_trying_ones_own_link_neither_demotes_nor_uses_it(panel, study):
    panel.post(JOIN, opened(panel, invite(panel, "viewer")))
    assert roles(study) == {"owner": "owner"} and Invitation.objects.exists()


@pytest.mark.parametrize("fate", ["expired", "revoked", "inviter demoted", "inviter switched off"])
def test_a_dead_link_admits_nobody(panel, study, owner, outsider, client, fate):
    form = opened(client, invite(panel))
    if fate == "expired":
        Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif fate == "revoked":
        panel.post(f"{TEAM}invitations/{form['invitation']}/revoke/")
    elif fate == "inviter demoted":
        study.memberships.create(user=outsider, role="owner")
        teams.set_role(study, owner, "editor", by=outsider)
    else:
        User.objects.update(is_active=False)
    assert client.post(JOIN, form | ACCOUNT).status_code == 404
    assert not User.objects.filter(username="ada").exists()


def test_a_links_secret_stays_out_of_the_log(panel, study, client, caplog):
    link = invite(panel)
    with caplog.at_level(logging.WARNING):
        for mangled in (link[:-2] + "/", link + "x", link.replace("/join", "/%20join")):
            client.get(mangled)
    log = "\n".join(map(RedactingFormatter().format, caplog.records))
    assert log.count("[secret]") == 3 and link.split("/")[-2][:20] not in log


def test_a_study_never_loses_its_last_owner(panel, study, owner, viewer):
    mine, theirs = (f"{TEAM}members/{study.memberships.get(user=user).pk}/" for user in (owner, viewer))
    for url, form in [(mine, {"role": "editor"}), (mine, {"remove": ""}), (TEAM + "leave/", {})]:
        assert "only owner" in panel.post(url, form, follow=True).text
    panel.post(theirs, {"role": "owner"})
    panel.post(TEAM + "leave/")
    assert roles(study) == {"viewer": "owner"} and panel.get(TEAM).status_code == 404


def test_an_owner_who_cannot_sign_in_does_not_count(study, owner, viewer):
    teams.set_role(study, viewer, "owner", by=owner)
    User.objects.filter(pk=viewer.pk).update(is_active=False)
    with pytest.raises(CredenceError, match="only owner"):
        teams.set_role(study, owner, None, by=owner)


def test_editors_neither_manage_the_team_nor_delete(study, owner, viewer, signed_in):
    teams.set_role(study, viewer, "editor", by=owner)
    client, member = signed_in(viewer), study.memberships.get(user=viewer).pk
    privacy = [f"settings/privacy/{action}" for action in ("", "erase/", "remove-ids/")]
    team = ["team/", f"team/members/{member}/", "team/invitations/1/revoke/"]
    for path in [*team, *privacy, "settings/group/", "settings/delete/"]:
        assert client.post(f"/admin/studies/risks/{path}", {"role": "owner"}).status_code == 403, path


def test_the_audit_log_reads_as_sentences_even_for_unknown_actions(panel, study, owner, viewer):
    for _ in range(50):
        study.audit("team.left")
    teams.set_role(study, viewer, "editor", by=owner)
    study.audit("payment.batch_sent", owner, total_amount=12.5, to=["<b>", "{x}"])
    study.audit("version.published")
    first, second = (panel.get("/admin/studies/risks/settings/audit/", {"page": page}).text for page in (1, 2))
    assert "Changed viewer from viewer to editor." in first and "Version: published." in first
    assert "Payment: batch sent (to: &lt;b&gt;, {x}; total amount: 12.5)." in first
    assert "Created the study." in second and "Created the study." not in first
