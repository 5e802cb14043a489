import pytest
from django.core.management import call_command
from django.test import Client

from experiments.models import ApiToken

PASSWORD = "a long pass phrase"


def signs_in(username, password):
    return Client().post("/admin/login/", {"username": username, "password": password}).status_code == 302


def test_a_token_is_shown_once_and_revoked_only_by_its_holder(panel, signed_in, outsider):
    response = panel.post("/admin/tokens/", {"name": "Laptop"})
    key, token = response.context["key"], ApiToken.objects.get()
    assert key in response.text
    assert key not in str(list(ApiToken.objects.values()))
    assert key not in panel.get("/admin/tokens/").text
    api = Client(headers={"Authorization": f"Token {key}"})
    assert signed_in(outsider).post(f"/admin/tokens/{token.pk}/revoke/").status_code == 404
    assert api.get("/api/v1/studies/").status_code == 200
    panel.post(f"/admin/tokens/{token.pk}/revoke/")
    assert api.get("/api/v1/studies/").status_code == 401


def test_only_superusers_manage_accounts_and_new_ones_can_sign_in(panel, owner, signed_in, admin_user):
    for url in ("/admin/accounts/", f"/admin/accounts/{owner.pk}/"):
        assert panel.get(url).status_code == panel.post(url, {"form": "account"}).status_code == 403
    assert "Accounts" not in panel.get("/admin/").text
    signed_in(admin_user).post("/admin/accounts/", {"username": "ada", "password1": PASSWORD, "password2": PASSWORD})
    assert signs_in("ada", PASSWORD)


def test_a_superuser_sets_a_password_which_signs_its_holder_out(panel, owner, signed_in, admin_user):
    form = {"form": "password", "new_password1": PASSWORD, "new_password2": PASSWORD}
    signed_in(admin_user).post(f"/admin/accounts/{owner.pk}/", form)
    assert signs_in("owner", PASSWORD)
    assert panel.get("/admin/").status_code == 302


def test_neither_a_studys_only_owner_nor_oneself_can_be_switched_off(study, owner, viewer, signed_in, admin_user):
    client = signed_in(admin_user)
    assert "only owner of: risks" in client.post(f"/admin/accounts/{owner.pk}/", {"form": "account"}).text
    for user in (viewer, admin_user, owner):
        client.post(f"/admin/accounts/{user.pk}/", {"form": "account"})
        user.refresh_from_db()
    assert (viewer.is_active, admin_user.is_active, admin_user.is_superuser, owner.is_active) == (0, 1, 1, 1)


def test_changing_ones_password_needs_the_old_one_and_keeps_this_session(panel):
    new = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    assert panel.post("/admin/password/", {"old_password": "wrong", **new}).context["form"].errors
    assert "is changed" in panel.post("/admin/password/", {"old_password": "owner's password", **new}, follow=True).text
    assert signs_in("owner", PASSWORD)


def test_a_locked_username_stays_locked_however_it_is_spelt(owner):
    for _ in range(10):
        response = Client().post("/admin/login/", {"username": "owner", "password": "wrong"})
    assert "Too many wrong passwords" in response.text
    assert not any(signs_in(name, "owner's password") for name in ("owner", " owner ", "ｏwner", "Owner"))


@pytest.mark.parametrize("way", ["password", "unlock", "command"])
def test_accounts_shows_a_lock_and_a_new_password_lifts_it(owner, signed_in, admin_user, monkeypatch, way):
    client, url = signed_in(admin_user), f"/admin/accounts/{owner.pk}/"
    for _ in range(10):
        assert "Locked" not in client.get("/admin/accounts/").text
        signs_in("owner", "wrong")
    assert "Locked" in client.get("/admin/accounts/").text and "Unlock" in client.get(url).text
    if way == "command":
        monkeypatch.setattr("getpass.getpass", lambda prompt: PASSWORD)
        call_command("changepassword", "owner")
    else:
        client.post(url, {"form": way, "new_password1": PASSWORD, "new_password2": PASSWORD})
    assert "Locked" not in client.get("/admin/accounts/").text
    assert signs_in("owner", "owner's password" if way == "unlock" else PASSWORD)


@pytest.mark.django_db
def test_a_stale_form_is_explained():
    response = Client(enforce_csrf_checks=True).post("/admin/login/")
    assert (response.status_code, "reload the page" in response.text) == (403, True)
