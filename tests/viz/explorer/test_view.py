"""The Python side of the explorer: what the page is given, and what is made of its messages."""

import json
import sys
from base64 import b64encode

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import graphclust as gcl
from graphclust.viz.explorer import content, packing
from tests.viz.explorer.driving import articles, saved_data, squares


def tell(view, **changes):
    """Send Python a state, as the page does."""
    pytest.importorskip("anywidget", reason="anywidget is not installed")
    view.widget._handle_custom_msg({"state": {**view.widget.state, **changes}}, [])


def columns_of(view, folder):
    return {column["name"]: column for column in saved_data(view, folder)["scene"]["columns"]}


def test_a_view_starts_at_the_result_itself(blobs):
    result = gcl.cluster(blobs[0])
    view = gcl.explore(result)
    assert view.result is result
    tell(view)
    assert view.result is result
    assert view.selection.tolist() == []


def test_in_a_notebook_a_click_and_a_search_reach_beyond_the_sample(blobs):
    result = gcl.cluster(blobs[0], about=[f"text {row}" for row in range(300)])
    view = gcl.explore(result, max_rows=100)
    tell(view, pick={"clusters": [1]})
    assert_array_equal(view.selection, np.flatnonzero(result.labels == 1))
    scene = json.loads(view.widget.scene)
    assert (scene["nDrawn"], len(scene["columns"][0]["values"])) == (100, 300)
    mask = np.packbits(np.arange(300) % 7 == 3, bitorder="little")
    tell(view, pick={"mask": b64encode(mask).decode()})
    assert_array_equal(view.selection, np.arange(3, 300, 7))


def test_a_saved_page_keeps_the_level_and_the_edits(tmp_path):
    view = gcl.explore(squares())
    split = {"kind": "split", "id": 0, "parts": 2, "key": "k"}
    tell(view, level=0, edits={"0": [split, {"kind": "rename", "id": 2, "name": "half"}]})
    assert view.result.names == (None, None, "half")
    data = saved_data(view, tmp_path)
    assert (data["state"]["level"], len(data["state"]["edits"]["0"])) == (0, 2)
    assert_array_equal(data["answers"]["k"]["labels"], view.result.labels)


def test_a_split_that_fails_is_answered_with_its_cause():
    view = gcl.explore(squares())
    tell(view)
    split = {"kind": "split", "id": 0, "parts": 101, "key": "k"}
    view.widget._handle_custom_msg({"question": {"key": "k", "level": 2, "edits": [split]}}, [])
    assert "too few for 101 parts" in json.loads(view.widget.answers)["k"]["error"]
    assert view.result.n_clusters == 4


def test_a_sampled_page_holds_nothing_of_the_other_rows(tmp_path):
    secret = [f"secret{row:03}x" for row in range(90)]
    texts = pd.Series([f"{a} {b} {b}" for a, b in zip(articles(), secret, strict=True)], secret)
    baskets = gcl.as_baskets([["tea" if row % 2 else "car", secret[row]] for row in range(90)])
    network = nx.relabel_nodes(nx.ring_of_cliques(9, 10), dict(enumerate(secret)))
    for result in (gcl.cluster(texts), gcl.KMeans(2).fit(baskets), gcl.leiden(network)):
        view = gcl.explore(result, max_rows=30)
        drawn = saved_data(view, tmp_path)["scene"]["positions"].tolist()
        page = (tmp_path / "view.html").read_text(encoding="utf-8")
        assert [row for row in range(90) if secret[row] in page] == drawn
        assert len(drawn) == 30
        saved = view.save(tmp_path / "view.html", content=False)
        assert "secret" not in saved.path.read_text(encoding="utf-8")
        assert "a map of 30 rows, without their content. A sample: 30 of 90" in repr(saved)


def test_without_content_two_columns_are_not_drawn_as_they_are(tmp_path):
    view, east = gcl.explore(squares()), squares().graph_.source.data[:, 0]
    assert_allclose(69 * saved_data(view, tmp_path)["scene"]["x"], east, atol=1e-4)
    scene = saved_data(view, tmp_path, content=False)["scene"]
    assert min(np.ptp(scene[axis][:10]) for axis in "xy") > 0  # these rows have the same east
    assert (scene["names"], scene["axes"]) == (None, None)


def test_save_says_what_the_file_holds(tmp_path):
    saved = gcl.explore(gcl.cluster(pd.Series(articles(), range(5, 95)))).save(tmp_path / "a.html")
    assert saved.summary == "This file holds the names and whole texts of 90 rows."
    assert saved.size == (tmp_path / "a.html").stat().st_size


def test_a_failed_save_leaves_the_old_page(tmp_path, monkeypatch):
    (path := tmp_path / "view.html").write_text("old")

    def fail(entry):
        raise OSError("No space left on device")

    monkeypatch.setattr(packing, "script_of", fail)  # after the data is written
    with pytest.raises(OSError, match="No space"):
        gcl.explore(squares()).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_rows_of_a_method_without_links_get_their_nearest_rows(blobs, tmp_path):
    scene = saved_data(gcl.explore(gcl.KMeans(4).fit(blobs[0])), tmp_path)["scene"]
    nearest = cdist(blobs[0], blobs[0]).argsort(axis=1)[:, 1:11]
    assert_array_equal(scene["neighbors"]["ids"].reshape(300, 10), nearest)
    assert len(scene["levels"]) == 1


def test_each_kind_of_column_keeps_its_values(tmp_path):
    frame = pd.DataFrame(
        {
            "big": 2**60 + np.arange(400),
            "flag": np.arange(400) < 5,
            "wait": pd.to_timedelta(np.arange(400), "m"),
            "note": [f"odd {row}" for row in range(399)] + [None],
        },
        dtype=object,
    )
    columns = columns_of(gcl.explore(squares().clustering_.with_about(frame)), tmp_path)
    assert columns["big"]["values"][1] == str(2**60 + 1)
    assert columns["flag"]["levels"] == ["False", "True"]
    assert columns["wait (seconds)"]["values"][2] == 120
    assert columns["note"]["values"][-2:] == ["odd 398", ""]


def test_half_an_emoji_survives_packing():
    assert json.loads(packing.as_json(["cut \ud83d é"]).decode()) == ["cut \ud83d é"]


def test_color_takes_a_column_or_values_matched_by_name(tmp_path):
    result = squares().clustering_
    classes = pd.Series(np.arange(400) // 10, result.row_names, name="class")
    for color in (classes.sample(frac=1, random_state=0), {"class": classes.to_numpy()}):
        scene = saved_data(gcl.explore(result, color=color), tmp_path)["scene"]
        column = scene["columns"][scene["firstColoring"]]
        assert (column["name"], column["kind"]) == ("class", "category")
        assert_array_equal(column["values"], classes)
    columns = columns_of(gcl.explore(result, color="north"), tmp_path)
    assert_allclose(columns["outlier score"]["values"], result.outlier_scores, atol=1e-3)
    assert list(columns) == ["east", "north", "outlier score"]


def test_what_is_left_out_for_room_is_said(blobs, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "MOST_NUMBERS", 900)
    result = gcl.KMeans(4).fit(pd.DataFrame(blobs[0], columns=list("abcdef"))).clustering_
    view = gcl.explore(result, color="f")
    assert list(columns_of(view, tmp_path))[:4] == list("abcf")
    assert "Of 6 columns of numbers, the first 3" in view.save(tmp_path / "view.html").summary

    genes = sparse.random_array((300, 100), density=0.2, rng=0, format="csr")
    entries = saved_data(gcl.explore(result.with_about(genes)), tmp_path)["scene"]["entries"]
    assert_allclose(entries["values"].reshape(300, 3), -np.sort(-genes.toarray())[:, :3], rtol=1e-6)
    monkeypatch.setattr(content, "MOST_CHARACTERS", 1000)
    with pytest.raises(ValueError, match="content=False"):
        gcl.explore(gcl.cluster(articles())).save(tmp_path / "view.html")


def test_saving_needs_no_widget_library(hostile_result, hostile_names, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    monkeypatch.delitem(sys.modules, "graphclust.viz.explorer.widget", raising=False)
    view = gcl.explore(hostile_result)
    assert saved_data(view, tmp_path)["scene"]["names"] == hostile_names
    with pytest.raises(ImportError, match="`notebook` extra"):
        view._repr_mimebundle_()


def test_bad_input_names_the_fix(blobs, hostile_result):
    with pytest.raises(TypeError, match=r"try explore\(cluster\(X\)\)"):
        gcl.explore(blobs[0])
    with pytest.raises(ValueError, match="max_rows must be an integer"):
        gcl.explore(hostile_result, max_rows=0)
    with pytest.raises(ValueError, match=r"one value per row \(4\)"):
        gcl.explore(hostile_result, color=[1, 2])
    with pytest.raises(ValueError, match="Did you mean 'north'"):
        gcl.explore(squares(), color="norht")
