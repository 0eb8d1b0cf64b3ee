"""The words that the page has for each cluster. They tell nothing of a row that it leaves out."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from graphclust.analysis.description.columns import Columns
from graphclust.analysis.description.subject import Contrast, subject_of
from graphclust.analysis.titles import sampled_contrast, titles_from
from graphclust.model import Clustering
from graphclust.runtime.arrays import Ints
from graphclust.viz.captions import shortened

N_FEATURES, N_WORDS, WIDTH = 6, 3, 80
LEAST_ANONYMOUS = 10  # rows that must share a cluster or a word, so that it gives none of them away

_COMMON: WeakKeyDictionary[Columns, Columns] = WeakKeyDictionary()


def cluster_words(
    result: Clustering, sample: Ints | None, has_content: bool
) -> tuple[list[str], list[list[str]]]:
    """Return a title and the features for each id, from the ``sample`` alone if there is one."""
    contrast, shows_all = sampled_contrast(result, N_FEATURES), has_content and sample is None
    if not shows_all:
        subject = subject_of(result)
        parts = subject.parts if has_content else tuple(map(_without_rare_words, subject.parts))
        contrast = Contrast(result, subject._replace(parts=parts), N_FEATURES, sample)
    is_told = (result.sizes >= (1 if shows_all else LEAST_ANONYMOUS)).tolist()
    is_readable = any(part.is_readable for part in contrast.subject.parts)
    titles = titles_from(contrast, N_WORDS, with_hubs=shows_all)
    features = [
        contrast.features(id_) if is_readable and told else () for id_, told in enumerate(is_told)
    ]
    return (
        [
            shortened(title, WIDTH) if told else ""
            for title, told in zip(titles, is_told, strict=True)
        ],
        [[shortened(feature.text, WIDTH) for feature in own] for own in features],
    )


def _without_rare_words(part: Columns) -> Columns:
    if part.kind not in ("terms", "items"):
        return part
    if part not in _COMMON:
        data = sparse.csr_array(part.data, copy=True)
        data.data *= (np.bincount(data.indices) >= LEAST_ANONYMOUS)[data.indices]
        data.eliminate_zeros()
        _COMMON[part] = replace(part, data=data)
    return _COMMON[part]
