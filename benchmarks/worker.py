"""Time one contender on one case, in a process of its own, and print the result as JSON."""

import json
import resource
import sys
import time
import warnings

from benchmarks.case import Case, Timed, suite_cases

LONG_RUN = 5.0  # seconds beyond which a run is not repeated: warming up would not change it
REPEAT_FOR = 1.0
MOST_REPEATS = 7


def run_once(case: Case, contender: str, data: object) -> Timed:
    start = time.perf_counter()
    output = case.contenders[contender](data)
    return output if isinstance(output, Timed) else Timed(time.perf_counter() - start, output)


def measure(case: Case, contender: str) -> dict[str, object]:
    """Return the best time after a warm-up, the process's peak memory and the score."""
    data = case.load()
    seconds, output = run_once(case, contender, data)
    if seconds < LONG_RUN or "numba" in sys.modules:  # a first run may be long by compiling
        deadline = time.perf_counter() + REPEAT_FOR
        for repeat in range(MOST_REPEATS):
            del output
            again, output = run_once(case, contender, data)
            seconds = min(seconds, again)
            if time.perf_counter() > deadline and (repeat >= 2 or again > LONG_RUN / 2):
                break
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak / (1e6 if sys.platform == "darwin" else 1e3)
    score = case.score(data, output) if case.score else ""
    return {"seconds": seconds, "peak_mb": peak_mb, "score": score}


def main(suite: str, name: str, contender: str) -> None:
    warnings.simplefilter("ignore")
    case = next(case for case in suite_cases(suite) if case.name == name)
    try:
        result = measure(case, contender)
    except (ModuleNotFoundError, FileNotFoundError) as error:
        result = {"skipped": str(error)}
    print("\n" + json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
