import shutil

import pytest

pytest.register_assert_rewrite("reports.browser")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("No chromium on PATH.")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open a report, offline. Any console error or request fails the test."""
    contexts, faults = [], []

    def open_page(path, width=1366, view=""):
        screen = {"viewport": {"width": width, "height": 740}, "has_touch": width < 700}
        contexts.append(browser.new_context(offline=True, **screen))
        page, address = contexts[-1].new_page(), path.resolve().as_uri()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address + view, timeout=90_000)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
