"""Approving, asking for returns and rejecting, once an owner has confirmed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from experiments import jobs
from experiments.errors import CredenceError
from experiments.models import Job, ReturnRequest, Study, Submission

from . import listings, review, tokens
from .client import UNCLEAR, Client, ProlificError
from .review import APPROVE, REJECT, RETURN, Item
from .submissions import AWAITING

DECIDE = jobs.Kind("Sending decisions to Prolific", "send_decisions", role="owner")
APPROVALS_AT_ONCE = 1000
# Prolific writes its own message around the reason for a return.
MESSAGE_LENGTHS = {APPROVE: (0, 0), RETURN: (5, 100), REJECT: (100, 2000)}


def chosen(study: Study, action: str, keys: Collection[str] | None) -> list[Item]:
    """Those of the rows that can still take the action. Without `keys`, all for which it is recommended."""
    if action not in MESSAGE_LENGTHS:
        raise CredenceError("Choose whether to approve, ask for a return or reject.")
    if keys is not None and not keys:
        raise CredenceError("Tick at least one submission first.")
    items = [
        item
        for item in review.queue(study)
        if (item.advice.action == action if keys is None else item.key in keys)
        if item.is_open
    ]
    if not items:
        raise CredenceError("None of those is awaiting review. Tick at least one submission that is.")
    if action == REJECT and (protected := sum(not item.advice.ground for item in items)):
        raise CredenceError(
            f"The record shows no ground on which Prolific allows rejecting {protected:,} of those. Approve them, or "
            "reject on Prolific itself if you have another valid ground."
        )
    if action == REJECT and len({item.advice.ground for item in items}) > 1:
        raise CredenceError("Their grounds for rejection differ, so reject each group with its own message.")
    return items


def _keys(items: list[Item], kind: str) -> list[int]:
    return [int(item.key[1:]) for item in items if item.key[0] == kind]


def ids_of(study: Study, items: list[Item], *, by: Any = None) -> dict[str, str]:
    """By row: the person's ID or, where nobody consented, the submission's."""
    people = study.identities.filter(pk__in=_keys(items, "p")).order_by("pk").values_list("pk", "person_id")
    strays = study.submissions.filter(pk__in=_keys(items, "s")).order_by("pk").values_list("pk", "remote_id")
    study.audit("recruiter.ids_shown", by, people=len(items), purpose="review")
    return {f"p{key}": text for key, text in people} | {f"s{key}": text for key, text in strays}


@transaction.atomic
def confirm(study: Study, action: str, keys: Collection[str], message: str = "", *, by: Any = None) -> Job:
    study.lock()  # Otherwise a double click could ask twice.
    tokens.unseal(listing := listings.listing_of(study))
    items, now, message = chosen(study, action, keys), timezone.now(), message.replace("\0", "").strip()
    shortest, longest = MESSAGE_LENGTHS[action]
    if longest and not shortest <= len(message) <= longest:
        raise CredenceError(f"Explain why in {shortest} to {longest:,} characters. Participants read it.")
    undecided = Q(decided_at=None) | Q(decided_at__lte=review.in_transit_since(listing))
    if action != RETURN:
        undecided |= Q(return_requested=True, decision="")
    rows = study.submissions.filter(Q(identity__in=_keys(items, "p")) | Q(pk__in=_keys(items, "s")), undecided)
    if action == RETURN:
        rows = rows.filter(return_requested=False, identity__return_request=None)
    marked = list(rows.values_list("pk", flat=True))
    rows.update(decision=action, category=items[0].advice.ground, message=message, decided_at=now)
    if not marked:
        raise CredenceError("A decision on those is already on its way to Prolific, or they have been asked already.")
    study.audit(f"review.{action}", by, people=len(marked))
    return jobs.enqueue(DECIDE, study, by=by, submissions=sorted(marked))


@transaction.atomic
def mark_asked(study: Study, keys: Collection[str], *, by: Any = None) -> int:
    """Records that an owner asked these people by hand to return. Prolific's export doesn't show that."""
    study.lock()  # Otherwise their IDs could be removed in between.
    if not (items := [item for item in chosen(study, RETURN, keys) if item.advice != review.ASKED]):
        raise CredenceError("Those are marked as asked to return already.")
    ReturnRequest.objects.bulk_create(map(ReturnRequest, _keys(items, "p")), 500, ignore_conflicts=True)
    study.submissions.filter(pk__in=_keys(items, "s")).update(return_requested=True)
    study.audit("review.marked_asked", by, people=len(items))
    return len(items)


def still_matters(failed: Job) -> bool:
    """Whether anyone in a job that failed is still without their decision."""
    rows = failed.study.submissions.filter(pk__in=failed.arguments["submissions"])
    return rows.filter(status=AWAITING, return_requested=False).exists()


def release_unsent(study: Study) -> None:
    """Puts people back into the queue when the job that had their decision was cancelled, or died."""
    if (unsent := study.submissions.exclude(decision="")).exists():
        with transaction.atomic():
            study.lock()  # Otherwise a decision that is being confirmed could be taken for one of them.
            if not jobs.jobs_of(study, DECIDE).filter(state__in=Job.UNFINISHED).exists():
                unsent.update(decision="", message="", decided_at=None)


def send(study: Study, progress: jobs.Progress, submissions: list[int]) -> None:
    waiting = study.submissions.filter(pk__in=submissions).exclude(decision="").order_by("pk")
    refusals = []
    try:
        with tokens.client_for(listings.listing_of(study)) as client:
            while ids := list(waiting.filter(decision=APPROVE).values_list("remote_id", flat=True)[:APPROVALS_AT_ONCE]):
                # Marked before it is sent, so that it stays in transit unless Prolific clearly refuses.
                waiting.filter(remote_id__in=ids).update(decision="")
                with _unless_refused(study.submissions.filter(remote_id__in=ids)):
                    client.send("POST", "submissions/bulk-approve/", json={"submission_ids": ids}, repeatable=True)
            for number, submission in enumerate(waiting.all()):
                progress(number / len(submissions), "writing to participants")
                row = study.submissions.filter(pk=submission.pk)
                if not row.exclude(decision="").update(decision="", message=""):
                    continue
                try:
                    with _unless_refused(row):
                        _tell(client, submission)
                except ProlificError as error:
                    if error.status != 400:
                        raise
                    refusals.append(str(error))
    finally:
        waiting.update(decision="", message="", decided_at=None)  # Back into the queue.
        listings.sync_soon(study)
    if refusals:
        raise CredenceError(f"{len(refusals):,} of {len(submissions):,} were not accepted. {refusals[0]}")


@contextmanager
def _unless_refused(rows: QuerySet[Submission]) -> Iterator[None]:
    """Only a clear refusal puts them straight back into the queue."""
    try:
        yield
    except ProlificError as error:
        if not error.is_refusal:
            raise CredenceError(f"{UNCLEAR} They stay under Waiting until Prolific is read again.") from None
        rows.update(decided_at=None)
        raise


def _tell(client: Client, submission: Submission) -> None:
    path = f"submissions/{submission.remote_id}"
    if submission.decision == RETURN:
        client.send("POST", f"{path}/request-return/", json={"request_return_reasons": [submission.message]})
        Submission.objects.filter(pk=submission.pk).update(return_requested=True)
    else:
        body = {"action": "REJECT", "message": submission.message, "rejection_category": submission.category}
        client.send("POST", f"{path}/transition/", json=body, repeatable=True)
