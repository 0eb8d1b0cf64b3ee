import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import graphclust as gcl

with warnings.catch_warnings():
    from mlxtend.frequent_patterns import apriori, association_rules

ONE_HOT = pd.DataFrame(np.random.default_rng(0).random((90, 7)) < 0.5, columns=list("abcdefg"))


def weights_of(hypergraph):
    sets = [frozenset(hypergraph.item_names[items].tolist()) for items in hypergraph.hyperedges]
    return dict(zip(sets, hypergraph.hyperedge_weights, strict=True))


def test_weights_are_the_mean_confidence_of_mlxtends_rules():
    frame = apriori(ONE_HOT, 7.5 / 90, use_colnames=True, max_len=4)
    rules = association_rules(frame, min_threshold=0)
    rules = rules[rules.consequents.map(len) == 1]
    whole = [left | right for left, right in zip(rules.antecedents, rules.consequents, strict=True)]
    expected = rules.confidence.groupby(pd.Series(whole, rules.index), sort=False).mean().to_dict()
    for hypergraph in (
        gcl.itemset_hypergraph(ONE_HOT, min_support=8),
        gcl.itemset_hypergraph(ONE_HOT, min_support=8, miner="fpgrowth"),
        gcl.itemset_hypergraph(gcl.frequent_itemsets(ONE_HOT, min_support=8, max_size=4)),
        gcl.itemset_hypergraph(frame),
    ):
        assert weights_of(hypergraph) == pytest.approx(expected)


def test_partners_have_true_weights_and_reach_rare_items():
    baskets = gcl.datasets.make_baskets(4000, 120, skew=1.2)[0] + 5 * [["caviar", "blinis"]]
    weights = weights_of(gcl.itemset_hypergraph(baskets))
    every = weights_of(gcl.itemset_hypergraph(baskets, min_support=5, max_size=3))
    assert weights == pytest.approx({items: every[items] for items in weights})
    assert set(map(len, weights)) == {2, 3}
    rare = frozenset(["caviar", "blinis"])
    assert rare in weights
    assert rare not in weights_of(gcl.itemset_hypergraph(baskets, selection="global"))


def test_an_item_stands_for_the_baskets_that_hold_it():
    hypergraph = gcl.itemset_hypergraph(ONE_HOT)
    for node, name in zip(hypergraph.item_nodes, hypergraph.item_names, strict=True):
        assert_array_equal(hypergraph.members[node], np.flatnonzero(ONE_HOT[name]))


def test_the_budget_shortens_default_sets_and_refuses_chosen_ones():
    baskets = 2 * [range(40)]
    assert gcl.itemset_hypergraph(baskets, max_hyperedges=1000).n_hyperedges == 40 * 39 // 2
    with pytest.raises(gcl.ItemsetBudgetError, match="max_hyperedges"):
        gcl.itemset_hypergraph(baskets, min_support=2, max_hyperedges=1000)


def test_sets_without_their_subsets_are_refused():
    with pytest.raises(ValueError, match="Pass all frequent sets"):
        gcl.itemset_hypergraph(gcl.frequent_itemsets(ONE_HOT, min_support=8, kind="maximal"))


def test_graphml_keeps_the_hypergraph_and_other_tools_see_it_as_bipartite(tmp_path):
    hypergraph = gcl.itemset_hypergraph(ONE_HOT.rename(columns={"a": "<a> & b"}), min_support=15)
    gcl.write_graphml(hypergraph, tmp_path / "sets.graphml")
    restored = gcl.read_graphml(tmp_path / "sets.graphml")
    assert weights_of(restored) == weights_of(hypergraph)
    before, after = gcl.cut_hypergraph(hypergraph, 2), gcl.cut_hypergraph(restored, 2)
    assert_array_equal(before.labels, after.labels)
    other = nx.read_graphml(tmp_path / "sets.graphml")
    assert nx.is_bipartite(other)
    assert other.number_of_edges() == hypergraph.hyperedges.sizes.sum()


def test_graphml_with_hyperedge_elements_can_be_cut(data_dir):
    hypergraph = gcl.read_graphml(data_dir / "graphs" / "primer-hyper.graphml")
    assert (hypergraph.n_items, hypergraph.n_hyperedges) == (7, 4)
    assert gcl.cut_hypergraph(hypergraph, 2).n_clusters == 2
