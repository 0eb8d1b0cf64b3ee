from itertools import combinations, pairwise

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from graphclust.itemsets import engine
from graphclust.itemsets.engine import ItemsetBudgetError, mine
from graphclust.runtime import MemoryLimitError, configure


def as_dict(found):
    sets = [tuple(found.items[a:b].tolist()) for a, b in pairwise(found.offsets)]
    assert len(set(sets)) == len(sets)
    return dict(zip(sets, found.counts.tolist(), strict=True))


def by_definition(X, min_count, kind, min_size, max_size):
    columns = range(X.shape[1])
    sets = [
        s for size in range(1, (max_size or X.shape[1]) + 1) for s in combinations(columns, size)
    ]
    counts = {s: n for s in sets if (n := int(X[:, s].all(axis=1).sum())) >= min_count}

    def stays(items):
        larger = [counts.get(tuple(sorted((*items, c))), 0) for c in columns if c not in items]
        return {"all": True, "closed": counts[items] not in larger, "maximal": not any(larger)}[
            kind
        ]

    return {s: n for s, n in counts.items() if len(s) >= min_size and stays(s)}


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
def test_sets_and_counts_follow_the_definition(kind):
    rng = np.random.default_rng(0)
    for _ in range(80):
        n_rows, n_columns = rng.choice([1, 5, 20, 64, 200]), rng.integers(1, 10)
        X = rng.random((n_rows, n_columns)) < rng.random(n_columns) * rng.choice([0.5, 1, 1.5])
        X[:, -1] |= X[:, 0]
        min_count = rng.integers(1, n_rows // 3 + 2)
        min_size, max_size = rng.choice([1, 1, 2, 3]), rng.choice([None, None, 1, 2, 3, 4])
        found = mine(
            sparse.csr_array(X), min_count, kind=kind, min_size=min_size, max_size=max_size
        )
        assert as_dict(found) == by_definition(X, min_count, kind, min_size, max_size)


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
def test_pauses_threads_and_row_order_change_nothing(kind, monkeypatch):
    rng = np.random.default_rng(1)
    X = sparse.csr_array(rng.random((300, 25)) < 0.3)
    expected = mine(X, 6, kind=kind)
    monkeypatch.setattr(engine, "BUFFER_LENGTH", 50)
    monkeypatch.setattr(engine, "FIRST_ENTRIES", 1)
    with configure(n_jobs=1):
        found = mine(X[rng.permutation(300)], 6, kind=kind)
    for part, expected_part in zip(found, expected, strict=True):
        assert_array_equal(part, expected_part)


def test_maximal_sets_are_found_without_visiting_their_subsets():
    # Every subset of a block is closed, and there are 2**60 of them.
    block = np.vstack([1 - np.eye(60), np.ones((5, 60))])
    found = mine(sparse.csr_array(sparse.block_diag([block, block]) != 0), 5, kind="maximal")
    assert as_dict(found) == {tuple(range(60)): 5, tuple(range(60, 120)): 5}


def test_the_budget_is_exact_and_stops_the_search():
    assert len(mine(sparse.csr_array(np.ones((2, 5))), 2, budget=31).counts) == 31
    with pytest.raises(ItemsetBudgetError, match="More than 30 sets"):
        mine(sparse.csr_array(np.ones((2, 5))), 2, budget=30)
    with configure(memory_limit=1e6), pytest.raises(MemoryLimitError, match="Raise min_support"):
        mine(sparse.csr_array(np.ones((2, 40))), 2, budget=None)
