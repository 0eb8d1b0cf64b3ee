"""Which columns of a table to cluster, and which names its rows."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from graphclust.io.checks import stray_text
from graphclust.model.views import counted

Role = Literal["numbers", "category", "text", "id", "known class", "date", "empty", "not chosen"]

LISTED_NAMES = 12
PROSE_WORDS = 5  # with so many words in a cell, a column holds documents and not names
LEAST_ROWS = 8  # in fewer, measurements often count up or all differ by chance
DOMINANT_SHARE = 0.9

_ID = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|code|zip|zipcode|postcode|phone)|id[\W_].*)|.*[a-z](Id|ID)"
    r"|(?i:index|key|name|row|no\.?|nr\.?|#|unnamed: 0)"
)
_KNOWN_CLASS = re.compile(r"class|cluster|label|target", re.IGNORECASE)


class Choice(NamedTuple):
    data: pd.DataFrame | pd.Series  # a Series holds texts
    report: list[str]
    has_categories: bool = False


def choose_columns(
    frame: pd.DataFrame,
    *,
    id: str | None,
    columns: Sequence[str],
    drop: Sequence[str],
    with_categories: bool,
) -> Choice:
    """Take the ``columns``; by default the numbers, or else a text, or else the categories."""
    if len(frame) == 0:
        raise ValueError("The table has no rows below its header.")
    chosen, dropped = find_columns(frame, columns), find_columns(frame, drop)
    id_column = None if id is None else find_columns(frame, [id])[0]
    roles: dict[Any, Role] = {}
    for position, (name, column) in enumerate(frame.items()):
        if name == id_column or name in dropped or (chosen and name not in chosen):
            roles[name] = "not chosen"
        else:
            roles[name] = _role(column, is_first=position == 0, is_chosen=bool(chosen))
            if roles[name] in ("text", "category") and not (chosen and with_categories):
                _refuse_stray_text(column)
    used = [name for name in chosen if roles[name] != "not chosen"]
    used = used or _default_columns(frame, roles, with_categories)
    left_out = dict(roles)
    used_roles = [left_out.pop(name) for name in used]
    if id_column is None and isinstance(frame.index, pd.RangeIndex):
        id_column = next((name for name in left_out if _can_name_rows(frame[name])), None)

    data, report = frame[used], [f"Columns used ({len(used):,}): {_listed(used)}"]
    if id_column is not None:
        data = data.set_axis(frame[id_column].tolist())
        left_out.pop(id_column, None)
        report.append(f"Row names: {id_column}")
    if left_out:
        report.append(f"Left out: {_listed(f'{name} ({role})' for name, role in left_out.items())}")
    if used_roles == ["text"]:
        return Choice(data.iloc[:, 0].fillna("").astype(str), report)
    if not chosen:
        report += _possible_ids(data)
    return Choice(data, report, has_categories=bool({"category", "text", "date"} & {*used_roles}))


def find_columns(frame: pd.DataFrame, given: Sequence[str]) -> list[Any]:
    """Return the columns that the user listed, each alone or with commas between."""
    known = {str(name): name for name in frame.columns}
    words = [word for text in given for word in ([text] if text in known else text.split(","))]
    if unknown := [word for word in words if word.strip() not in known]:
        raise ValueError(f"There is no column {unknown[0]!r}. The table has: {_listed(known)}.")
    return list(dict.fromkeys(known[word.strip()] for word in words))


def dominant_column(frame: pd.DataFrame) -> list[str]:
    """Return a note if one column's unit all but decides the distances."""
    spread = frame.iloc[:: 1 + len(frame) // 1000].var(numeric_only=True)
    if len(spread) < 2 or not spread.max() > DOMINANT_SHARE * spread.sum():
        return []
    return [
        f"Note: {spread.idxmax()} has {spread.max() / spread.sum():.0%} of the variance. "
        "If the columns have different units, add --scale."
    ]


def _role(column: pd.Series, *, is_first: bool, is_chosen: bool) -> Role:
    is_numeric = column.dtype.kind in "biuf"
    if pd.isna(column.iat[0]) and column.count() == 0:
        return "empty"
    if not is_chosen:
        if _KNOWN_CLASS.fullmatch(str(column.name)):
            return "known class"
        if _is_id(column, is_first) if is_numeric else _ID.fullmatch(str(column.name)):
            return "id"
    if is_numeric:
        return "numbers"
    content = pd.api.types.infer_dtype(column)
    if content.startswith(("date", "time", "period")):
        return "date"
    if content == "boolean" or content == "categorical":
        return "category"
    if content != "string":
        return "text"
    is_varied = column.nunique() > column.count() / 2
    return "text" if is_varied or _mean_words(column) >= PROSE_WORDS else "category"


def _refuse_stray_text(column: pd.Series) -> None:
    if complaint := stray_text(column):
        raise ValueError(f"{complaint} To go on without the column, name it with --drop.")


def _is_id(numbers: pd.Series, is_first: bool) -> bool:
    """Whether numbers are named as ids, count the rows, or rise all down the first column."""
    name = str(numbers.name)
    if _ID.fullmatch(name):
        return bool((numbers.dropna() % 1 == 0).all())
    if not _are_distinct_integers(numbers):
        return False
    return (
        name.lower().endswith("id")
        or float(numbers.max()) - float(numbers.min()) == len(numbers) - 1
        or (is_first and numbers.is_monotonic_increasing)
    )


def _are_distinct_integers(numbers: pd.Series) -> bool:
    if numbers.dtype.kind not in "iuf" or len(numbers) < LEAST_ROWS:
        return False
    head = np.asarray(numbers.array[:1000], dtype=float)  # settles it for most columns
    if (head != np.floor(head)).any() or len(np.unique(head)) < len(head):
        return False
    return bool(numbers.is_unique and (numbers % 1 == 0).all())


def _possible_ids(data: pd.DataFrame) -> list[str]:
    suspects = [name for name, column in data.items() if _are_distinct_integers(column)]
    if len(suspects) > 3:  # so many are measurements, but the first column may still be ids
        suspects = [name for name in suspects[:1] if name == data.columns[0]]
    return [
        f"Note: {name} has another whole number in each row. If it is an id, name it with --id."
        for name in suspects
    ]


def _default_columns(frame: pd.DataFrame, roles: dict[Any, Role], mixed: bool) -> list[Any]:
    def having(*wanted: Role) -> list[Any]:
        return [name for name, role in roles.items() if role in wanted]

    numbers, categories = having("numbers"), having("category")
    if mixed and (numbers or categories):
        return having("numbers", "category")
    if len(numbers) > 1:
        return numbers
    words = {name: _mean_words(frame[name]) for name in having("text")}
    most_words = max(words.values(), default=0)
    if most_words >= PROSE_WORDS or (most_words > 1 and not numbers and not categories):
        return [max(words, key=words.__getitem__)]
    if not numbers and not categories:
        found = _listed(f"{name} ({role})" for name, role in roles.items())
        raise ValueError(f"No column is fit to cluster: {found}. Choose some with --columns.")
    return having("numbers", "category")


def _can_name_rows(column: pd.Series) -> bool:
    if column.dtype.kind in "iuf":
        return column.is_unique and _is_id(column, is_first=True)
    is_text = pd.api.types.infer_dtype(column, skipna=False) == "string"
    return is_text and column.is_unique and _mean_words(column) < 2 * PROSE_WORDS


def _mean_words(texts: pd.Series) -> float:
    sample = texts.dropna().iloc[:: 1 + len(texts) // 200]
    return sum(len(text.split()) for text in sample if isinstance(text, str)) / max(1, len(sample))


def _listed(items: Iterable[Any]) -> str:
    names = [str(item) for item in items]
    if (n_more := len(names) - LISTED_NAMES) > 1:
        return f"{', '.join(names[:LISTED_NAMES])} and {counted(n_more, 'other')}"
    return ", ".join(names)
