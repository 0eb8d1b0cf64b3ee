"""The 89 labelled sets on which quality is measured, each as a user would hold it."""

import gzip
import re
from collections.abc import Iterator

import numpy as np

from benchmarks import data
from benchmarks.data import Labelled

FAMILIES = "documents", "embeddings", "cells", "images", "tables", "mixed", "networks", "shapes"
# The sets outside the folder "suite", with their readers.
OTHERS = {
    "documents": (data.documents, "la1 tr31 tr45 wap tr11 re0 hitech k1b classic3 bbc 20news"),
    "cells": (data.dense, "pbmc"),
    "images": (data.dense, "optdigits pendigits ORL mnist5k fashion10k"),
    "tables": (data.dense, "sat"),
    "shapes": (
        data.shape,
        "chameleon_t4_8k chameleon_t7_10k aggregation compound spiral jain flame d31 atom "
        "chainlink lsun",
    ),
}


def all_sets() -> Iterator[tuple[str, str]]:
    """Yield the family and the name of each set."""
    for family in FAMILIES:
        files = sorted((data.DATA / "suite" / family).glob("*.npz"))
        names = [file.stem for file in files if not file.stem.endswith(".counts")]
        yield from ((family, name) for name in _others(family) + names)


def load(family: str, name: str) -> Labelled:
    """Read a set as raw columns, a frame, a tf-idf matrix or a graph."""
    if name in _others(family):
        return OTHERS[family][0](re.sub(r"(?<=mnist)5k|(?<=fashion)10k", "", name))
    path = data.DATA / "suite" / family / f"{name}.npz"
    with np.load(path) as arrays:
        truth = arrays["y"].astype(int)
        if family == "mixed":
            import pandas as pd

            return Labelled(pd.read_csv(path.with_suffix(".csv")), truth)
        if family == "networks":
            from graphclust import Graph

            edges = arrays["edges"].T
            return Labelled(Graph.from_edges(len(truth), *edges, kind="similarity"), truth)
        X = arrays["X"]
        return Labelled(X.astype(np.float32) if X.dtype == np.float16 else X, truth)


def texts(name: str) -> list[str]:
    """Read the texts that a set of embeddings was made from."""
    path = data.DATA / "suite" / "embeddings" / f"{name}.txt.gz"
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return file.read().removesuffix("\n").split("\n")


def _others(family: str) -> list[str]:
    return OTHERS[family][1].split() if family in OTHERS else []
