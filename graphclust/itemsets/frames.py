"""mlxtend's miners and its frames of itemsets."""

import warnings
from functools import cache
from typing import Any

import numpy as np

from graphclust.itemsets.engine import FoundSets, SetKind
from graphclust.itemsets.subsets import of_kind
from graphclust.prepare.baskets import as_baskets
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Array, Ints, Matrix


@cache
def _miners() -> Any:
    with warnings.catch_warnings():  # the import changes the filters of the whole process
        from mlxtend import frequent_patterns
    return frequent_patterns


def mine_with_mlxtend(
    matrix: Matrix, min_count: int, miner: str, kind: SetKind, max_size: int | None
) -> FoundSets:
    """Return what `mine` does, in another order, by the mlxtend function called ``miner``."""
    import pandas as pd

    n_rows = matrix.shape[0]
    columns: Ints = np.flatnonzero(np.bincount(matrix.indices) >= min_count)
    if len(columns) == 0:
        return FoundSets(np.zeros(1, np.int64), columns, columns)
    require_memory(4 * n_rows * len(columns), f"mlxtend's {miner}", 'Use miner="graphclust"')
    frame = getattr(_miners(), miner)(
        pd.DataFrame(matrix[:, columns].astype(bool).toarray()),
        min_support=(min_count - 0.5) / n_rows,  # exactly at a threshold, its rounding loses sets
        max_len=max_size,
        **({"low_memory": True} if miner == "apriori" else {}),
    )
    (offsets, items, supports), names = sets_of_frame(frame)
    found = FoundSets(offsets, columns[names][items], np.rint(supports * n_rows).astype(np.int64))
    return found if miner == "fpmax" else of_kind(found, kind)


def sets_of_frame(frame: Any) -> tuple[FoundSets, Array]:
    """Return the sets of an itemset frame, with supports for counts, and the names of the items."""
    if len(frame) == 0:
        raise ValueError("The frame holds no itemsets. Mine it again with a lower min_support.")
    supports = frame["support"].to_numpy(dtype=np.float64)
    sets = as_baskets(frame["itemsets"], layout="lists")
    is_sound = (supports > 0) & np.isfinite(supports) & (np.diff(sets.data.indptr) > 0)
    if not is_sound.all():
        raise ValueError(
            f"Row {frame.index[is_sound.argmin()]} of the itemset frame needs at least one item "
            "and a support above 0. Drop it."
        )
    return FoundSets(sets.data.indptr, sets.data.indices, supports), sets.item_names
