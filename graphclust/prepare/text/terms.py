"""The vocabulary of a collection of texts, and the counts of its terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphclust.prepare.tables import as_table
from graphclust.prepare.text.tokens import count_tokens
from graphclust.prepare.text.words import mark_stop_words, split_words
from graphclust.runtime import run_tasks
from graphclust.runtime.arrays import Array, Matrix

LARGE_COLLECTION = 100  # from this many texts on, a term must occur in two of them


class NoTermsError(ValueError):
    """The texts have no word to compare them by."""


@dataclass(frozen=True)
class TermCounter:
    """Counts ``terms``, which are in alphabetical order, in texts."""

    terms: Array

    @classmethod
    def fit(cls, texts: Array) -> tuple[Self, Matrix]:
        """Choose the terms of some texts, and count them there."""
        words, blocks = _count_words(texts)
        n_texts = sum(np.bincount(block.indices, minlength=len(words)) for block in blocks)
        is_common = n_texts >= (2 if len(texts) >= LARGE_COLLECTION else 1)
        kept = np.flatnonzero(is_common & ~mark_stop_words(words, blocks))
        if not len(kept):
            raise NoTermsError(
                "The texts share no words but stop words and single characters. Count their terms "
                "your own way, for example with sklearn's TfidfVectorizer, and pass the matrix."
            )
        counts = sparse.vstack(run_tasks(lambda block: block[:, kept], blocks), format="csr")
        return cls(np.array(words, dtype=object)[kept]), counts

    def __call__(self, X: Any) -> Matrix:
        table = as_table(X)
        if not table.is_text:
            raise ValueError("The new rows must be texts, as the fitted rows were.")
        return sparse.vstack(_count_words(table.values, self._columns)[1], format="csr")

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}


def _count_words(
    texts: Array, column_of: dict[str, int] | None = None
) -> tuple[list[str], list[Matrix]]:
    """Count the words that have a column, by default all, in blocks of consecutive texts."""
    tokens, blocks = count_tokens(texts)
    words, owners = split_words(tokens)
    vocabulary = [] if column_of else sorted(set(words))
    column_of = column_of or {word: column for column, word in enumerate(vocabulary)}
    columns = np.array([column_of.get(word, -1) for word in words], dtype=np.int32)
    places = np.array(owners, dtype=np.int32)[columns >= 0], columns[columns >= 0]
    ones = np.ones(len(places[0]), dtype=np.int32)
    spelling = sparse.csr_array((ones, places), shape=(len(tokens), len(column_of)))

    def count(block: Matrix) -> Matrix:
        return (block @ spelling).tocsc().tocsr()  # the quickest way to sort the columns

    return vocabulary, run_tasks(count, blocks)
