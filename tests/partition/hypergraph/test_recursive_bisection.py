from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import graphclust as gcl
from graphclust import Hypergraph, cut_hypergraph
from graphclust.partition.hypergraph.bisection import Part
from graphclust.partition.hypergraph.fiduccia_mattheyses import refine
from graphclust.partition.hypergraph.multilevel import _coarsened

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


def random_hypergraph(rng, n_items, n_edges, largest=4):
    sizes = rng.integers(1, min(largest, n_items) + 1, n_edges)
    edges = [rng.choice(n_items, size, replace=False) for size in sizes]
    return Hypergraph.from_hyperedges(
        edges, rng.integers(5, size=n_edges), item_weights=[1] * n_items
    )


def planted(rng, sizes, n_bridges):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    edges = [rng.choice(np.flatnonzero(truth == group), 3) for group in np.repeat(truth, 8)]
    edges += [rng.choice(len(truth), 2) for _ in range(n_bridges)]
    return Hypergraph.from_hyperedges(edges), truth


def true_cut(hypergraph, labels):
    pairs = zip(hypergraph.hyperedges, hypergraph.hyperedge_weights, strict=True)
    return sum(weight for items, weight in pairs if len(set(labels[items])) > 1)


def test_small_cuts_equal_enumeration():
    rng = np.random.default_rng(0)
    for _ in range(10):
        hypergraph = random_hypergraph(rng, 8, 14)
        splits = [np.array(sides) for sides in product([0, 1], repeat=8) if 3 <= sum(sides) <= 5]
        result = cut_hypergraph(hypergraph, 2, imbalance=0.25)
        assert result.sizes.max() <= 5
        assert result.params["cut"] == min(true_cut(hypergraph, sides) for sides in splits)


def test_moves_report_the_true_cut():
    rng = np.random.default_rng(1)
    for _ in range(10):
        hypergraph = random_hypergraph(rng, 60, 120)
        pins = Part.whole(hypergraph, hypergraph.item_weights).pins
        sides = rng.permutation(np.arange(60, dtype=np.int8) % 2)
        start = true_cut(hypergraph, sides)
        excess, cut = refine(pins, sides, np.array([33.0, 33.0]))
        assert (excess, cut) == (0, true_cut(hypergraph, sides))
        assert cut < start


def test_a_cut_of_merged_items_weighs_what_it_weighs_among_the_items():
    rng = np.random.default_rng(1)
    for largest in (2, 4, 50):
        hypergraph = random_hypergraph(rng, 300, 400, largest)
        pins = Part.whole(hypergraph, hypergraph.item_weights).pins
        levels, coarse = _coarsened(pins, 30, 20, rng)
        sides = rng.integers(2, size=len(coarse.item_weights), dtype=np.int8)
        cut = refine(coarse, sides, np.array([170.0, 170.0]))[1]
        for _, groups in reversed(levels):
            sides = sides[groups]
        assert len(coarse.item_weights) < 60
        assert (cut, coarse.item_weights.sum()) == (true_cut(hypergraph, sides), 300)


@pytest.mark.parametrize("seed", range(3))
def test_a_grid_is_cut_across_its_short_side(seed):
    grid = np.arange(20 * 80).reshape(20, 80)
    squares = np.lib.stride_tricks.sliding_window_view(grid, (2, 2)).reshape(-1, 4)
    result = cut_hypergraph(
        Hypergraph.from_hyperedges(squares), 2, imbalance=0.02, random_state=seed
    )
    assert result.params["cut"] <= 20  # a straight cut takes 19


@pytest.mark.parametrize("imbalance", [None, 0, 0.1])
def test_asking_for_k_groups_gives_k(imbalance):
    rng = np.random.default_rng(2)
    for _ in range(25):
        n_items = int(rng.integers(2, 70))
        hypergraph = random_hypergraph(rng, n_items, rng.integers(1, 60), rng.choice([2, 4, 50]))
        n_held = len(set(hypergraph.hyperedges.rows))
        k = int(rng.integers(1, n_held + 1))
        result = cut_hypergraph(hypergraph, k, imbalance=imbalance)
        assert result.n_clusters == k
        assert result.params["cut"] == true_cut(hypergraph, result.labels)
        if imbalance is None:
            assert result.sizes.sum() == n_held
        else:
            assert result.sizes.sum() == n_items
            assert result.sizes.max() <= max((1 + imbalance) * n_items / k, -(-n_items // k))


@pytest.mark.parametrize("n_clusters", [None, 3])
@pytest.mark.parametrize("n_bridges", [0, 8])
def test_uneven_groups_are_found(n_clusters, n_bridges):
    hypergraph, truth = planted(np.random.default_rng(3), [90, 30, 10], n_bridges)
    assert_array_equal(cut_hypergraph(hypergraph, n_clusters).labels, truth)


def test_threads_change_nothing():
    hypergraph = planted(np.random.default_rng(4), [600, 600], 300)[0]
    one, two = (cut_hypergraph(hypergraph, 2, imbalance=0, n_jobs=n) for n in (1, 2))
    assert_array_equal(one.labels, two.labels)


def test_item_weights_set_the_balance_and_an_impossible_one_warns():
    chain = [[0, 1], [1, 2], [2, 3]]
    result = cut_hypergraph(
        Hypergraph.from_hyperedges(chain, item_weights=[3, 1, 1, 1]), 2, imbalance=0
    )
    assert_array_equal(result.labels, [1, 0, 0, 0])
    with pytest.warns(UserWarning, match="Raise imbalance"):
        cut_hypergraph(Hypergraph.from_hyperedges(chain, item_weights=[9, 1, 1, 1]), 2, imbalance=0)


def test_ibm01_is_cut_as_well_as_by_a_dedicated_tool(data_dir):
    hypergraph = gcl.read_hmetis(data_dir / "graphs" / "ibm01.hgr")
    results = [cut_hypergraph(hypergraph, 2, imbalance=0.02, random_state=s) for s in range(3)]
    assert max(result.sizes.max() for result in results) <= 0.51 * hypergraph.n_items
    assert np.median([true_cut(hypergraph, result.labels) for result in results]) <= 210


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 3}, "more than the 2 items"),
        ({"n_clusters": 3, "imbalance": 0}, "more than the 2 items"),
        ({"imbalance": 0.1}, "Pass n_clusters"),
        ({"min_fitness": 2}, "min_fitness"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cut_hypergraph(Hypergraph.from_hyperedges([[0, 1]]), **options)
