import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import graphclust as gcl
from graphclust.measures.folding import fold_block
from graphclust.measures.formulas import PoweredGapsFromBelow
from graphclust.measures.registry import ALIASES, MEASURES, get_measure

FOUR_POINTS = [[0, 2], [2, 0], [3, 1], [5, 1]]


def condensed(X, metric):
    graph = gcl.proximity_graph(X, metric=metric)
    return graph.weights[graph.once]


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("l1", [4, 4, 6, 2, 4, 2]),
        ("l2", [2.828, 3.162, 5.099, 1.414, 3.162, 2]),
        (gcl.Minkowski(np.inf), [2, 3, 5, 1, 3, 2]),
        ("mean_canberra", [1, 0.6667, 0.6667, 0.6, 0.7143, 0.125]),
        ("Bray-Curtis", [1, 0.6667, 0.75, 0.3333, 0.5, 0.2]),
    ],
)
def test_four_points(metric, expected):
    assert_allclose(condensed(FOUR_POINTS, metric), expected, atol=5e-4)


def test_matching_counts_shared_absences_and_jaccard_does_not():
    X = [[1, 0, 0, 0, 0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0, 1, 0, 0, 1]]
    assert_allclose(1 - condensed(X, "simple_matching"), 0.7)
    assert 1 - condensed(X, "jaccard") == 0


def test_three_sets():
    X = [np.isin(np.arange(7), items) for items in ([1, 2, 3], [3, 4, 5], [4, 5, 6])]
    assert_allclose(1 - condensed(X, "tanimoto"), [0.2, 0, 0.5])


def test_hamming_compares_categories():
    assert_allclose(condensed([["a", 1], ["a", 2], ["b", 3]], "hamming"), [0.5, 1, 1])


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("metric", "between_zeros"),
    {"cosine": 1, "correlation": 1, "jaccard": 0, "braycurtis": 0, "mean_canberra": 0}.items(),
)
def test_rows_of_zeros(metric, between_zeros, storage):
    X = storage([[0.0, 0, 0], [0, 0, 0], [1, 2, 4]])
    assert condensed(X, metric).tolist() == [between_zeros, 1, 1]
    assert gcl.knn_graph(X, 1, metric=metric).weights.tolist() == [between_zeros] * 2 + [1]


@pytest.mark.parametrize("metric", ["correlation", "abs_correlation"])
def test_a_constant_row_correlates_with_nothing(metric):
    X = [[0.1] * 7, [0.3] * 7, range(7), range(7)]
    assert condensed(X, metric).tolist() == [1, 1, 1, 1, 1, 0]
    assert gcl.mst_graph(X, metric=metric).weights.sum() == 2 * 2


@pytest.mark.parametrize("p", [0.1, 0.5, 1.5, 9.3])
def test_the_quick_power_is_a_close_bound_from_below(p):
    gaps = np.append(10.0 ** np.random.default_rng(0).uniform(-30, 30, 20_000), [0, 1, 2, 5e-324])
    bounds = fold_block(PoweredGapsFromBelow(p), np.zeros((1, 1)), gaps[:, None])[0]
    assert (bounds <= gaps**p).all()
    assert_allclose(bounds[:-1], gaps[:-1] ** p, rtol=0.003 * (p + 1))


def test_every_name_gives_a_measure_that_pickles():
    for name in (*MEASURES, *ALIASES, "l3"):
        measure = get_measure(name)
        assert measure.name == ALIASES.get(name, name)
        assert pickle.loads(pickle.dumps(measure)).means_same_as(measure)
    assert not get_measure("l3").means_same_as(get_measure("l4"))


@pytest.mark.parametrize(
    ("metric", "value", "message"),
    [
        ("braycurtis", -1, "-1 in row 1, column 0.* at least 0"),
        ("packed_jaccard", 256, "256 in row 1, column 0.* bytes"),
        ("l50", 1e9, "row 1, column 0.* overflow"),
    ],
)
def test_values_that_a_measure_cannot_take(metric, value, message):
    bad = [[1, 2], [value, 3]]
    with pytest.raises(ValueError, match=message):
        gcl.as_source(bad, metric=metric)
    with pytest.raises(ValueError, match=message):
        gcl.as_source(FOUR_POINTS, metric=metric).transform(bad)


@pytest.mark.parametrize("p", [0, -1, np.nan, "3"])
def test_bad_exponents(p):
    with pytest.raises(ValueError, match="Minkowski's p"):
        gcl.Minkowski(p)


@pytest.mark.parametrize("result", [np.nan, -1, None, np.ones(2)])
def test_a_function_must_return_a_distance(result):
    with pytest.raises(ValueError, match="one finite number"):
        gcl.knn_graph(FOUR_POINTS, 1, metric=lambda x, y: result)
