import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from benchmarks import data
from benchmarks.suites.topics import basketball, major_labels, purity, trimmed_kmeans

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")

SNN = gcl.snn_graph(gcl.knn_graph(np.random.default_rng(2).normal(size=(200, 5)), 10))


def as_texts(counts):
    return [" ".join(f"w{w}" for w in np.repeat(np.arange(len(r)), r)) for r in counts.toarray()]


def test_the_five_thresholds_follow_the_paper():
    weights = SNN.to_scipy().toarray()
    connectivity = (weights > 4).sum(axis=1)
    is_noise, is_representative = connectivity < 2, connectivity > 6
    weights *= np.outer(~is_noise, ~is_noise)
    merged = connected_components((weights > 7) & is_representative, directed=False)[1]
    is_member = np.isin(merged, merged[is_representative])
    pulls = weights * is_member * (weights > 5)

    fitted = gcl.SNNTopics(strong=4, noise=2, topic=6, merge=7, labeling=5).fit(SNN)
    labels = fitted.labels_
    assert adjusted_rand_score(labels[is_member], merged[is_member]) == 1
    cases = [is_noise, is_representative, is_member, pulls.any(axis=1)]
    roles = np.select(cases, ["noise", "representative", "merged", "labeled"], "unassigned")
    assert len(set(roles)) == 5
    assert_array_equal(fitted.roles_, roles)
    assert_array_equal(labels < 0, np.isin(roles, ["noise", "unassigned"]))
    for row in np.flatnonzero(roles == "labeled"):
        assert labels[row] in labels[pulls[row] == pulls[row].max()]


def test_with_every_row_a_representative_it_is_jarvis_patrick():
    topics = gcl.topic_cores(SNN, noise=0, topic=-1, merge=6)
    expected = gcl.JarvisPatrick(min_shared=7, min_cluster_size=1).fit_predict(SNN)
    assert_array_equal(topics.labels, expected)


def test_a_lone_representative_is_a_minor_topic_and_not_noise():
    star = gcl.Graph.from_edges(5, [0, 0, 0], [1, 2, 3], [2, 2, 2], kind="similarity")
    fitted = gcl.SNNTopics(strong=1, noise=1, topic=2, merge=3, labeling=3).fit(star)
    assert list(fitted.roles_) == ["representative", *["unassigned"] * 3, "noise"]
    assert (len(fitted.topics_), [topic.size for topic in fitted.minor_topics_]) == (0, [1])


@pytest.mark.parametrize(
    ("model", "n_documents"), [("pure", 300), ("pure", 3000), ("multiple", 1000)]
)
def test_generated_concepts_come_back_with_their_words(model, n_documents):
    X, truth, vocabularies, mixing = gcl.datasets.make_concepts(n_documents, model=model)
    fitted = gcl.SNNTopics(weighting="tfidf", n_terms=2).fit(X)
    kept = fitted.labels_ >= 0
    assert len(fitted.topics_) >= 5
    assert kept.mean() > 0.65
    assert adjusted_rand_score(truth[kept], fitted.labels_[kept]) > 0.95
    for topic in fitted.topics_[:5]:
        assert set(topic.typical) <= set(topic.members)
        used = np.flatnonzero(mixing[truth[topic.typical[0]]])[1:]
        assert set(topic.terms) <= {word for j in used for word in vocabularies[j]}


def test_texts_and_counts_with_a_vocabulary_agree():
    texts = as_texts(gcl.datasets.make_concepts(200, n_clusters=3).X)
    counter = CountVectorizer()
    counts = counter.fit_transform(texts)
    from_texts = gcl.SNNTopics().fit(texts)
    for vocabulary in (counter.vocabulary_, counter.get_feature_names_out()):
        from_counts = gcl.SNNTopics(vocabulary=vocabulary, weighting="tfidf").fit(counts)
        names = [{topic.terms[0] for topic in fit.topics_} for fit in (from_texts, from_counts)]
        assert names[0] == names[1]
    assert_array_equal(from_texts.predict([texts[3], "unheard words"]), [from_texts.labels_[3], -1])


def test_refined_topics_ignore_order_and_leave_out_empty_documents():
    X = gcl.datasets.make_concepts(400, general_share=0.8).X
    X = sparse.vstack([X, X[:30], X[:4] * 0], format="csr")
    order = np.random.default_rng(0).permutation(X.shape[0])
    labels = gcl.SNNTopics(weighting="tfidf").fit_predict(X)
    shuffled = gcl.SNNTopics(weighting="tfidf", n_jobs=1).fit_predict(X[order])
    assert adjusted_rand_score(labels[order], shuffled) == 1
    assert_array_equal(labels[-4:], -1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"merge": 3, "labeling": 4}, "labeling may be at most merge"),
        ({"noise": 5, "topic": 2}, "noise may be at most topic"),
        ({"vocabulary": ["a"]}, "one term per column"),
        ({"refine": True}, "cosine"),
    ],
)
def test_contradictions_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gcl.SNNTopics(**options).fit(np.random.default_rng(0).random((30, 3)))


def test_college_and_professional_basketball_are_separate_topics(data_dir):
    X, terms, college, professional = basketball()
    fitted = gcl.SNNTopics(vocabulary=terms).fit(X)
    named = [set(topic.terms) for topic in fitted.topics_]
    assert any(top & (college - {"ncaa"}) and not top & professional for top in named)
    assert any(len(top & professional) >= 2 and not top & college for top in named)


@pytest.mark.parametrize("name", ["tr45", "re0"])
def test_topics_are_purer_than_trimmed_kmeans(name, data_dir):
    X, truth = data.documents(name)
    labels = major_labels(gcl.SNNTopics().fit(X))
    assert (labels >= 0).mean() >= 0.6
    assert (labels == 0).sum() <= 1.2 * np.bincount(truth).max()
    assert purity(truth, labels) > purity(truth, trimmed_kmeans(X, labels))


def test_general_words_do_not_feed_one_giant_topic():
    options = {"n_clusters": 6, "general_share": 0.9, "length": 40, "overlap": 0.3}
    counts, truth, *_ = gcl.datasets.make_concepts(1500, **options, random_state=7)
    labels = major_labels(gcl.SNNTopics(weighting="tfidf").fit(counts))
    assert np.sum(labels == 0) < 1.2 * np.bincount(truth).max()
    assert purity(truth, labels) > 0.65  # chance gives 0.17
