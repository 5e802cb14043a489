import re
from urllib.parse import urljoin

from django.urls import reverse

from experiments.admin import frame, manual
from tests.test_routes import INLINE


def help_link(response):
    return re.search(r'href="([^"]+)"[^>]*>Help</a>', response.text)[1]


def test_every_help_link_opens_a_guide_that_works_offline_under_the_policy(panel, study):
    tabs = panel.get(reverse("panel:overview", args=[study.slug])).context["tabs"]
    links = {help_link(panel.get(tab["url"], follow=True)) for tab in tabs}
    assert links == {f"/admin/manual/{frame._guides[name]}.html" for name in frame._tabs}

    assets = set()
    for guide in {*frame._guides.values(), "index", "search"}:
        response = panel.get(url := f"/admin/manual/{guide}.html")
        assert response.status_code == 200 and "script-src 'self';" in response["Content-Security-Policy"], guide
        html = response.getvalue().decode()
        assets |= {urljoin(url, each) for each in re.findall(r'<(?:img|script|link)[^>]* (?:src|href)="(.+?)"', html)}
    assert "/admin/manual/searchindex.js" in assets
    for asset in assets:
        assert asset.startswith("/admin/manual/") and panel.get(asset).getvalue(), asset
        assert panel.head(asset).status_code == 200, asset
    assert not [page.name for page in manual.built_site().rglob("*.html") if INLINE.search(page.read_text("utf-8"))]
    assert panel.get("/admin/manual/no-such-guide.html").status_code == 404
    assert panel.get("/admin/manual/../../manual.lock").status_code == 400


def test_a_page_has_its_own_guide_or_its_tabs_or_the_contents(panel, study):
    def guide(name, *arguments):
        return help_link(panel.get(reverse(name, args=arguments))).removeprefix("/admin/manual/")

    assert guide("panel:tokens") == "api.html"
    assert guide("panel:group", study.slug) == "settings.html"
    assert guide("panel:privacy", study.slug) == "privacy.html"
    assert guide("panel:studies") == "index.html"
    assert panel.get("/admin/manual/")["Location"] == "/admin/manual/index.html"
