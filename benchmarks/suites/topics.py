"""Topics of documents. ``python -m benchmarks.suites.topics`` prints their quality."""

from functools import partial

import numpy as np
from scipy import sparse

from benchmarks import data
from benchmarks.case import Case

MAIN = ["la1", "tr31", "tr45", "wap", "bbc"]
OTHERS = ["r8-test", "re0", "tr11", "tr23", "classic3"]
COLLEGE = {"georgetown", "seton", "syracus", "louisvill", "wolfpack", "ncaa", "hoya", "duke"}
PROFESSIONAL = {"laker", "knick", "hornet", "cavali", "pacer", "piston", "nba", "clipper", "celtic"}


def purity(truth, labels):
    """The share of the clustered rows that are of their cluster's main class."""
    kept = labels >= 0
    table = sparse.coo_array((np.ones(kept.sum()), (labels[kept], truth[kept])))
    return table.toarray().max(axis=1).sum() / kept.sum()


def major_labels(fitted):
    return np.where(fitted.labels_ < len(fitted.topics_), fitted.labels_, -1)


def spherical_kmeans(X, n_clusters, seed=0):
    """Return the labels of unit rows, and their cosines with their centers."""
    from sklearn.cluster import kmeans_plusplus
    from sklearn.preprocessing import normalize

    centers, labels = kmeans_plusplus(X, n_clusters, random_state=seed)[0], None
    for _ in range(100):
        cosines = X @ centers.T
        if np.array_equal(labels, labels := cosines.argmax(axis=1)):
            break
        centers = normalize(sparse.eye_array(n_clusters).tocsc()[:, labels] @ X).toarray()
    return labels, cosines.max(axis=1)


def trimmed_kmeans(X, like, seed=0):
    """Spherical k-means with as many clusters and as much noise as the labels ``like``."""
    labels, cosines = spherical_kmeans(X, like.max() + 1, seed)
    return np.where(cosines >= np.quantile(cosines, np.mean(like < 0)), labels, -1)


def basketball():
    terms = (data.DATA / "documents" / "la1.mat.clabel").read_text().split()
    return data.documents("la1").X, terms, COLLEGE, PROFESSIONAL


def ours(case, **options):
    import graphclust as gcl

    return major_labels(gcl.SNNTopics(**options).fit(case.X))


def kmeans(case, n_topics):
    from sklearn.cluster import KMeans

    return KMeans(n_topics, random_state=0).fit_predict(case.X)


def purity_score(case, labels):
    covered = f"{np.mean(labels >= 0):.0%} covered"
    return f"purity {purity(case.truth, labels):.3f}, {labels.max() + 1} topics, {covered}"


def concepts(n_documents):
    from sklearn.feature_extraction.text import TfidfTransformer

    from graphclust.datasets import make_concepts

    X, truth, *_ = make_concepts(n_documents, n_clusters=20, n_general=5000, n_specialized=500)
    return data.Labelled(TfidfTransformer(sublinear_tf=True).fit_transform(X), truth)


def versus(name, load, n_topics):
    """The peer is told about as many topics as SNNTopics finds."""
    peers = {"k-means": partial(kmeans, n_topics=n_topics)}
    return Case(name, load, {"graphclust": ours, **peers}, purity_score, dict.fromkeys(peers, 2))


CASES = [
    versus("la1", partial(data.documents, "la1"), 90),
    versus("concepts 3000", partial(concepts, 3000), 20),
    versus("concepts 30000", partial(concepts, 30_000), 20),
]


def print_quality():
    import graphclust as gcl

    print("| Collection | Topics | Covered | Largest ÷ largest class | Purity | k-means |")
    print("|---|--:|--:|--:|--:|--:|")
    for names in (MAIN, OTHERS):
        table = {}
        for name in names:
            X, truth = data.documents(name)
            labels = major_labels(gcl.SNNTopics().fit(X))
            peer = np.mean([purity(truth, trimmed_kmeans(X, labels, seed)) for seed in range(3)])
            largest = np.sum(labels == 0) / np.bincount(truth).max()
            table[name] = (
                labels.max() + 1,
                np.mean(labels >= 0),
                largest,
                purity(truth, labels),
                peer,
            )
        table["mean"] = np.mean(list(table.values()), axis=0)
        for name, figures in table.items():
            print(f"| {name} |", *(f"{figure:.3g} |" for figure in figures))


def print_basketball():
    """List the LA1 clusters that hold many stories with two words of either kind of basketball."""
    import graphclust as gcl

    X, terms, *kinds = basketball()
    terms = np.array(terms)
    college, professional = (X[:, np.isin(terms, list(kind))].getnnz(axis=1) >= 2 for kind in kinds)
    college, professional = college & ~professional, professional & ~college
    results = {"SNNTopics": major_labels(gcl.SNNTopics().fit(X))}
    for seed in range(3):
        results[f"k-means {seed}"] = spherical_kmeans(X, results["SNNTopics"].max() + 1, seed)[0]
    print("\n| Method | Stories | College | Professional | Top terms |\n|---|--:|--:|--:|---|")
    for name, labels in results.items():
        for label in range(labels.max() + 1):
            rows = labels == label
            counts = college[rows].sum(), professional[rows].sum()
            if sum(counts) >= 5:
                top = terms[np.argsort(-np.ravel(X[rows].sum(axis=0)))[:8]]
                print(f"| {name} | {rows.sum()} | {counts[0]} | {counts[1]} | {' '.join(top)} |")


if __name__ == "__main__":
    print_quality()
    print_basketball()
