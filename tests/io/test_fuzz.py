"""A damaged file gives a result or a ValueError that names it, and nothing else."""

import os
import random
import re
from pathlib import Path

import pytest

from graphclust import read_cluto, read_graphml, read_table
from graphclust.io.edges import read_edges
from graphclust.io.graphml import parser, runs, write_graphml

N_TRIALS = int(os.environ.get("GRAPHCLUST_FUZZ_TRIALS", "100"))
WORDS = [
    *b'< > / " & , ; . - \x00 \xff [ ] { } null 0 -1 7 1e999 NaN true 99999999999999999999'.split(),
    *(b"", b" ", b"\t", b"\n", b"\r", b"2000000000", b"<graph>", b"<node/>", b"string", b"double"),
]
FOREIGN = b"""<graphml><key id="w" for="all" attr.name="weight" attr.type="double">
<default>2</default></key><key id="b" attr.name="is_hyperedge" attr.type="boolean"/>
<graph edgedefault="directed"><data key="w">1</data><node id="a"><data key="b">true</data></node>
<node id="b"><data key="d"><y:S><y:NodeLabel>x</y:NodeLabel></y:S></data></node>
<edge source="a" target="b" directed="false"><data key="w">0.5</data></edge>
<hyperedge><endpoint node="a"/><endpoint node="c"/></hyperedge></graph></graphml>"""
SEEDS = {
    **{
        file.name: (read_graphml, file.read_bytes())
        for file in sorted((Path(__file__).parent / "version1").glob("*.graphml"))
    },
    "foreign.graphml": (read_graphml, FOREIGN),
    "sparse.mat": (read_cluto, b"3 4 4\n3 1 1 2.5\n\n2 -4e2 4 1\n"),
    "dense.mat": (read_cluto, b"2 3\n1 0 2.5\n0 0 1\n"),
    "table.csv": (read_table, b'Title\n\nname;x;y\n"a;b";1,5;2\nc;2,25;007\n;;\nd;3;4\n'),
    "edges.csv": (read_edges, b"# net\nsource,target,weight\na,b,1\nb,7,2.5\nc,a,1\n"),
    "numbers.txt": (read_table, b"1.5 2 3\n4 5.5 6\n7 8 9\n"),
}


def damaged(content, rng):
    tokens = re.findall(rb"\w+|\W", content)
    numbers = [at for at, token in enumerate(tokens) if token.isdigit()]
    for _ in range(rng.randint(1, 3)):
        at = rng.choice(numbers) if rng.random() < 0.3 else rng.randrange(len(tokens))
        tokens[at] = rng.choice([rng.choice(WORDS), rng.choice(tokens), tokens[at] * 2])
    lines = b"".join(tokens if rng.random() < 0.7 else [content]).splitlines(keepends=True)
    if rng.random() < 0.4:
        lines[rng.randrange(len(lines))] = rng.choice([b"", *lines])
    return b"".join(lines)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files(name, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "BLOCK_BYTES", 128)  # so that small files take the shortcut too
    (read, content), rng, messages = SEEDS[name], random.Random(name), []
    for _ in range(N_TRIALS):
        (tmp_path / name).write_bytes(damaged(content, rng))
        try:
            repr(read(tmp_path / name))
        except ValueError as error:
            messages.append(str(error))
    assert 0 < len(messages) < N_TRIALS
    assert [text for text in messages if name not in text and "memory limit" not in text] == []


def test_the_shortcut_reads_a_damaged_file_as_the_xml_parser_does(tmp_path, monkeypatch):
    def outcome():
        try:
            write_graphml(read_graphml(path), copy)
        except ValueError as error:
            return str(error)
        return copy.read_text(encoding="utf-8")

    path, copy, rng = tmp_path / "g.graphml", tmp_path / "copy.graphml", random.Random(0)
    edges = (
        f'<edge source="{n}" target="{n % 5}"><data key="w">{n}.5</data></edge>' for n in range(12)
    )
    lines = [
        '<graphml><key id="w" attr.name="weight" attr.type="double"/><graph>',
        *(f'<node id="{node}"/>' for node in range(12)),
        *edges,
        "</graph></graphml>",
    ]
    monkeypatch.setattr(runs, "BLOCK_BYTES", 400)
    monkeypatch.setattr(parser, "LEAST_SPLIT_BYTES", 100)
    for _ in range(N_TRIALS):
        path.write_bytes(damaged("\n".join(lines).encode(), rng))
        with monkeypatch.context() as patch:
            patch.setattr(parser, "as_run", lambda _: None)
            expected = outcome()
        assert outcome() == expected
