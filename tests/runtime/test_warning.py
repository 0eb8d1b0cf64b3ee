import warnings
from concurrent.futures import ThreadPoolExecutor

from graphclust.runtime import configure, ignoring_warnings, run_tasks


def test_only_the_category_is_ignored_and_only_in_this_thread_and_its_tasks(recwarn):
    with ignoring_warnings(UserWarning), configure(n_jobs=2), ThreadPoolExecutor(1) as other:
        run_tasks(warnings.warn, ["first task", "second task"])
        warnings.warn("another category", RuntimeWarning, stacklevel=1)
        other.submit(warnings.warn, "another thread").result()
    warnings.warn("afterwards", stacklevel=1)
    seen = [str(warning.message) for warning in recwarn]
    assert seen == ["another category", "another thread", "afterwards"]


def test_threads_that_overlap_leave_the_filters_as_they_were():
    before, held = list(warnings.filters), ignoring_warnings()
    with ThreadPoolExecutor(1) as other:
        with ignoring_warnings():
            other.submit(held.__enter__).result()
        other.submit(held.__exit__, None, None, None).result()
    assert warnings.filters == before
