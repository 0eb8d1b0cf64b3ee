"""Seeing that dense data has too many frequent sets, without listing them."""

from math import comb

import numpy as np
from scipy.special import rel_entr

from graphclust.itemsets.search import Database

COMMON_SHARE = 0.1  # of the rows; only such items are drawn, which bounds the bit sets' memory
N_DRAWS = 128
LEAST_EVIDENCE = 25  # a refusal is wrong with a chance below exp(-25)


def surely_exceeds(database: Database, min_count: int, sizes: range, budget: int) -> bool:
    """Tell whether random sets of the most common items show over ``budget`` frequent sets.

    If a share q of the C(m, k) sets of k among m items is frequent, there are q C(m, k) of them.
    False means only that the draws do not show it.
    """
    offsets, n_rows = database.item_offsets, len(database.row_offsets) - 1
    n_items = int(np.count_nonzero(np.diff(offsets) >= COMMON_SHARE * n_rows))
    rng, bits = np.random.default_rng(0), None
    while size := next((k for k in sizes[:n_items] if comb(n_items, k) > 1.5 * budget), 0):
        bits = _bit_sets(database, n_items) if bits is None else bits
        draws = (rng.choice(n_items, size, replace=False) for _ in range(N_DRAWS))
        counts = [np.bitwise_count(np.bitwise_and.reduce(bits[items])).sum() for items in draws]
        share, allowed = np.mean(np.greater_equal(counts, min_count)), budget / comb(n_items, size)
        evidence = N_DRAWS * (rel_entr(share, allowed) + rel_entr(1 - share, 1 - allowed))
        if share > allowed and evidence > LEAST_EVIDENCE:  # Chernoff's bound
            return True
        n_items = 2 * n_items // 3
    return False


def _bit_sets(database: Database, n_items: int) -> np.ndarray:
    """Return the rows of the most common items, the commonest first, as words of 64 bits."""
    offsets, n_words = database.item_offsets, (len(database.row_offsets) + 63) // 64
    bits = np.empty((n_items, n_words), dtype=np.uint64)
    for rank in range(n_items):
        holds = np.zeros(64 * n_words, dtype=bool)
        holds[database.rows[offsets[-2 - rank] : offsets[-1 - rank]]] = True
        bits[rank] = np.packbits(holds).view(np.uint64)
    return bits
