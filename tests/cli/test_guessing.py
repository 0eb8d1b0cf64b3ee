import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphclust.cli.guessing import guess_format

RNG = np.random.default_rng(0)
EDGES = list(nx.karate_club_graph().edges)
FOODS = ["tea", "jam", "milk", "eggs", "rice", "salt", "oil", "figs"]
BASKETS = [RNG.choice(FOODS, RNG.integers(1, 6), replace=False) for _ in range(60)]
LONG = [(100 + row, item) for row, basket in enumerate(BASKETS) for item in basket]


def lines(form, rows):
    return "".join(form.format(*row) + "\n" for row in rows)


CLEAR = {
    "named.csv": ("edges", "from,to\n" + lines("{},{}", EDGES)),
    "large.csv": ("edges", "from,to\n" + lines("{},{}", EDGES) * 400),
    "notes.csv": ("edges", "source,target,weight,note\n" + lines("{},{},2,new", EDGES)),
    "snap.txt": ("edges", "# Nodes: 34\n# FromNodeId\tToNodeId\n" + lines("{}\t{}", EDGES)),
    "names.txt": ("edges", lines("n{} n{}", EDGES)),
    "weighted.csv": ("edges", "who,whom,years\n" + lines("p{},p{},1.5", EDGES)),
    "networkx.txt": ("edges", lines("{} {} {{}}", EDGES)),
    "long.csv": ("baskets", "order_id,product,price\n" + lines("{},{},1.5", LONG)),
    "ragged.csv": ("baskets", "".join(",".join(basket) + "\n" for basket in BASKETS)),
    "padded.csv": ("baskets", pd.DataFrame(BASKETS).to_csv(header=False, index=False)),
    "packed.csv": ("baskets", pd.DataFrame({"items": map(",".join, BASKETS)}).to_csv()),
    "fimi.dat": ("baskets", lines("{} {} {}", [(1 + n % 2, 3 + n % 3, 7) for n in range(30)])),
    "decimals.dat": ("table", lines("{:.2f} {:.2f} {:.2f}", RNG.random((30, 3)))),
    "counts.dat": ("table", lines("{} {} {} {}", RNG.integers(9, size=(30, 4)))),
    "points.txt": ("table", lines("{} {}", RNG.integers(10**5, size=(300, 2)))),
    "pixels.csv": ("table", "x,y\n" + lines("{},{}", EDGES)),
    "ages.csv": ("table", "age,score\n" + lines("{},{}", RNG.integers(20, 60, (200, 2)))),
    "answers.csv": ("table", "q1,q2\n" + lines("{},{}", RNG.choice(["yes", "no"], (50, 2)))),
    "orders.csv": ("table", "order_id,product,n\n" + lines("{},tea,2", zip(range(30)))),
    "prose.csv": ("table", "id,text\n" + lines('{},"so it goes, and so it ends"', zip(range(30)))),
}


@pytest.mark.parametrize("name", CLEAR)
def test_a_clear_file_is_told_by_its_content(name, tmp_path):
    (tmp_path / name).write_text(CLEAR[name][1])
    assert guess_format(tmp_path / name, {}).format == CLEAR[name][0]


@pytest.mark.parametrize(
    "text",
    [
        lines("{} {}", EDGES),
        lines("{},{},0.5", EDGES),
        "a,b\n" + lines("{},{}", EDGES),
        "origin,dest,delay,hour\n" + lines("c{},c{},1.5,7", EDGES),
        "who,what\n" + lines("{},{}", LONG),
        lines("T{},{}", LONG),
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 1\n",
    ],
)
def test_a_file_that_could_be_either_asks_for_the_format(text, tmp_path):
    path = tmp_path / ("t.mtx" if text.startswith("%") else "t.txt")
    path.write_text(text)
    with pytest.raises(ValueError, match=r"could be .* --format edges"):
        guess_format(path, {})
    assert guess_format(path, {"source": "0"}).format == "edges"
