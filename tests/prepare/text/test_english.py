import subprocess
import sys

from sklearn.feature_extraction import text

from graphclust.prepare.text.english import ENGLISH_STOP_WORDS


def test_the_stop_words_are_those_of_scikit_learn():
    assert ENGLISH_STOP_WORDS == text.ENGLISH_STOP_WORDS


def test_counting_words_does_not_import_scikit_learn():
    program = "import sys, graphclust as g; g.preprocess(['red fig']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "stopwordsiso" in modules
    assert "sklearn" not in modules
