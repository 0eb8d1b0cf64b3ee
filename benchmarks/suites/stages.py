"""The steps that methods are made of, each called alone on what the step before it gave."""

import time
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from benchmarks import data
from benchmarks.case import OURS, Case, Timed
from benchmarks.suites.density import records
from benchmarks.suites.files import graphclust, scratch
from benchmarks.suites.preparation import drawn_texts


class Job:
    """Inputs of one size. Each run gets new ones, since graphs keep what they have computed."""

    def __init__(self, n_rows):
        self.X, self.truth = data.manifold_blobs(n_rows, 40, 12, seed=7)
        self.plane = data.manifold_blobs(n_rows, 2, 12, seed=7).X
        self.batches = np.arange(n_rows) % 2
        self.shifted = self.X + self.batches[:, None].astype(np.float32)
        self.known = np.where(np.arange(n_rows) % 20, -1, self.truth)

    @cached_property
    def baskets(self):
        n_rows = len(self.X)
        items = 25 * self.truth[:, None] + np.random.default_rng(0).integers(30, size=(n_rows, 8))
        return items.tolist()

    @cached_property
    def texts(self):
        return drawn_texts(len(self.X)).X

    @cached_property
    def records(self):
        return records(len(self.X) // 5).X

    @cached_property
    def matrix_file(self):
        sparse.save_npz(path := scratch("rows.npz"), sparse.csr_array(self.X))
        return path


def source(gcl, job):
    return gcl.as_source(job.X)


def knn(gcl, job):
    return gcl.knn_graph(job.X, 15)


def affinities(gcl, job):
    return gcl.affinity_graph(knn(gcl, job))


def tree(gcl, job):
    return gcl.community_tree(affinities(gcl, job))


def text_clusters(gcl, job):
    return gcl.leiden(gcl.knn_graph(job.texts, 15))


def links(gcl, job):
    return gcl.link_graph(job.records)


def cells(gcl, job):
    from anndata import AnnData

    return gcl.cluster(job.X), AnnData(job.X)


def units(_, job):
    return [[(np.flatnonzero(job.truth == label), range(label, 20)) for label in range(12)]] * 2


# Each function, with the maker of its argument, or of a tuple or a dict of them.
STEPS = {
    "as_graph": lambda gcl, job: affinities(gcl, job).to_networkx(),
    "guided_graph": lambda gcl, job: {"graph": affinities(gcl, job), "known": job.known},
    "reassign_documents": text_clusters,
    "whiten": source,
    "adaptive_knn_graph": source,
    "community_tree": affinities,
    "find_structure": tree,
    "natural_cut": tree,
    "counted_cut": lambda gcl, job: (tree(gcl, job), 20),
    "smooth_borders": lambda gcl, job: gcl.natural_cut(tree(gcl, job)),
    "combine_graphs": lambda gcl, job: [affinities(gcl, job), gcl.snn_graph(knn(gcl, job))],
    "mutual_graph": knn,
    "mutual_tree": knn,
    "separating_cut": lambda gcl, job: gcl.mutual_tree(knn(gcl, job)),
    "chameleon_tree": lambda gcl, job: (knn(gcl, job), 12),
    "bisection_tree": lambda gcl, job: (affinities(gcl, job), 12),
    "density_cores": lambda gcl, job: gcl.snn_graph(knn(gcl, job)),
    "topic_cores": lambda gcl, job: gcl.snn_graph(knn(gcl, job)),
    "attractor_graph": lambda _, job: job.plane,
    "core_components": lambda gcl, job: gcl.attractor_graph(job.plane),
    "grid_graph": lambda _, job: job.plane,
    "wavelet_graph": lambda _, job: job.plane,
    "subspace_graph": lambda _, job: job.plane,
    "overlap_f1": lambda gcl, job: tuple(units(gcl, job)),
    "as_baskets": lambda _, job: job.baskets,
    "itemset_hypergraph": lambda _, job: job.baskets,
    "link_graph": lambda _, job: job.records,
    "rock_tree": links,
    "rock_cut": lambda gcl, job: gcl.rock_tree(links(gcl, job)),
    "read_matrix": lambda _, job: job.matrix_file,
    "write_anndata": cells,
}


def step(name, job):
    gcl = graphclust()
    given = STEPS[name](gcl, job)
    function, start = getattr(gcl, name), time.perf_counter()
    if isinstance(given, dict):
        function(**given)
    else:
        function(*given if isinstance(given, tuple) else [given])
    return Timed(time.perf_counter() - start)


def whole_fit(job):
    return graphclust().cluster(job.X)


def harmony(job):
    import harmonypy
    import pandas as pd

    table = pd.DataFrame({"batch": job.batches.astype(str)})
    return harmonypy.run_harmony(job.shifted, table, "batch", verbose=False)


def label_spreading(job):
    from sklearn.semi_supervised import LabelSpreading

    return LabelSpreading(kernel="knn", n_neighbors=15, n_jobs=-1).fit(job.X, job.known)


def of_size(n_rows):
    load = partial(Job, n_rows)
    for name in STEPS:
        contenders = {OURS: partial(step, name), "a whole fit": whole_fit}
        yield Case(f"{name}, {n_rows} rows", load, contenders)
    yield Case(
        f"correct_batches, {n_rows} rows",
        load,
        {
            OURS: lambda job: graphclust().correct_batches(job.shifted, job.batches),
            "harmonypy": harmony,
        },
    )
    yield Case(
        f"cluster with 5% known labels, {n_rows} rows",
        load,
        {
            OURS: lambda job: graphclust().cluster(job.X, known=job.known),
            "scikit-learn": label_spreading,
        },
    )


CASES = [*of_size(2000), *of_size(100_000)]
