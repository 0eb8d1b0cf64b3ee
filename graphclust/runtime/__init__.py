"""Kernels, threads, progress, warnings, safe writing, the memory limit and checks of options."""

from graphclust.runtime.blas import one_blas_thread
from graphclust.runtime.checks import (
    Seed,
    check_choice,
    check_integer,
    check_number,
    check_sample_weight,
    check_seed,
)
from graphclust.runtime.files import safe_writer
from graphclust.runtime.kernels import in_place, inner_kernel, kernel, summing_kernel
from graphclust.runtime.memory import MemoryLimitError, require_memory
from graphclust.runtime.parallel import ProcessLock, run_in_chunks, run_tasks
from graphclust.runtime.progress import progress_bar
from graphclust.runtime.settings import configure, current_settings, set_config
from graphclust.runtime.warning import ignoring_warnings, warn_caller

__all__ = [
    "MemoryLimitError",
    "ProcessLock",
    "Seed",
    "check_choice",
    "check_integer",
    "check_number",
    "check_sample_weight",
    "check_seed",
    "configure",
    "current_settings",
    "ignoring_warnings",
    "in_place",
    "inner_kernel",
    "kernel",
    "one_blas_thread",
    "progress_bar",
    "require_memory",
    "run_in_chunks",
    "run_tasks",
    "safe_writer",
    "set_config",
    "summing_kernel",
    "warn_caller",
]
