"""From XML to a document, as a stream: no tree is built, and no entity is expanded."""

from array import array
from typing import IO, Any, NoReturn
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from graphclust.io.graphml.document import Document, Hyperedges
from graphclust.io.graphml.records import Key, Records
from graphclust.io.graphml.runs import LEAST_SPLIT_BYTES, as_run, blocks_of, last_element
from graphclust.runtime import progress_bar
from graphclust.runtime.arrays import Bools, Ints

DRAWN_LABEL = "\0label"  # the id of a key that no file can declare
YED_LABELS = ("NodeLabel", "EdgeLabel")
PARENTS = {
    "graphml": ("",),
    "key": ("graphml", "graph"),
    "default": ("key",),
    "graph": ("graphml", "node", "edge", "hyperedge"),
    "node": ("graph",),
    "edge": ("graph",),
    "hyperedge": ("graph",),
    "endpoint": ("hyperedge",),
    "data": ("graphml", "graph", "node", "edge", "hyperedge"),
}


def parse_document(stream: IO[bytes]) -> Document:
    """Read the one graph of a file. Graphs that are nested in its nodes become part of it."""
    parser = _Parser()
    with progress_bar("Reading", None) as advance:
        for block in blocks_of(stream):
            parser.feed(block)
            advance()
    return parser.finish()


class _Parser:
    def __init__(self) -> None:
        self.keys = {("all", DRAWN_LABEL): Key("label")}  # Cytoscape reuses ids across owners
        self.records = {
            tag: Records(tag) for tag in ("graph", "node", "edge", "hyperedge", "endpoint")
        }
        self.is_directed = bytearray()
        self.pin_owners = array("i")
        self.graph_is_directed = False

        # Each open element with what its children need: an index, a key or a default direction.
        # An element that we pass over has the tag "?".
        self.open: list[tuple[str, Any]] = [("", None)]
        self.text: list[str] = []
        self.holds_elements = self.in_cdata = False
        self.n_bytes_parsed = self.n_lines_skipped = 0
        self.xml = expat.ParserCreate()
        self.xml.buffer_text = True
        self.xml.StartElementHandler, self.xml.EndElementHandler = self._start, self._end
        self.xml.CharacterDataHandler = self.text.append
        self.xml.StartCdataSectionHandler = lambda: setattr(self, "in_cdata", True)
        self.xml.EndCdataSectionHandler = lambda: setattr(self, "in_cdata", False)
        self.xml.StartDoctypeDeclHandler = lambda *_: self._refuse(
            "has a DOCTYPE, which GraphML does not need and which is unsafe to expand. Remove it"
        )

    def feed(self, block: bytes) -> None:
        # expat holds back the bytes of an unfinished comment or tag.
        is_idle = self.xml.CurrentByteIndex == self.n_bytes_parsed and not self.in_cdata
        if is_idle and self.open[-1][0] == "graph" and (run := as_run(block)):
            count = self.records[run.tag].add_run(run.attributes, run.data)
            if run.tag == "edge":
                self.is_directed += bytes([self.open[-1][1]]) * count
            self.n_lines_skipped += block.count(b"\n")
        elif (
            is_idle
            and len(block) > LEAST_SPLIT_BYTES
            and (cut := last_element(block, len(block) // 2)) > len(block) // 4
        ):
            self.feed(block[:cut])  # one half may still be a run
            self.feed(block[cut:])
        else:
            self._parse(block, is_last=False)

    def finish(self) -> Document:
        self._parse(b"", is_last=True)
        if self.records["graph"].count == 0:
            raise ValueError("It has no <graph> element.")
        ids, tails, heads, pins = self._numbered_nodes()
        self.records["node"].count = len(ids)  # edges may imply nodes
        columns = {
            tag: self.records[tag].columns(self.keys)
            for tag in ("graph", "node", "edge", "hyperedge")
        }
        if "id" in self.records["edge"].attributes:
            edge_ids = self.records["edge"].attribute("id")
            columns["edge"].setdefault("id", edge_ids.to_numpy(zero_copy_only=False))
        document = Document(
            any(self.is_directed) if self.is_directed else self.graph_is_directed,
            ids,
            tails,
            heads,
            columns["node"],
            columns["edge"],
            {name: column.tolist()[0] for name, column in columns["graph"].items()},
        )
        if self.records["hyperedge"].count:
            names = self.records["hyperedge"].attribute("id").to_pylist()
            owners = np.asarray(self.pin_owners)
            document.hyperedges = Hyperedges(names, owners, pins, columns["hyperedge"])
        elif document.directed and not all(self.is_directed):
            _add_ways_back(document, ~np.frombuffer(self.is_directed, dtype=bool))
        return document

    def _numbered_nodes(self) -> tuple[list[str], Ints, Ints, Ints]:
        """Return the ids of the nodes, and the numbers of all sources, targets and endpoints."""
        places = ("node", "id"), ("endpoint", "node"), ("edge", "source"), ("edge", "target")
        mentions = [self.records[tag].attribute(name) for tag, name in places]
        coded = pa.concat_arrays(mentions).dictionary_encode()  # numbers ids by first mention
        ids, ends = coded.dictionary.to_pylist(), np.cumsum([len(part) for part in mentions])
        declared, pins, tails, heads = np.split(coded.indices.to_numpy(), ends[:-1])
        if len(repeats := declared[declared != np.arange(len(declared))]):
            raise ValueError(f"Two nodes have the id {ids[repeats[0]]!r}. Rename one.")
        return ids, tails, heads, pins

    def _parse(self, block: bytes, *, is_last: bool) -> None:
        try:
            self.xml.Parse(block, is_last)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            self._refuse(f"is not well-formed XML ({cause}). The file is damaged or cut short")
        except KeyError as error:
            self._refuse(f"has an element that lacks its attribute {error}")
        except LookupError as error:
            self._refuse(f"names an {error}. Save the file as UTF-8")
        self.n_bytes_parsed += len(block)

    def _refuse(self, fault: str) -> NoReturn:
        line = self.xml.CurrentLineNumber + self.n_lines_skipped
        raise ValueError(f"Line {line} {fault}.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        parent, inherited = self.open[-1]
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if parent == "drawn label":
            self._keep_drawn_label()
        self.text.clear()
        self.holds_elements = False
        state: Any = None
        if parent not in PARENTS.get(tag, ()):
            if not parent:
                self._refuse(f"opens <{tag}>, but a GraphML file opens <graphml>")
            if tag in ("node", "edge", "hyperedge") and parent in PARENTS["graph"]:
                self._refuse(f"has <{tag}> inside <{parent}>, where it belongs inside <graph>")
            tag = "drawn label" if tag in YED_LABELS and parent == "?" else "?"
        elif tag == "data":
            state = attributes["key"]
        elif tag == "edge":
            state = self._start_edge(attributes, inherited)
        elif tag == "node":
            state = self.records["node"].add(id=attributes["id"])
        elif tag == "hyperedge":
            state = self.records["hyperedge"].add(id=attributes.get("id", ""))
        elif tag == "endpoint":
            self.records["endpoint"].add(node=attributes["node"])
            self.pin_owners.append(inherited)
        elif tag == "graph":
            state = self._start_graph(attributes, parent)
        elif tag == "key":
            id_, owner = attributes["id"], attributes.get("for", "all")
            name, type_ = attributes.get("attr.name", id_), attributes.get("attr.type", "string")
            state = self.keys[owner, id_] = Key(name, type_, owner)
        self.open.append((tag, state))

    def _start_graph(self, attributes: dict[str, str], parent: str) -> bool:
        is_directed = attributes.get("edgedefault") == "directed"
        if parent == "graphml":
            if self.records["graph"].add() > 0:
                self._refuse("starts a second graph. Save each graph in a file of its own")
            self.graph_is_directed = is_directed
        return is_directed

    def _start_edge(self, attributes: dict[str, str], is_directed: bool) -> int:
        if "directed" in attributes:
            is_directed = attributes["directed"].lower() in ("true", "1")
        self.is_directed.append(is_directed)
        edges = self.records["edge"]
        if "id" in attributes:
            edges.attributes["id"].put(edges.count, attributes["id"])
        return edges.add(source=attributes["source"], target=attributes["target"])

    def _end(self, _: str) -> None:
        tag, state = self.open.pop()
        if not self.holds_elements:  # markup in a value is some tool's drawing, not data
            if tag == "data":
                self._put(self.open[-1], state, "".join(self.text))
            elif tag == "default":
                self.open[-1][1].default = "".join(self.text)
            elif tag == "drawn label":
                self._keep_drawn_label()
        self.holds_elements = True

    def _keep_drawn_label(self) -> None:
        """Keep the text that yEd shows, which stands before any children of its element."""
        if not self.holds_elements and (label := "".join(self.text).strip()):
            owners = (entry for entry in reversed(self.open) if entry[0] in PARENTS["data"])
            self._put(next(owners), DRAWN_LABEL, label)

    def _put(self, owner: tuple[str, Any], key: str, text: str) -> None:
        tag, index = owner
        if tag not in ("graph", "graphml"):
            self.records[tag].data[key].put(index, text)
        elif len(self.open) <= 3:  # not a nested graph
            self.records["graph"].data[key].put(0, text)


def _add_ways_back(document: Document, is_undirected: Bools) -> None:
    """Make each undirected edge of a directed graph an edge each way."""
    tails, heads = document.tails, document.heads
    back = np.flatnonzero(is_undirected & (tails != heads))
    document.tails, document.heads = np.append(tails, heads[back]), np.append(heads, tails[back])
    for name, column in document.edge_columns.items():
        document.edge_columns[name] = np.append(column, column[back])
