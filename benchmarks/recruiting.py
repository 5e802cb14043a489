"""The Recruit tab of a mock trial, with everyone awaiting review and then with everyone paid. It calls nobody."""

from functools import partial

from django.utils import timezone

from benchmarks import harness
from experiments.models import Bonus, Transfer
from experiments.recruiting import bills, demographics, ledger


def measure(scale: float) -> None:
    study = harness.large_study(harness.USUAL * scale, "mock-trial-1")
    owed = {"amount": 1, "currency": "USD", "state": "owed", "promised_at": timezone.now()}
    finished = study.participants.filter(progress="finished").values_list("pk", flat=True)
    Bonus.objects.bulk_create(Bonus(participant_id=key, **owed) for key in finished)
    rows = study.identities.values_list("submission_id", "person_id", "participant__ending")
    lines = [f"{one},{other},{'AWAITING REVIEW' if ending else 'RETURNED'},34" for one, other, ending in rows]
    export = "\n".join(["Submission id,Participant id,Status,Age", *lines]).encode()
    client = harness.signed_in()

    def pages(when: str) -> None:
        for page in ("", "review/", "payment/", "debriefs/"):
            visit = partial(client.get, f"/admin/studies/large/recruit/{page}")
            assert visit().status_code == 200
            harness.report(f"recruit/{page}, {when}", harness.duration(harness.seconds_for(visit, 3)))

    with harness.timed("Storing the recruiter's export"):
        demographics.store_export(study, demographics.read_export(export, "export"))
    pages("before paying")
    with harness.timed("Confirming up to 1,000 people"):
        ledger.reserve(study, bills.bill(study).digest, None, "by_hand")
    while (bill := bills.bill(study)).debts:
        ledger.reserve(study, bill.digest, None, "by_hand")
    ledger.declare(study, Transfer.objects.values_list("pk", flat=True), paid=True)
    pages("after paying")
