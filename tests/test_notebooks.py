"""The notebooks run, and the tour's calls take other kinds of input unchanged."""

from pathlib import Path

import anndata
import nbformat
import polars as pl
import pytest
from matplotlib import pyplot as plt
from nbclient import NotebookClient
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import graphclust as gcl

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(path.name for path in FOLDER.glob("*.ipynb"))


def read(name):
    return nbformat.read(FOLDER / name, as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def assert_runs_and_draws(name, folder, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # the kernel then draws inline
    notebook = NotebookClient(read(name), timeout=600).execute(cwd=str(folder))
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert any("image/png" in output.get("data", ()) for output in outputs)
    assert [output.text for output in outputs if "Warning:" in output.get("text", "")] == []


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_is_valid_and_saved_without_outputs(name):
    notebook = read(name)
    nbformat.validate(notebook)
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(notebook))


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_runs_on_a_fresh_machine(name, tmp_path, monkeypatch):
    monkeypatch.delenv("GRAPHCLUST_DATA", raising=False)
    assert_runs_and_draws(name, tmp_path, monkeypatch)


def test_baskets_run_on_the_public_data(data_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHCLUST_DATA", str(data_dir.resolve()))
    assert_runs_and_draws("5_market_baskets.ipynb", tmp_path, monkeypatch)


@pytest.fixture
def digits():
    """The tour's data, with neighbors stored as scanpy stores them."""
    pixels, digit = load_digits(return_X_y=True)
    adata = anndata.AnnData(pixels.astype("float32"), obsm={"digit": digit[:, None]})
    adata.obsp["distances"] = kneighbors_graph(pixels, 14, mode="distance")
    listed = kneighbors_graph(pixels, 14)
    adata.obsp["connectivities"] = (listed + listed.T) / 2
    return adata


@pytest.fixture
def tour(digits, tmp_path, monkeypatch):
    """Run the tour's calls on another ``X``, and return the labels of each cut."""
    monkeypatch.chdir(tmp_path)

    def run(X):
        names = {"gcl": gcl, "X": X, "digit": digits.obsm["digit"].ravel()}
        for cell in code_cells(read("1_tour.ipynb")):
            if "any-input" in cell.metadata.get("tags", ()):
                exec(cell.source, names)
        assert gcl.read_graphml("digits.graphml").labels.tolist() == names["result"].labels.tolist()
        return {cut: names[cut].labels.tolist() for cut in ("result", "ten", "communities")}

    yield run
    plt.close("all")


def test_tour_is_the_same_on_pandas_polars_and_anndata(tour, digits):
    expected = tour(load_digits(as_frame=True).data)
    assert tour(pl.from_numpy(digits.X)) == expected
    assert tour(digits.X) == expected


@pytest.mark.parametrize(
    ("key", "kind"), [("distances", "distance"), ("connectivities", "similarity")]
)
def test_tour_finds_the_digits_in_an_anndata_graph(tour, digits, key, kind):
    cuts = tour(gcl.Graph.from_scipy(digits.obsp[key], kind=kind))
    assert max(cuts["ten"]) == 9
    for labels in cuts.values():
        assert adjusted_rand_score(digits.obsm["digit"].ravel(), labels) > 0.7
