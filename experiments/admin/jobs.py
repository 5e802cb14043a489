"""Following and cancelling any job. Pages show one with `admin/parts/job.html`."""

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from experiments import jobs
from experiments.models import Job, Study

from .frame import access_of, back, study_page


@study_page()
def status(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    job = _find(study, key)
    html = render_to_string("admin/parts/job_status.html", {"job": job})
    return JsonResponse({"finished": job.is_finished, "html": html})


@study_page()
@require_POST
def cancel(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    job = _find(study, key)
    if not job.role:
        raise PermissionDenied("Credence started that job by itself, so nobody can cancel it.")
    if not access_of(request).allows(job.role):
        raise PermissionDenied(f"Only an {job.role} can cancel that job.")
    if not job.is_finished:
        jobs.cancel(job)
        study.audit("job.cancelled", by=request.user, job=job.label)
    return back(request)


def _find(study: Study, key: int) -> Job:
    if job := jobs.jobs_of(study).filter(pk=key).first():
        return job
    raise Http404("The study has no such job.")
