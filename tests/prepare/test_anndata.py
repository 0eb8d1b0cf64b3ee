import anndata
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import graphclust as gcl

CELLS = np.arange(180)
IN_X, IN_PCA, IN_OTHER = CELLS % 2, CELLS % 3, CELLS // 45


@pytest.fixture
def adata():
    """Cells that fall into other groups in X and in each of two sets of components."""
    rng = np.random.default_rng(0)
    X, pca, other = (
        rng.normal(size=(180, 6)) + 12 * np.eye(6)[y] for y in (IN_X, IN_PCA, IN_OTHER)
    )
    return anndata.AnnData(X, obsm={"X_pca": pca, "X_other": other})


def with_neighbors(adata, key, **params):
    lengths = kneighbors_graph(adata.obsm[key], 14, mode="distance")
    weights = sparse.csr_matrix((np.exp(-lengths.data), lengths.indices, lengths.indptr))
    adata.obsp["connectivities"] = weights.maximum(weights.T)
    adata.uns["neighbors"] = {"params": {"method": "umap", **params}}
    return adata


def finds(result, truth):
    return adjusted_rand_score(truth, result.labels) == 1


def test_components_come_before_the_matrix_and_place_new_cells(adata, tmp_path):
    result = gcl.cluster(adata[:150])
    assert finds(result, IN_PCA[:150])
    assert result.row_names.tolist() == adata.obs_names[:150].tolist()
    assert_array_equal(result.about.matrix, adata.X[:150])
    gcl.save(result, tmp_path / "cells.gcl")
    for new in (adata[150:], adata.obsm["X_pca"][150:]):
        assert_array_equal(gcl.load(tmp_path / "cells.gcl").predict(new), result.labels[:30])
    assert gcl.evaluate(result).stability > 0.9
    del adata.obsm["X_pca"]
    assert finds(gcl.cluster(adata), IN_X)
    with pytest.raises(ValueError, match=r"need obsm\['X_pca'\]"):
        result.predict(adata)


def test_a_graph_that_the_components_do_not_explain_is_clustered(adata):
    with_neighbors(adata, "X_other")
    assert finds(gcl.cluster(adata), IN_OTHER)
    assert finds(gcl.cluster(adata, n_neighbors=10), IN_PCA)


def test_a_plain_graph_gives_way_to_the_components_that_it_came_from(adata):
    result = gcl.cluster(with_neighbors(adata, "X_other", use_rep="X_other", n_pcs=6))
    assert finds(result, IN_OTHER)
    assert_array_equal(result.predict(adata), result.labels)


def test_a_written_result_does_not_change_the_next_one(adata):
    gcl.write_anndata(gcl.cluster(adata.obsm["X_other"]), adata)
    assert finds(gcl.cluster(adata), IN_PCA)
