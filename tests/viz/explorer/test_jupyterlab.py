"""The explorer in a real JupyterLab on loopback, under headless Chromium."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import pytest

import graphclust as gcl
from tests.viz.explorer.driving import (
    PATIENCE,
    button,
    cluster_entry,
    color_at,
    drag,
    listed_rows,
    spot,
)

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect

CELLS = {
    "show": "import graphclust as gcl\nfrom tests.viz.explorer.driving import squares\n"
    "from graphclust.viz.explorer import scene\nscene.MOST_SCORED = 0\n"
    "view = gcl.explore(squares())\nview",
    "report": "print('got', view.result.n_clusters, len(view.selection), view.selection.min())",
    "names": "print('names', *filter(None, view.result.names), view.result.edits)",
    "block": "import os, time\nprint('blocked')\nwhile not os.path.exists('go'): time.sleep(0.05)",
    "filler": "\n" * 60,
}
IS_IDLE = (
    "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
)
HEADING, TITLE, STATUS = ".gcl-heading", ".gcl-title", ".gcl-status"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def notebook_url(browser, folder):
    """Serve the notebook from a JupyterLab that shares nothing with the user's."""
    for module in ("anywidget", "jupyterlab"):
        pytest.importorskip(module, reason=f"{module} is not installed")
    from nbformat import v4, write

    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [v4.new_code_cell(code) for code in CELLS.values()]
    write(v4.new_notebook(cells=cells, metadata=kernel), folder / "test.ipynb")
    folders = ["IPYTHONDIR", *(f"JUPYTER_{name}_DIR" for name in ("CONFIG", "DATA", "RUNTIME"))]
    paths = [os.environ.get("PYTHONPATH"), str(Path(gcl.__path__[0]).parent)]
    env = os.environ | {name: str(folder / name) for name in folders}
    env |= {
        "JUPYTER_TOKEN": secrets.token_hex(),
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
    }
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=folder, env=env) as server:
        try:
            address = _address(server, folder / "JUPYTER_RUNTIME_DIR")
            yield f"{address}lab/tree/test.ipynb?token={env['JUPYTER_TOKEN']}"
        finally:
            server.terminate()


def _address(server, runtime):
    for _ in range(5 * PATIENCE):
        assert server.poll() is None, "JupyterLab has stopped"
        time.sleep(0.2)
        for path in runtime.glob("jpserver-*.json"):
            if path.with_name(f"{path.stem}-open.html").exists():  # it is written second
                return json.loads(path.read_text())["url"]
    pytest.fail("JupyterLab did not start")


@pytest.fixture(scope="module")
def lab(browser, notebook_url):
    lab = browser.new_page(viewport={"width": 1300, "height": 1150})
    lab.set_default_timeout(1000 * PATIENCE)
    lab.goto(notebook_url)
    lab.wait_for_function(IS_IDLE, polling=200)
    yield lab
    lab.close()


@pytest.fixture
def page(lab):
    """The notebook, with a fresh view."""
    run(lab, "show")
    expect(lab.locator(HEADING)).to_have_text("All 400 rows")
    lab.locator(".gcl-top").scroll_into_view_if_needed()
    return lab


def run(page, name, waits=True):
    page.evaluate(
        """async ([index, waits]) => {
            jupyterapp.shell.currentWidget.content.activeCellIndex = index;
            const done = jupyterapp.commands.execute("notebook:run-cell");
            if (waits) await done;
        }""",
        [list(CELLS).index(name), waits],
    )


def printed(page, name):
    """Run a cell, and return what it prints."""
    run(page, name)
    outputs = page.evaluate(
        "index => jupyterapp.shell.currentWidget.model.cells.get(index).outputs.toJSON()",
        list(CELLS).index(name),
    )
    return "".join("".join(output.get("text", str(output))) for output in outputs).strip()


def expect_printed(page, name, text):
    """A kernel may hear widgets on a thread of their own, which a cell can overtake by a moment."""
    for _ in range(10):
        if (found := printed(page, name)) == text:
            break
        page.wait_for_timeout(200)
    assert found == text


def test_clicks_slides_and_searches_reach_python(page):
    page.mouse.click(*spot(page, 60, 0))
    expect(page.locator(".gcl-detail")).to_contain_text("Cluster 2: 100 rows")
    expect_printed(page, "report", "got 4 100 200")

    slider = page.locator(".gcl-recut input")
    box, share = slider.bounding_box(), slider.evaluate("slider => slider.value / slider.max")
    page.mouse.click(box["x"] + 8 + share * (box["width"] - 16), box["y"] + box["height"] / 2)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    page.mouse.click(*spot(page, 60, 0))  # at once, before Python has heard of the cut
    expect_printed(page, "report", "got 2 200 200")
    expect(page.locator(TITLE)).to_have_text("2 clusters of 400 rows")

    page.locator(".gcl-search").click()
    page.keyboard.type("BIRCH *")
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("7")
    expect(page.locator(HEADING)).to_have_text("11 rows selected")
    expect_printed(page, "report", "got 2 11 107")

    page.keyboard.down("Shift")
    drag(page, spot(page, 58, 32), spot(page, 61.5, 19))
    page.keyboard.up("Shift")
    expect_printed(page, "report", "got 2 20 300")
    expect(page.locator(".gcl-search")).to_have_value("")


def test_edits_reach_python_and_are_undone(page):
    cluster_entry(page, 1).click()
    button(page, "Rename").click()
    page.keyboard.type("$a b$ dd\n")  # keys that are JupyterLab's shortcuts, and MathJax's signs
    button(page, "Split").click()
    page.keyboard.press("Enter")
    expect(page.locator(TITLE)).to_have_text("5 clusters of 400 rows")
    expect(cluster_entry(page, 4)).to_contain_text("$a b$ dd 2")
    expect_printed(page, "names", "names $a b$ dd 1 $a b$ dd 2 ('split 1 into 1, 4',)")
    expect(page.locator(".gcl-code")).to_contain_text("result.split(1, n_clusters=2)")
    cluster_entry(page, 4).click()
    page.keyboard.press("Control+z")
    expect(page.locator(TITLE)).to_have_text("4 clusters of 400 rows")
    expect_printed(page, "names", "names $a b$ dd ()")


def test_python_scores_the_outliers_of_many_rows_when_asked(page):
    page.locator(".gcl-color").select_option(label="outlier score")
    expect(page.locator(".gcl-legend")).to_contain_text("outlier score")
    expect(page.locator(".gcl-color option:checked")).to_have_text("outlier score")
    assert listed_rows(page)[0] % 100 in (0, 9, 90, 99)  # a corner


def test_the_wheel_scrolls_the_notebook(page):
    before = page.locator(".gcl").bounding_box()["y"]
    page.mouse.move(*spot(page, 35, 15))
    page.mouse.wheel(0, 100)
    moved = f"document.querySelector('.gcl').getBoundingClientRect().y <= {before - 99}"
    page.wait_for_function(moved)
    assert color_at(page, spot(page, 0, 0)) != [255, 255, 255]  # so the map did not zoom


def test_the_view_follows_the_theme(page):
    for name, is_dark in (("JupyterLab Dark", True), ("JupyterLab Light", False)):
        page.evaluate(
            "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})", name
        )
        expect(page.locator(".gcl")).to_have_attribute("data-theme", "dark" if is_dark else "light")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        ground, dot = color_at(page, spot(page, 35, 15)), color_at(page, spot(page, 0, 0))
        assert (max(ground) < 40) if is_dark else (min(ground) == 255)
        assert max(abs(a - b) for a, b in zip(ground, dot, strict=True)) > 100


def test_the_view_answers_while_the_kernel_is_busy(page, folder):
    run(page, "block", waits=False)
    expect(page.locator(".jp-OutputArea-output", has_text="blocked")).to_have_count(1)
    page.locator(".gcl-search").fill("fir")
    expect(page.locator(HEADING)).to_have_text("100 rows selected")
    page.locator(".gcl-recut input").press("Home")
    expect(page.locator(TITLE)).to_have_text("2 clusters of 400 rows")
    (folder / "go").touch()
    expect(page.locator(STATUS)).not_to_contain_text("Waiting")
    expect_printed(page, "report", "got 2 100 300")


def test_after_a_restart_the_view_answers_and_says_that_python_is_gone(page):
    cluster_entry(page, 0).click()
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    cluster_entry(page, 3).click()
    expect(page.locator(HEADING)).to_have_text("Cluster 3: 100 rows")
    expect(page.locator(STATUS)).to_contain_text("Waiting for Python, which is busy or has stopped")
    button(page, "Split").click()
    page.keyboard.press("Enter")
    expect(page.locator(STATUS)).to_contain_text("Waiting for Python to split cluster 3")
    expect(page.locator(TITLE)).to_have_text("4 clusters of 400 rows")
