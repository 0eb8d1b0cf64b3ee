"""Rescaling, selecting and combining columns. Each step returns a `Source` that repeats it."""

from typing import Any, Literal, cast, get_args

import numpy as np

from graphclust.algorithms.principal_axes import exact_axes
from graphclust.measures import Measure, Metric
from graphclust.model import Source
from graphclust.model.immutable import as_column
from graphclust.prepare.gate import Weighting, as_source, measured
from graphclust.prepare.originals import with_original
from graphclust.prepare.statistics import Scaling, origins_and_spreads, uncorrelated
from graphclust.prepare.steps import Project, Rescale, Select, Step, followed_by
from graphclust.runtime import check_choice, check_integer, check_number

KEPT_VARIANCE, MOST_COMPONENTS = 0.9, 100


def scale(
    X: Any,
    method: Scaling = "standard",
    *,
    center: bool | None = None,
    metric: Metric | None = None,
    weighting: Weighting | None = None,
) -> Source:
    """Put the columns on one scale. A column without spread is not divided.

    Parameters
    ----------
    X, metric, weighting
        See `as_source`.
    method : str, default="standard"
        What is subtracted, and what then divides. "standard": the mean and the standard deviation.
        "robust": the median and the interquartile range. "mad": the median and 1.4826 times the
        median absolute deviation. "mean-absolute": the mean and the mean absolute deviation.
        "range": the minimum and the range.
    center : bool, optional
        Whether to subtract. By default yes, unless the data is sparse or the metric gives zero
        a meaning, as Canberra, Bray-Curtis and Jaccard do.

    Returns
    -------
    Source
        It can be passed wherever data is. Its ``data`` is the matrix, and its ``transform`` takes
        new rows as ``X`` had them.

    Examples
    --------
    >>> scale([[1, 10], [3, 50]]).data
    array([[-1., -1.],
           [ 1.,  1.]])
    """
    check_choice(method, "method", get_args(Scaling))
    check_choice(center, "center", (None, True, False))
    source = _numeric_source(X, metric, weighting)
    if center and source.is_sparse:
        raise ValueError("Centering would make sparse data dense. Leave center out.")
    if center is None:
        needs_zero = any(word in source.measure.name for word in ("canberra", "bray", "jaccard"))
        center = not (source.is_sparse or needs_zero)
    origins, spreads = origins_and_spreads(source, method)
    step = Rescale(origins * center, np.where(spreads > 0, spreads, 1))
    return _followed_by(source, step, source.column_names)


def drop_redundant(
    X: Any,
    *,
    min_variance: float = 0.0,
    max_correlation: float = 0.95,
    metric: Metric | None = None,
    weighting: Weighting | None = None,
) -> Source:
    """Drop the columns that barely vary, and those that nearly repeat one that varies more.

    Comparing all columns takes rows × columns² time, less for sparse data, and little memory.

    Parameters
    ----------
    X, metric, weighting
        See `as_source`.
    min_variance : float, default=0
        Columns with at most this variance are dropped.
    max_correlation : float, default=0.95
        Columns are visited by falling variance, and dropped if their absolute correlation with a
        kept one is at least this.

    Returns
    -------
    Source
        As for `scale`. Its ``column_names`` are those kept, or their positions if ``X`` has none.

    Examples
    --------
    >>> drop_redundant([[1, 5, 2, 0], [2, 5, 4, 1], [3, 5, 6, 0]]).column_names
    array([2, 3])
    """
    min_variance = check_number(min_variance, "min_variance")
    limit = check_number(max_correlation, "max_correlation", maximum=1) - 1e-12
    source = _numeric_source(X, metric, weighting)
    means, deviations = origins_and_spreads(source, "standard")
    columns = np.flatnonzero((deviations > 0) & (deviations**2 > min_variance))
    if len(columns) == 0:
        raise ValueError(f"No column has a variance above min_variance={min_variance:g}. Lower it.")
    # Rounding must not decide between columns of equal variance.
    coarse = (deviations[columns] / deviations.max()).astype(np.float32)
    columns = columns[np.argsort(-coarse, kind="stable")]
    offsets = means[columns] / deviations[columns] * source.is_sparse
    scores = Rescale(means[columns], deviations[columns])(source.data[:, columns])
    kept = np.sort(columns[uncorrelated(scores, offsets, limit)])
    names = kept if source.column_names is None else source.column_names[kept]
    return _followed_by(source, Select(kept), names)


def reduce_dimension(
    X: Any,
    n_components: int | None = None,
    *,
    method: Literal["pca", "svd"] = "pca",
    metric: Metric | None = None,
    weighting: Weighting | None = None,
) -> Source:
    """Project the rows on their leading axes, by exact PCA or truncated SVD.

    This can hide clusters that each lie in columns of their own.

    Parameters
    ----------
    X, metric, weighting
        See `as_source`. Sparse data is never made dense, and keeps cosine as its default metric.
    n_components : int, optional
        By default the fewest that keep 90% of the sum of squares, and at most 100.
    method : {"pca", "svd"}, default="pca"
        PCA centers the columns first, implicitly if they are sparse.

    Returns
    -------
    Source
        As for `scale`, with dense columns named "pca1", "pca2" and so on. The largest loading of
        each axis is positive.

    Examples
    --------
    >>> reduce_dimension([[0, 0], [3, 4], [6, 8]]).data.round(9) + 0
    array([[-5.],
           [ 0.],
           [ 5.]])
    """
    check_choice(method, "method", ("pca", "svd"))
    source = _numeric_source(X, metric, weighting)
    most = min(source.data.shape)
    if n_components is not None and check_integer(n_components, "n_components") > most:
        raise ValueError(
            f"n_components={n_components} is more than the {most} axes of X. Lower it."
        )
    n_axes = n_components or min(most, MOST_COMPONENTS)
    if len(source.distinct) == 1 and (method == "pca" or not abs(source.data).sum()):
        raise ValueError("The rows of X are all equal, so they have no axes to project on.")
    origin, axes, shares = exact_axes(source.data, source.order, n_axes, centered=method == "pca")
    if n_components is None:
        axes = axes[:, : np.searchsorted(np.cumsum(shares), KEPT_VARIANCE) + 1]
    names = as_column([f"{method}{axis + 1}" for axis in range(axes.shape[1])])
    step = Project(origin, np.ascontiguousarray(axes, source.data.dtype))
    return _followed_by(source, step, names, texts=None)  # the columns are no longer terms


def _followed_by(source: Source, step: Step, names: Any, **changes: Any) -> Source:
    changes |= {"column_names": names, "preparation": None, "counts": None}
    changed = followed_by(with_original(source), step, **changes)
    return measured(changed, cast(Measure, source.measure))  # centering may break its requirement


def _numeric_source(X: Any, metric: Metric | None, weighting: Weighting | None) -> Source:
    source = as_source(X, metric=metric, weighting=weighting).in_columns
    if source.measure.name == "gower":
        raise ValueError("Gower's distance scales its own columns. Pass the frame as it is.")
    if source.measure.name == "haversine":
        raise ValueError('metric="haversine" needs latitude and longitude in degrees, unchanged.')
    return source
