import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.prepare.text.terms import TermCounter

# What joins the words, common words, and three topics.
LANGUAGES = {
    "Chinese": (
        "",
        "的 我们 是 在 和",
        "足球 比赛 球队 教练 冠军 / 银行 股票 投资 市场 利率 / 医院 医生 病人 手术 药物",
    ),
    "Japanese": (
        "の",
        "これ それ です",
        "野球 試合 選手 監督 優勝 / 銀行 株式 投資 市場 金利 / 病院 医師 患者 手術 ワクチン",
    ),
    "Thai": (
        "",
        "และ ของ ที่ ใน",
        "ฟุตบอล กีฬา สนาม ทีม ประตู / ธนาคาร หุ้น ตลาด ดอกเบี้ย ภาษี / แพทย์ พยาบาล โรค วัคซีน ไข้",
    ),
    "Hindi": (
        " ",
        "और के का में है",
        "क्रिकेट खिलाड़ी मैच टीम कप्तान / बैंक निवेश बाजार ब्याज मुद्रा / अस्पताल मरीज दवा इलाज बीमारी",
    ),
    "Arabic": (
        " ",
        "في من على هذا التي",
        "مُباراة فريق لاعب مدرب بطولة / مَصرِف أسهم سوق استثمار فائدة / مستشفى طبيب مريض علاج دواء",
    ),
    "German": (
        " ",
        "der und nicht für über",
        "fußball spieler tor liga / bank aktie börse zins / arzt klinik virus fieber",
    ),
}
TRUTH = np.arange(120) % 3


def written_in(language):
    joint, common, topics = LANGUAGES[language]
    r, topics = np.random.default_rng(0), [topic.split() for topic in topics.split("/")]
    words = ([*r.choice(topics[label], 10), *r.choice(common.split(), 8)] for label in TRUTH)
    return [joint.join(r.permutation(text)) for text in words], topics, common.split()


@pytest.mark.parametrize("language", LANGUAGES)
def test_words_stay_whole_and_common_ones_are_no_terms(language):
    texts, topics, common = written_in(language)
    terms = set(gcl.as_source(texts).column_names)
    assert terms >= {word for topic in topics for word in topic}
    assert terms.isdisjoint(common)
    assert adjusted_rand_score(TRUTH, gcl.cluster(texts, 3).labels) == 1


def test_another_languages_stop_words_stay_in_english_texts():
    texts = ["The war made them die for the hat of a man", "It is a war, and all of them die"]
    assert {"war", "die", "hat", "man"} <= set(gcl.as_source(texts).column_names)


def test_counts_are_those_of_scikit_learn():
    r = np.random.default_rng(0)
    pieces = [*"ab_1Zé", "Ж", " ", " ", "-", "\n", ".", "—", "'", "\0", "“", "\u2019", "the "]
    texts = np.array(["".join(r.choice(pieces, r.integers(40))) for _ in range(5000)], object)
    oracle = CountVectorizer(stop_words="english", min_df=2)
    expected = oracle.fit_transform(texts)
    counter, counts = TermCounter.fit(texts)
    assert list(counter.terms) == list(oracle.get_feature_names_out())
    assert not (counts != expected).nnz
    assert not (counter(texts[:50]) != expected[:50]).nnz


@pytest.mark.parametrize(
    "model",
    [
        gcl.GraphClustering(),
        gcl.KMeans(3),
        gcl.Agglomerative(3),
        gcl.JarvisPatrick(),
        gcl.SNNDensity(),
        gcl.SNNTopics(),
        gcl.Chameleon(3),
        gcl.PDDP(3),
    ],
    ids=repr,
)
def test_rows_with_nothing_to_compare_are_noise(model):
    texts = [*written_in("German")[0], "", " ", "und der", "the", "?!"]
    labels = model.fit(texts).labels_
    assert (labels[-5:] == -1).all()
    assert (labels[:-5] >= 0).any()


def test_many_different_words_are_all_told_apart():
    words = [f"w{number}" for number in range(150_000)]
    counter, counts = TermCounter.fit(np.array([" ".join(words), "", "w7 w7"], object))
    assert list(counter.terms) == sorted(words)
    assert counts.sum(axis=1).tolist() == [150_000, 0, 2]
    assert not gcl.as_source(["red apples", "apples"]).transform(["", "pears"]).nnz


def test_invisible_marks_do_not_make_another_word():
    source = gcl.as_source(["apples \u200fسوق\u200e", "\ufeffap\u00adples سوق"])
    assert list(source.column_names) == ["apples", "سوق"]
