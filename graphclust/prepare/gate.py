"""`as_source`, which checks any input and holds it as a `Source`."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from scipy import sparse

from graphclust.measures import Measure, Metric, get_measure
from graphclust.model import Source, as_graph, is_graph
from graphclust.prepare.encoder import Encoder, Pick
from graphclust.prepare.mixed import MixedEncoder, has_categories
from graphclust.prepare.numbers import (
    as_matrix,
    canonical_csr,
    check_finite,
    check_not_pairwise,
    check_scale,
    find_value,
)
from graphclust.prepare.originals import as_objects, by_name, read_column
from graphclust.prepare.steps import Chain, Step, TfIdf, followed_by, steps_of
from graphclust.prepare.tables import Table, as_table
from graphclust.prepare.text.terms import TermCounter
from graphclust.runtime import check_choice
from graphclust.runtime.arrays import Array, Matrix

Weighting = Literal["tfidf"]


def as_source(
    X: Any, *, metric: Metric | None = None, weighting: Weighting | None = None
) -> Source:
    """Check data, and hold a copy whose columns are compared as they are.

    Sparse input stays sparse, and a memory map stays on disk. `preprocess` also scales columns.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, AnnData, list of texts, Source or Graph
        The rows. Texts become sublinear tf-idf vectors without stop words.
        A graph stands for the data that it was built from.
    metric : str, Minkowski, Gower or function of two rows, optional
        By default cosine for texts and sparse matrices, else Euclidean. The names are
        "euclidean", "sqeuclidean", "cityblock", "chebyshev", "l3" and so on for any exponent,
        "cosine", "correlation", "abs_correlation", "canberra", "mean_canberra", "braycurtis",
        "hamming", "jaccard", "packed_jaccard", "haversine" and "gower", which takes mixed columns
        and gaps.
    weighting : {"tfidf"}, optional
        Reweight a matrix of counts as texts are.

    Examples
    --------
    >>> as_source(["red apples", "green apples"])
    Source(2 x 3, texts, cosine)
    """
    check_choice(weighting, "weighting", (None, "tfidf"))
    measure = None if metric is None else get_measure(metric)
    if is_graph(X):
        X = as_graph(X).require_source()
    if isinstance(X, Source):
        X.check_unchanged()
        if weighting is not None and TfIdf not in map(type, steps_of(X.transform)):
            raise ValueError("This data is prepared already. Apply weighting to the raw counts.")
        if measure is None:
            return X
        source: Source = X.in_columns
        return source if measure.means_same_as(source.measure) else _remeasured(source, measure)

    table = as_table(X)
    if table.is_text:
        source = _of_texts(table)
    elif weighting is None and _needs_codes(table, measure):
        source = _of_mixed(table, gaps=measure is not None and measure.takes_gaps)
    else:
        source = _of_numbers(table)
        if measure is None and weighting is None:
            check_not_pairwise(source.data)
    if table.is_text or weighting == "tfidf":
        source = with_tfidf(source)
    return (source if measure is None else measured(source, measure)).watched()


def _source(table: Table, data: Matrix, transform: Step, **fields: Any) -> Source:
    measure = get_measure("cosine" if sparse.issparse(data) else "euclidean")
    fields = {
        "column_names": table.column_names,
        "has_default_index": table.has_default_index,
        **fields,
    }
    return Source(data, measure, transform, table.row_names, **fields)


def _of_texts(table: Table) -> Source:
    counter, counts = TermCounter.fit(table.values)
    return _source(table, counts, counter, column_names=counter.terms, texts=table.values.copy())


def _of_numbers(table: Table) -> Source:
    data = as_matrix(table)
    check_scale(data)
    pick = Pick(data.shape[1], table.column_names)
    return _source(table, data, Encoder(pick, sparse.issparse(data)))


def _of_mixed(table: Table, *, gaps: bool) -> Source:
    import pandas as pd

    encoder = MixedEncoder.fit(table, gaps=gaps)
    pairs = zip(pd.DataFrame(table.values).items(), encoder.levels, strict=True)
    columns = (
        read_column(column, name) if levels is None else as_objects(column)
        for (name, column), levels in pairs
    )
    return _source(table, encoder(table), encoder, original=by_name(table.column_names, columns))


def _needs_codes(table: Table, measure: Measure | None) -> bool:
    if measure is None or sparse.issparse(table.values):
        return False
    return measure.takes_gaps or (measure.takes_categories and has_categories(table))


def with_tfidf(source: Source) -> Source:
    """Weigh counts by tf-idf and compare them by cosine. Those of a matrix are kept."""
    counts = source.data if source.is_sparse else canonical_csr(source.data)
    weighted = followed_by(source, TfIdf.fit(counts), measure=get_measure("cosine"))
    if source.texts is not None:
        return weighted
    entries = counts.data, weighted.data.indices, weighted.data.indptr
    return weighted.with_fields(counts=sparse.csr_array(entries, shape=counts.shape))


def _remeasured(source: Source, measure: Measure) -> Source:
    """Give prepared data another measure, if that can read it."""
    encoder = source.transform
    if isinstance(encoder, Chain) and isinstance(encoder.then, Requirement):
        encoder = encoder.first
    if isinstance(encoder, MixedEncoder) and not measure.takes_gaps:
        if encoder.is_nominal.any() and not measure.takes_categories:
            raise ValueError(
                f"This data has categories, which metric={measure.name!r} cannot compare. "
                'Keep metric="gower", or start again from numeric columns.'
            )
        check_finite(Table(source.data, source.row_names, source.column_names), source.data)
        encoder = replace(encoder, gaps=False)
    return measured(source.with_fields(transform=encoder), measure)


def measured(source: Source, measure: Measure) -> Source:
    """Fit a measure to the source, and hold its rows and new ones to the measure's requirement."""
    encoder = source.transform
    is_nominal = encoder.is_nominal if isinstance(encoder, MixedEncoder) else None
    Requirement(measure, source.column_names).check_values(source.data, source.row_names)
    measure = measure.fitted(source.data, source.column_names, is_nominal)
    if measure.requirement is not None:
        encoder = Chain(encoder, Requirement(measure, source.column_names))
    return source.with_fields(measure=measure, transform=encoder)


@dataclass(frozen=True)
class Requirement:
    """A step that refuses rows which the measure cannot compare."""

    measure: Measure
    column_names: Array | None

    def __call__(self, rows: Matrix) -> Matrix:
        self.check_values(rows)
        self.measure.check_rows(rows)
        return rows

    def check_values(self, rows: Matrix, row_names: Array | None = None) -> None:
        measure, table = self.measure, Table(rows, row_names, self.column_names)
        if measure.requirement and (found := find_value(table, rows, measure.refuses)):
            raise ValueError(
                f"X has {found[0]:g} in {found[1]}, but metric={measure.name!r} needs "
                f"{measure.requirement}."
            )
