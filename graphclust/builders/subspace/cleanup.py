"""From a heap of dense units to a short list of boxes that chance cannot explain.

The most surprising unit grows into a box, whose rows are then set aside, and so on. A cluster
nested in another comes out first, and its parent follows if it has rows of its own.
"""

import numpy as np

from graphclust.builders.grid.peaks import LEAST_ODDS_RATIO, Box, Columns, excess, one_hill
from graphclust.builders.subspace.seeds import Seeds
from graphclust.runtime import progress_bar
from graphclust.runtime.arrays import Bools, Ints

WIDEST_INTERVAL = 0.55  # as a share of its column's range
WIDEST_BULK = 1 / 3  # likewise, for a one-column peak that holds most rows
LEAST_NOVELTY = 0.15  # share of a cluster's (row, column) cells that no other cluster has
LEAST_NESTED_SHARE = 0.2  # of the cluster around it
MOST_ROUNDS = 8
PATIENCE = 25  # seeds in a row that may lead to nothing


def find_boxes(columns: Columns, seeds: Seeds) -> list[Box]:
    """Return the clusters that grow from dense units of two columns, or from one column's peaks."""
    n_columns, n_rows = columns.values.shape
    # Chance reaches about the logarithm of the number of boxes that could be tried.
    least_evidence = 6 + np.log(n_columns**2 * n_rows)
    active = np.ones(n_rows, dtype=bool)
    boxes, n_failures = [], 0
    with progress_bar("Refining boxes", None) as advance:
        while n_failures < PATIENCE and (seed := seeds.pop()) is not None:
            box = Box(columns, active, widest=WIDEST_INTERVAL)
            for side in seed:
                box.bound(*side)
            _grow(box, active, least_evidence)
            new_rows = box.rows[active[box.rows]]
            if len(box.features) < 2 or not len(new_rows):
                n_failures += 1
                seeds.discourage(seed[0][0], seed[1][0])
                continue
            boxes.append(box)
            active[new_rows], n_failures = False, 0
            seeds.set_aside(new_rows)
            advance()
    boxes = _without_redundant(boxes + _lone_peaks(columns, active, least_evidence), n_rows)
    return _without_details(boxes)


def _grow(box: Box, active: Bools, least_evidence: float) -> None:
    """Add and refit columns on the active rows until they settle, then fit them to all rows."""
    for round_number in range(MOST_ROUNDS):
        rows, features = box.rows, box.features
        box.fit(box.crowded_columns(least_evidence / 2), least_evidence)
        # A unit holds only part of its cluster, so its columns are not judged until they grew.
        box.fit(box.features, least_evidence if round_number else 0)
        has_settled = round_number > 0 and abs(len(box.rows) - len(rows)) <= len(rows) // 50
        if not len(box.features) or (has_settled and np.array_equal(features, box.features)):
            break
    box.activate(~active)
    for _ in range(3):
        box.fit(box.features, least_evidence, search=False)


def _lone_peaks(columns: Columns, unexplained: Bools, least_evidence: float) -> list[Box]:
    """Return the clusters that start from a sharp peak in one column of the unexplained rows."""

    def free_box(active: Bools, column: int | slice) -> Box:
        box = Box(columns, active, widest=WIDEST_INTERVAL)
        box.is_free[column] = True
        return box

    def is_sharp(box: Box, column: int) -> bool:
        low, high = box.bounds[column]
        return _is_sharp(columns, unexplained, column, low, high, least_evidence)

    boxes = []
    for column in free_box(unexplained, slice(None)).crowded_columns(least_evidence):
        active = unexplained.copy()
        while True:
            box = free_box(active, column)
            box.fit(np.array([column, column]), least_evidence)
            if not len(rows := box.rows) or not len(box.features):
                break
            if is_sharp(box, column):
                _grow(box, active, least_evidence)
                is_new = column in box.features and unexplained[box.rows].mean() >= LEAST_NOVELTY
                # Refitted on all rows, a peak may have spread over the bulk of a skewed column.
                if is_new and (len(box.features) > 1 or is_sharp(box, column)):
                    boxes.append(box)
            active[rows] = False
    return boxes


def _is_sharp(
    columns: Columns, rows: Bools, column: int, low: float, high: float, least_evidence: float
) -> bool:
    """Tell whether a peak has sharp edges, unlike the bulk of a Gaussian or a skewed column.

    Gradual edges are allowed if a valley separates the peak from other rows.
    """
    everything, step = columns.values[column], columns.steps[column]
    hill = one_hill(columns, column, everything, -np.inf, np.inf, (low + high) / 2)
    is_apart = np.mean((everything >= hill[0]) & (everything <= hill[1])) < 0.9
    is_at_end = low <= everything[0] or high >= everything[-1]
    share = np.mean((everything >= low) & (everything <= high))
    if share > (0.75 if is_at_end else 0.9):
        return False
    # Few rows cannot show that a bulk fades, so a wide peak with most of them needs a valley.
    if share > 0.5 and not is_apart and high - low > WIDEST_BULK * np.ptp(everything):
        return False
    values = everything[rows[columns.rows[column]]]
    width = high - low + step
    edges = low - step / 2 + width * np.array([-1, -0.5, 0, 1, 1.5, 2])
    counts = np.diff(np.searchsorted(values, edges))
    lengths = np.diff(np.clip(edges, everything[0] - step / 2, everything[-1] + step / 2))
    inside = counts[2]
    for near, far in ((1, 0), (3, 4)):
        if lengths[near] < width / 4:  # the column ends here
            continue
        is_drop = inside / lengths[2] > 2 * counts[near] / lengths[near]
        fade = excess(float(counts[near]), float(counts[near] + counts[far]), 0.55)
        is_tail = lengths[far] > width / 3 and counts[near] > inside / 50 and fade > 3
        if (is_tail and not is_apart) or not is_drop:
            return False
    return excess(float(inside), float(counts.sum()), lengths[2] / lengths.sum()) > least_evidence


def _without_redundant(boxes: list[Box], n_rows: int) -> list[Box]:
    """Keep each box, the largest first, that adds enough cells; then drop those now covered."""
    if not boxes:
        return []
    covers = np.zeros((n_rows, len(boxes[0].bounds)), dtype=np.int16)
    cells = {box: np.ix_(box.rows, box.features) for box in boxes}
    kept = []
    for box in sorted(boxes, key=lambda box: -len(box.rows) * len(box.features)):
        if len(box.rows) and np.mean(covers[cells[box]] == 0) >= LEAST_NOVELTY:
            covers[cells[box]] += 1
            kept.append(box)
    for box in kept[::-1]:
        if np.mean(covers[cells[box]] == 1) < LEAST_NOVELTY:
            covers[cells[box]] -= 1
            kept.remove(box)
    return kept


def _without_details(boxes: list[Box]) -> list[Box]:
    """Drop the boxes that are only a small or faint part of a cluster of two or more columns."""
    parts = [(box, box.rows, set(box.features.tolist())) for box in boxes]

    def is_detail(box: Box, rows: Ints, features: set[int]) -> bool:
        for _, outer_rows, outer_features in parts:
            if len(outer_features) > 1 and outer_features < features:
                n_shared = len(np.intersect1d(rows, outer_rows, assume_unique=True))
                even_share = float(box.widths[list(features - outer_features)].prod())
                least = max(LEAST_NESTED_SHARE, LEAST_ODDS_RATIO * even_share)
                if 0.75 * len(rows) <= n_shared < least * len(outer_rows):
                    return True
        return False

    return [part[0] for part in parts if not is_detail(*part)]
