from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from experiments.models import Study
from experiments.participation.simulation import simulate


def sign_in(browser, live_server, **options):
    page = browser.new_context(base_url=live_server.url, **options).new_page()
    page.goto("/admin/")
    page.get_by_label("Username").fill("owner")
    page.locator("#id_password").fill("owner's password")
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("/admin/")
    return page


def test_a_researcher_creates_previews_and_opens_a_study(browser, live_server, owner):
    page = sign_in(browser, live_server, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("main").get_by_role("link", name="New study").click()
    page.get_by_label("Name", exact=True).fill("Pilot")
    page.get_by_label("Link name").fill("pilot")
    page.get_by_role("button", name="Create study").click()
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("button", name="Copy the link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    placeholders = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    assert page.evaluate("navigator.clipboard.readText()") == f"{live_server.url}/s/pilot/?{placeholders}"
    page.get_by_role("link", name="Preview the study").click()
    page.get_by_label("Start at").select_option("own_chance_again")
    page.get_by_role("button", name="Start preview").click()
    expect(page.get_by_text("the actual chance is")).to_be_visible()
    page.get_by_role("link", name="Back to the admin").click()
    page.get_by_role("button", name="Open study").click()
    page.get_by_label("I have read the warnings").check()
    page.get_by_role("button", name="Open study").click()
    expect(page.get_by_role("button", name="Pause study")).to_be_visible()
    assert Study.objects.get().state == "open"


def test_pages_are_accessible_and_fit_a_phone_under_a_strict_policy(browser, live_server, study, arrive):
    simulate(study, 3, seed=1)
    page = sign_in(browser, live_server, viewport={"width": 360, "height": 740})
    page.add_init_script("addEventListener('securitypolicyviolation', e => sessionStorage.refused = e.blockedURI)")
    within = [
        "?data=simulated",
        "participants/",
        f"participants/{arrive('malformed').pseudonym}/",
        "check/",
        "preview/",
        "data/",
        "settings/",
    ]
    for index, path in enumerate(["", "new/", "tokens/", *(f"studies/risks/{each}" for each in within)]):
        page.emulate_media(color_scheme="dark" if index % 2 else "light")
        page.goto(f"/admin/{path}")
        expect(page.get_by_role("main")).to_be_visible()
        assert page.evaluate("sessionStorage.refused") is None, path
        results = Axe().run(page)
        assert not results.violations_count, f"{path}: {results.generate_report()}"
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Sign out").click()
    page.goto("/admin/")
    assert "/login/" in page.url


def test_the_current_tab_stays_in_sight_on_a_narrow_screen(browser, live_server, study):
    page = sign_in(browser, live_server)
    page.goto("/admin/studies/risks/team/")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator(".tabs [aria-current]")).to_be_in_viewport(ratio=0.9)
