import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.spatial.distance import pdist, squareform
from sklearn import datasets
from sklearn.neighbors import kneighbors_graph

import graphclust as gcl


def one_topic(rng):
    shares = 1 / np.arange(1, 501)
    return sparse.csr_array(rng.multinomial(40, shares / shares.sum(), 300))


def two_that_touch(rng):
    return rng.normal(size=(800, 20)) + np.outer(np.arange(800) % 2, np.full(20, 1.0))


CLOUDS = {
    "Gaussian": lambda rng: rng.normal(size=(500, 30)),
    "stretched Gaussian": lambda rng: rng.normal(size=(500, 6)) @ rng.normal(size=(6, 6)),
    "line": lambda _: np.random.default_rng(2).random((1600, 1)),
    "square": lambda rng: rng.random((500, 2)),
    "cube": lambda rng: rng.random((500, 50)),
    "long tails": lambda rng: rng.lognormal(size=(1000, 10)),
    "counts": lambda rng: rng.poisson([1, 2, 4, 12], (1000, 4)),
    "one topic": one_topic,
}
GROUPS = {
    "digits": lambda _: datasets.load_digits().data[:600],
    "iris": lambda _: datasets.load_iris().data,
    "rings": lambda _: datasets.make_circles(400, noise=0.04, factor=0.5, random_state=0)[0],
    "two that touch": two_that_touch,
    "topics": lambda rng: sparse.block_diag([one_topic(rng), one_topic(rng)]),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_one_cloud_has_no_structure(name):
    found = gcl.diagnose(CLOUDS[name](np.random.default_rng(0)))
    assert found.structure == "none"
    assert found.advice[0].startswith("No structure")
    assert found.swamping_columns == ()


@pytest.mark.parametrize("name", GROUPS)
def test_groups_are_found(name):
    found = gcl.diagnose(GROUPS[name](np.random.default_rng(0)))
    assert found.structure == "clear"
    assert "cluster(X)" in found.advice[-1]
    assert found.swamping_columns == ()


def test_real_documents_have_structure(data_dir):
    from benchmarks.data import counts

    X, labels = counts("tr11")
    assert "tfidf" in " ".join(gcl.diagnose(X).advice)
    found = gcl.diagnose(X, labels, weighting="tfidf")
    assert found.structure == "clear"
    assert "SNNTopics" in found.advice[-1]


def test_unscaled_wine_is_swamped_and_the_advice_helps():
    X, labels = datasets.load_wine(return_X_y=True, as_frame=True)
    raw, scaled = gcl.diagnose(X, labels), gcl.diagnose(gcl.scale(X), labels)
    assert raw.swamping_columns == ("proline",)
    assert_allclose(raw.column_shares, X.var() / X.var().sum())
    assert raw.has_structure
    assert "cluster(X)" in raw.advice[-1]
    assert "scale(X)" in raw.advice[1]
    assert scaled.swamping_columns == ()
    assert scaled.has_structure
    assert scaled.impurity < raw.impurity / 3


def test_figures_equal_their_definitions():
    rng = np.random.default_rng(1)
    X, labels = rng.normal(size=(150, 8)) + 1e6, rng.integers(3, size=150)
    found, distances = gcl.diagnose(X, labels), squareform(pdist(X))
    assert_array_equal(found.histogram.counts, np.histogram(pdist(X), 50)[0])
    farthest = distances.max(axis=1)
    np.fill_diagonal(distances, np.inf)
    nearest = distances.min(axis=1)
    assert found.relative_contrast == pytest.approx(np.median(farthest / nearest - 1))
    assert found.absolute_contrast == pytest.approx(np.mean(farthest - nearest))
    assert found.impurity == np.mean(labels != labels[distances.argmin(axis=1)])
    in_degrees = kneighbors_graph(X - 1e6, 10).toarray().sum(axis=0)
    assert found.hubness == pytest.approx(stats.skew(in_degrees))
    assert (found.hubs, found.antihubs) == (np.mean(in_degrees > 20), np.mean(in_degrees == 0))
    cells = pd.DataFrame((X.min(axis=0) + X.max(axis=0)) / 2 <= X).value_counts()
    assert found.occupancy[:2] == ((cells > 1).sum(), cells[cells > 1].sum() / 150)
    assert found.occupancy.expected == pytest.approx(1 - (1 - 1 / 256) ** 149)
    assert "ignore the labels" in " ".join(found.advice)


@pytest.mark.parametrize(
    ("n_columns", "absolute", "relative"),
    [(20, [5.8, 1.34, 0.86], 1.16), (200, [19, 1.36, 0.58], 0.26)],
)
def test_contrast_of_uniform_data_is_as_simulated(n_columns, absolute, relative):
    found = gcl.diagnose(np.random.default_rng(0).random((500, n_columns)))
    assert_allclose(found.contrast_by_norm["absolute"], absolute, rtol=0.2)
    assert found.relative_contrast == pytest.approx(relative, rel=0.2)
    assert len(found.histogram.peaks) == 1


def test_separate_groups_give_two_peaks():
    X = datasets.make_blobs(300, centers=[[0] * 10, [5] * 10], random_state=0)[0]
    assert_allclose(gcl.diagnose(X).histogram.peaks, [20**0.5, 270**0.5], rtol=0.1)


@pytest.mark.parametrize(("metric", "dimension"), [("euclidean", 4), ("cosine", 3)])
def test_intrinsic_dimension_ignores_the_embedding(metric, dimension):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4)) @ rng.normal(size=(4, 40))
    assert gcl.diagnose(X, metric=metric).intrinsic_dimension == pytest.approx(dimension, rel=0.15)


def test_stronger_snn_edges_are_purer():
    X, labels = datasets.make_blobs(600, 10, cluster_std=7, random_state=0)
    table = gcl.diagnose(X, labels).impurity_by_strength
    assert table.edges.sum() == gcl.snn_graph(gcl.knn_graph(X, 10)).n_edges
    weak, strong = table.loc[:3], table.loc[7:]
    assert np.average(strong.impurity, weights=strong.edges) < weak.impurity.min()


def test_the_sample_ignores_row_order_and_threads():
    X, labels = datasets.make_blobs(3000, 5, random_state=0)
    order = np.random.default_rng(0).permutation(3000)
    found = gcl.diagnose(X, labels, sample_size=250, n_jobs=1)
    assert found.n_sampled == 250
    assert repr(found) == repr(gcl.diagnose(X[order], labels[order], sample_size=250, n_jobs=2))


def test_sets_and_mixed_tables_get_their_own_advice():
    rng = np.random.default_rng(0)
    baskets = [{f"{i % 2}-{item}" for item in rng.integers(15, size=6)} for i in range(200)]
    assert "jaccard" in gcl.diagnose(baskets).advice[-2]
    assert "ROCK" in gcl.diagnose(baskets).advice[-1]
    table = pd.DataFrame({"kind": rng.choice(["a", "b", None], 90), "size": rng.random(90)})
    found = gcl.diagnose(table, metric="gower")
    assert found.contrast_by_norm is None
    assert 'Keep metric="gower".' in found.advice


@pytest.mark.parametrize("X", [[[0], [1]], np.eye(5), sparse.eye_array(30), np.eye(30)])
@pytest.mark.filterwarnings("error")
def test_tiny_and_tied_data_print(X):
    found = gcl.diagnose(X)
    assert found.structure in ("unknown", "none")
    assert "hubness" in repr(found)
    assert "nan" not in repr(found).split()


def test_a_few_repeated_rows_are_groups():
    assert gcl.diagnose(np.repeat(np.eye(3), 50, axis=0)).structure == "clear"


def test_column_names_stay_text():
    X = pd.DataFrame(np.random.default_rng(0).random((50, 2)) * [1000, 1], columns=["<i>", "b"])
    page = gcl.diagnose(X)._repr_html_()
    assert "&lt;i&gt;" in page
    assert "<i>" not in page


def test_bad_input_names_the_cause():
    with pytest.raises(ValueError, match="1 distinct row"):
        gcl.diagnose(np.ones((9, 2)))
    with pytest.raises(ValueError, match=r"labels needs one label per row \(3\)"):
        gcl.diagnose(np.eye(3), [0, 1])
