import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graphclust.model import Graph
from graphclust.partition.linkage import greedy as merging
from graphclust.partition.linkage.greedy import merge_greedily


def merge_by_definition(weights, sizes, rule, exponent):
    clusters = {node: [node] for node in range(len(sizes))}
    merges, scores = [], []
    while True:
        candidates = []
        for (i, left), (j, right) in itertools.combinations(clusters.items(), 2):
            links = weights[np.ix_(left, right)]
            links, a, b = links[links > 0], sizes[left].sum(), sizes[right].sum()
            if len(links) >= (len(left) * len(right) if rule == "complete" else 1):
                score = {
                    "average": links.sum() / (a * b),
                    "goodness": links.sum() / ((a + b) ** exponent - a**exponent - b**exponent),
                    "complete": links.min(),
                }[rule]
                candidates.append((score, i, j))
        if not candidates:
            return np.reshape(merges, (-1, 2)), scores
        score, i, j = max(candidates)
        clusters[len(sizes) + len(merges)] = clusters.pop(i) + clusters.pop(j)
        merges.append((i, j))
        scores.append(score)


@pytest.mark.parametrize(
    ("rule", "exponent"),
    [("average", 2), ("complete", 2), ("goodness", 1.3), ("goodness", 2.8)],
)
@pytest.mark.parametrize("density", [0.04, 0.2, 1])
def test_merges_follow_the_definition(rule, exponent, density):
    rng = np.random.default_rng(0)
    for n in (1, 2, 13, 30):
        weights = np.triu(rng.random((n, n)) * (rng.random((n, n)) < density), 1)
        weights, sizes = weights + weights.T, rng.uniform(0.5, 4, n)
        adjacency = Graph.from_scipy(weights, kind="similarity").adjacency
        merges, scores = merge_greedily(adjacency, sizes, rule, exponent=exponent)
        expected_merges, expected_scores = merge_by_definition(weights, sizes, rule, exponent)
        assert_array_equal(np.sort(merges, axis=1), expected_merges)
        assert_allclose(scores, expected_scores)


def test_zero_weights_and_sizes_still_merge():
    graph = Graph.from_edges(4, [0, 1, 2, 3], [1, 2, 3, 3], [0, 0, 2, 9], kind="similarity")
    merges, scores = merge_greedily(graph.adjacency, np.array([0, 0, 2, 2]))
    assert sorted(merges[0]) == [2, 3]
    assert_array_equal(scores, [0.5, 0, 0])


@pytest.mark.parametrize("n_hubs", [1, 3])
def test_hubs_take_a_number_of_steps_linear_in_the_edges(monkeypatch, n_hubs):
    n = 50_000
    leaves = np.tile(np.arange(n_hubs, n), n_hubs)
    weights = np.random.default_rng(0).uniform(1, 2, len(leaves))
    hubs = np.repeat(np.arange(n_hubs), n - n_hubs)
    graph = Graph.from_edges(n, hubs, leaves, weights, kind="similarity")
    calls, advance = [], merging._advance
    monkeypatch.setattr(merging, "_advance", lambda *state: calls.append(1) or advance(*state))
    assert len(merge_greedily(graph.adjacency, np.ones(n))[0]) == n - 1
    assert (len(calls) - 1) * merging.STEPS_PER_CALL < 20 * graph.n_edges
