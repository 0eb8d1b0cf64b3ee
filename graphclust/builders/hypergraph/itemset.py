"""The hypergraph of items that sell together."""

from contextlib import suppress
from typing import Any, Literal, get_args

import numpy as np
from scipy import sparse

from graphclust.builders.hypergraph.correlated_items import (
    STAPLE_SHARE,
    frequent_pairs,
    partner_sets,
)
from graphclust.itemsets.engine import FoundSets, ItemsetBudgetError
from graphclust.itemsets.frames import sets_of_frame
from graphclust.itemsets.mining import Itemsets, Miner, frequent_itemsets, least_count
from graphclust.itemsets.subsets import mean_confidence, parents_of
from graphclust.model import Source
from graphclust.model.hypergraph import Hypergraph
from graphclust.prepare.baskets import Baskets, as_baskets
from graphclust.prepare.layouts import is_itemset_frame
from graphclust.runtime import check_choice, check_integer, configure
from graphclust.runtime.arrays import Array, Ints, owners_of

Selection = Literal["global", "per_item"]

PAIRS_PER_ITEM = 5  # the default global support keeps about so many
PARTNER_COUNT = 5  # the default least count of a partner
BASKETS_PER_COUNT = 20  # with few baskets it drops, as far as 2
DENSE = 0.15  # a share of filled cells that categorical data reaches and receipts do not
TELLING = 0.75  # the share of its pairs that must be correlated, for one support to do


def itemset_hypergraph(
    baskets: Any,
    *,
    selection: Selection | None = None,
    min_support: float | None = None,
    max_size: int = 4,
    n_partners: int = 5,
    max_hyperedges: int = 1_000_000,
    miner: Miner = "graphclust",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Hypergraph:
    """Make each item a node, and each of some frequent itemsets a hyperedge.

    A hyperedge weighs the mean confidence of its rules with one item on the right (Han, Karypis,
    Kumar and Mobasher 1997). The time is that of mining, and so linear in the baskets.

    Parameters
    ----------
    baskets : lists of items, matrix or DataFrame
        Anything that `as_baskets` takes. Or sets that are mined already, as a result of
        `frequent_itemsets` or a frame of mlxtend's; each of two or more items is then a hyperedge.
    selection : {"global", "per_item"}, optional
        ``"global"``, as in the paper, takes every set that reaches ``min_support``. ``"per_item"``
        takes each item's best partners by correlation, and their triangles, so that rare items
        count too. The default is the first if ``min_support`` is given, or if the baskets are
        dense, their most frequent pairs are correlated and no item is in nearly all of them.
    min_support : int or float, optional
        A number of baskets, or a share. Under ``"per_item"`` the default is 5 baskets, or as
        few as 2 for small data. Under ``"global"`` it leaves five pairs for each item.
    max_size : int, default=4
        The most items in a hyperedge. With the default support it drops as the budget demands.
    n_partners : int, default=5
        How many partners each item names under ``"per_item"``.
    max_hyperedges : int, default=1_000_000
        Global mining stops with `ItemsetBudgetError` beyond this.
    miner : {"graphclust", "apriori", "fpgrowth", "hmine"}, default="graphclust"
        What mines the global sets; see `frequent_itemsets`.
    n_jobs, progress : optional
        See `set_config`.

    Examples
    --------
    >>> hypergraph = itemset_hypergraph([["a", "b"], ["a", "b"], ["b", "c"], ["b"]], min_support=2)
    >>> hypergraph, hypergraph.hyperedge_weights
    (Hypergraph(3 items, 1 hyperedge), array([0.75]))
    """
    check_choice(selection, "selection", (None, *get_args(Selection)))
    check_choice(miner, "miner", [name for name in get_args(Miner) if name != "fpmax"])
    max_size = check_integer(max_size, "max_size", minimum=2)
    n_partners = check_integer(n_partners, "n_partners")
    budget = check_integer(max_hyperedges, "max_hyperedges")
    if isinstance(baskets, Itemsets) or is_itemset_frame(baskets):
        if selection == "per_item" or min_support is not None:
            raise ValueError("These sets are mined already. Pass the baskets to choose others.")
        return _of_mined_sets(baskets)
    source = as_baskets(baskets)
    min_count = None if min_support is None else least_count(min_support, source.n_rows)
    with configure(n_jobs=n_jobs, progress=progress):
        if selection is None:
            selection = "global" if min_count or _suits_one_support(source) else "per_item"
        if selection == "per_item":
            usual = min(PARTNER_COUNT, max(2, source.n_rows // BASKETS_PER_COUNT))
            min_count, max_size = min_count or usual, min(max_size, 3)
            found = partner_sets(source.data, min_count, n_partners, max_size)
        elif min_count is None:
            min_count = _default_count(source)[0]
            found, max_size = _sets_within_budget(source, min_count, max_size, budget, miner)
        else:
            found = _global_sets(source, min_count, max_size, budget, miner)
    params: dict[str, Any] = {"selection": selection, "min_count": min_count, "max_size": max_size}
    params |= {"miner": miner} if selection == "global" else {"n_partners": n_partners}
    return _hypergraph(found, source.item_names, params, source)


def _suits_one_support(source: Baskets) -> bool:
    """Whether the baskets are dense, and their frequent pairs are not so by popularity alone.

    Such pairs would tie all groups into one, and so would a staple beside other items.
    """
    n_staples = np.sum(np.bincount(source.data.indices) > STAPLE_SHARE * source.n_rows)
    if 0 < n_staples < _n_items_sold(source):
        return False
    is_dense = source.data.nnz >= DENSE * source.n_rows * _n_items_sold(source)
    return is_dense and _default_count(source)[1] >= TELLING


def _n_items_sold(source: Baskets) -> int:
    return int(np.count_nonzero(np.bincount(source.data.indices)))


def _default_count(source: Baskets) -> tuple[int, float]:
    """Return the default global support, and the share of its pairs that are correlated."""
    pairs = frequent_pairs(source.data, 2)
    if len(pairs.counts) == 0:
        return 2, 0.0
    count = int(np.sort(pairs.counts)[-PAIRS_PER_ITEM * _n_items_sold(source) :][0])
    return count, float(pairs.is_real[pairs.counts >= count].mean())


def _global_sets(
    source: Baskets, min_count: int, max_size: int, budget: int, miner: Miner
) -> FoundSets:
    n_singles = int(np.sum(np.bincount(source.data.indices) >= min_count))
    try:
        return frequent_itemsets(
            source,
            min_support=min_count,
            max_size=max_size,
            max_itemsets=budget + n_singles,
            miner=miner,
        ).found
    except ItemsetBudgetError:
        raise ItemsetBudgetError(
            f"More than {budget:,} hyperedges occur in {min_count:,} baskets or more. Raise "
            'min_support, lower max_size, pass selection="per_item" or raise max_hyperedges.'
        ) from None


def _sets_within_budget(
    source: Baskets, min_count: int, max_size: int, budget: int, miner: Miner
) -> tuple[FoundSets, int]:
    """Lower ``max_size`` as far as the budget demands. Return the sets and the size reached."""
    for size in range(max_size, 2, -1):
        with suppress(ItemsetBudgetError):
            return _global_sets(source, min_count, size, budget, miner), size
    return _global_sets(source, min_count, 2, budget, miner), 2


def _of_mined_sets(sets: Any) -> Hypergraph:
    if isinstance(sets, Itemsets):
        params = {"selection": "given", "min_count": sets.min_count}
        return _hypergraph(sets.found, sets.item_names, params, sets.baskets)
    return _hypergraph(*sets_of_frame(sets), {"selection": "given"}, None)


def _hypergraph(
    found: FoundSets, names: Array, params: dict[str, Any], source: Source | None
) -> Hypergraph:
    """Weigh the sets of two or more items, all of whose subsets must be among the sets."""
    parents, owners = parents_of(found), owners_of(found.offsets)
    if len(orphans := owners[(parents < 0) & (found.sizes[owners] > 1)]):
        raise ValueError(
            f"Weighing {names[found.select(orphans[:1]).items].tolist()} needs the support of each "
            "of its subsets. Pass all frequent sets, not only the closed, maximal or large ones."
        )
    weights = mean_confidence(found, parents)
    order = _in_dictionary_order(found)
    edges = found.select(order)
    marks = np.ones(len(edges.items), dtype=bool)
    attributes = {}
    if source is not None:
        counts = np.bincount(source.data.indices, minlength=len(names))
        attributes["count"] = np.append(counts, edges.counts)
    return Hypergraph.from_incidence(
        sparse.csr_array((marks, edges.items, edges.offsets), (len(order), len(names))),
        weights[order],
        item_names=names,
        node_attributes=attributes,
        params={"builder": "itemset_hypergraph", **params},
        source=source,
    )


def _in_dictionary_order(found: FoundSets) -> Ints:
    """List the sets of two or more items in one order, whichever miner found them."""
    order = [np.empty(0, dtype=np.int64)]
    for size in range(2, found.sizes.max(initial=0) + 1):
        sets = np.flatnonzero(found.sizes == size)
        order.append(sets[np.lexsort(found.select(sets).items.reshape(-1, size).T[::-1])])
    return np.concatenate(order)
