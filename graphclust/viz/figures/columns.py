"""Pictures of what sets each cluster apart: its telling columns, and its typical images."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from graphclust.analysis.description.features import NO_LEVEL, Features
from graphclust.analysis.description.report import typical_of
from graphclust.analysis.description.subject import Contrast
from graphclust.analysis.profiles import cluster_means
from graphclust.model import Clustering, Members
from graphclust.model.views import brief
from graphclust.runtime.arrays import Floats, Ints
from graphclust.viz.captions import headline, shortened, shown_of
from graphclust.viz.figures import canvas
from graphclust.viz.figures.listings import label_lines
from graphclust.viz.pictures import pictures_of

DOT_SPACING, CELL_WIDTH = 1.6 * canvas.SMALL, 4.6 * canvas.SMALL  # points
WIDEST_SCORE = 2  # standard deviations, at which the colors of a heat map end
MOST_IMAGES, IMAGE_SIDE = 16, 200  # in a line, and pixels


def draw_columns(ax: Axes, contrast: Contrast) -> None:
    """Draw a heat map of a table's telling columns, or a dot plot of genes, terms or items."""
    result, features = contrast.result, contrast.found[-1]
    ids, is_table = label_lines(ax, result, 1.7), features.of.kind == "table"
    indent = max((canvas.text_size(text.get_text())[0] for text in ax.get_yticklabels()), default=0)
    room = (canvas.size_in_points(ax)[0] - indent) / (CELL_WIDTH if is_table else DOT_SPACING)
    places = _telling(features, ids, contrast.n_features, max(3, int(room)))
    columns = features.columns[places]
    levels = np.full(len(places), NO_LEVEL) if features.levels is None else features.levels[places]
    values = features.of.values(columns)
    is_coded = levels != NO_LEVEL
    values[:, is_coded] = np.where(np.isnan(values), np.nan, values == levels)[:, is_coded]
    names = [
        features.of.word(column)
        + ("" if level == NO_LEVEL else f"={features.of.levels[column][level]}")
        for column, level in zip(columns.tolist(), levels.tolist(), strict=True)
    ]
    if not len(places):
        note = "no column sets a cluster apart"
    elif is_table:
        note = _draw_cells(ax, features, columns, values, [result.members[id_] for id_ in ids])
    else:
        note = _draw_dots(ax, values, result.members, ids)
    ax.set_xticks(range(len(names)), [shortened(name, 22) for name in names], **canvas.SLANTED)
    ax.set(xlim=(-0.5, max(1, len(names)) - 0.5), ylim=(max(1, len(ids)) - 0.5, -0.5))
    canvas.set_heading(
        ax, headline(result), note, shown_of(len(ids), result.n_clusters, "clusters")
    )


def _telling(features: Features, ids: list[int], each: int, most: int) -> Ints:
    """Let the clusters take turns to pick their best features, and then sort these by cluster."""
    offers = [
        (t, line, p) for line, id_ in enumerate(ids) for t, p in enumerate(features.places(id_))
    ]
    picked: dict[tuple[int, int], tuple[int, int]] = {}
    for turn, line, place in sorted(offers):
        level = NO_LEVEL if features.levels is None else features.levels[place]
        column = int(features.columns[place])
        is_binary = len(features.of.levels.get(column, ())) == 2  # one level says it all
        if turn < each and len(picked) < most:
            picked.setdefault((column, 0 if is_binary else level), (line, place))
    return np.array([place for _, place in sorted(picked.values())], dtype=np.int64)


def _draw_cells(
    ax: Axes, features: Features, columns: Ints, values: Floats, members: list[Ints]
) -> str:
    import pandas as pd

    frame = pd.DataFrame(values)
    is_share = ((frame == 0) | (frame == 1) | frame.isna()).all().to_numpy()
    # Ranks keep a few huge amounts from leaving all other cells pale.
    ranks = frame.rank()
    scores = ((ranks - ranks.mean()) / ranks.std(ddof=0)).to_numpy()
    shades = np.array([pd.DataFrame(scores[rows]).mean() for rows in members])
    scale = ScalarMappable(Normalize(-WIDEST_SCORE, WIDEST_SCORE), "RdBu_r")
    ax.imshow(scale.to_rgba(shades), aspect="auto", gid="cells")
    for line, rows in enumerate(members):
        usual = np.where(is_share, frame.iloc[rows].mean(), frame.iloc[rows].median())
        for place in np.flatnonzero(~np.isnan(usual)).tolist():
            value = features.of.in_units(columns[place], float(usual[place]))
            text = f"{value:.0%}" if is_share[place] else _in_a_cell(value)
            color = "white" if abs(shades[line, place]) > 0.55 * WIDEST_SCORE else canvas.INK
            ax.text(place, line, text, **canvas.LABEL).set_color(color)
    bar = canvas.draw_color_bar(ax, scale, "against all rows")
    bar.set_ticks([-WIDEST_SCORE, 0, WIDEST_SCORE], labels=["lower", "alike", "higher"])
    return "medians, and shares of rows" if is_share.any() else "medians"


def _in_a_cell(value: object) -> str:
    if isinstance(value, float):
        return canvas.rounded(value)
    if hasattr(value, "days"):
        return f"{value.days:,} d" if abs(value.days) > 1 else brief(value).split()[-1][:8]
    return f"{value:%d %b\n%Y}"


def _draw_dots(ax: Axes, values: Floats, members: Members, ids: list[int]) -> str:
    shares, means = (cluster_means(v, members)[ids] for v in ((values != 0) * 1.0, values))
    shades = means / np.maximum(np.abs(means).max(axis=0), 1e-300)
    steps = canvas.size_in_points(ax) * 0.75 / means.shape[::-1]
    fullest = next(top for top in (0.05, 0.1, 0.25, 0.5, 1) if shares.max() <= top + 1e-9)
    area = min(*steps, 16) ** 2 / fullest
    scale = ScalarMappable(Normalize(0, 1), "Reds")
    lines, places = np.indices(means.shape).reshape(2, -1)
    style: canvas.Style = {"edgecolors": canvas.INK, "linewidths": 0.3, "gid": "dots"}
    ax.scatter(places, lines, area * shares.ravel(), scale.to_rgba(shades.ravel()), **style)
    keys = fullest * np.array([1, 0.6, 0.2])
    dots = [
        Line2D([], [], marker="o", ls="", color="gray", mew=0, ms=(area * k) ** 0.5) for k in keys
    ]
    canvas.put_legend(ax, dots, [f"{key:.0%}" for key in keys], "rows with it")
    bar = canvas.draw_color_bar(ax, scale, "mean, relative to the highest", bottom=0.02, height=0.5)
    bar.set_ticks([0, 0.5, 1])
    return ""


def draw_images(ax: Axes, result: Clustering) -> None:
    """Draw a line of typical images for each of the largest clusters."""
    ids = label_lines(ax, result, 2.2)
    width, height = canvas.size_in_points(ax)
    n_across = int(np.clip(width / height * len(ids), 3, MOST_IMAGES))
    typical = typical_of(result, result.graph.source, n_across)
    cells = [(line, *pair) for line, id_ in enumerate(ids) for pair in enumerate(typical[id_])]
    images = (
        pictures_of(result, np.array([row for *_, row in cells]), IMAGE_SIDE) if cells else None
    )
    for (line, place, _), pixels in zip(cells, () if images is None else images, strict=True):
        half = 0.46 * np.array(pixels.shape[:2]) / max(pixels.shape[:2])
        extent = place - half[1], place + half[1], line + half[0], line - half[0]
        ax.imshow(pixels, "gray", vmin=0, vmax=255, extent=extent)
    ax.set(xlim=(-0.5, n_across - 0.5), ylim=(max(1, len(ids)) - 0.5, -0.5), xticks=[], anchor="W")
    left_out = shown_of(len(ids), result.n_clusters, "clusters")
    canvas.set_heading(ax, headline(result), "the most typical first", left_out)
