"""Write the generated samples again: ``python datasets/generate.py``."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

import graphclust as gcl

HERE = Path(__file__).parent


def write_lines(name, lines):
    (HERE / name).write_text("".join(f"{line}\n" for line in lines), newline="\n")


def write_table(name, X, classes):
    table = pd.DataFrame(X.round(3), columns=[f"x{column + 1}" for column in range(X.shape[1])])
    table.insert(0, "sample", [f"s{row + 1:03}" for row in range(len(X))])
    table.assign(**{"class": classes}).to_csv(HERE / name, index=False, lineterminator="\n")


def blobs():
    X, truth = make_blobs([60, 50, 40], n_features=6, random_state=0)
    write_table("blobs.csv", X, np.array(["red", "green", "blue"])[truth])


def subspaces():
    X, planted = gcl.datasets.make_subspaces(400, 10, n_clusters=3, n_relevant=3)
    classes = np.full(len(X), "noise", dtype=object)
    for rows, features in planted:
        classes[rows] = "+".join(f"x{column + 1}" for column in features)
    write_table("subspaces.csv", X, classes)


def baskets():
    lists, _, _ = gcl.datasets.make_baskets(400, 32, n_clusters=4)
    write_lines("baskets.basket", map(",".join, lists))


def concepts():
    X, truth, *_ = gcl.datasets.make_concepts(
        120, n_clusters=3, n_general=100, n_specialized=30, length=40
    )
    rows = (zip(row.indices + 1, row.data, strict=True) for row in (X[[i]] for i in range(120)))
    pairs = (" ".join(f"{column} {count:g}" for column, count in row) for row in rows)
    write_lines("concepts.mat", [f"{X.shape[0]} {X.shape[1]} {X.nnz}", *pairs])
    write_lines("concepts.mat.rclass", truth)


def communities():
    graph = nx.planted_partition_graph(3, 15, p_in=0.5, p_out=0.02, seed=0)
    graph.graph.clear()
    nx.write_graphml(graph, HERE / "communities.graphml")


if __name__ == "__main__":
    for write in (blobs, subspaces, baskets, concepts, communities):
        write()
