"""A short title for each cluster, for maps, legends and lists."""

import numpy as np

from graphclust.analysis.description.subject import Contrast, subject_of
from graphclust.analysis.profiles import lowest_by_owner
from graphclust.analysis.sampling import evenly_by_group
from graphclust.model import Clustering
from graphclust.runtime.arrays import Ints

FAIR_ROWS, LEAST_ROWS = 10_000, 50


def cluster_titles(result: Clustering, n_words: int = 3) -> list[str]:
    """Return for each id its name, or else its leading terms, items, genes, columns or hubs.

    A title is empty where nothing but positions could be named, as with bare embeddings or pixels.

    Examples
    --------
    >>> texts = ["tea with milk", "green tea", "black tea", "fast cars", "old cars"]
    >>> cluster_titles(gcl.Clustering(knn_graph(texts, 1), [0, 0, 0, 1, 1]), 1)
    ['tea', 'cars']
    """
    names = result.names
    if all(names[id_] for id_ in result.ids):
        return [name or "" for name in names]
    titles = titles_from(sampled_contrast(result, n_words), n_words)
    return [name or title for name, title in zip(names, titles, strict=True)]


def sampled_contrast(result: Clustering, n_features: int) -> Contrast:
    return Contrast(result, subject_of(result), n_features, _sample(result))


def titles_from(contrast: Contrast, n_words: int, *, with_hubs: bool = True) -> list[str]:
    """Return for each id its leading words, whether or not it has a name."""
    result = contrast.result
    hubs = _hubs(result, n_words) if with_hubs else [[]] * result.n_ids
    return [
        ", ".join(contrast.words(label, needs_names=True)[:n_words] or hubs[label])
        for label in range(result.n_ids)
    ]


def _sample(result: Clustering) -> Ints | None:
    """Return a fair sample of many rows, topped up with some of each cluster."""
    n_rows, source = len(result.labels), result.graph.source
    if n_rows <= 2 * FAIR_ROWS:
        return None
    order = np.arange(n_rows) if source is None else source.order
    order = order[result.labels[order] >= 0]
    quotas = np.maximum(result.sizes * FAIR_ROWS // n_rows, LEAST_ROWS)
    return np.sort(evenly_by_group(order, result.labels[order], quotas)[0])


def _hubs(result: Clustering, count: int) -> list[list[str]]:
    """Return the names of each cluster's nodes of highest degree, if the nodes have any."""
    graph = result.graph
    is_network = graph.source is None and graph.node_rows is None
    if not is_network or graph.names is None or graph.names.dtype.kind in "iuf":
        return [[]] * result.n_ids
    nodes = np.flatnonzero(result.node_labels >= 0)
    costs = -graph.to_undirected().degrees[nodes].astype(np.float64)
    best = lowest_by_owner(result.node_labels[nodes], nodes, costs, result.n_ids, count)
    return [list(map(str, graph.names[own].tolist())) for own in best]
