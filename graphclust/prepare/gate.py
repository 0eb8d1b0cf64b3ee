"""The gate that all input passes."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from scipy import sparse

from graphclust.measures import Measure, Metric, get_measure
from graphclust.model import Graph, Source
from graphclust.prepare.encoder import Encoder
from graphclust.prepare.mixed import MixedEncoder, has_categories
from graphclust.prepare.numbers import check_finite, find_value
from graphclust.prepare.tables import Table, as_table
from graphclust.runtime import check_choice
from graphclust.runtime.arrays import Array, Matrix

Weighting = Literal["tfidf"]


def as_source(
    X: Any, *, metric: Metric | None = None, weighting: Weighting | None = None
) -> Source:
    """Check and prepare data. The input is never modified, and sparse input stays sparse.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, AnnData, list of texts, Source or Graph
        The rows. Texts become sublinear tf-idf vectors without English stop words.
        A graph stands for the data that it was built from.
    metric : str, Minkowski, Gower or function of two rows, optional
        By default cosine for texts and sparse matrices, else Euclidean. The names are
        "euclidean", "sqeuclidean", "cityblock", "chebyshev", "l3" and so on for any exponent,
        "cosine", "correlation", "abs_correlation", "canberra", "mean_canberra", "braycurtis",
        "hamming", "jaccard", "packed_jaccard" and "gower", which takes mixed columns and gaps.
    weighting : {"tfidf"}, optional
        Reweight a matrix of counts as texts are.

    Examples
    --------
    >>> as_source(["red apples", "green apples"])
    Source(2 x 3, texts, cosine)
    """
    check_choice(weighting, "weighting", (None, "tfidf"))
    measure = None if metric is None else get_measure(metric)
    if isinstance(X, Graph):
        X = X.require_source()
    if isinstance(X, Source):
        if weighting is not None and not _is_weighted(X.transform):
            raise ValueError("This data is prepared already. Apply weighting to the raw counts.")
        return X if measure is None or measure.means_same_as(X.measure) else _remeasured(X, measure)

    table = as_table(X)
    encoder = _encoder_for(table, measure, weighting)
    data = encoder.fit_transform(table)
    default = get_measure("cosine" if sparse.issparse(data) else "euclidean")
    source = Source(
        data,
        default,
        encoder,
        row_names=table.row_names,
        column_names=encoder.column_names,
        texts=table.values if table.is_text else None,
    )
    return source if measure is None else measured(source, measure)


def _is_weighted(transform: Any) -> bool:
    """Tell whether a transform begins with tf-idf. Later steps hold the earlier as ``first``."""
    while hasattr(transform, "first"):
        transform = transform.first
    return isinstance(transform, Encoder) and transform.tfidf


def _encoder_for(
    table: Table, measure: Measure | None, weighting: Weighting | None
) -> Encoder | MixedEncoder:
    if table.is_text or weighting == "tfidf":
        return Encoder(tfidf=True)
    if measure is None or sparse.issparse(table.values):
        return Encoder(tfidf=False)
    if measure.takes_gaps or (measure.takes_categories and has_categories(table)):
        return MixedEncoder(gaps=measure.takes_gaps)
    return Encoder(tfidf=False)


def _remeasured(source: Source, measure: Measure) -> Source:
    """Give prepared data another measure, if that can read it."""
    encoder = source.transform
    if isinstance(encoder, _Checked):
        encoder = encoder.first
    if isinstance(encoder, MixedEncoder) and not measure.takes_gaps:
        if encoder.is_nominal.any() and not measure.takes_categories:
            raise ValueError(
                f"This data has categories, which metric={measure.name!r} cannot compare. "
                'Keep metric="gower", or start again from numeric columns.'
            )
        check_finite(Table(source.data, source.row_names, source.column_names), source.data)
        encoder = copy.copy(encoder)
        encoder.gaps = False
    return measured(replace(source, transform=encoder), measure)


def measured(source: Source, measure: Measure) -> Source:
    """Fit a measure to the source, and hold its rows and new ones to the measure's requirement."""
    encoder = source.transform
    is_nominal = encoder.is_nominal if isinstance(encoder, MixedEncoder) else None
    if measure.requirement is not None:
        _check_values(Table(source.data, source.row_names, source.column_names), measure)
        encoder = _Checked(encoder, measure, source.column_names)
    measure = measure.fitted(source.data, source.column_names, is_nominal)
    return replace(source, measure=measure, transform=encoder)


@dataclass(frozen=True)
class _Checked:
    """A transform that holds new rows to the measure's requirement."""

    first: Callable[[Any], Matrix]
    measure: Measure
    column_names: Array | None

    def __call__(self, X: Any) -> Matrix:
        rows = self.first(X)
        _check_values(Table(rows, None, self.column_names), self.measure)
        return rows


def _check_values(table: Table, measure: Measure) -> None:
    if found := find_value(table, table.values, measure.refuses):
        raise ValueError(
            f"X has {found[0]:g} in {found[1]}, but metric={measure.name!r} needs "
            f"{measure.requirement}."
        )
