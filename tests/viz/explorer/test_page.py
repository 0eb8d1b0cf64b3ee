"""The saved page in headless Chromium. The notebook runs the same code."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

import graphclust as gcl
from benchmarks import data
from graphclust.model import Members
from graphclust.viz.colors import label_colors
from tests.viz.explorer.driving import (
    articles,
    button,
    cluster_entry,
    color_at,
    drag,
    listed_rows,
    spot,
    squares,
)

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect

HEADING, READER, TIP = ".gcl-heading", ".gcl-reader", ".gcl-tip"


@pytest.fixture(scope="module")
def trees():
    return gcl.explore(squares())


@pytest.fixture(scope="module")
def news():
    return gcl.cluster(articles(), n_clusters=3)


def found(page, query):
    page.locator(".gcl-search").fill(query)
    page.keyboard.press("Enter")
    return listed_rows(page)


def repeated(page, **names):
    """Run the Python that the view shows, and return its result."""
    exec(page.locator(".gcl-code").text_content(), names := {"gcl": gcl, **names})
    return names["result"]


def test_search_finds_words_and_phrases_in_whole_texts(opened, news):
    page = opened(gcl.explore(news))
    answers = {
        "art": [3],  # not "party" or "start"
        "tsunami*": [3, 17, 44],
        "global warming": [17, 45],
        '"global warming"': [17],
        "“tony blair”": [44],
        "blair -tsunamis": [45],
        "cafe strasse": [70],
        "cafè": [],
        "北京 서울": [70],
        "c++ (really) $5": [71],
        "tsuna": [3, 17, 44],  # no row has the whole word
        "row 12": [12],
        "[": [],
        "Tsunami": [3, 17],
    }
    assert {query: found(page, query) for query in answers} == answers
    expect(page.locator(".gcl-detail")).to_contain_text("1 more inside longer words")
    button(page, "Include").click()
    expect(page.locator(HEADING)).to_have_text("3 rows selected")


def test_search_counts_on_real_articles_and_baskets(opened, data_dir):
    texts = data.texts("bbc")[0]
    page = opened(gcl.explore(gcl.KMeans(5).fit(texts)))
    patterns = {"art": r"\bart\b", "tsunami*": r"\btsunami", '"tony blair"': r"\btony\W+blair\b"}
    for query, pattern in (patterns | {"global warming": "global warming"}).items():
        found(page, query)
        n_rows = sum(re.search(pattern, text.lower()) is not None for text in texts)
        expect(page.locator(HEADING)).to_have_text(f"{n_rows} rows selected")
    page = opened(
        gcl.explore(gcl.KMeans(5).fit(gcl.read_baskets(data_dir / "baskets/groceries.csv")))
    )
    found(page, "whole milk")
    expect(page.locator(HEADING)).to_have_text("2,513 rows selected")


def test_a_match_opens_in_full_and_leads_to_its_neighbors(opened, news):
    page = opened(gcl.explore(news))
    found(page, "tsunami")
    page.locator(".gcl-row").first.dblclick()
    assert page.locator(".gcl-text").text_content() == articles()[3]
    expect(page.locator(".gcl-text mark")).to_have_text(["tsunami"])
    page.keyboard.press("ArrowRight")
    expect(page.locator(".gcl-text mark")).to_have_text(["TSUNAMI"])

    weights = news.graph.to_scipy().toarray()[17]
    neighbors = page.locator(".gcl-neighbors .gcl-row")
    rows = neighbors.evaluate_all("rows => rows.map(row => +row.dataset.row)")
    assert_array_equal(weights[rows], np.sort(weights[weights > 0])[::-1][:20])
    neighbors.first.click()
    assert page.locator(".gcl-text").text_content() == articles()[rows[0]]
    page.keyboard.press("Escape")
    assert listed_rows(page) == [3, 17]


def test_baskets_show_and_find_their_items(opened):
    baskets = [["whole milk", "tea", f"bun {n % 4}"] for n in range(20)]
    baskets += [["whole wheat", "butter milk", f"nail {n % 4}"] for n in range(20)]
    page = opened(gcl.explore(gcl.leiden(gcl.knn_graph(gcl.as_baskets(baskets), 5))))
    assert found(page, '"whole milk"') == list(range(20))
    page.locator(".gcl-row").nth(1).click()
    expect(page.locator(".gcl-item")).to_have_text(["bun 1", "tea", "whole milk"])
    page.locator(".gcl-color").select_option(label="nail 2")
    page.locator(".gcl-legend button", has_text="with it").click()
    assert listed_rows(page) == [22, 26, 30, 34, 38]


def test_a_table_shows_its_values_and_colors_the_map(opened):
    result = squares().clustering_
    frame = pd.DataFrame(
        {
            "kind": ["pine tree", "oak", None, "oak"] * 100,
            "height": np.arange(400) + 0.123456789,
            "planted": pd.date_range("2020-01-01", periods=400),
        },
        result.row_names,
    )
    page = opened(gcl.explore(result.with_about(frame), color="kind"))
    assert_allclose(color_at(page, spot(page, 0, 0)), label_colors(1), atol=30)
    assert_allclose(color_at(page, spot(page, 0, 1)), label_colors(0), atol=30)
    assert found(page, "kind:pine fir") == list(range(300, 400, 4))
    page.locator(".gcl-color").select_option(label="height")
    page.locator(".gcl-row").first.click()  # the highest comes first
    cells = "kindpine treeheight396.123456789planted2021-01-31east69north27"
    expect(page.locator(READER)).to_contain_text(cells)


def test_images_stand_for_rows_and_clusters(opened):
    X = load_digits().data[:300]
    page = opened(gcl.explore(gcl.KMeans(5).fit(X)))
    expect(cluster_entry(page, 0).locator("canvas")).to_have_attribute("width", str(6 * 8))
    expect(page.locator(".gcl-name canvas").first).to_be_visible()
    expect(page.locator(".gcl-clusters")).not_to_contain_text("column")
    page.locator('.gcl-row[data-row="7"]').click()
    read = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 8, 8).data]"
    assert_allclose(
        page.locator(".gcl-about > canvas").evaluate(read)[::4], X[7] * 255 / 16, atol=1
    )


def test_clicks_mean_what_is_under_the_pointer(opened, trees):
    page = opened(trees)
    heading = page.locator(HEADING)
    for id_ in range(4):
        page.locator(f'.gcl-name[data-id="{id_}"]').click(position={"x": 3, "y": 3})
        expect(heading).to_have_text(f"Cluster {id_}: 100 rows")
    cluster_entry(page, 1).dblclick()
    expect(heading).to_have_text("Cluster 1: 100 rows")
    button(page, "Zoom in").click()
    page.mouse.dblclick(*spot(page, 35, 15))  # an empty spot
    expect(heading).to_have_text("Cluster 1: 100 rows")

    assert found(page, "cedar 9") == [209]
    page.mouse.click(*spot(page, 60, 9))
    expect(page.locator(READER)).to_contain_text("cedar 9")
    expect(page.locator(".gcl-search")).to_have_value("cedar 9")
    page.mouse.click(*spot(page, 35, 15))
    expect(heading).to_have_text("All 400 rows")


def test_zooming_and_dragging_move_the_rows(opened, trees):
    page = opened(trees)
    page.mouse.move(*spot(page, 0, 0))
    page.mouse.wheel(0, -400 * np.log(3))
    color_at(page, spot(page, 0, 0))
    page.mouse.move(*spot(page, 3, 3))
    expect(page.locator(TIP)).to_contain_text("ash 11")
    drag(page, spot(page, 0, 0), spot(page, 3, 0))
    page.mouse.move(*spot(page, 3, 3))
    expect(page.locator(TIP).locator(".gcl-row-name")).to_have_text("ash 1")


def test_a_box_and_a_lasso_select_exactly(opened, trees):
    page = opened(trees)
    page.keyboard.down("Shift")
    drag(page, spot(page, 58, 32), spot(page, 61.5, 19))
    page.keyboard.up("Shift")
    assert listed_rows(page) == list(range(300, 320))
    button(page, "Select a region").click()
    drag(page, spot(page, -1, -1), spot(page, 3.5, -1), spot(page, -1, 3.5))
    assert listed_rows(page) == [0, 1, 2, 10, 11, 20]


def test_the_keyboard_alone_slides_selects_reads_and_searches(opened, trees):
    page = opened(trees)
    for key in ("Tab", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".gcl-title")).to_have_text("3 clusters of 400 rows")
    cluster_entry(page, 0).focus()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(HEADING)).to_have_text("Cluster 1: 100 rows")
    page.keyboard.type("/fir 42\n")
    page.locator(".gcl-row").press("Enter")
    expect(page.locator(READER)).to_contain_text("east64north23")
    page.keyboard.press("Escape")
    expect(page.locator(".gcl-row")).to_be_focused()


def test_a_narrow_window_takes_taps_and_pinches(opened, trees):
    page = opened(trees, width=400)
    assert page.locator(".gcl-surface").bounding_box()["width"] >= 380
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    x, y = spot(page, 69, 0)
    page.touchscreen.tap(x, y)
    expect(page.locator(HEADING)).to_have_text("Cluster 2: 100 rows")

    touches, between = page.context.new_cdp_session(page), spot(page, 49, 0)
    assert color_at(page, between) == [255, 255, 255]
    for kind, gap in (("touchStart", 20), ("touchMove", 40), ("touchMove", 80), ("touchEnd", 0)):
        points = [{"x": x, "y": y, "id": 0}, {"x": x - gap, "y": y, "id": 1}] if gap else []
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert color_at(page, between) != [255, 255, 255]
    page.mouse.move(*between)  # four times as large, so five columns from the fixed finger
    expect(page.locator(TIP)).to_contain_text("cedar 40")


def test_the_page_follows_the_dark_theme(opened, trees):
    page = opened(trees)
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".gcl")).to_have_attribute("data-theme", "dark")
    assert max(color_at(page, spot(page, 35, 15))) < 40
    assert max(color_at(page, spot(page, 0, 0))) > 150


def test_edits_are_undone_and_their_python_repeats_them(opened, trees):
    page = opened(trees)
    name = 'say "hi" \\ <b>é'
    for id_, text in ((3, name), (1, name), (1, "birch")):
        cluster_entry(page, id_).click()
        button(page, "Rename").click()
        page.keyboard.type(f"{text}\n")
        if (id_, text) == (1, name):
            expect(page.locator(".gcl-status")).to_contain_text("Another cluster is named")
    cluster_entry(page, 3).click(modifiers=["Control"])
    button(page, "Merge these 2").click()
    expect(page.locator(HEADING)).to_have_text("Cluster 1: 200 rows")
    result = repeated(page, model=squares())
    assert result.sizes[result.ids].tolist() == [100, 200, 100]
    expect(page.locator(".gcl-cluster-title")).to_have_text(result.names[1])
    assert result.names[1] == f"birch + {name}"

    for key in ("ArrowRight", "ArrowLeft"):  # each level keeps its edits
        page.locator(".gcl-recut input").press(key)
    expect(page.locator(".gcl-title")).to_have_text("3 clusters of 400 rows")
    button(page, "Undo").click()
    assert repeated(page, model=squares()).names == (None, "birch", None, name)
    expect(page.locator(".gcl-cluster")).to_have_count(4)


def test_the_tree_opens_and_finer_names_appear_on_zooming(opened, news):
    page = opened(gcl.explore(news.recut(2)))
    button(page, "Tree").click()
    nodes = page.locator(".gcl-node")
    expect(nodes.locator(".gcl-count")).to_have_text(["60", "30"])
    confidence = nodes.first.locator(".gcl-confidence")
    expect(confidence).to_have_text(f"{news.dendrogram.confidence[-2]:.0%}")
    nodes.first.locator(".gcl-toggle").click()
    expect(nodes.locator(".gcl-count")).to_have_text(["60", "30", "30", "30"])
    nodes.nth(1).locator(".gcl-cluster").click()
    rows = sorted(listed_rows(page))
    assert rows == list(range(rows[0], rows[0] + 30))

    expect(page.locator(".gcl-finer")).to_have_count(0)
    page.locator('.gcl-name[data-id="0"]').hover()
    page.mouse.wheel(0, -400)
    expect(page.locator(".gcl-finer").first).to_be_visible()
    button(page, "Cut at this level").click()
    assert repeated(page, result=news).n_clusters == 3


def test_counts_are_true_for_shared_rows_many_clusters_and_samples(opened, trees):
    graph = gcl.knn_graph(np.arange(1600.0).reshape(800, 2), 2)
    sets = [[0, 1, 2, 3, 4], *np.arange(2, 800).reshape(-1, 2)]
    members = Members.from_sets(sets, 800)
    result = gcl.Clustering(graph, np.arange(800) // 2, members=members, verbatim=True)
    page = opened(gcl.explore(result))
    cluster_entry(page, 2).click()
    assert sorted(listed_rows(page)) == [4, 5]
    cluster_entry(page, 0).click()
    assert sorted(listed_rows(page)) == [0, 1, 2, 3, 4]
    button(page, "Merge").click()
    page.locator(".gcl-actions select").select_option("2")
    button(page, "Merge").click()
    expect(cluster_entry(page, 0).locator(".gcl-count")).to_have_text("6")
    while page.locator(".gcl-clusters .gcl-more").count():
        page.locator(".gcl-clusters .gcl-scroll").evaluate("list => list.scrollTop = 1e6")
    expect(page.locator(".gcl-cluster")).to_have_count(399)

    page = opened(gcl.explore(squares(), max_rows=100))
    expect(page.locator(".gcl-status")).to_contain_text("100 of 400 rows are drawn")
    cluster_entry(page, 0).click()
    expect(page.locator(".gcl-detail")).to_contain_text(re.compile("0: 100 rows.*The sample holds"))
    found(page, "ash")
    expect(page.locator(".gcl-detail")).to_contain_text("only the sample: 100 of 400 rows")


def test_text_stays_text_everywhere(opened, hostile_result, hostile_names):
    about = pd.DataFrame(dict.fromkeys(hostile_names[2:], hostile_names), hostile_names)
    result = hostile_result.with_about(about).rename(hostile_names[1:3])
    page = opened(gcl.explore(result, color=hostile_names[2]))
    for part in (".gcl-clusters", ".gcl-names", ".gcl-legend", ".gcl-color", ".gcl-detail"):
        expect(page.locator(part)).to_contain_text(hostile_names[2])
    page.mouse.move(*spot(page, 9, 8, extent=(9, 9)))
    expect(page.locator(TIP)).to_contain_text(hostile_names[2])
    assert found(page, "<img") == [2]
    page.locator(".gcl-row").click()
    expect(page.locator(READER)).to_contain_text(hostile_names[2])
    assert page.locator(".gcl img, .gcl script").count() == 0
    assert page.evaluate("window.hacked") is None


@pytest.mark.parametrize("network", [nx.empty_graph(1), nx.empty_graph(3), nx.karate_club_graph()])
def test_any_network_opens_with_or_without_content(opened, network):
    page = opened(gcl.explore(network), content=len(network) > 1)
    cluster_entry(page, 0).click()
    page.locator(".gcl-row").first.click()
    expect(page.locator(READER)).to_be_visible()
