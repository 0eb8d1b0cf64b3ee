"""CLIQUE's minimal description: a few boxes whose union is a connected set of cells."""

from collections import Counter
from itertools import product
from math import prod
from typing import Any

import numpy as np

from graphclust.builders.grid.boxes import RuleWriter, node_boxes
from graphclust.model import Graph, Members
from graphclust.runtime.arrays import Floats

Cell = tuple[int, ...]


def describe_components(graph: Graph, components: Members) -> list[dict[str, Any]]:
    """Return the features, rule and boxes of each set of nodes of a `subspace_graph`."""
    writer = RuleWriter(graph.require_source())
    features, boxes = node_boxes(graph)
    is_bound = ~np.isnan(boxes[:, :, 0])
    models = []
    for nodes in components:
        axes = is_bound[nodes[0]]
        models.append(writer.model(features[axes], minimal_cover(boxes[nodes][:, axes])))
    return models


def minimal_cover(boxes: Floats) -> Floats:
    """Cover connected cells with maximal boxes, none of which the others make redundant."""
    if len(boxes) == 1:
        return boxes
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
