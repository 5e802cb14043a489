from django.urls import include, path

from . import (
    accounts,
    api_reference,
    audit,
    data,
    first_account,
    group,
    invitations,
    jobs,
    launch,
    manual,
    monitor,
    overview,
    participant,
    participants,
    previews,
    privacy,
    study_list,
    study_settings,
    team,
    tokens,
    waves,
)
from .editor.urls import patterns as editor_patterns
from .frame import register_guide, register_tab
from .imports.pages import patterns as import_patterns
from .recruit.urls import patterns as recruit_patterns

app_name = "panel"

register_tab("Overview", "panel:overview", 10, guide="running-a-study")
register_tab("Preview", "panel:preview", 22, guide="previewing")
register_tab("Check", "panel:check", 23, guide="checking")
register_tab("Monitor", "panel:monitor", 32, guide="monitoring")
register_tab("Participants", "panel:participants", 33, guide="participants")
register_tab("Data", "panel:data", 42, guide="data")
register_tab("Team", "panel:team", 51, guide="teams")
register_tab("Settings", "panel:settings", 52, guide="settings")
register_guide("panel:new_study", "tutorial")
register_guide("panel:tokens", "api")
register_guide("panel:api", "api")
register_guide("panel:accounts", "teams")
register_guide("panel:audit", "teams")
register_guide("panel:privacy", "privacy")
register_guide("panel:waves", "waves")
register_guide("panel:delete", "privacy")
register_guide("panel:review", "paying")
register_guide("panel:payment", "paying")
register_guide("panel:debriefs", "paying")
for step in ("import", "import_columns", "import_values", "import_preview", "import_undo"):
    register_guide(f"panel:{step}", "importing")

study_patterns = [
    path("", overview.overview, name="overview"),
    path("move/", overview.move, name="move"),
    *editor_patterns,
    path("check/", launch.check, name="check"),
    path("preview/", previews.preview, name="preview"),
    path("preview/print/", previews.printable, name="printable"),
    path("preview/simulate/", previews.simulate, name="simulate"),
    path("monitor/", monitor.monitor, name="monitor"),
    *recruit_patterns,
    path("participants/", participants.participants, name="participants"),
    path("participants/<slug:pseudonym>/", participant.participant, name="participant"),
    path("participants/<slug:pseudonym>/screens/<int:number>/", participant.screen, name="screen"),
    path("participants/<slug:pseudonym>/rule/", participant.rule, name="rule"),
    path("data/", data.data, name="data"),
    path("data/download/", data.download, name="download"),
    *import_patterns,
    path("jobs/<int:key>/", jobs.status, name="job"),
    path("jobs/<int:key>/cancel/", jobs.cancel, name="cancel_job"),
    path("settings/", study_settings.settings, name="settings"),
    path("settings/group/", group.group, name="group"),
    path("settings/waves/", waves.page, name="waves"),
    path("settings/audit/", audit.audit_log, name="audit"),
    path("settings/privacy/", privacy.page, name="privacy"),
    path("settings/privacy/erase/", privacy.erase, name="erase"),
    path("settings/privacy/remove-ids/", privacy.remove_ids, name="remove_ids"),
    path("settings/delete/", privacy.delete, name="delete"),
    path("settings/delete/test-data/", privacy.clear, name="clear"),
    path("team/", team.team, name="team"),
    path("team/leave/", team.leave, name="leave"),
    path("team/members/<int:pk>/", team.member, name="member"),
    path("team/invitations/<int:pk>/revoke/", team.revoke, name="revoke_invitation"),
]

urlpatterns = [
    path("", study_list.my_studies, name="studies"),
    path("new/", study_list.new_study, name="new_study"),
    path("studies/<slug:slug>/", include(study_patterns)),
    path("api/", api_reference.reference, name="api"),
    path("api/openapi.json", api_reference.schema, name="api_schema"),
    path("manual/", manual.contents, name="manual"),
    path("manual/<path:file>", manual.page, name="manual_page"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", tokens.revoke, name="revoke_token"),
    path("accounts/", accounts.accounts, name="accounts"),
    path("accounts/<int:pk>/", accounts.account, name="account"),
    path("first-account/", first_account.page, name="first_account"),
    path("first-account/<str:secret>/", first_account.link, name="first_account_link"),
    path("join/", invitations.join, name="join"),
    path("join/<str:secret>/", invitations.invitation, name="invitation"),
]
