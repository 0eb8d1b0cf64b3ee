"""The figures that `diagnose` returns, and how they print."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.analysis import geometry
from graphclust.analysis.geometry import Histogram, Occupancy
from graphclust.analysis.reports import Line, figure, html_report, text_report
from graphclust.analysis.structure.verdict import Verdict
from graphclust.model.views import counted
from graphclust.runtime.arrays import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

BARS = " ▁▂▃▄▅▆▇█"


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What `diagnose` returns. Every figure is of the sample.

    Attributes
    ----------
    structure : {"clear", "weak", "none", "unknown"}
        Whether the rows fall into groups. ``leakage``, ``valley`` and ``association`` are the
        evidence; see `find_structure`.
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
    association: float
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
        figures = {"leakage": self.leakage, "valley": self.valley, "association": self.association}
        evidence = ", ".join(
            f"{name} {figure(x)}" for name, x in figures.items() if not np.isnan(x)
        )
        lines = [
            Line("distance histogram", counted(len(peaks), "peak"), span),
            Line("relative contrast", self.relative_contrast, relative),
            Line("absolute contrast", self.absolute_contrast, absolute),
            Line("hubness", self.hubness, hubs),
            Line("multiply occupied cells", self.occupancy.share, cells),
            Line("intrinsic dimension", f"{self.intrinsic_dimension:.1f}", ""),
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
