"""Which columns of a table to cluster, and which names its rows."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from graphclust.io.checks import stray_text, totals_row
from graphclust.model.views import counted

Role = Literal["numbers", "category", "text", "id", "known class", "date", "empty", "not chosen"]

LISTED_NAMES = 12
PROSE_WORDS = 5  # with so many words in a cell, a column holds documents and not names
LEAST_ROWS = 8  # in fewer, measurements often count up or all differ by chance
CHECKED_ROWS = 1000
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
    if not columns and (complaint := totals_row(frame)):
        raise ValueError(f"{complaint} If it is data, name the columns with --columns.")
    chosen, dropped = find_columns(frame, columns), find_columns(frame, drop)
    id_column = None if id is None else find_columns(frame, [id])[0]
    distinct, ids = _distinct_integers(frame), set()
    roles: dict[Any, Role] = {}
    for position, (name, column) in enumerate(frame.items()):
        if _is_id(column, name in distinct, is_first=position == 0):
            ids.add(name)
        if name == id_column or name in dropped or (chosen and name not in chosen):
            roles[name] = "not chosen"
        else:
            roles[name] = _role(column, is_id=name in ids, is_chosen=bool(chosen))
            if roles[name] in ("text", "category") and not (chosen and with_categories):
                _refuse_stray_text(column)
    used = [name for name in chosen if roles[name] != "not chosen"]
    used = used or _default_columns(frame, roles, with_categories)
    left_out = dict(roles)
    used_roles = [left_out.pop(name) for name in used]
    if id_column is None and isinstance(frame.index, pd.RangeIndex):
        by_fitness = sorted(left_out, key=lambda name: (name not in ids, name == "name"))
        fit = (name for name in by_fitness if _can_name_rows(frame[name], name in ids))
        id_column = next(fit, None)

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
        report += _possible_ids([name for name in used if name in distinct], used[0])
    return Choice(data, report, has_categories=bool({"category", "text", "date"} & {*used_roles}))


def find_columns(frame: pd.DataFrame, given: Sequence[str]) -> list[Any]:
    """Return the columns that the user listed, each alone or with commas between."""
    known = {str(name): name for name in frame.columns}
    words = [word for text in given for word in ([text] if text in known else text.split(","))]
    if unknown := [word for word in words if word.strip() not in known]:
        raise ValueError(f"There is no column {unknown[0]!r}. The table has: {_listed(known)}.")
    return list(dict.fromkeys(known[word.strip()] for word in words))


def refuse_gaps(frame: pd.DataFrame) -> None:
    """Refuse a missing number, with the remedies that the command has."""
    is_gap = frame.isna().to_numpy()
    if is_gap.any():
        row, column = divmod(int(is_gap.argmax()), frame.shape[1])
        name = "" if isinstance(frame.index, pd.RangeIndex) else f" ({frame.index[row]})"
        raise ValueError(
            f"Column {frame.columns.tolist()[column]!r} has no number in row {row}{name}. Fill it "
            "in, leave the column out with --drop, or add --metric gower, which allows gaps."
        )


def dominant_column(frame: pd.DataFrame) -> list[str]:
    """Return a note if one column's unit all but decides the distances."""
    with np.errstate(all="ignore"):  # infinities are refused later
        spread = frame.iloc[:: 1 + len(frame) // CHECKED_ROWS].var()
    if len(spread) < 2 or not spread.max() > DOMINANT_SHARE * spread.sum():
        return []
    return [
        f"Note: {spread.idxmax()} has {spread.max() / spread.sum():.0%} of the variance. "
        "If the columns have different units, add --scale."
    ]


def _role(column: pd.Series, *, is_id: bool, is_chosen: bool) -> Role:
    if pd.isna(column.array[0]) and column.count() == 0:
        return "empty"
    if not is_chosen and _KNOWN_CLASS.fullmatch(str(column.name)):
        return "known class"
    if not is_chosen and is_id:
        return "id"
    if column.dtype.kind in "biuf":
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


def _is_id(column: pd.Series, is_distinct: bool, is_first: bool) -> bool:
    """Whether a column is named like an id, counts the rows, or comes first and always rises."""
    name = str(column.name)
    if _ID.fullmatch(name):
        return column.dtype.kind != "f" or bool((column.dropna() % 1 == 0).all())
    if not is_distinct:
        return False
    return (
        name.lower().endswith("id")
        or np.ptp(column.to_numpy(float)) == len(column) - 1
        or (is_first and column.is_monotonic_increasing)
    )


def _distinct_integers(frame: pd.DataFrame) -> set[Any]:
    """Return the columns that have another whole number in each row."""
    if len(frame) < LEAST_ROWS:
        return set()
    head = frame.head(CHECKED_ROWS).select_dtypes("number", exclude=["timedelta", "complex"])
    values = np.sort(head.to_numpy(float, na_value=np.nan), axis=0)
    differ = (values == np.floor(values)).all(axis=0) & (values[1:] > values[:-1]).all(axis=0)
    return {
        name for name in head.columns[differ] if len(frame) == len(head) or frame[name].is_unique
    }


def _possible_ids(suspects: list[Any], first: Any) -> list[str]:
    if len(suspects) > 3:  # so many are measurements, but the first column may still be ids
        suspects = [first] if first in suspects else []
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


def _can_name_rows(column: pd.Series, is_id: bool) -> bool:
    is_text = pd.api.types.infer_dtype(column, skipna=False) == "string"
    is_name = is_id or (is_text and _mean_words(column) < 2 * PROSE_WORDS)
    return is_name and column.is_unique and not column.hasnans


def _mean_words(texts: pd.Series) -> float:
    sample = texts.dropna().iloc[:: 1 + len(texts) // 200]
    return sum(len(text.split()) for text in sample if isinstance(text, str)) / max(1, len(sample))


def _listed(items: Iterable[Any]) -> str:
    names = [str(item) for item in items]
    if (n_more := len(names) - LISTED_NAMES) > 1:
        return f"{', '.join(names[:LISTED_NAMES])} and {counted(n_more, 'other')}"
    return ", ".join(names)
