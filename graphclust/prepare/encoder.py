"""The fitted transform that prepares new rows just as the first ones were prepared."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.prepare.numbers import as_matrix, canonical_csr, check_scale
from graphclust.prepare.tables import Table, as_table
from graphclust.runtime.arrays import Array, Matrix, frozen

LARGE_COLLECTION = 100  # from this many texts on, a term must occur in two of them


class Encoder:
    """Counts the terms of texts, and weights counts by sublinear tf-idf if asked to."""

    def __init__(self, *, tfidf: bool) -> None:
        self.tfidf = tfidf
        self.column_names: Array | None = None
        self._counter: Any = None
        self._weighter: Any = None

    def fit_transform(self, table: Table) -> Matrix:
        self.column_names = table.column_names
        matrix = self._count_terms(table.values) if table.is_text else as_matrix(table)
        check_scale(matrix)
        if self.tfidf:
            from sklearn.feature_extraction.text import TfidfTransformer

            self._weighter = TfidfTransformer(sublinear_tf=True).fit(matrix)
        matrix = self._weighted(table, matrix)
        self._n_columns, self._is_sparse = matrix.shape[1], sparse.issparse(matrix)
        return matrix

    def __call__(self, X: Any) -> Matrix:
        """Prepare new rows, stored the way the fitted ones are."""
        table = as_table(X)
        if table.is_text != (self._counter is not None):
            expected = "numbers" if table.is_text else "texts"
            raise ValueError(f"The new rows must be {expected}, as the fitted rows were.")
        if table.is_text:
            return self._weighted(table, canonical_csr(self._counter.transform(table.values)))
        table = fitted_columns(table, self._n_columns, self.column_names)
        matrix = self._weighted(table, as_matrix(table))
        if sparse.issparse(matrix) == self._is_sparse:
            return matrix
        return canonical_csr(matrix) if self._is_sparse else frozen(matrix.toarray())

    def _count_terms(self, texts: Array) -> Matrix:
        from sklearn.feature_extraction.text import CountVectorizer

        min_df = 2 if len(texts) >= LARGE_COLLECTION else 1
        self._counter = CountVectorizer(preprocessor=_folded, stop_words="english", min_df=min_df)
        try:
            counts = self._counter.fit_transform(texts)
        except ValueError:
            raise ValueError(
                "The texts share no words but stop words and single characters. Count their terms "
                "your own way, for example with sklearn's TfidfVectorizer, and pass the matrix."
            ) from None
        self.column_names = self._counter.get_feature_names_out()
        return canonical_csr(counts)

    def _weighted(self, table: Table, matrix: Matrix) -> Matrix:
        if self._weighter is None:
            return matrix
        counts = canonical_csr(matrix)
        if counts.data.min(initial=1) < 1:
            rows, columns = counts.nonzero()
            entry = np.argmin(counts.data)
            raise ValueError(
                f'weighting="tfidf" needs counts, but X has {counts.data[entry]:g} in '
                f"{table.locate(rows[entry], columns[entry])}. Leave weighting out."
            )
        return canonical_csr(self._weighter.transform(counts))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()  # a separate accent would end a word


def fitted_columns(
    table: Table, n_fitted: int, names: Array | None, positions: Sequence[int] | None = None
) -> Table:
    """Return the columns of new rows that the fitted rows had, or those at ``positions`` of them.

    Columns are matched by name if both have names, and else by position.
    """
    if table.is_text:
        raise ValueError("The new rows must be a table, as the fitted rows were.")
    n_columns = table.values.shape[1]
    places = list(range(n_fitted) if positions is None else positions)
    if names is None or table.column_names is None:
        if n_columns != n_fitted:
            raise ValueError(
                f"X has {n_columns} features, but graphclust is expecting {n_fitted} "
                "features as input. Give the new rows the columns of the fitted ones."
            )
    elif (given := table.column_names.tolist()) != names.tolist():
        wanted, counts = names[places].tolist(), Counter(given)
        for name, count in Counter(wanted).items():
            if counts[name] != 1 or count != 1:
                fault = "lacks" if counts[name] == 0 else "cannot be matched by the repeated"
                raise ValueError(
                    f"X {fault} column {name!r}, which the fitted rows had. "
                    "Give the new rows the columns of the fitted ones."
                )
        place_of = {name: place for place, name in enumerate(given)}
        places = [place_of[name] for name in wanted]
    if places == list(range(n_columns)):
        return table
    values = table.values.tocsr() if sparse.issparse(table.values) else table.values
    names = None if table.column_names is None else table.column_names[places]
    return Table(getattr(values, "iloc", values)[:, places], table.row_names, names)
