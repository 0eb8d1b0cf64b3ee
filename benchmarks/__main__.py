"""Run graphclust and its peers side by side, and print a Markdown table."""

import argparse
import json
import subprocess
import sys
from typing import Any

from benchmarks.case import OURS, Case, all_cases


def run_contender(name: str, contender: str, patience: float | None) -> dict[str, Any]:
    command = [sys.executable, "-m", "benchmarks.worker", *name.split("/", 1), contender]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=patience)
    except subprocess.TimeoutExpired:
        return {"skipped": f"stopped after {patience:g} s"}
    if done.returncode:
        sys.stderr.write(done.stderr)
        return {"skipped": f"failed with exit code {done.returncode}"}
    return json.loads(done.stdout.splitlines()[-1])


def report(name: str, case: Case, with_peers: bool, patience: float | None) -> None:
    ours = run_contender(name, OURS, None)
    print_row(name, OURS, ours, "")
    for peer in case.contenders:
        if peer == OURS or not with_peers:
            continue
        theirs, ratio = run_contender(name, peer, patience), ""
        if "seconds" in ours and "seconds" in theirs:
            speedup, target = theirs["seconds"] / ours["seconds"], case.targets.get(peer)
            ratio = f"{speedup:.3g}×"
            if target is not None:
                ratio += f" (target {target:.3g}{'' if speedup >= target else ', missed'})"
        print_row("", peer, theirs, ratio)


def print_row(name: str, contender: str, result: dict[str, Any], ratio: str) -> None:
    cells = ["", "", "", f"skipped: {result.get('skipped')}"]
    if "seconds" in result:
        cells = [f"{result['seconds']:.3g}", ratio, f"{result['peak_mb']:,.0f}", result["score"]]
    print(f"| {' | '.join([name, contender, *cells])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", help="run the cases whose name holds one of these")
    parser.add_argument("--list", action="store_true", help="only list the cases")
    parser.add_argument("--no-peers", action="store_true", help="time graphclust alone")
    parser.add_argument("--patience", type=float, help="seconds after which a peer is stopped")
    options = parser.parse_args()
    cases = {
        name: case
        for name, case in all_cases().items()
        if not options.words or any(word in name for word in options.words)
    }
    if options.list:
        print(*cases, sep="\n")
        return
    print("| Case | Library | Seconds | Peer's time ÷ ours | Peak MB | Score |")
    print("|---|---|--:|---|--:|---|")
    for name, case in cases.items():
        report(name, case, not options.no_peers, options.patience)


if __name__ == "__main__":
    main()
