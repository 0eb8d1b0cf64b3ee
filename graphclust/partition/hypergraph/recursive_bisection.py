"""Groups of a hypergraph's items, by repeated bisection."""

import heapq
import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from graphclust.itemsets.groups import clustering_of_items
from graphclust.model import (
    NOISE,
    Clustering,
    DegenerateClusteringWarning,
    Members,
    warns_if_degenerate,
)
from graphclust.model.hypergraph import Hypergraph
from graphclust.model.views import counted
from graphclust.partition.balanced.recursion import MINOR_SHARE, pack, repeated_bisection
from graphclust.partition.components import component_labels
from graphclust.partition.hypergraph.bisection import Part
from graphclust.partition.hypergraph.correlated_groups import join_by_sales
from graphclust.partition.hypergraph.filtering import (
    without_chance_groups,
    without_unfit_groups,
    without_weak_items,
)
from graphclust.runtime import (
    Seed,
    check_integer,
    check_number,
    check_seed,
    configure,
    progress_bar,
    warn_caller,
)
from graphclust.runtime.arrays import Bools, Floats, Ints, inverse_of

LARGER_HALF = (0.75, 0.95)  # the second is tried where the first binds or gives no fit halves
NATURAL_TRIALS, BALANCED_TRIALS = 8, 16
SOLID_SHARE = 0.5  # of an even part


@warns_if_degenerate(
    finer="Lower min_fitness, or pass n_clusters",
    fuller="Few items sell together more often than by chance. Build the hypergraph with a lower "
    "min_support or more n_partners",
)
def cut_hypergraph(
    hypergraph: Hypergraph,
    n_clusters: int | None = None,
    *,
    imbalance: float | None = None,
    min_fitness: float = 0.5,
    min_connectivity: float | None = None,
    n_trials: int | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Clustering:
    """Group the items so that the hyperedges which span several groups weigh little.

    Each bisection merges items level by level, cuts the smallest hypergraph, and refines the cut on
    the way back by moving single items. The lightest of several such trials is kept. Up to 14 items
    are cut exactly. The time is about proportional to the pins times the depth of the recursion.

    Parameters
    ----------
    hypergraph : Hypergraph
    n_clusters : int, optional
        The exact number of groups. By default splitting goes on while it gives fit halves. If the
        hypergraph has its baskets, groups that independent items could have formed are then noise.
    imbalance : float, optional
        The share by which a group may outweigh the mean, for a balanced cut of all items into
        ``n_clusters``. By default structure comes before balance: components stay apart unless
        there are too many, and an item in no hyperedge is noise.
    min_fitness : float, default=0.5
        A half is fit if its own hyperedges have this share of the weight of all that touch it.
    min_connectivity : float, optional
        If given, an item stays only if it is in this share of as many of its group's hyperedges as
        the group's mean item. Without ``n_clusters``, groups of fitness below 0.1 go too.
    n_trials : int, optional
        The most trials per bisection: 16 with ``imbalance``, where the last few percent of the cut
        matter, else 8.
    random_state : int, default=0
    n_jobs, progress : optional
        See `set_config`.

    Returns
    -------
    Clustering
        ``labels`` are those of the baskets or, with no source, of the items. ``params["cut"]`` is
        the weight cut, and each cluster has its ``items``, ``fitness`` and ``connectivity``. With
        baskets it also has its ``lift`` and ``joint_count``; see `HypergraphClustering`.

    Examples
    --------
    >>> hypergraph = Hypergraph.from_hyperedges([[0, 1, 2], [2, 3], [3, 4]], [2, 1, 2])
    >>> result = cut_hypergraph(hypergraph, 2)
    >>> result.labels, result.params["cut"]
    (array([0, 0, 0, 1, 1]), 1.0)
    """
    if not isinstance(hypergraph, Hypergraph):
        raise TypeError(
            f"hypergraph must be a Hypergraph, got {type(hypergraph).__name__}. Get one from "
            "itemset_hypergraph, read_hmetis or Hypergraph.from_hyperedges."
        )
    if n_trials is None:
        n_trials = NATURAL_TRIALS if imbalance is None else BALANCED_TRIALS
    cutter = _Cutter(
        check_number(min_fitness, "min_fitness", maximum=1),
        check_integer(n_trials, "n_trials"),
        check_seed(random_state),
    )
    if n_clusters is not None:
        n_clusters = check_integer(n_clusters, "n_clusters")
        if n_clusters > hypergraph.n_items:
            items = counted(hypergraph.n_items, "item")
            raise ValueError(f"n_clusters={n_clusters} is more than the {items}. Lower n_clusters.")
    if imbalance is not None:
        imbalance = check_number(imbalance, "imbalance")
    if min_connectivity is not None:
        min_connectivity = check_number(min_connectivity, "min_connectivity", maximum=1)
    params = {"n_clusters": n_clusters, "imbalance": imbalance, **vars(cutter)}
    with configure(n_jobs=n_jobs, progress=progress):
        if n_clusters is None and imbalance is not None:
            raise ValueError("imbalance bounds the size of n_clusters groups. Pass n_clusters too.")
        if n_clusters is None:
            parts = cutter.while_fit(_components(hypergraph, hypergraph.item_weights))
            labels = _labels_of(parts, hypergraph)
        elif imbalance is None:
            labels = _natural_labels(hypergraph, n_clusters, cutter)
        else:
            labels = _balanced_labels(hypergraph, n_clusters, imbalance, cutter)
        labels, counts = _filtered(hypergraph, labels, n_clusters is None, min_connectivity)
        params |= {"min_connectivity": min_connectivity, **counts}
        return clustering_of_items(hypergraph, labels, {"method": "cut_hypergraph", **params})


def _filtered(
    hypergraph: Hypergraph, labels: Ints, may_drop_groups: bool, min_connectivity: float | None
) -> tuple[Ints, dict[str, int]]:
    """Return the labels that stay, and how many items each stage left out."""
    fit = strong = labels
    if min_connectivity is not None:
        fit = without_unfit_groups(hypergraph, labels) if may_drop_groups else labels
        strong = without_weak_items(hypergraph, fit, min_connectivity)
    kept = without_chance_groups(hypergraph, strong)
    if not may_drop_groups:
        if kept.max() == NOISE and strong.max() > 0:
            message = "No group sells together more often than independent items would."
            warn_caller(f"{message} Leave n_clusters out.", DegenerateClusteringWarning)
        kept = strong
    n_weak = int(np.count_nonzero(fit != strong))
    return kept, {
        "items_in_no_hyperedge": int(np.count_nonzero(labels == NOISE)),
        "items_in_unfit_groups": int(np.count_nonzero(labels != kept)) - n_weak,
        "items_weakly_connected": n_weak,
    }


@dataclass(frozen=True)
class _Cutter:
    min_fitness: float
    n_trials: int
    random_state: int

    def bisect(self, part: Part, *limits: float) -> Bools:
        return part.bisect(np.array(limits, float), self.n_trials, self.random_state)

    def natural_cut(self, part: Part) -> tuple[Bools, float]:
        """Return a cut that allows uneven halves, and their lower fitness."""
        cuts, weights = [], part.pins.item_weights
        for share in LARGER_HALF:
            limit = share * float(weights.sum())
            sides = self.bisect(part, limit, limit)
            cuts.append((sides, part.least_fitness(sides)))
            is_forced = max(weights[sides].sum(), weights[~sides].sum()) + weights.max() > limit
            if cuts[-1][1] >= self.min_fitness and not is_forced:
                break
        fittest = max(cuts, key=lambda cut: cut[1])
        return fittest if fittest[1] >= self.min_fitness else cuts[0]

    def while_fit(self, pending: list[Part]) -> list[Part]:
        done = []
        with progress_bar("Cutting", None) as advance:
            while pending:
                part = pending.pop()
                # With fewer items, a half would hold no hyperedge.
                sides, fitness = self.natural_cut(part) if len(part.items) > 3 else (None, 0)
                if sides is not None and fitness > 0 and fitness >= self.min_fitness:
                    pending += part.halves(sides)
                else:
                    done.append(part)
                advance()
        return done

    def to_count(self, parts: list[Part], n_splits: int, n_solid: int, solid: float) -> list[Part]:
        """Split ``n_splits`` times, and on while fewer than ``n_solid`` parts weigh ``solid``.

        The heaviest part with fit halves goes first. Only the first ``n_splits`` may be unfit.
        """
        ticket = count()
        untried = sorted((-part.weight, next(ticket), part) for part in parts)
        unfit: list[tuple[float, int, Part, Bools]] = []
        singles = []
        n_solid -= sum(part.weight >= solid for part in parts)
        with progress_bar("Cutting", None) as advance:
            while n_splits > 0 or (n_solid > 0 and untried and -untried[0][0] >= 2 * solid):
                advance()
                if not untried:
                    _, _, part, sides = heapq.heappop(unfit)
                elif len((part := heapq.heappop(untried)[2]).items) == 1:
                    singles.append(part)
                    continue
                else:
                    sides, fitness = self.natural_cut(part)
                    if fitness < self.min_fitness:
                        promise = fitness + 1e-9 * part.weight  # ties go to the heavier part
                        heapq.heappush(unfit, (-promise, next(ticket), part, sides))
                        continue
                n_splits, n_solid = n_splits - 1, n_solid + (part.weight >= solid)
                for half in part.halves(sides):
                    heapq.heappush(untried, (-half.weight, next(ticket), half))
                    n_solid -= half.weight >= solid
        return [entry[2] for entry in untried] + [entry[2] for entry in unfit] + singles


def _components(hypergraph: Hypergraph, item_weights: Floats) -> list[Part]:
    """Return the connected parts, without the items that are in no hyperedge."""
    is_held = np.bincount(hypergraph.hyperedges.rows, minlength=hypergraph.n_items) > 0
    labels = component_labels(hypergraph.adjacency)[hypergraph.item_nodes]
    components = Members.from_labels(np.where(is_held, labels, NOISE), hypergraph.n_nodes)
    whole = Part.whole(hypergraph, item_weights)
    return [whole.subset(components[label]) for label in np.flatnonzero(components.sizes).tolist()]


def _natural_labels(hypergraph: Hypergraph, n_clusters: int, cutter: _Cutter) -> Ints:
    # By items alone, a group of rare ones would take a place and then win next to no baskets.
    sales = hypergraph.members.sizes[hypergraph.item_nodes].clip(min=1)
    parts = _components(hypergraph, hypergraph.item_weights * np.sqrt(sales))
    n_held = sum(len(part.items) for part in parts)
    if n_clusters > n_held:
        warn_caller(
            f"The hyperedges hold only {counted(n_held, 'item')}, so each group "
            "is a single item. Lower n_clusters or min_support.",
            DegenerateClusteringWarning,
        )
        labels = _labels_of(parts, hypergraph)
        places = inverse_of(np.lexsort((-sales, labels == NOISE)))
        return np.where(places < n_clusters, places, NOISE)
    even = sum(part.weight for part in parts) / n_clusters
    n_major = sum(part.weight >= MINOR_SHARE * even for part in parts)
    n_splits = min(n_clusters - n_major, n_held - len(parts))
    # Scraps should not take the places of a large part's groups, where sales can place them.
    source = hypergraph.source
    n_solid = n_clusters if source is not None and len(parts) > 1 else 0
    parts = cutter.to_count(parts, n_splits, n_solid, SOLID_SHARE * even)
    parts.sort(key=lambda part: (-part.weight, part.items[0]))
    labels = _labels_of(parts, hypergraph)
    if len(parts) == n_clusters:
        return labels
    if source is not None:
        joined = join_by_sales(source.data, labels, n_clusters)
    else:
        weights = np.array([part.weight for part in parts])
        joined = np.append(np.arange(n_clusters), pack(weights[n_clusters:], weights[:n_clusters]))
    return np.append(joined, NOISE)[labels]


def _balanced_labels(
    hypergraph: Hypergraph, n_clusters: int, imbalance: float, cutter: _Cutter
) -> Ints:
    weights = hypergraph.item_weights
    whole = Part.whole(hypergraph, weights)
    even = whole.weight / n_clusters
    heaviest = min((1 + imbalance) * even * (1 + 1e-12), whole.weight)
    is_whole = bool((weights == np.rint(weights)).all())
    if is_whole:
        heaviest = max(math.floor(heaviest), math.ceil(even))

    def halve(part: Part, _: Floats, count: int, slack: float) -> Bools:
        shares = np.array([count - count // 2, count // 2])
        targets = part.pins.item_weights.sum() * shares / count
        limits = np.maximum(targets * slack, np.ceil(targets) if is_whole else targets)
        limits = np.minimum(limits, targets.sum() - shares[::-1] * weights.min())
        return cutter.bisect(part, *limits * (1 + 1e-12))

    labels = repeated_bisection([(whole, whole.items, n_clusters)], weights, heaviest, halve)
    if (reached := np.bincount(labels, weights).max()) > heaviest * (1 + 1e-9):
        warn_caller(
            f"The weights of the items allowed no cut with imbalance={imbalance:g}; the heaviest "
            f"group is {reached / even - 1:.1%} over the mean. Raise imbalance."
        )
    return labels


def _labels_of(parts: list[Part], hypergraph: Hypergraph) -> Ints:
    labels = np.full(hypergraph.n_items, NOISE)
    for label, part in enumerate(parts):
        labels[part.items] = label
    return labels
