import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import graphclust as gcl

RNG = np.random.default_rng(0)
X = 20 * (np.arange(60) % 3)[:, None] + RNG.normal(size=(60, 2))
NAMES = [f"row {i}" for i in range(60)]


@pytest.fixture(scope="module")
def result():
    return gcl.KMeans(3).fit(X).clustering_


def test_about_changes_no_label_and_no_prediction():
    plain, told = gcl.cluster(X), gcl.cluster(X, about=RNG.normal(size=(60, 9)))
    assert_array_equal(told.labels, plain.labels)
    assert_array_equal(told.predict(X + 0.1), plain.predict(X + 0.1))
    assert told.call.options == plain.call.options
    assert gcl.stability(told, n_resamples=1).mean == 1
    assert told.with_about(None).about is None


def test_texts_may_have_gaps(result):
    for texts in [None, *NAMES[1:]], pd.Series([np.nan, *NAMES[1:]]), np.array(["", *NAMES[1:]]):
        assert result.with_about(texts).about.texts.tolist() == ["", *NAMES[1:]]
    assert result.with_about([1984, *NAMES[1:]]).about.texts[0] == "1984"


def test_a_frame_is_copied_and_lends_its_index(result):
    columns = {"n": np.arange(60.0), "day": "2024-01-31", "tags": [["a", "b"], ["c"]] * 30}
    frame = pd.DataFrame(columns, index=NAMES)
    told = result.with_about(frame)
    frame.iloc[0, 0] = 99
    assert_array_equal(told.about.table["n"], np.arange(60))
    assert (told.about.table["day"].dtype.kind, told.about.table["tags"][1]) == ("M", "['c']")
    assert told.to_frame().index.tolist() == NAMES


@pytest.mark.parametrize("index", [NAMES, None])
def test_an_index_is_matched_by_name_and_an_array_by_position(index):
    frame, numbers = pd.DataFrame(X, index=index), pd.Series(np.arange(60), index=index, name="n")
    order = RNG.permutation(60)
    plain, shuffled = (gcl.KMeans(3).fit(f).clustering_ for f in (frame, frame.iloc[order]))
    assert_array_equal(shuffled.with_about(numbers).about.table["n"], order)
    assert_array_equal(plain.with_about(numbers.iloc[order]).about.table["n"], np.arange(60))
    assert_array_equal(plain.with_about(order).about.table["value"], order)


def test_images_come_with_their_channels_last(result):
    pixels = RNG.integers(256, size=(60, 5, 6, 3), dtype=np.uint8)
    for given in pixels, list(pixels), np.moveaxis(pixels, 3, 1):
        assert_array_equal(result.with_about(given).about.images, pixels)
    assert_array_equal(result.with_about(pixels[..., :1]).about.images, pixels[..., 0])
    image = pytest.importorskip("PIL.Image")
    uneven = [image.fromarray(p[: 2 + row % 3]).convert("P") for row, p in enumerate(pixels)]
    assert result.with_about(uneven).about.images[1].shape == (3, 6, 3)


def test_baskets_become_a_matrix(result):
    about = result.with_about([["tea", "milk"], ["eggs"]] * 30).about
    assert about.column_names[about.matrix[[0]].indices].tolist() == ["milk", "tea"]


def test_an_anndata_gives_its_raw_genes_its_obs_and_its_map(result):
    counts = sparse.csr_matrix(RNG.poisson(1, size=(60, 5)).astype(float))
    obs, var = pd.DataFrame({"donor": ["a", "b"] * 30}, NAMES), pd.DataFrame(index=list("vwxyz"))
    adata = pytest.importorskip("anndata").AnnData(counts, obs=obs, var=var, obsm={"X_umap": X})
    adata.raw = adata
    about = result.with_about(adata[:, :2]).about
    assert (about.matrix != counts).nnz == 0
    assert (about.column_names.tolist(), about.table["donor"][1]) == (list("vwxyz"), "b")
    assert_array_equal(about.coordinates, X)


@pytest.mark.parametrize(
    ("about", "message"),
    [
        (NAMES[1:], r"one entry per row \(60\), got 59"),
        ("texts.csv", "must be texts, a DataFrame"),
        (np.zeros((60, 5, 5, 5)), "color channels"),
    ],
)
def test_a_wrong_about_is_refused(about, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gcl.cluster(X, about=about)
