"""Neighbor search."""

import os
from functools import partial

import numpy as np

from benchmarks import data, labelled
from benchmarks.case import Case
from benchmarks.scores import recall_score


def ours(X, k=15, **options):
    import graphclust as gcl

    return gcl.knn_graph(X, k, **options).indices.reshape(-1, k)


def scikit_learn(X, k=15, **options):
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=k, n_jobs=-1, **options).fit(X).kneighbors()[1]


def scipy_tree(X, k=15):
    from scipy.spatial import KDTree

    return KDTree(X).query(X, k + 1, workers=-1)[1][:, 1:]


def pynndescent(X, k=15, **options):
    from pynndescent import NNDescent

    return NNDescent(X, n_neighbors=k + 1, n_jobs=-1, **options).neighbor_graph[0][:, 1:]


def sparse_dot_topn(X, k=20):
    from sparse_dot_topn import sp_matmul_topn

    found = sp_matmul_topn(X, X.T.tocsr(), top_n=k + 1, sort=True, n_threads=os.cpu_count())
    places = np.minimum(found.indptr[:-1, None] + np.arange(1, k + 1), found.indptr[1:, None] - 1)
    return found.indices[places]


def gaussian(n_rows, n_columns):
    return np.random.default_rng(0).standard_normal((n_rows, n_columns), dtype=np.float32)


def three_collections():
    return data.tfidf_of_texts([t for c in ("20news", "bbc", "r8-train") for t in data.texts(c).X])


def stacked_embeddings():
    sets = [(family, name) for family, name in labelled.all_sets() if family == "embeddings"]
    return np.vstack([labelled.load(*key).X for key in sets])


def drawn_texts(n_texts):
    """Texts of 120 words, each drawn from one post of 20news, as tf-idf."""
    rng = np.random.default_rng(0)
    posts = [words for text in data.texts("20news").X if len(words := text.split()) >= 20]
    chosen = (posts[i] for i in rng.integers(len(posts), size=n_texts))
    return data.tfidf_of_texts(
        [" ".join(p[i] for i in rng.integers(len(p), size=120)) for p in chosen]
    )


def short_texts(name):
    return data.tfidf_of_texts(labelled.texts(name))


def news_leads():
    """The first 45 words of 7,710 news items."""
    items = data.texts("bbc").X + data.texts("r8-train").X
    return data.tfidf_of_texts([" ".join(item.split()[:45]) for item in items])


def two_groups(scale):
    X = gaussian(30_000, 64)
    X[15_000:] = 5 + scale * X[15_000:]
    return X


def near_copies():
    X = two_groups(1)
    X[15_000:] = X[15_000] + 1e-4 * gaussian(15_000, 64)
    return X


def beside_equal_groups(name, load):
    return Case(
        name,
        lambda: (load(), two_groups(1)),
        {"graphclust": lambda both: ours(both[0]), "equal groups": lambda both: ours(both[1])},
        targets={"equal groups": 1 / 1.5},
    )


def by_shape(n_rows, n_columns):
    peers = {"scikit-learn": scikit_learn} if n_rows * n_columns < 1e7 else {}
    if n_columns <= 8:
        peers["SciPy"] = scipy_tree
    elif n_rows > 500:
        peers["PyNNDescent"] = pynndescent
    return Case(
        f"{n_rows} x {n_columns}",
        lambda: data.manifold_blobs(n_rows, n_columns, 10).X,
        {"graphclust": ours, **peers},
        recall_score,
        dict.fromkeys(peers, 2),
    )


TEXTS = {
    "15242 texts": three_collections,
    "7710 short news items": news_leads,
    "5000 short abstracts": partial(short_texts, "dbpedia"),
    "6000 titles": partial(short_texts, "stackoverflow"),
}
CASES = [
    Case(
        "approximate, Fashion-MNIST",
        lambda: data.fashion().X,
        {"graphclust": ours, "PyNNDescent": pynndescent},
        recall_score,
        {"PyNNDescent": 2.5},
    ),
    Case(
        "exact, Fashion-MNIST",
        lambda: data.fashion().X,
        {"graphclust": partial(ours, exact=True), "scikit-learn": scikit_learn},
        recall_score,
        {"scikit-learn": 10},
    ),
    Case(
        "exact, Gaussian 30000 x 128",
        lambda: gaussian(30_000, 128),
        {"graphclust": partial(ours, exact=True), "scikit-learn": scikit_learn},
        recall_score,
        {"scikit-learn": 3},
    ),
    Case(
        "approximate, stacked embeddings",
        stacked_embeddings,
        {"graphclust": ours, "PyNNDescent": lambda X: pynndescent(X, 24)[:, :15]},
        recall_score,
        {"PyNNDescent": 2.5},
    ),
    *(
        Case(
            f"sparse cosine, {name}",
            load,
            {"graphclust": partial(ours, k=20), "sparse_dot_topn": sparse_dot_topn},
            partial(recall_score, metric="cosine"),
            {"sparse_dot_topn": 3},
        )
        for name, load in TEXTS.items()
    ),
    Case(
        "sparse cosine, 100000 texts",
        partial(drawn_texts, 100_000),
        {"graphclust": ours, "a tenth of them": lambda X: ours(X[:10_000])},
        lambda X, found: recall_score(X[: len(found)], found, metric="cosine"),
        {"a tenth of them": 1 / 15},
    ),
    beside_equal_groups("one of two groups 100 times tighter", partial(two_groups, 0.01)),
    beside_equal_groups("half the rows near-copies of one", near_copies),
    *(by_shape(n, d) for n in (500, 5_000, 200_000) for d in (2, 50, 384)),
]
