"""The scores of a result that need no refit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.algorithms.cut_scores import cuts_of
from graphclust.analysis.agreement import main_classes, scores_against
from graphclust.analysis.cuts import ScoringGraph
from graphclust.analysis.inputs import Classes, as_classes, labels_of_clusters
from graphclust.analysis.reports import Line, html_report, text_report
from graphclust.analysis.silhouette import silhouettes
from graphclust.model import Clustering, Graph, Source
from graphclust.model.immutable import as_column
from graphclust.model.views import counted
from graphclust.runtime.arrays import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_SIZE = 2_000

MEANINGS = {
    "coverage": "share of rows that are not noise",
    "largest_share": "share of rows in the largest cluster",
    "cohesion": "edge weight that a node has inside its cluster",
    "coupling": "edge weight that a node has into other clusters",
    "conductance": "share of a cluster's edge weight that leaves it; low is good",
    "modularity": "share of edge weight inside clusters, beyond chance",
    "silhouette": "-1 to 1; favors round clusters",
    "stability": "ARI with refits on resampled data",
    "ari": "adjusted Rand index; a row called noise is a cluster of its own",
    "nmi": "normalized mutual information, of the covered rows",
    "purity": "share of covered rows in their cluster's main class",
    "entropy": "bits of the class that the cluster leaves open; low is good",
    "noise_found": "share of true noise that is called noise",
}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Mapping[str, float]):
    """What `evaluate` returns: scores by name, which are also attributes. NaN means undefined.

    Attributes
    ----------
    per_cluster : DataFrame
        The size and the scores of each cluster.
    notes : mapping of str to str
        Why a score is missing.
    """

    scores: Mapping[str, float]
    per_cluster: "pd.DataFrame"
    title: str
    notes: Mapping[str, str]

    def __getitem__(self, name: str) -> float:
        return self.scores[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    def __getattr__(self, name: str) -> float:
        scores = self.__dict__.get("scores", {})
        if name not in scores:
            advice = "Pass truth to evaluate" if name in MEANINGS else f"It has {list(scores)}"
            raise AttributeError(f"This evaluation has no {name!r}. {advice}.")
        return scores[name]

    def to_series(self) -> "pd.Series":
        """Return the scores as a pandas Series."""
        import pandas as pd

        return pd.Series(self.scores)

    def _lines(self) -> list[Line]:
        shown = [name for name in MEANINGS if name in self.scores]
        return [Line(name, self[name], self.notes.get(name, MEANINGS[name])) for name in shown]

    def __repr__(self) -> str:
        return text_report(self.title, self._lines())

    def _repr_html_(self) -> str:
        return html_report(self.title, self._lines(), table=self.per_cluster)


def classes_for(truth: Any, graph: Graph) -> Classes | None:
    """Encode the true classes of a graph's rows, which a node attribute may hold."""
    if isinstance(truth, str):
        if truth not in graph.node_attributes:
            raise ValueError(
                f"truth={truth!r} is none of the graph's node attributes, "
                f"{list(graph.node_attributes)}. Pass one label per row."
            )
        truth = graph.node_attributes[truth]
    if truth is None:
        return None
    return as_classes(truth, graph.members.n_rows, graph.row_index, "truth")


def outline(result: Clustering) -> dict[str, float]:
    """Return the number of clusters, the coverage and the share of the largest cluster."""
    largest = np.bincount(result.labels + 1)[1:].max(initial=0) / max(1, len(result.labels))
    coverage = float(result.coverage)
    return {"n_clusters": result.n_clusters, "coverage": coverage, "largest_share": float(largest)}


def score(
    result: Clustering,
    source: Source | None,
    judge: ScoringGraph,
    truth: Classes | None,
    sample_size: int = SAMPLE_SIZE,
) -> Evaluation:
    """Score a result in a graph, by distance if there is data, and against the truth if given."""
    import pandas as pd

    labels, n_clusters, notes = result.labels, result.n_ids, {}
    cuts = cuts_of(judge.edges, judge.labels_of(result), n_clusters)
    columns = {name: getattr(cuts, name) for name in ("cohesion", "coupling", "conductance")}
    scores = outline(result) | {name: _mean(v, cuts.n_nodes) for name, v in columns.items()}
    scores |= {"modularity": cuts.modularity, "silhouette": np.nan}
    if source is None:
        notes["silhouette"] = "needs the data: pass X"
    else:
        rows, values = silhouettes(source, labels, sample_size)
        counts = np.bincount(labels[rows], minlength=n_clusters)
        sums = np.bincount(labels[rows], values, n_clusters)
        columns["silhouette"] = sums / np.where(counts > 0, counts, np.nan)
        scores["silhouette"] = _mean(columns["silhouette"], counts)
        if not len(rows):
            notes["silhouette"] = "needs two clusters"
    if truth is not None:
        scores |= scores_against(labels, truth.codes)
        classes, purity = main_classes(labels, truth.codes, n_clusters)
        columns |= {"main_class": as_column([*truth.names.tolist(), None])[classes]}
        columns |= {"purity": purity}
    index = pd.Index(labels_of_clusters(result), name="cluster")
    names = {"name": result.display_names} if any(result.names) else {}
    table = pd.DataFrame({**names, "size": result.sizes, **columns}, index).iloc[result.ids]
    title = f"{counted(len(table), 'cluster')} of {counted(len(labels), 'row')}, in {judge.name}"
    return Evaluation(scores, table, title, notes)


def _mean(values: Floats, weights: Ints) -> float:
    is_known = ~np.isnan(values)
    if not is_known.any():
        return np.nan
    return float(np.average(values[is_known], weights=weights[is_known]))
