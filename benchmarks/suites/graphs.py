"""Builders, cuts and converters of graphs. Each side starts from its own form of the graph."""

from functools import cached_property, partial

import numpy as np
from scipy import sparse

from benchmarks import data
from benchmarks.case import OURS, Case
from benchmarks.scores import ari_score
from benchmarks.suites.files import graphclust

K = 15


class Job:
    """Some rows and their graphs, which the warm-up run makes as they are needed."""

    def __init__(self, n_rows):
        self.X, self.truth = data.manifold_blobs(n_rows, 30, 20, seed=4)
        self.knn = graphclust().knn_graph(self.X, K)
        self.radius = float(np.median(self.knn.weights))
        self.graph = graphclust().affinity_graph(self.knn)
        self.distances, self.matrix = self.knn.to_scipy(), self.graph.to_scipy()

    @cached_property
    def networkx(self):
        return self.graph.to_networkx()

    @cached_property
    def igraph(self):
        return self.graph.to_igraph()


def snn_by_product(job):
    lists = job.distances.astype(bool).astype(np.int32)
    return (lists @ lists.T).multiply(lists.multiply(lists.T))


def radius_by_scikit_learn(job):
    from sklearn.neighbors import radius_neighbors_graph

    return radius_neighbors_graph(job.X, job.radius, mode="distance", n_jobs=-1)


def self_tuning_by_scipy(job):
    """Zelnik-Manor and Perona's weights, the first of the three factors in ours."""
    edges, spacing = job.distances.tocoo(), job.distances.sum(axis=1) / K
    edges.data = np.exp(-(edges.data**2) / (spacing[edges.row] * spacing[edges.col]))
    return edges + edges.T


def igraph_leiden(job):
    return np.array(job.igraph.community_leiden("modularity", "weight").membership)


def scipy_components(job):
    from scipy.sparse.csgraph import connected_components

    return connected_components(job.matrix, directed=False)[1]


def scipy_to_networkx(job):
    import networkx

    return networkx.from_scipy_sparse_array(job.matrix)


def networkx_to_scipy(job):
    import networkx

    return networkx.to_scipy_sparse_array(job.networkx)


def scipy_to_igraph(job):
    import igraph

    return igraph.Graph.Weighted_Adjacency(sparse.csr_matrix(job.matrix), mode="upper")


def imported(converter, graph):
    return getattr(graphclust().Graph, converter)(graph, kind="similarity")


BUILDERS = {
    "snn_graph": (lambda job: graphclust().snn_graph(job.knn), "SciPy", snn_by_product),
    "radius_graph": (
        lambda job: graphclust().radius_graph(job.X, job.radius),
        "scikit-learn",
        radius_by_scikit_learn,
    ),
    "affinity_graph": (
        lambda job: graphclust().affinity_graph(job.knn),
        "SciPy",
        self_tuning_by_scipy,
    ),
    "to_scipy": (lambda job: job.graph.to_scipy(), "a copy", lambda job: job.matrix.copy()),
    "from_scipy": (
        lambda job: imported("from_scipy", job.matrix),
        "SciPy's test of symmetry",
        lambda job: job.matrix != job.matrix.T,
    ),
    "to_networkx": (lambda job: job.graph.to_networkx(), "networkx", scipy_to_networkx),
    "from_networkx": (
        lambda job: imported("from_networkx", job.networkx),
        "networkx",
        networkx_to_scipy,
    ),
    "to_igraph": (lambda job: job.graph.to_igraph(), "igraph", scipy_to_igraph),
    "from_igraph": (
        lambda job: imported("from_igraph", job.igraph),
        "igraph",
        lambda job: job.igraph.get_adjacency_sparse("weight"),
    ),
}
CUTS = {"leiden": ("igraph", igraph_leiden), "connected_components": ("SciPy", scipy_components)}


def our_cut(name, job):
    return getattr(graphclust(), name)(job.graph).labels


def by_size(n_rows):
    load = partial(Job, n_rows)
    for name, (ours, library, peer) in BUILDERS.items():
        yield Case(f"{name}, {n_rows} rows", load, {OURS: ours, library: peer})
    for name, (library, peer) in CUTS.items():
        contenders = {OURS: partial(our_cut, name), library: peer}
        yield Case(f"{name}, {n_rows} rows", load, contenders, ari_score)


CASES = [*by_size(3000), *by_size(30_000)]
