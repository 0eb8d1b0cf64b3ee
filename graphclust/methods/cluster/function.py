"""The method to try first: nothing to tune."""

from typing import Any

from graphclust.builders.adaptive import compared_rows, similarity_graph
from graphclust.measures import Metric
from graphclust.methods.cluster.guided import Guidance
from graphclust.methods.cluster.hierarchy import CommunityHierarchy
from graphclust.methods.cluster.sharded import is_sharded, sharded_hierarchy
from graphclust.model import Source, warns_if_degenerate
from graphclust.model.leveled import LeveledClustering
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.prepare import Weighting
from graphclust.prepare.about import check_length
from graphclust.prepare.anndata import cells_of, is_anndata
from graphclust.runtime import Seed, check_integer, check_seed, configure

FINER = "No other structure stands out from chance; set a higher n_clusters to divide it"
FULLER = "Lower min_cluster_size"


@warns_if_degenerate(finer=FINER, fuller=FULLER)
def cluster(
    X: Any,
    n_clusters: int | None = None,
    *,
    about: Any = None,
    known: Any = None,
    must_link: Any = None,
    cannot_link: Any = None,
    sample_weight: Any = None,
    batches: Any = None,
    n_neighbors: int | None = None,
    metric: Metric | None = None,
    weighting: Weighting | None = None,
    exact: bool | None = None,
    min_cluster_size: int = 1,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LeveledClustering:
    """Find the clusters in ``X``, and how many there are.

    The rows go through `preprocess` and `whiten`. Their `affinity_graph` gives a `community_tree`,
    which `natural_cut` or `counted_cut` cuts. `smooth_borders` and `reassign_documents` then move
    single rows. Beyond the search for neighbors, time and memory are about linear in the rows.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, list of texts, AnnData, Source or graph
        The rows. A distance graph gives the neighbors. A similarity graph, such as one of networkx
        or igraph, is cut as it is. An AnnData gives its components or its graph, and is ``about``.
    n_clusters : int, optional
        Return exactly this many, at most the number of distinct rows. By default the data decides,
        and data in which `find_structure` finds none gives one cluster and a warning.
    about : texts, DataFrame, AnnData or images, optional
        What the rows are, for descriptions and pictures. It never counts toward a distance.
    known : one label per row, optional
        Of any type, with -1, None or NaN where unknown. Each label names a cluster that holds its
        rows. Groups without a known row become further clusters. See `guided_graph`.
    must_link, cannot_link : pairs of rows, optional
        Pairs that share a cluster, and pairs that do not, in this cut and every later one.
    sample_weight : one number per row, optional
        A row of weight 3 counts as three equal rows. One of weight 0 follows its nearest row.
    batches : one label per row, optional
        Where each row comes from, which the clusters should not follow. See `correct_batches`.
        This, ``known`` and ``sample_weight`` may also name a column of a DataFrame, which is then
        not compared, or of an AnnData's ``obs``.
    n_neighbors : int, optional
        See `adaptive_knn_graph`.
    metric, weighting
        See `as_source`. With either, the columns are compared as they are.
    exact : bool, optional
        See `knn_graph`.
    min_cluster_size : int, default=1
        Clusters with fewer rows become noise.
    random_state : int, RandomState or None, default=0
        Seeds the test for structure. The other steps are not random.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    LeveledClustering
        The ``labels``, the ``graph``, and the means to go ``coarser()`` or ``finer()``.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> gcl.cluster(make_moons(400, noise=0.05, random_state=0)[0])
    Clustering(2 clusters of 400 rows; sizes 200, 200)
    """
    seed, min_size = check_seed(random_state), check_integer(min_cluster_size, "min_cluster_size")
    check_length(about, X)
    with configure(n_jobs=n_jobs, progress=progress):
        guidance = Guidance(known, must_link, cannot_link, sample_weight, batches)
        guidance, X = guidance.from_columns(X)
        if is_anndata(X):
            about, searches = X if about is None else about, (n_neighbors, exact) != (None, None)
            X = X if weighting else cells_of(X, metric, needs_rows=searches or batches is not None)
        if guidance:
            graph = guidance.graph(X, metric, weighting, n_neighbors, exact)
            return CommunityHierarchy(graph, min_size, seed).cut(n_clusters).with_about(about)
        rows = compared_rows(X, metric, weighting)
        if n_clusters is not None:  # refused before the search, which may be long
            is_rows = isinstance(rows, Source)
            sizes = (rows.n_rows, len(rows.distinct)) if is_rows else (rows.n_nodes, rows.n_groups)
            n_clusters = check_n_clusters(n_clusters, *sizes)
        if is_sharded(rows, n_clusters):
            hierarchy = sharded_hierarchy(rows, n_neighbors, exact, min_size, seed)
            return hierarchy.cut(n_clusters).with_about(about)
        graph = similarity_graph(rows, n_neighbors, exact)
        return CommunityHierarchy(graph, min_size, seed).cut(n_clusters).with_about(about)
