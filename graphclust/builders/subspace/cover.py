"""CLIQUE's minimal description: a few boxes whose union is a connected set of cells."""

from collections import Counter
from itertools import product
from math import prod

import numpy as np

from graphclust.builders.grid.boxes import RuleWriter, node_boxes
from graphclust.model import Clustering, Members
from graphclust.runtime.arrays import Floats

Cell = tuple[int, ...]


def with_rules(result: Clustering) -> Clustering:
    """Give each cluster of connected cells its ``features``, ``boxes`` and ``rule``."""
    graph = result.graph
    writer = RuleWriter(graph.require_source())
    features, boxes = node_boxes(graph)
    is_bound = ~np.isnan(boxes[:, :, 0])
    models = []
    for nodes in Members.from_labels(result.node_labels, result.n_clusters):
        axes = is_bound[nodes[0]]
        models.append(writer.model(features[axes], minimal_cover(boxes[nodes][:, axes])))
    return result.replace(models=models)


def minimal_cover(boxes: Floats) -> Floats:
    """Cover connected cells with maximal boxes, none of which the others make redundant."""
    if len(boxes) == prod(len(set(lows)) for lows in boxes[:, :, 0].T.tolist()):  # they fill a box
        return np.column_stack([boxes[:, :, 0].min(axis=0), boxes[:, :, 1].max(axis=0)])[None]
    listed = boxes.tolist()
    # Connected cells skip no bin, so the ranks of their bounds serve as coordinates.
    bins = [sorted({tuple(box[axis]) for box in listed}) for axis in range(boxes.shape[1])]
    cells = {tuple(bins[a].index(tuple(side)) for a, side in enumerate(box)) for box in listed}
    regions, covers = [], Counter[Cell]()
    for cell in sorted(cells):
        if not covers[cell]:
            regions.append(_grown(cell, cells))
            covers.update(product(*regions[-1]))
    for region in sorted(regions, key=lambda region: prod(map(len, region))):
        if all(covers[cell] > 1 for cell in product(*region)):
            covers.subtract(product(*region))
            regions.remove(region)
    return np.array(
        [
            [(bins[axis][span[0]][0], bins[axis][span[-1]][1]) for axis, span in enumerate(region)]
            for region in regions
        ]
    )


def _grown(cell: Cell, cells: set[Cell]) -> list[range]:
    region = [range(place, place + 1) for place in cell]

    def is_filled(axis: int, place: int) -> bool:
        return cells.issuperset(product(*region[:axis], [place], *region[axis + 1 :]))

    for axis in range(len(cell)):
        while is_filled(axis, region[axis].start - 1):
            region[axis] = range(region[axis].start - 1, region[axis].stop)
        while is_filled(axis, region[axis].stop):
            region[axis] = range(region[axis].start, region[axis].stop + 1)
    return region
