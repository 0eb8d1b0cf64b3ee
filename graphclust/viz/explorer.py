"""`explore`: a result to zoom, search and re-cut, in a notebook or in one HTML file."""

import json
import os
from functools import cached_property
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from graphclust.analysis.description.report import describe
from graphclust.model import NOISE, Clustering, Dendrogram, Graph, as_graph, is_graph
from graphclust.model.degenerate import no_degenerate_warnings
from graphclust.runtime import check_integer, safe_writer
from graphclust.runtime.arrays import Ints
from graphclust.viz.captions import headline, shortened
from graphclust.viz.colors import N_COLORS, label_colors
from graphclust.viz.layout import MOST_EDGES, cluster_anchors, is_planar, map_rows, wants_one_scale
from graphclust.viz.levels import ladder_of

NAME_WIDTH, TEXT_WIDTH = 80, 200  # characters that reach the page
N_EXAMPLES = 3
MOST_DESCRIBED = 300  # clusters; smaller ones show their size and some rows


def explore(result: Any, *, max_rows: int = 20_000) -> "Explorer":
    """Open an interactive view of a result.

    Scroll to zoom, drag to move, hover for a row's name or text, search, click a cluster for its
    description, shift-drag to pick rows, and slide to re-cut the same graph.

    Parameters
    ----------
    result : Clustering, fitted estimator, Dendrogram or Graph
        A graph is cut by `leiden`.
    max_rows : int, default=20_000
        With more rows, a sample is drawn, and the view says so.

    Returns
    -------
    Explorer
        It shows itself in a notebook, given the ``notebook`` extra.

    Examples
    --------
    >>> view = explore(knn_graph([[0, 0], [0, 1], [8, 8], [9, 8]], 1))
    >>> view.result.n_clusters, view.selection.tolist()
    (2, [])
    """
    result = as_graph(result) if is_graph(result) else result
    if not (isinstance(result, Clustering | Dendrogram | Graph) or hasattr(result, "get_params")):
        raise TypeError(
            "explore takes a clustering, a fitted estimator, a dendrogram or a graph; got "
            f"{type(result).__name__}. For data, try explore(cluster(X))."
        )
    return Explorer(result, check_integer(max_rows, "max_rows"))


class Explorer:
    """What `explore` returns.

    Attributes
    ----------
    selection : ndarray of int
        The positions of the selected rows. A clicked cluster and a search give all their rows,
        drawn or not; a dragged box gives the drawn rows in it.
    result : Clustering
        The cut at which the slider stands.
    widget : anywidget.AnyWidget
        The view itself, for a layout of ipywidgets.
    """

    def __init__(self, obj: Any, max_rows: int) -> None:
        self._rungs, self._level = ladder_of(obj)
        self._cuts: dict[int, Clustering] = {}
        self._rows, self._points = map_rows(self.result, max_rows)
        self.selection: Ints = np.empty(0, dtype=np.int64)

    @property
    def result(self) -> Clustering:
        return self._cut(self._level)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file that needs neither Python nor a network.

        It holds every cut of the slider, and the names and first words of the drawn rows.
        """
        cuts = [self._drawn_cut(level) for level in range(len(self._rungs))]
        data = {"scene": self._scene, "cuts": cuts, "level": self._level}
        page = Template(_asset("page.html")).substitute(
            style=_asset("explorer.css"),
            script=_asset("explorer.js"),
            data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        )
        with safe_writer(path) as file:
            file.write(page.encode(errors="backslashreplace"))

    @cached_property
    def widget(self) -> Any:
        try:
            import anywidget
            from traitlets import Dict, Int
        except ImportError as error:
            raise ImportError(
                "The notebook view needs anywidget: install graphclust's `notebook` extra, or "
                "write the view to a file with .save(path)."
            ) from error

        class ExplorerWidget(anywidget.AnyWidget):
            _esm, _css = _asset("explorer.js"), _asset("explorer.css")
            # The page sets level and pick, and is answered by cut and found.
            scene, cut, pick, found = (Dict().tag(sync=True) for _ in range(4))
            level = Int(min=0, max=len(self._rungs) - 1).tag(sync=True)

        level = self._level
        widget = ExplorerWidget(scene=self._scene, level=level, cut=self._drawn_cut(level))
        widget.observe(self._on_slide, "level")
        widget.observe(self._on_pick, "pick")
        return widget

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = self.widget._repr_mimebundle_(**options)
        return {**data, "text/plain": repr(self)}, metadata

    def __repr__(self) -> str:
        return f"Explorer({headline(self.result)}; {len(self.selection):,} selected)"

    def _on_slide(self, change: Any) -> None:
        self.widget.cut = self._drawn_cut(change.new)
        self._level = change.new
        if "cluster" in self.widget.pick:
            self.widget.pick = {}

    def _on_pick(self, change: Any) -> None:
        pick = change.new
        if "cluster" in pick:
            result, label = self._cut(pick["level"]), pick["cluster"]
            rows = np.flatnonzero(result.labels == NOISE) if label < 0 else result.members[label]
        elif "query" in pick:
            rows = self._matching(pick["query"])
        else:
            rows = self._rows[pick.get("points", [])]
        self.selection = rows.astype(np.int64)
        points = np.flatnonzero(np.isin(self._rows, rows))
        self.widget.found = {"points": points.tolist(), "total": len(rows)}

    def _matching(self, query: str) -> Ints:
        result, query = self.result, query.casefold()
        names, texts = result.row_names, getattr(result.graph.source, "texts", None)
        is_match = np.zeros(len(result.labels), dtype=bool)
        if names is None and texts is None:
            names = np.array(_numbered(range(len(is_match))))
        for values in (names, texts):
            if values is not None:
                is_match |= [query in str(value).casefold() for value in values]
        return np.flatnonzero(is_match)

    def _cut(self, level: int) -> Clustering:
        if level not in self._cuts:
            with no_degenerate_warnings():  # the ends of the slider are meant to be extreme
                self._cuts[level] = self._rungs[level].cut()
        return self._cuts[level]

    @cached_property
    def _scene(self) -> dict[str, Any]:
        """What stays the same as the slider moves."""
        graph, rows = self.result.graph, self._rows
        names, texts = graph.row_names, getattr(graph.source, "texts", None)
        points = self._points - self._points.min(axis=0, initial=np.inf)
        spans = np.maximum(points.max(axis=0, initial=0), 1e-300)
        is_stretched = is_planar(graph.source) and not wants_one_scale(points)
        points = points / (spans if is_stretched else spans.max())
        has_edges = graph.node_rows is None and not graph.is_implicit
        has_edges = has_edges and len(rows) == graph.n_nodes and graph.n_edges <= MOST_EDGES
        edges = np.c_[graph.tails, graph.indices][graph.once].tolist() if has_edges else []
        return {
            "x": points[:, 0].round(5).tolist(),
            "y": points[:, 1].round(5).tolist(),
            "names": _numbered(rows) if names is None else _clipped(names[rows], NAME_WIDTH),
            "texts": [] if texts is None else _clipped(texts[rows], TEXT_WIDTH),
            "searches_names": names is not None or texts is None,
            "edges": edges,
            "n_rows": len(self.result.labels),
            "captions": [rung.caption for rung in self._rungs],
            "colors": [f"#{bytes(rgb).hex()}" for rgb in label_colors([*range(N_COLORS), NOISE])],
        }

    def _drawn_cut(self, level: int) -> dict[str, Any]:
        result = self._cut(level)
        labels = result.labels[self._rows]
        is_drawn = np.zeros(len(result.labels), dtype=bool)
        is_drawn[self._rows] = True
        n_typical = N_EXAMPLES if is_drawn.all() else 20 * N_EXAMPLES
        found = describe(result, n_typical=n_typical)[:MOST_DESCRIBED] if result.n_clusters else []
        profiles = []
        for profile, members in zip(found, result.members, strict=False):
            # The page says nothing of a row that it does not draw.
            rows = profile.typical if is_drawn[profile.typical].any() else members
            examples = self._examples(rows[is_drawn[rows]][:N_EXAMPLES])
            is_safe = profile.features or is_drawn.all()  # or else it is named by its rows
            profiles.append(
                {
                    "name": shortened(profile.name if is_safe else ", ".join(examples), NAME_WIDTH),
                    "features": _clipped([f.text for f in profile.features], NAME_WIDTH),
                    "examples": examples,
                    "nearest": _clipped(profile.nearest, NAME_WIDTH),
                }
            )
        return {
            "level": level,
            "title": headline(result),
            "labels": labels.tolist(),
            "sizes": [*result.sizes.tolist(), int(np.count_nonzero(result.labels == NOISE))],
            "anchors": cluster_anchors(self._points, labels).tolist(),
            "profiles": profiles,
        }

    def _examples(self, rows: Ints) -> list[str]:
        graph = self.result.graph
        values = (
            getattr(graph.source, "texts", None) if graph.row_names is None else graph.row_names
        )
        return _numbered(rows) if values is None else _clipped(values[rows], NAME_WIDTH)


def _numbered(rows: Any) -> list[str]:
    return [f"row {row}" for row in rows]


def _clipped(values: Any, width: int) -> list[str]:
    return [shortened(value, width) for value in values]


def _asset(name: str) -> str:
    return (files(__package__) / "page" / name).read_text(encoding="utf-8")
