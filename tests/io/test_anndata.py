import os
import subprocess
import sys
from importlib.util import find_spec

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph

import graphclust as gcl

TYPES = np.repeat([0, 1, 2], [60, 40, 30])
SCANPY = """
import sys, scanpy as sc
adata = sc.read_h5ad(sys.argv[1])
adata.X = adata.X.toarray()
sc.pp.normalize_total(adata)
sc.pp.log1p(adata)
sc.tl.paga(adata, "graphclust")
sc.tl.umap(adata, maxiter=20)
sc.tl.leiden(adata, resolution=0.3, flavor="igraph", n_iterations=2)
sc.tl.rank_genes_groups(adata, "graphclust", method="wilcoxon", pts=True)
adata.uns["markers"] = sc.get.rank_genes_groups_df(adata, "T cells")
adata.write_h5ad(sys.argv[1])
"""


@pytest.fixture
def adata():
    rng = np.random.default_rng(0)
    rates = 0.25 + 5 * (np.arange(60) // 5 == TYPES[:, None])
    counts = rng.poisson(rates * rng.uniform(0.7, 1.4, (130, 1))).astype(np.float64)
    names = {"obs": [f"cell{i}" for i in range(130)], "var": [f"G{j}" for j in range(60)]}
    frames = {axis: pd.DataFrame(index=index) for axis, index in names.items()}
    components = PCA(5).fit_transform(np.log1p(counts))
    return anndata.AnnData(sparse.csr_matrix(counts), obsm={"X_pca": components}, **frames)


def clustered(adata):
    return gcl.cluster(adata.obsm["X_pca"], 3, about=adata).rename({1: "T cells"})


@pytest.mark.skipif(not find_spec("scanpy"), reason="needs scanpy")
def test_scanpys_tools_run_on_what_is_written_and_find_the_same_markers(adata, tmp_path):
    result = clustered(adata)
    gcl.write_anndata(result, adata)
    adata.write_h5ad(path := tmp_path / "cells.h5ad")
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}  # compiling would take far longer
    subprocess.run([sys.executable, "-c", SCANPY, path], check=True, env=environment)
    done = anndata.read_h5ad(path)
    assert_array_equal(done.obs["leiden"].astype(int), TYPES)
    assert done.uns["paga"]["connectivities"].shape == (3, 3)
    near = kneighbors_graph(done.obsm["X_umap"], 1).indices
    assert np.mean(TYPES[near] == TYPES) > 0.95
    theirs = done.uns["markers"].sort_values("names")
    ours = gcl.describe(result).markers.query("cluster == 1").sort_values("name")
    names = ["scores", "logfoldchanges", "pct_nz_group", "pct_nz_reference", "pvals", "pvals_adj"]
    assert_allclose(ours.iloc[:, 2:], theirs[names], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("method", [gcl.GraphClustering(3), gcl.KMeans(3), gcl.DBSCAN(1.0)])
def test_cells_are_matched_by_name_and_edges_have_true_lengths(adata, method):
    result = method.fit(pd.DataFrame(adata.obsm["X_pca"], adata.obs_names)).clustering_
    order = np.random.default_rng(0).permutation(130)
    shuffled = adata[order].copy()
    gcl.write_anndata(result, shuffled)
    labels = shuffled.obs["graphclust"].astype(str).replace("noise", "-1").astype(int)
    assert_array_equal(labels, result.labels[order])
    strengths, lengths = shuffled.obsp["connectivities"], shuffled.obsp["distances"].tocoo()
    assert 0 < strengths.data.min() <= strengths.data.max() <= 1
    assert (strengths != strengths.T).nnz == 0
    points = shuffled.obsm["X_pca"]
    expected = np.linalg.norm(points[lengths.row] - points[lengths.col], axis=1)
    assert_allclose(lengths.data, expected, rtol=1e-5)


def test_a_graph_from_elsewhere_stays(adata):
    theirs = adata.obsp["connectivities"] = kneighbors_graph(adata.obsm["X_pca"], 3)
    gcl.write_anndata(clustered(adata), adata, key="type")
    assert (adata.obsp["connectivities"] != theirs).nnz == 0
    assert adata.obsp[adata.uns["type_neighbors"]["connectivities_key"]].nnz > theirs.nnz
    assert adata.obs["type"].cat.categories.tolist() == ["0", "T cells", "2"]


def test_other_cells_are_refused_and_nothing_is_written(adata):
    result = clustered(adata)
    with pytest.raises(ValueError, match=r"one cell per row \(130\), got 5"):
        gcl.write_anndata(result, adata[:5])
    adata.obs_names = adata.obs_names + "-1"
    with pytest.raises(ValueError, match="no row of that name"):
        gcl.write_anndata(result, adata)
    assert adata.obs.empty
    with pytest.raises(TypeError, match="must be an AnnData"):
        gcl.write_anndata(result, "cells.h5ad")
