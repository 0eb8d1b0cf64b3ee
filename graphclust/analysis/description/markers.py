"""Markers: the columns that rank higher in a cluster than in the other rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from graphclust.analysis.description.columns import Columns
from graphclust.model import Members
from graphclust.runtime import kernel, require_memory, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, csr_parts

if TYPE_CHECKING:
    import pandas as pd

TINY = 1e-9  # keeps a fold change finite where one side has only zeros
_RANKS: "WeakKeyDictionary[Columns, tuple[Floats, Floats]]" = WeakKeyDictionary()


class RankTest:
    """Wilcoxon's rank-sum test of each cluster against all other rows, in each column.

    With n rows, of which m are in the cluster and have the rank sum R, the score is
    ``(R - m (n + 1) / 2) / sqrt(m (n - m) (n + 1) / 12)``. Tied values share their mean rank, and
    as in scanpy the variance is not corrected for them. Only values other than 0 are sorted.
    """

    def __init__(self, columns: Columns, members: Members) -> None:
        self.columns, self.members = columns, members
        if columns not in _RANKS:  # they are the same for every cut
            offsets, _, entries = csr_parts(columns.expression)
            found = np.empty(len(entries)), np.empty(columns.n_columns)
            run_in_chunks(
                _rank, columns.n_columns, offsets, entries, members.n_rows, *found, chunk=64
            )
            _RANKS[columns] = found
        ranks, self._zero_ranks = _RANKS[columns]
        self._rank_sums = self._sums(ranks)

    def scores(self, label: int) -> Floats:
        n_rows, size = self.members.n_rows, int(self.members.sizes[label])
        excess = self._rank_sums[[label]].toarray()[0] + size * self._zero_ranks
        return excess / (np.sqrt(size * (n_rows - size) * (n_rows + 1) / 12) or np.inf)

    def means(self, entries: Floats) -> Floats:
        """Average a value for each stored entry, in each cluster and in the rows outside it."""
        inside, sizes = self._sums(entries).toarray(), self.members.sizes[:, None]
        outside = self._with(entries).sum(axis=0) - inside
        return np.array([inside, outside]) / np.maximum([sizes, self.members.n_rows - sizes], 1)

    def _with(self, entries: Floats) -> sparse.csc_array:
        values = self.columns.expression
        return sparse.csc_array((entries, values.indices, values.indptr), values.shape)

    def _sums(self, entries: Floats) -> sparse.csr_array:
        return sparse.csr_array((self._with(entries).T @ self.members.to_scipy().T).T)


def marker_table(test: RankTest, ids: Ints, labels: Sequence[Any]) -> "pd.DataFrame":
    """Return one line for each cluster and column, by falling score within a cluster."""
    import pandas as pd
    from scipy.special import ndtr
    from scipy.stats import false_discovery_control

    columns, n_clusters = test.columns, len(labels)
    require_memory(
        200 * n_clusters * columns.n_columns,
        f"Listing the markers of {n_clusters:,} clusters in {columns.n_columns:,} columns",
        "Remove the small clusters with merge_small, or read the features",
    )
    scores = np.reshape(list(map(test.scores, ids)), (-1, columns.n_columns))
    inside, outside = test.means(columns.expression.data)[:, ids]
    if columns.is_expression:
        inside, outside = np.expm1(inside), np.expm1(outside)
    has_ratio = (inside >= 0) & (outside > -TINY / 2)
    ratios = np.divide(inside + TINY, outside + TINY, np.full_like(inside, np.nan), where=has_ratio)
    shares, other_shares = test.means(np.ones(columns.expression.nnz))[:, ids]
    p_values = 2 * ndtr(-np.abs(scores))
    numbers = {
        "score": scores,
        "log2_fold_change": np.log2(ratios),
        "share": shares,
        "share_rest": other_shares,
        "p_value": p_values,
        "p_adjusted": false_discovery_control(p_values, axis=1) if p_values.size > 1 else p_values,
    }
    order = np.argsort(-scores, axis=1, kind="stable")
    return pd.DataFrame(
        {
            "cluster": pd.Index(labels).repeat(columns.n_columns),
            "name": order.ravel() if columns.names is None else columns.names[order.ravel()],
            **{key: np.take_along_axis(value, order, 1).ravel() for key, value in numbers.items()},
        }
    )


@kernel
def _rank(
    start: int, stop: int, offsets: Ints, values: Floats, n_rows: int, ranks: Floats, zeros: Floats
) -> None:
    """Give each entry its rank less that of 0, and each column that of 0 less the mean rank."""
    for column in range(start, stop):
        own = values[offsets[column] : offsets[column + 1]]
        order, n_zeros = np.argsort(own), n_rows - len(own)
        n_negative = 0
        while n_negative < len(own) and own[order[n_negative]] < 0:
            n_negative += 1
        zero_rank = n_negative + (n_zeros + 1) / 2
        zeros[column] = zero_rank - (n_rows + 1) / 2
        first = 0
        while first < len(own):
            last = first + 1
            while last < len(own) and own[order[last]] == own[order[first]]:
                last += 1
            rank = (first + last + 1) / 2 + (n_zeros if first >= n_negative else 0)
            for place in range(first, last):
                ranks[offsets[column] + order[place]] = rank - zero_rank
            first = last
