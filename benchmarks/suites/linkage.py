"""Hierarchies, balanced cuts and cophenetic scores."""

from functools import partial

import numpy as np

from benchmarks import data
from benchmarks.case import Case
from benchmarks.scores import ari_score


def ours(rows, linkage, n_clusters=10, **options):
    import graphclust as gcl

    return gcl.Agglomerative(n_clusters, linkage=linkage, **options).fit(rows.X).labels_


def cut(tree, n_clusters=10):
    from scipy.cluster.hierarchy import fcluster

    tree[:, 2] = np.arange(len(tree))  # by merge order, since centroid heights may fall
    return fcluster(tree, n_clusters, "maxclust") - 1


def fastcluster(rows, linkage, metric="euclidean", function="linkage"):
    import fastcluster

    return cut(getattr(fastcluster, function)(rows.X, linkage, metric))


def products_then_fastcluster(rows, linkage, metric):
    """For wide rows, a matrix product beats the distances that fastcluster takes from SciPy."""
    import fastcluster
    from scipy.spatial.distance import squareform
    from sklearn.metrics import pairwise_distances

    distances = squareform(pairwise_distances(rows.X, metric=metric), checks=False)
    return cut(fastcluster.linkage(distances, linkage, preserve_input=False))


def all_pairs(name, load, linkage, metric="euclidean"):
    peers = {"fastcluster": partial(fastcluster, linkage=linkage, metric=metric)}
    if linkage in ("single", "centroid", "ward") and metric == "euclidean":
        peers["linkage_vector"] = partial(peers["fastcluster"], function="linkage_vector")
    contenders = {"graphclust": partial(ours, linkage=linkage, metric=metric), **peers}
    return Case(f"{linkage}, {name}", load, contenders, ari_score, dict.fromkeys(peers, 2))


def wide(name, load, metric):
    options, peer = {"linkage": "average", "metric": metric}, "scikit-learn and fastcluster"
    contenders = {
        "graphclust": partial(ours, **options),
        peer: partial(products_then_fastcluster, **options),
    }
    return Case(f"average, {name}", load, contenders, ari_score, {peer: 2})


def blobs(n_rows, n_columns=20):
    return data.manifold_blobs(n_rows, n_columns, 10)


def counts(n_rows):
    X, truth = blobs(n_rows)
    return data.Labelled(np.exp(X.astype(float) / 2), truth)


def distance_matrix(n_rows):
    from scipy.spatial.distance import pdist, squareform

    X, truth = blobs(n_rows)
    return data.Labelled(squareform(pdist(X)), truth)


def ours_from_matrix(rows):
    import graphclust as gcl

    return gcl.agglomerate(gcl.Graph.from_scipy(rows.X, kind="distance")).cut(10).labels


def fastcluster_from_matrix(rows):
    from scipy.spatial.distance import squareform

    return fastcluster(rows._replace(X=squareform(rows.X)), "average")


def with_graph(load):
    import graphclust as gcl

    rows = load()
    return rows, gcl.knn_graph(rows.X, 15)


def score_of_rows(inputs, labels):
    return ari_score(inputs[0], labels)


def ours_on_graph(inputs, linkage):
    import graphclust as gcl

    return gcl.agglomerate(inputs[1], linkage).cut(10).labels


def scikit_learn_on_graph(inputs, linkage):
    from sklearn.cluster import AgglomerativeClustering

    model = AgglomerativeClustering(10, linkage=linkage, connectivity=inputs[1].to_scipy())
    return model.fit_predict(inputs[0].X)


def on_graph(name, load, linkage, target=2):
    contenders = {
        "graphclust": partial(ours_on_graph, linkage=linkage),
        "scikit-learn": partial(scikit_learn_on_graph, linkage=linkage),
    }
    name, load = f"graph {linkage}, {name}", partial(with_graph, load)
    return Case(name, load, contenders, score_of_rows, {"scikit-learn": target})


def ours_balanced(inputs, **options):
    import graphclust as gcl

    return gcl.metis_partition(inputs[1], 10, **options).labels


def ours_divisive(inputs):
    import graphclust as gcl

    return gcl.Divisive(10).fit_predict(inputs[1])


def pymetis_unweighted(inputs):
    import pymetis

    links = inputs[1].to_scipy()
    links = links + links.T
    adjacency = pymetis.CSRAdjacency(links.indptr, links.indices)
    return np.asarray(pymetis.part_graph(10, adjacency).vertex_part)


def with_tree(n_rows):
    import graphclust as gcl

    X = blobs(n_rows).X
    return X, gcl.agglomerate(gcl.proximity_graph(X))


def ours_fit(inputs):
    import graphclust as gcl

    return gcl.cophenetic_correlation(inputs[1])


def scipy_fit(inputs):
    from scipy.cluster.hierarchy import cophenet
    from scipy.spatial.distance import pdist

    return cophenet(inputs[1].to_linkage(), pdist(inputs[0]))[0]


def ours_heights(inputs):
    import graphclust as gcl

    return gcl.cophenetic_distances(inputs[1])


def scipy_heights(inputs):
    from scipy.cluster.hierarchy import cophenet

    return cophenet(inputs[1].to_linkage())


def study(n_rows):
    import graphclust as gcl

    return gcl.linkage_study(n_rows)


def by_size(n_rows):
    """The same jobs on generated data; those on graphs get ten times the rows."""
    shape, n_nodes = f"{n_rows} x 20", 10 * n_rows
    graph = partial(with_graph, partial(blobs, n_nodes))
    return [
        *(
            all_pairs(shape, partial(blobs, n_rows), linkage)
            for linkage in ("single", "complete", "average", "centroid", "ward")
        ),
        all_pairs(f"Bray-Curtis {shape}", partial(counts, n_rows), "average", "braycurtis"),
        Case(
            f"average, distance matrix of {n_rows}",
            partial(distance_matrix, n_rows),
            {"graphclust": ours_from_matrix, "fastcluster": fastcluster_from_matrix},
            ari_score,
        ),
        *(
            on_graph(f"{n_nodes // 2} nodes", partial(blobs, n_nodes // 2), linkage)
            for linkage in ("average", "ward")
        ),
        Case(
            f"metis_partition, {n_nodes} nodes",
            graph,
            {"graphclust": ours_balanced, "pymetis": pymetis_unweighted},
            score_of_rows,
        ),
        Case(f"Divisive, {n_nodes} nodes", graph, {"graphclust": ours_divisive}, score_of_rows),
        Case(
            f"cophenetic_correlation, {shape}",
            partial(with_tree, n_rows),
            {"graphclust": ours_fit, "SciPy": scipy_fit},
            lambda _, correlation: f"{correlation:.6f}",
            {"SciPy": 2},
        ),
        Case(
            f"cophenetic_distances, {shape}",
            partial(with_tree, n_rows),
            {"graphclust": ours_heights, "SciPy": scipy_heights},
            lambda _, heights: f"mean {heights.mean():.6f}",
            {"SciPy": 2},
        ),
    ]


CASES = [
    all_pairs("Fashion-MNIST 15000 x 50", partial(data.fashion_50, 15_000), "average"),
    all_pairs("Fashion-MNIST 15000 x 50", partial(data.fashion_50, 15_000), "ward"),
    on_graph("Fashion-MNIST 70000 x 50", data.fashion_50, "average", target=10),
    wide("MNIST 5000 x 784", partial(data.dense, "mnist"), "euclidean"),
    wide("cosine 5000 x 384", partial(blobs, 5000, 384), "cosine"),
    wide("la1 texts", partial(data.documents, "la1"), "cosine"),
    *by_size(700),
    *by_size(7000),
    Case("linkage_study, 500 rows", lambda: 500, {"graphclust": study}),
]
