"""The options that choose a table's columns. What each column holds, `preprocess` decides."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import graphclust as gcl
from graphclust.io.checks import doubtful_summary, stray_text, warn_of_spellings
from graphclust.model.views import counted
from graphclust.prepare.automatic.preprocess import preprocess

LISTED_NAMES = 12


class Choice(NamedTuple):
    data: Any
    report: list[str]
    has_categories: bool = False


def chosen_columns(
    frame: pd.DataFrame, id: str | None, columns: Sequence[str], drop: Sequence[str]
) -> pd.DataFrame:
    """Apply ``--id``, ``--columns`` and ``--drop``, and refuse a table that seems misread."""
    if len(frame) == 0:
        raise ValueError("The table has no rows below its header.")
    if not columns and (complaint := doubtful_summary(frame)):
        raise ValueError(f"{complaint} If it is data, name the columns with --columns.")
    ids = _find(frame, [] if id is None else [id])[:1]
    left_out = {*ids, *_find(frame, drop)}
    used = [name for name in _find(frame, columns) or frame if name not in left_out]
    if not used:
        raise ValueError("No column is left to cluster.")
    for name in used:
        if frame[name].dtype.kind == "O" and (complaint := stray_text(frame[name])):
            raise ValueError(f"{complaint} To go on without the column, name it with --drop.")
        if frame[name].dtype.kind == "O" and _is_category(frame[name]):
            warn_of_spellings(frame[name].unique(), f"Column {name!r}")
    return frame[used].set_axis(frame[ids[0]].tolist()) if ids else frame[used]


def prepared(frame: pd.DataFrame, *, is_chosen: bool) -> Choice:
    """Prepare the columns as `cluster` does."""
    source = preprocess(frame, keep=list(frame) if is_chosen else ())
    return Choice(source, [f"Preparation: {source.preparation}"])


def as_they_are(frame: pd.DataFrame, *, is_chosen: bool, with_categories: bool) -> Choice:
    """Take the numbers in their own units, which options such as ``eps`` refer to."""
    source = prepared(frame, is_chosen=is_chosen).data
    found = [column.role for column in source.preparation.columns] or ["number"] * frame.shape[1]
    roles = dict(zip(frame, found, strict=True))
    frame = frame if source.row_names is None else frame.set_axis(source.row_names.tolist())

    def having(*wanted: str) -> list[Any]:
        return [name for name, role in roles.items() if role in wanted]

    used = list(frame) if is_chosen else having("number")
    if not is_chosen and (with_categories or len(used) < 2):
        wholes = [] if with_categories else having("vector", "text")[:1]
        used = wholes or having("number", "category") or list(frame)
    report = [f"Columns used as they are ({len(used):,}): {_listed(used)}"]
    if left_out := [f"{name} ({role})" for name, role in roles.items() if name not in used]:
        report.append(f"Left out: {_listed(left_out)}")
    if used == having("vector")[:1]:
        vectors = np.stack(source.original[str(used[0])])
        return Choice(pd.DataFrame(vectors, frame.index), report)
    if len(used) == 1 and (used == having("text")[:1] or source.preparation.method == "texts"):
        return Choice(frame[used[0]].fillna("").astype(str), report)
    data = frame[used]
    has_categories = any(dtype.kind not in "biuf" for dtype in data.dtypes)
    if not (has_categories or with_categories):
        _refuse_gaps(data)
    return Choice(data, report, has_categories)


def scaled(choice: Choice, metric: Any) -> Choice:
    if choice.has_categories or choice.data.ndim == 1:
        raise ValueError("--scale needs columns of numbers alone. Choose them with --columns.")
    report = [choice.report[0].replace("as they are", "after scaling"), *choice.report[1:]]
    return Choice(gcl.scale(choice.data, metric=metric), report)


def _is_category(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) == "string" and column.nunique() < len(column) / 4


def _find(frame: pd.DataFrame, given: Sequence[str]) -> list[Any]:
    """Return the columns that the user listed, each alone or with commas between."""
    known = {str(name): name for name in frame.columns}
    words = [word for text in given for word in ([text] if text in known else text.split(","))]
    if unknown := [word for word in words if word.strip() not in known]:
        raise ValueError(f"There is no column {unknown[0]!r}. The table has: {_listed([*known])}.")
    return list(dict.fromkeys(known[word.strip()] for word in words))


def _refuse_gaps(frame: pd.DataFrame) -> None:
    for row, column in np.argwhere(frame.isna().to_numpy())[:1]:
        raise ValueError(
            f"Column {frame.columns.tolist()[column]!r} has no number in row {row}. Fill it in, "
            "leave the column out with --drop, or add --metric gower, which allows gaps."
        )


def _listed(names: list[Any]) -> str:
    if (n_more := len(names) - LISTED_NAMES) > 1:
        return f"{', '.join(map(str, names[:LISTED_NAMES]))} and {counted(n_more, 'other')}"
    return ", ".join(map(str, names))
