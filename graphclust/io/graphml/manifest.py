"""The manifest's list of columns: what each column of the file is, and how to restore it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphclust.io.graphml.columns import decode_column, encode_column, xml_safe
from graphclust.runtime.arrays import Array

COPY = "copy"  # the role of a column that is there for other tools alone
ATTRIBUTE = "attribute"


class ColumnSet:
    """Collects the columns of nodes or of edges. Those added first keep their titles."""

    def __init__(self) -> None:
        self.columns: dict[str, Array] = {}
        self.entries: dict[str, dict[str, Any]] = {}

    def add(self, role: str, columns: Mapping[str, Array]) -> None:
        for name, column in columns.items():
            title = xml_safe(str(name))
            while not title or title in self.columns:
                title += "_"
            try:  # Cytoscape has a column "name" of its own, which takes only strings
                self.columns[title], notes = encode_column(column, as_text=title == "name")
            except TypeError as error:
                raise TypeError(f"In {name!r}, {error}. Convert it to text or numbers.") from None
            self.entries[title] = {"role": role, "name": name, **notes}


def restore_columns(
    columns: Mapping[str, Array], entries: Mapping[str, dict[str, Any]], length: int
) -> dict[str, dict[str, Array]]:
    """Return the columns by role and name. Those that another tool added are attributes."""
    by_role: dict[str, dict[str, Array]] = {ATTRIBUTE: {}}
    for title, entry in entries.items():
        column = columns[title] if title in columns else np.full(length, None)
        by_role.setdefault(entry["role"], {})[entry["name"]] = decode_column(column, entry)
    by_role[ATTRIBUTE] |= {title: columns[title] for title in columns if title not in entries}
    return by_role
