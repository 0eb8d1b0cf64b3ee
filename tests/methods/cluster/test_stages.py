"""The composition that the manual prints."""

import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits

import graphclust as gcl
from benchmarks.quality import planted

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


def texts():
    rng = np.random.default_rng(0)
    topics = [[f"word{number}" for number in range(start, start + 150)] for start in (0, 100, 200)]
    return [" ".join(rng.choice(words, 10)) for words in topics for _ in range(80)]


INPUTS = {
    "numbers": lambda: load_digits().data[:700],
    "table": lambda: planted.customers(np.random.default_rng(0))[0],
    "texts": texts,
    "noise": lambda: np.random.default_rng(0).normal(size=(300, 5)),
    "network": nx.les_miserables_graph,
}


@pytest.mark.parametrize("n_clusters", [None, 4])
@pytest.mark.parametrize("name", INPUTS)
def test_the_stages_give_what_cluster_gives(name, n_clusters):
    page = (Path(__file__).parents[3] / "docs" / "cluster.md").read_text(encoding="utf-8")
    namespace, X = {"gcl": gcl}, INPUTS[name]()
    exec(re.search(r"def cluster_by_hand.*?\n\n\n", page, re.DOTALL)[0], namespace)
    by_hand = namespace["cluster_by_hand"](X, n_clusters, is_network=name == "network")
    assert_array_equal(by_hand.labels, gcl.cluster(X, n_clusters).labels)


@pytest.mark.parametrize(
    "build",
    [
        gcl.affinity_graph,
        gcl.snn_graph,
        lambda knn: knn.to_undirected().to_similarity().to_igraph(),
    ],
)
def test_the_stages_take_any_similarity_graph(build):
    X, truth = planted.blobs(np.random.default_rng(0), [90, 60, 40], 5)
    tree = gcl.community_tree(build(gcl.knn_graph(X, 15)))
    for cut in (gcl.natural_cut(tree), gcl.counted_cut(tree, 3)):
        labels = gcl.reassign_documents(gcl.smooth_borders(cut)).labels
        assert_array_equal(labels, np.where(tree.graph.degrees > 0, truth, -1))
