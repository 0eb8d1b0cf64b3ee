"""Reading and writing files that may be compressed."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from graphclust.runtime import require_memory
from graphclust.runtime.files import FilePath, as_path, check_writable, expanded, safe_writer

__all__ = [
    "FilePath",
    "as_path",
    "check_writable",
    "open_bytes",
    "read_bytes",
    "replacing",
    "unpacked_name",
]

PIECE_BYTES = 2**24

_CODECS: dict[str, Callable[[IO[bytes], Any], Any]] = {
    # No name and no time in the header, so that equal content gives equal files.
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 3, file, mtime=0),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}


def unpacked_name(path: FilePath) -> Path:
    """Return the path without its ``.gz``, ``.bz2`` or ``.xz``.

    >>> unpacked_name("la1.mat.gz").name
    'la1.mat'
    """
    path = as_path(path)
    return path.with_suffix("") if path.suffix.lower() in _CODECS else path


@contextmanager
def open_bytes(path: FilePath) -> Iterator[IO[bytes]]:
    """Open a file for reading, unpacked if its name ends in ``.gz``, ``.bz2`` or ``.xz``."""
    path = expanded(path)  # making a Path takes as long as reading a short file
    with open(path, "rb") as file, _through_codec(file, path, "rb") as stream:
        try:
            yield stream
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if stream is file or getattr(error, "errno", None):
                raise
            raise ValueError(
                f"{path} cannot be unpacked: {error}. It is damaged, or is not the "
                f"{Path(path).suffix} file that its name says."
            ) from None


def read_bytes(path: FilePath, *, n_copies: int = 2) -> bytes:
    """Return all of a file, unpacked, unless ``n_copies`` of it would pass the memory limit."""
    pieces, work, size = [], f"Reading {path}", as_path(path).stat().st_size
    require_memory(n_copies * size, work, "Split the file")
    with open_bytes(path) as stream:
        while piece := stream.read(max(size, PIECE_BYTES)):
            pieces.append(piece)
            require_memory(n_copies * stream.tell(), work, "Split the file")
    return b"".join(pieces)


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Like `safe_writer`, but packed if the name ends in ``.gz``, ``.bz2`` or ``.xz``."""
    with safe_writer(path) as file, _through_codec(file, path, "wb") as stream:
        yield stream


def _through_codec(file: IO[bytes], path: FilePath, mode: str) -> AbstractContextManager[IO[bytes]]:
    codec = _CODECS.get(os.path.splitext(path)[1].lower())
    return nullcontext(file) if codec is None else codec(file, mode)
