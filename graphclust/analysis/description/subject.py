"""What the rows of a result are, and what sets its clusters apart in those terms."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphclust.analysis.description.columns import Columns, columns_of_about, columns_of_source
from graphclust.analysis.description.features import Feature, Features, find_features
from graphclust.analysis.description.rules import Rule, find_rule
from graphclust.model import Clustering, Members, Source
from graphclust.model.immutable import as_column
from graphclust.runtime.arrays import Array, Ints

RULE_CANDIDATES = 24  # columns
LEAST_EXCESS = 0.1  # in the share of rows with a term, beyond what chance gives
LEAST_SHARE = 0.4  # of the leading feature's score, for a place in the name of a table's cluster


class Subject(NamedTuple):
    """What clusters are described by: the terms of any texts, and then any other columns."""

    parts: tuple[Columns, ...] = ()
    is_clustered: bool = True  # whether these are the very columns that were compared

    @property
    def texts(self) -> Array | None:
        return self.parts[0].texts if self.parts else None

    def named(self, names: Any) -> "Subject":
        """Name the columns by a sequence, or by a mapping of name to position."""
        if names is None or not self.parts:
            return self
        names = as_column(
            sorted(names, key=names.__getitem__) if isinstance(names, dict) else names
        )
        last = self.parts[-1]
        if last.positions is not None and len(names) > last.positions.max():
            names = names[last.positions]
        if len(names) != last.n_columns:
            raise ValueError(
                f"column_names needs one name per column ({last.n_columns:,}), got {len(names):,}."
            )
        return self._replace(parts=(*self.parts[:-1], replace(last, names=names)))


def subject_of(result: Clustering, given: Source | None = None) -> Subject:
    """Choose the rows that were given for the purpose, else ``about``, else the result's data."""
    if given is None and result.about is not None:
        return Subject(columns_of_about(result.about), is_clustered=False)
    source = result.graph.source if given is None else given
    if source is None:
        return Subject()
    return Subject(columns_of_source(source), source is result.graph.source)


class Contrast:
    """The features and rules of a result's clusters. Each is found when it is first asked for."""

    def __init__(
        self, result: Clustering, subject: Subject, n_features: int, sample: Ints | None = None
    ) -> None:
        """With a ``sample`` of rows, the features are found in those alone."""
        self.result, self.subject, self.n_features = result, subject, n_features
        self._sample, self._rules = sample, dict[int, Rule | None]()

    @cached_property
    def found(self) -> list[Features]:
        """For each part of the subject, the features that are shown and those that rules try."""
        members, count = self._members, max(self.n_features, RULE_CANDIDATES)
        parts = self.subject.parts
        if self._sample is not None:
            parts = tuple(part.subset(self._sample) for part in parts)
        return [find_features(part, members, count, self._subspaces(part)) for part in parts]

    @cached_property
    def _members(self) -> Members:
        members = self.result.members
        if self._sample is None:
            return members
        owners, rows = members.to_scipy()[:, self._sample].sorted_indices().nonzero()
        return Members(owners, rows, len(members), len(self._sample))

    def _telling(self, label: int) -> list[Features]:
        """Beside other columns, texts count only if some term is clearly the cluster's own."""
        if len(self.found) < 2:
            return self.found
        terms, rows = self.found[0], self._members[label]
        is_held = terms.of.values(terms.columns[terms.places(label)[:3]]) != 0
        inside, n_others = is_held[rows].sum(axis=0), len(is_held) - len(rows)
        excess = inside / max(1, len(rows)) - (is_held.sum(axis=0) - inside) / max(1, n_others)
        least = min(0.5, LEAST_EXCESS + 1 / np.sqrt(max(1, len(rows))))
        return self.found if excess.max(initial=0) >= least else self.found[1:]

    def features(self, label: int) -> tuple[Feature, ...]:
        """Return the leading features. Terms and other columns share the places evenly."""
        lists = [own.leading(label, self.n_features) for own in self._telling(label)]
        turns = sorted((turn, part) for part, own in enumerate(lists) for turn in range(len(own)))
        kept = sorted(turns[: self.n_features], key=lambda pair: pair[::-1])
        return tuple(lists[part][turn] for turn, part in kept)

    def words(self, label: int, *, needs_names: bool) -> list[str]:
        """Return what could name a cluster, best first: its features, or its method's terms."""
        found, models = self._telling(label), self.result.models
        parts = [features.of for features in found]
        model = models[label] if models else {}
        own = list(map(str, model.get("terms", model.get("items", ()))))
        has_words = bool(parts) and parts[0].has_words
        is_group_of_items = "items" in model and self.subject.is_clustered
        if not parts or is_group_of_items or (needs_names and not has_words):
            return own
        features = found[0].leading(label, 2 * self.n_features)
        if not features or (own and not has_words):
            return own
        if parts[0].kind == "table" and "features" not in model:
            least = LEAST_SHARE * abs(features[0].score)
            features = tuple(feature for feature in features if abs(feature.score) >= least)
        words = [feature.text for feature in features]
        if parts[0].kind == "terms":  # "award" adds nothing to "awards"
            stems = [word.removesuffix("s") for word in words]
            words = [word for place, word in enumerate(words) if stems[place] not in stems[:place]]
        return words[: self.n_features]

    def rule(self, label: int) -> Rule | None:
        if label not in self._rules:
            self._rules[label] = self._best_rule(label)
        return self._rules[label]

    def _best_rule(self, label: int) -> Rule | None:
        result, source = self.result, self.result.graph.source
        is_inside = np.zeros(len(result.labels), dtype=bool)
        is_inside[result.members[label]] = True
        order = np.arange(len(is_inside)) if source is None else source.order
        rules = [
            find_rule(features.of, _candidates(features, label), is_inside, order)
            for features in self.found
            if features.of.is_readable
        ]
        return max(filter(None, rules), key=lambda rule: rule.f1, default=None)

    def _subspaces(self, part: Columns) -> dict[int, Ints]:
        """Return the columns that each subspace cluster has for its own."""
        source = self.result.graph.source
        if source is None or not self.subject.is_clustered:
            return {}
        places = np.arange(part.n_columns) if part.positions is None else part.positions
        preparation = source.preparation
        has_origins = preparation is not None and preparation.columns and part.positions is not None
        origins = (
            preparation.origins if preparation and has_origins else np.arange(source.n_columns)
        )
        if not has_origins and source.n_columns <= places.max():  # the columns were reduced
            return {}
        return {
            label: np.flatnonzero(np.isin(places, origins[model["features"]]))
            for label, model in enumerate(self.result.models)
            if "features" in model and self.result.sizes[label]
        }


def _candidates(features: Features, label: int) -> Ints:
    """A cluster in the middle of a column has no feature there, so a few columns are all tried."""
    leading = features.columns[features.places(label)].tolist()
    others = range(features.of.n_columns) if features.of.n_columns <= RULE_CANDIDATES else ()
    return np.array(list(dict.fromkeys([*leading, *others])), dtype=np.int64)
