"""What the explorer's tests share: data whose answers are known, and ways to work the page."""

import json
import re
from base64 import b64decode

import numpy as np
import pandas as pd

import graphclust as gcl

PATIENCE = 120  # seconds, which allows for a kernel that must compile first
MARGIN = 28  # pixels around the map
TOPICS = {
    "sea": "wave coast flood ocean storm tide harbour island",
    "vote": "party minister election labour ballot campaign debate parliament",
    "film": "actor cinema award director studio premiere script camera",
}
ENDINGS = {
    3: "A tsunami came, and Art followed.",
    17: "The TSUNAMI's toll; global\nwarming.",
    44: "Tony Blair on tsunamis.",
    45: "Blair met Tony, warming to a global start.",
    70: "Café Straße in 北京大学 and 서울에서.",
    71: "C++ (really) costs $5.",
}


def squares():
    """Four squares of 10 x 10 rows; the left two and the right two lie close together."""
    square = np.indices((10, 10)).reshape(2, -1).T
    corners = {"ash": (0, 0), "birch": (0, 20), "cedar": (60, 0), "fir": (60, 21)}
    names = [f"{tree} {row}" for tree in corners for row in range(100)]
    X = pd.DataFrame(np.vstack([square + at for at in corners.values()]), names, ["east", "north"])
    return gcl.Agglomerative(4, linkage="single").fit(X)


def articles():
    """Thirty long texts on each of three topics. A few end in words to search for."""
    rng = np.random.default_rng(0)
    texts = [
        " ".join(rng.choice(words.split(), 60)) for words in TOPICS.values() for _ in range(30)
    ]
    return [f"{text}. {ENDINGS.get(row, '')}" for row, text in enumerate(texts)]


def saved_data(view, folder, **options):
    """Save a view, and read back its data with the arrays unpacked."""

    def unpacked(value):
        return (
            np.frombuffer(b64decode(value["bytes"]), value["dtype"]) if "dtype" in value else value
        )

    page = view.save(folder / "view.html", **options).path.read_text(encoding="utf-8")
    return json.loads(re.search('id="data">(.*?)</script>', page)[1], object_hook=unpacked)


def spot(page, east, north, extent=(69, 30)):
    """Return the pixel of a point of the data, which the view centers within its margin."""
    box = page.locator(".gcl-surface").bounding_box()
    scale = min((box["width"] - 2 * MARGIN) / extent[0], (box["height"] - 2 * MARGIN) / extent[1])
    x = box["x"] + box["width"] / 2 + scale * (east - extent[0] / 2)
    return x, box["y"] + box["height"] / 2 - scale * (north - extent[1] / 2)


def drag(page, start, *others):
    page.mouse.move(*start)
    page.mouse.down()
    for point in others:
        page.mouse.move(*point, steps=2)
    page.mouse.up()


def button(page, name):
    return page.locator(".gcl").get_by_role("button", name=name, exact=True)


def cluster_entry(page, id_):
    return page.locator(f'.gcl-cluster[data-id="{id_}"]')


def listed_rows(page):
    return page.locator(".gcl-detail .gcl-row").evaluate_all(
        "rows => rows.map(r => +r.dataset.row)"
    )


def color_at(page, pixel):
    """Return the red, green and blue of the map at a pixel of the window, once it is painted."""
    return page.locator(".gcl-dots").evaluate(
        """async (canvas, [x, y]) => {
            await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
            const { left, top } = canvas.getBoundingClientRect();
            const { data } = canvas.getContext("2d").getImageData(x - left, y - top, 1, 1);
            return [...data].slice(0, 3);
        }""",
        list(pixel),
    )
