import warnings
from collections import Counter
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import graphclust as gcl
from graphclust.builders.grid.boxes import node_boxes
from graphclust.builders.grid.cells import Grid
from graphclust.builders.subspace.cover import minimal_cover
from graphclust.builders.subspace.seeds import Seeds
from graphclust.builders.subspace.units import shortest_code_head
from graphclust.datasets import make_subspaces

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


@pytest.fixture(params=range(3))
def X(request):
    options = {"n_clusters": 2, "n_relevant": 3, "width": 0.2, "random_state": request.param}
    return make_subspaces(300, 5, **options)[0]


def bins_of(X, edges):
    return np.column_stack([np.digitize(x, e[1:-1]) for x, e in zip(X.T, edges, strict=True)])


def even_edges(X, bins):
    return np.linspace(X.min(axis=0), X.max(axis=0), bins + 1).T


def all_units(bins):
    """Count the rows of every occupied unit, a set of (column, bin) pairs."""
    return Counter(
        frozenset(unit)
        for row in bins.tolist()
        for size in range(1, len(row) + 1)
        for unit in combinations(enumerate(row), size)
    )


def units_of(graph):
    (features, boxes), edges = node_boxes(graph), graph.params["edges"]
    units = [
        frozenset(
            (f, edges[f].index(low)) for f, low in zip(features, lows, strict=True) if low == low
        )
        for lows in boxes[:, :, 0]
    ]
    return dict(zip(units, graph.node_attributes["count"], strict=True))


def maximal(units):
    return {u: n for u, n in units.items() if len(u) > 1 and not any(u < other for other in units)}


def test_units_members_and_links_equal_brute_force(X):
    bins = bins_of(X, even_edges(X, 5))
    graph = gcl.subspace_graph(X, 5, density=0.05, output="all")
    found = units_of(graph)
    assert found == {unit: n for unit, n in all_units(bins).items() if n > 15}

    units = [dict(unit) for unit in found]
    for unit, rows in zip(units, graph.members, strict=True):
        inside = (bins[:, list(unit)] == list(unit.values())).all(axis=1)
        assert rows.tolist() == np.flatnonzero(inside).tolist()
    touch = [
        [a.keys() == b.keys() and sum(abs(a[f] - b[f]) for f in a) == 1 for b in units]
        for a in units
    ]
    assert (graph.to_scipy().toarray() == touch).all()


def test_units_equal_mlxtend(X):
    with warnings.catch_warnings():
        from mlxtend.frequent_patterns import apriori

    bins, items = bins_of(X, even_edges(X, 6)), list(product(range(5), range(6)))
    table = pd.DataFrame(np.column_stack([bins[:, f] == b for f, b in items]))
    mined = apriori(table, min_support=12.5 / 300)
    expected = {frozenset(items[i] for i in s): round(300 * p) for p, s in mined.to_numpy()}
    assert units_of(gcl.subspace_graph(X, 6, density=0.04, output="all")) == expected


def test_adaptive_units_exceed_the_threshold_of_each_bin(X):
    graph = gcl.subspace_graph(X, "adaptive", alpha=0.7, output="all")
    edges = [np.array(edges) for edges in graph.params["edges"]]
    least = [(0.7 * 300 * np.diff(e) / np.ptp(e)).round(6) for e in edges]
    counts = all_units(bins_of(X, edges))
    expected = {u: n for u, n in counts.items() if all(n > least[f][b] for f, b in u)}
    assert units_of(graph) == expected
    assert max(map(len, expected)) >= 3


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("options", [{"density": 0.03}, {"bins": "adaptive", "alpha": 0.7}])
def test_maximal_units_are_no_projection_of_another(X, options, prune):
    everything = units_of(gcl.subspace_graph(X, output="all", prune=prune, **options))
    found = units_of(gcl.subspace_graph(X, output="maximal", prune=prune, **options))
    assert found == maximal(everything)


def test_pruning_drops_whole_subspaces_and_all_above_them(X):
    full, kept = (units_of(gcl.subspace_graph(X, output="all", prune=p)) for p in (False, True))
    subspaces = {frozenset(dict(unit)) for unit in kept}
    assert len(kept) < len(full)
    assert kept == {u: n for u, n in full.items() if frozenset(dict(u)) in subspaces}
    assert all(unit - {item} in kept for unit in kept for item in unit if len(unit) > 1)


def test_description_length_cuts_at_the_drop_in_coverage():
    assert shortest_code_head(np.array([9, 500, 11, 502, 10.0])).tolist() == [0, 1, 0, 1, 0]
    assert shortest_code_head(np.array([100, 101, 100.0])).all()


def test_a_unit_at_the_threshold_is_not_dense():
    X = np.repeat([0.0, 1.0], [29, 71])[:, None]  # 0.29 * 100 is under 29 in floating point
    assert gcl.subspace_graph(X, 2, density=0.29, output="all").n_nodes == 1
    assert gcl.subspace_graph(X, 2, density=0.28, output="all").n_nodes == 2


def test_adaptive_bins_follow_the_histogram():
    rng = np.random.default_rng(0)
    X = rng.random((1000, 2))
    X[:400, 0] = rng.uniform(0.3, 0.4, 400)
    peaked, even = gcl.subspace_graph(X, "adaptive", output="all").params["edges"]
    assert peaked == pytest.approx([0, 0.3, 0.4, 1], abs=0.011)
    assert even == pytest.approx(np.linspace(0, 1, 6), abs=0.011)


def test_seeds_are_the_dense_pairs_above_independence(X):
    grid = Grid.between(X.min(axis=0), X.max(axis=0), 5)
    counts = all_units(bins_of(X, grid.edges))
    expected = {
        unit
        for unit, n in counts.items()
        if len(unit) == 2
        and n >= 20
        and n > np.prod([max(60, counts[frozenset([item])]) for item in unit]) / 300
    }
    seeds = iter(Seeds(grid, X, 20, 0.0, prune=False).pop, None)
    found = [frozenset((f, list(grid.edges[f]).index(low)) for f, low, _ in s) for s in seeds]
    assert set(found) == expected


@pytest.mark.parametrize("seed", range(8))
def test_the_cover_is_exact_and_irredundant(seed):
    image, _ = ndimage.label(np.random.default_rng(seed).random((5, 5, 4)) < 0.7)
    shape = image == np.bincount(image[image > 0]).argmax()
    cells = np.argwhere(shape).astype(float)
    boxes = minimal_cover(np.stack([cells, cells + 1], axis=2)).astype(int)
    regions = [tuple(slice(*side) for side in box) for box in boxes]
    covers = np.zeros(shape.shape, dtype=int)
    for region in regions:
        covers[region] += 1
    assert ((covers > 0) == shape).all()
    assert all(covers[region].min() == 1 for region in regions)


@pytest.mark.parametrize(("bins", "advice"), [(10, "Raise density"), ("adaptive", "Raise alpha")])
def test_an_exploding_search_is_refused(bins, advice):
    X, _ = make_subspaces(500, 40, n_clusters=1, n_relevant=40, width=0.01, noise=0.5)
    with pytest.raises(gcl.ItemsetBudgetError, match=advice):
        gcl.subspace_graph(X, bins, output="all")


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match="Keep fewer columns"):
        gcl.subspace_graph(np.eye(3, 50_000))


@pytest.mark.parametrize(
    "options",
    [
        {"bins": 1},
        {"bins": "auto"},
        {"bins": 10**6},
        {"density": 0},
        {"density": 20},
        {"density": 0.1, "bins": "adaptive"},
        {"alpha": 0},
        {"beta": 2},
        {"output": "raw"},
        {"max_units": 0},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gcl.subspace_graph(np.eye(3), **options)
