import json

import pytest

from experiments.jobs import runner
from experiments.models import ApiToken, Job
from experiments.protocol.loader import as_document, built_in, validate
from experiments.studies import lifecycle
from tests.forms import Forms
from tests.taking_part import protocol
from tests.vignettes import FRAME, between, looped, vote

PLAN = "/admin/studies/risks/plan/"


def work():
    runner.perform(runner.claim("fits"), lambda share, doing: None)


@pytest.fixture
def post(client, owner):
    headers = {"Authorization": f"Token {ApiToken.issue(owner)}"}
    return lambda path, body: client.post(f"/api/v1/studies/{path}", body, "application/json", headers=headers)


def test_the_formula_is_the_same_in_the_admin_the_api_and_the_command(owner, admin, api, command):
    lifecycle.create_study(built_in("mock-trial-2"), "trial", by=owner)
    reply = api("trial/power/?power=0.9&fee=0.2").json()
    assert reply == json.loads(command("power", "mock-trial-2", "--power=0.9", "--fee=0.2", "--json"))
    assert reply["advice"] in admin("trial/plan/?power=90%25&fee=0,2").text
    assert "Recruit 296 people to include 266; it will cost about $1,183.70." in admin("trial/plan/").text
    assert "Power wanted must be a number from" in admin("trial/plan/?power=high").text


def test_the_admin_simulates_and_says_when_the_protocol_has_changed(study, admin, client):
    admin("risks/plan/simulation/")
    refused = client.post(f"{PLAN}simulation/", {"sizes": "20000", "runs": "10000"})
    assert "the limit is" in refused.text and 'value="20000"' in refused.text and not Job.objects.exists()
    form = {"sizes": "10, 30", "runs": "20", "assume_beta": "0.25", "assume_alpha": "0.5", "alpha": "0.01"}
    assert "<progress" in client.post(f"{PLAN}simulation/", form, follow=True).text
    work()
    page, settings = admin("risks/plan/simulation/").text, Job.objects.get().result["settings"]
    assert (settings["alpha"], settings["effects"]["alpha"]) == (0.01, 0.5)
    assert "Recruit" in page and "Approximate fit" in page
    assert page.count("<circle") == 3 * len(Job.objects.get().result["sizes"]) > 4  # Sizes between the two were added.
    assert "has changed" not in page
    lifecycle.publish(study, validate(as_document(study.protocol) | {"minutes": 13}))
    assert "has changed" in admin("risks/plan/simulation/").text


def test_the_api_starts_follows_and_cancels_a_simulation(owner, post, api, client):
    lifecycle.create_study(protocol(), "plain", by=owner)
    assert "no effect 'beta'" in post("plain/power/simulations/", {"effects": {"beta": 1}}).json()["error"]["message"]
    assert post("plain/power/simulations/", {"size": 3}).status_code == 400
    started = post("plain/power/simulations/", {"sizes": [20, 200], "runs": 20, "effects": {"d": 0.8}})
    assert started.status_code == 202
    work()
    job = api(started["Location"].partition("/studies/")[2]).json()
    assert job["state"] == "done" and 20 < job["result"]["n_required"] < 200
    assert api("plain/power/simulations/").json()["results"] == [job]
    assert api(f"plain/artefact-checks/{job['id']}/").status_code == 404
    waiting = post("plain/power/simulations/", {})["Location"]
    assert (
        client.delete(waiting, headers={"Authorization": f"Token {ApiToken.issue(owner)}"}).json()["state"]
        == "cancelled"
    )


def test_numbers_of_items_are_compared_in_the_admin_and_the_api(owner, post, admin, client):
    lifecycle.create_study(looped(12), "stories", by=owner)
    effects = {"rating.mood=sad": 0.6, "rating.story=s1": 0.1}
    body = {"sizes": [10], "items": [6, 30], "runs": 20, "effects": effects}
    assert post("stories/power/simulations/", body).status_code == 202
    work()
    assert [row["n_items"] for row in Job.objects.get().result["by_items"]] == [6, 30]
    page = admin("stories/plan/simulation/").text
    assert "People needed by number of items" in page and "People needed" in admin("stories/plan/").text
    # The form opens with what was last asked for, so sending it back asks for the same.
    client.post("/admin/studies/stories/plan/simulation/", Forms(page).having("sizes"))
    first, second = (job.arguments for job in Job.objects.order_by("pk"))
    assert first == second


@pytest.mark.parametrize("name", ["life-events", "mock-trial-2", "urn-draws", ""])
def test_the_form_for_effects_replaces_simulated_people_unless_it_is_refused(name, owner, admin, client):
    design = built_in(name) if name else between(FRAME, vote(["left", "centre", "right"]))
    study, url = lifecycle.create_study(design, "trial", by=owner), "/admin/studies/trial/preview/effects/"
    form = Forms(admin("trial/preview/effects/").text).having("people") | {"people": "3"}
    assert [client.post(url, form).status_code for _ in range(2)] == [302, 302]
    kept = set(study.participants.values_list("pk"))
    assert "gamma" in client.post(url, form | {"other_effects": "gamma=1"}).context["form"].non_field_errors()[0]
    assert len(kept) == 3 and set(study.participants.values_list("pk")) == kept


def test_the_artefact_check_uses_the_included_peoples_priors(study, add_people, admin, post):
    body = {"priors": "real", "runs": 20}
    assert "no real participants" in post("risks/artefact-checks/", body).json()["error"]["message"]
    people = add_people(study, 10)
    add_people(study, 1, kind="simulated")
    assert post("risks/artefact-checks/", body).status_code == 202
    work()
    page = admin("risks/plan/artefact-check/").text
    assert "With 10 people who have no bias" in page and "approximate fit" in page
    assert not [person for person in people if person.pseudonym in json.dumps(Job.objects.get().result)]
