from django.urls import path

from experiments.admin.frame import linked_pages, register_guide, register_participant_panel, register_tab

from . import archive, plan, preregistration, rehearsal, results

app_name = "analysis"

register_tab("Plan", "analysis:plan", 24, guide="planning")
register_tab("Preregistration", "analysis:preregistration", 25, guide="preregistration")
register_tab("Results", "analysis:results", 41, guide="analysis")
register_guide("analysis:plan_artefact", "artefact-check")
register_guide("analysis:rehearsal", "simulating")
register_guide("analysis:archive", "archive")
register_guide("analysis:restore", "archive")
linked_pages.update(
    results="analysis:results",
    rehearsal="analysis:rehearsal",
    power="analysis:plan",
    preregistration="analysis:preregistration",
    archive="analysis:archive",
    restore="analysis:restore",
)
register_participant_panel("analysis.admin.participant:panel")

urlpatterns = [
    path("restore/", archive.restore, name="restore"),
    path("studies/<slug:slug>/data/archive/", archive.archive, name="archive"),
    path("studies/<slug:slug>/data/archive/<int:id>/", archive.download, name="archive_file"),
    path("studies/<slug:slug>/preview/effects/", rehearsal.rehearsal, name="rehearsal"),
    path("studies/<slug:slug>/plan/", plan.formula, name="plan"),
    path("studies/<slug:slug>/plan/simulation/", plan.simulation, name="plan_simulation"),
    path("studies/<slug:slug>/plan/artefact-check/", plan.artefact, name="plan_artefact"),
    path("studies/<slug:slug>/preregistration/", preregistration.preregistration, name="preregistration"),
    path("studies/<slug:slug>/preregistration/lock/", preregistration.lock, name="lock"),
    path("studies/<slug:slug>/preregistration/unblind/", preregistration.unblind, name="unblind"),
    path("studies/<slug:slug>/preregistration/document/", preregistration.document, name="document"),
    path("studies/<slug:slug>/results/", results.findings, name="results"),
    path("studies/<slug:slug>/results/start/", results.start, name="start"),
    path("studies/<slug:slug>/results/people/", results.people, name="people"),
    path("studies/<slug:slug>/results/files/<str:name>", results.file, name="file"),
]
