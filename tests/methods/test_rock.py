from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import graphclust as gcl
from benchmarks.suites.density import mushroom
from benchmarks.suites.topics import purity

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


def records(n_rows, seed=0):
    """Return a categorical table of three kinds of row, with a fifth of the values random."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=n_rows)
    is_random = rng.random((n_rows, 12)) < 0.2
    codes = np.where(is_random, rng.integers(5, size=(n_rows, 12)), truth[:, None])
    return pd.DataFrame(np.array(list("abcde"))[codes]).add_prefix("q"), truth


def links_by_definition(X, theta, include_self=False):
    is_neighbor = (1 - cdist(X, X, "jaccard") >= theta - 1e-9).astype(int)
    np.fill_diagonal(is_neighbor, include_self)
    return is_neighbor @ is_neighbor * (1 - np.eye(len(X)))


@pytest.mark.parametrize("include_self", [False, True])
@pytest.mark.parametrize(("n_items", "theta"), [(7, 0.3), (7, 0.7), (30, 0.45)])
def test_links_count_common_neighbors(n_items, theta, include_self):
    X = np.random.default_rng(0).random((300, n_items)) < 0.4
    X[:, 0] = True
    graph = gcl.link_graph(X, theta, include_self=include_self)
    assert_array_equal(graph.to_scipy().toarray(), links_by_definition(X, theta, include_self))


def test_links_of_two_families_of_triples():
    triples = [*combinations("12345", 3), *combinations("1267", 3)]
    row = {"".join(triple): place for place, triple in enumerate(triples)}
    links = gcl.link_graph(triples, 0.5).to_scipy().toarray()
    pairs = [("126", "127"), ("123", "124"), ("126", "123"), ("167", "126")]
    assert [links[row[a], row[b]] for a, b in pairs] == [5, 5, 3, 2]


def test_each_merge_has_the_best_goodness():
    X, theta = np.random.default_rng(1).random((50, 25)) < 0.4, 0.33
    links, power = links_by_definition(X, theta), 1 + 2 * (1 - theta) / (1 + theta)

    def goodness(a, b):
        expected = (len(a) + len(b)) ** power - len(a) ** power - len(b) ** power
        return links[np.ix_(a, b)].sum() / expected

    tree = gcl.ROCK(2, min_similarity=theta).fit(X).dendrogram_
    groups = {leaf: np.flatnonzero(tree.leaves == leaf) for leaf in range(tree.n_leaves)}
    for step, (a, b) in enumerate(tree.merges):
        best = max(goodness(*pair) for pair in combinations(groups.values(), 2))
        assert goodness(groups[a], groups[b]) == pytest.approx(best)
        groups[tree.n_leaves + step] = np.append(groups.pop(a), groups.pop(b))


def test_six_documents_need_themselves_as_neighbors():
    documents = [set(text) for text in ["abc", "bcd", "abdefgh", "defghjk", "hij", "ijk"]]
    labels = gcl.ROCK(2, min_similarity=0.2, include_self=True).fit_predict(documents)
    assert_array_equal(labels, [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize("options", [{}, {"n_clusters": 3}, {"n_clusters": 3, "sample_size": 150}])
def test_a_categorical_table_in_any_order(options):
    frame, truth = records(600)
    fitted = gcl.ROCK(**options).fit(frame)
    assert adjusted_rand_score(truth, fitted.labels_) > 0.9
    order = np.random.default_rng(0).permutation(600)
    shuffled = make_pipeline(gcl.ROCK(**options, n_jobs=1)).fit_predict(frame.iloc[order])
    assert adjusted_rand_score(shuffled, fitted.labels_[order]) == 1


def test_predict_places_new_records():
    frame, truth = records(500)
    fitted = gcl.ROCK(3).fit(frame[:400])
    assert_array_equal(fitted.predict(frame[:400]), fitted.labels_)
    assert adjusted_rand_score(fitted.predict(frame[400:]), truth[400:]) > 0.85
    assert_array_equal(fitted.predict(frame[:1].map(str.upper)), [-1])


def test_a_link_graph_is_merged_as_it_is():
    frame = records(200)[0]
    expected = gcl.ROCK(3, min_similarity=0.4).fit_predict(frame)
    assert_array_equal(gcl.ROCK(3).fit_predict(gcl.link_graph(frame, 0.4)), expected)


def test_bad_options_and_oversized_graphs_are_refused():
    frame = records(300)[0]
    with pytest.raises(ValueError, match="min_similarity"):
        gcl.ROCK(min_similarity=1).fit(frame)
    with pytest.raises(ValueError, match="between 0 and 1"):
        gcl.ROCK(metric="euclidean").fit(np.eye(4))
    with gcl.configure(memory_limit=1e6), pytest.raises(MemoryError, match="min_similarity"):
        gcl.link_graph(frame, 0.05)


def test_mushrooms_are_edible_or_poisonous_by_cluster(data_dir):
    X, truth = mushroom()
    result = gcl.ROCK(20).fit(X).clustering_
    assert 18 <= result.n_clusters <= 24
    assert min(result.coverage, purity(truth, result.labels)) >= 0.95
