"""Topics: groups of documents that hang together through well-connected ones."""

from typing import Any

import numpy as np

from graphclust.model import NOISE, Clustering, Graph, as_graph, warns_if_degenerate
from graphclust.partition.components import label_components
from graphclust.partition.density.cores import attach, count_edges, of_rows
from graphclust.partition.density.topic_centers import settle_topics
from graphclust.partition.separation import Separation
from graphclust.partition.thresholds import components_by_threshold
from graphclust.runtime import check_integer, check_number, configure
from graphclust.runtime.arrays import Array, Bools, Floats, Ints

STRONG_QUANTILE, NOISE_QUANTILE, TOPIC_QUANTILE = 0.3, 0.1, 0.6
MERGE_QUANTILES = np.linspace(0.3, 0.9, 7)
SEED_QUANTILES = np.linspace(0.7, 0.95, 6)  # seeds are regrown, so they may well be too fine


@warns_if_degenerate(finer="Raise merge or lower n_neighbors")
def topic_cores(
    graph: Graph,
    *,
    strong: float | None = None,
    merge: float | None = None,
    labeling: float | None = None,
    noise: float | None = None,
    topic: float | None = None,
    min_topic_size: int = 5,
    refine: bool = False,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Clustering:
    """Cut an SNN graph into topics (Ertöz, Steinbach and Kumar 2001), in time linear in the edges.

    Every test is strict. Noise takes no further part, and the last step never fuses topics.

    1. A node's connectivity is the number of its edges above ``strong``.
    2. Below ``noise`` it is noise; above ``topic`` it is a representative.
    3. Edges above ``merge`` with a representative at one end join their nodes into topics.
    4. A node that is left joins a topic by its strongest edge, if that is above ``labeling``.

    Parameters
    ----------
    graph : Graph
        An undirected similarity graph, usually from `snn_graph`.
    strong, labeling : float, optional
        By default the 0.3-quantile of the weights. ``labeling`` may not exceed ``merge``.
    merge : float, optional
        By default the quantile of the weights that gives the highest modularity, which avoids
        one giant topic.
    noise, topic : float, optional
        By default the 0.1-quantile of the connectivity, but at least 1, and its 0.6-quantile.
    min_topic_size : int, default=5
        Smaller topics, such as a lone representative, keep their label and are marked ``minor``.
    refine : bool, default=False
        In place of step 4, move each document to the topic whose mean is nearest, and leave out
        those that fit least. This needs data under the cosine, and is not in the paper.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Clustering
        With the row attributes ``connectivity`` and ``role``: "representative", "merged",
        "labeled", "unassigned" or "noise". The last two have the label -1.

    Examples
    --------
    >>> snn = gcl.snn_graph(knn_graph([[0], [1], [3], [20], [21], [23], [50]], 2))
    >>> topic_cores(snn).labels
    array([ 0,  0,  0,  1,  1,  1, -1])
    """
    graph = as_graph(graph)
    _check_input(graph, refine)
    min_topic_size = check_integer(min_topic_size, "min_topic_size")
    strong, merge, labeling, noise, topic = _checked_thresholds(
        strong=strong, merge=merge, labeling=labeling, noise=noise, topic=topic
    )
    tails, heads, weights = graph.tails, graph.indices, graph.weights
    strong = _exceeded(weights, STRONG_QUANTILE) if strong is None else strong
    connectivity = count_edges(graph, weights > strong)
    if topic is None:
        topic = max(_exceeded(connectivity, TOPIC_QUANTILE), 0 if noise is None else noise - 1)
    if noise is None:
        noise = min(max(1, _exceeded(connectivity, NOISE_QUANTILE)), topic + 1)
    is_noise, is_representative = connectivity < noise, connectivity > topic
    is_live = ~is_noise[tails] & ~is_noise[heads]
    can_merge = is_live & (is_representative[tails] | is_representative[heads])
    if merge is None:
        merge = _choose_merge(graph, can_merge, SEED_QUANTILES if refine else MERGE_QUANTILES)
        merge = merge if labeling is None else max(merge, labeling)
    labeling = min(_exceeded(weights, STRONG_QUANTILE), merge) if labeling is None else labeling

    cores = label_components(graph, can_merge & (weights > merge))
    cores = np.where(np.bincount(cores, is_representative)[cores] > 0, cores, NOISE)
    if refine:
        with configure(n_jobs=n_jobs, progress=progress):
            labels = settle_topics(graph.require_source(), cores, min_topic_size)
    else:
        labels = attach(graph, cores, is_live & (weights > labeling), weights)
    roles = _roles(labels, cores, is_representative, is_noise)
    thresholds = {"strong": strong, "merge": merge, "labeling": labeling, "noise": noise}
    options = {"topic": topic, "min_topic_size": min_topic_size, "refine": bool(refine)}
    sizes = np.bincount(labels + 1, graph.members.sizes)[1:]
    return Clustering(
        graph,
        labels,
        models=[{"minor": bool(size < min_topic_size)} for size in sizes],
        row_attributes=of_rows(graph, {"role": roles, "connectivity": connectivity}),
        params={"method": "topic_cores", **thresholds, **options},
    )


def can_refine(graph: Graph) -> bool:
    """Tell whether the graph's nodes are rows that are compared by their cosine."""
    return graph.is_of_points and graph.require_source().measure.name == "cosine"


def _check_input(graph: Graph, refine: bool) -> None:
    if graph.directed or graph.kind != "similarity":
        raise ValueError(f"graph must hold undirected similarities, got {graph!r}. Use snn_graph.")
    if refine and not can_refine(graph):
        raise ValueError('refine=True needs data with metric="cosine". Pass refine=False.')


def _checked_thresholds(**given: float | None) -> list[Any]:
    values: dict[str, Any] = {
        name: None if value is None else check_number(value, name, minimum=-np.inf)
        for name, value in given.items()
    }
    for low, high, slack in (("labeling", "merge", 0), ("noise", "topic", 1)):
        if None not in (values[low], values[high]) and values[low] > values[high] + slack:
            raise ValueError(
                f"{low} may be at most {high}{' + 1' * slack}, got {low}={given[low]} and "
                f"{high}={given[high]}."
            )
    return list(values.values())


def _exceeded(values: Floats | Ints, share: float) -> float:
    """Return a quantile, lowered if need be so that some value is above it."""
    if len(values) == 0:
        return 0.0
    quantile, top = np.quantile(values, share, method="lower"), values.max()
    return float(quantile if quantile < top else values[values < top].max(initial=min(0, top - 1)))


def _choose_merge(graph: Graph, can_merge: Bools, shares: Floats) -> float:
    values = np.unique([_exceeded(graph.weights, share) for share in shares])
    separation, strengths = Separation(graph), np.where(can_merge, graph.weights, -np.inf)
    cuts = components_by_threshold(graph, strengths, np.nextafter(values, np.inf))
    return float(values[::-1][np.argmax([separation.modularity(labels) for _, labels in cuts])])


def _roles(labels: Ints, cores: Ints, is_representative: Bools, is_noise: Bools) -> Array:
    is_out = labels == NOISE
    cases = {
        "noise": is_out & is_noise,
        "unassigned": is_out,
        "labeled": labels != cores,
        "representative": is_representative,
    }
    names = np.array([*cases, "merged"], dtype=object)
    return names[np.select(list(cases.values()), range(len(cases)), len(cases))]
