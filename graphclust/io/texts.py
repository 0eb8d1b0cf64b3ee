"""Collections of documents."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from graphclust.io.contents import (
    ARCHIVES,
    File,
    archived_files,
    decode,
    ending_of,
    load,
    warn_of_windows_text,
)
from graphclust.io.formats import refuse_other_formats
from graphclust.io.streams import FilePath, as_path, open_bytes
from graphclust.model.views import counted
from graphclust.runtime import progress_bar, warn_caller

if TYPE_CHECKING:
    import pandas as pd

_IS_TEXT = re.compile(r"((^|/)[^./]+|\.(txt|text|md|rst|eml|\d+))(\.(gz|bz2|xz))?$", re.IGNORECASE)


def read_texts(path: FilePath, *, encoding: str | None = None) -> "pd.Series":
    """Read a folder or archive with a document in each file, or a file with one on each line.

    Parameters
    ----------
    path : str or Path
        In a folder and those below it, the files are read that end in ``.txt``, ``.text``,
        ``.md``, ``.rst``, ``.eml``, a number or nothing. A warning counts the others, except
        hidden ones. A zip or tar archive is read like a folder. In a single file, blank lines
        are skipped.
    encoding : str, optional
        By default each file is UTF-8, UTF-16 or Western European Windows text.

    Returns
    -------
    Series
        The texts, under their paths within the folder or their line numbers from 1.
    """
    import pandas as pd

    path = as_path(path)
    texts: dict[str, str] | dict[int, str]
    if path.is_dir():
        texts = _read_files(path, _visible_files(path), lambda name: _content(path, name), encoding)
    elif ending_of(path) not in ARCHIVES:
        texts = _read_lines(load(path), encoding)
    elif len(files := archived_files(path)) == 1:
        texts = _read_lines(File(path, ending_of(min(files)), files[min(files)]), encoding)
    else:
        names = sorted(files, key=lambda name: name.split("/"))
        texts = _read_files(path, names, files.__getitem__, encoding)
    if not texts:
        raise ValueError(f"{path} holds no texts. Give a folder of .txt files, or a text a line.")
    return pd.Series(texts, dtype=object)


def text_files(folder: Path) -> list[Path]:
    """Return the files that `read_texts` reads."""
    return [folder / name for name in _visible_files(folder) if _IS_TEXT.search(name)]


def _read_lines(file: File, encoding: str | None) -> dict[int, str]:
    refuse_other_formats(file)
    lines = enumerate(file.text(encoding).split("\n"), 1)
    return {number: line.strip() for number, line in lines if line.strip()}


def _content(folder: Path, name: str) -> bytes:
    with open_bytes(os.path.join(folder, name)) as stream:
        return stream.read()


def _read_files(
    folder: Path, names: list[str], read: Callable[[str], bytes], encoding: str | None
) -> dict[str, str]:
    texts, from_windows = {}, []
    with progress_bar("Reading", len(names)) as advance:
        for name in filter(_IS_TEXT.search, names):
            texts[name], is_windows = decode(read(name), encoding, os.path.join(folder, name))
            from_windows += [name] * is_windows
            advance()
    if from_windows:
        more = f" and {counted(len(from_windows) - 1, 'other file')}" * (len(from_windows) > 1)
        warn_of_windows_text(f"{folder / from_windows[0]}{more}")
    if others := [name for name in names if name not in texts]:
        warn_caller(
            f"Skipped {counted(len(others), 'file')} whose ending is not that of plain text, such "
            f"as {folder / others[0]}."
        )
    return texts


def _visible_files(folder: FilePath, prefix: str = "") -> list[str]:
    """Return the paths within a folder, in order."""
    names = []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_file():
            names.append(prefix + entry.name)
        elif entry.is_dir(follow_symlinks=False):  # a link could lead in a circle
            names += _visible_files(entry, f"{prefix}{entry.name}/")
    return names
