"""Pictures of reports: a diagnosis, an evaluation, a sweep and a comparison."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from graphclust.analysis.diagnosis import Diagnosis
from graphclust.analysis.evaluation import Evaluation
from graphclust.viz.captions import shortened, shown_of
from graphclust.viz.colors import PALETTE, plot_colors
from graphclust.viz.figures import canvas

if TYPE_CHECKING:
    import pandas as pd

SWEPT_SCORES = ("coverage", "largest_share", "stability", "ari", "nmi")
COMPARED_SCORES = ("n_clusters", "coverage", "modularity", "silhouette", "ari", "stability")
CLUSTER_SCORES = ("size", "conductance", "silhouette", "purity")
MARKERS = "os^Dv"  # so that no line is told by its color alone
MOST_BARS, MOST_COLUMNS = 30, 8
LOG_SPAN = 20  # values that span this factor go on a log scale


def draw_diagnosis(ax: Axes, report: Diagnosis) -> None:
    """Draw the distances, the hubs, the contrast of each norm and the weight of the columns."""
    distances, hubs, contrast, columns = canvas.panels(ax, 2, 2, (70, 62))
    histogram = report.histogram
    distances.stairs(histogram.counts, histogram.edges, fill=True, color=PALETTE[0])
    for peak in histogram.peaks:
        distances.axvline(peak, color=canvas.INK, linewidth=0.8, linestyle=":")
    _label(distances, "Distances between rows", f"{report.metric} distance", "pairs")

    edges = np.unique(np.linspace(0, report.in_degrees.max() + 1, 41).round())
    hubs.hist(report.in_degrees, edges.tolist(), color=PALETTE[0])
    _count_on_log_scale(hubs)
    _label(hubs, f"Hubness {report.hubness:.2g}", "times listed as a neighbor", "rows")

    if report.contrast_by_norm is None:
        contrast.remove()
    else:
        _bars(contrast, report.contrast_by_norm["relative"], PALETTE[0])
        _label(contrast, "Relative contrast by norm", "(farthest - nearest) / nearest")
    if report.column_shares is None:
        columns.remove()
    else:
        _bars(columns, report.column_shares.nlargest(MOST_COLUMNS), PALETTE[0], width=12)
        _label(columns, "Heaviest columns", "share of the variance")
    canvas.set_heading(
        ax,
        f"Structure: {report.structure}",
        f"intrinsic dimension {report.intrinsic_dimension:.3g}",
        f"relative contrast {report.relative_contrast:.3g}",
        "" if report.impurity is None else f"impurity {report.impurity:.1%}",
    )


def draw_sweep(ax: Axes, table: "pd.DataFrame") -> None:
    """Draw the number of clusters over the scores, against the values in the first column."""
    name, values = table.columns[0], table.iloc[:, 0]
    is_numeric = values.dtype.kind in "iuf" and bool(np.isfinite(values).all())
    table = table.iloc[np.argsort(values.to_numpy(), kind="stable")] if is_numeric else table
    places = table.iloc[:, 0].to_numpy() if is_numeric else np.arange(len(table))
    counts, scores = canvas.panels(ax, 2, 1, (0, 14))
    counts.sharex(scores)
    counts.plot(places, table["n_clusters"], "o-", color=canvas.INK, markersize=4)
    counts.yaxis.set_major_locator(MaxNLocator(integer=True))
    if _spans_magnitudes(table["n_clusters"]):
        _count_on_log_scale(counts)
    for score, color, marker in zip(SWEPT_SCORES, PALETTE, MARKERS, strict=False):
        if score in table and table[score].notna().any():
            style: canvas.Style = {"color": color, "marker": marker, "markersize": 4}
            scores.plot(places, table[score], label=score.replace("_", " "), clip_on=False, **style)
    scores.set_ylim(min(0, scores.dataLim.y0), 1)
    scores.legend(frameon=False, fontsize=canvas.SMALL, loc="upper left", bbox_to_anchor=(1, 1))
    if is_numeric and _spans_magnitudes(places):
        scores.set_xscale("log")
        scores.tick_params("x", which="minor", bottom=False, labelbottom=False)
    if not is_numeric or len(places) <= 12:
        names = [f"{v:.3g}" if isinstance(v, float) else shortened(v, 16) for v in table.iloc[:, 0]]
        scores.set_xticks(places, names, **canvas.LITERAL)
    _label(counts, "", "", "clusters")
    _label(scores, "", str(name), "score")
    counts.tick_params("x", which="both", bottom=False, labelbottom=False)
    canvas.set_title(ax, f"Sweep of {name}")


def draw_comparison(ax: Axes, table: "pd.DataFrame") -> None:
    """Draw a bar for each method and score."""
    _score_panels(ax, table[:MOST_BARS], COMPARED_SCORES, PALETTE[0])
    canvas.set_heading(ax, "Methods compared", shown_of(MOST_BARS, len(table), "methods"))


def draw_evaluation(ax: Axes, report: Evaluation) -> None:
    """Draw a bar for each cluster and score."""
    table = report.per_cluster[:MOST_BARS]
    _score_panels(ax, table, CLUSTER_SCORES, plot_colors(range(len(table))))
    canvas.set_heading(ax, report.title, shown_of(MOST_BARS, len(report.per_cluster), "clusters"))


def _score_panels(ax: Axes, table: "pd.DataFrame", wanted: tuple[str, ...], color: Any) -> None:
    scores = [score for score in wanted if score in table and table[score].notna().any()]
    for place, panel in enumerate(canvas.panels(ax, 1, max(1, len(scores)), (14, 20))):
        if scores:
            _bars(panel, table[scores[place]], color, width=0 if place else 24)
            _label(panel, scores[place].removeprefix("n_"), "")
            panel.set_xticks([])
            canvas.set_frame(panel, "left")


def _bars(ax: Axes, values: "pd.Series", color: Any, width: int = 24) -> None:
    places = np.arange(len(values))
    lengths = np.nan_to_num(values.to_numpy(float), posinf=0)
    thickness = min(0.7, 22 * max(len(values), 3) / canvas.size_in_points(ax)[1])
    bars = ax.barh(places, lengths, thickness, color=color)
    numbers = list(map(_short_number, values))
    ax.bar_label(bars, numbers, padding=2, fontsize=canvas.SMALL - 1, color=canvas.INK)
    ax.margins(x=0.3)
    names = [shortened(name, width) if width else "" for name in values.index]
    ax.set_yticks(places, names, **canvas.LITERAL)
    ax.set_ylim(max(len(values), 3) - 0.5, -0.5)


def _short_number(value: float) -> str:
    if 0 < abs(value) < 0.1:
        return f"{value:.2g}"
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}".removesuffix(".00")


def _label(ax: Axes, title: str, across: str, up: str = "") -> None:
    ax.set_title(title, loc="left", fontsize=canvas.SMALL + 1)
    ax.set_xlabel(across, fontsize=canvas.SMALL + 1, **canvas.LITERAL)
    ax.set_ylabel(up, fontsize=canvas.SMALL + 1)
    canvas.set_frame(ax, "left", "bottom")


def _count_on_log_scale(ax: Axes) -> None:
    ax.set_yscale("log")
    ax.set_ylim(0.7, max(10, ax.get_ylim()[1]))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.tick_params("y", which="minor", labelleft=False)


def _spans_magnitudes(values: Any) -> bool:
    return bool(values.min() > 0 and values.max() >= LOG_SPAN * values.min())
