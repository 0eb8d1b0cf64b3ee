import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

from graphclust import Graph, as_source

X = np.array([[1, 0, 2], [0, 0, 3], [4, 5, 0], [1, 1, 1]])
FRAME = pd.DataFrame(X, index=list("wxyz"), columns=list("abc"))
TEXTS = ["the red apple, red and ripe", "a green apple", "green tea", ""]

DENSE = {
    **{name: X.astype(name) for name in ("uint8", "int64", "float16", "float32", ">f8", "object")},
    "long double": X.astype(np.longdouble),
    "fortran": np.asfortranarray(X),
    "strided": np.repeat(X, 2, axis=1)[:, ::2],
    "masked": np.ma.array(X),
    "lists": X.tolist(),
    "pandas": FRAME,
    "nullable": FRAME.astype("Int64"),
    "objects in a frame": FRAME.astype(object),
    "polars": pl.DataFrame(X),
}
SPARSE = {
    **{form: sparse.csr_array(X).asformat(form) for form in ("csr", "csc", "coo", "lil", "dok")},
    "matrix": sparse.csr_matrix(X),
    "frame": FRAME.astype(pd.SparseDtype(int, 0)),
}


def with_cell(value):
    frame = FRAME.astype(float)
    frame.loc["y", "b"] = value
    return frame


@pytest.mark.parametrize("name", DENSE)
def test_dense_input_becomes_a_read_only_float_matrix(name):
    source = as_source(DENSE[name])
    assert_array_equal(source.data, X)
    assert source.data.dtype in (np.float32, np.float64)
    assert (source.data.flags.c_contiguous, source.data.flags.writeable) == (True, False)
    assert source.measure.name == "euclidean"


@pytest.mark.parametrize("name", SPARSE)
def test_sparse_input_stays_sparse(name):
    source = as_source(SPARSE[name])
    assert_array_equal(source.data.toarray(), X)
    assert source.measure.name == "cosine"


def test_a_huge_sparse_matrix_is_never_made_dense():
    assert as_source(sparse.eye_array(300_000), weighting="tfidf").data.nnz == 300_000


def test_input_is_never_modified_or_shared():
    values = X.astype(np.float32)
    assert not np.shares_memory(as_source(values).data, values)
    assert values.flags.writeable
    untidy = sparse.csr_array(([1.0, 0, 2, 3], [2, 1, 0, 0], [0, 4]), (1, 3))
    assert as_source(untidy).data.toarray().tolist() == [[5, 0, 1]]
    assert (untidy.data.tolist(), untidy.indices.tolist()) == ([1, 0, 2, 3], [2, 1, 0, 0])


def test_wide_integers_are_not_rounded_to_float32():
    assert as_source(np.array([[2**24 + 1]], np.int32)).data.tolist() == [[2**24 + 1]]


def test_names_come_along():
    source = as_source(FRAME)
    assert (source.row_names.tolist(), source.column_names.tolist()) == (list("wxyz"), list("abc"))
    assert as_source(pl.DataFrame({"p": [1], "q": [True]})).column_names.tolist() == ["p", "q"]
    assert as_source(pd.Series(TEXTS, index=list("wxyz"))).row_names.tolist() == list("wxyz")


@pytest.mark.parametrize("holder", [list, tuple, np.array, pd.Series, pl.Series])
def test_texts_get_sublinear_tfidf_and_cosine(holder):
    oracle = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit(TEXTS)
    source = as_source(holder(TEXTS))
    assert_allclose(source.data.toarray(), oracle.transform(TEXTS).toarray())
    assert_array_equal(source.column_names, oracle.get_feature_names_out())
    assert (source.measure.name, list(source.texts)) == ("cosine", TEXTS)
    assert_allclose(
        source.transform(["red car"]).toarray(), oracle.transform(["red car"]).toarray()
    )


def test_counts_are_reweighted_only_on_request():
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(X).toarray()
    assert_allclose(as_source(X, weighting="tfidf").data.toarray(), expected)


def test_a_source_or_a_graph_stands_for_its_data():
    source = as_source(X)
    assert as_source(source) is as_source(Graph(None, kind="distance", source=source)) is source
    assert as_source(source, metric="cosine").measure.name == "cosine"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (with_cell(np.nan), r"NaN in row 2 \('y'\), column 'b'. Drop such rows"),
        (with_cell(-np.inf).to_numpy(), "infinity in row 2, column 1"),
        (sparse.csr_array(with_cell(np.nan).to_numpy()), "NaN in row 2, column 1"),
        (with_cell(np.nan).astype("Float64"), "NaN in row 2"),
        (with_cell(1e200), "too large to square"),
        (np.ma.masked_equal(X, 5), "NaN in row 2, column 1"),
        (pl.DataFrame({"p": [1, None]}), "NaN in row 1, column 'p'"),
        ([[1, None]], "NaN in row 0, column 1"),
        (FRAME.assign(city="Oslo"), "column 'city'.* Drop or encode"),
        (FRAME.assign(day=pd.Timestamp(0)), "column 'day'"),
        (pl.DataFrame({"p": [1], "city": ["Oslo"]}), "column 'city'"),
        ([[1, 2], [3, "x"]], "value 'x' in row 1, column 1"),
        (X * 1j, "Complex"),
        ([[0, 1e-200], [-3e-200, 0]], "larger than 3e-200, too small to square"),
        ([], "no rows"),
        (FRAME[:0], "no rows"),
        (sparse.csr_array((0, 3)), "no rows"),
        (X[:, :0], "0 feature"),
        (X[0], r"reshape\(-1, 1\)"),
        (X[None], r"reshape\(len\(X\), -1\)"),
        ([[1, 2], [3, 4], [5]], "Row 2 of X has 1 values"),
        (["a text", None], "row 1 is None"),
        (["the", "a"], "stop words"),
        (Graph.from_edges(1, [], [], kind="distance"), "Pass X"),
    ],
)
def test_bad_data_gets_the_place_and_the_fix(data, message):
    with pytest.raises(ValueError, match=message):
        as_source(data)


@pytest.mark.parametrize("data", [None, "table.csv", {"a": [1]}, iter([[1]])])
def test_other_things_are_refused_by_type(data):
    with pytest.raises(TypeError, match="X must be"):
        as_source(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "nearness"}, "metric must be one of"),
        ({"metric": "precomputed"}, "from_scipy"),
        ({"weighting": "bm25"}, "weighting must be one of"),
        ({"weighting": "tfidf"}, "needs counts"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        as_source(X / 10, **options)


def test_new_rows_are_stored_like_the_fitted_ones_and_must_have_their_columns():
    transform = as_source(FRAME).transform
    assert_array_equal(transform(sparse.csr_array(X)), X)
    assert sparse.issparse(as_source(sparse.csr_array(X)).transform(X))
    for rows, message in (
        (X[:, :2], "2 features"),
        (FRAME[list("ac")], "lacks column 'b'"),
        (TEXTS, "must be numbers"),
    ):
        with pytest.raises(ValueError, match=message):
            transform(rows)


def test_a_large_matrix_with_unsorted_and_repeated_columns_keeps_its_values():
    rng = np.random.default_rng(0)
    entries = rng.random(150_000), rng.integers(200, size=150_000), np.arange(0, 150_001, 30)
    X = sparse.csr_array(entries, shape=(5000, 200))
    data = as_source(X).data
    assert_allclose(data.toarray(), X.toarray())
    assert (np.diff(data.indices) <= 0).sum() < 5000  # only where a row ends
