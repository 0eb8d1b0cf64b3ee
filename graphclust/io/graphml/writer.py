"""From a document to XML. networkx and igraph both lose values, and networkx is slow."""

import re
from collections.abc import Callable, Mapping
from typing import IO

import numpy as np
import orjson

from graphclust.io.graphml.document import Document
from graphclust.model.immutable import as_column
from graphclust.runtime import progress_bar
from graphclust.runtime.arrays import Array

HEAD = """\
<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://graphml.graphdrawing.org/xmlns \
http://graphml.graphdrawing.org/xmlns/1.0/graphml.xsd">
"""
CELLS_PER_BATCH = 2**14
TYPE_NAMES = {bool: "boolean", int: "long", float: "double", str: "string"}
NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}  # Java reads no other spelling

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

    nodes = [f'<node id="{id_}">' for id_ in document.node_ids]
    _write_elements(stream, "node", len(nodes), lambda span: [nodes[span]], document.node_columns)
    sources = np.array([f'<edge source="{id_}"' for id_ in document.node_ids], dtype=object)
    targets = np.array([f' target="{id_}">' for id_ in document.node_ids], dtype=object)

    def start_tags(span: slice) -> list[list[str]]:
        return [sources[document.tails[span]].tolist(), targets[document.heads[span]].tolist()]

    _write_elements(stream, "edge", len(document.tails), start_tags, document.edge_columns)
    stream.write(b"</graph>\n</graphml>\n")


def _write_elements(
    stream: IO[bytes],
    tag: str,
    count: int,
    start_tags: Callable[[slice], list[list[str]]],
    columns: Mapping[str, Array],
) -> None:
    """Write one element a line, by interleaving lists of pieces: no Python runs per element."""
    batch = max(64, CELLS_PER_BATCH // (1 + len(columns)))
    with progress_bar(f"Writing {tag}s", -(-count // batch)) as advance:
        for start in range(0, count, batch):
            span = slice(start, start + batch)
            pieces = start_tags(span)
            for number, column in enumerate(columns.values()):
                pieces += _data_pieces(f"{tag[0].upper()}{number}", column[span])
            stride = len(pieces) + 1
            text = [f"</{tag}>\n"] * (len(pieces[0]) * stride)
            for position, piece in enumerate(pieces):
                text[position::stride] = piece
            stream.write("".join(text).encode())
            advance()


def _data_pieces(key: str, column: Array) -> list[list[str]]:
    opening, closing = f'<data key="{key}">', "</data>"
    if column.dtype != object:
        return [[opening] * len(column), _texts(column), [closing] * len(column)]
    values = column.tolist()
    texts = iter(_texts(as_column([value for value in values if value is not None])))
    return [["" if value is None else f"{opening}{next(texts)}{closing}" for value in values]]


def _texts(column: Array) -> list[str]:
    if column.dtype == object:
        return [_escaped(text) for text in column.tolist()]
    # orjson gives the shortest digits that read back exactly, ten times as fast as repr.
    listed = orjson.dumps(np.ascontiguousarray(column), option=orjson.OPT_SERIALIZE_NUMPY)
    texts = listed[1:-1].decode().split(",")
    for position in np.flatnonzero(~np.isfinite(column)):
        texts[position] = NOT_FINITE[str(column[position])]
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
