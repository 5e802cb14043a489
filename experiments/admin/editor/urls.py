from django.urls import path

from experiments.admin.frame import register_guide, register_tab
from experiments.authoring.edits import NODE_KINDS

from . import checklist, forms, languages, media, outline, scoring_rule, uploads, versions

register_tab("Design", "panel:design", 21, guide="design")
register_guide("panel:design_media", "media")
register_guide("panel:design_languages", "languages")
register_guide("panel:design_checklist", "qualtrics")


patterns = [
    path("design/", outline.outline, name="design"),
    path("design/checklist/", checklist.checklist, name="design_checklist"),
    path("design/part/<slug:name>/", forms.section, name="design_section"),
    *(path(f"design/{kind}/", forms.node, {"kind": kind}, name=f"design_new_{kind}") for kind in NODE_KINDS),
    *(path(f"design/{kind}/<slug:name>/", forms.node, {"kind": kind}, name=f"design_{kind}") for kind in NODE_KINDS),
    path("design/materials/", uploads.table, name="design_new_materials"),
    path("design/materials/<slug:name>/", uploads.table, name="design_materials"),
    path("design/materials/<slug:name>/<int:number>/", forms.row, name="design_row"),
    path("design/media/", media.files, name="design_media"),
    path("design/lot-r/", uploads.optimism_scale, name="design_lot_r"),
    path("design/accuracy/", scoring_rule.scoring_rule, name="design_scoring_rule"),
    path("design/languages/", languages.languages, name="design_languages"),
    path("design/file/", uploads.file, name="design_file"),
    path("design/publish/", versions.publish, name="design_publish"),
    path("design/revert/", versions.revert, name="design_revert"),
    path("design/versions/", versions.history, name="design_history"),
    path("design/versions/<int:number>/", versions.version, name="design_version"),
]
