"""What the estimators that search for neighbors share."""

from typing import Any

from graphclust.methods.base import PredictingEstimator
from graphclust.refine.placement import place_rows


class NeighborEstimator(PredictingEstimator):
    """Base of the estimators that place new rows by their neighbors among the fitted ones.

    A fitted row gets its label back. A new row follows the vote of its ten nearest fitted rows, and
    is noise if it lies over twice as far from the nearest as that row's own ten neighbors do.
    """

    def _predict(self, rows: Any) -> Any:
        return place_rows(self.clustering_, rows)
