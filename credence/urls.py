from django.urls import include, path, re_path
from django.views.generic import RedirectView

from experiments.admin.schema import protocol_schema
from experiments.api.root import Unknown
from experiments.participation import media

# These serve every door, and answer under /api/ in the API's own error shape.
handler400 = "credence.errors.bad_request"
handler404 = "credence.errors.not_found"
handler500 = "credence.errors.server_error"

urlpatterns = [
    path("", include("experiments.participation.urls")),
    re_path(rf"^{media.PATH.pattern[1:]}\Z", media.medium),
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", include("experiments.admin.urls")),
    path("admin/", include("analysis.admin.urls")),
    path("admin/", include("experiments.admin.sign_in")),
    path("protocol.schema.json", protocol_schema, name="protocol_schema"),
    path("api/v1/", include("experiments.api.urls")),
    path("api/v1/", include("analysis.api.urls")),
    # A missing final slash too: curl takes a redirect for success, and a POST would quietly do nothing.
    path("api/<path:rest>", Unknown.as_view()),
]
