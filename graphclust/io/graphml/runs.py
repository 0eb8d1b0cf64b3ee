"""A shortcut past the XML parser, for long runs of nodes or edges that are all written alike.

A callback per element costs several times as much as matching a whole block against its first
element. Only plain ASCII without references qualifies, which reads the same in every encoding.
"""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from graphclust.runtime import kernel
from graphclust.runtime.arrays import Array, Ints

BLOCK_BYTES = 2**18
LEAST_SPLIT_BYTES = 2**14

_SPACE = r"[ \t\r\n]*+"
_VALUE = r"[ !#-%'-;=?-~]*+"  # printable, and none of " & < >
_ELEMENT = re.compile(
    rf'<(node|edge)(?: (?:id|source|target)="{_VALUE}")++ ?'
    rf'(?:/>|>(?:{_SPACE}<data key="{_VALUE}">{_VALUE}</data>){{0,200}}+{_SPACE}</\1>)'
)
_SLOT = re.compile(rf'(?: (id|source|target)="|<data key="({_VALUE})">)({_VALUE})')
_IS_SPACE, _IS_IN_VALUE = (
    np.array([bool(re.fullmatch(form, chr(byte))) for byte in range(256)])
    for form in (_SPACE, _VALUE)
)
_ANY_VALUE = 0  # in a template


class Run(NamedTuple):
    """Consecutive elements, as a column of texts for each XML attribute and for each key."""

    tag: str
    attributes: dict[str, pa.Array]
    data: dict[str, pa.Array]


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """Cut a stream into blocks that begin with a node or an edge, where there is one near."""
    rest, size = b"", BLOCK_BYTES
    while piece := stream.read(size):
        block = rest + piece
        cut = last_element(block, len(block))
        # expat scans an unfinished tag or comment anew with each block, so blocks must grow.
        size = BLOCK_BYTES if cut > 0 else min(2 * size, 2**26)
        cut = cut if cut > 0 else len(block)
        yield block[:cut]
        rest = block[cut:]
    yield rest


def last_element(block: bytes, stop: int) -> int:
    """Return where the last edge, or else node, before ``stop`` seems to begin; or -1."""
    start = block.rfind(b"<edge ", 1, stop)
    return start if start > 0 else block.rfind(b"<node ", 1, stop)


def as_run(block: bytes) -> Run | None:
    """Return the block's elements if they differ from the first in their values alone."""
    if (first := _ELEMENT.match(block.decode("latin-1"))) is None:
        return None
    slots = list(_SLOT.finditer(first[0]))
    template = _SLOT.sub(lambda slot: slot[0].removesuffix(slot[3]) + chr(_ANY_VALUE), first[0])
    bounds = np.empty(len(block), np.int64)
    n_bounds = _match(
        np.frombuffer(block, np.uint8), np.frombuffer(template.encode(), np.uint8), bounds
    )
    if n_bounds == 0:
        return None
    # Values alternate with the markup between them.
    pieces = pa.LargeStringArray.from_buffers(
        n_bounds - 1, pa.py_buffer(bounds), pa.py_buffer(block)
    )
    run = Run(first[1], {}, {})
    for position, slot in enumerate(slots):
        table, name = (run.attributes, slot[1]) if slot[1] else (run.data, slot[2])
        table[name] = pieces.take(np.arange(2 * position, n_bounds, 2 * len(slots)))
    needed = {"id"} if run.tag == "node" else {"source", "target"}
    is_regular = len(run.attributes) + len(run.data) == len(slots)
    return run if is_regular and needed <= run.attributes.keys() else None


@kernel
def _match(text: Array, template: Array, bounds: Ints) -> int:
    """Note where each value starts and stops. Return the count of these, or 0 for a mismatch."""
    at = n_bounds = 0
    while at < len(text):
        for expected in template:
            if expected == _ANY_VALUE:
                bounds[n_bounds] = at
                while at < len(text) and _IS_IN_VALUE[text[at]]:
                    at += 1
                bounds[n_bounds + 1] = at
                n_bounds += 2
            elif at < len(text) and text[at] == expected:
                at += 1
            else:
                return 0
        while at < len(text) and _IS_SPACE[text[at]]:
            at += 1
    return n_bounds
