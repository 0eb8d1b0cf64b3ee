import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

import graphclust as gcl

SIZES = ["small", "medium", "large"]


@pytest.fixture
def frame():
    rng, n = np.random.default_rng(0), 120
    frame = pd.DataFrame(
        {
            "mass": rng.normal(size=n),
            "color": rng.choice(["red", "green", "blue"], n),
            "size": pd.Categorical(rng.choice(SIZES, n), SIZES, ordered=True),
            "born": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "winged": pd.array(rng.random(n) < 0.3, "boolean"),
            "planet": 3.0,
        }
    )
    is_gap = rng.random(frame.shape) < 0.2
    is_gap[0] = True
    return frame.mask(is_gap)


def by_definition(frame, weights, asymmetric):
    top = bottom = 0.0
    for name, column in frame.items():
        is_known = column.notna().to_numpy()
        counts = is_known[:, None] & is_known
        if name == "color":
            gaps = column.to_numpy()[:, None] != column.to_numpy()
        else:
            if name in ("size", "born"):
                column = column.cat.codes if name == "size" else column.astype("int64")
            values = column.to_numpy(float, na_value=np.nan)
            gaps = np.abs(values[:, None] - values) / (np.ptp(values[is_known]) or 1)
            if name in asymmetric:
                counts &= values[:, None] + values > 0
        top += weights.get(name, 1) * np.where(counts, gaps, 0)
        bottom += weights.get(name, 1) * counts
    distances = np.divide(top, bottom, out=np.ones_like(top), where=bottom > 0)
    np.fill_diagonal(distances, 0)
    return distances


@pytest.mark.parametrize(
    ("weights", "asymmetric"), [({}, []), ({"mass": 0.1, "color": 2.7, "planet": 0}, ["winged"])]
)
def test_builders_follow_the_definition(frame, weights, asymmetric):
    source = gcl.as_source(frame, metric=gcl.Gower(weights=weights, asymmetric=asymmetric))
    expected = by_definition(frame, weights, asymmetric)
    assert_allclose(gcl.proximity_graph(source).to_scipy().toarray(), expected, atol=1e-12)
    nearest = gcl.knn_graph(source, 5).weights.reshape(-1, 5)
    assert_allclose(nearest, np.sort(expected)[:, 1:6], atol=1e-12)
    assert gcl.radius_graph(source, 0.1234).n_edges == (squareform(expected) <= 0.1234).sum()
    tree = gcl.mst_graph(source)
    heights = linkage(squareform(expected))[:, 2]
    assert_allclose(np.sort(tree.weights[tree.once]), heights, atol=1e-12)


def test_codes_do_not_depend_on_the_order_of_rows_or_the_library(frame):
    data = gcl.as_source(frame, metric="gower").data
    assert_array_equal(gcl.as_source(frame[::-1], metric="gower").data[::-1], data)
    twin = pl.from_pandas(frame).with_columns(pl.col("size").cast(pl.String).cast(pl.Enum(SIZES)))
    assert_array_equal(gcl.as_source(twin, metric="gower").data, data)


def test_new_rows_may_have_new_categories_and_lie_out_of_range():
    source = gcl.as_source([[0, "red"], [10, "blue"]], metric="gower")
    rows = source.transform([[5, "pink"], [99, "red"], [None, "blue"]])
    assert_allclose(source.measure.block(rows, source.data), [[0.75, 0.75], [0.5, 1], [1, 0]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"size": "huge"}, "'huge' in row 0, column 'size'"),
        ({"mass": "heavy"}, "categories in column 'mass'"),
        ({"mass": np.inf}, "infinity in row 0, column 'mass'"),
    ],
)
def test_bad_new_rows(frame, change, message):
    with pytest.raises(ValueError, match=message):
        gcl.as_source(frame, metric="gower").transform(frame.assign(**change))


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (gcl.Gower(weights={"age": 2}), "column 'age', which X does not have"),
        (gcl.Gower(asymmetric="color"), "True and False"),
        ("hamming", "NaN in row 0"),
        ("euclidean", 'use metric="gower"'),
    ],
)
def test_measures_that_do_not_fit_the_frame(frame, metric, message):
    with pytest.raises(ValueError, match=message):
        gcl.as_source(frame, metric=metric)


def test_codes_are_never_read_as_amounts(frame):
    with pytest.raises(ValueError, match="has categories"):
        gcl.knn_graph(gcl.as_source(frame, metric="gower"), metric="euclidean")


def test_a_column_of_numbers_and_texts_is_refused():
    with pytest.raises(ValueError, match=r"\[1, '\?'\] in column 0"):
        gcl.as_source([[1, "a"], ["?", "b"]], metric="gower")
