"""What a file holds: its bytes, also from within an archive, and its text."""

import io
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, NamedTuple, TypeVar

from graphclust.io.streams import FilePath, as_path, open_bytes, read_bytes, unpacked_name
from graphclust.runtime import require_memory, warn_caller

T = TypeVar("T")

ARCHIVES = (".zip", ".tar", ".tgz")
WINDOWS_TEXT = "cp1252"
N_COPIES = 3  # the bytes, the text, and what is made of it


class File(NamedTuple):
    """A file's bytes, unpacked. In an archive, ``ending`` is that of the file inside."""

    path: FilePath
    ending: str
    content: bytes

    def parsed(self, form: str, parse: Callable[[IO[bytes]], T]) -> T:
        """Hand the bytes to a library, and name the file and its format if that fails."""
        with naming_format(self.path, form):
            return parse(io.BytesIO(self.content))

    def text(self, encoding: str | None) -> str:
        text, is_windows = decode(self.content, encoding, self.path)
        if is_windows:
            warn_of_windows_text(str(self.path))
        return text


def ending_of(path: FilePath) -> str:
    """Return the ending that names a file's format, such as ``.csv`` for ``A.CSV.gz``."""
    return unpacked_name(path).suffix.lower()


def load(path: FilePath) -> File:
    """Read a file, or the only file in an archive."""
    if ending_of(path) not in ARCHIVES:
        return File(path, ending_of(path), read_bytes(path, n_copies=N_COPIES))
    files = archived_files(path)
    if len(files) != 1:
        raise ValueError(
            f"{path} is a {ending_of(path)[1:]} archive of {len(files):,} files. Unpack the one "
            "that you want or, if they are texts, use read_texts."
        )
    name, content = files.popitem()
    return File(path, PurePosixPath(name).suffix.lower(), content)


def archived_files(path: FilePath) -> dict[str, bytes]:
    """Return the files of a zip or tar archive by name, except hidden ones and links."""
    files, n_bytes = {}, 0
    with naming_format(path, "an archive"):
        for name, size, read in _members(path):
            parts = PurePosixPath(name).parts
            if not any(part.startswith((".", "__MACOSX")) for part in parts):
                n_bytes += size
                require_memory(N_COPIES * n_bytes, f"Reading {path}", "Split the archive")
                files["/".join(parts)] = read()
    return files


def _members(path: FilePath) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    if ending_of(path) == ".zip":
        with zipfile.ZipFile(as_path(path)) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as stream:
                        yield entry.filename, entry.file_size, stream.read
        return
    with open_bytes(path) as packed, tarfile.open(fileobj=packed, mode="r|*") as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                yield member.name, member.size, file.read


def decode(content: bytes, encoding: str | None, name: object) -> tuple[str, bool]:
    """Return the text, with line feeds alone, and whether it was taken to be Windows text."""
    found = None
    if encoding is None and content:
        from bs4 import UnicodeDammit

        # Statistical detectors garble short UTF-8 files, or need a newer release than Colab has.
        decoded = UnicodeDammit(content, user_encodings=["utf-8", WINDOWS_TEXT])
        text, found = decoded.unicode_markup or "", decoded.original_encoding
    else:
        try:
            text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"Cannot read {name} with encoding={encoding!r}: {error}.") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text, not (found or "utf").startswith("utf")


def warn_of_windows_text(files: str) -> None:
    warn_caller(
        f"Read {files} as Windows text, since it is not UTF-8. Unless its language is Western "
        'European, name the encoding, as in encoding="cp1251".'
    )


@contextmanager
def naming_format(path: FilePath, form: str) -> Iterator[None]:
    """Turn the exceptions that each library has for a damaged file into one plain error."""
    try:
        yield
    except ImportError as error:
        package = (error.name or "").partition(".")[0]
        advice = f"Install it with `pip install {package}`." if package else str(error)
        raise ImportError(f"Reading {path} as {form} needs another package. {advice}") from None
    except (FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"Cannot read {path} as {form}: {error}") from error
