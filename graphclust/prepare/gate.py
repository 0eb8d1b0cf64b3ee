"""The gate that all input passes."""

from dataclasses import replace
from typing import Any, Literal

from scipy import sparse

from graphclust.measures import Metric, get_measure
from graphclust.model import Graph, Source
from graphclust.prepare.encoder import Encoder
from graphclust.prepare.tables import as_table
from graphclust.runtime import check_choice

Weighting = Literal["tfidf"]


def as_source(
    X: Any, *, metric: Metric | None = None, weighting: Weighting | None = None
) -> Source:
    """Check and prepare data. The input is never modified, and sparse input stays sparse.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, list of texts, Source or Graph
        The rows. Texts become sublinear tf-idf vectors without English stop words.
        A graph stands for the data that it was built from.
    metric : str, optional
        By default cosine for texts and sparse matrices, else Euclidean.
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
        if weighting is not None:
            raise ValueError("This data is prepared already. Apply weighting to the raw counts.")
        return X if measure is None or measure is X.measure else replace(X, measure=measure)

    table = as_table(X)
    encoder = Encoder(tfidf=table.is_text or weighting == "tfidf")
    data = encoder.fit_transform(table)
    return Source(
        data,
        measure or get_measure("cosine" if sparse.issparse(data) else "euclidean"),
        encoder,
        row_names=table.row_names,
        column_names=encoder.column_names,
        texts=table.values if table.is_text else None,
    )
