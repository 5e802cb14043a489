"""What every admin page is built on: access, rendering, tabs, and the choice between real and test data.

    @study_page()
    def results(request, study):
        return render(request, "admin/results.html", title="Results", data=choose_data(request, study))

The template extends `admin/study_page.html` and fills the `page` block with the components of
static/panel/panel.css.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from pkgutil import resolve_name
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect
from django.shortcuts import render as render_template
from django.urls import reverse
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.utils.safestring import SafeString
from django.views.decorators.cache import never_cache

from experiments.authoring.drafts import has_unpublished_changes
from experiments.errors import Blinded, CredenceError
from experiments.models import Membership, Participant, Study
from experiments.models.participants import ParticipantQuerySet
from experiments.studies import checklists, lifecycle
from experiments.whose_data import DATA, REAL

from .unsent_forms import sign_in_required

Role = Membership.Role
View = Callable[..., HttpResponseBase]
SWITCH_POSITIONS = ("real", "simulated", "preview")


@dataclass(frozen=True)
class Access:
    """The visitor's standing in the study that the page is about. Templates get it as `access`."""

    study: Study
    role: str

    def allows(self, role: str) -> bool:
        return self.role in Membership.at_least(role)

    @property
    def can_edit(self) -> bool:
        return self.allows(Role.EDITOR)

    @property
    def is_owner(self) -> bool:
        return self.allows(Role.OWNER)

    @cached_property
    def has_changes(self) -> bool:
        return has_unpublished_changes(self.study)

    @cached_property
    def open_items(self) -> int:
        """On the checklist of a study that came from Qualtrics."""
        return checklists.open_items(self.study).count()

    @property
    def moves(self) -> list[str]:
        return [action for state, action in lifecycle.MOVES if state == self.study.state and self.can_edit]


def access_of(request: HttpRequest) -> Access:
    """Within a `study_page`."""
    return vars(request)["access"]


def staff_page(view: View) -> View:
    """A page for anyone signed in. A CredenceError is shown as a message, and after a POST on the page it came from."""

    @never_cache
    @sign_in_required
    @wraps(view)
    def page(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, **kwargs)
        except Http404 as error:
            return refusal(request, 404, "Not found", str(error))
        except (Blinded, PermissionDenied) as error:
            return refusal(request, 403, "Not allowed", str(error))
        except CredenceError as error:
            if request.method != "POST":
                return refusal(request, 400, "This page can't be shown", str(error))
            messages.error(request, str(error))
            return back(request)

    return page


def study_page(role: str = Role.VIEWER, *, post_role: str = Role.EDITOR) -> Callable[[View], View]:
    """Turns the URL's `slug` into the study. `role` is needed to see the page, and `post_role` too to POST to it."""

    def decorate(view: View) -> View:
        @staff_page
        @wraps(view)
        def page(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            study = Study.objects.visible_to(request.user).filter(slug=slug).first()
            if study is None:
                return refusal(request, 404, "Study not found", "There is no such study, or you aren't on its team.")
            user: Any = request.user
            held = Role.OWNER if user.is_superuser else study.memberships.get(user=user).role
            access = vars(request)["access"] = Access(study, held)
            for needed in [role] if request.method in ("GET", "HEAD") else [role, post_role]:
                if not access.allows(needed):
                    why = f"This needs the {needed} role, and yours is {access.role}. An owner can change that."
                    return refusal(request, 403, "Not allowed", why)
            return view(request, study, **kwargs)

        return page

    return decorate


def render(request: HttpRequest, template: str, *, title: str, status: int = 200, **context: Any) -> HttpResponse:
    """Pass `data=choose_data(...)` on any page that shows participants: it brings the switch and the banner."""
    frame = {**admin.site.each_context(request), "title": title, "pages": linked_pages}
    if access := vars(request).get("access"):
        frame |= {"study": access.study, "access": access, "tabs": _links(request, access, context.get("data"))}
    frame["help_url"] = _help_url(request, frame.get("tabs", []))
    return render_template(request, template, frame | context, status=status)


def refusal(request: HttpRequest, status: int, title: str, why: str) -> HttpResponse:
    return render(request, "admin/refusal.html", title=title, status=status, why=why)


def attachment(content: bytes | str, filename: str, kind: str = "application/yaml; charset=utf-8") -> HttpResponse:
    return HttpResponse(content, kind, headers={"Content-Disposition": content_disposition_header(True, filename)})


def back(request: HttpRequest) -> HttpResponse:
    """To the page that the form was on."""
    previous, access = request.headers.get("Referer", ""), vars(request).get("access")
    if url_has_allowed_host_and_scheme(previous, request.get_host()):
        return HttpResponseRedirect(previous)
    return redirect("panel:overview", access.study.slug) if access else redirect("panel:studies")


def paged(request: HttpRequest, rows: QuerySet[Any] | list[Any]) -> "Page[Any]":
    """For `admin/parts/pagination.html`."""
    return Paginator(rows, per_page=50).get_page(request.GET.get("page"))


@dataclass(frozen=True)
class DataSwitch:
    """The switch at the top of a page, set to the data called `name`. Without `counts` it is not drawn."""

    study: Study
    name: str
    counts: dict[str, int] | None = None

    @classmethod
    def of(cls, participant: Participant) -> "DataSwitch":
        return cls(participant.study, "real" if participant.kind in REAL else participant.kind)

    @classmethod
    def with_counts(cls, study: Study, name: str) -> "DataSwitch":
        by_kind = dict(study.participants.values_list("kind").annotate(Count("pk")))
        return cls(study, name, {each: sum(by_kind.get(kind, 0) for kind in DATA[each]) for each in SWITCH_POSITIONS})

    @property
    def is_test(self) -> bool:
        return self.name != "real"

    @property
    def query(self) -> str:
        """Keeps the choice when appended to a link."""
        return f"?data={self.name}" if self.is_test else ""

    @property
    def participants(self) -> ParticipantQuerySet:
        return self.study.participants.filter(kind__in=DATA[self.name])


def choose_data(request: HttpRequest, study: Study) -> DataSwitch:
    """Real people, unless `?data=` asks for test data by name."""
    name = request.GET.get("data") or "real"
    if name not in SWITCH_POSITIONS:
        raise CredenceError(f"There is no {name} data. Choose one of: {', '.join(SWITCH_POSITIONS)}.")
    return DataSwitch.with_counts(study, name)


_tabs: dict[str, tuple[int, str, str, str]] = {}
_guides: dict[str, str] = {}
linked_pages: dict[str, str] = {}
"""The URL names of pages that another app supplies, by purpose. Templates write `{% url pages.results slug %}`."""
_participant_panels: dict[str, int] = {}


def register_tab(label: str, url_name: str, order: int, role: str = Role.VIEWER, *, guide: str) -> None:
    """The URL takes only `slug`. A tab is current on every page whose address begins with its own.

    Tabs are grouped by the tens of `order`: the 20s prepare a study, the 30s run it, the 40s analyse, the 50s manage.
    """
    _tabs[url_name] = (order, label, url_name, role)
    register_guide(url_name, guide)


def register_guide(url_name: str, guide: str) -> None:
    """The page's Help link opens `docs/GUIDE.md`. A page with no guide of its own gets its tab's."""
    _guides[url_name] = guide


def _help_url(request: HttpRequest, tabs: list[dict[str, Any]]) -> str:
    names = [getattr(request.resolver_match, "view_name", ""), *(tab["name"] for tab in tabs if tab["is_current"])]
    guide = next((_guides[name] for name in names if name in _guides), "index")
    return reverse("panel:manual_page", args=[f"{guide}.html"])


def _links(request: HttpRequest, access: Access, data: Any) -> list[dict[str, Any]]:
    tabs = [
        (order, label, name, reverse(name, args=[access.study.slug]))
        for order, label, name, role in sorted(_tabs.values())
        if access.allows(role)
    ]
    current = max((url for *_, url in tabs if request.path.startswith(url)), key=len, default="")
    query = data.query if isinstance(data, DataSwitch) else ""
    return [
        {"label": label, "name": name, "url": url + query, "is_current": url == current, "group": order // 10}
        for order, label, name, url in tabs
    ]


def register_participant_panel(import_path: str, order: int = 50) -> None:
    """Adds to each participant's page, above their answers.

    `import_path` (`module:function`) is loaded on first use. The function takes `(request, participant)` and returns
    a rendered template, usually one `section.card`, or None.
    """
    _participant_panels[import_path] = order


def participant_panels(request: HttpRequest, participant: Participant) -> list[SafeString]:
    paths = sorted(_participant_panels, key=_participant_panels.__getitem__)
    return [html for path in paths if (html := resolve_name(path)(request, participant))]
