"""How well `outlier_scores` finds planted rows, and `drop_outliers` the noise among shapes.

Run ``python -m benchmarks.outliers [seed]``. Each set has at most 2,000 rows, plus about 30 that
are out of place. The peers are scikit-learn's, with their defaults and the same input.
"""

import sys
import warnings

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

import graphclust as gcl
from benchmarks import data, labelled

N_ROWS, N_PLANTED = 2000, 30
STRANGERS = {
    "embeddings": ["bbc arxiv_abstracts", "bbc reddit", "stackoverflow dbpedia", "dbpedia reddit"],
    "images": ["mnist5k fashion10k", "fashion10k mnist5k"],
}
SCRAMBLED = {
    "images": "optdigits pendigits",
    "cells": "pbmc4k baron_mouse cytof_samusik",
    "tables": "sat segment mice_protein wine seeds",
}


def planted(rng):
    """Yield a family, a name, the usual rows, and those that are out of place."""

    def some(rows, count):
        return [rows[i] for i in rng.permutation(len(rows))[:count]]

    bbc, (news, groups) = data.texts("bbc").X, data.texts("20news")
    medicine = [text for text, group in zip(news, groups, strict=True) if group == 13]
    for name, others in ("20news", news), ("sci.med", medicine), ("r8", data.texts("r8-test").X):
        yield "texts", f"bbc + {name}", bbc, some(others, N_PLANTED)
    for family, pairs in STRANGERS.items():
        for pair in pairs:
            usual, others = (labelled.load(family, name).X for name in pair.split())
            yield family, pair.replace(" ", " + "), some(usual, N_ROWS), some(others, N_PLANTED)
    for family, names in SCRAMBLED.items():
        for name in names.split():
            X = np.array(some(labelled.load(family, name).X, N_ROWS), dtype=float)
            shape = min(N_PLANTED, len(X) // 25), X.shape[1]
            yield family, f"{name}, columns mixed", X, rng.permuted(X, axis=0)[: shape[0]]
            yield family, f"{name}, uniform", X, rng.uniform(X.min(axis=0), X.max(axis=0), shape)


def main(seed=0):
    warnings.simplefilter("ignore", gcl.DegenerateClusteringWarning)
    print(f"{'Area under the ROC curve':44} ours   LocalOutlierFactor")
    areas = {}
    for family, name, usual, strangers in planted(np.random.default_rng(seed)):
        X = [*usual, *strangers] if family == "texts" else np.vstack([usual, strangers])
        peer = LocalOutlierFactor().fit(data.tfidf_of_texts(X) if family == "texts" else X)
        scores = gcl.cluster(X).outlier_scores, -peer.negative_outlier_factor_
        pair = [roc_auc_score(np.arange(len(X)) >= len(usual), score) for score in scores]
        areas.setdefault(family, []).append(pair)
        print(f"{family:11}{name:33} {pair[0]:.3f}  {pair[1]:.3f}", flush=True)
    for family, pairs in areas.items():
        print(f"{family:11}{'mean':33}", "  ".join(f"{a:.3f}" for a in np.mean(pairs, axis=0)))

    print("\nShare of the true noise found / share of the other rows lost")
    for name in "chameleon_t4_8k", "chameleon_t5_8k", "chameleon_t7_10k":
        X, truth = data.shape(name)
        found = {"ours": gcl.cluster(X).drop_outliers().labels < 0}
        found |= {f"HDBSCAN({n})": HDBSCAN(n, copy=True).fit_predict(X) < 0 for n in (5, 15)}
        shares = {key: (f[truth < 0].mean(), f[truth >= 0].mean()) for key, f in found.items()}
        print(f"{name:17}", *(f" {key} {a:.2f} / {b:.3f}" for key, (a, b) in shares.items()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
