"""Nobody is paid twice, whatever goes wrong."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from itertools import count

import pytest
from django.db import connection, transaction
from django.db.models import F

from experiments.errors import CredenceError
from experiments.models import Bonus, Job, Payout, Transfer
from experiments.participation import rulings
from experiments.recruiting import bills, client, ledger, payment_job
from experiments.studies import deletion, lifecycle
from tests.experiments.recruiting.lab import take


@pytest.fixture
def due(lab):
    """Cents owed, by person."""
    people = [lab.person(), lab.person(link_id="")]
    assert lab.sync() == ""
    return {each.person: 115 for each in people}


def an_hour_passes():
    Payout.objects.update(called_at=F("called_at") - timedelta(minutes=61))


def confirm(lab):
    return payment_job.confirm(lab.study, bills.bill(lab.study).digest).arguments["payouts"]


def together(*tasks):
    def run(task):
        try:
            with suppress(CredenceError):
                task()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(tasks)) as pool:
        list(pool.map(run, tasks))


def test_a_double_click_pays_once_and_only_what_was_shown(lab, due, prolific):
    form = lab.bill()
    lab.person()
    lab.sync()
    lab.post("payment", "pay", **form)
    assert "This request paid nothing" in lab.post("payment", "pay", **form).text
    assert "This request paid nothing" in lab.post("payment", "by_hand", **form).text
    assert lab.work() == "" and lab.paid() == prolific.paid() == due
    assert lab.states() == {"paid": 2, "owed": 1}


@pytest.mark.postgres
def test_confirmations_at_once_reserve_each_bonus_once(transactional_db, lab, due):
    digest = bills.bill(lab.study).digest
    together(
        *[lambda: payment_job.confirm(lab.study, digest), lambda: ledger.reserve(lab.study, digest, None, "by_hand")]
        * 2
    )
    assert Transfer.objects.count() == 2 and Payout.objects.count() == 1


@pytest.mark.postgres
@pytest.mark.parametrize(("is_guarded", "calls"), [(True, 1), (False, 2)])
def test_only_the_ledger_keeps_two_workers_from_both_paying(transactional_db, lab, due, monkeypatch, is_guarded, calls):
    payouts, barrier, begin = confirm(lab), threading.Barrier(2), ledger.begin_call

    def meet(*arguments):
        barrier.wait(10)
        return begin(*arguments) or not is_guarded

    monkeypatch.setattr(ledger, "begin_call", meet)
    together(*[lambda: payment_job.pay(lab.study, lambda *_: None, payouts)] * 2)
    assert lab.prolific.calls("/pay/") == calls and lab.prolific.paid() == dict.fromkeys(due, 115 * calls)


def test_a_time_out_after_acceptance_is_unknown_until_the_records_show_it(lab, due, prolific, monkeypatch):
    form, over, prolific.is_slow = lab.bill(), threading.Event(), True
    prolific.fail("/pay/", lambda: over.wait(5), after_acting=True)
    with monkeypatch.context() as patch:
        patch.setattr(client, "TIMEOUT_S", 0.3)
        assert "may or may not be paid" in lab.pay()
    over.set()
    assert lab.states() == {"unknown": 2} and "Outcome unknown" in lab.get("payment").text
    assert "Prolific may still pay" in lab.post("payment", "unpaid", payout=Payout.objects.get().pk).text
    lab.post("payment", "pay", **form)
    prolific.move_money()
    lab.sync()
    assert lab.paid() == prolific.paid() == due and prolific.calls("/pay/") == 1


@pytest.mark.parametrize("how", [429, 502, lambda: None])
def test_a_lost_call_is_never_repeated_and_is_owed_again_only_after_a_late_check(lab, due, prolific, how):
    prolific.fail("/pay/", how)
    assert "owed again" not in lab.pay()
    an_hour_passes()
    Payout.objects.update(checked_at=F("called_at"))
    lab.post("payment", "unpaid", payout=Payout.objects.get().pk)
    lab.sync()
    assert lab.states() == {"unknown": 2} and prolific.calls("/pay/") == 1
    lab.post("payment", "unpaid", payout=Payout.objects.get().pk)
    assert lab.pay() == "" and lab.paid() == prolific.paid() == due


class Killed(BaseException):
    pass


def test_a_worker_killed_before_or_after_any_step_pays_nobody_twice(lab, due, prolific, monkeypatch):
    """Once dead, the worker can neither write nor send, so none of its clean-up runs."""
    left_behind = set()
    for last in count():
        steps = count()

        def mortal(function, steps=steps, last=last):
            def step(*arguments, **options):
                if next(steps) >= last:
                    raise Killed
                result = function(*arguments, **options)
                if next(steps) >= last:
                    raise Killed
                return result

            return step

        with transaction.atomic():
            payouts, has_survived = confirm(lab), False
            with monkeypatch.context() as patch, suppress(Killed):
                for name in ("begin_call", "end_call", "cancel"):
                    patch.setattr(ledger, name, mortal(getattr(ledger, name)))
                patch.setattr(client.Client, "once", mortal(client.Client.once))
                payment_job.pay(lab.study, lambda *_: None, payouts)
                has_survived = True
            left_behind.add((Payout.objects.get().stage, *lab.states(), bool(prolific.paid())))
            an_hour_passes()
            lab.sync()  # The job itself runs again too, which the real queue would never do.
            ledger.declare(lab.study, Transfer.objects.values("pk"), paid=False)
            if lab.states()["owed"]:
                confirm(lab)
                lab.work()
            assert lab.paid() == prolific.paid() == due, last
            transaction.set_rollback(True)
        for submission in prolific.submissions.values():
            submission.bonuses.clear()
        if has_survived:
            break
    assert left_behind == {
        ("ready", "sending", False),
        ("called", "unknown", False),
        ("called", "unknown", True),
        ("called", "sending", True),
    }


def test_a_cancelled_batch_is_never_sent(lab, due, prolific):
    lab.post("payment", "cancel", payout=confirm(lab)[0])
    lab.work()
    assert lab.states() == {"owed": 2} and not prolific.paid() and payment_job.PAY.attempts == 1


def test_accepted_money_that_never_arrives_is_not_called_paid(lab, due, prolific):
    prolific.is_slow = True
    lab.pay()
    assert lab.states() == {"sending": 2}
    an_hour_passes()
    lab.sync()
    assert lab.states() == {"unknown": 2}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda site: setattr(site, "skew", 1), "totals the batch as 2.31, but you confirmed 2.30"),
        (lambda site: setattr(site, "currency", "GBP"), "workspace pays in GBP"),
        (lambda site: site.fail("/pay/", 400), "Insufficient funds"),
        (lambda site: site.fail("bonus-payments", 502, times=6), "try again in a few minutes"),
        (lambda site: site.fail("bonus-payments", 401), "Make a new one"),
    ],
)
def test_trouble_before_the_money_moves_says_what_to_do_and_leaves_it_owed(lab, due, prolific, fault, words):
    fault(prolific)
    assert words in (error := lab.pay()) and "owed again" in error
    assert lab.states() == {"owed": 2} and not prolific.paid()


def test_a_list_pasted_and_then_discarded_is_not_paid_again_by_api(lab, due, prolific):
    form = lab.bill()
    lab.post("payment", "by_hand", **form)
    lab.post("payment", "pay", **form)
    assert not Job.objects.filter(kind=payment_job.PAY.name).exists()
    pasted, forgotten = prolific.submissions.values()
    pasted.bonuses.append(115)
    forgotten.bonuses.append(50)  # A top-up that has nothing to do with us.
    lab.post("payment", "unpaid", payout=Payout.objects.get().pk)
    lab.pay()
    assert (pasted.bonuses, forgotten.bonuses) == ([115], [50, 115])
    assert "already shows a bonus of this amount" in lab.get("payment").text
    lab.post("payment", "paid", transfers=Transfer.objects.get(state="unknown").pk)
    assert lab.paid() == due


def test_previews_and_strangers_are_held_back_until_reversed_or_written_off(lab, prolific):
    real, stranger = lab.person(link_id="0x1y2z3a4b5c"), take(lab.enrol("d" * 24, "c" * 24))
    lab.sync()
    page = lab.get("payment")
    assert not page.context["bill"].debts and "own preview" in page.text and "has not listed" in page.text
    rulings.rule(real.participant, "malformed_submission_id", excluded=False, reason="Real")
    lab.sync()
    lab.post("payment", "write_off", participant=real.participant.pk)
    lab.post("payment", "write_off", participant=stranger.pk)
    lab.pay()
    assert prolific.paid() == {real.person: 115} and lab.states() == {"paid": 1, "written_off": 1}


@pytest.mark.parametrize("kind", ["preview", "simulated", "imported"])
def test_only_live_people_are_ever_billed(lab, due, kind):
    lab.study.participants.update(kind=kind)
    assert Bonus.objects.filter(state="owed").count() == 2 and not bills.bill(lab.study).debts


def test_ids_stay_and_the_study_too_until_the_money_is_settled(lab, due, prolific):
    prolific.fail("/pay/", 502, after_acting=True)
    prolific.is_slow = True
    lab.pay()
    lifecycle.move(lab.study, "close")
    assert "is kept" in deletion.erase_person(lab.study, deletion.find_person(lab.study, next(iter(due))))
    for remove in (deletion.remove_recruiter_ids, lambda study: deletion.delete_study(study, "trial")):
        with pytest.raises(CredenceError, match="not yet settled"):
            remove(lab.study)
    prolific.move_money()
    lab.decide("approve")
    lab.work()
    lab.sync()
    deletion.delete_study(lab.study, "trial")
    assert not Transfer.objects.exists()


def test_the_notice_of_an_unknown_batch_goes_once_that_is_settled(lab, due, prolific):
    prolific.is_slow = True
    prolific.fail("/pay/", 502, after_acting=True)
    lab.pay()
    lab.person()
    assert "held as unknown" in lab.get("payment").text
    prolific.move_money()
    lab.sync()
    page = lab.get("payment")
    assert page.context["bill"].debts and "held as unknown" not in page.text
