"""The explorer in headless Chromium: in JupyterLab on loopback, and as a saved file."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import graphclust as gcl

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = playwright.expect

PATIENCE = 120  # seconds, which allows for a kernel that must compile first
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
# Four squares of 10 x 10 rows; the left two and the right two lie close together.
SETUP = """
import numpy as np, pandas as pd, graphclust as gcl
square = np.indices((10, 10)).reshape(2, -1).T
corners = {"ash": (0, 0), "birch": (0, 20), "cedar": (60, 0), "fir": (60, 21)}
names = [f"{tree} {row}" for tree in corners for row in range(100)]
X = pd.DataFrame(np.vstack([square + at for at in corners.values()]), names, ["east", "north"])
view = gcl.explore(gcl.Agglomerative(4, linkage="single").fit(X))
view
"""
REPORT = "print('got', view.result.n_clusters, len(view.selection), view.selection.min())"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("no chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1300, "height": 1100})
    page.set_default_timeout(1000 * PATIENCE)
    expect.set_options(timeout=1000 * PATIENCE)
    yield page
    page.close()


@pytest.fixture
def notebook_url(browser, tmp_path):
    """Serve a notebook of two cells from a JupyterLab that shares nothing with the user's."""
    for module in ("anywidget", "jupyterlab"):
        pytest.importorskip(module, reason=f"{module} is not installed")
    from nbformat import v4, write

    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [v4.new_code_cell(code.strip()) for code in (SETUP, REPORT)]
    write(v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "test.ipynb")
    folders = ["IPYTHONDIR", *(f"JUPYTER_{name}_DIR" for name in ("CONFIG", "DATA", "RUNTIME"))]
    env = os.environ | {name: str(tmp_path / name) for name in folders}
    env |= {"JUPYTER_TOKEN": secrets.token_hex(), "PYTHONPATH": str(Path(gcl.__path__[0]).parent)}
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
    with subprocess.Popen(command, cwd=tmp_path, env=env) as server:
        try:
            address = _address(server, tmp_path / "JUPYTER_RUNTIME_DIR")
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


def spot(page, east, north, extent=(69, 30)):
    """Return the pixel of a point of the data, which the view centers within a margin of 20."""
    box = page.locator(".gcl canvas").bounding_box()
    scale = min((box["width"] - 40) / extent[0], (box["height"] - 40) / extent[1])
    x = box["x"] + box["width"] / 2 + scale * (east - extent[0] / 2)
    return x, box["y"] + box["height"] / 2 - scale * (north - extent[1] / 2)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def slide_to_the_left_end(page):
    slider = page.locator(".gcl [type=range]")
    box, share = slider.bounding_box(), slider.evaluate("s => s.value / s.max")
    y = box["y"] + box["height"] / 2
    drag(page, (box["x"] + 8 + share * (box["width"] - 16), y), (box["x"], y))


def test_clicks_and_slides_in_jupyterlab_reach_python(page, notebook_url):
    def run_cell(index):
        page.evaluate(
            """index => {
                jupyterapp.shell.currentWidget.content.activeCellIndex = index;
                return jupyterapp.commands.execute("notebook:run-cell");
            }""",
            index,
        )

    def expect_in_python(text):
        run_cell(1)
        expect(page.locator(".jp-OutputArea-output", has_text="got")).to_have_text(f"got {text}")

    page.goto(notebook_url)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    run_cell(0)
    title, detail = page.locator(".gcl-title"), page.locator(".gcl-detail")
    expect(title).to_have_text("4 clusters of 400 rows")

    page.mouse.move(*spot(page, 62, 3))
    expect(page.locator(".gcl-tip")).to_have_text("cedar 23 · Cluster 2")
    page.mouse.click(*spot(page, 62, 3))
    expect(detail).to_contain_text(re.compile("Cluster 2: 100 rows.*high east"))
    expect_in_python("4 100 200")

    slide_to_the_left_end(page)
    expect(title).to_have_text("2 clusters of 400 rows")
    expect(detail).to_be_empty()
    page.mouse.click(*spot(page, 62, 3))
    expect(detail).to_contain_text("Cluster 1: 200 rows")
    expect_in_python("2 200 200")

    page.locator(".gcl [type=search]").fill("BIRCH 7")
    expect(detail).to_contain_text("11 rows selected")
    expect_in_python("2 11 107")

    page.keyboard.down("Shift")
    drag(page, spot(page, 58, 32), spot(page, 61.5, 19))
    page.keyboard.up("Shift")
    expect(detail).to_contain_text("20 rows selected")
    expect_in_python("2 20 300")
    expect(page.locator(".gcl [type=search]")).to_have_value("")


def open_offline(page, view, folder):
    """Open a saved view, and return the list that gathers its errors and requests."""
    view.save(folder / "view.html")
    events = []
    page.context.set_offline(True)
    page.on("pageerror", lambda error: events.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or events.append(request))
    page.goto((folder / "view.html").as_uri())
    return events


def test_saved_page_slides_searches_and_zooms_offline(page, tmp_path):
    exec(SETUP, namespace := {})
    events = open_offline(page, namespace["view"], tmp_path)
    detail, tip = page.locator(".gcl-detail"), page.locator(".gcl-tip")
    page.locator(".gcl-clusters button").nth(3).click()
    expect(detail).to_contain_text("Cluster 3: 100 rows")
    slide_to_the_left_end(page)
    expect(page.locator(".gcl-title")).to_have_text("2 clusters of 400 rows")
    expect(detail).to_be_empty()
    page.locator("[type=search]").fill("BIRCH 7")
    expect(detail).to_contain_text("11 rows selected")

    page.mouse.move(*spot(page, 0, 0))
    page.mouse.wheel(0, -400 * np.log(3))
    page.evaluate("new Promise(requestAnimationFrame)")
    page.mouse.move(*spot(page, 6, 9))
    expect(tip).to_contain_text("ash 23 ")
    drag(page, spot(page, 0, 0), spot(page, 3, 0))
    page.mouse.move(*spot(page, 6, 9))
    expect(tip).to_contain_text("ash 13 ")
    assert events == []


def test_names_stay_text_in_the_page(page, tmp_path, hostile_result, hostile_names):
    events = open_offline(page, gcl.explore(hostile_result), tmp_path)
    for label in range(2):
        page.locator(".gcl-clusters button").nth(label).click()
        for name in hostile_names[2 * label : 2 * label + 2]:
            expect(page.locator(".gcl-detail")).to_contain_text(name)
    page.mouse.move(*spot(page, 9, 8, extent=(9, 9)))
    expect(page.locator(".gcl-tip")).to_contain_text(hostile_names[2])
    assert page.locator(".gcl img, .gcl script").count() == 0
    assert page.evaluate("window.hacked") is None
    assert events == []


def test_a_sampled_view_says_so(page, tmp_path, blobs):
    open_offline(page, gcl.explore(gcl.KMeans(4).fit(blobs[0]), max_rows=100), tmp_path)
    expect(page.locator(".gcl-status")).to_contain_text("100 of 300 rows are drawn")
    expect(page.locator(".gcl-recut")).to_be_hidden()
