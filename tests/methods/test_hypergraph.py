import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import hypergeom
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import graphclust as gcl
from benchmarks import basket_data
from benchmarks.basket_data import purity
from graphclust import HypergraphClustering
from graphclust.datasets import make_baskets
from graphclust.itemsets.significance import pair_evidence

pytestmark = pytest.mark.filterwarnings("error::graphclust.DegenerateClusteringWarning")

BASKETS, TRUTH, ITEM_TRUTH = make_baskets()


@pytest.mark.parametrize(
    ("n_baskets", "n_items", "n_groups"), [(2000, 100, 10), (500, 20, 4), (20_000, 100, 2)]
)
@pytest.mark.parametrize("is_told", [False, True])
def test_planted_groups_are_found(n_baskets, n_items, n_groups, is_told):
    baskets, truth, item_truth = make_baskets(n_baskets, n_items, n_clusters=n_groups)
    model = HypergraphClustering(n_groups if is_told else None).fit(baskets)
    assert adjusted_rand_score([item_truth[n] for n in model.item_names_], model.item_labels_) > 0.9
    assert adjusted_rand_score(truth, model.labels_) > 0.85


@pytest.mark.parametrize("n_clusters", [1, 3, 17, 60])
def test_asking_for_k_groups_gives_k(n_clusters):
    model = HypergraphClustering(n_clusters).fit(BASKETS)
    assert set(model.item_labels_) - {-1} == set(range(n_clusters))


def test_a_basket_joins_the_group_of_which_it_holds_the_largest_share():
    model = HypergraphClustering().fit(BASKETS)
    groups = [set(cluster.items) for cluster in model.clustering_.clusters]
    for basket, label in zip(BASKETS, model.labels_, strict=True):
        shares = [len(group.intersection(basket)) / len(group) for group in groups]
        assert max(shares) == (0 if label < 0 else shares[label])
    assert_array_equal(model.predict(BASKETS), model.labels_)
    assert_array_equal(model.predict([[], ["unseen"], [f" {min(groups[3])} "]]), [-1, -1, 3])


@pytest.mark.parametrize("n_clusters", [None, 4])
def test_row_order_threads_and_input_form_change_nothing(n_clusters):
    expected = HypergraphClustering(n_clusters).fit(BASKETS).labels_
    order = np.random.default_rng(0).permutation(len(BASKETS))
    shuffled = [BASKETS[row][::-1] for row in order]
    long = pd.Series(shuffled).explode().rename_axis("order").reset_index(name="product")
    for form in (shuffled, long, gcl.as_baskets(shuffled).data):
        labels = HypergraphClustering(n_clusters, n_jobs=1).fit_predict(form)
        assert adjusted_rand_score(expected[order], labels) == 1


def test_the_filter_fitness_and_summary_on_a_worked_example():
    core = [[a, b] for a in "abcdef" for b in "abcdef" if a < b]
    hypergraph = gcl.Hypergraph.from_hyperedges(
        [*core, ["a", "w"], ["x", "y"]], item_names=list("abcdefwxyz")
    )
    model = HypergraphClustering().fit(hypergraph)
    assert_array_equal(model.item_labels_, [0, 0, 0, 0, 0, 0, -1, 1, 1, -1])
    assert model.summary()["left_out"].tolist() == [0, 1, 0, 1]
    first = model.clustering_.clusters[0]
    assert (first.fitness, first.connectivity.tolist()) == (15 / 16, 6 * [5 / 15])
    assert_array_equal(model.predict([["x"], ["w"]]), [1, -1])


def test_one_hot_answers_are_baskets():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    answers = np.where(rng.random((200, 10)) < 0.1, 1 - truth[:, None], truth[:, None])
    pipeline = make_pipeline(OneHotEncoder(), HypergraphClustering(2)).fit(answers)
    assert adjusted_rand_score(truth, pipeline.predict(answers)) > 0.95


def test_the_result_survives_graphml(tmp_path):
    result = HypergraphClustering().fit(BASKETS).clustering_
    gcl.write_graphml(result, tmp_path / "groups.graphml")
    restored = gcl.read_graphml(tmp_path / "groups.graphml")
    assert_array_equal(restored.labels, result.labels)
    assert restored.summary()["name"].tolist() == result.summary()["name"].tolist()


def test_baskets_that_share_nothing_warn():
    with pytest.warns(gcl.DegenerateClusteringWarning, match="min_support"):
        model = HypergraphClustering().fit([["a", "b"], ["c"], ["d", "e"]])
    assert_array_equal(model.predict([["a"]]), [-1])


def test_best_sellers_make_up_the_number_where_hyperedges_hold_too_few_items():
    with pytest.warns(gcl.DegenerateClusteringWarning, match="only 2 items"):
        model = HypergraphClustering(3).fit(3 * [["a", "b"]] + [["c"], ["d"], ["d"]])
    assert sorted(cluster.name for cluster in model.clustering_.clusters) == ["a", "b", "d"]


def test_groceries(data_dir):
    model = HypergraphClustering().fit(basket_data.groceries())
    groups = [set(cluster.items) for cluster in model.clustering_.clusters]
    assert len(groups) >= 18
    assert max(map(len, groups)) <= 30
    assert np.mean(model.item_labels_ >= 0) >= 0.55
    assert any({"flour", "sugar", "baking powder"} <= group for group in groups)


def test_house_votes(data_dir):
    votes, parties = basket_data.house_votes()
    labels = HypergraphClustering(2).fit_predict(votes)
    assert purity(labels, parties) >= 0.88
    assert np.mean(labels >= 0) >= 0.95


def test_stock_moves(data_dir):
    moves, sectors = basket_data.stock_moves()
    labels = HypergraphClustering().fit(moves).item_labels_
    assert purity(labels, sectors) >= 0.9
    assert np.mean(labels >= 0) >= 0.6


@pytest.mark.parametrize("n_clusters", [None, 2])
def test_mushrooms_are_not_one_group(data_dir, n_clusters):
    rows = np.array(basket_data.fimi("mushroom"))
    labels = HypergraphClustering(n_clusters).fit_predict(rows[:, 1:].tolist())
    assert purity(labels, rows[:, 0]) > 0.7


@pytest.mark.parametrize("n_baskets", [30, 300])
def test_dense_groups_are_not_tied_together_by_staples_or_chance(n_baskets):
    rng = np.random.default_rng(0)
    truth, groups = rng.integers(3, size=n_baskets), np.repeat([0, 1, 2, -1], [5, 5, 5, 2])
    odds = np.where(groups < 0, 0.95, np.where(truth[:, None] == groups, 0.8, 0.03))
    labels = HypergraphClustering().fit_predict(rng.random(odds.shape) < odds)
    assert adjusted_rand_score(truth, labels) > 0.9


@pytest.mark.parametrize("shape", [(25, 10), (200, 30), (1000, 400), (10_000, 100)])
@pytest.mark.parametrize("rates", ["rare", "common", "skewed"])
def test_independent_items_give_no_groups(shape, rates):
    odds = {"rare": 0.03, "common": 0.3, "skewed": 0.6 / np.arange(1, shape[1] + 1) ** 0.8}[rates]
    for seed in range(4):
        baskets = np.random.default_rng(seed).random(shape) < odds
        with pytest.warns(gcl.DegenerateClusteringWarning, match="by chance"):
            assert HypergraphClustering().fit(baskets).clustering_.n_clusters == 0


def test_groups_that_were_asked_of_independent_items_come_with_a_warning():
    with pytest.warns(gcl.DegenerateClusteringWarning, match="independent items"):
        HypergraphClustering(3).fit(np.random.default_rng(0).random((3000, 100)) < 0.06)


def test_lift_and_joint_count_follow_their_definitions():
    result = HypergraphClustering().fit(BASKETS).clustering_
    table = result.summary()
    for cluster in result.clusters:
        held = np.array([[item in basket for item in cluster.items] for basket in BASKETS], float)
        together = np.triu(held.T @ held, 1).sum()
        by_chance = np.triu(np.outer(held.sum(axis=0), held.mean(axis=0)), 1).sum()
        assert table["lift"][cluster.label] == pytest.approx(together / by_chance)
        assert table["joint_count"][cluster.label] == np.sum(held.sum(axis=1) >= 2)


def test_the_evidence_of_a_pair_is_just_below_fishers():
    joint, left, right = np.array([[5, 9, 30], [13, 150, 40], [40, 40, 40], [60, 200, 150]]).T
    exact = -hypergeom.logsf(joint - 1, 1000, left, right)
    shortfall = exact - pair_evidence(joint, left, right, 1000)
    assert ((shortfall > -1e-9) & (shortfall < 0.1)).all()


def test_nearly_independent_receipts_give_no_groups(data_dir):
    baskets = gcl.read_baskets(data_dir / "baskets" / "Groceries_dataset.csv.gz")
    with pytest.warns(gcl.DegenerateClusteringWarning, match="by chance"):
        assert HypergraphClustering().fit(baskets).clustering_.n_clusters == 0
