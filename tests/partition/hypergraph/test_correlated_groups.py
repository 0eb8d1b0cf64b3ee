import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.partition.hypergraph import correlated_groups as joining


@pytest.mark.parametrize("most_compared", [1024, 20])
def test_fragments_join_the_group_that_they_sell_with(most_compared, monkeypatch):
    monkeypatch.setattr(joining, "MOST_COMPARED", most_compared)
    lists, _, groups = gcl.datasets.make_baskets(2000, 40, n_clusters=4)
    baskets = gcl.as_baskets(lists)
    joined = joining.join_by_sales(baskets.data, np.arange(40), 4)
    assert adjusted_rand_score([groups[name] for name in baskets.item_names], joined) == 1
