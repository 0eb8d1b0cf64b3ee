"""The public sets of baskets, read without graphclust. A missing file raises FileNotFoundError."""

import gzip

import numpy as np
import pandas as pd

from benchmarks.data import DATA, Labelled

FOLDER = DATA / "baskets"


def fimi(name: str) -> list[list[int]]:
    """The baskets of retail, T10I4D100K or mushroom."""
    path = FOLDER / f"{name}.dat"
    with open(path) if path.exists() else gzip.open(f"{path}.gz", "rt") as file:
        return [list(map(int, line.split())) for line in file]


def groceries() -> list[list[str]]:
    return [line.split(",") for line in (FOLDER / "groceries.csv").read_text().splitlines()]


def house_votes() -> Labelled:
    """A frame of y, n and ?, and each member's party."""
    frame = pd.read_csv(FOLDER / "house-votes-84.data", header=None)
    return Labelled(frame.drop(columns=0), frame[0].factorize()[0])


def stock_moves() -> Labelled:
    """A row per day and a column per move of a stock beyond 2%, and the sector of each column."""
    changes = pd.read_csv(FOLDER / "sp500_close.csv.gz").pct_change()[1:]
    moves = [(changes > 0.02).add_suffix(" up"), (changes < -0.02).add_suffix(" down")]
    sectors = pd.read_csv(FOLDER / "sp500_info.csv")["sector"].factorize()[0]
    return Labelled(pd.concat(moves, axis=1), np.tile(sectors, 2))


def purity(labels: np.ndarray, truth: np.ndarray) -> float:
    """The share of the labelled rows that belong to their cluster's largest class."""
    table = pd.crosstab(labels[labels >= 0], truth[labels >= 0])
    return table.max(axis=1).sum() / max(1, np.count_nonzero(labels >= 0))
