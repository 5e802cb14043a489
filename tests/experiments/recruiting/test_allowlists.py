from datetime import timedelta

import pytest
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.recruiting import drafts, listings, transitions
from tests.experiments.recruiting.stand_in import TOKEN
from tests.taking_part import consenting
from tests.waves import finish, first_wave, next_wave


def test_prolific_invites_only_finishers_and_only_once_they_are_due(owner, prolific):
    first = first_wave(owner)
    second = next_wave(first, owner, delay=timedelta(days=2))
    listings.connect(second, TOKEN, "USD")
    consenting(first)
    with pytest.raises(CredenceError, match="Nobody can be invited yet"):
        drafts.create(second, "Part two.", 2)
    early, _ = finish(first)
    drafts.create(second, "Part two.", 2)
    assert prolific.remote["filters"] == [{"filter_id": "custom_allowlist", "selected_values": [early]}]

    late, _ = finish(first)
    prolific.remote["filters"].append(age := {"filter_id": "age", "selected_range": {"lower": 18}})
    with pytest.raises(CredenceError, match="too early: 2 in all"):
        transitions.transition(second, "publish", "2.00")
    first.participants.update(ended_at=timezone.now() - timedelta(days=2))
    transitions.transition(second, "publish", "2.00")
    assert prolific.remote["status"] == "ACTIVE"
    assert prolific.remote["filters"] == [
        age,
        {"filter_id": "custom_allowlist", "selected_values": sorted([early, late])},
    ]


def test_without_a_token_an_owner_gets_the_list_to_paste(owner, client):
    first = first_wave(owner)
    next_wave(first, owner)
    people = sorted(finish(first)[0] for _ in range(2))
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    assert people[0] not in client.get(url := "/admin/studies/second/settings/waves/").text
    assert ",".join(people) in client.post(url, {"list": "yes"}).text
