import json
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse
from scipy.io import mmwrite, savemat

import graphclust as gcl
from graphclust.io.matrices import read_matrix

FRAME = pd.DataFrame({"code": ["007", "120"], "x": [0.1 + 0.2, 2.5]})
COUNTS = sparse.csr_array([[0, 2, 0], [1, 0, 3]])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.feather", FRAME.to_feather),
        ("t.jsonl", lambda path: FRAME.to_json(path, orient="records", lines=True)),
        ("t.json", lambda path: FRAME.to_json(path, orient="records")),
        ("t.dta", lambda path: FRAME.to_stata(path, write_index=False)),
        ("t.csv.zip", lambda path: FRAME.to_csv(path, index=False)),
        ("t.csv.tar.gz", lambda path: FRAME.to_csv(path, index=False)),
    ],
)
def test_what_pandas_writes_comes_back(name, write, tmp_path):
    write(tmp_path / name)
    assert_frame_equal(gcl.read_table(tmp_path / name), FRAME)


@pytest.mark.filterwarnings("error")
def test_json_columns_named_like_dates_keep_their_values(tmp_path):
    record = {"created_at": 1_700_000_000, "date": "2024-03-01"}
    (tmp_path / "t.jsonl").write_text(json.dumps(record))
    assert gcl.read_table(tmp_path / "t.jsonl").to_dict("records") == [record]


def test_arff_has_numbers_categories_and_gaps(tmp_path):
    text = "@relation r\n@attribute x numeric\n@attribute c {a,b}\n@data\n1.5,a\n?,?\n"
    (tmp_path / "t.arff").write_text(text)
    frame = gcl.read_table(tmp_path / "t.arff")
    assert frame.iloc[0].tolist() == [1.5, "a"]
    assert frame.iloc[1].isna().all()


def test_sparse_matrices_come_back_and_read_table_points_to_their_reader(tmp_path):
    mmwrite(tmp_path / "m.mtx", COUNTS)
    sparse.save_npz(tmp_path / "m.npz", COUNTS)
    for path in tmp_path.iterdir():
        assert (read_matrix(path) != COUNTS).nnz == 0
        with pytest.raises(ValueError, match="read_matrix"):
            gcl.read_table(path)


def test_the_cells_of_10x_genomics_become_rows(tmp_path):
    mmwrite(tmp_path / "matrix.mtx", COUNTS)
    (tmp_path / "barcodes.tsv").write_text("AA\nAC\nAG\n")
    (tmp_path / "genes.tsv").write_text("E1\tCD4\nE2\tCD8\n")
    matrix = read_matrix(tmp_path / "matrix.mtx")
    assert (matrix != COUNTS.T).nnz == 0
    assert [*matrix.row_names, *matrix.column_names] == ["AA", "AC", "AG", "CD4", "CD8"]


def test_anndata_is_read_or_its_package_is_named(tmp_path, monkeypatch):
    import anndata

    with anndata.settings.override(allow_write_nullable_strings=True):
        anndata.AnnData(sparse.csr_matrix(COUNTS)).write_h5ad(tmp_path / "a.h5ad")
    assert (read_matrix(tmp_path / "a.h5ad").X != COUNTS).nnz == 0
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(ImportError, match="pip install anndata"):
        read_matrix(tmp_path / "a.h5ad")


def test_a_format_that_is_not_read_is_named(tmp_path):
    savemat(tmp_path / "x.mat", {"X": np.eye(2)})
    with pytest.raises(ValueError, match="MATLAB"):
        gcl.read_cluto(tmp_path / "x.mat")
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("a.csv", "1")
        archive.writestr("b.csv", "2")
    with pytest.raises(ValueError, match="zip archive of 2 files"):
        gcl.read_table(tmp_path / "two.zip")
    for name, form in {"x.rds": "pyreadr", "x.gml": "GML", "x.feather": "as Feather"}.items():
        (tmp_path / name).write_bytes(b"\x01\x02")
        with pytest.raises(ValueError, match=form):
            gcl.read_table(tmp_path / name)
