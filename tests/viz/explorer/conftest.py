import shutil

import pytest

from tests.viz.explorer.driving import PATIENCE

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("no chromium on PATH")
    playwright.expect.set_options(timeout=1000 * PATIENCE)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def tab(browser):
    """One offline tab for all tests of a file, since a new one is slow to open."""
    tab = browser.new_page(offline=True, has_touch=True)
    tab.set_default_timeout(1000 * PATIENCE)
    return tab


@pytest.fixture
def opened(tab, tmp_path):
    """Give a function that saves a view and opens it. Any error or request fails the test."""
    events = []
    listeners = {
        "pageerror": lambda error: events.append(error),
        "request": lambda request: request.url.startswith("file:") or events.append(request),
    }

    def open_saved(view, width=1300, **options):
        tab.set_viewport_size({"width": width, "height": 700})
        tab.goto(view.save(tmp_path / "view.html", **options).path.as_uri())
        tab.locator(".gcl-title").wait_for()
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_saved
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.emulate_media(color_scheme="light")
    assert events == []
