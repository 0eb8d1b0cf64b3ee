"""The check of a number of clusters that is asked for."""

from graphclust.model.views import counted
from graphclust.runtime import check_integer


def check_n_clusters(n_clusters: object, n_samples: int, n_distinct: int | None = None) -> int:
    """Return ``n_clusters`` as an int, unless it is no count or exceeds the rows or nodes.

    A method that promises the exact number also passes how many of the rows are distinct.
    """
    count = check_integer(n_clusters, "n_clusters")
    if count > n_samples:
        raise ValueError(
            f"n_clusters={count} is more than the {counted(n_samples, 'sample')} to cluster. "
            "Lower n_clusters."
        )
    if n_distinct is not None and count > n_distinct:
        raise ValueError(
            f"n_clusters={count} is more than the {counted(n_distinct, 'distinct row')}, "
            "and equal rows share a cluster. Lower n_clusters."
        )
    return count
