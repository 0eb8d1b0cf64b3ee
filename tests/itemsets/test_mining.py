import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import graphclust as gcl
from benchmarks import basket_data

with warnings.catch_warnings():
    from mlxtend import frequent_patterns

MINERS = ["graphclust", "apriori", "fpgrowth", "hmine"]
ONE_HOT = pd.DataFrame(np.random.default_rng(0).random((120, 8)) < 0.5, columns=list("abcdefgh"))
ONE_HOT["h"] |= ONE_HOT["a"]


def by_mlxtend(one_hot, count, miner="apriori"):
    n = len(one_hot)
    frame = getattr(frequent_patterns, miner)(one_hot, (count - 0.5) / n, use_colnames=True)
    return dict(zip(frame.itemsets, np.rint(frame.support * n), strict=True))


@pytest.mark.parametrize("count", [1, 7, 30, 120])
def test_sets_and_counts_equal_mlxtends(count):
    assert dict(gcl.frequent_itemsets(ONE_HOT, min_support=count)) == by_mlxtend(ONE_HOT, count)


def test_groceries_equal_mlxtends(data_dir):
    baskets = gcl.as_baskets(basket_data.groceries()[:3000])
    one_hot = pd.DataFrame(baskets.data.toarray() > 0, columns=baskets.item_names)
    assert dict(gcl.frequent_itemsets(baskets, min_support=30)) == by_mlxtend(one_hot, 30)


@pytest.mark.parametrize("miner", MINERS)
@pytest.mark.parametrize("support", [0.07, np.float32(0.07), 7])
def test_a_set_exactly_at_the_threshold_is_frequent(miner, support):
    baskets = 7 * [["a", "b"]] + 6 * [["c"]] + 87 * [[]]
    found = gcl.frequent_itemsets(baskets, min_support=support, miner=miner)
    assert dict(found) == dict.fromkeys(map(frozenset, ["a", "b", "ab"]), 7)


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("max_size", [None, 2])
def test_every_miner_finds_the_same_sets(kind, max_size):
    options = {"min_support": 14, "kind": kind, "max_size": max_size}
    ours = dict(gcl.frequent_itemsets(ONE_HOT, **options))
    for miner in MINERS[1:] + ["fpmax"] * (kind == "maximal" and max_size is None):
        assert dict(gcl.frequent_itemsets(ONE_HOT, miner=miner, **options)) == ours


def test_two_equal_baskets_give_one_closed_set_or_a_budget_error():
    baskets = 2 * [range(40)]
    for kind in ("closed", "maximal"):
        found = gcl.frequent_itemsets(baskets, min_support=2, kind=kind)
        assert list(found) == [(frozenset(range(40)), 2)]
    for miner in ("graphclust", "fpgrowth"):
        with pytest.raises(gcl.ItemsetBudgetError, match="max_itemsets"):
            gcl.frequent_itemsets(baskets, min_support=2, miner=miner)


def test_one_is_a_count_and_one_point_zero_a_share():
    baskets = [["a", "b"], ["a"]]
    assert len(gcl.frequent_itemsets(baskets, min_support=1)) == 3
    assert len(gcl.frequent_itemsets(baskets, min_support=1.0)) == 1


def test_the_frame_feeds_mlxtends_rules():
    found = gcl.frequent_itemsets([["<a>", "b"], ["<a>", "b"], ["b"]], min_support=2)
    frame = pickle.loads(pickle.dumps(found)).to_frame()
    assert frame["count"].tolist() == [3, 2, 2]
    rules = frequent_patterns.association_rules(frame, min_threshold=0)
    assert sorted(rules.confidence) == pytest.approx([2 / 3, 1])
    assert "&lt;a&gt;, b" in found._repr_html_()


@pytest.mark.parametrize(
    "options",
    [
        *({"min_support": value} for value in (0, 1.5, True, np.nan, "1")),
        {"max_size": 0},
        {"kind": "open"},
        {"miner": "fpmax"},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gcl.frequent_itemsets(ONE_HOT, **options)


def test_dense_data_is_refused_before_any_set_is_listed(monkeypatch):
    X = np.random.default_rng(0).random((2000, 20)) < 0.6
    n_sets = len(gcl.frequent_itemsets(X, min_support=0.1))
    assert len(gcl.frequent_itemsets(X, min_support=0.1, max_itemsets=n_sets)) == n_sets
    monkeypatch.delattr("graphclust.itemsets.search.advance")
    with pytest.raises(gcl.ItemsetBudgetError, match="max_itemsets"):
        gcl.frequent_itemsets(X, min_support=0.1, max_itemsets=n_sets // 3)
