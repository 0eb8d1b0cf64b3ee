"""Rows colored by a column: a legend for categories, and a color bar for amounts."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from graphclust.model import NOISE, Clustering
from graphclust.runtime.arrays import Array, Floats, Ints
from graphclust.viz.captions import numbered_titles, shortened
from graphclust.viz.color_column import color_column
from graphclust.viz.colors import PALETTE, plot_colors
from graphclust.viz.figures import canvas

USUAL = (1, 99)  # percentiles between which the colors run
LOG_SPAN = 30  # positive amounts that span this factor, and are skewed, go on a log scale


class Coloring(NamedTuple):
    """A value for each row. With ``levels`` it is a position among them, or -1 for none."""

    name: str
    values: Array
    levels: list[str] | None = None


def coloring_of(result: Clustering, color: Any) -> Coloring:
    """Read the ``color`` of `plot`: the name of a column, a value per row, or another result."""
    name, column, may_be_codes = color_column(result, color)
    if isinstance(other := getattr(color, "clustering_", color), Clustering):
        return Coloring("", column.to_numpy(), numbered_titles(other, 24)[:-1])
    return _classified(name, column, may_be_codes)


def _classified(name: str, column: Any, may_be_codes: bool) -> Coloring:
    import pandas as pd

    column = column.infer_objects()
    if column.dtype.kind == "M":
        return Coloring(name, column.dt.tz_localize(None).to_numpy())
    if column.dtype.kind == "m":
        return Coloring(f"{name} (days)".strip(), (column / pd.Timedelta(days=1)).to_numpy())
    if column.dtype.kind in "iuf":
        is_whole = may_be_codes and (column.dropna() % 1 == 0).all()
        if not is_whole or column.nunique() > len(PALETTE):
            return Coloring(name, column.to_numpy(np.float64, na_value=np.nan))
        column = column.astype("Int64")
    codes, found = pd.factorize(column, sort=True)
    counts = np.bincount(codes + 1, minlength=len(found) + 1)[1:]
    kept = np.sort(np.argsort(-counts, kind="stable")[: len(PALETTE)])
    places = np.full(len(found) + 1, NOISE)
    places[kept] = np.arange(len(kept))
    return Coloring(name, places[codes], [shortened(found[code], 28) for code in kept])


def draw_colored(ax: Axes, points: Floats, coloring: Coloring, rows: Ints, areas: Floats) -> None:
    """Scatter some rows, and explain their colors beside the picture. Gaps are gray."""
    name, values = shortened(coloring.name, 40), coloring.values[rows]
    if coloring.levels is not None:
        canvas.draw_dots(ax, points, values, areas)
        canvas.draw_legend(ax, values, [*coloring.levels, "other or none"], name)
        return
    is_date = values.dtype.kind == "M"
    numbers = dates.date2num(values) if is_date else values
    is_known = np.isfinite(numbers)
    known = numbers[is_known] if is_known.any() else np.zeros(1)
    low, high = np.percentile(known, USUAL)
    low, high = (low, high) if low < high else (known.min(), max(known.max(), known.min() + 1e-9))
    is_log = low > 0 and high > LOG_SPAN * low and np.median(known) < high / 5
    scale = ScalarMappable((LogNorm if is_log else Normalize)(low, high, clip=True), "viridis")
    colors = np.tile(plot_colors(NOISE), (len(rows), 1))
    colors[is_known] = scale.to_rgba(numbers[is_known])[:, :3]
    order = np.argsort(np.where(is_known, numbers, -np.inf), kind="stable")  # high ones on top
    canvas.scatter(ax, points[order], colors[order], areas[order])
    ends = ["neither", "min", "max", "both"][(known.min() < low) + 2 * (known.max() > high)]
    bar = canvas.draw_color_bar(ax, scale, name, extend=ends)
    if is_date:
        bar.locator = dates.AutoDateLocator(maxticks=7)
        bar.formatter = dates.AutoDateFormatter(bar.locator)
    elif is_log:
        bar.locator, bar.formatter = LogLocator(), StrMethodFormatter("{x:,.12g}")
        bar.minorformatter = NullFormatter()
