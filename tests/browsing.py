from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def lift_cover(page):
    """Spares a test the moment for which a new page ignores taps."""
    page.evaluate("document.getAnimations().forEach((each) => each.finish())")


def await_focus(page):
    """A browser gives the first focus when it draws the page, which can be after the page has loaded."""
    lift_cover(page)
    if (first := page.locator("[autofocus]").first).count():
        expect(first).to_be_focused()
