"""One cluster of a result, and the list of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graphclust.model.immutable import Immutable
from graphclust.model.views import brief, counted
from graphclust.runtime.arrays import Ints


@dataclass(frozen=True, eq=False, repr=False)
class Cluster(Immutable):
    """One cluster: its rows, its nodes, and what the method knows about it.

    The entries of ``model``, such as ``features``, ``terms`` or ``center``, are also attributes.
    """

    label: int
    members: Ints
    nodes: Ints
    model: Mapping[str, Any]
    name: str | None = None

    @property
    def size(self) -> int:
        return len(self.members)

    def __getattr__(self, name: str) -> Any:
        model = self.__dict__.get("model", {})
        if name not in model:
            raise AttributeError(f"This cluster has no {name!r}; its model holds {list(model)}.")
        return model[name]

    def __repr__(self) -> str:
        model = "".join(f"; {name}: {brief(value)}" for name, value in self.model.items())
        name = "" if self.name is None else f" {self.name!r}"
        return f"Cluster({self.label}{name}, {counted(self.size, 'row')}{model})"


class Clusters(tuple[Cluster, ...]):
    """The clusters of a result, by rising id. Index it by id or by name."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice) or (not isinstance(key, str) and key < 0):
            return super().__getitem__(key)
        if not isinstance(key, str) and key < len(self) and super().__getitem__(key).label == key:
            return super().__getitem__(key)
        for cluster in self:
            if key in (cluster.label, cluster.name):
                return cluster
        raise IndexError(f"There is no cluster {key!r}.")
