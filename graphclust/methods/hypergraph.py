"""Groups of items that sell together, and the group of each basket."""

from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from graphclust.builders.hypergraph.itemset import Selection, itemset_hypergraph
from graphclust.itemsets.mining import Miner
from graphclust.methods.base import PredictingEstimator
from graphclust.model import Clustering
from graphclust.model.hypergraph import Hypergraph
from graphclust.partition.hypergraph.recursive_bisection import cut_hypergraph
from graphclust.runtime import Seed, check_number

if TYPE_CHECKING:
    import pandas as pd


class HypergraphClustering(PredictingEstimator):
    """Cluster items by cutting the hypergraph of their frequent sets, then place each basket.

    This is the method of Han, Karypis, Kumar and Mobasher (1997). The graph is
    `itemset_hypergraph` and the cut is `cut_hypergraph`. Weakly connected items are then left out,
    and each basket joins the group of which it holds the largest share. The time is linear in the
    baskets. Unlike the paper, it chooses hyperedges per item for long-tailed data, and judges
    connectivity against the group's mean.

    ``fit`` takes whatever `itemset_hypergraph` takes, or a `Hypergraph`.

    Parameters
    ----------
    n_clusters : int, optional
        The exact number of groups. By default splitting goes on while it gives fit halves, and
        groups are left out if their fitness is below 0.1 or if independent items could have formed
        them. With under 20 baskets, chance is not tested.
    selection, min_support, max_size, n_partners, max_hyperedges, miner
        See `itemset_hypergraph`.
    imbalance, min_fitness, random_state
        See `cut_hypergraph`.
    min_connectivity : float, default=0.25
        An item stays if it is in this share of as many of its group's hyperedges as the mean item.
    n_jobs, progress : optional
        See `set_config`.

    Attributes
    ----------
    labels_ : ndarray of int
        The group of each basket; -1 if it holds no grouped item. For a hypergraph or a frame of
        itemsets that comes without baskets, the group of each item.
    item_labels_, item_names_ : ndarray
        The group of each item, or -1, and its name.
    graph_ : Hypergraph
    clustering_ : Clustering
        Each cluster has a ``name``, its ``items`` by falling sales, their ``connectivity`` and
        its ``fitness``. Its ``joint_count`` is the number of baskets with at least two of its
        items. Its ``lift`` is how often pairs of its items share a basket, divided by how often
        they would if they were independent.

    Examples
    --------
    >>> baskets = 3 * [["tea", "milk"]] + 2 * [["nails", "glue"]]
    >>> model = HypergraphClustering().fit(baskets)
    >>> [cluster.name for cluster in model.clustering_.clusters]
    ['milk + tea', 'glue + nails']
    >>> model.predict([["glue", "paint"], ["paint"]])
    array([ 1, -1])
    """

    _finer = "Lower min_fitness, or pass n_clusters"
    _fuller = (
        "Few items sell together more often than by chance. Lower min_support, or raise n_partners"
    )

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        selection: Selection | None = None,
        min_support: float | None = None,
        max_size: int = 4,
        n_partners: int = 5,
        max_hyperedges: int = 1_000_000,
        miner: Miner = "graphclust",
        imbalance: float | None = None,
        min_fitness: float = 0.5,
        min_connectivity: float = 0.25,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.selection = selection
        self.min_support = min_support
        self.max_size = max_size
        self.n_partners = n_partners
        self.max_hyperedges = max_hyperedges
        self.miner = miner
        self.imbalance = imbalance
        self.min_fitness = min_fitness
        self.min_connectivity = min_connectivity
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        min_connectivity = check_number(self.min_connectivity, "min_connectivity", maximum=1)
        if not isinstance(X, Hypergraph):
            X = itemset_hypergraph(
                X,
                selection=self.selection,
                min_support=self.min_support,
                max_size=self.max_size,
                n_partners=self.n_partners,
                max_hyperedges=self.max_hyperedges,
                miner=self.miner,
            )
        cut = cut_hypergraph(
            X,
            self.n_clusters,
            imbalance=self.imbalance,
            min_fitness=self.min_fitness,
            min_connectivity=min_connectivity,
            random_state=self.random_state,
        )
        return cut.with_params(method=type(self).__name__)

    def _adopt(self, clustering: Clustering) -> Self:
        hypergraph = cast(Hypergraph, clustering.graph)
        self.item_labels_ = clustering.node_labels[hypergraph.item_nodes]
        self.item_names_ = hypergraph.item_names
        return super()._adopt(clustering)

    def summary(self) -> "pd.DataFrame":
        """Return how many items each stage left out, and how many remained after it.

        A group is unfit if its fitness is low or it does not beat chance.
        The groups themselves are in ``clustering_.summary()``.
        """
        import pandas as pd

        check_is_fitted(self)
        params = self.clustering_.params
        left_out = {
            "all items": 0,
            "in no hyperedge": params["items_in_no_hyperedge"],
            "in an unfit group": params["items_in_unfit_groups"],
            "weakly connected": params["items_weakly_connected"],
        }
        counts = np.array(list(left_out.values()))
        remaining = len(self.item_labels_) - np.cumsum(counts)
        return pd.DataFrame(
            {"left_out": counts, "remaining": remaining, "share": remaining / remaining[0]},
            index=pd.Index(list(left_out), name="stage"),
        )
