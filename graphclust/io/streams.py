"""Opening files that may be compressed, and replacing files without risk to the old ones."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, TypeAlias

from graphclust.runtime import require_memory

FilePath: TypeAlias = str | os.PathLike[str]

PIECE_BYTES = 2**24

_CODECS: dict[str, Callable[[IO[bytes], Any], Any]] = {
    # No name and no time in the header, so that equal content gives equal files.
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 3, file, mtime=0),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}


def as_path(path: FilePath) -> Path:
    """Return ``path`` with ``~`` expanded, and refuse anything that is not a path."""
    return Path(_expanded(path))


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
    path = _expanded(path)  # making a Path takes as long as reading a short file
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


@contextmanager
def open_text(path: FilePath, encoding: str = "utf-8-sig") -> Iterator[IO[str]]:
    """Like `open_bytes`, but for text, in which every line ends in a line feed."""
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise ValueError(f'encoding must name one, such as "cp1252", got {encoding!r}.') from None
    with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding) as text:
        try:
            yield text
        except UnicodeError as error:
            raise ValueError(
                f"{path} is not {encoding.removesuffix('-sig')} text "
                f"({getattr(error, 'reason', error)}). Name its encoding, such as "
                'encoding="cp1252" or "utf-16", or save it as UTF-8.'
            ) from None


def read_bytes(path: FilePath, *, n_copies: int = 2) -> bytes:
    """Return all of a file, unpacked, unless ``n_copies`` of it would pass the memory limit."""
    pieces, work = [], f"Reading {path}"
    require_memory(n_copies * as_path(path).stat().st_size, work, "Split the file")
    with open_bytes(path) as stream:
        while piece := stream.read(PIECE_BYTES):
            pieces.append(piece)
            require_memory(n_copies * stream.tell(), work, "Split the file")
    return b"".join(pieces)


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Yield a stream whose bytes take the place of ``path`` only if the block ends without error.

    The name chooses the compression. An old file keeps its permissions, and a symbolic link
    keeps pointing at it.
    """
    path = as_path(path)
    is_device = path.exists() and not path.is_file()  # such as a pipe: there is nothing to keep
    with (
        path.open("wb") if is_device else _draft_of(path) as file,
        _through_codec(file, path, "wb") as stream,
    ):
        yield stream


def check_writable(path: Path) -> None:
    """Refuse a path at which no file can be made or replaced."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
    if not all(os.access(place, os.W_OK) for place in (target, target.parent) if place.exists()):
        raise PermissionError(f"Cannot write {path}: the file or its folder is read-only.")


@contextmanager
def _draft_of(path: Path) -> Iterator[IO[bytes]]:
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".graphclust-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _expanded(path: FilePath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a string or a Path, got {type(path).__name__}.")
    return os.path.expanduser(path)


def _through_codec(file: IO[bytes], path: FilePath, mode: str) -> AbstractContextManager[IO[bytes]]:
    codec = _CODECS.get(os.path.splitext(path)[1].lower())
    return nullcontext(file) if codec is None else codec(file, mode)
