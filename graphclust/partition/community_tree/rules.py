"""The fitted rules, which ``python -m benchmarks.quality.fit`` writes to ``rules.json``.

A rule adds up one curve for each feature that it uses. A curve is a few points joined by straight
lines, and it is flat beyond its ends, so that no rule extrapolates.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from graphclust.runtime.arrays import Floats

PATH = Path(__file__).with_name("rules.json")

Curves = Mapping[str, tuple[list[float], list[float]]]


@cache
def rules() -> dict[str, Any]:
    """Return the rules for "splits" and for ranking "cuts", each by the kind of data."""
    return dict(json.loads(PATH.read_text(encoding="utf-8")))


def score(curves: Curves, features: Mapping[str, Floats]) -> Floats:
    """Apply one rule to named features."""
    return np.sum([np.interp(features[name], *points) for name, points in curves.items()], axis=0)
