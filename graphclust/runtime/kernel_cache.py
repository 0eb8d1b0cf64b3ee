"""numba's cache of compiled kernels, made safe across upgrades.

numba notices a change only in a kernel's own file, yet compiles into it the functions and constants
of other files. So the name of each entry here starts with a hash of the whole package.
"""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

PACKAGE = Path(__file__).parents[1]


def _hash_of_sources() -> str:
    digest = hashlib.sha256()
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        for name in sorted(name for name in names if name.endswith(".py")):
            with suppress(OSError), open(os.path.join(folder, name), "rb", buffering=0) as file:
                digest.update(name.encode() + file.read())
    return digest.hexdigest()[:10]


# Taken on import, so that code which runs on after an upgrade is not filed under the new hash.
SOURCE_HASH = _hash_of_sources()


class _Entries(CompileResultCacheImpl):
    def get_filename_base(self, fullname: str, abiflags: str) -> Any:
        return super().get_filename_base(f"{SOURCE_HASH}.{fullname}", abiflags)


class KernelCache(FunctionCache):
    """The cache of one kernel. Saving to it removes what other versions left behind."""

    _impl_class: Any = _Entries

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        # The hash replaces the file's time, which a reinstall or a container's layer changes.
        self._cache_file._source_stamp = SOURCE_HASH

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it needs to compile, which takes longer than loading.
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        if data.library.has_dynamic_globals:  # as under NUMBA_OPT=0; numba would only warn
            return
        with suppress(OSError):  # with a full disk, the next process compiles again
            _remove_stale(PACKAGE)
            _remove_stale(Path(self.cache_path))
            super().save_overload(sig, data)


@cache
def _remove_stale(folder: Path) -> None:
    for entry in folder.rglob("*.nb[ic]"):
        if not entry.name.startswith(SOURCE_HASH):
            with suppress(OSError):
                entry.unlink()
