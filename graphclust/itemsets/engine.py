"""The mining engine on plain arrays: it spreads the search over threads and keeps the budget."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy import sparse

from graphclust.itemsets import search
from graphclust.itemsets.budget import surely_exceeds
from graphclust.itemsets.search import Database, Goal, Workspace
from graphclust.runtime import progress_bar, require_memory, run_tasks
from graphclust.runtime.arrays import Ints, Matrix, frozen, offsets_of

SetKind = Literal["all", "closed", "maximal"]

DEFAULT_BUDGET = 10_000_000
N_SEARCHES = 8  # fixed, so that the order of the sets does not depend on the threads
BUFFER_LENGTH = 2**20
FIRST_ENTRIES = 2**14


class ItemsetBudgetError(ValueError):
    """There are more frequent sets than the budget allows."""


class FoundSets(NamedTuple):
    """Set ``s`` is ``items[offsets[s] : offsets[s + 1]]``, rising, in ``counts[s]`` rows."""

    offsets: Ints
    items: Ints
    counts: Ints

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def select(self, chosen: Ints) -> "FoundSets":
        """Return the sets with these indices, in this order."""
        sizes = self.sizes[chosen]
        offsets = offsets_of(sizes)
        positions = np.arange(offsets[-1]) + np.repeat(self.offsets[chosen] - offsets[:-1], sizes)
        return FoundSets(offsets, self.items[positions], self.counts[chosen])


def mine(
    matrix: Matrix,
    min_count: int,
    *,
    kind: SetKind = "all",
    min_size: int = 1,
    max_size: int | None = None,
    budget: int | None = DEFAULT_BUDGET,
    advice: str = "Raise min_support",
) -> FoundSets:
    """Find the sets of columns that at least ``min_count`` rows of a CSR matrix hold.

    Each stored entry counts as present, and none may be repeated. Sets are closed or maximal among
    those of at most ``max_size`` items. Their order depends on neither row order nor threads.
    More than ``budget`` sets raise `ItemsetBudgetError`, which gives the ``advice``.

    >>> mine(sparse.csr_array([[1, 1, 0], [1, 1, 1], [0, 0, 1]]), 2, kind="maximal").items.tolist()
    [0, 1, 2]
    """
    columns, database = _frequent_columns(matrix, min_count)
    longest = int(np.diff(database.row_offsets).max(initial=0))
    sizes = range(min_size, min(longest, max_size or longest) + 1)
    if kind == "all" and budget is not None and surely_exceeds(database, min_count, sizes, budget):
        raise _over_budget(budget, min_count, advice)
    code = get_args(SetKind).index(kind)
    if max_size is None or max_size >= longest:
        ranges = [(code, min_size, longest)]
    elif kind == "all":
        ranges = [(code, min_size, max_size)]
    else:  # no set of the largest size has a superset
        ranges = [(code, min_size, max_size - 1), (search.ALL, max(min_size, max_size), max_size)]
    searches = [
        _Search(
            database, Goal(code, int(min_count), int(low), int(high), N_SEARCHES), root, longest
        )
        for code, low, high in ranges
        for root in range(min(N_SEARCHES, len(columns)) if low <= high else 0)
    ]
    with progress_bar("Mining", None) as tick:
        while active := [each for each in searches if not each.is_done]:
            run_tasks(_Search.advance, active)
            tick()
            n_sets = sum(each.n_sets for each in searches)
            if budget is not None and n_sets > budget:
                raise _over_budget(budget, min_count, advice)
            n_bytes = 36 * n_sets + 4 * sum(each.n_items for each in searches)
            require_memory(n_bytes, f"Listing the first {n_sets:,} frequent sets", advice)
            for each in active:
                each.make_room(advice)
    return _gather(searches, columns)


def _over_budget(budget: int, min_count: int, advice: str) -> ItemsetBudgetError:
    return ItemsetBudgetError(
        f"More than {budget:,} sets occur in {min_count:,} rows or more. {advice}."
    )


def _frequent_columns(matrix: Matrix, min_count: int) -> tuple[Ints, Database]:
    """Return the frequent columns by rising count, and the rows in terms of their positions."""
    marks = np.ones(len(matrix.indices), dtype=bool)
    by_column = sparse.csr_array((marks, matrix.indices, matrix.indptr), matrix.shape).tocsc()
    counts = np.diff(by_column.indptr)
    columns = np.argsort(counts, kind="stable")[np.count_nonzero(counts < min_count) :]
    by_column = by_column[:, columns]
    by_row = by_column.tocsr()
    return frozen(columns, np.int32), Database(
        frozen(by_column.indptr, np.int64),
        frozen(by_column.indices, np.int32),
        frozen(by_row.indptr, np.int64),
        frozen(by_row.indices, np.int32),
    )


class _Search:
    """The search under every `N_SEARCHES`-th root, and what it has written so far."""

    def __init__(self, database: Database, goal: Goal, root: int, longest: int) -> None:
        self.database, self.goal = database, goal
        self.pieces: list[Ints] = []
        self.status = search.PAUSED
        self.state = np.zeros(search.WANTED + 1, dtype=np.int64)
        self.state[[search.ROOT, search.DEPTH]] = root, -1
        n_items = len(database.item_offsets)
        self.space = Workspace(
            self.state,
            frames=np.empty((longest + 1, search.COUNT + 1), dtype=np.int64),
            head=np.empty(longest + 1, dtype=np.int32),
            keys=np.empty(FIRST_ENTRIES, dtype=np.int64),
            slots=np.empty(FIRST_ENTRIES, dtype=np.int64),
            bits=np.empty(16 * FIRST_ENTRIES, dtype=np.uint64),
            tally=np.zeros(n_items, dtype=np.int32),
            seen=np.empty(n_items, dtype=np.uint32),
        )

    @property
    def is_done(self) -> bool:
        return self.status == search.DONE

    @property
    def n_sets(self) -> int:
        return int(self.state[search.N_SETS])

    @property
    def n_items(self) -> int:
        return int(self.state[search.N_ITEMS])

    def advance(self) -> None:
        out = np.empty(BUFFER_LENGTH + len(self.space.head), dtype=np.int32)
        self.state[search.WRITTEN] = 0
        self.status = search.advance(self.database, self.goal, self.space, out)
        self.pieces.append(out[: self.state[search.WRITTEN]].copy())
        if self.is_done:
            del self.space

    def make_room(self, advice: str) -> None:
        if self.status != search.CRAMPED:
            return
        n_entries, words = (3 * self.state[search.WANTED]) // 2, self.state[search.WORDS]
        require_memory(8.0 * n_entries * (words + 2), "The search for frequent sets", advice)
        self.space = self.space._replace(
            keys=_grown(self.space.keys, n_entries),
            slots=_grown(self.space.slots, n_entries),
            bits=_grown(self.space.bits, n_entries * words),
        )


def _grown(values: Ints, length: int) -> Ints:
    if length <= len(values):
        return values
    larger = np.empty(length, dtype=values.dtype)
    larger[: len(values)] = values
    return larger


def _gather(searches: list[_Search], columns: Ints) -> FoundSets:
    set_starts = offsets_of(np.array([each.n_sets for each in searches], dtype=np.int64))
    item_starts = offsets_of(np.array([each.n_items for each in searches], dtype=np.int64))
    counts = np.empty(set_starts[-1], dtype=np.int64)
    sizes, items = np.empty(len(counts), np.int32), np.empty(item_starts[-1], np.int32)

    def unpack(index: int) -> None:
        sets, stream = slice(*set_starts[index : index + 2]), np.concatenate(searches[index].pieces)
        search.unpack(stream, columns, counts[sets], sizes[sets], items[item_starts[index] :])

    run_tasks(unpack, range(len(searches)))
    return FoundSets(offsets_of(sizes), items, counts)
