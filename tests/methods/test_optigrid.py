import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import graphclust as gcl
from benchmarks.scores import ari
from benchmarks.subspace_data import blobs_in_noise

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


@pytest.mark.parametrize("n_cuts", [1, 3])
@pytest.mark.parametrize("seed", [2024, 2025])
def test_groups_in_50_columns_with_30_percent_noise(seed, n_cuts):
    X, truth = blobs_in_noise(3000, 50, 6, seed)
    labels = gcl.OptiGrid(n_cuts=n_cuts).fit_predict(X)
    assert labels.max() + 1 == 6
    assert ari(truth, labels) > 0.95
    assert np.mean(labels[truth < 0] < 0) > 0.95


def test_new_rows_are_placed_in_many_columns():
    X, truth = blobs_in_noise(3000, 50, 4)
    labels = gcl.OptiGrid().fit(X[:600]).predict(X[600:])
    assert ari(truth[600:], labels) > 0.95


def test_even_data_has_no_cluster():
    with pytest.warns(gcl.DegenerateClusteringWarning, match="noise_level"):
        gcl.OptiGrid().fit(np.random.default_rng(0).random((3000, 30)))


@pytest.mark.parametrize("distribution", ["normal", "lognormal", "exponential", "poisson"])
def test_one_group_of_any_shape_stays_whole(distribution):
    X = getattr(np.random.default_rng(0), distribution)(size=(2000, 12))
    result = gcl.OptiGrid().fit(X).clustering_
    assert result.n_clusters == 1
    assert result.coverage > 0.97


def test_the_cuts_form_a_tree_whose_leaves_follow_their_rules():
    table = pd.DataFrame(blobs_in_noise(2000, 4, 4)[0], columns=list("abcd"))
    model = gcl.OptiGrid().fit(table)
    tree = model.tree_
    assert tree.n_edges == tree.n_nodes - 1
    assert model.clustering_.n_clusters == 4
    for cluster in model.clustering_.clusters:
        (leaf,) = set(model.graph_.node_attributes["leaf"][cluster.nodes])
        assert tree.degrees[leaf] == 1
        meets = table.eval(cluster.rule.replace("≤", "<=").replace("≥", ">="))
        assert_array_equal(np.flatnonzero(meets), cluster.members)


def test_a_given_noise_level_hides_low_peaks():
    rng = np.random.default_rng(0)
    X = np.append(rng.normal(0, 1, 2000), rng.normal(12, 1, 200))[:, None]
    found = [gcl.OptiGrid(noise_level=level).fit(X).clustering_ for level in (None, 100)]
    assert [result.n_clusters for result in found] == [2, 1]


@pytest.mark.parametrize("name", ["n_cuts", "noise_level", "min_cluster_size"])
def test_bad_options_are_named(name):
    with pytest.raises(ValueError, match=name):
        gcl.OptiGrid(**{name: -1}).fit(np.eye(3))
