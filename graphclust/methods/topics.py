"""Topics of documents, by shared neighbors."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from graphclust.analysis.profiles import cluster_means, top_columns, typical_rows
from graphclust.analysis.structure.verdict import find_structure
from graphclust.builders.adaptive import similarity_graph
from graphclust.measures import Metric, get_measure
from graphclust.methods.neighbor_based import NeighborEstimator, searched, source_of_rows
from graphclust.methods.shared_neighbors import shared_neighbor_graph
from graphclust.model import Cluster, Clustering, Graph, Source
from graphclust.model.immutable import as_column
from graphclust.partition.community_tree.tree import community_tree
from graphclust.partition.density.topics import topic_cores
from graphclust.partition.separation import Separation
from graphclust.prepare import Weighting
from graphclust.runtime import check_choice, check_integer

TOPIC_NEIGHBORS = 15
MANY_COLUMNS, CLEAR_TRANSITIVITY = 50, 0.25  # in so many columns, random rows stay below this
TYPICAL_DOCUMENTS = 3


class SNNTopics(NeighborEstimator):
    """Coherent topics in a collection of documents (Ertöz, Steinbach and Kumar 2001).

    The graph is `snn_graph` and the cut `topic_cores`. About a third of a real collection belongs
    to no clear topic and gets the label -1; `assign_noise` places it.

    Unless a threshold or a graph is given, data in which `find_structure` finds none has no topics.

    Under the cosine, and unless a threshold is given, the paper's topics only seed the result:
    shared neighbors are weighted by rank, and documents then move to the nearest topic mean. With
    ``refine=False`` or any threshold, the paper's procedure runs unchanged.

    Parameters
    ----------
    n_neighbors : int, optional
        By default 15, or fewer for few rows. A neighbor graph or an SNN graph is used as it is.
    strong, merge, labeling, noise, topic, min_topic_size
        See `topic_cores`.
    refine : bool, optional
        Whether to refine as above. The first three thresholds then apply to rank weights.
    vocabulary : sequence of str or dict of str to int, optional
        The term of each column of a matrix, or the column of each term.
    n_terms : int, default=10
        The number of terms that name a topic.
    metric, weighting
        See `as_source`. Pass ``weighting="tfidf"`` with a matrix of raw counts.
    exact, keep_ties
        See `knn_graph`.
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    topics_, minor_topics_ : tuple of Cluster
        The topics with at least ``min_topic_size`` documents, and the others. Each has ``terms``,
        by falling mean weight, and ``typical``, the rows of its most typical documents.
    roles_ : ndarray of str
        The role of each document; see `topic_cores`.

    Examples
    --------
    >>> X, _ = gcl.datasets.make_concepts(300, n_clusters=3)[:2]
    >>> len(SNNTopics(weighting="tfidf").fit(X).topics_)
    3
    """

    _finer = "Raise merge or lower n_neighbors"

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        strong: float | None = None,
        merge: float | None = None,
        labeling: float | None = None,
        noise: float | None = None,
        topic: float | None = None,
        min_topic_size: int = 5,
        refine: bool | None = None,
        vocabulary: Any = None,
        n_terms: int = 10,
        metric: Metric | None = None,
        weighting: Weighting | None = None,
        exact: bool | None = None,
        keep_ties: bool = False,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.strong = strong
        self.merge = merge
        self.labeling = labeling
        self.noise = noise
        self.topic = topic
        self.min_topic_size = min_topic_size
        self.refine = refine
        self.vocabulary = vocabulary
        self.n_terms = n_terms
        self.metric = metric
        self.weighting = weighting
        self.exact = exact
        self.keep_ties = keep_ties
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def topics_(self) -> tuple[Cluster, ...]:
        return tuple(topic for topic in self.clustering_.clusters if not topic.minor)

    @property
    def minor_topics_(self) -> tuple[Cluster, ...]:
        return tuple(topic for topic in self.clustering_.clusters if topic.minor)

    @property
    def roles_(self) -> Any:
        return self.clustering_.row_attributes["role"]

    def _cluster(self, X: Any) -> Clustering:
        check_choice(self.refine, "refine", (None, True, False))
        n_terms = check_integer(self.n_terms, "n_terms")
        names = ("strong", "merge", "labeling", "noise", "topic")
        thresholds = {name: getattr(self, name) for name in names}
        if not isinstance(X, Graph):
            X = source_of_rows(X, self.metric, self.weighting)
        source = X.source if isinstance(X, Graph) else X
        terms = None if source is None else _terms_of(source, self.vocabulary)
        if self.vocabulary is not None and isinstance(X, Source):
            X = replace(X, column_names=terms)
        refine = self.refine
        if refine is None:
            is_cosine = source is not None and _measure_name(self.metric, source) == "cosine"
            refine = is_cosine and all(value is None for value in thresholds.values())
        weight: Literal["rank", "count"] = "rank" if refine else "count"
        snn = shared_neighbor_graph(self, X, TOPIC_NEIGHBORS, weight=weight)
        is_default = all(value is None for value in thresholds.values())
        if is_default and isinstance(X, Source) and not _may_have_topics(snn):
            snn = snn.select_edges(np.zeros(len(snn.indices), dtype=bool))
        result = topic_cores(snn, **thresholds, min_topic_size=self.min_topic_size, refine=refine)
        result = result.with_params(method="SNNTopics", **searched(snn))
        return result if terms is None else _named(result, terms, n_terms)


def _may_have_topics(snn: Graph) -> bool:
    """Test the rows against chance, unless their neighbors clearly hang together."""
    source = snn.require_source()
    if source.n_columns >= MANY_COLUMNS and Separation(snn).transitivity > CLEAR_TRANSITIVITY:
        return True
    return find_structure(community_tree(similarity_graph(source))).verdict != "none"


def _measure_name(metric: Metric | None, source: Source) -> str:
    return (source.measure if metric is None else get_measure(metric)).name


def _terms_of(source: Source, vocabulary: Any) -> Any:
    if vocabulary is None:
        return np.arange(source.n_columns) if source.column_names is None else source.column_names
    if source.texts is not None:
        raise ValueError("Texts bring their own terms. Pass vocabulary only with a matrix.")
    if isinstance(vocabulary, dict):
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    if len(vocabulary) != source.n_columns:
        raise ValueError(
            f"vocabulary needs one term per column ({source.n_columns}), got {len(vocabulary)}."
        )
    return as_column(vocabulary)


def _named(result: Clustering, terms: Any, n_terms: int) -> Clustering:
    source = result.graph.require_source()
    columns = top_columns(cluster_means(source.data, result.members), n_terms)
    typical = typical_rows(source, result.members, TYPICAL_DOCUMENTS)
    models = [
        {"terms": terms[top].tolist(), "typical": rows, **model}
        for top, rows, model in zip(columns, typical, result.models, strict=True)
    ]
    return result.replace(models=models)
