import pytest

from analysis.results.jobs import ANALYSIS, REFRESH
from experiments import jobs
from experiments.imports.uploads import EXPIRY
from experiments.recruiting.debriefs import SEND
from experiments.recruiting.decisions import DECIDE
from experiments.recruiting.listings import SYNC
from experiments.recruiting.payment_job import PAY


@pytest.mark.parametrize(
    ("kinds", "allowed"),
    [([EXPIRY, REFRESH, SYNC], set()), ([PAY, DECIDE, SEND], {"owner"}), ([ANALYSIS], {"editor", "owner"})],
)
@pytest.mark.parametrize("role", ["viewer", "editor", "owner"])
def test_a_job_is_cancelled_only_by_a_role_that_may_start_it(study, signed_in, outsider, role, kinds, allowed):
    study.memberships.create(user=outsider, role=role)
    client = signed_in(outsider)
    for kind in kinds:
        job = jobs.enqueue(kind, study)
        status = client.post(f"/admin/studies/{study.slug}/jobs/{job.pk}/cancel/").status_code
        job.refresh_from_db()
        assert (status, job.state) == ((302, "cancelled") if role in allowed else (403, "waiting"))
