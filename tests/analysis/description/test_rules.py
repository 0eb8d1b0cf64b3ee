import numpy as np
import pandas as pd
import pytest

import graphclust as gcl

TESTS = {
    ">": lambda column, value: column > value,
    "<=": lambda column, value: column <= value,
    "in": lambda column, value: column.isin(value),
    "not in": lambda column, value: column.notna() & ~column.isin(value),
}


@pytest.mark.parametrize("seed", range(4))
def test_precision_and_recall_are_those_of_the_conditions_in_pandas(shoppers, seed):
    frame, segment = shoppers
    rng = np.random.default_rng(seed)
    labels = np.where(rng.random(300) < 0.3, rng.integers(-1, 3, 300), segment)
    for profile in gcl.describe(labels, frame):
        rule, is_inside = profile.rule, labels == profile.label
        met = np.all([TESTS[op](frame[name], value) for name, op, value in rule.conditions], axis=0)
        assert rule.precision == pytest.approx(is_inside[met].mean())
        assert rule.recall == pytest.approx(met[is_inside].mean())


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_rule_is_found_with_round_thresholds(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.uniform(0, 100, (12_000, 3)), columns=["age", "other", "height"])
    frame["town"] = rng.choice(list("abcdefgh"), 12_000)
    is_inside = (frame.age > 20) & (frame.age <= 70) & frame.town.isin(["b", "e", "g"])
    rule = gcl.describe(is_inside.astype(int), frame)[1].rule
    assert set(rule.text.split(" and ")) == {"20 < age ≤ 70", "town is b, e or g"}
    assert rule.precision == rule.recall == 1


def test_dates_and_categories_are_put_in_words(shoppers):
    rules = gcl.describe(*shoppers[::-1]).rules
    assert "last_order ≤ 2024-03-06" <= rules.rule[1] <= "last_order ≤ 2024-11-02"
    assert rules.rule[2] == "channel is store"
    assert rules["size"].tolist() == [150, 100, 50]


def test_texts_get_a_choice_of_terms():
    texts = ["green tea", "tea time", "black coffee", "coffee break", "green time", "black break"]
    rule = gcl.describe([0, 0, 0, 0, 1, 1], texts)[0].rule
    assert (rule.text, rule.needs_all, rule.f1) == ("has coffee or tea", False, 1)


def test_there_is_no_rule_where_no_column_tells_or_none_has_a_meaning():
    assert gcl.describe([0, 1] * 4, np.repeat([[1.0], [2]], 4, axis=0))[0].rule is None
    wide = np.random.default_rng(0).normal(size=(40, 100))
    assert gcl.describe(wide[:, 0] > 0, wide)[0].rule is None
