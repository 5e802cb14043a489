"""One person is one line, however many runs they had."""

import pytest

from experiments.models import Payout
from experiments.participation import rulings
from experiments.recruiting import MALFORMED_SUBMISSION, debriefs, review
from tests.experiments.recruiting.lab import Lab, small_protocol, take

ADA, REAL = "a" * 24, "1" * 24


@pytest.fixture
def lab(owner):
    return Lab(owner, small_protocol()).open()


def reinstated(lab, submission_id="0x1y2z", **answers):
    run = take(lab.enrol(ADA, submission_id), **answers)
    rulings.rule(run, MALFORMED_SUBMISSION, excluded=False, reason="A real person")
    return run


def payment_list(lab):
    lab.post("payment", "by_hand", **lab.bill())
    return lab.post("payment", "list", payout=Payout.objects.latest("pk").pk).context["lines"]


@pytest.mark.parametrize("second", [REAL, "0a1b2c"])
def test_two_finished_runs_give_one_approval_and_one_bonus(lab, second):
    reinstated(lab), reinstated(lab, second)
    assert lab.post("review", "", all="approve").context["ids"] == ADA
    everyone = [item.key for item in review.queue(lab.study)]
    assert lab.post("review", "approve", rows=everyone).context["ids"] == ADA
    assert payment_list(lab) == f"{ADA},1.15"
    page = lab.post("payment", "paid", payout=Payout.objects.get().pk)
    assert not page.context["bill"].debts and "took part twice" in page.text


def test_a_run_after_the_first_was_paid_is_not_paid_again(lab):
    reinstated(lab)
    payment_list(lab)
    take(lab.enrol(ADA, REAL))
    assert not lab.get("payment").context["bill"].debts


def test_the_finished_run_counts_when_the_other_was_left(lab):
    reinstated(lab), lab.enrol(ADA, REAL)
    lab.let_pass(60)
    assert lab.post("review", "", all="approve").context["ids"] == ADA and payment_list(lab) == f"{ADA},1.15"
    assert not debriefs.reachable(lab.study)


def test_two_runs_that_were_left_give_one_debrief(lab):
    reinstated(lab, until="first"), lab.enrol(ADA, REAL)
    lab.let_pass(60)
    assert debriefs.reachable(lab.study).count() == 1
