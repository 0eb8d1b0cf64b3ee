"""A look at data before clustering it."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphclust.analysis import geometry
from graphclust.analysis.advice import Scaled, advise, swamping_columns
from graphclust.analysis.findings import Diagnosis
from graphclust.analysis.geometry import is_numeric
from graphclust.analysis.inputs import as_classes, as_rows, holds_items
from graphclust.analysis.structure.verdict import Structure, find_structure
from graphclust.builders.adaptive import compared_rows, similarity_graph
from graphclust.builders.affinity import intrinsic_dimension
from graphclust.builders.knn import knn_graph
from graphclust.measures import Metric
from graphclust.model import NOISE, Graph, Source, as_graph, is_graph
from graphclust.partition.community_tree.tree import community_tree
from graphclust.prepare import Weighting
from graphclust.prepare.automatic.preprocess import preprocess
from graphclust.prepare.columns import scale
from graphclust.runtime import Seed, check_integer, check_seed, configure, one_blas_thread
from graphclust.runtime.arrays import Ints

N_NEIGHBORS = 10
SCALE_FREE = "canberra", "mean_canberra", "gower"


def diagnose(
    X: Any,
    labels: Any = None,
    *,
    metric: Metric | None = None,
    weighting: Weighting | None = None,
    sample_size: int = 2_000,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Diagnosis:
    """Measure how well distances can separate the rows, and advise how to cluster them.

    After one pass over the data, the cost depends only on ``sample_size`` and on the columns.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, list of texts, baskets or Graph
    labels : one label per row, optional
        Known classes, to measure how often neighbors cross them.
    metric, weighting
        See `as_source`. Without them, ``structure`` is that of the rows as `cluster` prepares them.
    sample_size : int, default=2000
        The most distinct rows to look at. A group needs about a dozen among them to be seen.
    random_state : int, default=0
        Seeds the reference data. The sample depends only on the content of the rows.
    n_jobs, progress
        See `set_config`.

    Examples
    --------
    >>> cloud = np.random.default_rng(0).normal(size=(300, 5))
    >>> diagnose(cloud).structure, diagnose(np.vstack([cloud, cloud + 4])).structure
    ('none', 'clear')
    """
    sample_size = check_integer(sample_size, "sample_size", minimum=2)
    seed = check_seed(random_state)
    with configure(n_jobs=n_jobs, progress=progress), one_blas_thread():
        if is_graph(X) and (X := as_graph(X).source) is None:
            raise ValueError(
                "diagnose measures distances between rows, and this graph has none. To test a "
                "network for communities, call find_structure(community_tree(graph))."
            )
        is_automatic = metric is None and weighting is None and not holds_items(X, None)
        prepared = preprocess(X) if is_automatic else as_rows(X, metric, weighting)
        is_automatic &= prepared.preparation is not None
        source = _as_given(X, prepared) if is_automatic else prepared
        rows, classes = source.distinct[:sample_size], None
        if len(rows) < 2:
            raise ValueError("X has 1 distinct row, and so no distances. Pass at least 2.")
        if labels is not None:
            classes = as_classes(labels, source.n_rows, source.index, "labels").codes[rows]
        knn = _neighbors(source.subset(rows))
        found = _measured(knn, _structure(prepared, sample_size, seed), source.n_rows, seed)
        sample, scaled = knn.require_source(), None
        if classes is not None:
            found = _with_impurity(found, knn, classes)
        if is_numeric(sample):
            found, scaled = _with_scales(found, sample, classes, is_automatic)
        return replace(found, advice=advise(found, sample, scaled))


def _as_given(X: Any, prepared: Source) -> Source:
    """Return the rows as methods other than `cluster` see them, if those can take them at all."""
    assert prepared.preparation is not None
    columns = prepared.preparation.columns
    is_plain = all(column.role == "number" and not column.n_gaps for column in columns)
    return as_rows(X) if is_plain else prepared


def _structure(prepared: Source, sample_size: int, seed: int) -> Structure:
    """Run the test of `cluster` on the first distinct rows and their copies."""
    if len(prepared.distinct) > sample_size:
        prepared = prepared.subset(np.flatnonzero(prepared.groups < sample_size))
    graph = similarity_graph(compared_rows(prepared, None, None))
    return find_structure(community_tree(graph), random_state=seed)


def _neighbors(sample: Source) -> Graph:
    return knn_graph(sample, int(np.clip(sample.n_rows // 6, 1, N_NEIGHBORS)))


def _measured(knn: Graph, structure: Structure, n_rows: int, seed: int) -> Diagnosis:
    sample = knn.require_source()
    distances = geometry.query_distances(sample)
    relative, absolute = geometry.contrasts(distances)
    has_norms = sample.is_sparse or is_numeric(sample)
    return Diagnosis(
        n_rows=n_rows,
        n_columns=sample.n_columns,
        n_sampled=sample.n_rows,
        n_neighbors=int(knn.degrees[0]),
        metric=sample.measure.name,
        structure=structure.verdict,
        **structure._asdict(),
        histogram=geometry.histogram(distances),
        relative_contrasts=relative,
        absolute_contrast=float(absolute.mean()),
        contrast_by_norm=geometry.contrast_by_norm(sample) if has_norms else None,
        in_degrees=np.bincount(knn.indices, minlength=knn.n_nodes),
        occupancy=geometry.occupancy(sample, np.random.default_rng(seed)),
        intrinsic_dimension=intrinsic_dimension(knn),
    )


def _with_impurity(found: Diagnosis, knn: Graph, classes: Ints) -> Diagnosis:
    nearest, listed = geometry.impurities(knn, classes)
    known = classes[classes != NOISE]
    shares = np.bincount(known) / max(1, len(known))
    return replace(
        found,
        impurity=nearest,
        neighborhood_impurity=listed,
        chance_impurity=float(1 - np.square(shares).sum()),
        impurity_by_strength=geometry.impurity_by_strength(knn, classes),
    )


def _with_scales(
    found: Diagnosis, sample: Source, classes: Ints | None, is_automatic: bool
) -> tuple[Diagnosis, Scaled | None]:
    """Find the columns that swamp the distance, and try what standardizing would change."""
    import pandas as pd

    if sample.measure.name in SCALE_FREE:
        return found, None
    variances = sample.data.var(axis=0, dtype=np.float64)
    shares = pd.Series(variances / variances.sum(), sample.column_names, name="share")
    swamping = shares.iloc[swamping_columns(sample.data, variances)]
    found = replace(found, column_shares=shares, swamping_columns=tuple(swamping.index.tolist()))
    if swamping.empty:
        return found, None
    impurity = (
        None if classes is None else geometry.impurities(_neighbors(scale(sample)), classes)[0]
    )
    return found, Scaled(swamping.sum(), is_automatic, impurity)
