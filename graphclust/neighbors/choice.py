"""The choice of an index."""

from graphclust.measures.base import EmbeddedMeasure
from graphclust.measures.columnwise import BrayCurtis, Canberra, MeanCanberra, Minkowski
from graphclust.model import Source
from graphclust.neighbors.boxes import BoxIndex
from graphclust.neighbors.dense import DenseIndex
from graphclust.neighbors.index import Index
from graphclust.neighbors.inverted import InvertedIndex
from graphclust.neighbors.tiled import TiledIndex
from graphclust.neighbors.tree import TreeIndex

MOST_TREE_COLUMNS = 6
GROWING_WITH_GAPS = Minkowski, Canberra, MeanCanberra, BrayCurtis


def build_index(source: Source, k: int = 1) -> Index:
    """Return the index that suits the data and its measure, for lists about ``k`` long."""
    measure = source.measure
    if isinstance(measure, GROWING_WITH_GAPS) and source.n_columns <= MOST_TREE_COLUMNS:
        return BoxIndex(source)
    if not isinstance(measure, EmbeddedMeasure):
        return TiledIndex(source)
    if source.n_columns <= MOST_TREE_COLUMNS:
        return TreeIndex(source)
    if not source.is_sparse:
        return DenseIndex(source, k)
    return InvertedIndex(source) if measure.embeds_sparse else TiledIndex(source)
