"""Cases with one right answer, each for many seeds, and noise, which has none."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine

import graphclust as gcl
from benchmarks import labelled
from benchmarks.quality import noise, planted
from benchmarks.scores import ari

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")

# In these cases groups overlap or are tiny, so a few samples mislead, and rounding decides which.
MOST_WRONG = dict.fromkeys(["shoppers", "tiny blobs", "unequal blobs", "communities with hubs"], 3)


@pytest.mark.parametrize("name", planted.CASES)
def test_planted_groups_are_found(name):
    is_large = "rare" in name or "200 groups" in name
    wrong = [seed for seed in range(3 if is_large else 20) if not planted.is_right(name, seed)]
    assert len(wrong) <= MOST_WRONG.get(name, 0 if is_large else 1)


def test_noise_gives_one_cluster():
    samples = (noise.sample(seed, most_rows=600)[1] for seed in range(20_000, 20_150))
    assert sum(gcl.cluster(X).n_clusters > 1 for X in samples) <= 3


@pytest.mark.parametrize("seed", range(3))
def test_cluster_and_diagnose_agree_that_skewed_columns_have_no_groups(seed):
    X = np.random.default_rng(seed).lognormal(size=(1000, 20))
    assert (gcl.cluster(X).n_clusters, gcl.diagnose(X).structure) == (1, "none")


@pytest.mark.parametrize("seed", range(5))
def test_a_sparse_random_network_has_no_communities(seed):
    network = nx.gnp_random_graph(1000, 0.003, seed)
    main = network.subgraph(max(nx.connected_components(network), key=len))
    assert gcl.cluster(main).n_clusters == 1


@pytest.mark.parametrize("metric", [None, "gower"])
def test_a_random_category_hides_no_groups_from_diagnose(metric):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 2)) + np.outer(np.arange(400) % 2, [10, 0]))
    frame["kind"] = rng.choice(list("abc"), 400)
    assert gcl.diagnose(frame, metric=metric).structure == "clear"


def test_a_stray_node_uses_up_no_cluster():
    network = nx.karate_club_graph()
    clubs = np.array([club == "Officer" for _, club in network.nodes("club")], dtype=int)
    network.add_node(34)
    labels = gcl.cluster(network, 2).labels
    assert labels[34] == -1
    assert ari(clubs, labels[:34]) > 0.75


def test_wine_needs_no_scaling():
    X, truth = load_wine(return_X_y=True)
    assert ari(truth, gcl.cluster(X).labels) > 0.8


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize("name", ["seeds", "penguins"])
def test_precision_does_not_change_the_clusters(name):
    X = labelled.load("tables", name).X
    single, double = ((Z - Z.mean(axis=0)) / Z.std(axis=0) for Z in map(X.astype, ["f4", "f8"]))
    assert_array_equal(gcl.cluster(single).labels, gcl.cluster(double).labels)


@pytest.mark.usefixtures("data_dir")
def test_rounded_measurements_are_not_cut_along_their_lattice():
    X = labelled.load("tables", "shuttle").X
    assert gcl.cluster((X - X.mean(axis=0)) / X.std(axis=0)).n_clusters <= 15


@pytest.mark.parametrize("seed", range(5))
def test_short_texts_with_one_telling_word_have_topics(seed):
    rng, truth = np.random.default_rng(seed), np.arange(600) % 6
    words = np.c_[truth, rng.integers(6, 30, 600) * 6 + truth, rng.integers(200, 1500, (600, 5))]
    texts = [" ".join(f"word{word}" for word in row) for row in words]
    assert gcl.diagnose(texts).structure == "clear"
    assert ari(truth, gcl.cluster(texts).labels) > 0.25
