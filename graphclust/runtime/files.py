"""Paths, and the one way in which a file is written: without risk to the old one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]

_WRITE_BITS = 0o222


def as_path(path: FilePath) -> Path:
    """Return ``path`` with ``~`` expanded, and refuse anything that is not a path."""
    return Path(expanded(path))


def expanded(path: FilePath) -> str:
    """Like `as_path`, but return a string, which is quicker to make."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a string or a Path, got {type(path).__name__}.")
    return os.path.expanduser(path)


@contextmanager
def safe_writer(path: FilePath) -> Iterator[IO[bytes]]:
    """Yield a stream whose bytes take the place of ``path`` only if the block ends without error.

    A read-only file is refused. An old file keeps its permissions, and a symbolic link keeps
    pointing at it.
    """
    path = as_path(path)
    if path.exists() and not (path.is_file() or path.is_dir()):  # a pipe has nothing to keep
        with path.open("wb") as file:
            yield file
        return
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".graphclust-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if is_replacing := target.exists():
                shutil.copymode(target, draft)
            yield file
        if is_replacing:  # or a power cut could leave neither the old content nor the new
            with draft.open("ab") as file:
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Refuse a path at which no file can be made, or whose file is marked read-only."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
    # Root passes os.access whatever the mode is, so the mode is read as well.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & _WRITE_BITS):
        raise PermissionError(f"Cannot write {path}: the file is read-only.")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"Cannot write {path}: its folder is read-only.")
