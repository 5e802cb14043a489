from django.urls import path

from . import analyses, archives, plans, preregistration, results

urlpatterns = [
    path("studies/<slug:slug>/power/", plans.Power.as_view(), name="api-power"),
    path("studies/<slug:slug>/power/simulations/", plans.Simulations.as_view(), name="api-power-simulations"),
    path("studies/<slug:slug>/power/simulations/<int:id>/", plans.Simulation.as_view(), name="api-power-simulation"),
    path("studies/<slug:slug>/artefact-checks/", plans.ArtefactChecks.as_view(), name="api-artefact-checks"),
    path("studies/<slug:slug>/artefact-checks/<int:id>/", plans.ArtefactCheck.as_view(), name="api-artefact-check"),
    path(
        "studies/<slug:slug>/preregistration/",
        preregistration.PreregistrationDetail.as_view(),
        name="api-preregistration",
    ),
    path("studies/<slug:slug>/preregistration/lock/", preregistration.Lock.as_view(), name="api-lock"),
    path("studies/<slug:slug>/preregistration/unblind/", preregistration.Unblind.as_view(), name="api-unblind"),
    path("studies/<slug:slug>/preregistration/document/", preregistration.Document.as_view(), name="api-document"),
    path("studies/<slug:slug>/analyses/", analyses.Analyses.as_view(), name="api-analyses"),
    path("studies/<slug:slug>/analyses/<int:id>/", analyses.Analysis.as_view(), name="api-analysis"),
    path("studies/<slug:slug>/archives/", archives.Archives.as_view(), name="api-archives"),
    path("studies/<slug:slug>/archives/<int:id>/", archives.Archive.as_view(), name="api-archive"),
    path("studies/<slug:slug>/archives/<int:id>/file/", archives.File.as_view(), name="api-archive-file"),
    path("studies/<slug:slug>/estimates/", results.Estimates.as_view(), name="api-estimates"),
    path("studies/<slug:slug>/results/", results.PersonResults.as_view(), name="api-results"),
    path("studies/<slug:slug>/figures/", results.Figures.as_view(), name="api-figures"),
    path("studies/<slug:slug>/results/files/", results.Files.as_view(), name="api-result-files"),
    path("studies/<slug:slug>/results/files/<str:name>", results.File.as_view(), name="api-result-file"),
]
