"""Collections of documents."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from graphclust.io.streams import FilePath, as_path, open_text, unpacked_name
from graphclust.model.degenerate import warn_caller
from graphclust.model.views import counted
from graphclust.runtime import progress_bar

if TYPE_CHECKING:
    import pandas as pd

_TEXT_ENDING = re.compile(r"(\.(txt|text|md|rst|eml|\d+))?", re.IGNORECASE)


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
    """Return the files that `read_texts` reads, in order."""
    return [file for file in _visible_files(folder) if _is_text(file)]


def _read_folder(folder: Path, encoding: str) -> dict[str, str]:
    files, texts = _visible_files(folder), {}
    with progress_bar("Reading", len(files)) as advance:
        for file in filter(_is_text, files):
            with open_text(file, encoding) as stream:
                texts[file.relative_to(folder).as_posix()] = stream.read()
            advance()
    if others := [file for file in files if not _is_text(file)]:
        warn_caller(
            f"Skipped {counted(len(others), 'file')} whose ending is not that of plain text, such "
            f"as {others[0]}."
        )
    return texts


def _visible_files(folder: Path) -> list[Path]:
    files = []
    for entry in sorted(folder.iterdir(), key=str):
        if entry.name.startswith("."):
            continue
        if entry.is_file():
            files.append(entry)
        elif entry.is_dir() and not entry.is_symlink():  # a link could lead in a circle
            files += _visible_files(entry)
    return files


def _is_text(file: Path) -> bool:
    return bool(_TEXT_ENDING.fullmatch(unpacked_name(file).suffix))
