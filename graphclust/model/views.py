"""The notebook view that all of the model's objects share."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np

SHOWN_VALUES = 6
SHOWN_ROWS = 20


def html_card(title: str, facts: Mapping[str, object], table: Any = None) -> str:
    """Render a title, a line of facts and the head of a DataFrame. All text is escaped."""
    line = " · ".join(f"{name}: {brief(value)}" for name, value in facts.items())
    body = "" if table is None else table.to_html(max_rows=SHOWN_ROWS, float_format=brief, border=0)
    return html_block(title, f"<div><small>{escape(line)}</small></div>{body}")


def html_block(title: str, markup: str) -> str:
    """Put a title, which is escaped, above markup."""
    # The classes stop MathJax from typesetting the user's dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><strong>{escape(title)}</strong>{markup}</div>'
    )


def brief(value: object) -> str:
    """Return a short text for a number, or for the start of a sequence."""
    if isinstance(value, np.ndarray | list | tuple):
        more = ", …" if len(value) > SHOWN_VALUES else ""
        return ", ".join(map(brief, value[:SHOWN_VALUES])) + more
    return f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)


def counted(count: int, noun: str) -> str:
    """Return, for example, ``1 node`` or ``2,000 nodes``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
