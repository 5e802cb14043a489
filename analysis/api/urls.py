from django.urls import include, path

from . import analyses, archives, plans, preregistration, results
from .jobs import CancellableJob, JobDetail

study_patterns = [
    path("power/", plans.Power.as_view(), name="api-power"),
    path("power/simulations/", plans.Simulations.as_view(), name="api-power-simulations"),
    path("power/simulations/<int:id>/", CancellableJob.of(plans.Simulations), name="api-power-simulation"),
    path("artefact-checks/", plans.ArtefactChecks.as_view(), name="api-artefact-checks"),
    path("artefact-checks/<int:id>/", CancellableJob.of(plans.ArtefactChecks), name="api-artefact-check"),
    path("preregistration/", preregistration.PreregistrationDetail.as_view(), name="api-preregistration"),
    path("preregistration/lock/", preregistration.Lock.as_view(), name="api-lock"),
    path("preregistration/unblind/", preregistration.Unblind.as_view(), name="api-unblind"),
    path("preregistration/document/", preregistration.Document.as_view(), name="api-document"),
    path("analyses/", analyses.Analyses.as_view(), name="api-analyses"),
    path("analyses/<int:id>/", CancellableJob.of(analyses.Analyses), name="api-analysis"),
    path("archives/", archives.Archives.as_view(), name="api-archives"),
    path("archives/<int:id>/", JobDetail.of(archives.Archives), name="api-archive"),
    path("archives/<int:id>/file/", archives.File.as_view(), name="api-archive-file"),
    path("estimates/", results.Estimates.as_view(), name="api-estimates"),
    path("results/", results.PersonResults.as_view(), name="api-results"),
    path("figures/", results.Figures.as_view(), name="api-figures"),
    path("results/files/", results.Files.as_view(), name="api-result-files"),
    path("results/files/<str:name>", results.File.as_view(), name="api-result-file"),
]
urlpatterns = [path("studies/<slug:slug>/", include(study_patterns))]
