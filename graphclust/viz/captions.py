"""The words that plots and the explorer put on results."""

import numpy as np

from graphclust.analysis.description.subject import Contrast, subject_of
from graphclust.model import NOISE, Clustering
from graphclust.model.views import counted


def headline(result: Clustering) -> str:
    """Return, for example, ``3 clusters of 150 rows, 4 of them noise``."""
    n_noise = np.count_nonzero(result.labels == NOISE)
    noise = f", {n_noise:,} of them noise" if n_noise else ""
    return f"{counted(result.n_clusters, 'cluster')} of {counted(len(result.labels), 'row')}{noise}"


def shown_of(n_shown: int, n_all: int, things: str) -> str:
    """Say that a picture leaves something out, if it does."""
    return f"{n_shown:,} of {n_all:,} {things} shown" if n_shown < n_all else ""


def shortened(value: object, width: int) -> str:
    """Return a value as one line of at most ``width`` printable characters."""
    text = " ".join(str(value)[: 4 * width].split())
    if not text.isprintable():
        text = "".join(char if char.isprintable() else "\ufffd" for char in text)
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def own_terms(result: Clustering) -> str | None:
    """Return the key under which the method has listed each cluster's terms or items, if any."""
    keys = [key for key in ("terms", "items") if all(key in model for model in result.models)]
    return keys[0] if keys and result.models else None


def leading_terms(result: Clustering, n_clusters: int, count: int) -> list[list[str]]:
    """Return the terms or items of the first clusters, or else the columns that set them apart."""
    if key := own_terms(result):
        return [list(map(str, model[key][:count])) for model in result.models[:n_clusters]]
    contrast = Contrast(result, subject_of(result), count)
    return [[feature.text for feature in contrast.features(label)] for label in range(n_clusters)]
