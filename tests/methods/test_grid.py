"""What all the grid methods promise, and the two that keep to one grid."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_breast_cancer, make_blobs, make_moons
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import graphclust as gcl
from benchmarks import data
from benchmarks.scores import ari

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")
METHODS = [gcl.GridClustering, gcl.WaveCluster, gcl.CLIQUE, gcl.MAFIA, gcl.OptiGrid]
every_method = pytest.mark.parametrize("method", METHODS)


def blobs(n_rows=900, seed=0):
    return make_blobs(n_rows, centers=[[0, 0, 9], [12, 5, 0], [5, 14, 16]], random_state=seed)


@every_method
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_new_rows_join_their_cluster_or_are_noise(method, dtype):
    X, (new, truth) = blobs(3000)[0].astype(dtype), blobs(seed=1)
    model = make_pipeline(StandardScaler(), method()).fit(X)
    assert_array_equal(model.predict(X), model[-1].labels_)
    assert ari(truth, model.predict(new)) > (0.55 if method is gcl.GridClustering else 0.8)
    assert model.predict([[1e3, -1e3, 1e30]]).tolist() == [-1]


@every_method
def test_missing_values_are_refused(method):
    with pytest.raises(ValueError, match="NaN"):
        method().fit([[0, 1], [np.nan, 2]])


@pytest.mark.parametrize("method", [gcl.GridClustering, gcl.WaveCluster])
def test_clusters_are_the_components_of_the_graph(method):
    model = method().fit(blobs()[0])
    assert_array_equal(gcl.connected_components(model.graph_).labels, model.labels_)
    assert_array_equal(method().fit(model.graph_).labels_, model.labels_)


@pytest.mark.parametrize("name", ["chameleon_t4_8k", "chameleon_t7_10k"])
def test_wavecluster_on_the_chameleon_shapes(data_dir, name):
    X, truth = data.shape(name)
    assert ari(truth, gcl.WaveCluster().fit_predict(X)) >= 0.9


@pytest.mark.parametrize("n_rows", [150, 300, 1000, 3000, 30_000])
def test_wavecluster_follows_shapes(n_rows):
    X, truth = make_moons(n_rows, noise=0.05, random_state=2024)
    labels = gcl.WaveCluster().fit_predict(X)
    assert labels.max() == 1
    assert ari(truth, labels) >= 0.9


def test_wavecluster_parts_thin_spirals(data_dir):
    X, truth = data.shape("spiral")
    assert ari(truth, gcl.WaveCluster().fit_predict(X)) >= 0.95


def test_wavecluster_leaves_out_an_even_background():
    moons, truth = make_moons(6000, noise=0.07, random_state=5)
    background = np.random.default_rng(5).uniform([-1.5, -1], [2.5, 1.5], (3000, 2))
    labels = gcl.WaveCluster().fit_predict(np.vstack([moons, background]))
    assert labels.max() == 1
    assert ari(truth, labels[:6000]) >= 0.9
    assert np.mean(labels[6000:] < 0) > 0.65  # a quarter of it lies under the moons


def test_only_the_default_grid_drops_specks():
    X = blobs(20_000)[0]
    model = gcl.GridClustering().fit(X)
    assert model.clustering_.n_clusters == 3
    assert gcl.GridClustering(model.graph_.params["bins"]).fit(X).clustering_.n_clusters > 10


@pytest.mark.parametrize("method", [gcl.CLIQUE, gcl.MAFIA])
def test_the_bulk_of_a_skewed_column_is_no_cluster(method):
    X, truth = load_breast_cancer(return_X_y=True)
    clusters = method().fit(X).clustering_.clusters
    assert all(len(cluster.features) > 1 for cluster in clusters)
    assert truth[clusters[0].members].mean() > 0.8


def test_coarser_levels_join_near_clusters():
    centers = [[0, 0], [0, 7], [40, 0], [40, 7], [0, 40], [7, 40]]
    model = gcl.WaveCluster(128).fit(make_blobs(6000, centers=centers, random_state=0)[0])
    assert [model.at_level(level).n_clusters for level in (1, 4)] == [6, 3]


@pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")
@pytest.mark.parametrize(
    "method",
    [gcl.GridClustering, gcl.WaveCluster, gcl.CLIQUE, gcl.MAFIA, gcl.OptiGrid, gcl.MatrixWavelet],
)
@pytest.mark.parametrize("distribution", ["normal", "uniform"])
@pytest.mark.parametrize("shape", [(3000, 1), (1000, 2), (5000, 2), (100, 10)])
def test_data_without_groups_gives_at_most_one_cluster(method, distribution, shape):
    for seed in range(4):
        X = getattr(np.random.default_rng(seed), distribution)(size=shape)
        assert method().fit(X).clustering_.n_clusters <= 1
