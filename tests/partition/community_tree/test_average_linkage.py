import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graphclust import Graph
from graphclust.partition.community_tree import average_linkage
from graphclust.partition.linkage.greedy import merge_greedily


@pytest.mark.parametrize("exponent", [None, 1.1, 1.7])
@pytest.mark.parametrize(("n_leaves", "n_links"), [(1, 1), (30, 20), (60, 400)])
def test_few_leaves_merge_as_many_would(n_leaves, n_links, exponent):
    rng = np.random.default_rng(0)
    ends = np.c_[rng.integers(n_leaves, size=(2, n_links)), [range(n_leaves)] * 2]
    graph = Graph.from_edges(n_leaves, *ends, rng.random(ends.shape[1]), kind="similarity")
    links = graph.without_parallel_edges().adjacency
    merges, heights = average_linkage.link_merges(links, links.strengths, exponent)
    rule = "goodness" if exponent else "average"
    expected, expected_heights = merge_greedily(
        links, links.strengths, rule, exponent=exponent or 2
    )
    assert_array_equal(merges, expected)
    assert_allclose(heights, expected_heights)
