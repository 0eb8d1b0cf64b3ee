"""Print the ARI of `cluster` on the labelled sets, beside that of the best peers.

Each set is scored by rules that were fitted without it and without the sets related to it. True
noise is left out, and a row that a method calls noise counts as a cluster of its own.
"""

import argparse
import warnings
from collections.abc import Iterator
from unittest import mock

import numpy as np
import pandas as pd

import graphclust as gcl
from benchmarks import data, labelled
from benchmarks.quality.examples import all_examples
from benchmarks.quality.fit import fit_rules
from benchmarks.scores import ari
from graphclust.partition.community_tree.rules import rules

N_FOLDS = 5
# Sets that share rows, a source or a generator with another are left out together.
RELATED = {
    "arxiv_titles": "arxiv_abstracts",
    "baron_mouse": "baron_human",
    "chameleon_t7_10k": "chameleon_t4_8k",
    "cora_databases": "cora",
    "k1b": "wap",
    "mk3": "mk1",
    "pbmc4k": "pbmc",
    "penguins_full": "penguins",
    "tr31": "tr11",
    "tr45": "tr11",
    "x2": "x1",
}
UNTOLD, TOLD = "cluster(X)", "cluster(X, K)"


def scores_of(family: str, name: str, steadiness: bool = False) -> dict:
    X, truth = labelled.load(family, name)
    n_classes = len(np.unique(truth[truth >= 0]))
    result = gcl.cluster(X)
    return {
        "family": family,
        "name": name,
        "K": n_classes,
        "found": result.n_clusters,
        UNTOLD: ari(truth, result.labels),
        "best level": max(ari(truth, result.recut(count).labels) for count in result.levels),
        TOLD: ari(truth, result.recut(n_classes).labels),
        **(agreements(X, result.labels) if steadiness else {}),
    }


def agreements(X, labels: np.ndarray) -> dict[str, float]:
    """Compare with the result for the other precision, another seed, and a tenth fewer rows."""
    from sklearn.metrics import adjusted_rand_score as agreement

    kept = np.flatnonzero(np.random.default_rng(0).random(len(labels)) >= 0.1)
    found = {"other seed": agreement(labels, gcl.cluster(X, random_state=1).labels)}
    if isinstance(X, gcl.Graph):
        fewer = X.subgraph(kept)
    else:
        is_frame = isinstance(X, pd.DataFrame)
        fewer = X.iloc[kept] if is_frame else X[kept]
        single, double = (
            X.astype(dict.fromkeys(X.select_dtypes(float), dtype) if is_frame else dtype)
            for dtype in (np.float32, np.float64)
        )
        found["other precision"] = agreement(gcl.cluster(single).labels, gcl.cluster(double).labels)
    return found | {"fewer rows": agreement(labels[kept], gcl.cluster(fewer).labels)}


def cross_validated(sets: list[tuple[str, str]]) -> Iterator[dict]:
    examples, folds = list(all_examples()), {}
    for _, name in labelled.all_sets():
        folds[name] = folds.setdefault(RELATED.get(name, name), len(folds) % N_FOLDS)
    for fold in sorted({folds[name] for _, name in sets}):
        with mock.patch.dict(
            rules(), fit_rules([e for e in examples if folds.get(e.name) != fold])
        ):
            yield from (scores_of(family, name) for family, name in sets if folds[name] == fold)


def with_peers(table: pd.DataFrame) -> pd.DataFrame:
    """Add the published scores of the peer that is best in each family, told K or not."""
    peers = pd.read_csv(data.DATA / "suite" / "peers.tsv", sep="\t", index_col=[0, 1])
    peers, families = peers.loc[table.index], table.index.get_level_values(0)
    is_told = peers.columns.str.endswith("@K")
    for title, scores in (("peer", peers.loc[:, ~is_told]), ("peer told K", peers.loc[:, is_told])):
        best = scores.groupby("family").mean().idxmax(axis=1)
        table[title] = [scores.at[key, best[key[0]]] for key in table.index]
        table[f"{title}: name"] = best[families].to_numpy()
    table["under half"] = table[UNTOLD] < peers.loc[:, ~is_told].max(axis=1) / 2
    return table


def main(arguments: list[str] | None = None) -> pd.DataFrame:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("names", nargs="*", help="families or data sets; by default all")
    parser.add_argument("--shipped", action="store_true", help="use the package's own rules")
    parser.add_argument("--steadiness", action="store_true", help="the same, with agreements")
    options = parser.parse_args(arguments)
    sets = [
        key for key in labelled.all_sets() if not options.names or set(key) & set(options.names)
    ]
    if unknown := set(options.names).difference(*sets):
        parser.error(f"there is no family or set called {unknown.pop()!r}")
    with warnings.catch_warnings(action="ignore", category=gcl.DegenerateClusteringWarning):
        if options.shipped or options.steadiness:
            lines = [scores_of(*key, options.steadiness) for key in sets]
        else:
            lines = list(cross_validated(sets))
    table = with_peers(pd.DataFrame(lines).set_index(["family", "name"]).loc[sets])
    means = table.select_dtypes(float).groupby("family", sort=False).mean()
    means.loc["mean"] = means.mean()
    print(table.round(3).to_string(), means.round(3).to_string(), sep="\n\n")
    print(f"\n{table['under half'].sum()} sets score under half of their best peer told nothing.")
    return table


if __name__ == "__main__":
    main()
