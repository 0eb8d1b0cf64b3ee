"""Mining, reading and clustering baskets, and cutting hypergraphs."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import basket_data
from benchmarks.basket_data import fimi, purity
from benchmarks.case import Case, Timed
from benchmarks.data import DATA

N_SEEDS = 10


def mine(baskets, count, max_size, kind):
    import graphclust as gcl

    return len(gcl.frequent_itemsets(baskets, min_support=count, max_size=max_size, kind=kind))


def pyfim(baskets, count, max_size, kind, miner):
    import fim

    options = {} if max_size is None else {"zmax": max_size}
    target = {"all": "s", "closed": "c", "maximal": "m"}[kind]
    return len(getattr(fim, miner)(baskets, target=target, supp=-count, **options))


def mlxtend(baskets, count, max_size, kind):
    import pandas as pd
    from mlxtend.frequent_patterns import fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    one_hot = TransactionEncoder().fit(baskets).transform(baskets, sparse=True)
    frame = pd.DataFrame.sparse.from_spmatrix(one_hot)
    return len(fpgrowth(frame, (count - 0.5) / len(baskets), max_len=max_size))


MINERS = {
    "pyfim eclat": partial(pyfim, miner="eclat"),
    "pyfim fpgrowth": partial(pyfim, miner="fpgrowth"),
    "mlxtend": mlxtend,
}
PYFIM = {"pyfim eclat": 2, "pyfim fpgrowth": 2}


def mining(name, load, count, max_size=None, kind="all", targets=PYFIM):
    miners = {"graphclust": mine, **{peer: MINERS[peer] for peer in targets}}
    options = {"count": count, "max_size": max_size, "kind": kind}
    return Case(
        f"mine {name}, {kind} sets at count {count}",
        load,
        {library: partial(miner, **options) for library, miner in miners.items()},
        lambda _, n_sets: f"{n_sets:,} sets",
        targets,
    )


def planted(n_baskets):
    from graphclust.datasets import make_baskets

    return make_baskets(n_baskets, 2000, n_clusters=50, basket_size=8, skew=0.8, random_state=5)


def fit(baskets, n_clusters=None):
    import graphclust as gcl

    return gcl.HypergraphClustering(n_clusters).fit(baskets)


def groups_found(_, model):
    share = np.mean(model.item_labels_ >= 0)
    return f"{model.clustering_.n_clusters} groups over {share:.0%} of the items"


def k_means(baskets, n_clusters):
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import MultiLabelBinarizer, normalize

    one_hot = MultiLabelBinarizer(sparse_output=True).fit_transform(baskets)
    return KMeans(n_clusters, random_state=0).fit(normalize(one_hot))


def planted_case(n_baskets):
    from sklearn.metrics import adjusted_rand_score

    return Case(
        f"cluster {n_baskets} planted baskets",
        partial(planted, n_baskets),
        {
            "graphclust": lambda data: fit(data[0], 50),
            "scikit-learn k-means": lambda data: k_means(data[0], 50),
        },
        lambda data, model: f"ARI {adjusted_rand_score(data[1], model.labels_):.2f}",
        {"scikit-learn k-means": 2},
    )


def ibm01():
    import graphclust as gcl

    return gcl.read_hmetis(DATA / "graphs" / "ibm01.hgr")


def median_of(cut):
    """Run ``cut(seed)`` for each seed, and return the median time and the median cut."""
    runs = []
    for seed in range(N_SEEDS):
        start = time.perf_counter()
        weight = cut(seed)
        runs.append((time.perf_counter() - start, weight))
    return Timed(*np.median(runs, axis=0).tolist())


def bisect(hypergraph):
    import graphclust as gcl

    cut = partial(gcl.cut_hypergraph, hypergraph, 2, imbalance=0.02)
    return median_of(lambda seed: cut(random_state=seed).params["cut"])


def mt_kahypar(hypergraph):
    import mtkahypar

    library = mtkahypar.initialize(os.cpu_count(), False)
    context = library.context_from_preset(mtkahypar.PresetType.DEFAULT)
    context.set_partitioning_parameters(2, 0.02, mtkahypar.Objective.CUT)
    context.logging = False
    edges = [items.tolist() for items in hypergraph.hyperedges]
    theirs = library.create_hypergraph(context, hypergraph.n_items, len(edges), edges)

    def cut(seed):
        mtkahypar.set_seed(seed)
        return theirs.partition(context).cut()

    return median_of(cut)


def files_of(baskets, sep):
    """Write the baskets a line each, and the same items, so the same bytes, ten to a line."""
    folder, items = tempfile.TemporaryDirectory(), [item for basket in baskets for item in basket]
    even = [items[start : start + 10] for start in range(0, len(items) - 9, 10)]
    for name, rows, mark in (("ragged", baskets, sep), ("even", even, ",")):
        Path(folder.name, name).write_text("".join(mark.join(map(str, r)) + "\n" for r in rows))
    return folder


def read(folder):
    import graphclust as gcl

    return gcl.read_baskets(Path(folder.name, "ragged"))


def read_csv(folder):
    import pandas as pd

    return pd.read_csv(Path(folder.name, "even"), header=None)


def reading(name, load, sep):
    contenders = {"graphclust": read, "pandas.read_csv": read_csv}
    targets = {"pandas.read_csv": 0.5}
    return Case(f"read {name}", lambda: files_of(load(), sep), contenders, targets=targets)


def long_frame(n_baskets):
    import pandas as pd

    return pd.Series(planted(n_baskets)[0]).explode().rename_axis("order").reset_index(name="item")


def times_ten(baskets):
    """Ten thinned copies, so that the baskets differ and more sets become frequent."""
    rng = np.random.default_rng(0)
    copies = [rng.integers(20, size=len(baskets)).tolist() for _ in range(10)]
    pairs = (pair for dropped in copies for pair in zip(baskets, dropped, strict=True))
    return [items[:at] + items[at + 1 :] for items, at in pairs]


retail = partial(fimi, "retail")

CASES = [
    mining("retail", retail, 5, 4),
    mining("retail", retail, 88, 4, targets={"mlxtend": 30, "pyfim eclat": 2}),
    mining("T10I4D100K", partial(fimi, "T10I4D100K"), 25),
    *(mining("mushroom", partial(fimi, "mushroom"), 800, kind=k) for k in ("all", "closed")),
    mining("mushroom", partial(fimi, "mushroom"), 40, kind="maximal"),
    *(
        mining(f"{n} planted baskets", lambda n=n: planted(n)[0], n // 4000)
        for n in (20_000, 200_000)
    ),
    Case(
        "bisect ibm01",
        ibm01,
        {"graphclust": bisect, "Mt-KaHyPar": mt_kahypar},
        lambda _, cut: f"median cut {cut:g}",
        {"Mt-KaHyPar": 1},
    ),
    reading("FIMI retail", retail, " "),
    reading("FIMI retail x 10", lambda: 10 * retail(), " "),
    reading("ragged CSV", lambda: planted(100_000)[0], ","),
    Case("cluster retail", retail, {"graphclust": fit}, groups_found),
    Case("cluster retail x 10", lambda: times_ten(retail()), {"graphclust": fit}, groups_found),
    Case("cluster T10I4D100K", partial(fimi, "T10I4D100K"), {"graphclust": fit}, groups_found),
    Case("cluster mushroom", partial(fimi, "mushroom"), {"graphclust": fit}, groups_found),
    Case("cluster groceries", basket_data.groceries, {"graphclust": fit}, groups_found),
    Case("cluster a long frame", partial(long_frame, 200_000), {"graphclust": fit}, groups_found),
    Case(
        "cluster house votes",
        basket_data.house_votes,
        {"graphclust": lambda data: fit(data.X, 2)},
        lambda data, model: (
            f"purity {purity(model.labels_, data.truth):.3f} over "
            f"{model.clustering_.coverage:.1%} of the members"
        ),
    ),
    Case(
        "cluster S&P 500 moves",
        basket_data.stock_moves,
        {"graphclust": lambda data: fit(data.X)},
        lambda data, model: (
            f"purity {purity(model.item_labels_, data.truth):.3f}, {groups_found(data, model)}"
        ),
    ),
    *map(planted_case, (20_000, 200_000)),
]
