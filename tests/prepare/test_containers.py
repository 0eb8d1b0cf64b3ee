"""Containers from other libraries, and data on disk."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from graphclust import as_source
from graphclust.runtime.memory import is_on_disk

X = np.arange(12.0).reshape(4, 3)


@pytest.mark.parametrize(
    "container",
    [
        pd.Series(list(X)),
        pd.Series(X.tolist()),
        pl.Series(X),
        pl.Series(X.tolist()),
        pa.table(list(X.T), names=list("abc")),
        pd.DataFrame(X).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(X).astype({0: np.uint8, 1: np.int64, 2: np.float32}),
        sparse.csr_matrix(X).todense(),
    ],
)
def test_the_values_come_through(container):
    assert_array_equal(as_source(container).data, X)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata_in_memory_as_a_view_and_on_disk(storage, tmp_path):
    anndata = pytest.importorskip("anndata")
    cells = anndata.AnnData(storage(X), {"obs_names": list("wxyz")}, {"var_names": list("abc")})
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    for holder in cells, cells[[0, 1, 2, 3]], backed:
        for source in as_source(holder.X), as_source(holder):
            assert source.is_sparse == (storage is not np.asarray)
            assert_array_equal(sparse.csr_array(source.data).toarray(), X)
        assert "".join([*source.row_names, *source.column_names]) == "wxyzabc"
    backed.file.close()


def test_a_memory_map_is_not_copied_and_is_checked_to_its_end(tmp_path):
    mapped = np.lib.format.open_memmap(tmp_path / "rows.npy", "w+", np.float32, (30_000, 50))
    data = as_source(np.load(tmp_path / "rows.npy", mmap_mode="r")).data
    assert is_on_disk(data)
    mapped[-1, -1] = np.nan
    assert np.isnan(data[-1, -1])
    with pytest.raises(ValueError, match="NaN in row 29999, column 49"):
        as_source(mapped)


def test_an_accent_counts_the_same_however_it_is_stored():
    assert as_source(["Na\u00efve", "nai\u0308ve"]).column_names.tolist() == ["na\u00efve"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([b"red", b"green"], "Decode"),
        ([{"a": 1}], "DataFrame"),
        (pd.DataFrame(X).to_records(), "DataFrame"),
        ([{1, 2}, {3}], "as_baskets"),
        (list(sparse.csr_matrix(X)), "vstack"),
        (pd.Series([[1, 2], [3]]), "Row 1 of X has 1 values"),
        (np.array([[1, pd.NA]]), "NaN in row 0, column 1"),
        (pd.DataFrame({"a": [1, pd.NA]}), "NaN in row 1, column 'a'"),
    ],
)
def test_near_misses_get_their_fix(data, message):
    with pytest.raises(ValueError, match=message):
        as_source(data)
