"""The scene: all that the page needs in order to answer by itself."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from graphclust.model import NOISE, Clustering
from graphclust.model.views import counted
from graphclust.neighbors.lists import EMPTY, NeighborLists
from graphclust.runtime import run_tasks
from graphclust.runtime.arrays import Floats, Ints
from graphclust.viz.captions import shortened
from graphclust.viz.colors import N_COLORS, label_colors
from graphclust.viz.explorer.columns import Column, number_column
from graphclust.viz.explorer.content import OUTLIER_SCORE, Content, chosen_colors, content_of
from graphclust.viz.explorer.packing import narrowed
from graphclust.viz.explorer.words import cluster_words
from graphclust.viz.layout import MOST_EDGES, RowLayout, is_planar, wants_one_scale
from graphclust.viz.levels import (
    Level,
    dendrogram_of,
    given_level,
    levels_around,
    parents_of,
    split_confidence,
)

MOST_ROWS_IN_NOTEBOOK = 2_000_000  # that are searched, although fewer are drawn
FEWEST_NEIGHBORS, MOST_NEIGHBORS, ALL_NEIGHBORS = 4, 20, 3_000_000
MOST_SCORED = 100_000  # rows. Outlier scores take a search, so for more they wait to be asked for.
UNSCORED = {"name": OUTLIER_SCORE, "kind": "absent", "isExtra": True}


class Scenery:
    """The costly parts of a scene, which the notebook and any saved page share."""

    def __init__(self, obj: Any, color: Any, max_rows: int) -> None:
        self._obj, self.given = obj, given_level(obj)
        self.colors = chosen_colors(self.given.cut, color)
        self.layout = RowLayout(self.given.cut, max_rows)

    @cached_property
    def levels(self) -> list[Level]:
        return levels_around(self.given, self._obj)

    @property
    def start(self) -> int:
        return [level.cut for level in self.levels].index(self.given.cut)

    @property
    def rows_in_notebook(self) -> Ints:
        n_rows = len(self.given.cut.labels)
        return np.arange(n_rows) if n_rows <= MOST_ROWS_IN_NOTEBOOK else self.layout.rows

    def for_notebook(self) -> "Scene":
        return Scene(self, self.rows_in_notebook, has_content=True, is_file=False)

    def for_file(self, has_content: bool) -> "Scene":
        return Scene(self, self.layout.rows, has_content, is_file=True)

    @cached_property
    def nesting(self) -> list[dict[str, Any]]:
        """For each level, its clusters' parents, and the confidence in each parent's split."""
        cuts = [level.cut for level in self.levels]
        tree = dendrogram_of(self.given.cut) or dendrogram_of(self._obj)

        def nested(place: int) -> dict[str, Any]:
            coarse, fine = cuts[place - 1 : place + 1]
            parents = parents_of(fine, coarse)
            nesting = {"parents": narrowed(parents)}
            if hasattr(tree, "confidence"):
                nesting["confidence"] = split_confidence(tree, fine, parents, coarse.n_ids)
            return nesting

        first = {"parents": np.full(cuts[0].n_ids, NOISE, np.int8)}
        return [first, *run_tasks(nested, range(1, len(cuts)))]


@dataclass(frozen=True, eq=False)
class Scene:
    """The scene of some rows. The page counts them from 0, and learns nothing of the others."""

    scenery: Scenery
    rows: Ints
    has_content: bool
    is_file: bool

    @property
    def data(self) -> dict[str, Any]:
        scenery, content = self.scenery, self._content
        columns = content.columns
        if OUTLIER_SCORE not in (column["name"] for column in columns):
            is_known = "outlier_scores" in vars(self._result) or self._n_rows <= MOST_SCORED
            columns = [*columns, self.outlier_scores() if is_known else UNSCORED]
        return {
            "nRows": self._n_rows,
            "nDrawn": len(scenery.layout.rows),
            "positions": self.rows.astype(np.int32) if self._is_sample else None,
            **self._map(),
            **self._links(),
            "hasContent": self.has_content,
            "names": content.names,
            "columns": columns,
            "entries": content.entries,
            "pictures": content.pictures,
            "firstColoring": content.first_coloring,
            "levels": self._levels(),
            "palette": label_colors(range(N_COLORS)).tolist(),
            "notes": [self.summary] if self.is_file else self._notes,
        }

    @property
    def summary(self) -> str:
        rows, parts = counted(len(self.rows), "row"), self._content.parts
        listed = " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
        holds = f"the {listed} of {rows}." if parts else f"a map of {rows}, without their content."
        return " ".join([f"This file holds {holds}", *self._notes])

    def cut(self, result: Clustering) -> dict[str, Any]:
        members, places = result.members, self._places
        is_shared = (result.labels[members.rows] != members.owners) & (places[members.rows] >= 0)
        held = self.rows if self._is_sample and self.is_file else None
        titles, features = cluster_words(result, held, self.has_content)
        return {
            "labels": narrowed(result.labels[self.rows]),
            "shared": {"ids": members.owners[is_shared], "rows": places[members.rows[is_shared]]},
            "sizes": result.sizes.tolist(),
            "nNoise": int(np.count_nonzero(result.labels == NOISE)),
            "names": [name or "" for name in result.names],
            "titles": titles,
            "features": features,
        }

    def outlier_scores(self) -> Column:
        scores = self._result.outlier_scores[self.rows].round(3).astype(np.float32)
        return number_column(OUTLIER_SCORE, scores) | {"isExtra": True}

    @property
    def _result(self) -> Clustering:
        return self.scenery.given.cut

    @property
    def _n_rows(self) -> int:
        return len(self._result.labels)

    @property
    def _is_sample(self) -> bool:
        return len(self.rows) < self._n_rows

    @cached_property
    def _places(self) -> Ints:
        """The page's number for each row of the result, or -1."""
        places = np.full(self._n_rows, -1, dtype=np.int32)
        places[self.rows] = np.arange(len(self.rows))
        return places

    @cached_property
    def _content(self) -> Content:
        if not self.has_content:
            return Content()
        return content_of(self._result, self.rows, self.scenery.colors)

    @property
    def _notes(self) -> list[str]:
        n_drawn = len(self.scenery.layout.rows)
        sample = f"A sample: {n_drawn:,} of {self._n_rows:,} rows are drawn."
        return [*[sample] * (n_drawn < self._n_rows), *self._content.notes]

    def _levels(self) -> list[dict[str, Any]]:
        levels = self.scenery.levels
        first = self.cut(levels[0].cut)  # it prepares the texts, which the others then share
        cuts = [first, *run_tasks(self.cut, [level.cut for level in levels[1:]])]
        return [
            {"cut": cut, "code": level.code, **nesting}
            for cut, level, nesting in zip(cuts, levels, self.scenery.nesting, strict=True)
        ]

    def _map(self) -> dict[str, Any]:
        """Scale the points into the unit square. A row that is not drawn lies at NaN."""
        layout, source, about = self.scenery.layout, self._result.graph.source, self._result.about
        shows_data, axes = self.has_content and is_planar(source), None
        points: Floats
        if self.has_content and about is not None and about.coordinates is not None:
            points, shows_data = about.coordinates[layout.rows].astype(np.float64), False
        else:
            points = layout.points if shows_data else layout.graph_points
        if shows_data and source is not None and source.column_names is not None:
            axes = [shortened(name, 40) for name in source.column_names]
        points = points - np.nanmin(points, axis=0, initial=np.inf)
        spans = np.maximum(np.nanmax(points, axis=0, initial=0), 1e-300)
        scales = spans if shows_data and not wants_one_scale(points) else spans.max()
        placed = np.full((2, len(self.rows)), np.nan, dtype=np.float32)
        placed[:, self._places[layout.rows]] = (points / scales).T
        extent = np.nanmax(placed, axis=1, initial=0).tolist()
        return {"x": placed[0], "y": placed[1], "extent": extent, "axes": axes}

    def _links(self) -> dict[str, Any]:
        """List each row's nearest neighbors, and the edges if they are few enough to draw."""
        n_rows, found = len(self.rows), self.scenery.layout.neighbors
        degrees: Ints = np.zeros(n_rows, dtype=np.int32)
        ids: Ints = np.empty((n_rows, 0), dtype=np.int32)
        if found is not None:
            graph, places = found[0], self._places[found[1]]
            tails, heads = places[graph.tails], places[graph.indices]
            is_other = (tails >= 0) & (tails != heads)
            degrees = np.bincount(tails[is_other], minlength=n_rows)
            room = np.clip(ALL_NEIGHBORS // max(1, n_rows), FEWEST_NEIGHBORS, MOST_NEIGHBORS)
            lists = NeighborLists.empty(n_rows, int(np.clip(degrees.max(initial=0), 1, room)))
            costs = graph.weights if graph.kind == "distance" else -graph.weights
            is_held = is_other & (heads >= 0)
            lists.offer(tails[is_held], heads[is_held], costs[is_held])
            ids = np.where(lists.ids == EMPTY, -1, lists.ids)
        graph, ends = self._result.graph, np.empty((2, 0), dtype=np.int32)
        is_of_rows = graph.node_rows is None and not graph.is_implicit and not self._is_sample
        if is_of_rows and graph.n_nodes <= MOST_EDGES and graph.n_edges <= MOST_EDGES:
            ends = np.array([graph.tails, graph.indices], dtype=np.int32)[:, graph.once]
        return {
            "neighbors": {
                "ids": narrowed(ids),
                "width": ids.shape[1],
                "degrees": narrowed(degrees),
            },
            "edges": {"tails": ends[0], "heads": ends[1]},
        }
