"""Collections of documents."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from graphclust.io.streams import FilePath, as_path, open_text
from graphclust.model.views import counted
from graphclust.runtime import progress_bar, warn_caller

if TYPE_CHECKING:
    import pandas as pd

_IS_TEXT = re.compile(r"((^|/)[^./]+|\.(txt|text|md|rst|eml|\d+))(\.(gz|bz2|xz))?$", re.IGNORECASE)


def read_texts(path: FilePath, *, encoding: str = "utf-8-sig") -> "pd.Series":
    """Read a folder with a document in each file, or a file with one on each line.

    Parameters
    ----------
    path : str or Path
        In a folder and those below it, the files are read that end in ``.txt``, ``.text``,
        ``.md``, ``.rst``, ``.eml``, a number or nothing. A warning counts the others, except
        hidden ones. In a file, blank lines are skipped.
    encoding : str, default is UTF-8

    Returns
    -------
    Series
        The texts, under their paths within the folder or their line numbers from 1.
    """
    import pandas as pd

    path = as_path(path)
    texts: dict[str, str] | dict[int, str]
    if path.is_dir():
        texts = _read_folder(path, encoding)
    else:
        with open_text(path, encoding) as file:
            texts = {number: line.strip() for number, line in enumerate(file, 1) if line.strip()}
    if not texts:
        raise ValueError(f"{path} holds no texts. Give a folder of .txt files, or a text a line.")
    return pd.Series(texts, dtype=object)


def text_files(folder: Path) -> list[Path]:
    """Return the files that `read_texts` reads."""
    return [folder / name for name in _visible_files(folder) if _IS_TEXT.search(name)]


def _read_folder(folder: Path, encoding: str) -> dict[str, str]:
    names, texts = _visible_files(folder), {}
    with progress_bar("Reading", len(names)) as advance:
        for name in filter(_IS_TEXT.search, names):
            with open_text(os.path.join(folder, name), encoding) as stream:
                texts[name] = stream.read()
            advance()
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
