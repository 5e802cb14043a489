from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse

from experiments import jobs
from experiments.admin.frame import Role, render, study_page
from experiments.errors import CredenceError
from experiments.models import Job, Study
from experiments.recruiting import RECRUITERS
from experiments.recruiting.listings import listing_of

owners_page = study_page(Role.OWNER, post_role=Role.OWNER)
NO_ACTION = "That form wasn't complete. Reload the page and try again."


def show(request: HttpRequest, study: Study, template: str, title: str, **context: Any) -> HttpResponse:
    context |= {"recruiter": RECRUITERS[study.recruiter], "listing": listing_of(study)}
    return render(request, f"admin/recruit/{template}.html", title=title, **context)


def numbers(request: HttpRequest, name: str) -> list[int]:
    """The keys in one or more fields. Each field may hold several, since a form can have only so many fields."""
    keys = " ".join(request.POST.getlist(name)).split()
    if not keys or not all(key.isascii() and key.isdecimal() and len(key) < 18 for key in keys):
        raise CredenceError("Tick at least one row first.")
    return [int(key) for key in keys]


def job_to_show(study: Study, kind: jobs.Kind, still_matters: Callable[[Job], bool] = lambda _: True) -> Job | None:
    """The latest, unless it went well or its failure has been dealt with."""
    job = jobs.jobs_of(study, kind).first()
    return job if job and (not job.is_finished or (job.state == Job.State.FAILED and still_matters(job))) else None
