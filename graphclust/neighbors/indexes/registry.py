"""The choice of an index."""

from graphclust.measures.base import EmbeddedMeasure
from graphclust.measures.columnwise import BrayCurtis, Canberra, MeanCanberra, Minkowski
from graphclust.model import Source
from graphclust.neighbors.indexes.base import Index
from graphclust.neighbors.indexes.brute_force.index import TiledIndex
from graphclust.neighbors.indexes.dense.index import DenseIndex
from graphclust.neighbors.indexes.kd_tree.index import BoxIndex
from graphclust.neighbors.indexes.sparse.index import InvertedIndex

MOST_TREE_COLUMNS = 6
GROWING_WITH_GAPS = Minkowski, Canberra, MeanCanberra, BrayCurtis
FEWEST_TREE_ROWS = 1000  # below this, tiles are done before a tree's kernels are loaded
MOST_TRIAL_COLUMNS = 32
TRIAL_ROWS = 16
BREAK_EVEN = 0.08  # the share of all rows that a tree can open in the time that tiles take


def build_index(source: Source, k: int = 1) -> Index:
    """Return the index that suits the data and its measure, for lists about ``k`` long."""
    measure = source.measure
    if not isinstance(measure, EmbeddedMeasure):
        return _tree_or_tiles(source)
    if source.n_columns <= MOST_TREE_COLUMNS:
        return BoxIndex(source)
    if not source.is_sparse:
        return DenseIndex(source, k)
    return InvertedIndex(source) if measure.embeds_sparse else TiledIndex(source)


def _tree_or_tiles(source: Source) -> Index:
    """Choose by a trial, since what a tree can skip depends on the data more than on its width."""
    tiles = TiledIndex(source)
    if not isinstance(source.measure, GROWING_WITH_GAPS) or tiles.rows.size < FEWEST_TREE_ROWS:
        return tiles
    if source.n_columns <= MOST_TREE_COLUMNS // 2:
        return BoxIndex(source)
    if source.n_columns > (MOST_TREE_COLUMNS if source.is_sparse else MOST_TRIAL_COLUMNS):
        return tiles
    tree, sample = BoxIndex(source), tiles.rows.take(slice(TRIAL_ROWS))
    radii = tiles.nearest(sample, TRIAL_ROWS).distances[:, -1]
    return tree if tree.share_in_reach(sample, radii) < BREAK_EVEN else tiles
