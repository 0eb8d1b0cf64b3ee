"""Printing text that may come from the user's file."""

import re
import sys
from typing import TextIO

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_KEYWORD = re.compile(
    r"(?<=\s)(sep|decimal|thousands|header|encoding|sheet"
    r"|metric|n_clusters|kind|weight|source|target|basket|item|layout)="
    r"(?=([\"'\w])?)"
)
_SET_LIMIT = "graphclust.set_config(memory_limit=...)"


def show(text: object, stream: TextIO | None = None) -> None:
    """Print, spelling out what the terminal would obey or cannot encode."""
    stream = stream or sys.stdout
    text = _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def complain(level: str, message: object) -> None:
    """Print a message of the library on one line, with its keywords as the command's options."""
    line = " ".join(str(message).split("\n")).replace(_SET_LIMIT, "--memory-limit")
    line = line.replace("weight=False", "weight=none")
    show(f"graphclust: {level}: {_KEYWORD.sub(_as_option, line)}", sys.stderr)


def _as_option(keyword: re.Match[str]) -> str:
    name = "basket-layout" if keyword[1] == "layout" else keyword[1].replace("_", "-")
    return f"--{name} " if keyword[2] else f"--{name}"
