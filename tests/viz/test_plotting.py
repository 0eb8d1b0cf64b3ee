import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from sklearn.datasets import load_digits, make_moons

import graphclust as gcl
from graphclust.viz.colors import label_colors

MOONS = make_moons(600, noise=0.06, random_state=0)[0]


def drawn(obj, **options):
    """Plot into a given axes, and render it."""
    ax = Figure(figsize=(8, 5.5), dpi=30).subplots()
    assert gcl.plot(obj, ax, **options) is ax
    ax.figure.draw_without_rendering()
    return ax


def part(ax, gid):
    (artist,) = ax.findobj(lambda artist: artist.get_gid() == gid)
    return artist


def words(ax):
    return [text.get_text() for text in ax.findobj(Text) if text.get_text()]


def test_each_row_is_drawn_in_its_clusters_color_and_noise_in_gray():
    model = gcl.DBSCAN(0.08, min_samples=5).fit(MOONS)
    dots = part(drawn(model), "rows")
    rows = [np.flatnonzero((point == MOONS).all(axis=1))[0] for point in dots.get_offsets()]
    assert sorted(rows) == list(range(600))
    assert (model.labels_ == -1).any()
    assert_allclose(dots.get_facecolors()[:, :3] * 255, label_colors(model.labels_[rows]))


def test_without_an_axes_a_new_figure_is_made(hostile_result):
    first, second = gcl.plot(hostile_result), gcl.plot(hostile_result)
    assert first.figure is not second.figure
    pyplot.close(first.figure)
    pyplot.close(second.figure)


def test_a_small_graph_shows_every_edge_and_its_hub_by_name():
    network = nx.les_miserables_graph()
    ax = drawn(gcl.Graph.from_networkx(network, kind="similarity"))
    assert len(part(ax, "edges").get_segments()) == network.number_of_edges()
    assert "Valjean" in words(ax)


def test_a_large_result_is_sampled_and_summarized_by_cluster():
    X = np.random.default_rng(0).random((12_000, 2)) * [3, 1]
    ax = drawn(gcl.Clustering(gcl.knn_graph(X, 10), (X[:, 0] * 4).astype(int)))
    assert len(part(ax, "rows").get_offsets()) == 10_000
    assert "10,000 of 12,000 rows shown" in part(ax, "note").get_text()
    links = np.array(part(ax, "links").get_segments())
    assert len(links) > 5
    assert_allclose(np.ptp(links[:, :, 0], axis=1), 0.25, atol=0.05)  # only adjacent strips touch


def test_a_dendrogram_has_the_heights_and_tip_sizes_of_scipys(blobs):
    ax = drawn(gcl.Agglomerative(4, linkage="average").fit(blobs[0]), kind="dendrogram")
    tips = [label.get_text() for label in ax.get_yticklabels()]
    linkage = hierarchy.linkage(blobs[0], "average")
    heights = sorted(branch[-1, 0] for branch in part(ax, "branches").get_segments())
    assert_allclose(heights[::2], linkage[1 - len(tips) :, 2], rtol=1e-5)
    sizes = np.bincount(hierarchy.fcluster(linkage, len(tips), "maxclust"))[1:]
    assert sorted(1 if tip.startswith("row") else int(tip.split()[0]) for tip in tips) == sorted(
        sizes
    )
    assert len(np.unique(part(ax, "branches").get_colors(), axis=0)) == 4 + 1


def test_a_deep_chain_with_a_loose_leaf_is_truncated():
    n = 20_000
    merges = np.column_stack([np.append(0, n + np.arange(n - 3)), np.arange(1, n - 1)])
    graph = gcl.Graph.from_edges(n, [], [], kind="distance")
    ax = drawn(gcl.Dendrogram(graph, merges, np.arange(n - 2.0)))
    assert "of 19,999 merges; dotted branches never meet" in part(ax, "note").get_text()
    assert np.isfinite(part(ax, "branches").get_segments()).all()


def test_cells_cover_exactly_the_clustered_rows():
    model = gcl.GridClustering().fit(MOONS)
    boxes = np.array(
        [path.get_extents().get_points() for path in part(drawn(model), "cells").get_paths()]
    )
    is_inside = ((boxes[:, 0] <= MOONS[:, None]) & (MOONS[:, None] < boxes[:, 1])).all(axis=2)
    assert_array_equal(is_inside.any(axis=1), model.labels_ >= 0)


def test_the_density_surface_is_as_high_as_the_kernel_sum():
    model = gcl.DENCLUE(0.1).fit(MOONS)
    squares = ((MOONS[:, None] - MOONS) ** 2).sum(axis=2)
    highest = np.exp(-squares / (2 * 0.1**2)).sum(axis=1).max()
    assert part(drawn(model), "density").levels[-1] == pytest.approx(highest, rel=0.05)


def test_a_subspace_cluster_shows_its_columns_and_ranges():
    X = pd.DataFrame(np.random.default_rng(0).random((2000, 4)) * 100, columns=list("abcd"))
    X.loc[:800, ["b", "d"]] = X.loc[:800, ["b", "d"]] / 10 + [20, 70]
    ax = drawn(gcl.CLIQUE(10).fit(X))
    assert [label.get_text() for label in ax.get_xticklabels()] == ["b", "d"]
    ranges = [[float(end) for end in text.split(" to ")] for text in words(ax) if " to " in text]
    assert_allclose(ranges, [[20, 30], [70, 80]], atol=10.1)


def test_topics_are_listed_with_their_terms():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"{stem}{i}" for i in rng.choice(12, 8)) for stem in ["tea", "car"] * 60]
    model = gcl.SNNTopics().fit(texts)
    lines = words(drawn(model))
    assert model.clustering_.n_clusters >= 2
    for cluster in model.clustering_.clusters:
        assert any(line.startswith(", ".join(cluster.terms[:3])) for line in lines)


def test_a_hypergraph_shows_items_hyperedges_and_pins():
    sets = [["tea", "milk"], ["milk", "eggs", "flour"], ["soap", "mop"]]
    ax = drawn(gcl.Hypergraph.from_hyperedges(sets))
    assert len(part(ax, "hyperedges").get_offsets()) == 3
    assert len(part(ax, "edges").get_segments()) == 7
    assert {item for items in sets for item in items} <= set(words(ax))


def test_a_large_hypergraph_keeps_its_strongest_items():
    sets = np.random.default_rng(0).integers(1000, size=(3000, 3)).tolist()
    ax = drawn(gcl.Hypergraph.from_hyperedges([*sets, [5, 6]], [1] * 3000 + [99]))
    assert "150 of 1,000 items shown" in part(ax, "note").get_text()
    assert {"5", "6"} & set(words(ax))


def test_the_wavelet_picture_holds_the_reordered_matrix_and_each_scale():
    X = np.kron(np.eye(3), np.ones((30, 20))) + np.random.default_rng(0).random((90, 60))
    model = gcl.MatrixWavelet().fit(X)
    matrix, *scales = (panel.images[0].get_array() for panel in drawn(model).child_axes)
    assert_allclose(matrix, X[model.row_order_][:, model.column_order_], atol=1e-6)
    assert_allclose(scales, model.scales_)


def test_the_matrix_of_any_result_has_its_blocks_on_the_diagonal():
    blocks = np.repeat(np.repeat(np.eye(3), [5, 4, 3], axis=0), 2, axis=1)
    X = np.random.default_rng(0).permutation(blocks)[:, [4, 0, 2, 1, 5, 3]]
    assert_array_equal(drawn(gcl.KMeans(3).fit(X), kind="matrix").images[0].get_array(), blocks)


def test_a_diagnosis_shows_its_histogram_and_verdict(blobs):
    report = gcl.diagnose(blobs[0])
    ax = drawn(report)
    assert_array_equal(ax.child_axes[0].patches[0].get_data().values, report.histogram.counts)
    assert report.structure in ax.get_title("left")


def test_a_sweep_is_drawn_in_order_of_its_parameter(blobs):
    table = gcl.sweep(gcl.leiden, gcl.knn_graph(blobs[0]), resolution=[5, 0.1, 1], n_resamples=1)
    counts, scores = drawn(table).child_axes
    expected = table.sort_values("resolution")
    assert_array_equal(counts.lines[0].get_xydata(), expected[["resolution", "n_clusters"]])
    lines = {line.get_label(): line.get_ydata() for line in scores.lines}
    assert_array_equal(lines["stability"], expected["stability"])


def test_scores_become_bars(blobs):
    report = gcl.evaluate(gcl.KMeans(3).fit(blobs[0]), blobs[1])
    table = gcl.compare(blobs[0], [gcl.KMeans(2), gcl.Agglomerative(4)], n_resamples=1)
    for obj, values in [(report, report.per_cluster["size"]), (table, [2, 4])]:
        assert_array_equal([bar.get_width() for bar in drawn(obj).child_axes[0].patches], values)


@pytest.mark.parametrize(
    "kind", ["graph", "density", "matrix", "topics", "dendrogram", "subspaces"]
)
def test_text_from_the_data_is_never_parsed_as_math(hostile_result, kind):
    result = hostile_result.replace(models=[{"features": np.arange(2)}] * 2)
    obj = gcl.agglomerate(result.graph) if kind == "dendrogram" else result
    ax = drawn(obj, kind=kind)  # parsing the first name would raise
    assert any(r"$\notacommand{x}$" in text for text in words(ax))


@pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")
@pytest.mark.parametrize("kind", ["graph", "density", "matrix", "topics"])
def test_results_of_only_noise_or_of_one_point_are_drawn(blobs, kind):
    noise, point = gcl.DBSCAN(1e-6).fit(blobs[0]), gcl.KMeans(1).fit(np.ones((5, 2)))
    assert drawn(noise, kind=kind).get_title("left") == "0 clusters of 300 rows, 300 of them noise"
    assert drawn(point, kind=kind).get_title("left") == "1 cluster of 5 rows"


def test_bad_input_names_the_fix_and_leaves_no_figure(hostile_result):
    figures = pyplot.get_fignums()
    with pytest.raises(TypeError, match=r"got ndarray. For data, try plot\(cluster\(X\)\)"):
        gcl.plot(MOONS)
    with pytest.raises(TypeError, match="kind='matrix'"):
        gcl.plot(hostile_result, "matrix")
    with pytest.raises(ValueError, match="Call fit"):
        gcl.plot(gcl.KMeans(2))
    with pytest.raises(ValueError, match=r"kind must be one of 'graph', .* got 'cells'"):
        gcl.plot(hostile_result, kind="cells")
    assert pyplot.get_fignums() == figures


def test_a_second_title_does_not_push_the_first_onto_its_note():
    ax = drawn(gcl.agglomerate(gcl.knn_graph(MOONS, 5)))
    ax.set_title("mine", loc="right")
    ax.figure.draw_without_rendering()
    (title,) = [text for text in ax.findobj(Text) if text.get_text().startswith("Dendrogram")]
    assert part(ax, "note").get_window_extent().y1 < title.get_window_extent().y0


def test_the_last_merges_of_a_similarity_tree_are_spread_out():
    tree = gcl.agglomerate(gcl.cluster(load_digits().data).graph)
    assert drawn(tree, kind="dendrogram").get_xscale() == "symlog"


def test_the_edges_that_only_record_merges_are_not_drawn():
    ax = drawn(gcl.Agglomerative(2, linkage="average").fit(MOONS))
    assert not ax.findobj(lambda artist: artist.get_gid() in ("edges", "links"))


@pytest.fixture(scope="module")
def pets():
    """An edited result with a gap among its ids, of two columns in unlike units, and its table."""
    rng, kind = np.random.default_rng(0), np.repeat([0, 1, 2, 3], [120, 90, 60, 30])
    table = pd.DataFrame({"age": rng.normal(3 * kind, 0.3), "grams": rng.normal(900 * kind, 90)})
    more = {"coat": np.array(["$^$", "long", None, "bald"])[kind], "seen": pd.Timestamp("2020")}
    about = table.assign(**more).assign(seen=lambda t: t.seen + pd.to_timedelta(kind, "D"))
    result = gcl.cluster(gcl.preprocess(table), 4, about=about)
    return result.merge([0, 1], name="$^$ cats").rename({3: "dogs"}), about


def colors_by_row(ax, table):
    dots = part(ax, "rows")
    return dots.get_facecolors()[
        np.argsort(dots.get_offsets()[:, 0])[table.age.rank().astype(int) - 1]
    ]


def test_a_map_has_the_users_units_and_names_that_do_not_overlap(pets):
    ax = drawn(pets[0])
    assert_allclose(np.sort(part(ax, "rows").get_offsets()[:, 1]), np.sort(pets[1].grams))
    assert {"$^$ cats", "dogs", "0", "2", "3"} <= set(words(ax))
    boxes = [text.get_window_extent() for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes if box.width] == [1] * 6


@pytest.mark.parametrize("column", ["grams", "seen", "coat"])
def test_color_follows_a_column_by_name_or_by_index(pets, column):
    result, table = pets
    ax = drawn(result, color=column)
    colors = colors_by_row(ax, table)
    assert_array_equal(colors, colors_by_row(drawn(result, color=table[column][::-1]), table))
    if column == "coat":
        assert len(np.unique(colors, axis=0)) == 4
        assert {"$^$", "long", "bald", "other or none"} <= set(words(ax))
    else:  # viridis grows greener throughout
        assert (np.diff(colors[np.argsort(table[column].to_numpy()), 1]) >= 0).all()
        assert column in words(ax.child_axes[0])


def test_a_bad_color_names_the_fix(pets):
    with pytest.raises(ValueError, match="Did you mean 'grams'"):
        gcl.plot(pets[0], color="gram")
    with pytest.raises(ValueError, match=r"one value per row \(300\)"):
        gcl.plot(pets[0], color=[1, 2])
    with pytest.raises(ValueError, match="Only the map"):
        gcl.plot(pets[0], kind="matrix", color="age")


@pytest.mark.parametrize("kind", ["columns", "topics", "levels", "dendrogram", "matrix", "density"])
def test_every_picture_of_an_edited_result_has_its_names(pets, kind):
    shown = " ".join(words(drawn(pets[0], kind=kind)))
    assert "$^$ cats" in shown
    assert "dogs" in shown


def test_a_heat_map_shows_medians_in_the_users_units(pets):
    result, table = pets
    shown = words(drawn(gcl.describe(result)))
    assert f"{table.grams[result.labels == 3].median():,.0f}" in shown
    assert {"04 Jan\n2020", "coat=bald", "100%"} <= set(shown)


def test_the_dots_of_a_dot_plot_have_the_area_of_each_share():
    baskets = [["tea", "milk"], ["tea"], ["tea"], ["tea"], ["beer"], ["beer", "tea"]]
    ax = drawn(gcl.describe([0, 0, 0, 0, 1, 1], baskets), kind="columns")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["tea", "milk", "beer"]
    areas = part(ax, "dots").get_sizes()
    assert_allclose(areas / areas.max(), [1, 0.25, 0, 0.5, 0, 1])


def test_the_bars_of_each_level_are_the_sizes_of_its_clusters(blobs):
    model = gcl.Agglomerative(4, linkage="average").fit(blobs[0])
    ax = drawn(model, kind="levels")
    for bars, count in zip(ax.containers, [2, 4, 8, 16], strict=True):
        sizes = sorted(round(300 * bar.get_height()) for bar in bars)
        assert sizes == sorted(model.dendrogram_.cut(count).sizes)


def test_each_cluster_shows_images_of_its_own_rows(blobs):
    result = gcl.KMeans(4).fit(blobs[0]).clustering_
    ax = drawn(
        result.with_about(result.labels[:, None, None] * np.ones((300, 3, 2))), kind="images"
    )
    assert len(ax.images) > 12
    for image in ax.images:
        assert_allclose(image.get_array() / 85, np.mean(image.get_extent()[2:]), atol=1e-6)


def test_a_large_network_shows_its_edges_and_its_hub_by_name():
    network = nx.relabel_nodes(nx.barabasi_albert_graph(700, 9, seed=0), "n{}".format)
    ax = drawn(gcl.leiden(gcl.Graph.from_networkx(network, kind="similarity")))
    assert len(part(ax, "edges").get_segments()) == network.number_of_edges()
    assert max(network, key=network.degree) in words(ax)
