import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

import graphclust as gcl


def by_column(markers, label):
    return markers[markers.cluster == label].sort_values("name")


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_the_rank_test_is_scipys_with_ties_noise_and_negative_values(store):
    rng = np.random.default_rng(0)
    X, labels = rng.integers(-2, 4, (80, 7)) * (rng.random((80, 7)) < 0.4), rng.integers(-1, 3, 80)
    markers = gcl.describe(labels, store(X)).markers
    for label in range(3):
        expected, found = (
            stats.ranksums(X[labels == label], X[labels != label]),
            by_column(markers, label),
        )
        assert_allclose(found.score, expected.statistic, atol=1e-12)
        assert_allclose(found.p_value, expected.pvalue)
        assert_allclose(found.p_adjusted, stats.false_discovery_control(expected.pvalue))
        assert_allclose(found.share, (X[labels == label] != 0).mean(axis=0))
        assert_allclose(found.share_rest, (X[labels != label] != 0).mean(axis=0))


def test_counts_are_scaled_to_one_depth_and_logged(cells):
    counts, types = cells
    totals = counts.sum(axis=1, keepdims=True)
    logged = np.log1p(counts / (totals / np.median(totals)))
    inside, outside = logged[types == 1], logged[types != 1]
    folds = np.expm1(inside.mean(axis=0)) / np.expm1(outside.mean(axis=0))
    for X in (counts, logged):
        found = by_column(gcl.describe(types, X).markers, 1)
        assert_allclose(found.score, stats.ranksums(inside, outside).statistic)
        assert_allclose(found.log2_fold_change, np.log2(folds), atol=1e-6)


@pytest.mark.parametrize("change", [np.asarray, np.log1p, np.sign, lambda counts: counts / 50])
def test_sparse_and_dense_copies_have_the_same_features(cells, change):
    X, types = change(cells[0]), cells[1]
    dense, thin = (gcl.describe(types, M, n_features=10).features for M in (X, sparse.csr_array(X)))
    pd.testing.assert_frame_equal(dense, thin, rtol=1e-5)
    assert set(dense[dense.cluster == 1].column[:3]) == {3, 4, 5}


def test_an_anndata_is_described_by_its_raw_genes(cells):
    counts, types = cells
    adata = anndata.AnnData(np.log1p(counts), var=pd.DataFrame(index=[f"G{j}" for j in range(60)]))
    adata.raw = adata
    adata = adata[:, 30:].copy()
    result = gcl.Clustering(gcl.knn_graph(adata.X, 3), types).with_about(adata)
    for found in (gcl.describe(result), gcl.describe(types, adata)):
        assert set(found.names[2].split(", ")) == {"G6", "G7", "G8"}
        assert found.table.loc[2, "G6"] == pytest.approx(np.log1p(counts[types == 2, 6]).mean())


def test_a_table_of_categories_has_no_markers(shoppers):
    with pytest.raises(ValueError, match="Read table or rules"):
        _ = gcl.describe(*shoppers[::-1]).markers
