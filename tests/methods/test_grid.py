"""What all the grid methods promise, and the two that keep to one grid."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import graphclust as gcl
from benchmarks import data
from benchmarks.scores import ari

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")
METHODS = [gcl.GridClustering, gcl.WaveCluster, gcl.CLIQUE, gcl.MAFIA, gcl.OptiGrid]
every_method = pytest.mark.parametrize("method", METHODS)


def blobs(n_rows=900, seed=0):
    return make_blobs(n_rows, centers=[[0, 0, 9], [12, 5, 0], [5, 14, 16]], random_state=seed)


@every_method
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_conventions(method):
    check_estimator(method())


@every_method
@pytest.mark.parametrize("n_rows", [900, 25_000])
def test_row_order_threads_and_duplicates_do_not_matter(method, n_rows):
    X = blobs(n_rows)[0]
    X[:100] = X[100:200]
    X.flags.writeable = False
    order = np.random.default_rng(0).permutation(n_rows)
    labels = method(n_jobs=1).fit_predict(X)
    assert adjusted_rand_score(labels[order], method(n_jobs=2).fit_predict(X[order])) == 1
    assert_array_equal(labels[:100], labels[100:200])


@every_method
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_new_rows_join_their_cluster_or_are_noise(method, dtype):
    X, (new, truth) = blobs(3000)[0].astype(dtype), blobs(seed=1)
    model = pickle.loads(pickle.dumps(make_pipeline(StandardScaler(), method()).fit(X)))
    assert_array_equal(model.predict(X), model[-1].labels_)
    assert ari(truth, model.predict(new)) > (0.55 if method is gcl.GridClustering else 0.8)
    assert model.predict([[1e3, -1e3, 1e30]]).tolist() == [-1]


@pytest.mark.parametrize("method", [*METHODS, gcl.MatrixWavelet])
@pytest.mark.parametrize(
    "X",
    [
        [[1.0, 2.0]],
        np.zeros((40, 3)),
        np.repeat([[0.0, 1], [5, 3]], 30, axis=0),
        np.arange(50.0)[:, None],
        1e15 + np.arange(120.0).reshape(-1, 2) % 7,
        1 + 2e-16 * (np.arange(120.0).reshape(-1, 2) % 3),
        1e-200 * blobs(200)[0],
        1e100 * blobs(200)[0],
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_extreme_tables_get_labels(method, X):
    labels = method().fit_predict(X)
    groups = np.unique(X, axis=0, return_index=True, return_inverse=True)
    assert_array_equal(labels, labels[groups[1]][groups[2]])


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


@pytest.mark.parametrize("n_rows", [300, 3000, 30_000])
def test_wavecluster_follows_shapes(n_rows):
    X, truth = make_moons(n_rows, noise=0.05, random_state=2024)
    assert ari(truth, gcl.WaveCluster().fit_predict(X)) >= 0.85


def test_coarser_levels_join_near_clusters():
    centers = [[0, 0], [0, 7], [40, 0], [40, 7], [0, 40], [7, 40]]
    model = gcl.WaveCluster(128).fit(make_blobs(6000, centers=centers, random_state=0)[0])
    assert [model.at_level(level).n_clusters for level in (1, 4)] == [6, 3]
