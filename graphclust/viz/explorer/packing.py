"""Packing the page's code and data, for the widget and for one HTML file."""

import html
import json
import posixpath
import re
from base64 import b64encode
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np

from graphclust.runtime import safe_writer
from graphclust.runtime.arrays import Array

STYLE_SHEETS = "frame", "map", "panels"

_IMPORT = re.compile(r'^import \{[^}]*\} from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?!default)", re.MULTILINE)


class SavedPage(NamedTuple):
    """What `Explorer.save` wrote: where, how many bytes, and in words what they hold."""

    path: Path
    size: int
    summary: str

    def __repr__(self) -> str:
        return f"Saved {self.path} ({self.size / 1e6:,.1f} MB). {self.summary}"


def write_page(path: Path, title: str, data: dict[str, Any]) -> None:
    before, after = _asset("page.html").split("$data")
    with safe_writer(path) as file:
        file.write(Template(before).substitute(title=html.escape(title), style=styles()).encode())
        file.write(as_json(data).replace(b"<", b"\\u003c"))  # no text can end the element
        file.write(Template(after).substitute(script=script_of("saved.js")).encode())


def as_json(data: Any) -> bytes:
    """Write arrays as Base64 with their type, and texts so that one can search the file."""
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False, default=_packed)
    return text.encode(errors="backslashreplace")  # which is JSON's way to write a lone surrogate


def script_of(entry: str) -> str:
    """Join a module and all that it imports into one. Their top-level names must all differ."""
    parts: dict[str, str] = {}

    def add(name: str) -> None:
        code = _asset(name)
        for target in _IMPORT.findall(code):
            needed = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
            if needed not in parts:
                add(needed)
        parts[name] = _EXPORT.sub("", _IMPORT.sub("", code))

    add(entry)
    return "\n".join(parts.values())


def styles() -> str:
    return "\n".join(_asset(f"styles/{name}.css") for name in STYLE_SHEETS)


def narrowed(codes: Array) -> Array:
    """Return integers of -1 and up in the shortest type that holds them."""
    return codes.astype(np.min_scalar_type(-1 - int(codes.max(initial=0))))


def _packed(array: Array) -> dict[str, str]:
    values = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    return {"dtype": array.dtype.name, "bytes": b64encode(values.data).decode()}


def _asset(name: str) -> str:
    return files(__package__).joinpath("page", *name.split("/")).read_text(encoding="utf-8")
