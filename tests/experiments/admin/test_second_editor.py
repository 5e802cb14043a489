"""Each form that edits what is stored, opened twice and saved twice."""

import pytest
from django.contrib.auth.models import User

from experiments.models import CompletionCode, Preregistration, Study
from tests.forms import Forms

STUDY = "/admin/studies/risks/"


def codes(column):
    return lambda: [getattr(CompletionCode.objects.get(ending=name), column) for name in ("completed", "withdrawn")]


def stored(rows, *columns):
    return lambda: [str(each) for each in rows.values_list(*columns).get()]


FORMS = {
    "settings": ("settings/", {"form": "settings"}, "places", "name", "{}", stored(Study.objects, "places", "name")),
    "codes": ("settings/", {"form": "codes"}, "code-completed", "code-withdrawn", "{}", codes("code")),
    "returns": (
        "recruit/",
        {"action": "returns"},
        "to-completed",
        "to-withdrawn",
        "https://a.org/{}",
        codes("return_url"),
    ),
    "plan": ("preregistration/", {}, "target", "seed", "{}", stored(Preregistration.objects, "target", "seed")),
}


@pytest.fixture(params=FORMS)
def form(request, panel, study):
    page, button, first, second, pattern, read = FORMS[request.param]
    if request.param == "returns":
        Study.objects.update(recruiter="connect")

    class Form:
        def __init__(self):
            self.response = panel.get(STUDY + page)

        def save(self, **numbers):
            typed = {{"first": first, "second": second}[name]: pattern.format(n) for name, n in numbers.items()}
            self.response = panel.post(STUDY + page, Forms(self.response.text).having(first) | button | typed)
            return self.response

        def holds(self, *numbers):
            return read() == [pattern.format(each) for each in numbers]

    return Form


def test_an_untouched_field_keeps_a_colleagues_value(form):
    mine, theirs = form(), form()
    assert theirs.save(first=600).status_code == mine.save(second=7).status_code == 302
    assert mine.holds(600, 7)


def test_a_field_that_both_changed_is_shown_before_it_is_replaced(form):
    mine, theirs = form(), form()
    theirs.save(first=600, second=8)
    assert "600” after you opened the page" in mine.save(first=50).text
    assert mine.holds(600, 8)
    mine.save()
    assert mine.holds(50, 8)


def test_a_sample_size_from_the_power_page_counts_as_a_change(panel, study):
    url = STUDY + "preregistration/"
    panel.post(url, Forms(panel.get(url + "?target=120").text).having("target"))
    assert Preregistration.objects.get().target == 120


def test_saving_an_old_account_page_does_not_make_a_superuser_again(signed_in, admin_user, viewer):
    User.objects.filter(pk=viewer.pk).update(is_superuser=True)
    client, url = signed_in(admin_user), f"/admin/accounts/{viewer.pk}/"
    sent = Forms(client.get(url).text).having("email")
    User.objects.filter(pk=viewer.pk).update(is_superuser=False)
    client.post(url, sent | {"form": "account", "first_name": "Ada"})
    assert User.objects.values_list("first_name", "is_superuser", "is_active").get(pk=viewer.pk) == ("Ada", False, True)


def test_an_old_team_page_does_not_undo_a_new_role(panel, study, viewer):
    member = study.memberships.filter(user=viewer)
    url = f"{STUDY}team/members/{member.get().pk}/"
    sent = next(each for each in Forms(panel.get(STUDY + "team/").text).all if each.get("role") == ["viewer"])
    member.update(role="owner")
    panel.post(url, sent)
    assert "someone else made" in panel.post(url, sent | {"role": "editor"}, follow=True).text
    assert member.get().role == "owner"
