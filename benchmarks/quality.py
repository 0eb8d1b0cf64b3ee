"""Print the ARI of `cluster` and of its peers on each data set, as Markdown tables.

True noise is left out, and a row that a method calls noise counts as a cluster of its own.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from benchmarks import data
from benchmarks.quality_peers import NOT_INSTALLED, NOT_TOLD, PEERS, TOLD, labels_path
from benchmarks.scores import ari

SUITES = {
    "documents": (data.documents, "la1 tr31 tr45 wap tr11 re0 hitech k1b classic3 bbc 20news"),
    "dense": (data.dense, "optdigits pendigits sat ORL pbmc mnist fashion"),
    "shapes": (
        data.shape,
        "chameleon_t4_8k chameleon_t7_10k aggregation compound spiral jain flame d31 atom "
        "chainlink lsun",
    ),
}
HELD_OUT = {
    *("tr45", "hitech", "k1b", "20news"),
    *("sat", "pbmc"),
    *("chameleon_t7_10k", "compound", "flame", "lsun"),
}
OURS, OURS_TOLD = "cluster(X)", "cluster(X, K)"
RIVALS = {OURS: list(NOT_TOLD), OURS_TOLD: list(TOLD)}
TEXT_AXES, DENSE_AXES = 100, 50


class Outcome(NamedTuple):
    """The labels that each method gave one data set."""

    suite: str
    name: str
    truth: np.ndarray
    labels: dict[str, np.ndarray]

    def scores(self) -> dict[str, float]:
        return {method: ari(self.truth, labels) for method, labels in self.labels.items()}


def chosen_sets(options: argparse.Namespace) -> Iterator[tuple[str, str]]:
    for suite, (_, names) in SUITES.items():
        for name in names.split():
            is_asked = not options.names or suite in options.names or name in options.names
            if is_asked and not (options.no_held_out and name in HELD_OUT):
                yield suite, name


def reduced(X):
    """Return what peers get: normalized SVD components of text, principal ones of wide data."""
    from sklearn.decomposition import PCA, TruncatedSVD
    from sklearn.preprocessing import normalize

    if sparse.issparse(X):
        return normalize(TruncatedSVD(TEXT_AXES, random_state=0).fit_transform(X))
    return PCA(DENSE_AXES, random_state=0).fit_transform(X) if X.shape[1] > DENSE_AXES else X


def run_ours(suite: str, name: str, folder: Path | None) -> Outcome:
    """Cluster one data set, and leave the peers' input in ``folder``."""
    import graphclust as gcl

    X, truth = SUITES[suite][0](name)
    n_clusters = len(np.unique(truth[truth >= 0]))
    with warnings.catch_warnings(action="ignore", category=gcl.DegenerateClusteringWarning):
        labels = {OURS: gcl.cluster(X).labels, OURS_TOLD: gcl.cluster(X, n_clusters).labels}
    if folder is not None and not (folder / f"{name}.npz").exists():
        np.savez(folder / f"{name}.npz", X=reduced(X), n_clusters=n_clusters)
    return Outcome(suite, name, truth, labels)


def run_peer(peer: str, python: str, outcomes: list[Outcome], folder: Path) -> str | None:
    """Add a peer's labels to the outcomes. Return what went wrong, if anything."""
    # EVoC compares directions, which says nothing about shapes in the plane.
    outcomes = [o for o in outcomes if (peer, o.suite) != ("EVoC", "shapes")]
    problems = [folder / f"{outcome.name}.npz" for outcome in outcomes]
    missing = [str(path) for path in problems if not labels_path(path, peer).exists()]
    command = [python, "-m", "benchmarks.quality_peers", peer, *missing]
    root = Path(__file__).parents[1]
    code = subprocess.run(command, stdout=subprocess.DEVNULL, cwd=root).returncode if missing else 0
    for outcome, path in zip(outcomes, problems, strict=True):
        if labels_path(path, peer).exists():
            outcome.labels[peer] = np.load(labels_path(path, peer))
    return {0: None, NOT_INSTALLED: "not installed"}.get(code, f"failed with exit code {code}")


def losses(scores: dict[str, float]) -> str:
    """Name the best peer of each kind, where it beats us in the printed digits."""
    found = []
    for ours, peers in RIVALS.items():
        best = max((peer for peer in peers if peer in scores), key=scores.get, default=ours)
        if (gap := round(scores[best], 3) - round(scores[ours], 3)) > 0:
            found.append(f"{best} by {gap:.3f}")
    return ", ".join(found)


def mean_scores(scores: list[dict[str, float]]) -> dict[str, float]:
    """Average the methods that ran on every set."""
    common = set.intersection(*map(set, scores))
    return {method: float(np.mean([line[method] for line in scores])) for method in common}


def print_table(header: list[str], lines: list[list[str]]) -> None:
    for cells in [header, ["---"] * len(header), *lines]:
        print(f"| {' | '.join(cells)} |")
    print()


def methods_of(outcomes: list[Outcome]) -> list[str]:
    ordered = [method for ours, peers in RIVALS.items() for method in (ours, *peers)]
    return [method for method in ordered if any(method in o.labels for o in outcomes)]


def print_suite(suite: str, outcomes: list[Outcome]) -> None:
    methods, lines = methods_of(outcomes), []
    scores = {outcome.name: outcome.scores() for outcome in outcomes}

    def line(start: list[str], values: dict[str, float]) -> list[str]:
        return [
            *start,
            *(f"{values[m]:.3f}" if m in values else "" for m in methods),
            losses(values),
        ]

    for part, is_held_out in (("tuning sets", False), ("held-out sets", True)):
        if chosen := [o for o in outcomes if (o.name in HELD_OUT) == is_held_out]:
            for o in chosen:
                counts = len(np.unique(o.truth[o.truth >= 0])), o.labels[OURS].max() + 1
                lines.append(line([o.name, *map(str, counts)], scores[o.name]))
            means = mean_scores([scores[outcome.name] for outcome in chosen])
            lines.append(line([f"**Mean of {len(chosen)} {part}**", "", ""], means))
    if 0 < len(HELD_OUT & scores.keys()) < len(scores):
        means = mean_scores(list(scores.values()))
        lines.append(line([f"**Mean of all {len(scores)}**", "", ""], means))
    print(f"## {suite.capitalize()}\n")
    print_table(["Data set", "K", "Found", *methods, "We lose to"], lines)


def print_noise(outcomes: list[Outcome]) -> None:
    methods = methods_of(outcomes)
    lines = [
        [
            o.name,
            *(
                f"{np.mean(o.labels[m][o.truth < 0] < 0):.0%}" if m in o.labels else ""
                for m in methods
            ),
        ]
        for o in outcomes
    ]
    print("## Share of true noise found\n")
    print_table(["Data set", *methods], lines)


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help=f"suites ({', '.join(SUITES)}) or data sets; by default all")
    add("--no-held-out", action="store_true", help="leave out the sets that are kept from tuning")
    add("--no-peers", action="store_true", help="run graphclust alone")
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="run only these peers")
    add("--scanpy-python", default=sys.executable, help="an interpreter that has scanpy")
    add("--cache", type=Path, help="a folder in which the peers' labels are kept between runs")
    options = parser.parse_args(arguments)
    known = [*SUITES, *(name for _, names in SUITES.values() for name in names.split())]
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"{unknown[0]!r} is none of {', '.join(known)}")
    return options


def main(arguments: list[str] | None = None) -> None:
    options, outcomes, skipped = parse(arguments), [], {}
    peers = [] if options.no_peers else options.peers
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.cache or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for suite, name in chosen_sets(options):
            print(f"graphclust: {name}", file=sys.stderr)
            try:
                outcomes.append(run_ours(suite, name, folder if peers else None))
            except (FileNotFoundError, ModuleNotFoundError) as error:
                skipped[name] = str(error)
        for peer in peers:
            print(peer, file=sys.stderr)
            python = options.scanpy_python if peer == "scanpy" else sys.executable
            if fault := run_peer(peer, python, outcomes, folder):
                skipped[peer] = fault
    print("Each method after `cluster(X, K)` is told K, the number of classes. A loss is to a")
    print("peer that is told as much. Found is the number of clusters of `cluster(X)`.\n")
    for suite in SUITES:
        if chosen := [outcome for outcome in outcomes if outcome.suite == suite]:
            print_suite(suite, chosen)
    if noisy := [outcome for outcome in outcomes if (outcome.truth < 0).any()]:
        print_noise(noisy)
    for name, reason in skipped.items():
        print(f"Skipped {name}: {reason}.")


if __name__ == "__main__":
    main()
