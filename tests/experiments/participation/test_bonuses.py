import csv
from decimal import Decimal
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from experiments.models import Bonus, Participant
from experiments.participation import turns
from experiments.participation.erasure import erase
from experiments.participation.simulation import simulate
from experiments.protocol.errors import ProtocolError
from tests.taking_part import Person, consenting, number_screen, open_study, protocol, start_preview

pytestmark = pytest.mark.django_db
PRIZE = {"amount": 1.1, "promise": "Win & get **{{ prize.amount }}**.", "role": "side", "owed_after": "last"}
OFFER = {"screen": "offer", "title": "An offer", "promises": "prize"}
REVEAL = {"screen": "reveal", "title": "You argue {{ side }}", "reveals": "prize"}
FLOW = [OFFER, number_screen("first"), number_screen("second"), REVEAL, number_screen("last")]


def debate(flow=FLOW, **prize):
    return protocol(
        *flow,
        currency="GBP",
        factors={"side": ["against"]},
        incentives={"prize": PRIZE | prize},
        debrief={"text": "There is no debate."},
        exclusions=[{"rule": "too_high", "when": "last > 90"}],
    )


def test_the_promise_is_recorded_as_shown_then_the_reveal_then_the_debt():
    person = consenting(open_study(debate()))
    assert "Win &amp; get <strong>£1.10</strong>." in person.html
    bonus = Bonus.objects.get()
    assert (bonus.promise, bonus.amount, bonus.currency) == ("Win & get £1.10.", Decimal("1.10"), "GBP")
    person.go_on(until="second")
    assert Bonus.objects.values_list("state", "role", "revealed_at").get() == ("promised", "", None)
    person.go_on(until="last").answer(last="not a number")
    assert Bonus.objects.values_list("state", "role", "owed_at").get() == ("promised", "against", None)
    form = person.form(last="5")
    person.send(form).send(form)
    bonus, times = Bonus.objects.get(), dict(person.row.responses.values_list("screen", "submitted_at"))
    assert bonus.state == "owed"
    assert (bonus.promised_at, bonus.revealed_at, bonus.owed_at) == (times["consent"], times["second"], times["last"])


@pytest.mark.parametrize("then", ["excluded", "withdraws", "erased"])
def test_a_bonus_stays_owed(then):
    person = consenting(open_study(debate())).go_on(last="95", keep_data="no" if then == "withdraws" else "yes")
    if then == "erased":
        erase(person.row)
    assert person.row.excluded if then == "excluded" else person.row.erased
    assert Bonus.objects.values_list("state", "amount").get() == ("owed", Decimal("1.10"))


def test_the_last_measure_and_the_debt_commit_together(transactional_db, monkeypatch):
    person = consenting(open_study(debate())).go_on(until="last")
    row, record = person.row, turns.bonuses.record
    monkeypatch.setattr(turns.bonuses, "record", lambda *args: record(*args) or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        turns.submit(row.token, row.step, 1, {"last": ["5"]})
    assert "last" not in person.row.values and Bonus.objects.get().state == "promised"


def test_a_promise_that_an_order_puts_after_the_last_measure_is_owed_at_once():
    backwards = {"group": "both", "reverse_if": "side == 'against'", "flow": [OFFER, number_screen("last")]}
    consenting(open_study(debate([backwards]))).answer()
    assert Bonus.objects.get().state == "owed"


def test_an_ordinary_turn_makes_no_query_for_bonuses():
    person = consenting(open_study(debate())).go_on(until="first")
    queries = []
    # Django's own record lacks the text of prepared statements.
    with connection.execute_wrapper(lambda execute, sql, *rest: queries.append(sql) or execute(sql, *rest)):
        turns.submit(person.row.token, 2, 1, {"first": ["5"]})
    assert person.row.values["first"] == 5 and queries and not any("bonus" in each for each in queries)


def test_previews_and_simulated_people_are_promised_nothing():
    study = open_study(debate())
    Person(start_preview(study, "side=against").get_absolute_url()).go_on()
    simulate(study, 3, seed=1)
    assert Participant.objects.filter(progress="finished").count() == 4 and not Bonus.objects.exists()


def test_the_admin_and_the_participants_table_show_bonuses(client, owner, tmp_path):
    study = open_study(debate(), by=owner)
    done, _ = consenting(study).go_on(keep_data="no").row, consenting(study)
    client.force_login(owner)
    listed = client.get(f"/admin/studies/{study.slug}/participants/").text
    assert "1.10 GBP owed" in listed and "1.10 GBP promised" in listed
    assert "Win &amp; get £1.10." in client.get(f"/admin/studies/{study.slug}/participants/{done.pseudonym}/").text
    call_command("export", study.slug, table="participants", format="csv", out=str(tmp_path / "people.csv"))
    rows = csv.DictReader((tmp_path / "people.csv").read_text("utf-8-sig").splitlines())
    assert [(float(r["bonus_promised"]), float(r["bonus_earned"]), bool(r["role_revealed_at"])) for r in rows] == [
        (1.1, 1.1, True),
        (1.1, 0, False),
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"amount": 0.005}, "2 decimal places"),
        ({"amount": 0}, "greater than 0"),
        ({"owed_after": "lest"}, "did you mean `last`"),
        ({"promise": "You said {{ first }}"}, "kept after erasure"),
        ({"flow": FLOW[1:]}, "no screen has `promises: prize`"),
        ({"flow": [OFFER | {"promises": "price"}, *FLOW[1:]]}, "did you mean `prize`"),
        ({"flow": [REVEAL, OFFER, FLOW[-1]]}, "before any screen promises"),
        ({"flow": [FLOW[-1], OFFER]}, "comes before the bonus is promised"),
    ],
)
def test_a_faulty_incentive_is_named(changes, message):
    with pytest.raises(ProtocolError, match=message):
        debate(**changes)


def test_a_promise_lapses_when_the_run_ends_before_it_is_earned():
    leave = number_screen("first") | {"end_if": [{"when": "first > 90", "ending": "ineligible"}]}
    endings = {"ineligible": {"title": "No bonus is due", "action": "request_return"}}
    prize = {"prize": {"amount": 1, "promise": "You may win.", "owed_after": "last"}}
    study = open_study(protocol(OFFER, leave, number_screen("last"), incentives=prize, endings=endings))
    consenting(study).go_on(first="95"), consenting(study).go_on(first="5"), consenting(study)
    assert [bonus.state for bonus in Bonus.objects.all()] == ["lapsed", "owed", "promised"]
    Bonus.objects.filter(state="lapsed").update(state="promised")  # As the first release left it.
    import_module("experiments.migrations.0003_prolific_records").lapse_promises(apps, None)
    assert [bonus.state for bonus in Bonus.objects.all()] == ["lapsed", "owed", "promised"]
