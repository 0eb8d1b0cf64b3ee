import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphclust as gcl


@pytest.mark.parametrize("way", ["preprocess", "gower", "gower and X", "about", "labels"])
def test_the_table_is_in_the_users_units_however_the_rows_were_clustered(shoppers, way):
    frame, segment = shoppers
    source = gcl.preprocess(frame) if way == "preprocess" else gcl.as_source(frame, metric="gower")
    result = gcl.Clustering(gcl.proximity_graph(source), segment, verbatim=True)
    if way == "about":
        result = gcl.Clustering(gcl.knn_graph(np.eye(300), 1), segment).with_about(frame)
    found = gcl.describe(
        segment if way == "labels" else result, frame if way in ("gower and X", "labels") else None
    )
    groups = frame.groupby(segment)
    assert found.table.columns.tolist() == ["income", "last_order", "channel", "region"]
    assert_allclose(found.table.income, groups.income.median())
    assert_array_equal(found.table.last_order, groups.last_order.median().dt.floor("D"))
    assert found.table.channel[2] == "store (100%)"
    early = found[1].features[0]
    assert early.text == "early last_order"
    assert abs(early.mean - groups.last_order.mean()[1]) < pd.Timedelta("1s")
    assert not found.features.text.str.contains("region|customer").any()


def test_products_have_the_groups_of_the_hypergraphs_cut():
    baskets = gcl.datasets.make_baskets(600, 24, n_clusters=3)[0]
    model = gcl.HypergraphClustering(3).fit(baskets)
    products = gcl.describe(model.clustering_.rename({1: "dairy"})).products
    assert_array_equal(products.cluster[model.item_names_], model.item_labels_)
    assert products.baskets.to_dict() == pd.Series(baskets).explode().value_counts().to_dict()
    assert set(products.name[products.cluster == 1]) == {"dairy"}


def test_products_go_to_the_baskets_that_hold_them_most():
    baskets = [["tea", "bag"], ["tea", "milk", "bag"], ["beer", "bag"], ["beer", "bag"]]
    products = gcl.describe(["day", "day", "night", "night"], baskets).products
    assert products.cluster.to_dict() == {"tea": "day", "milk": "day", "beer": "night", "bag": -1}
    assert products.loc["milk", ["baskets", "share", "share_rest"]].tolist() == [1, 0.5, 0]


def test_a_result_without_columns_says_what_it_lacks():
    found = gcl.describe(gcl.leiden(gcl.Graph.from_edges(4, [0, 2], [1, 3], kind="similarity")))
    for name in ("table", "rules", "markers", "products"):
        with pytest.raises(ValueError, match=f"{name} needs .* as X"):
            getattr(found, name)
