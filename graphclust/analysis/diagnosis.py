"""A look at data before clustering it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.analysis import geometry
from graphclust.analysis.advice import Scaled, advise, swamping_columns
from graphclust.analysis.geometry import Histogram, Occupancy
from graphclust.analysis.inputs import as_classes, as_rows
from graphclust.analysis.reports import Line, figure, html_report, text_report
from graphclust.analysis.structure import Verdict, find_structure, is_numeric
from graphclust.builders.knn import knn_graph
from graphclust.measures import Metric
from graphclust.model import NOISE, Graph, Source
from graphclust.model.views import counted
from graphclust.prepare import Weighting
from graphclust.prepare.columns import scale
from graphclust.runtime import check_integer, configure, one_blas_thread
from graphclust.runtime.arrays import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

N_NEIGHBORS = 10
SCALE_FREE = "canberra", "mean_canberra", "gower"
BARS = " ▁▂▃▄▅▆▇█"


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What `diagnose` returns. Every figure is of the sample.

    Attributes
    ----------
    structure : {"clear", "weak", "none", "unknown"}
        Whether the rows fall into groups. ``leakage`` and ``valley`` are the evidence.
    advice : tuple of str
    histogram : Histogram
        The ``counts``, ``edges`` and ``peaks`` of distances. Groups tend to give two peaks or more.
    relative_contrasts : ndarray
        (farthest - nearest) / nearest, from each of 200 rows; `relative_contrast` is their median.
    absolute_contrast : float
        The mean of farthest - nearest.
    contrast_by_norm : DataFrame or None
        Both contrasts under L1, L2 and L3. None for categories and gaps.
    in_degrees : ndarray of int
        How many rows list each among their ``n_neighbors`` nearest; `hubness` is their skewness.
    occupancy : Occupancy
        The multiply occupied cells.
    intrinsic_dimension : float
        It reads low above about 20, where a sample is too sparse.
    column_shares : Series or None
        Each dense column's share of the variance.
    swamping_columns : tuple
        The columns whose scale drowns the others, if any.
    impurity, neighborhood_impurity, chance_impurity : float or None
        Given labels, the share of another class among nearest neighbors, among the
        ``n_neighbors`` nearest, and among all rows.
    impurity_by_strength : DataFrame or None
        The same for the SNN edges of each strength.
    """

    n_rows: int
    n_columns: int
    n_sampled: int
    n_neighbors: int
    metric: str
    structure: Verdict
    leakage: float
    valley: float
    histogram: Histogram
    relative_contrasts: Floats
    absolute_contrast: float
    contrast_by_norm: "pd.DataFrame | None"
    in_degrees: Ints
    occupancy: Occupancy
    intrinsic_dimension: float
    column_shares: "pd.Series | None" = None
    swamping_columns: tuple[Any, ...] = ()
    impurity: float | None = None
    neighborhood_impurity: float | None = None
    chance_impurity: float | None = None
    impurity_by_strength: "pd.DataFrame | None" = None
    advice: tuple[str, ...] = ()

    @property
    def has_structure(self) -> bool:
        return self.structure in ("clear", "weak")

    @property
    def relative_contrast(self) -> float:
        return float(np.median(self.relative_contrasts))

    @property
    def hubness(self) -> float:
        return geometry.skewness(self.in_degrees)

    @property
    def hubs(self) -> float:
        """The share of rows that are listed over twice as often as the mean."""
        return float(np.mean(self.in_degrees > 2 * self.n_neighbors))

    @property
    def antihubs(self) -> float:
        """The share of rows that no other lists."""
        return float(np.mean(self.in_degrees == 0))

    def _title(self) -> str:
        size = f"{counted(self.n_rows, 'row')} × {counted(self.n_columns, 'column')}"
        sampled = f"; {self.n_sampled:,} distinct rows used" if self.n_sampled < self.n_rows else ""
        return f"Diagnosis of {size}, {self.metric}{sampled}"

    def _lines(self) -> list[Line]:
        counts, edges, peaks = self.histogram
        pairs = counts.reshape(-1, 2).sum(axis=1)
        bars = "".join(BARS[level] for level in np.ceil(8 * pairs / pairs.max()).astype(int))
        span = f"{figure(edges[0])} {bars} {figure(edges[-1])}"
        relative, absolute = "(farthest - nearest) / nearest", "farthest - nearest"
        if self.contrast_by_norm is not None:
            relative += _by_norm(self.contrast_by_norm["relative"])
            absolute += _by_norm(self.contrast_by_norm["absolute"])
        hubs = f"skew of in-degrees; {self.hubs:.0%} are hubs, {self.antihubs:.0%} in no list"
        cells = f"share of rows that share a cell; {self.occupancy.expected:.3f} if uniform"
        evidence = (
            f"leakage {figure(self.leakage)} (1 without groups), valley {figure(self.valley)}"
        )
        lines = [
            Line("distance histogram", counted(len(peaks), "peak"), span),
            Line("relative contrast", self.relative_contrast, relative),
            Line("absolute contrast", self.absolute_contrast, absolute),
            Line("hubness", self.hubness, hubs),
            Line("multiply occupied cells", self.occupancy.share, cells),
            Line("intrinsic dimension", f"{self.intrinsic_dimension:.1f}".replace("nan", "-"), ""),
        ]
        if self.impurity is not None:
            wider = f"{self.neighborhood_impurity:.3f} of the {self.n_neighbors} nearest"
            lines.append(Line("impurity", self.impurity, f"nearest is of another class; {wider}"))
        return [*lines, Line("structure", self.structure, evidence)]

    def __repr__(self) -> str:
        return text_report(self._title(), self._lines(), self.advice)

    def _repr_html_(self) -> str:
        return html_report(self._title(), self._lines(), self.advice)


def _by_norm(values: "pd.Series") -> str:
    return "; " + ", ".join(f"{norm.upper()} {value:.3g}" for norm, value in values.items())


def diagnose(
    X: Any,
    labels: Any = None,
    *,
    metric: Metric | None = None,
    weighting: Weighting | None = None,
    sample_size: int = 2_000,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Diagnosis:
    """Measure how well distances can separate the rows, and advise how to cluster them.

    After one pass over the data, the cost depends only on ``sample_size`` and on the columns.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, list of texts, baskets or Graph
    labels : one label per row, optional
        Known classes, to measure how often neighbors cross them.
    metric, weighting
        See `as_source`.
    sample_size : int, default=2000
        The most distinct rows to look at. A group needs about a dozen among them to be seen.
    random_state : int, default=0
        Seeds the reference data. The sample depends only on the content of the rows.
    n_jobs, progress
        See `set_config`.

    Examples
    --------
    >>> cloud = np.random.default_rng(0).normal(size=(300, 5))
    >>> diagnose(cloud).structure, diagnose(np.vstack([cloud, cloud + 4])).structure
    ('none', 'clear')
    """
    sample_size = check_integer(sample_size, "sample_size", minimum=2)
    seed = check_integer(random_state, "random_state", minimum=0)
    with configure(n_jobs=n_jobs, progress=progress), one_blas_thread():
        source = as_rows(X, metric, weighting)
        rows, classes = source.distinct[:sample_size], None
        if len(rows) < 2:
            raise ValueError("X has 1 distinct row, and so no distances. Pass at least 2.")
        if labels is not None:
            classes = as_classes(labels, source.n_rows, source.row_names, "labels").codes[rows]
        knn = _neighbors(source.subset(rows))
        found, sample, scaled = _measured(knn, source.n_rows, seed), knn.require_source(), None
        if classes is not None:
            found = _with_impurity(found, knn, classes)
        if is_numeric(sample):
            found, scaled = _with_scales(found, sample, classes, seed)
        return replace(found, advice=advise(found, sample, scaled))


def _neighbors(sample: Source) -> Graph:
    return knn_graph(sample, int(np.clip(sample.n_rows // 6, 1, N_NEIGHBORS)))


def _measured(knn: Graph, n_rows: int, seed: int) -> Diagnosis:
    sample, structure = knn.require_source(), find_structure(knn, seed)
    distances = geometry.query_distances(sample)
    relative, absolute = geometry.contrasts(distances)
    has_norms = sample.is_sparse or is_numeric(sample)
    return Diagnosis(
        n_rows=n_rows,
        n_columns=sample.n_columns,
        n_sampled=sample.n_rows,
        n_neighbors=knn.params["n_neighbors"],
        metric=sample.measure.name,
        structure=structure.verdict,
        leakage=structure.leakage,
        valley=structure.valley,
        histogram=geometry.histogram(distances),
        relative_contrasts=relative,
        absolute_contrast=float(absolute.mean()),
        contrast_by_norm=geometry.contrast_by_norm(sample) if has_norms else None,
        in_degrees=np.bincount(knn.indices, minlength=knn.n_nodes),
        occupancy=geometry.occupancy(sample, np.random.default_rng(seed)),
        intrinsic_dimension=geometry.intrinsic_dimension(knn),
    )


def _with_impurity(found: Diagnosis, knn: Graph, classes: Ints) -> Diagnosis:
    nearest, listed = geometry.impurities(knn, classes)
    known = classes[classes != NOISE]
    shares = np.bincount(known) / max(1, len(known))
    return replace(
        found,
        impurity=nearest,
        neighborhood_impurity=listed,
        chance_impurity=float(1 - np.square(shares).sum()),
        impurity_by_strength=geometry.impurity_by_strength(knn, classes),
    )


def _with_scales(
    found: Diagnosis, sample: Source, classes: Ints | None, seed: int
) -> tuple[Diagnosis, Scaled | None]:
    """Find the columns that swamp the distance, and try what standardizing would change."""
    import pandas as pd

    if sample.measure.name in SCALE_FREE:
        return found, None
    variances = sample.data.var(axis=0, dtype=np.float64)
    shares = pd.Series(variances / variances.sum(), sample.column_names, name="share")
    swamping = shares.iloc[swamping_columns(sample.data, variances)]
    found = replace(found, column_shares=shares, swamping_columns=tuple(swamping.index.tolist()))
    if swamping.empty:
        return found, None
    knn = _neighbors(scale(sample))
    impurity = None if classes is None else geometry.impurities(knn, classes)[0]
    return found, Scaled(swamping.sum(), find_structure(knn, seed).verdict, impurity)
