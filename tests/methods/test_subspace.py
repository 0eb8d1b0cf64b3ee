import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs

import graphclust as gcl
from benchmarks import subspace_data
from graphclust.builders.grid.boxes import node_boxes
from graphclust.datasets import make_subspaces

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")
both_methods = pytest.mark.parametrize("method", [gcl.CLIQUE, gcl.MAFIA])


def rows_meeting(rule, table):
    return np.flatnonzero(table.eval(rule.replace("≤", "<=").replace("≥", ">=")))


@pytest.fixture
def people():
    rng, n = np.random.default_rng(0), 3000
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "income": rng.lognormal(10.5, 0.5, n).round(),
            "children": rng.poisson(1.2, n),
            "score": rng.normal(600, 80, n),
            "tenure": rng.exponential(5, n),
            "country": 1,
        }
    )
    table.loc[:499, "age"] = rng.integers(31, 45, 500)
    table.loc[:499, "income"] = rng.normal(90_000, 5000, 500).round()
    return table


@both_methods
@pytest.mark.parametrize("name", subspace_data.OPEN_SUBSPACE)
def test_open_subspace_files(data_dir, name, method):
    X, truth = subspace_data.open_subspace(name)
    result = method().fit(X).clustering_
    assert 8 <= result.n_clusters <= 13
    assert min(gcl.overlap_f1(result, truth)) >= 0.95


@both_methods
@pytest.mark.parametrize("name", subspace_data.ELKI_COLUMNS)
def test_elki_files(data_dir, name, method):
    X, truth = subspace_data.elki_subspace(name)
    assert min(gcl.overlap_f1(method().fit(X), truth)[:2]) >= 0.9


@pytest.mark.parametrize(
    ("name", "options", "sizes"),
    [
        ("subspace-simple.csv", {"bins": 20, "density": 0.1}, [200, 200, 216, 400]),
        ("subspace-overlapping-3-4d.ascii", {"bins": 6, "density": 0.2}, [255, 409, 458, 458, 480]),
    ],
)
def test_raw_cluster_sizes_equal_elkis(data_dir, name, options, sizes):
    X = subspace_data.elki_subspace(name).X
    # ELKI widens each column by 0.0001, as one more row does here.
    widened = np.vstack([X, X.max(axis=0) + 1e-4])
    found = gcl.CLIQUE(output="all", **options).fit(widened).clustering_
    assert sorted(np.count_nonzero(rows < len(X)) for rows in found.members) == sizes


@both_methods
@pytest.mark.parametrize(
    "options",
    [
        {"n_samples": 400, "n_features": 6, "n_clusters": 1, "n_relevant": 2, "noise": 0.6},
        {"spread": "gaussian", "noise": 0.4},
        {"n_clusters": 6, "overlap": 0.3},
        {"n_samples": 600, "n_features": 400, "n_clusters": 3},
        {"n_samples": 30_000, "n_features": 10},
        {"n_samples": 5000, "n_clusters": 20, "noise": 0.5},
    ],
)
def test_planted_clusters_are_found(options, method):
    X, truth = make_subspaces(**options, random_state=2024)
    assert min(gcl.overlap_f1(method().fit(X), truth)) >= 0.9


@both_methods
def test_a_cluster_in_one_column_is_found(method):
    X, truth = make_subspaces(1000, 5, n_clusters=1, n_relevant=1, width=0.03, noise=0.6)
    assert min(gcl.overlap_f1(method().fit(X), truth)) >= 0.9


def test_neighboring_clusters_stay_apart():
    X, truth = make_blobs(1500, centers=[[1, 4], [-4, 0], [8, 8]], random_state=0)
    assert min(gcl.overlap_f1(gcl.CLIQUE().fit(X), truth)[:2]) >= 0.9


@both_methods
@pytest.mark.parametrize("seed", range(3))
def test_chance_makes_no_cluster(seed, method):
    rng = np.random.default_rng(seed)
    for X in (rng.random((1500, 15)), rng.normal(size=(1500, 15)), rng.integers(5, size=(900, 9))):
        with pytest.warns(gcl.DegenerateClusteringWarning, match="100% of the rows are noise"):
            method().fit(X)
    shuffled = rng.permuted(make_subspaces(random_state=seed)[0], axis=0)
    assert all(len(c.features) == 1 for c in method().fit(shuffled).clustering_.clusters)


@both_methods
def test_the_rule_speaks_of_the_users_columns(people, method):
    (cluster,) = method().fit(people).clustering_.clusters
    assert cluster.rule.startswith("31 ≤ age < 45 and ")
    assert people.columns[cluster.features].tolist() == ["age", "income"]
    assert_array_equal(rows_meeting(cluster.rule, people), cluster.members)


@pytest.mark.parametrize("output", ["clean", "maximal", "all"])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e7])
def test_rules_boxes_and_predictions_agree_with_members(output, unit):
    X = unit * make_subspaces(500, 4, n_clusters=2, n_relevant=2, width=0.25)[0]
    table = pd.DataFrame(X, columns=list("abcd"))
    model = gcl.CLIQUE(density=0.04, output=output).fit(table)
    assert model.clustering_.n_clusters >= 2
    assert_array_equal(model.predict(table), model.labels_)
    for cluster in model.clustering_.clusters:
        if cluster.rule != "all rows":
            assert_array_equal(rows_meeting(cluster.rule, table), cluster.members)


def test_a_row_takes_the_cluster_with_most_features():
    model = gcl.CLIQUE().fit(make_subspaces(n_clusters=2, n_relevant=(3, 8), overlap=0.4)[0])
    fewer, more = sorted(model.clustering_.clusters, key=lambda cluster: len(cluster.features))
    shared = np.intersect1d(fewer.members, more.members)
    assert len(shared) > 300
    assert (model.labels_[shared] == more.label).all()


@pytest.mark.parametrize("output", ["clean", "maximal"])
def test_overlapping_clusters_are_the_components_of_the_graph(output):
    model = gcl.CLIQUE(output=output).fit(make_subspaces(600, 8, overlap=0.3)[0])
    cut = gcl.connected_components(model.graph_)
    assert list(map(tuple, cut.members)) == list(map(tuple, model.clustering_.members))
    assert_array_equal(cut.labels, model.labels_)


@pytest.mark.parametrize("method", [gcl.CLIQUE, gcl.MAFIA, gcl.OptiGrid])
@pytest.mark.parametrize("seed", range(3))
def test_nodes_are_cells_and_edges_join_those_that_share_a_face(method, seed):
    X = make_subspaces(n_features=8, n_clusters=3, random_state=seed)[0]
    model = method().fit(X)
    graph, labels = model.graph_, model.clustering_.node_labels
    features, boxes = node_boxes(graph)
    lows, highs = np.nan_to_num(boxes[..., 0], nan=-9), np.nan_to_num(boxes[..., 1], nan=9)
    for low, high, rows in zip(lows, highs, graph.members, strict=True):
        is_inside = (low <= X[:, features]) & (X[:, features] < high)
        assert_array_equal(np.flatnonzero(is_inside.all(axis=1)), rows)
    n_differing = (lows[:, None] != lows).sum(axis=2)
    meets = ((lows[:, None] == highs) | (highs[:, None] == lows)).any(axis=2)
    expected = (n_differing == 1) & meets & (labels[:, None] == labels)
    assert_array_equal(graph.to_scipy().toarray(), expected)
    assert graph.n_edges > model.clustering_.n_clusters
    assert_array_equal(gcl.connected_components(graph).labels, model.labels_)


@pytest.mark.parametrize(
    "method",
    [gcl.CLIQUE, gcl.MAFIA, gcl.OptiGrid, gcl.GridClustering, gcl.WaveCluster],
)
def test_an_edited_graph_of_cells_is_cut_as_it_is(method):
    X = make_blobs(900, centers=[[1, 4], [-6, -3], [9, 11]], random_state=0)[0]
    fitted = method().fit(X)
    graph = fitted.graph_.replace(params={})
    assert_array_equal(method().fit(graph).predict(X), fitted.labels_)
    apart = method(min_cluster_size=1).fit(graph.select_edges(graph.tails < 0))
    assert apart.clustering_.n_clusters == np.count_nonzero(graph.members.sizes)
    assert_array_equal(apart.predict(X), apart.labels_)


def test_pruning_keeps_the_main_clusters():
    X, truth = make_subspaces(n_clusters=3)
    assert min(gcl.overlap_f1(gcl.CLIQUE(prune=True).fit(X), truth)) >= 0.9


def test_small_clusters_can_be_dropped():
    X = make_subspaces(600, 8)[0]
    model = gcl.CLIQUE(output="maximal", min_cluster_size=30).fit(X)
    assert model.clustering_.sizes.min() >= 30
    assert_array_equal(model.predict(X), model.labels_)
