import json
import re
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import graphclust as gcl


def widget_of(view):
    pytest.importorskip("anywidget", reason="anywidget is not installed")
    return view.widget


def saved_data(view, folder):
    view.save(folder / "view.html")
    page = (folder / "view.html").read_text(encoding="utf-8")
    return json.loads(re.search('id="data">(.*?)</script>', page)[1])


def test_a_clicked_cluster_selects_its_rows_beyond_the_sample(blobs):
    result = gcl.cluster(blobs[0])
    view = gcl.explore(result, max_rows=100)
    widget = widget_of(view)
    widget.pick = {"cluster": 1, "level": widget.level}
    assert view.result is result
    assert_array_equal(view.selection, np.flatnonzero(result.labels == 1))
    assert widget.found["total"] == 75
    assert len(widget.found["points"]) == widget.cut["labels"].count(1) < 75
    widget.pick = {}
    assert len(view.selection) == 0


def test_the_slider_gives_what_recut_gives(blobs):
    result = gcl.cluster(blobs[0])
    view = gcl.explore(result)
    widget = widget_of(view)
    widget.level = widget.scene["captions"].index("2 clusters")
    assert_array_equal(view.result.labels, result.recut(2).labels)
    assert widget.cut["labels"] == view.result.labels.tolist()


def test_a_flat_result_is_recut_by_leiden_on_its_own_graph(blobs, tmp_path):
    graph = gcl.knn_graph(blobs[0], 8)
    data = saved_data(gcl.explore(gcl.leiden(graph, resolution=2)), tmp_path)
    assert data["scene"]["captions"][data["level"]] == "Leiden, resolution 2"
    for step in (-1, 0, 1):
        expected = gcl.leiden(graph, resolution=2 * 2**step).labels
        assert_array_equal(data["cuts"][data["level"] + step]["labels"], expected)


def test_search_reads_whole_texts_of_all_rows():
    texts = [
        f"{stem} {stem}s " * 40 + f"Needle{row % 7}" for row, stem in enumerate(["tea", "car"] * 35)
    ]
    view = gcl.explore(gcl.KMeans(2).fit(texts), max_rows=20)
    widget_of(view).pick = {"query": "NEEDLE3"}
    assert_array_equal(view.selection, np.arange(3, 70, 7))
    view.widget.pick = {"query": "row"}
    assert len(view.selection) == 0


def test_saving_needs_no_widget_library(hostile_result, hostile_names, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    view = gcl.explore(hostile_result)
    assert saved_data(view, tmp_path)["scene"]["names"] == hostile_names
    with pytest.raises(ImportError, match="`notebook` extra"):
        view._repr_mimebundle_()


def test_bad_input_names_the_fix(blobs, hostile_result):
    with pytest.raises(TypeError, match=r"try explore\(cluster\(X\)\)"):
        gcl.explore(blobs[0])
    with pytest.raises(ValueError, match="max_rows must be an integer"):
        gcl.explore(hostile_result, max_rows=0)


@pytest.mark.parametrize("has_data", [True, False])
def test_a_sampled_page_holds_nothing_of_the_rows_that_are_not_drawn(tmp_path, blobs, has_data):
    graph = gcl.knn_graph(blobs[0]).replace(names=[f"secret{row}x" for row in range(len(blobs[0]))])
    result = gcl.leiden(graph if has_data else graph.replace(source=None))
    data = saved_data(gcl.explore(result, max_rows=30), tmp_path)
    assert set(re.findall(r"secret\d+x", json.dumps(data))) == set(data["scene"]["names"])
    assert len(data["scene"]["names"]) <= 30
    assert any(profile["examples"] for profile in data["cuts"][0]["profiles"])


def test_a_read_only_page_is_not_replaced(tmp_path, blobs):
    path = tmp_path / "view.html"
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError):
        gcl.explore(gcl.KMeans(2).fit(blobs[0])).save(path)
    assert path.read_text() == "old"
