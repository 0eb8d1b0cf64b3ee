"""The command, from the start of its process, against the script that one would write instead."""

import subprocess
import sys
from functools import partial

from benchmarks import basket_data, data
from benchmarks.case import OURS, Case
from benchmarks.suites.files import edge_list, pandas, scratch
from benchmarks.suites.preparation import drawn_texts

SCRIPTS = {
    "scikit-learn's k-means": """
import pandas as pd
from sklearn.cluster import KMeans
pd.Series(KMeans(50).fit_predict(pd.read_csv(path))).to_csv(out)""",
    "EVoC": """
import pandas as pd
from evoc import EVoC
pd.Series(EVoC().fit_predict(pd.read_csv(path).to_numpy())).to_csv(out)""",
    "tf-idf and k-means": """
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
rows = TfidfVectorizer(stop_words="english", min_df=2).fit_transform(pd.read_csv(path)["text"])
pd.Series(KMeans(20).fit_predict(rows)).to_csv(out)""",
    "pandas and igraph": """
import igraph, pandas as pd
network = igraph.Graph.DataFrame(pd.read_csv(path), directed=False, use_vids=False)
pd.Series(network.community_leiden("modularity", "weight").membership).to_csv(out)""",
    "items by k-means": """
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
items = TfidfVectorizer(analyzer=str.split).fit_transform(open(path)).T
pd.Series(KMeans(20).fit_predict(items)).to_csv(out)""",
}


def run(*arguments):
    subprocess.run([sys.executable, "-W", "ignore", *arguments], check=True, capture_output=True)


def command(output, path):
    run("-m", "graphclust", path, "-o", path.with_name(output))


def script(peer, path):
    program = f"import sys; _, path, out = sys.argv{SCRIPTS[peer]}"
    run("-c", program, path, path.with_name("labels.csv"))


def numbers(n_rows):
    from pyarrow import Table, csv

    path, X = scratch("blobs.csv"), data.manifold_blobs(n_rows, 50).X
    csv.write_csv(Table.from_pandas(pandas().DataFrame(X).add_prefix("x")), path)
    return path


def texts(n_texts):
    path = scratch("posts.csv")
    pandas().DataFrame({"text": drawn_texts(n_texts).X}).to_csv(path, index=False)
    return path


def baskets(n_baskets):
    path, lists = scratch("baskets.dat"), basket_data.fimi("retail")[:n_baskets]
    path.write_text("".join(" ".join(map(str, items)) + "\n" for items in lists))
    return path


def case(name, load, size, peers, output="labels.csv"):
    scripts = {peer: partial(script, peer) for peer in peers}
    contenders = {OURS: partial(command, output), **scripts}
    return Case(f"{size:,} {name} to {output}", partial(load, size), contenders)


CASES = [
    *(case("rows", numbers, n, ["scikit-learn's k-means", "EVoC"]) for n in (2000, 200_000)),
    *(case("texts", texts, n, ["tf-idf and k-means"]) for n in (1000, 50_000)),
    *(case("edges", edge_list, n, ["pandas and igraph"]) for n in (10_000, 1_000_000)),
    *(case("baskets", baskets, n, ["items by k-means"]) for n in (2000, 88_000)),
    *(
        case("rows", numbers, n, [], output)
        for output in ("view.html", "graph.graphml", "model.gcl")
        for n in (2000, 200_000)
    ),
]
