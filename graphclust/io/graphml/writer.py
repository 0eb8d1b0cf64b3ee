"""From a document to XML. networkx and igraph both lose values, and networkx is slow."""

import re
from collections.abc import Mapping
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.io.graphml.document import Document
from graphclust.model.immutable import as_column
from graphclust.runtime import progress_bar
from graphclust.runtime.arrays import Array, Ints

HEAD = """\
<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://graphml.graphdrawing.org/xmlns \
http://graphml.graphdrawing.org/xmlns/1.0/graphml.xsd">
"""
CELLS_PER_BATCH = 2**16
TYPE_NAMES = {bool: "boolean", int: "long", float: "double", str: "string"}
TEXT = pa.large_string()

# A parser would change white space that is written as it is.
_REFERENCES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_MARKUP = re.compile(f"[{''.join(_REFERENCES)}]")


def write_document(document: Document, stream: IO[bytes]) -> None:
    """Write a document in which each column has one type, and text that XML allows."""
    graph_columns = {name: as_column([value]) for name, value in document.graph_values.items()}
    owners = {"graph": graph_columns, "node": document.node_columns, "edge": document.edge_columns}
    keys = "".join(
        f'<key id="{owner[0].upper()}{number}" for="{owner}" attr.name={_quoted(name)} '
        f'attr.type="{_type_name(column)}"/>\n'
        for owner, columns in owners.items()
        for number, (name, column) in enumerate(columns.items())
    )
    direction = "directed" if document.directed else "undirected"
    stream.write(f'{HEAD}{keys}<graph edgedefault="{direction}">\n'.encode())
    for number, column in enumerate(graph_columns.values()):
        stream.write(f'<data key="G{number}">{_texts(column)[0]}</data>\n'.encode())
    ids = pa.array(document.node_ids, TEXT)
    _write_elements(stream, "node", ids, {"id": np.arange(len(ids))}, document.node_columns)
    ends = {"source": document.tails, "target": document.heads}
    _write_elements(stream, "edge", ids, ends, document.edge_columns)
    stream.write(b"</graph>\n</graphml>\n")


def _write_elements(
    stream: IO[bytes],
    tag: str,
    ids: pa.Array,
    nodes: Mapping[str, Ints],
    columns: Mapping[str, Array],
) -> None:
    """Write one element a line. Each of its XML attributes is the id of one of the ``nodes``."""
    starts = range(0, len(next(iter(nodes.values()))), 64 + CELLS_PER_BATCH // (1 + len(columns)))
    with progress_bar(f"Writing {tag}s", len(starts)) as advance:
        for start in starts:
            span, pieces = slice(start, start + starts.step), [f"<{tag}"]
            for name, numbers in nodes.items():
                pieces += [f' {name}="', ids.take(numbers[span]), '"']
            pieces.append(">")
            for number, column in enumerate(columns.values()):
                key = f"{tag[0].upper()}{number}"
                cells = _joined(f'<data key="{key}">', _texts(column[span]), "</data>")
                pieces.append(cells.fill_null(""))
            _, offsets, lines = _joined(*pieces, f"</{tag}>\n").buffers()
            stream.write(lines[: np.frombuffer(offsets, np.int64)[len(numbers[span])]])
            advance()


def _joined(*pieces: str | pa.Array) -> pa.Array:
    """Join texts row by row. A row with a null among them is null."""
    typed = [pa.scalar(piece, TEXT) if isinstance(piece, str) else piece for piece in (*pieces, "")]
    return pc.binary_join_element_wise(*typed)


def _texts(column: Array) -> pa.Array:
    """Return the values as XML text. Numbers get the fewest digits that read back exactly."""
    if column.dtype == object and _type_name(column) == "string":
        return pa.array([text and _escaped(text) for text in column.tolist()], TEXT)
    texts = pa.array(column).cast(TEXT)
    if column.dtype == object or not np.isfinite(column).all():  # Java reads no other spelling
        texts = pc.replace_substring(pc.replace_substring(texts, "inf", "Infinity"), "nan", "NaN")
    return texts


def _type_name(column: Array) -> str:
    first = next((value for value in column if value is not None), column.dtype.type(0))
    return TYPE_NAMES[type(first.item() if isinstance(first, np.generic) else first)]


def _quoted(text: str) -> str:
    return '"' + _escaped(text).replace('"', "&quot;") + '"'


def _escaped(text: str) -> str:
    return _MARKUP.sub(_reference, text)


def _reference(markup: re.Match[str]) -> str:
    return _REFERENCES[markup[0]]
