"""What to do about a diagnosis, in plain words."""

from typing import NamedTuple

import numpy as np

from graphclust.analysis.findings import Diagnosis
from graphclust.analysis.geometry import is_numeric
from graphclust.analysis.structure.verdict import LEAST_ROWS
from graphclust.model import Source
from graphclust.model.views import brief
from graphclust.prepare.baskets import Baskets
from graphclust.runtime.arrays import Floats, Ints

SWAMPING_RATIO = 20  # of standard deviations
SWAMPING_SHARE, LONE_RATIO = 0.8, 6  # for one column that swamps all others
MANY_COLUMNS = 10
HIGH_HUBNESS = 1.5
LOW_CONTRAST = 0.5


class Scaled(NamedTuple):
    """What `diagnose` finds after standardizing columns that swamp the distance."""

    share: float
    is_automatic: bool  # whether `cluster` would do so by itself
    impurity: float | None


def swamping_columns(data: Floats, variances: Floats) -> Ints:
    """Return the columns that drown the others, largest first, or none.

    Columns that mostly hold one value, like the corners of images, do not count as drowned.
    """
    spreads = np.sqrt(variances)
    nothing = np.empty(0, dtype=np.int64)
    ordered = np.sort(data[:400].T.copy())
    quarter = ordered.shape[1] // 4
    lively = spreads[ordered[:, quarter] < ordered[:, -1 - quarter]]
    if len(lively) < 2:
        return nothing
    ratio = lively.max() / np.quantile(lively, 0.25, method="lower")
    is_lone = variances.max() >= SWAMPING_SHARE * variances.sum()
    if ratio < (LONE_RATIO if is_lone else SWAMPING_RATIO):
        return nothing
    order = np.argsort(-variances, kind="stable")
    return order[: 1 + np.searchsorted(np.cumsum(variances[order]), 0.9 * variances.sum())]


def advise(found: Diagnosis, source: Source, scaled: Scaled | None) -> tuple[str, ...]:
    """Say whether there is structure, whether scales matter, and what to try."""
    sentences = (
        _on_structure(found),
        _on_scales(found, scaled),
        _on_labels(found),
        _on_measure(found, source),
        _on_method(found, source, scaled),
    )
    return tuple(sentence for sentence in sentences if sentence)


def _on_structure(found: Diagnosis) -> str:
    if found.structure == "unknown":
        return f"It takes {LEAST_ROWS} distinct rows to tell groups from chance."
    sentence = {
        "clear": "There is clear structure: the rows fall into groups",
        "weak": "There is weak structure: any groups touch or overlap",
        "none": "No structure was found: the rows form one cloud with no gaps",
    }[found.structure]
    return f"{sentence}."


def _on_scales(found: Diagnosis, scaled: Scaled | None) -> str | None:
    if scaled is None:
        return None if found.column_shares is None else "No column dominates the distance."
    names = brief(
        [name if isinstance(name, str) else f"column {name}" for name in found.swamping_columns]
    )
    sentence = (
        f"Column scales swamp the distance: {scaled.share:.1%} of the variance is in {names}. "
        "Unless the columns share one unit, standardize them with scale(X)."
    )
    if scaled.impurity is not None:
        sentence += f" Impurity goes from {found.impurity:.1%} to {scaled.impurity:.1%}."
    return sentence + " cluster(X) sees to that by itself." * scaled.is_automatic


def _on_labels(found: Diagnosis) -> str | None:
    impurity, chance = found.impurity, found.chance_impurity
    if impurity is None or not chance or np.isnan(impurity):
        return None
    if impurity <= chance / 4:
        judgment = "follow the labels well"
    else:
        judgment = "follow the labels in part" if impurity <= 0.8 * chance else "ignore the labels"
    return (
        f"Neighbors {judgment}: {impurity:.1%} of rows are nearest to another class, against "
        f"{chance:.0%} by chance."
    )


def _on_measure(found: Diagnosis, source: Source) -> str:
    data, metric = source.data, found.metric
    values = data.data if source.is_sparse else data[:200]
    is_binary = bool(((values == 0) | (values == 1)).all())
    is_counts = bool(((values >= 0) & (values == np.rint(values))).all())
    filled = np.count_nonzero(values) / (
        source.n_rows * source.n_columns if source.is_sparse else values.size
    )
    is_thin = filled < 0.1 and source.n_columns >= MANY_COLUMNS
    if metric in ("gower", "hamming", "packed_jaccard"):
        return f'Keep metric="{metric}".'
    if is_binary and metric != "jaccard":
        return 'The columns are 0 or 1: try metric="jaccard", or "hamming" if shared 0s count too.'
    if is_thin and is_counts and not is_binary:
        return 'These look like counts: try weighting="tfidf" with metric="cosine".'
    if is_thin and metric not in ("cosine", "jaccard", "braycurtis", "correlation"):
        return 'Most values are 0, so row lengths rule this distance: try metric="cosine".'
    if found.has_structure and found.hubness > 2 * HIGH_HUBNESS and metric == "euclidean":
        return 'A few hub rows are near to everything: try metric="cosine", or reduce_dimension(X).'
    return f'Keep metric="{metric}".'


def _on_method(found: Diagnosis, source: Source, scaled: Scaled | None) -> str:
    if found.structure == "unknown":
        return "With so few rows, read the dendrogram of Agglomerative."
    if not found.has_structure:
        sentence = "KMeans can still divide the cloud, but expect no natural borders."
        if is_numeric(source) and source.n_columns >= MANY_COLUMNS:
            sentence += " If groups could hide in a few columns, try MAFIA or PROCLUS."
        return sentence
    start = f"Start with cluster({'X' if scaled is None or scaled.is_automatic else 'scale(X)'})"
    if found.metric == "jaccard" or isinstance(source, Baskets):
        other = "ROCK groups sets by their common neighbors, and HypergraphClustering groups items"
    elif source.is_sparse:
        other = "SNNTopics finds tight topics, and leaves the other rows out"
    elif found.structure == "weak":
        other = "KMeans suits overlapping groups if you know their number; check with evaluate"
    elif source.n_columns <= 3:
        other = "With so few columns, DBSCAN and Chameleon also work, and DBSCAN finds noise"
    elif found.hubness > HIGH_HUBNESS or found.relative_contrast < LOW_CONTRAST:
        other = (
            "Distances are too alike for density methods such as DBSCAN, which merge groups here"
        )
    else:
        other = "SNNDensity leaves noise out, but merges groups that touch"
    return f"{start}. {other}."
