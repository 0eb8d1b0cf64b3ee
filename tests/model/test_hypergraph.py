import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from graphclust.model import Clustering
from graphclust.model.hypergraph import Hypergraph


def test_incidence_form_joins_each_hyperedge_to_its_items():
    hypergraph = Hypergraph.from_hyperedges([[2, 0, 2], [1, 2, 4], []], [0.5, 2, 0])
    assert (hypergraph.n_items, hypergraph.n_hyperedges, hypergraph.n_edges) == (5, 3, 5)
    assert [items.tolist() for items in hypergraph.hyperedges] == [[0, 2], [1, 2, 4], []]
    assert_array_equal(hypergraph.hyperedge_weights, [0.5, 2, 0])
    assert_array_equal(hypergraph.to_scipy().toarray()[6], [0, 2, 2, 0, 2, 0, 0, 0])


def test_without_a_source_the_rows_are_the_items():
    hypergraph = Hypergraph.from_hyperedges([["a", "b"]], item_names=["b", "c", "a"])
    assert_array_equal(Clustering(hypergraph, [0, 1, 0, 0]).labels, [0, 1, 0])
    assert hypergraph.item_names.tolist() == ["b", "c", "a"]


def test_nodes_may_come_in_any_order():
    flags = {"is_hyperedge": [False, True, False, False]}
    graph = Hypergraph.from_edges(4, [1, 3], [0, 1], kind="similarity", node_attributes=flags)
    assert_array_equal(graph.hyperedges[0], [0, 2])
    assert_array_equal(graph.item_weights, np.ones(3))


def test_it_survives_pickling_and_copies():
    hypergraph = Hypergraph.from_hyperedges([[0, 1]], item_weights=[1, 2, 3])
    copy = pickle.loads(pickle.dumps(hypergraph.with_params(note=1)))
    assert repr(copy) == "Hypergraph(3 items, 1 hyperedge)"
    assert_array_equal(copy.item_weights, [1, 2, 3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [-1]}, "not negative"),
        ({"weights": [1, 2]}, "needs 1 values"),
        ({"item_names": ["a"]}, "'b', which item_names lacks"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        Hypergraph.from_hyperedges([["a", "b"]], **options)


def test_an_edge_between_items_is_refused():
    flags = {"is_hyperedge": [False, False]}
    graph = Hypergraph.from_edges(2, [0], [1], kind="similarity", node_attributes=flags)
    with pytest.raises(ValueError, match="join an item and a hyperedge"):
        _ = graph.hyperedges
