"""The words that plots and the explorer put on results."""

import numpy as np

from graphclust.analysis.inputs import labels_of_clusters
from graphclust.analysis.titles import cluster_titles
from graphclust.model import NOISE, Clustering
from graphclust.model.views import counted


def headline(result: Clustering, noun: str = "row") -> str:
    """Return, for example, ``3 clusters of 150 rows, 4 of them noise``."""
    n_noise = np.count_nonzero(result.labels == NOISE)
    noise = f", {n_noise:,} of them noise" if n_noise else ""
    return f"{counted(result.n_clusters, 'cluster')} of {counted(len(result.labels), noun)}{noise}"


def shown_of(n_shown: int, n_all: int, things: str) -> str:
    """Say that a picture leaves something out, if it does."""
    return f"{n_shown:,} of {n_all:,} {things} shown" if n_shown < n_all else ""


def shortened(value: object, width: int) -> str:
    """Return a value as one line of at most ``width`` printable characters."""
    text = " ".join(str(value)[: 4 * width].split())
    if not text.isprintable():
        text = "".join(char if char.isprintable() else "\ufffd" for char in text)
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def short_titles(result: Clustering, width: int, n_words: int = 3) -> list[str]:
    """Return the title of each id. An automatic one loses whole words until it fits."""
    titles = []
    for title, name in zip(cluster_titles(result, n_words), result.names, strict=True):
        while name is None and len(title) > width and ", " in title:
            title = title.rpartition(", ")[0]
        titles.append(shortened(title, width))
    return titles


def given_titles(result: Clustering, width: int) -> list[str]:
    return [shortened(name or "", width) for name in result.names]


def numbered_titles(result: Clustering, width: int) -> list[str]:
    """Return what a legend calls each id, such as ``3: tea, milk``, and last "noise" for -1."""
    pairs = zip(labels_of_clusters(result), short_titles(result, width), strict=True)
    return [*(f"{label}: {title}" if title else str(label) for label, title in pairs), "noise"]


def line_names(result: Clustering) -> list[str]:
    """Return each id's name or else its label, for pictures that show its features themselves."""
    pairs = zip(result.names, labels_of_clusters(result), strict=True)
    return [*(shortened(name or label, 28) for name, label in pairs), "noise"]


def largest_ids(result: Clustering, most: int) -> list[int]:
    """Return the ids of the largest clusters, in rising order."""
    largest = np.argsort(-result.sizes[result.ids], kind="stable")[:most]
    return sorted(result.ids[largest].tolist())


def own_terms(result: Clustering) -> str | None:
    """Return the key under which the method has listed clusters' terms or items, if any."""
    keys = (key for key in ("terms", "items") if any(key in model for model in result.models))
    return next(keys, None)
