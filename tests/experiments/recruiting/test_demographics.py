"""One upload after another: nothing known is erased, and no later decision is undone."""

from itertools import permutations

import pytest

from experiments.models import Demographics
from tests.experiments.recruiting.lab import Lab, database, small_protocol, take

ADA, BEN = ("a" * 24, "1" * 24), ("b" * 24, "2" * 24)


@pytest.fixture
def lab(owner):
    return Lab(owner, small_protocol()).open()


@pytest.fixture
def ada(lab):
    return take(lab.enrol(*ADA))


def row(status="APPROVED", ids=ADA, code="", day=1, **values):
    fixed = {"Participant id": ids[0], "Submission id": ids[1], "Status": status, "Completion code": code}
    return fixed | {"Reviewed at": f"2026-03-{day:02}T10:00:00.000000Z"} | values


def export(*rows):
    return "\n".join(",".join(cells) for cells in [rows[0].keys(), *(each.values() for each in rows)])


def values():
    return next((each.values for each in Demographics.objects.all()), {})


@pytest.mark.parametrize("later", [{}, {"Age": "DATA_EXPIRED"}, {"Age": ""}, {"Age": "NA"}])
def test_a_file_that_lacks_a_value_erases_none(lab, ada, later):
    lab.upload(export(row(code="ABC", Age="34")))
    lab.upload(export(row(day=2, Sex="Female", **later)))
    assert values() == {"age": "34", "sex": "Female"} and lab.study.submissions.get().code == "ABC"


def test_only_a_newer_file_changes_a_value(lab, ada):
    lab.upload(export(row(day=2, Age="34")))
    assert "what Credence had: 1" in lab.upload(export(row(day=1, Age="33"))) and values() == {"age": "34"}
    assert "what Credence had" not in lab.upload(export(row(day=3, Age="35"))) and values() == {"age": "35"}


def test_revoked_consent_removes_the_values_for_good(lab, ada):
    for day, age in enumerate(["34", "CONSENT_REVOKED", "34"], 1):
        lab.upload(export(row(day=day, Age=age)))
    assert values() == {} and ada.flags.filter(name="consent_revoked").exists()


@pytest.mark.parametrize("order", list(permutations(["AWAITING REVIEW", "REJECTED", "APPROVED"])))
def test_an_approval_stands_in_whatever_order_files_come(lab, ada, order):
    for day, status in enumerate(order, 1):
        lab.upload(export(row(status, day=day)))
    assert lab.study.submissions.get().status == "approved" and lab.study.participants.included().exists()


@pytest.mark.parametrize(
    ("first", "second", "day", "stands"),
    [
        ("RETURNED", "REJECTED", 1, "returned"),
        ("AWAITING REVIEW", "TIMED-OUT", 1, "awaiting_review"),
        ("REJECTED", "AWAITING REVIEW", 2, "rejected"),
        ("REJECTED", "AWAITING REVIEW", 3, "awaiting_review"),
        ("AWAITING REVIEW", "RETURNED", 2, "returned"),
        ("AWAITING REVIEW", "UNKNOWN", 3, "awaiting_review"),
    ],
)
def test_a_status_goes_backwards_only_by_a_newer_file(lab, ada, first, second, day, stands):
    lab.upload(export(row(first, day=2)))
    lab.upload(export(row(second, day=day)))
    assert lab.study.submissions.get().status == stands


def test_an_older_file_does_not_give_someone_the_submission_that_they_returned(lab):
    take(lab.enrol(ADA[0], "")), take(lab.enrol(*BEN))
    returned, ben = row("RETURNED", (ADA[0], "9" * 24)), row(ids=BEN)
    lab.upload(export(returned, ben, row(day=2)))
    lab.upload(export(returned, ben))
    assert lab.study.participants.included().count() == 2


@pytest.mark.parametrize("submission_id", ["", "0x1y2z3a4b5c"])
@pytest.mark.parametrize("code", ["THEIRS", "NOCODE"])
def test_another_studys_export_is_refused_though_a_shared_person_had_no_submission_id(lab, submission_id, code):
    take(lab.enrol(ADA[0], submission_id)), take(lab.enrol(*BEN))
    before, stranger = database(), row(ids=("c" * 24, "3" * 24), code=code)
    for rows in ([row(code=code)], [row(code=code), stranger]):
        assert "Is it another study" in lab.upload(export(*rows)) and database() == before


def test_the_completion_code_vouches_for_a_file_where_no_link_had_a_submission_id(lab):
    take(lab.enrol(ADA[0], ""))
    assert "Is it another study" in lab.upload(export(row(code="THEIRS")))
    assert "Matched to participants: 1" in lab.upload(export(row(code=lab.study.codes.get(ending="completed").code)))
