"""The explorer. Opening and saving a view should take at most three times its clustering.

The cases that run in the page need Playwright and Chromium.
"""

import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import data
from benchmarks.case import OURS, Case, Timed

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# Each step is timed from its event until the frame that shows it has been painted.
STEPS = """async ([selector, count, step]) => {
    const [element, times] = [document.querySelector(selector), []];
    const act = new Function("element", "turn", step);
    const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    for (let turn = 0; turn < count; turn++) {
        await painted();
        const start = performance.now();
        act(element, turn);
        await painted();
        times.push(performance.now() - start);
    }
    return times.sort((a, b) => a - b);
}"""
SLIDE = (
    "input[type=range]",
    14,
    "element.value = turn % (+element.max + 1); element.dispatchEvent(new Event('input'))",
)
PAN = (
    ".gcl-surface",
    60,
    "element.onkeydown(new KeyboardEvent('keydown', {key: turn & 2 ? 'ArrowUp' : 'ArrowDown'}))",
)


def clustering(loaded):
    import graphclust as gcl

    return gcl.cluster(loaded[0])


def explore_and_save(loaded):
    import graphclust as gcl

    result = clustering(loaded)  # afresh, since a result keeps what a view has computed
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        saved = gcl.explore(result).save(Path(folder, "view.html"))
        return Timed(time.perf_counter() - start, saved)


def in_page(steps, loaded):
    from playwright.sync_api import sync_playwright

    import graphclust as gcl

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        saved = gcl.explore(clustering(loaded)).save(Path(folder, "view.html"))
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1300, "height": 720})
        page.goto(saved.path.as_uri())
        times = page.evaluate(STEPS, steps)
    return Timed(times[len(times) // 2] / 1000, times[-1])


def size_of(loaded, output):
    return f"{output.size / 1e6:.1f} MB" if hasattr(output, "path") else ""


def saving(name, load):
    contenders = {OURS: explore_and_save, "its clustering": clustering}
    return Case(name, load, contenders, size_of, {"its clustering": 1 / 3})


def stepping(name, load, steps):
    return Case(name, load, {OURS: partial(in_page, steps)}, lambda _, ms: f"slowest {ms:.0f} ms")


CASES = [
    saving("save-5k", partial(data.manifold_blobs, 5_000, 32)),
    saving("save-mnist-5k", partial(data.dense, "mnist")),
    saving("save-500k", partial(data.manifold_blobs, 500_000, 32)),
    stepping("slide-fashion-70k", data.fashion, SLIDE),
    stepping("pan-1m", partial(data.manifold_blobs, 1_000_000, 16), PAN),
]
