"""The record of what `preprocess` did to the data."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from graphclust.runtime.arrays import Bools, Ints

Role = Literal["number", "date", "category", "text", "vector", "id", "known class", "constant"]
Method = Literal["unchanged", "weighted", "table", "texts", "counts"]

LISTED_NAMES = 6
_METHODS = {
    "unchanged": "columns used as they are",
    "weighted": "columns centered on their common scale",
    "texts": "words counted and weighted by tf-idf",
    "counts": "counts weighted by tf-idf",
}
_TREATMENTS = {
    "number": "standardized",
    "date": "dates",
    "category": "categories",
    "text": "texts",
    "vector": "vectors",
}


@dataclass(frozen=True)
class PreparedColumn:
    """What became of one column of the input.

    Attributes
    ----------
    name : str or int
        Its name, or its position if it has none.
    role : str
        "number", "date", "category", "text" or "vector"; or, for a column that is never compared,
        "id", "known class" or "constant".
    weight : float
        What it was multiplied by after scaling. With 0 it is left out.
    width : int
        The number of prepared columns that it became.
    is_logged : bool
        Whether its logarithm was taken.
    is_noise : bool
        Whether it showed no structure: it has one mode and depends on no other column, or it is
        discrete and would only cut the groups of the numbers into slices.
    n_gaps : int
        The number of missing values.
    """

    name: Any
    role: Role
    weight: float = 0.0
    width: int = 0
    is_logged: bool = False
    is_noise: bool = False
    n_gaps: int = 0


@dataclass(frozen=True, repr=False)
class Preparation:
    """What `preprocess` did. ``str`` gives it in one line.

    Attributes
    ----------
    method : str
        "unchanged"; "weighted" for columns of one unit, some of which were weighted down; "table"
        for columns that were each scaled and weighted; "texts" or "counts" for tf-idf.
    columns : tuple of PreparedColumn
        One for each column of the input, in order. It is empty if all were treated as one matrix.
    """

    method: Method
    columns: tuple[PreparedColumn, ...] = ()

    @property
    def fills_gaps(self) -> bool:
        """Whether gaps are filled. A row of nothing but gaps then becomes all zeros."""
        return self.method in ("table", "weighted")

    @property
    def origins(self) -> Ints:
        """For each prepared column, the position in `columns` of the one that it came from."""
        return np.repeat(np.arange(len(self.columns)), [column.width for column in self.columns])

    @property
    def is_category(self) -> Bools:
        """For each prepared column, whether it comes from a category."""
        roles = np.array([column.role for column in self.columns], dtype=object)
        return np.asarray(roles[self.origins] == "category", dtype=bool)

    def __str__(self) -> str:
        groups: dict[str, list[str]] = {}
        for column in self.columns:
            for heading in self._headings(column):
                groups.setdefault(heading, []).append(str(column.name))
        headings = sorted(groups, key=lambda heading: heading.startswith("left out"))
        parts = [f"{heading}: {_listed(groups[heading])}" for heading in headings]
        return "; ".join(parts if self.method == "table" else [_METHODS[self.method], *parts])

    def __repr__(self) -> str:
        return f"Preparation({self})"

    def _headings(self, column: PreparedColumn) -> list[str]:
        if not column.width:
            return [f"left out ({'no structure' if column.is_noise else column.role})"]
        applies = {
            _TREATMENTS[column.role]: self.method == "table",
            "logarithm": column.is_logged,
            "gaps filled": column.n_gaps > 0,
            "weighted down (no structure)": column.is_noise,
        }
        return [heading for heading, holds in applies.items() if holds]


def _listed(names: list[str]) -> str:
    if len(names) > LISTED_NAMES + 1:
        return f"{', '.join(names[:LISTED_NAMES])} and {len(names) - LISTED_NAMES:,} others"
    return ", ".join(names)
