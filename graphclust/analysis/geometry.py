"""The signs of the curse of dimensionality, each measured on a sample of distinct rows."""

import math
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import ndimage

from graphclust.analysis.sampling import distance_blocks
from graphclust.builders.snn import snn_graph
from graphclust.measures import get_measure
from graphclust.model import NOISE, Graph, Source
from graphclust.prepare.mixed import MixedEncoder
from graphclust.runtime import run_in_chunks, run_tasks
from graphclust.runtime.arrays import Floats, Ints, dense

if TYPE_CHECKING:
    import pandas as pd

N_QUERIES = 200
N_BINS = 50
LEAST_PROMINENCE = 0.05
NORMS = "l1", "l2", "l3"
TERMS_PER_NORM = 2e7  # differences that the contrast under one norm may cost
COLUMN_DRAWS = 10
SET_MEASURES = "hamming", "jaccard", "packed_jaccard"


class Histogram(NamedTuple):
    """Distances between random rows: the ``counts`` between ``edges``, and where they peak."""

    counts: Ints
    edges: Floats
    peaks: Floats


class Occupancy(NamedTuple):
    """The cells that hold two rows or more when each column is halved (Hinneburg and Keim 1999).

    ``share`` of the rows lie in them, and ``expected`` would if they were uniform. Wide data is
    averaged over random sets of ``n_columns`` columns.
    """

    n_cells: float
    share: float
    expected: float
    n_columns: int


def query_distances(source: Source) -> Floats:
    """Return the distances from the first rows to all, with NaN from a row to itself."""
    queries = np.arange(min(N_QUERIES, source.n_rows))
    measure = distance_blocks(source, queries, np.arange(source.n_rows))
    distances = np.vstack(run_in_chunks(measure, len(queries), chunk=50))
    distances[queries, queries] = np.nan
    return distances


def histogram(distances: Floats) -> Histogram:
    """Bin the distances, and find the prominent peaks of the smoothed counts."""
    values = distances[np.triu(np.ones(distances.shape, dtype=bool), 1)]  # each pair once
    low, high = float(values.min()), float(values.max())
    margin = 0 if high - low > 1e-9 * high else max(high / 2, 0.5)
    counts, edges = np.histogram(values, N_BINS, (low - margin, high + margin))
    smooth = np.pad(ndimage.gaussian_filter1d(counts.astype(float), 1.5, mode="constant"), 1)
    peaks = [place - 1 for place in range(1, N_BINS + 1) if _is_prominent(smooth, place)]
    return Histogram(counts, edges, ((edges[:-1] + edges[1:]) / 2)[peaks])


def _is_prominent(heights: Floats, place: int) -> bool:
    """Do what SciPy's find_peaks does, whose module takes longer to import than all of this."""
    top = heights[place]
    left = takewhile(lambda height: height < top, heights[place - 1 :: -1])
    right = takewhile(lambda height: height <= top, heights[place + 1 :])
    base = max(min(left, default=top), min(right, default=top))
    return bool(top - base >= LEAST_PROMINENCE * heights.max())


def contrasts(distances: Floats) -> tuple[Floats, Floats]:
    """Return each query's relative and absolute contrast, ignoring distances of 0."""
    farthest = np.fmax.reduce(distances, axis=1)
    nearest = np.where(distances > 0, distances, farthest[:, None]).min(axis=1)
    return (farthest - nearest) / np.where(nearest > 0, nearest, 1), farthest - nearest


def contrast_by_norm(source: Source) -> "pd.DataFrame":
    """Return the median relative and the mean absolute contrast under each norm."""
    import pandas as pd

    data = source.data
    n_terms = 8 * data.nnz if source.is_sparse else data.size  # merging sparse rows is slower
    queries = data[: int(np.clip(TERMS_PER_NORM // max(1, n_terms), 8, N_QUERIES))]

    def under(norm: str) -> tuple[float, float]:
        relative, absolute = contrasts(get_measure(norm).block(queries, data))
        return float(np.median(relative)), float(absolute.mean())

    index = pd.Index(NORMS, name="norm")
    return pd.DataFrame(run_tasks(under, NORMS), index, ["relative", "absolute"])


def skewness(values: Ints) -> float:
    """Return the population skewness, or 0 if all values are equal."""
    gaps = values - values.mean()
    return float((gaps**3).mean() / (gaps**2).mean() ** 1.5) if gaps.any() else 0.0


def is_numeric(source: Source) -> bool:
    """Tell whether the rows are dense amounts with no gaps, and not sets or categories."""
    encoder = source.transform
    if source.is_sparse or source.has_categories or source.measure.name in SET_MEASURES:
        return False
    if isinstance(encoder, MixedEncoder):
        return not (encoder.is_nominal.any() or np.isnan(source.data).any())
    return True


def occupancy(source: Source, rng: np.random.Generator) -> Occupancy:
    """Count the multiply occupied cells."""
    data, n_rows = source.data.tocsc() if source.is_sparse else source.data, source.n_rows
    if source.is_sparse:
        lows, highs = data.min(axis=0).toarray(), data.max(axis=0).toarray()
    else:
        lows, highs = np.fmin.reduce(data), np.fmax.reduce(data)
    varying = np.flatnonzero(highs > lows)
    width = min(len(varying), math.ceil(2 * math.log2(n_rows)))
    found = []
    for _ in range(1 if width == len(varying) else COLUMN_DRAWS):
        columns = rng.choice(varying, width, replace=False)
        values = dense(data[:, columns])
        cells = (values >= lows[columns] / 2 + highs[columns] / 2) @ 2 ** np.arange(width)
        counts = np.unique(cells, return_counts=True)[1]
        found.append((np.count_nonzero(counts > 1), counts[counts > 1].sum() / n_rows))
    expected = -math.expm1((n_rows - 1) * math.log1p(-(0.5**width))) if width else 1.0
    n_cells, share = np.mean(found, axis=0).tolist()
    return Occupancy(n_cells, share, expected, width)


def impurities(knn: Graph, classes: Ints) -> tuple[float, float]:
    """Return the share of nearest neighbors, and of all listed ones, that are of another class."""
    theirs = classes[knn.indices.reshape(knn.n_nodes, -1)][classes != NOISE]
    differs = theirs != classes[classes != NOISE, None]
    return (float(differs[:, 0].mean()), float(differs.mean())) if differs.size else (np.nan,) * 2


def impurity_by_strength(knn: Graph, classes: Ints) -> "pd.DataFrame":
    """Return the number of SNN edges of each strength, and the share that joins two classes."""
    import pandas as pd

    snn = snn_graph(knn)
    tails, heads = classes[snn.tails], classes[snn.indices]
    is_counted = snn.once & (tails != NOISE) & (heads != NOISE)
    shared = pd.Index(snn.weights[is_counted].astype(int), name="shared")
    is_impure = pd.Series((tails != heads)[is_counted], shared)
    return is_impure.groupby("shared").agg(edges="size", impurity="mean")
