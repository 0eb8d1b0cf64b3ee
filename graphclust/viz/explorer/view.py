"""`explore`: a result to read, search and edit, in a notebook or in one HTML file."""

from base64 import b64decode
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from graphclust.model import NOISE, Clustering, Dendrogram, Graph, as_graph, is_graph
from graphclust.runtime import check_integer
from graphclust.runtime.arrays import Ints
from graphclust.runtime.files import FilePath, as_path, check_writable
from graphclust.viz.captions import headline
from graphclust.viz.explorer.packing import SavedPage, as_json, write_page
from graphclust.viz.explorer.scene import Scenery
from graphclust.viz.levels import Level

Edit = Mapping[str, Any]


def explore(result: Any, *, color: Any = None, max_rows: int = 1_000_000) -> "Explorer":
    """Open a map of a result, in which to read and search its rows and to edit its clusters.

    Parameters
    ----------
    result : Clustering, fitted estimator, Dendrogram or Graph
        A graph is cut by `leiden`.
    color : column name, or a value for each row, optional
        What the map is colored by at first, such as a known class. A dict or a DataFrame adds
        several columns to choose from. By default it is the cluster.
    max_rows : int, default=1_000_000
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
    return Explorer(Scenery(result, color, check_integer(max_rows, "max_rows")))


class Explorer:
    """What `explore` returns.

    Attributes
    ----------
    selection : ndarray of int
        The positions of the selected rows.
    result : Clustering
        The cut at which the slider stands, with the edits made to it.
    widget : anywidget.AnyWidget
        The view itself, for a layout of ipywidgets.
    """

    def __init__(self, scenery: Scenery) -> None:
        self._scenery = scenery
        # All that the page reports, replaced at once. `selection` and `result` follow from it.
        self._state: Mapping[str, Any] = {"level": None, "edits": {}, "pick": None}
        self._splits: dict[str, Clustering] = {}  # by the key of the edit that they came from
        self._answers: dict[str, Any] = {}
        self._last: tuple[Mapping[str, Any], Clustering] | None = None

    @property
    def result(self) -> Clustering:
        return self._result_in(self._state)

    @property
    def selection(self) -> Ints:
        state = self._state
        pick = state["pick"] or {"clusters": []}
        if "mask" in pick:
            rows = self._scenery.rows_in_notebook
            bits = np.frombuffer(b64decode(pick["mask"]), np.uint8)
            return rows[np.unpackbits(bits, count=len(rows), bitorder="little") > 0].astype(
                np.int64
            )
        result = self._level(pick["level"]).cut if "level" in pick else self._result_in(state)
        is_picked = (result.labels == NOISE) & (NOISE in pick["clusters"])
        is_picked[result.members.rows[np.isin(result.members.owners, pick["clusters"])]] = True
        return np.flatnonzero(is_picked)

    def save(self, path: FilePath, *, content: bool = True) -> SavedPage:
        """Write the view, with its edits, to one HTML file that needs neither Python nor a network.

        Parameters
        ----------
        path : str or Path
        content : bool, default=True
            Whether the file holds the drawn rows themselves: their names, whole texts, values,
            items and images. Without them it holds the map, the links between neighbors, the
            outlier scores, and the clusters with their names and telling words.

        Returns
        -------
        SavedPage
            It says what the file holds, as the page itself does.
        """
        check_writable(path := as_path(path))
        scene, state = self._scenery.for_file(content), self._state
        keys = [edit.get("key") for edits in state["edits"].values() for edit in edits]
        splits = {key: scene.cut(self._splits[key]) for key in keys if key in self._splits}
        data = {"scene": scene.data, "state": self._completed(state), "answers": splits}
        data["state"] |= {"pick": None}
        write_page(path, headline(self.result), data)
        return SavedPage(path, path.stat().st_size, scene.summary)

    @cached_property
    def widget(self) -> Any:
        try:
            from graphclust.viz.explorer.widget import ExplorerWidget
        except ImportError as error:
            raise ImportError(
                "The notebook view needs anywidget: install graphclust's `notebook` extra, or "
                "write the view to a file with .save(path)."
            ) from error
        scene = as_json(self._scenery.for_notebook().data)
        widget = ExplorerWidget(scene=scene, state=self._completed(self._state))
        widget.on_msg(self._hear)
        return widget

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = self.widget._repr_mimebundle_(**options)
        return {**data, "text/plain": repr(self)}, metadata

    def __repr__(self) -> str:
        return f"Explorer({headline(self.result)}; {len(self.selection):,} selected)"

    def _hear(self, widget: Any, message: Mapping[str, Any], buffers: Any) -> None:
        if "state" in message:
            self._state = widget.state = message["state"]  # the page waits for this echo
            return
        scene, question = self._scenery.for_notebook(), message["question"]
        try:
            if "edits" in question:
                answer = scene.cut(self._edited(question["level"], question["edits"]))
            else:
                answer = scene.outlier_scores()
        except Exception as error:  # the page must hear of any failure, or it would wait for ever
            answer = {"error": str(error) or type(error).__name__}
        self._answers[question["key"]] = answer
        widget.answers = as_json(self._answers)

    def _completed(self, state: Mapping[str, Any]) -> dict[str, Any]:
        return {**state, "level": self._scenery.start if state["level"] is None else state["level"]}

    def _level(self, place: int | None) -> Level:
        return self._scenery.given if place is None else self._scenery.levels[place]

    def _result_in(self, state: Mapping[str, Any]) -> Clustering:
        last = self._last
        if last is None or last[0] is not state:
            edits = state["edits"].get(str(state["level"]), [])
            last = self._last = state, self._edited(state["level"], edits)
        return last[1]

    def _edited(self, level: int | None, edits: Sequence[Edit]) -> Clustering:
        result = self._level(level).cut
        for edit in edits:
            if edit["kind"] == "rename":
                result = result.rename({edit["id"]: edit["name"] or None})
            elif edit["kind"] == "merge":
                result = result.merge(edit["ids"])
            else:
                if edit["key"] not in self._splits:
                    self._splits[edit["key"]] = result.split(edit["id"], n_clusters=edit["parts"])
                result = self._splits[edit["key"]]
        return result
