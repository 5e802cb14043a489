import csv
import re
from decimal import Decimal
from random import Random

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from analysis.archive.restoration import restore
from analysis.power.cost import bonus_per_person
from experiments.datasets.importing import plan_import
from experiments.errors import CredenceError
from experiments.models import Bonus
from experiments.participation import turns
from experiments.participation.simulation import simulate
from experiments.protocol.loader import as_document, validate
from experiments.protocol.prelaunch import check
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from tests.surveys import file as exported_file
from tests.taking_part import consenting, number_screen, open_study, protocol
from tests.urns import URNS

pytestmark = pytest.mark.django_db
OFFER = {"screen": "offer", "title": "An offer", "promises": "pay"}
ROUNDS = {"rounds": [{"round": "a", "rate": 0.01}, {"round": "b", "rate": 0.02}]}


def paying(formula, amount=3, each_round=False, guess=None, **more):
    flow = [guess or number_screen("guess")]
    loop = {"loop": "round", "over": "rounds", "flow": [OFFER, *flow] if each_round else flow}
    pay = {"amount": amount, "promise": "Up to {{ pay.amount }}.", "owed_after": "round", "formula": formula} | more
    last = {"screen": "last", "title": "You earned {{ pay.earned }}"}
    return protocol(*([] if each_round else [OFFER]), loop, last, materials=ROUNDS, incentives={"pay": pay})


def exported(study, tmp_path, *more):
    call_command("export", study.slug, "--table=wide", "--format=csv", f"--out={tmp_path / 'wide.csv'}", *more)
    with (tmp_path / "wide.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def by_hand(row):
    paid = row["paid_round"]
    error = float(row[f"belief.{paid}"]) - 100 * (row[f"urn.{paid}"] == "first_urn")
    return 2 if float(row["lottery"]) >= error**2 / 100 else 0


def test_a_draw_survives_a_reload_and_a_second_press_and_is_not_sent_early():
    person = consenting(open_study(URNS)).go_on(until="belief")
    shown, drawn = re.search(r"The ball is (\w+)", person.html)[1], person.row.values
    assert drawn["ball"] == {"one": shown}
    assert all(f"The ball is {shown}" in person.open(person.url).html for _ in range(5))
    form = person.form()
    second = person.send(form).row.values["ball"]
    assert person.send(form).row.values["ball"] == second
    assert not re.search(rf"_urn|{drawn['lottery']}", "".join(person.pages))


def test_each_bonus_can_be_recomputed_from_the_export(tmp_path):
    study = open_study(URNS)
    people = [consenting(study).go_on(belief=str(belief)) for belief in (0, 15, 50, 82.5, 100, 100)]
    rows = {row["participant"]: row for row in exported(study, tmp_path)}
    for person in people:
        row, bonus = rows[person.row.pseudonym], person.row.bonuses.get()
        assert by_hand(row) == bonus.amount == float(row["bonus_earned"]) == float(row["accuracy.earned"])
        assert (bonus.state, float(row["bonus_promised"])) == ("owed" if bonus.amount else "nothing_due", 2)
        assert f"Your bonus is <strong>${bonus.amount}</strong>" in "".join(person.pages)


def test_simulated_people_have_seeded_draws_and_come_back_through_an_import(tmp_path):
    first, second = open_study(URNS, "first"), open_study(URNS, "second")
    for study in (first, second):
        simulate(study, 12, seed=3)
    values = [list(study.participants.order_by("pk").values_list("values", flat=True)) for study in (first, second)]
    assert values[0] == values[1]
    rows = exported(first, tmp_path, "--data=simulated")
    assert [float(row["accuracy.earned"]) for row in rows] == list(map(by_hand, rows))
    columns = [name for name in rows[0] if re.match("participant|belief|urn|ball|paid_round|lottery", name)]
    with (tmp_path / "elsewhere.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    call_command("import_responses", "second", str(tmp_path / "elsewhere.csv"))
    imported = second.participants.filter(kind="imported").order_by("pk")
    for name in URNS.draws:
        assert [each.values[name] for each in imported] == [each[name] for each in values[0]]


@pytest.mark.parametrize("belief", [0, 20, 50, 70, 100])
def test_a_truthful_report_has_the_highest_expected_bonus(belief):
    """Hossain and Okui's chance of winning is 1 − (report − outcome)², with both as proportions."""

    def chance(report, urn):
        low, high = -1, 10**8  # In millionths. Bisection finds the lowest number that wins.
        while high - low > 1:
            middle = (low + high) // 2
            values = {"paid_round": "one", "lottery": middle / 10**6, "belief": {"one": report}, "urn": {"one": urn}}
            low, high = (low, middle) if Run(URNS, values=values).scope().earned("accuracy") else (middle, high)
        return 1 - high / 10**8

    reports = sorted({0, 50, 100, belief, max(belief - 0.5, 0), min(belief + 0.5, 100)})
    expected = {r: belief * chance(r, "first_urn") + (100 - belief) * chance(r, "second_urn") for r in reports}
    assert max(reports, key=expected.get) == belief
    assert chance(belief, "first_urn") == pytest.approx(1 - (belief / 100 - 1) ** 2)


def test_simulated_people_win_as_often_as_the_rule_says():
    class Doubter(Respondent):
        def believe(self, question, run):
            return 50

    rng = Random(0)
    runs = [Run.start(URNS, {}, rng) for _ in range(800)]
    for run in runs:
        list(Doubter(rng).take(run))
    assert sum(run.bonus("accuracy") == 2 for run in runs) / 800 == pytest.approx(0.75, abs=0.05)


def test_a_total_is_owed_to_the_cent_and_stays_after_withdrawal():
    document = as_document(paying("(guess * round.rate) | total")) | {"debrief": {"text": "Thanks."}}
    person = consenting(open_study(validate(document))).go_on(guess="33.5", keep_data="no")
    assert "You earned $1.01" in "".join(person.pages)
    assert (person.row.values, *Bonus.objects.values_list("state", "amount").get()) == ({}, "owed", Decimal("1.01"))


def test_a_bonus_for_each_round_owes_nothing_where_nothing_was_earned():
    person = consenting(open_study(paying("guess * round.rate", 2, each_round=True)))
    person.answer().answer(guess="0").answer().answer(guess="60")
    assert "You earned $1.20" in person.html
    assert list(Bonus.objects.values_list("state", "amount")) == [("nothing_due", 0), ("owed", Decimal("1.20"))]


def test_draws_add_no_query_and_settling_takes_one(transactional_db):
    def queries(person, **answers):
        row, form = person.row, {name: [value] for name, value in answers.items()}
        with CaptureQueriesContext(connection) as made:
            turns.submit(row.token, row.step, row.attempt, form)
        return len([each for each in made if each["sql"] not in ("BEGIN", "COMMIT")])

    plain = queries(consenting(open_study(protocol(number_screen("a"), number_screen("b")), "plain")), a="1")
    person = consenting(open_study(URNS)).go_on(until="belief")
    assert [queries(person, belief="40") for _ in range(3)] == [plain, plain, plain + 1]


def test_planning_counts_the_maximum():
    assert (bonus_per_person(URNS), bonus_per_person(paying("guess / 100", 1, each_round=True))) == (2, 2)


@pytest.mark.parametrize(
    ("design", "fault"),
    [
        (paying("(guess * round.rate) | total", 2.99), "could be more than its `amount` of 2.99: its parts allow 3"),
        (paying("(guess - 1) | mean / 100"), "could be negative"),
        (paying("1 / (guess | mean)"), "without limit"),
        (paying("'a lot'"), "not a number"),
        (paying("guess | total / 100", owed_after="offer"), "settled after `offer`"),
        (paying("guess / 100", each_round=True, guess=number_screen("guess", when="round.rate > 0.01")), "no value"),
    ],
)
def test_the_check_refuses_a_bonus_that_could_go_wrong(design, fault):
    assert fault in " ".join(map(str, check(design).errors))


@pytest.mark.parametrize("formula", ["(1 - (guess / 50 - 1) * (guess / 50 - 1)) | mean", "guess | total | at_most(3)"])
def test_the_check_accepts_a_bonus_within_its_limits(formula):
    assert check(paying(formula)).errors == ()


@pytest.mark.parametrize("name", ["urn", "paid_round", "lottery", "paid_truth", "accuracy.earned"])
def test_the_check_refuses_to_show_what_decides_a_bonus_too_soon(name):
    document = as_document(URNS)
    document["flow"][1]["flow"][0]["text"] = f"{{{{ {name} }}}}"
    assert "which decides a bonus" in " ".join(map(str, check(validate(document)).errors))


def test_the_check_sees_a_draw_through_a_running_total_and_asks_consent_to_state_the_maximum():
    document = as_document(URNS) | {"consent": {"text": "Hello."}}
    document["flow"][1]["flow"][0]["text"] = "{{ (urn == 'first_urn') | running_total if loop.number == 1 else 0 }}"
    report = check(validate(document))
    assert "shows the draw `urn`" in report.errors[0].message
    assert any("{{ accuracy.amount }}" in each.message for each in report.warnings)


def test_researchers_see_the_draws_as_shown_and_in_the_ethics_document(client, owner):
    study = open_study(URNS, by=owner)
    person = consenting(study).go_on(until="belief").answer().row
    client.force_login(owner)
    page = client.get(reverse("panel:participant", args=[study.slug, person.pseudonym])).text
    assert re.findall(r"The ball is (\w*)", page) == list(person.values["ball"].values())
    assert "Up to 2.00 USD" in page
    document = client.get(reverse("panel:printable", args=[study.slug])).text
    assert "at most $2.00" in document and "percentage chance of red is 70 if the draw urn is" in document
    assert "[what was earned of the bonus accuracy]" in document


def test_draws_and_later_passes_come_back_from_an_archive(owner, tmp_path):
    document = as_document(URNS)
    again = {"loop": "again", "over": "rounds", "same_items_as": "round", "shuffle": True}
    document["flow"].insert(2, again | {"flow": [number_screen("recall")]})
    study = open_study(validate(document), by=owner)
    for belief in "0", "100":
        consenting(study).go_on(belief=belief)
    call_command("archive", study.slug, "--with-free-text", "--out", tmp_path / "archive.zip")
    copy = restore(tmp_path / "archive.zip", slug="copy")
    for table in "wide", "trials", "answers":
        assert exported_file(copy, table, "jsonl") == exported_file(study, table, "jsonl")


@pytest.mark.parametrize("skipped", ["one", "two", "three"])
def test_the_check_refuses_a_paid_round_that_can_lack_its_answer(skipped):
    document = as_document(URNS)
    document["flow"][1]["flow"][0]["when"] = f"round.round != '{skipped}'"
    assert any(each.path == ("incentives", "accuracy") for each in check(validate(document)).errors)


def test_an_import_never_makes_up_a_draw_and_keeps_the_order_of_a_later_pass(owner):
    document = as_document(URNS)
    document["draws"]["ball"]["measure"] = "signal"
    again = {"loop": "again", "over": "rounds", "same_items_as": "round", "flow": [number_screen("recall")]}
    document["flow"].insert(2, again)
    study = open_study(validate(document), by=owner)
    table = "id,belief_one,recall_one,order.again,ball_one\na,40,45,two|one|three,{}"
    with pytest.raises(CredenceError, match="no columns for ball"):
        plan_import(study, table.replace("ball_one", "other").encode(), "f.csv")
    with pytest.raises(CredenceError, match="an outcome of ball"):
        plan_import(study, table.format("green").encode(), "f.csv")
    (person,) = plan_import(study, table.format("red").encode(), "f.csv").people
    assert (person.run.values["ball"], person.run.items("again")) == ({"one": "red"}, ["two", "one", "three"])
    assert person.run.values.keys().isdisjoint(["urn", "lottery", "paid_round"])
