"""A shortcut past the XML parser, for long runs of nodes or edges that are all written alike.

A callback per element costs several times as much as one regular expression over a whole block.
Only plain ASCII without references qualifies, which reads the same in every encoding.
"""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

BLOCK_BYTES = 2**16

_SPACE = r"[ \t\r\n]*+"
_VALUE = r"[ !#-%'-;=?-~]*+"  # printable, and none of " & < >
_ELEMENT = re.compile(
    rf'<(node|edge)(?: (?:id|source|target)="{_VALUE}")++ ?'
    rf'(?:/>|>(?:{_SPACE}<data key="{_VALUE}">{_VALUE}</data>){{0,200}}+{_SPACE}</\1>)'
)
_SLOT = re.compile(rf'(?: (id|source|target)="|<data key="({_VALUE})">)({_VALUE})')


class Run(NamedTuple):
    """Consecutive elements, as a list of texts for each XML attribute and for each key."""

    tag: str
    attributes: dict[str, list[str]]
    data: dict[str, list[str]]


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """Cut a stream into blocks that begin with a node or an edge, where there is one near."""
    rest, size = b"", BLOCK_BYTES
    while piece := stream.read(size):
        block = rest + piece
        cut = block.rfind(b"<edge ")
        cut = cut if cut > 0 else block.rfind(b"<node ")
        # expat scans an unfinished tag or comment anew with each block, so blocks must grow.
        size = BLOCK_BYTES if cut > 0 else min(2 * size, 2**26)
        cut = cut if cut > 0 else len(block)
        yield block[:cut]
        rest = block[cut:]
    yield rest


def as_run(block: bytes) -> Run | None:
    """Return the block's elements if they differ from the first in their values alone."""
    text = block.decode("latin-1")
    if (first := _ELEMENT.match(text)) is None:
        return None
    slots, pattern, done = list(_SLOT.finditer(first[0])), "", 0
    for slot in slots:
        pattern += f"{re.escape(first[0][done : slot.start(3)])}({_VALUE})"
        done = slot.end()
    parts = re.split(pattern + re.escape(first[0][done:]) + _SPACE, text)
    stride = len(slots) + 1
    if any(parts[::stride]):  # something lies between the matches
        return None
    run = Run(first[1], {}, {})
    for position, slot in enumerate(slots, start=1):
        table, name = (run.attributes, slot[1]) if slot[1] else (run.data, slot[2])
        table[name] = parts[position::stride]
    needed = {"id"} if run.tag == "node" else {"source", "target"}
    is_regular = len(run.attributes) + len(run.data) == len(slots)
    return run if is_regular and needed <= run.attributes.keys() else None
