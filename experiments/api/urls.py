from django.urls import URLPattern, URLResolver, path

from . import checklists, imports, people, root, studies, tables, versions, waves

urlpatterns: list[URLPattern | URLResolver] = [
    path("", root.Index.as_view()),
    path("schema/", root.Schema.as_view(), name="api-schema"),
    path("studies/", studies.StudyList.as_view(), name="api-studies"),
    path("studies/<slug:slug>/", studies.StudyDetail.as_view(), name="api-study"),
    *(path(f"studies/<slug:slug>/{each}/", studies.move_view(each), name=f"api-{each}") for each in studies.MEANINGS),
    path("studies/<slug:slug>/versions/", versions.VersionList.as_view(), name="api-versions"),
    path("studies/<slug:slug>/versions/<int:number>/", versions.VersionDetail.as_view(), name="api-version"),
    path("studies/<slug:slug>/checklist/", checklists.Checklist.as_view(), name="api-checklist"),
    path("studies/<slug:slug>/checklist/consent/", checklists.Consent.as_view(), name="api-consent"),
    path("studies/<slug:slug>/wave/", waves.Wave.as_view(), name="api-wave"),
    path("studies/<slug:slug>/wave/allowlist/", waves.Allowlist.as_view(), name="api-allowlist"),
    path("studies/<slug:slug>/participants/", people.Participants.as_view(), name="api-participants"),
    path("studies/<slug:slug>/participants/<slug:pseudonym>/", people.OneParticipant.as_view(), name="api-participant"),
    path("studies/<slug:slug>/answers/", people.Answers.as_view(), name="api-answers"),
    path("studies/<slug:slug>/trials/", people.Trials.as_view(), name="api-trials"),
    path("studies/<slug:slug>/imports/", imports.Imports.as_view(), name="api-imports"),
    path("studies/<slug:slug>/imports/<int:number>/", imports.OneImport.as_view(), name="api-import"),
    path("studies/<slug:slug>/uploads/<int:id>/", imports.OneUpload.as_view(), name="api-upload"),
    path("studies/<slug:slug>/export/<slug:table>.<str:extension>", tables.Export.as_view(), name="api-export"),
]
