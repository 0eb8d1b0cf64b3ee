"""The words of any script, and those of them that are too common to mean anything."""

import re
import unicodedata
from functools import cache

import numpy as np
from scipy import sparse

from graphclust.prepare.text.english import ENGLISH_STOP_WORDS
from graphclust.runtime import run_tasks
from graphclust.runtime.arrays import Bools, Ints, Matrix

FEWEST_STOP_WORDS = 3  # different ones, by which a text shows its language
RAREST_LANGUAGE = 0.01  # as a share of the texts

_LETTER = re.compile(r"\w")
_IDEOGRAPH = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")
# Soft hyphens, and marks of direction and of byte order.
_INVISIBLE = re.compile("[\u00ad\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_HIRAGANA = re.compile("[\u3040-\u309f]{1,2}")  # particles and endings


def split_words(tokens: list[str]) -> tuple[list[str], list[int]]:
    """Return the words in the tokens, and for each the position of its token.

    Beyond ASCII, ICU finds the words: by Unicode's rules, and with its dictionaries for Chinese,
    Japanese, Thai and other scripts without spaces. A single letter is no word.
    """
    owners = [place for place, token in enumerate(tokens) if len(token) > 1 and token.isascii()]
    words = [tokens[place] for place in owners]
    others = [place for place, token in enumerate(tokens) if not token.isascii()]
    if not others:
        return words, owners
    from icu4py.breakers import WordBreaker

    lines = _folded("\n".join(tokens[place] for place in others)).replace("\u2019", " ")
    line = 0
    for word in WordBreaker(lines, ""):
        if word == "\n":
            line += 1
        elif _is_word(word):
            words.append(word)
            owners.append(others[line])
    return words, owners


def mark_stop_words(words: list[str], blocks: list[Matrix]) -> Bools:
    """Mark the stop words of English, and of each language in which some of the texts are written.

    ``blocks`` count the words in the texts. A text is in the language of which it has most stop
    words. Lists of other languages are not applied, since "war" and "die" are German stop words.
    """
    lists, place_of = _stop_words(), {word: place for place, word in enumerate(words)}
    listed = np.zeros((len(words), len(lists)), dtype=bool)
    for language, stop_words in enumerate(lists):
        listed[[place_of[word] for word in stop_words if word in place_of], language] = True
    members = sparse.csr_array(listed, dtype=np.int32)

    def vote(block: Matrix) -> Ints:
        hits = (block.sign() @ members).toarray()
        shown = hits.argmax(axis=1)[hits.max(axis=1) >= FEWEST_STOP_WORDS]
        return np.bincount(shown, minlength=len(lists))

    votes = np.sum(run_tasks(vote, blocks), axis=0)
    votes[0] = n_texts = sum(block.shape[0] for block in blocks)
    return np.asarray(listed[:, votes > RAREST_LANGUAGE * n_texts].any(axis=1))


def _is_word(piece: str) -> bool:
    if len(piece) == 1:
        return _IDEOGRAPH.match(piece) is not None
    return _LETTER.match(piece) is not None and not _HIRAGANA.fullmatch(piece)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).lower()


@cache
def _stop_words() -> list[frozenset[str]]:
    """Return a list for each language, with English first so that it wins ties."""
    import stopwordsiso

    # Stopwords ISO's own English list also holds words such as "computer" and "world".
    others = map(stopwordsiso.stopwords, sorted(stopwordsiso.langs() - {"en"}))
    return [ENGLISH_STOP_WORDS, *(frozenset(map(_folded, words)) for words in others)]
