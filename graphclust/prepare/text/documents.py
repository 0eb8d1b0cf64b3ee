"""Telling documents from other rows."""

import numpy as np
from scipy import sparse

from graphclust.model import Source

MOST_FILLED = 0.12
LEAST_TERMS = 100


def has_vocabulary(source: Source) -> bool:
    """Tell whether the rows are like documents: many columns, mostly 0, never negative."""
    if source.measure.name != "cosine" or source.n_columns < LEAST_TERMS:
        return False
    sample = sparse.csr_array(source.data[source.distinct[:1000]])
    is_mostly_empty = sample.count_nonzero() <= MOST_FILLED * np.prod(sample.shape)
    return bool(is_mostly_empty and source.data.min() >= 0)
