import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree
from sklearn.datasets import load_wine, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from graphclust import GraphClustering, as_source, cluster, preprocess
from graphclust.prepare.automatic.distributions import valley_depth


def segments(seed=0, n=300):
    r = np.random.default_rng(seed)
    truth = r.integers(3, size=n)
    frame = {
        "age": np.array([25, 45, 65])[truth] + r.normal(size=n) * 3,
        "salary": np.array([30e3, 90e3, 55e3])[truth] + r.normal(size=n) * 4e3,
        "sex": r.choice(list("MF"), n),
        "region": r.choice(list("NESW"), n),
    }
    return pd.DataFrame(frame), truth, r


def customers(seed=0, n=300):
    frame, truth, r = segments(seed, n)
    topics = ["goal match league coach team", "vote senate law party bill", "oven salt dough jam"]
    frame = frame.assign(
        customer_id=[f"C{row}" for row in range(n)],
        spend=np.exp(truth + r.normal(size=n)),
        joined=(pd.Timestamp(0) + pd.to_timedelta(truth * 99 + r.integers(50, size=n), "D")),
        note=[" ".join(r.choice(topics[label].split(), 7)) for label in truth],
        vector=list(np.eye(3)[truth] + r.normal(size=(n, 3)) / 9),
        country="NO",
    )
    frame.loc[::11, "age"] = np.nan
    return frame, truth


def ward_score(X, truth):
    labels = fcluster(linkage(preprocess(X).data, "ward"), len(set(truth)), "maxclust")
    return adjusted_rand_score(truth, labels)


def columns_of(X, **options):
    return {column.name: column for column in preprocess(X, **options).preparation.columns}


@pytest.mark.parametrize("seed", range(20))
def test_columns_without_structure_do_not_drown_the_others(seed):
    frame, truth, r = segments(seed)
    noise = {f"noise{j}": r.lognormal(size=300) * 10 ** (j % 5) for j in range(15)}
    assert ward_score(frame, truth) > 0.95
    assert ward_score(frame.assign(**noise), truth) > 0.95
    assert list(preprocess(frame).column_names) == ["age", "salary"]


def test_a_few_columns_are_found_among_hundreds():
    r, truth = np.random.default_rng(0), np.arange(300) % 3
    X = np.hstack([np.tile(np.eye(3), 2)[truth] * 6, np.zeros((300, 400))])
    assert ward_score(X + r.normal(size=X.shape) * np.r_[[1] * 6, [3] * 400], truth) > 0.95


def test_categories_that_would_only_slice_clear_groups_are_left_out():
    frame, truth, r = segments(n=900)
    city = r.integers(8, size=900)
    frame = frame.assign(
        sex=r.random(900) < 0.3 + 0.2 * truth, city=city.astype(str), state=(city // 3).astype(str)
    )
    assert list(preprocess(frame).column_names) == ["age", "salary"]


def test_categories_that_agree_carry_the_groups_beside_noisy_numbers():
    frame, truth, r = segments()
    told = {f"q{j}": np.where(r.random(300) < 0.9, truth, 3).astype(str) for j in range(4)}
    frame = frame.assign(age=r.normal(size=300), salary=r.normal(size=300) * 1e4, **told)
    assert ward_score(frame, truth) > 0.9


def test_a_group_too_rare_for_the_sample_stays_apart_in_a_column_of_noise():
    X = np.random.default_rng(0).normal(size=(100_000, 8))
    X[::2, 0] += 10
    X[:20, 1] += 10
    source = preprocess(X)
    assert source.preparation.columns[1].is_noise
    assert KDTree(source.data[20:]).query(source.data[:20])[0].min() > 2


def test_each_kind_of_column_is_recognized_and_reported():
    frame, truth = customers()
    source = preprocess(frame)
    assert str(source.preparation) == (
        "standardized: age, salary, spend; gaps filled: age; logarithm: spend; dates: joined; "
        "texts: note; vectors: vector; left out (no structure): sex, region; "
        "left out (id): customer_id; left out (constant): country"
    )
    assert source.row_names[7] == "C7"
    assert np.array_equal(source.original["salary"], frame.salary)
    assert ward_score(frame, truth) == 1


def test_unlike_units_of_an_array_are_evened_out():
    assert ward_score(*load_wine(return_X_y=True)) > 0.78


def test_an_id_is_told_by_its_values_and_not_by_their_order():
    frame, _, r = segments()
    frame = frame.assign(n=r.permutation(300), people=np.sort(r.choice(10**6, 300, replace=False)))
    assert [columns_of(frame)[name].role for name in ("n", "people")] == ["id", "number"]
    assert columns_of(frame, keep=["n"])["n"].role == "number"


def test_amounts_and_dates_written_as_text_give_the_same_rows():
    frame = customers()[0][["age", "salary", "joined"]].round(2)
    written = frame.assign(
        age=frame.age.map(str).replace("nan", "?"),
        salary=frame.salary.map("${:,.2f}".format),
        joined=frame.joined.dt.strftime("%Y-%m-%d"),
    )
    assert np.allclose(preprocess(written).data, preprocess(frame).data, atol=1e-5)
    assert np.allclose(preprocess(written).transform(written[:1]), preprocess(frame).data[:1])


def test_gaps_are_filled_from_similar_rows_and_a_row_of_gaps_is_blank():
    frame, truth, _ = segments()
    frame.loc[:59, "age"], frame.loc[60] = np.nan, None
    source = preprocess(frame)
    ages = source.data[:, 0]
    centers = np.array([ages[61:][truth[61:] == label].mean() for label in range(3)])
    assert np.array_equal(np.abs(ages[:60, None] - centers).argmin(axis=1), truth[:60])
    assert np.flatnonzero(source.is_blank).tolist() == [60]


def test_a_row_at_the_mean_is_not_blank():
    assert not preprocess([[1, 100], [2, 200], [3, 300]]).is_blank.any()


def test_new_rows_may_have_their_columns_in_any_order_and_others_besides():
    frame, _ = customers()
    source = preprocess(frame)
    new = frame.iloc[:12, ::-1].drop(columns="customer_id").assign(extra=1)
    assert np.allclose(source.transform(new), source.data[:12], atol=1e-6)
    assert np.allclose(source.transform(new[:1]), source.data[:1], atol=1e-6)
    with pytest.raises(ValueError, match="lacks column 'salary'"):
        source.transform(new.drop(columns="salary"))
    with pytest.raises(ValueError, match="'salary' must hold numbers"):
        source.transform(new.assign(salary="high"))


@pytest.mark.parametrize("n", [300, 6000])
def test_row_order_never_matters(n):
    frame, _ = customers(n=n)
    order = np.random.default_rng(1).permutation(n)
    assert np.array_equal(preprocess(frame.iloc[order]).data, preprocess(frame).data[order])


def test_float32_and_float64_agree():
    frame, _, r = segments(n=20_000)
    X = np.column_stack([frame.age, frame.salary, r.lognormal(size=(20_000, 3))])
    assert np.allclose(preprocess(X).data, preprocess(X.astype(np.float32)).data, atol=1e-4)


def test_a_named_metric_compares_the_columns_as_they_are():
    X = load_wine().data
    assert np.array_equal(as_source(X, metric="euclidean").data, X)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([np.inf] + [1.5] * 299, "infinity in row 0, column 'odd'"),
        ([["a"], ["b", "c"]] * 150, "'odd' holds lists"),
        ([{"a": 1}] * 300, "'odd' holds containers"),
    ],
)
def test_a_column_that_cannot_be_compared_is_named(column, message):
    with pytest.raises((ValueError, TypeError), match=message):
        preprocess(segments()[0].assign(odd=column))


@pytest.mark.parametrize("heights", [[0, 0, 0, 0], [0, 0, 10, 10]])
@pytest.mark.parametrize("seed", range(5))
def test_far_groups_do_not_squeeze_near_ones_together(seed, heights):
    X, truth = make_blobs(200, centers=np.c_[[0, 30, 300, 330], heights], random_state=seed)
    data = preprocess(X).data
    assert (truth[KDTree(data).query(data, 30)[1]] == truth[:, None]).all()


def test_uneven_codes_are_not_taken_for_modes_but_rounded_groups_are():
    r = np.random.default_rng(0)
    shops = [1.0 * r.choice(20, 3000, p=r.dirichlet(np.ones(20))) for _ in range(100)]
    assert np.count_nonzero(list(map(valley_depth, shops))) <= 3
    assert valley_depth(np.round(r.normal(size=3000) * 1.5 + 9 * r.integers(2, size=3000))) > 0.8


def test_an_estimator_reports_the_columns_that_it_was_given():
    frame = segments()[0]
    model = GraphClustering().fit(frame)
    assert (model.n_features_in_, list(model.feature_names_in_)) == (4, list(frame))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("n", [1, 2, 3, 29, 31])
def test_a_table_of_few_rows_is_prepared(n):
    frame = customers()[0][:n]
    for X in frame, frame[["salary", "spend"] * 3].to_numpy(), frame.assign(age=np.nan):
        assert np.isfinite(preprocess(X).data).all()


def test_a_text_may_end_in_half_a_character():
    frame = customers()[0].astype({"note": object})
    frame.loc[0, "note"] += " \ud800"
    assert columns_of(frame)["note"].role == "text"


@pytest.mark.parametrize("seed", range(3))
def test_a_shape_among_columns_of_noise_stays_a_shape(seed):
    moons, truth = make_moons(600, noise=0.05, random_state=seed)
    X = np.hstack([moons * [1, 1000], np.random.default_rng(seed).normal(size=(600, 5)) * 50])
    assert adjusted_rand_score(truth, cluster(X).labels) > 0.95


def test_a_column_of_texts_that_share_no_word_is_left_out():
    frame, truth, _ = segments()
    frame["codes"] = [" ".join(f"w{row}x{j}" for j in range(6)) for row in range(300)]
    assert str(preprocess(frame).preparation).endswith("left out (text): codes")
    assert ward_score(frame, truth) == 1


def test_missing_texts_do_not_form_a_group():
    frame, _ = customers()
    frame.loc[::4, "note"] = None
    data, is_missing = preprocess(frame).data, frame.note.isna().to_numpy()
    assert is_missing[KDTree(data).query(data[is_missing], 20)[1]].mean() < 0.5


def test_the_unit_of_a_column_makes_no_difference():
    frame = segments()[0]
    other = frame.assign(age=frame.age * 1e-200, salary=frame.salary * 1e100)
    assert np.allclose(preprocess(other).data, preprocess(frame).data, atol=1e-5)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("unit", [1e-100, 1e-30, 1e30, 1e100])
def test_columns_of_one_unit_with_gaps_may_have_any_scale(unit):
    X, truth = make_blobs(200, centers=np.eye(3, 2) * 20, random_state=0)
    X[5, 0] = np.nan
    assert ward_score(X * unit, truth) > 0.95
    assert np.isfinite(preprocess(X * unit).transform([[1e140, 0]]) ** 2).all()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("n", "pile"), [(100, 0), (300, 0), (300, -999)])
def test_a_pile_of_one_value_in_a_column_of_noise_cuts_no_slices(seed, n, pile):
    frame, _, r = segments(seed, n)
    source = preprocess(frame.assign(refund=np.where(r.random(n) < 0.4, pile, r.normal(9, 2, n))))
    low, high = np.quantile(source.data, [0.02, 0.98], axis=0)  # a lone outlier may stand out
    assert high[2] - low[2] < 0.01 * (high[0] - low[0])


def test_many_cities_and_their_states_do_not_vouch_for_each_other():
    frame, _, r = segments(n=2000)
    city = r.integers(60, size=2000)
    frame = frame.assign(city=[f"c{c}" for c in city], state=[f"s{c % 5}" for c in city])
    assert list(preprocess(frame).column_names) == ["age", "salary"]


def test_serial_numbers_may_jump():
    invoices = np.r_[2023_0000 + np.arange(150), 2024_0000 + np.arange(150)]
    assert columns_of(segments()[0].assign(invoice=invoices))["invoice"].role == "id"


@pytest.mark.parametrize("columns", [["age", "salary"], ["age", "id", "salary"]])
def test_new_rows_may_have_gaps_although_the_fitted_ones_had_none(columns):
    frame = segments()[0].assign(id=range(300))[columns]
    result = cluster(frame)
    assert np.mean(result.predict(frame.assign(age=np.nan)) == result.labels) > 0.97


def test_a_table_of_gaps_is_refused():
    with pytest.raises(ValueError, match="nothing but gaps"):
        preprocess(np.full((40, 3), np.nan))


@pytest.mark.parametrize(
    ("X", "advice"),
    [
        (pd.Series([1.0, 2.0]), "to_frame"),
        ({"a": [1, 2]}, "pandas.DataFrame"),
        (pd.DataFrame({"a": [1.0, 2.0], "b": [1j, 2j]}), "Complex data"),
    ],
)
def test_other_containers_get_advice_that_works(X, advice):
    with pytest.raises((ValueError, TypeError), match=advice):
        preprocess(X)


@pytest.mark.parametrize("seed", range(5))
def test_answers_that_are_weak_alone_are_kept_together(seed):
    r, truth = np.random.default_rng(seed), np.arange(300) % 3
    answers = np.where(r.random((300, 100)) < 0.2, truth[:, None], r.integers(4, size=(300, 100)))
    assert all(column.width for column in columns_of(pd.DataFrame(answers).astype(str)).values())


@pytest.mark.parametrize("seed", range(5))
def test_many_chance_categories_are_not_kept_together(seed):
    r, truth = np.random.default_rng(seed), np.arange(300) % 3
    told = np.where(r.random((300, 4)) < 0.9, truth[:, None], 3)
    frame = pd.DataFrame(np.hstack([told, r.integers(4, size=(300, 60))])).astype(str)
    assert sum(column.width > 0 for column in columns_of(frame).values()) <= 5


def test_an_ordered_category_is_compared_by_its_rank():
    frame, truth, _ = segments()
    sizes = pd.Categorical.from_codes(truth, ["small", "medium", "large"], ordered=True)
    source = preprocess(frame.assign(size=sizes))
    assert np.allclose(source.data, preprocess(frame.assign(size=truth)).data)
    assert source.original["size"].tolist() == list(sizes)
    for written in sizes.astype(str), "huge":  # an unseen level is a gap
        assert np.allclose(source.transform(frame.assign(size=written)), source.data)
