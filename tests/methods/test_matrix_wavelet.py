import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import graphclust as gcl
from benchmarks.subspace_data import BLOCK_VALUES, shuffled_blocks

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


@pytest.mark.parametrize("kind", BLOCK_VALUES)
@pytest.mark.parametrize("n_blocks", [1, 2, 5])
def test_shuffled_blocks_are_recovered(kind, n_blocks):
    X, truth = shuffled_blocks(200, 150, n_blocks, kind, seed=2024)
    assert min(gcl.overlap_f1(gcl.MatrixWavelet().fit(X), truth)) > 0.95


@pytest.mark.parametrize("n_blocks", [2, 3, 7])
def test_blocks_on_an_empty_ground_are_exact(n_blocks):
    result = gcl.MatrixWavelet().fit(np.kron(np.eye(n_blocks), np.ones((12, 9)))).clustering_
    truth = [(12 * b + np.arange(12), 9 * b + np.arange(9)) for b in range(n_blocks)]
    assert min(gcl.overlap_f1(result, truth)) == 1


@pytest.mark.parametrize("seed", range(3))
def test_noise_has_no_block(seed):
    rng, shape = np.random.default_rng(seed), (150, 90)
    margins = np.outer(rng.lognormal(size=150), rng.lognormal(size=90))
    for X in (
        rng.normal(size=shape),
        rng.random(shape) < 0.03,
        rng.poisson(2, shape),
        rng.poisson(margins),
        rng.lognormal(size=shape),
    ):
        assert gcl.MatrixWavelet().fit(X).clustering_.n_clusters == 0


def test_the_scales_sum_to_the_reordered_matrix():
    X = shuffled_blocks(90, 70, 2, "binary")[0]
    model = gcl.MatrixWavelet(n_scales=3).fit(X)
    assert model.masks_.shape == model.scales_.shape == (3, 90, 70)
    image = X[model.row_order_][:, model.column_order_]
    assert_allclose(model.scales_.sum(axis=0) + model.smooth_, image, atol=1e-12)
    for cluster in model.clustering_.clusters:
        assert np.ptp(np.argsort(model.row_order_)[cluster.members]) + 1 == cluster.size


def test_a_huge_matrix_is_refused():
    with pytest.raises(gcl.MemoryLimitError, match="fewer rows or columns"):
        gcl.MatrixWavelet().fit(sparse.eye_array(50_000, format="csr"))


@pytest.mark.parametrize("options", [{"n_scales": 0}, {"n_scales": 30}, {"threshold": 0}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gcl.MatrixWavelet(**options).fit(np.eye(8))
