"""Figures with their meanings, laid out for a terminal or a notebook."""

import math
import textwrap
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

from graphclust.model.views import SHOWN_ROWS, html_block

WIDTH = 100
LEFT = 'style="text-align:left"'


class Line(NamedTuple):
    name: str
    value: float | str
    meaning: str

    @property
    def cells(self) -> tuple[str, str, str]:
        return self.name, figure(self.value), self.meaning


def figure(value: float | str) -> str:
    """Write a score with three decimals, and a count or a large number without."""
    if isinstance(value, str):
        return value
    if math.isnan(value):
        return "-"
    if isinstance(value, int) or 1e3 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.3f}" if value == 0 or 1e-3 <= abs(value) < 10 else f"{value:.3g}"


def text_report(title: str, lines: Sequence[Line], advice: Sequence[str] = ()) -> str:
    """Return aligned lines under a title, and then any advice."""
    rows = [line.cells for line in lines]
    names, values = (max(len(row[column]) for row in rows) for column in (0, 1))
    parts = [title]
    for name, value, meaning in rows:
        parts.append(_hanging(f"  {name:<{names}}  {value:>{values}}  ", meaning))
    if advice:
        parts += ["Advice", *(_hanging("  - ", sentence) for sentence in advice)]
    return "\n".join(parts)


def _hanging(start: str, text: str) -> str:
    return start + f"\n{' ' * len(start)}".join(textwrap.wrap(text, WIDTH - len(start)))


def html_report(
    title: str, lines: Sequence[Line], advice: Sequence[str] = (), table: Any = None
) -> str:
    """Return the same as `text_report`, and the head of a DataFrame. All text is escaped."""
    rows = "".join(
        f"<tr><th {LEFT}>{name}</th><td>{value}</td><td {LEFT}>{meaning}</td></tr>"
        for name, value, meaning in (map(escape, line.cells) for line in lines)
    )
    body = f"<table>{rows}</table>"
    if table is not None:
        body += table.to_html(max_rows=SHOWN_ROWS, float_format=figure, na_rep="-", border=0)
    if advice:
        items = "".join(f"<li>{escape(sentence)}</li>" for sentence in advice)
        body += f"<strong>Advice</strong><ul>{items}</ul>"
    return html_block(title, body)
