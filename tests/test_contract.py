"""What a graph means, checked for every estimator and every function that takes one."""

import inspect
import pickle
import re
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.methods.base import GraphEstimator

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")

PUBLIC = {name: getattr(gcl, name) for name in gcl.__all__}
ESTIMATORS = [n for n, v in PUBLIC.items() if isinstance(v, type) and issubclass(v, GraphEstimator)]
OF_SETS = "ROCK", "HypergraphClustering", "MatrixWavelet"
TOLD = "Agglomerative", "Divisive", "KMeans", "PDDP", "PROCLUS", "Chameleon", "ROCK"

TRUTH = np.repeat(range(4), [110, 90, 70, 50])
RNG = np.random.default_rng(0)
POINTS = 14 * ((TRUTH[:, None] + np.arange(4)) % 4) + RNG.normal(size=(320, 4))
SETS = 1.0 * (RNG.random((320, 48)) < np.where(np.arange(48) // 12 == TRUTH[:, None], 0.7, 0.01))


def made(name, **options):
    return PUBLIC[name](**({"n_clusters": 4} if name in TOLD else {}), **options)


@cache
def fitted(name):
    return made(name).fit(SETS if name in OF_SETS else POINTS)


def least_size(model):
    return {"min_cluster_size": model.clustering_.params.get("min_cluster_size", 1)}


def components(graph, model):
    return gcl.connected_components(graph, **least_size(model))


def cores(graph, model):
    return gcl.core_components(graph, **least_size(model))


def snn_cores(graph, model):
    chosen = model.clustering_.params
    options = {"min_samples": chosen["min_samples"], **least_size(model)}
    return gcl.density_cores(graph, chosen["eps"], **options)


PARTITIONER_OF = {
    **dict.fromkeys(["CLIQUE", "MAFIA", "OptiGrid", "GridClustering", "WaveCluster"], components),
    **dict.fromkeys(["MatrixWavelet", "KMeans", "PROCLUS", "Agglomerative"], components),
    "JarvisPatrick": components,
    "DBSCAN": cores,
    "DENCLUE": cores,
    "SNNDensity": snn_cores,
    "GraphClustering": lambda g, m: gcl.cluster(g),
    "SNNTopics": lambda g, m: gcl.topic_cores(g, refine=m.clustering_.params["refine"]),
    "MutualNeighbors": lambda g, m: gcl.mutual_tree(g).cut(
        height=m.clustering_.params["max_value"], **least_size(m)
    ),
    "Chameleon": lambda g, m: gcl.chameleon_tree(g, 4, join_nearest=True).cut(4),
    "ROCK": lambda g, m: gcl.rock_cut(gcl.rock_tree(g), 4),
    "Divisive": lambda g, m: gcl.bisection_tree(g, 4).cut(4),
    "PDDP": lambda g, m: gcl.agglomerate(g, "single").cut(4),
    "HypergraphClustering": lambda g, m: gcl.cut_hypergraph(g, min_connectivity=m.min_connectivity),
}


def without_params(graph):
    """Return the graph with its record cleared, and with one that is false."""
    false = {name: "mine" if isinstance(value, str) else 1 for name, value in graph.params.items()}
    return graph.replace(params={}), graph.replace(params={**false, "bounded": True})


def outcome(function, graph):
    """Return the labels that a function gives, or the type of error by which it refuses."""
    try:
        return function(graph).labels.tolist()
    except (TypeError, ValueError) as error:
        return type(error)


def test_there_are_21_estimators():
    assert sorted(ESTIMATORS) == sorted(PARTITIONER_OF)
    assert len(ESTIMATORS) == 21


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_public_partitioner_on_the_graph_gives_the_clusters_whatever_the_params(name):
    model = fitted(name)
    assert model.clustering_.n_clusters >= 2
    for graph in (model.graph_, *without_params(model.graph_)):
        assert_array_equal(PARTITIONER_OF[name](graph, model).labels, model.labels_)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_no_estimator_reads_params(name):
    model, X = fitted(name), SETS if name in OF_SETS else POINTS
    fit = lambda graph: clone(model).fit(graph).clustering_  # noqa: E731
    for graph in (model.graph_, gcl.knn_graph(X, 10)):
        expected = outcome(fit, graph)
        assert all(outcome(fit, changed) == expected for changed in without_params(graph))
    if hasattr(model, "predict"):
        new = X[::9] if name in OF_SETS else X[::9] + 0.1
        blank = pickle.loads(pickle.dumps(model))
        blank.graph_ = blank.graph_.replace(params={})
        blank.clustering_ = blank.clustering_.replace(params={}, verbatim=True)
        assert_array_equal(blank.predict(new), model.predict(new))


CUTS = {
    "agglomerate": lambda graph: gcl.agglomerate(graph, "average").cut(2),
    "bisection_tree": lambda graph: gcl.bisection_tree(graph, 2).cut(2),
    "chameleon_tree": lambda graph: gcl.chameleon_tree(graph, 2).cut(2),
    "cluster": lambda graph: gcl.cluster(graph),
    "community_tree": lambda graph: gcl.natural_cut(gcl.community_tree(graph)),
    "connected_components": lambda graph: gcl.connected_components(graph),
    "density_cores": lambda graph: gcl.density_cores(graph),
    "leiden": lambda graph: gcl.leiden(graph),
    "metis_partition": lambda graph: gcl.metis_partition(graph, 2),
    "mutual_tree": lambda graph: gcl.mutual_tree(graph).cut(2),
    "rock_tree": lambda graph: gcl.rock_cut(gcl.rock_tree(graph), 2),
    "topic_cores": lambda graph: gcl.topic_cores(graph),
}


@cache
def moon_graphs():
    X = make_moons(300, noise=0.06, random_state=0)[0]
    knn, cosine = gcl.knn_graph(X, 10), gcl.knn_graph(X, 10, metric="cosine")
    return knn, cosine, gcl.affinity_graph(knn), gcl.snn_graph(knn), gcl.radius_graph(X, 0.2)


@pytest.mark.parametrize("name", CUTS)
def test_no_partitioner_reads_params(name):
    outcomes = [outcome(CUTS[name], graph) for graph in moon_graphs()]
    assert any(isinstance(labels, list) for labels in outcomes)
    for graph, expected in zip(moon_graphs(), outcomes, strict=True):
        assert all(outcome(CUTS[name], changed) == expected for changed in without_params(graph))


def test_only_reports_and_old_files_look_into_params():
    root, lookup = Path(gcl.__file__).parent, re.compile(r"\bparams(\.get\(|\[[^]]*\](?! =))")
    readers = {
        file.relative_to(root).as_posix()
        for file in root.rglob("*.py")
        for line in re.sub(r'(?s)""".*?"""', "", file.read_text(encoding="utf-8")).splitlines()
        if lookup.search(line)
    }
    assert readers <= {"cli/inputs.py", "io/graphml/version1.py", "methods/hypergraph.py"}


ON_NEIGHBORS = [
    gcl.GraphClustering(),
    gcl.GraphClustering(n_neighbors=30),
    gcl.JarvisPatrick(),
    gcl.JarvisPatrick(30),
    gcl.SNNDensity(),
    gcl.SNNTopics(),
    gcl.MutualNeighbors(),
    gcl.Chameleon(2),
    gcl.Divisive(2),
    gcl.Agglomerative(2, n_neighbors=10),
    gcl.DBSCAN(),
    gcl.DBSCAN(1.0),
]


@pytest.mark.parametrize("model", ON_NEIGHBORS, ids=repr)
def test_removed_edges_never_return(model):
    X = np.random.default_rng(0).normal(size=(400, 2))
    side, knn = X[:, 0] > 0, gcl.knn_graph(X, 15)
    model = clone(model).fit(knn.select_edges(side[knn.tails] == side[knn.indices]))
    assert (side[model.graph_.tails] == side[model.graph_.indices]).all()
    assert all(len(set(side[rows])) == 1 for rows in model.clustering_.members)
    assert clone(model).fit(knn.select_edges(knn.weights < 0)).graph_.n_edges == 0


def network():
    groups = nx.planted_partition_graph(2, 30, 0.6, 0.02, seed=0)
    return nx.relabel_nodes(groups, lambda node: f"user{node}@example.org")


def foreign_graphs():
    graph = gcl.Graph.from_networkx(network(), kind="similarity")
    plain = graph.to_igraph()
    del plain["graphclust_kind"]
    return graph, (network(), plain)


TAKES_A_GRAPH = {
    **{name: lambda graph, cut=cut: cut(graph).labels for name, cut in CUTS.items()},
    "as_graph": lambda graph: gcl.as_graph(graph).indices,
    "knn_graph": lambda graph: gcl.knn_graph(graph, 5).indices,
    "guided_graph": lambda graph: gcl.guided_graph(graph, must_link=[(0, 59)]).weights,
    "mst_graph": lambda graph: gcl.mst_graph(graph).indices,
    "combine_graphs": lambda graph: gcl.combine_graphs([graph, graph]).weights,
    "Clustering": lambda graph: gcl.Clustering(graph, np.arange(60) // 30).row_names,
    "JarvisPatrick": lambda graph: gcl.JarvisPatrick(10).fit_predict(graph),
    "Chameleon": lambda graph: gcl.Chameleon(2).fit_predict(graph),
    "evaluate": lambda graph: gcl.evaluate(np.arange(60) // 30, X=graph, graph=graph).modularity,
    "describe": lambda graph: gcl.describe(np.arange(60) // 30, graph).names,
    "stability": lambda graph: gcl.stability(gcl.leiden, graph, n_resamples=1).scores,
    "sweep": lambda graph: gcl.sweep(gcl.leiden, graph, resolution=[1, 3], n_resamples=0),
    "compare": lambda graph: gcl.compare(graph, [gcl.leiden], n_resamples=0).modularity,
    "explore": lambda graph: gcl.explore(graph).result.labels,
    "plot": lambda graph: gcl.plot(graph).get_title("left"),
}


@pytest.mark.parametrize("name", TAKES_A_GRAPH)
def test_networkx_and_igraph_graphs_give_what_ours_do(name):
    ours, theirs = foreign_graphs()
    for graph in theirs:
        assert_array_equal(TAKES_A_GRAPH[name](graph), TAKES_A_GRAPH[name](ours))


@pytest.mark.parametrize("name", ["affinity_graph", "snn_graph", "mutual_graph"])
def test_builders_take_the_neighbor_lists_of_other_libraries(name):
    knn = gcl.knn_graph(POINTS, 8)
    for graph in (knn.to_networkx(), knn.to_igraph()):
        assert PUBLIC[name](graph).n_edges == PUBLIC[name](knn).n_edges


def test_no_public_function_of_a_graph_is_left_out():
    functions = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
    firsts = {name: [*inspect.signature(value).parameters][:1] for name, value in functions.items()}
    of_graphs = {name for name, first in firsts.items() if first == ["graph"]}
    assert of_graphs - set(TAKES_A_GRAPH) <= {"core_components"}  # which needs marked cores


def test_a_network_is_clustered_by_its_edges_and_not_by_its_names(tmp_path):
    result = gcl.cluster(network())
    assert adjusted_rand_score(result.labels, np.arange(60) // 30) == 1
    assert result.row_names[0] == "user0@example.org"
    gcl.write_graphml(network(), tmp_path / "network.graphml")
    assert gcl.read_graphml(tmp_path / "network.graphml").n_edges == network().number_of_edges()


def test_parallel_edges_add_up():
    multi = nx.MultiGraph(nx.complete_graph(20))
    multi.add_edges_from([(a, b) for a, b in nx.complete_graph(20).edges if a // 10 == b // 10] * 9)
    converted = gcl.Graph.from_networkx(multi, kind="similarity")
    for graph in (multi, converted, converted.to_igraph()):
        assert_array_equal(gcl.leiden(graph).labels, np.arange(20) // 10)


def test_an_undirected_graph_is_always_symmetric():
    graph = moon_graphs()[2]
    with pytest.raises(ValueError, match="two different weights"):
        graph.with_weights(graph.weights / graph.degrees[graph.tails], kind="similarity")
    with pytest.raises(ValueError, match="one direction only"):
        graph.select_edges(graph.tails == 0)
    with pytest.raises(ValueError, match="must be symmetric"):
        moon_graphs()[0].replace(directed=False)
    rounded = graph.weights / graph.degrees[graph.tails] / graph.degrees[graph.indices]
    matrix = graph.with_weights(rounded, kind="similarity").to_scipy()
    assert (matrix != matrix.T).nnz == 0
    one_way = graph.to_directed()
    assert one_way.select_edges(one_way.tails == 0).n_edges == graph.degrees[0]


def test_edits_keep_or_clear_what_is_known_of_a_graph():
    knn, cosine, affinity, _, radius = moon_graphs()
    assert knn.nearest(4).has_whole_lists
    assert knn.nearest(4).search.n_neighbors == 4
    short = cosine.select_edges(cosine.weights < np.median(cosine.weights))
    assert (short.has_whole_lists, short.bounded, short.search) == (False, True, cosine.search)
    assert not cosine.with_weights(cosine.weights / 2, kind="distance").bounded
    assert (radius.radius, radius.select_edges(radius.weights < 0.1).radius) == (0.2, None)
    halved = affinity.with_weights(affinity.weights / 2, kind="similarity")
    assert halved.dimension == affinity.dimension > 0
    assert_array_equal(halved.subgraph([5, 2]).spacing, affinity.spacing[[5, 2]])


def test_levels_survive_refining():
    result = gcl.cluster(POINTS)
    for refined in (gcl.merge_small(result, 60), gcl.assign_noise(result)):
        assert refined.levels == result.levels
        assert refined.finer().n_clusters > refined.n_clusters
        assert refined.memberships.shape == (320, refined.n_clusters)


@pytest.mark.parametrize("restore", [lambda x: x, lambda x: pickle.loads(pickle.dumps(x))])
def test_results_are_immutable_all_the_way_down(restore):
    leveled, grid, centers = (
        fitted(n).clustering_ for n in ("GraphClustering", "CLIQUE", "KMeans")
    )
    assert leveled.memberships.nnz  # so that what is cached goes through the pickle too
    assert len(centers.clusters) == 4
    leveled, grid, centers = map(restore, (leveled, grid, centers))
    arrays = leveled.memberships.data, centers.clusters[0].center, centers.clusters[0].members
    for values in (*arrays, leveled.graph.spacing, grid.graph.params["edges"][0]):
        with pytest.raises((TypeError, ValueError), match="read-only"):
            values[0] = 0


@pytest.mark.parametrize("restore", [lambda x: x, lambda x: pickle.loads(pickle.dumps(x))])
def test_sparse_rows_are_read_only_and_the_users_own_stay_writable(restore):
    X = sparse.csr_array(SETS)
    source = restore(gcl.cluster(X, weighting="tfidf", about=X)).graph.source
    for values in source.data.data, source.data.indices, source.counts.data:
        with pytest.raises(ValueError, match="read-only"):
            values[0] = 0
    gcl.as_source(X)
    assert all(part.flags.writeable for part in (X.data, X.indices, X.indptr))


def test_a_graph_keeps_its_own_copy_of_what_it_is_given():
    sizes, notes = np.arange(2.0), {"steps": [1, 2]}
    graph = gcl.Graph.from_edges(
        2, [0], [1], kind="distance", node_attributes={"size": sizes}, params=notes
    )
    sizes[0] = 9
    notes["steps"].append(3)
    assert (graph.node_attributes["size"][0], graph.params["steps"]) == (0, [1, 2])


def test_a_result_of_a_local_function_still_pickles():
    cut = gcl.model.records_call(lambda graph: gcl.leiden(graph))
    assert pickle.loads(pickle.dumps(cut(network()))).n_clusters == 2
    tree = pickle.loads(pickle.dumps(gcl.agglomerate(network(), "average").cut(2)))
    assert gcl.stability(tree, n_resamples=1).mean > 0.8


@pytest.mark.parametrize("estimator", [gcl.Agglomerative, gcl.Chameleon])
def test_min_cluster_size_makes_noise_of_smaller_clusters(estimator):
    labels = estimator(4, min_cluster_size=60).fit_predict(POINTS)
    assert_array_equal(labels, np.where(TRUTH == 3, -1, TRUTH))


@pytest.mark.parametrize(
    "name", [name for name in ESTIMATORS if "weighting" in made(name).get_params()]
)
def test_rows_with_nothing_to_compare_are_noise(name):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"topic{t}word{w}" for w in rng.integers(12, size=9)) for t in TRUTH]
    model = made(name).fit([*texts, *["", "the and of"] * 8])
    assert (model.labels_[320:] == -1).all()
    assert (gcl.assign_noise(model.clustering_).labels[320:] == -1).all()
    if name in TOLD:
        assert adjusted_rand_score(model.labels_[:320], TRUTH) > 0.9
    if hasattr(model, "predict"):
        assert model.predict([""]).tolist() == [-1]


@pytest.mark.parametrize("name", ["GraphClustering", "DBSCAN", "GridClustering"])
def test_predict_says_when_no_new_row_fits(name):
    with pytest.warns(gcl.DegenerateClusteringWarning, match="units"):
        assert (fitted(name).predict(POINTS[:50] * 1000) == -1).all()


@pytest.mark.parametrize("factor", [1 / 16, 16])
@pytest.mark.parametrize("fit", [gcl.cluster, gcl.KMeans(10).fit])
@pytest.mark.filterwarnings("error::graphclust.DegenerateClusteringWarning")
def test_predict_says_when_rows_that_it_places_are_in_other_units(fit, factor):
    X = load_digits().data[:400]
    model = fit(X[:300])
    assert (model.predict(X[300:]) >= 0).mean() > 0.95
    with pytest.warns(gcl.DegenerateClusteringWarning, match="units"):
        model.predict(factor * X[300:])


def test_truth_is_matched_by_name_and_arrays_by_position():
    X, y = make_blobs(150, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    frame, truth = pd.DataFrame(X), pd.Series(y)
    shuffled = frame.sample(frac=1, random_state=0)
    for rows, classes in [
        (shuffled, truth),
        (frame, truth[shuffled.index]),
        (shuffled, gcl.cluster(frame)),
        (shuffled, y[shuffled.index]),
        (shuffled.to_numpy(), truth[shuffled.index]),
    ]:
        assert gcl.evaluate(gcl.cluster(rows), classes, stability=False).ari == 1
    scores = gcl.evaluate(gcl.cluster(shuffled), X=frame, stability=False)
    assert scores.silhouette > 0.8
