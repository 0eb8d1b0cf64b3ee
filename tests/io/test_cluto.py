import gzip
import pickle

import numpy as np
import pytest

from benchmarks import data
from graphclust import as_source, read_cluto

MATRIX = [[2.5, 0, 1], [0, 0, 0], [0, -4, 0]]
SPARSE = "3 3 3\n3 1 1 2.5\n\n2 -4\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "docs.mat"


@pytest.mark.parametrize(
    "text",
    [
        SPARSE,
        SPARSE.rstrip(),
        "\ufeff\n" + SPARSE.replace("\n", " \r\n") + "\n\n",
        "3 3\n2.5 0 1\n0 0 0\n\n0\t-4 0\n",
    ],
)
def test_sparse_and_dense_files_give_the_matrix(text, path):
    path.write_bytes(text.encode())
    matrix = read_cluto(path)
    assert matrix.toarray().tolist() == MATRIX
    assert (matrix.nnz, matrix.column_names, matrix.classes) == (3, None, None)


def test_blank_lines_are_rows_only_if_the_count_needs_them(path):
    path.write_text("2 2 2\n\n1 5\n\n2 6\n")
    assert read_cluto(path).toarray().tolist() == [[5, 0], [0, 6]]
    path.write_text("2 2 1\n1 5\n\n")
    assert read_cluto(path).toarray().tolist() == [[5, 0], [0, 0]]


def test_labels_beside_a_compressed_file_reach_the_source(tmp_path):
    (tmp_path / "docs.mat.gz").write_bytes(gzip.compress(SPARSE.encode()))
    (tmp_path / "docs.mat.clabel").write_bytes("café\r\nnew york\r\nnull\r\n\r\n".encode())
    (tmp_path / "docs.rlabel").write_text("a\nb\nc")
    (tmp_path / "docs.mat.rclass.gz").write_bytes(gzip.compress(b"x\ny\nx\n"))
    matrix = pickle.loads(pickle.dumps(read_cluto(tmp_path / "docs.mat.gz")))
    assert matrix.classes.tolist() == ["x", "y", "x"]
    assert matrix[:2].row_names is None
    source = as_source(matrix)
    assert source.column_names.tolist() == ["café", "new york", "null"]
    assert source.row_names.tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must start with"),
        ("3.5 3 1\n", "must start with"),
        ("3 3 3\n3 1 1 2.5\n", "promises 3 rows, but 1 follow"),
        ("1 3 2\n1 1\n2 1\n", "promises 1 rows, but 2 follow"),
        ("1 3 2\n1 1\n", "promises 2 nonzeros, but 1 follow"),
        ("1 3 1\n1 1 2\n", "Line 2 .* pairs"),
        ("2 3 2\n1 1\n0 1\n", "Line 3 .* column 0, but columns are numbered from 1 to 3"),
        ("1 3 1\n1.5 1\n", "column 1.5"),
        ("2 3\n1 2 3\n1 2\n", "Line 3 .* has 2 values"),
        ("900000000000 3\n1 2 3\n", "promises 900,000,000,000 rows"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(text, message, path):
    path.write_text(text)
    with pytest.raises(ValueError, match=message):
        read_cluto(path)


def test_too_few_labels_are_refused(path):
    path.write_text(SPARSE)
    path.with_suffix(".mat.clabel").write_text("a\nb\n")
    with pytest.raises(ValueError, match="has 2 labels"):
        read_cluto(path)


@pytest.mark.parametrize("name", ["la1", "tr31", "tr45", "wap"])
def test_real_collections_equal_a_plain_reading(name, data_dir):
    matrix, expected = read_cluto(data_dir / "documents" / f"{name}.mat.gz"), data.counts(name)
    assert (matrix != expected.X).nnz == 0
    assert (np.unique(matrix.classes, return_inverse=True)[1] == expected.truth).all()
    assert len(matrix.column_names) == matrix.shape[1]
