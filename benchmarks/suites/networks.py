"""Communities of large networks."""

from functools import cached_property, partial

import numpy as np

from benchmarks.case import Case


class Lfr:
    """An LFR network with planted communities. Each library's graph is built in the warm-up run."""

    def __init__(self, n_nodes):
        import networkit as nk

        n_threads = nk.getMaxNumberOfThreads()
        nk.setNumberOfThreads(1)  # or each process would get another network
        nk.setSeed(0, False)
        generator = nk.generators.LFRGenerator(n_nodes)
        generator.generatePowerlawDegreeSequence(20, 200, -2)
        generator.generatePowerlawCommunitySizeSequence(200, 2000, -1)
        generator.setMu(0.4)
        generator.run()
        nk.setNumberOfThreads(n_threads)
        self.networkit = generator.getGraph()
        self.truth = np.array(generator.getPartition().getVector())
        self.edges = np.fromiter(self.networkit.iterEdges(), (np.int32, 2))

    @cached_property
    def graph(self):
        import graphclust as gcl

        return gcl.Graph.from_edges(len(self.truth), *self.edges.T, kind="similarity")


def ours(name, network):
    import graphclust as gcl

    return getattr(gcl, name)(network.graph).labels


def plm(network):
    import networkit as nk

    return nk.community.PLM(network.networkit).run().getPartition().getVector()


def score(network, labels):
    from sklearn.metrics import adjusted_rand_score

    ends = np.unique(labels, return_inverse=True)[1][network.edges]
    chance = np.square(np.bincount(ends.ravel()) / ends.size).sum()
    modularity = np.mean(ends[:, 0] == ends[:, 1]) - chance
    return f"modularity {modularity:.4f}, ARI {adjusted_rand_score(network.truth, labels):.2f}"


CASES = [
    Case(
        f"{name}, LFR network of {n_nodes} nodes",
        partial(Lfr, n_nodes),
        {"graphclust": partial(ours, name), "NetworKit PLM": plm},
        score,
        {"NetworKit PLM": target} if n_nodes == 500_000 else {},
    )
    for name, target in (("leiden", 2), ("cluster", 1))
    for n_nodes in (100_000, 500_000)
]
