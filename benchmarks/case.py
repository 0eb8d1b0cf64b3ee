"""What a benchmark consists of."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchmarks import suites

OURS = "graphclust"


class Timed(NamedTuple):
    """What a contender returns if it times itself, such as one that runs in R."""

    seconds: float
    output: Any = None


@dataclass(frozen=True)
class Case:
    """One job, done by graphclust and by its peers.

    A contender imports its library inside its function, so that no process loads two of them.
    """

    name: str
    load: Callable[[], Any]  # not timed; its result is passed to each contender
    contenders: Mapping[str, Callable[[Any], Any]]
    score: Callable[[Any, Any], str] | None = None  # (data, output) -> such as "ARI 0.47"
    targets: Mapping[str, float] = field(default_factory=dict)  # peer -> least ratio of times


def all_cases() -> dict[str, Case]:
    """Return the cases of every suite, under names like ``suite/case``."""
    return {
        f"{suite.name}/{case.name}": case
        for suite in pkgutil.iter_modules(suites.__path__)
        for case in suite_cases(suite.name)
    }


def suite_cases(suite: str) -> list[Case]:
    return importlib.import_module(f"{suites.__name__}.{suite}").CASES
