"""Market baskets with planted groups of items."""

from itertools import pairwise

import numpy as np

from graphclust.runtime import Seed, check_integer, check_number, check_seed, require_memory
from graphclust.runtime.arrays import Ints, offsets_of


def make_baskets(
    n_baskets: int = 2000,
    n_items: int = 100,
    *,
    n_clusters: int = 10,
    basket_size: float = 5.0,
    stray_share: float = 0.15,
    skew: float = 0.5,
    noise: float = 0.0,
    random_state: Seed = 0,
) -> tuple[list[list[str]], Ints, dict[str, int]]:
    """Draw baskets that each take most of their items from one group.

    Parameters
    ----------
    n_baskets : int, default=2000
    n_items : int, default=100
        The items are dealt at random into groups of equal size.
    n_clusters : int, default=10
    basket_size : float, default=5.0
        The mean number of draws for a basket, which has at least one. Repeats count once.
    stray_share : float, default=0.15
        The chance that a draw comes from all items and not from the basket's group.
    skew : float, default=0.5
        The r-th item of a group is drawn in proportion to ``r ** -skew``.
    noise : float, default=0.0
        The share of baskets that have no group, and label -1.
    random_state : int, default=0

    Returns
    -------
    baskets : list of lists of str
    labels : ndarray of int
        The group of each basket.
    item_labels : dict
        The group of each item, under its name, in the order of the names.

    Examples
    --------
    >>> baskets, labels, item_labels = make_baskets(200, 12, n_clusters=3, stray_share=0)
    >>> all(item_labels[item] == labels[0] for item in baskets[0])
    True
    """
    n_baskets = check_integer(n_baskets, "n_baskets")
    n_clusters = check_integer(n_clusters, "n_clusters")
    n_items = check_integer(n_items, f"With n_clusters={n_clusters}, n_items", minimum=n_clusters)
    basket_size = check_number(basket_size, "basket_size", minimum=1)
    stray_share = check_number(stray_share, "stray_share", maximum=1)
    skew = check_number(skew, "skew")
    noise = check_number(noise, "noise", maximum=1)
    n_bytes = 80 * (n_baskets * (basket_size + 1) + 2 * n_items)
    require_memory(n_bytes, f"Drawing {n_baskets:,} baskets", "Lower n_baskets or basket_size")
    rng = np.random.default_rng(check_seed(random_state))

    labels = rng.integers(n_clusters, size=n_baskets)
    labels[rng.permutation(n_baskets)[: round(noise * n_baskets)]] = -1
    rows = np.repeat(np.arange(n_baskets), 1 + rng.poisson(basket_size - 1, n_baskets))
    is_stray = (rng.random(len(rows)) < stray_share) | (labels[rows] < 0)
    groups = np.where(is_stray, rng.integers(n_clusters, size=len(rows)), labels[rows])

    dealt = rng.permutation(n_items)  # group g holds dealt[g::n_clusters], best seller first
    sizes = np.bincount(np.arange(n_items) % n_clusters)
    odds = np.cumsum(np.arange(1.0, sizes[0] + 1) ** -skew)
    ranks = np.searchsorted(odds, rng.random(len(rows)) * odds[sizes[groups] - 1])
    rows, items = np.divmod(np.unique(rows * n_items + dealt[ranks * n_clusters + groups]), n_items)

    names = [f"item {number:0{len(str(n_items - 1))}}" for number in range(n_items)]
    bought = np.array(names, dtype=object)[items].tolist()
    spans = pairwise(offsets_of(np.bincount(rows)).tolist())
    item_labels = dict(zip(names, (np.argsort(dealt) % n_clusters).tolist(), strict=True))
    return [bought[start:stop] for start, stop in spans], labels, item_labels
