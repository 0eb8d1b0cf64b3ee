"""Texts, columns or images that describe the rows but were not used to cluster them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from graphclust.model.immutable import Immutable
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix

_PER_ROW = "texts", "matrix", "images", "coordinates", "row_names"


@dataclass(frozen=True, eq=False, repr=False)
class About(Immutable):
    """Texts, columns or images for the rows of a result. They never count toward a distance.

    Get one as ``result.about``. Each part has one entry per row, in the order of ``labels``.

    Attributes
    ----------
    texts : ndarray of str, or None
    table : mapping of str to ndarray
        The columns of a frame, or the ``obs`` of an AnnData, in the form of `Source.original`.
    matrix : ndarray, csr_array or None
        A matrix of numbers, such as gene expression or baskets.
    column_names : ndarray or None
        The names of the matrix's columns.
    images : ndarray or None
        Of shape (rows, height, width) or (rows, height, width, channels). If the images differ in
        size, an array of objects holds them.
    coordinates : ndarray of shape (rows, 2), or None
        The UMAP or t-SNE that came with an AnnData.
    row_names : ndarray or None
        The index of the frame, or the ``obs_names`` of the AnnData.
    """

    n_rows: int
    texts: Array | None = None
    table: Mapping[str, Array] = field(default_factory=dict)
    matrix: Matrix | None = None
    column_names: Array | None = None
    images: Array | None = None
    coordinates: Floats | None = None
    row_names: Array | None = None

    def __post_init__(self) -> None:
        self._set(**vars(self))

    def subset(self, rows: Ints) -> Self:
        """Return the same for some rows."""
        parts = {name: getattr(self, name) for name in _PER_ROW}
        return replace(
            self,
            n_rows=len(rows),
            table={name: column[rows] for name, column in self.table.items()},
            **{name: part[rows] for name, part in parts.items() if part is not None},
        )

    def __repr__(self) -> str:
        parts = [name for name in _PER_ROW[:-1] if getattr(self, name) is not None]
        return f"About({self.n_rows:,} rows: {', '.join(['table'] * bool(self.table) + parts)})"
