"""A scanner for files of numbers whose lines differ in length, which pandas and NumPy refuse."""

import codecs
import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphclust.algorithms.vectors import inlined
from graphclust.io.streams import FilePath, read_bytes
from graphclust.runtime import in_place, kernel, run_tasks
from graphclust.runtime.arrays import Array, Floats, Ints, offsets_of

BLOCK_BYTES = 2**19
EXACT_POWERS = np.array([float(10**power) for power in range(23)])
TAB, LINE_FEED, SPACE, PLUS, MINUS, POINT, ZERO, NINE, LOWER_E, UPPER_E = b"\t\n +-.09eE"


class NotANumberError(ValueError):
    """A file of numbers holds something else."""


class NumberLines(NamedTuple):
    """Line ``i`` holds ``values[offsets[i] : offsets[i + 1]]``. A blank line holds nothing."""

    values: Array
    offsets: Ints
    line_numbers: Ints  # as an editor shows them: from 1, and counting comments

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def line(self, index: int) -> Array:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def between(self, start: int, stop: int) -> "NumberLines":
        """Return the lines from ``start`` up to ``stop``."""
        offsets = self.offsets[start : stop + 1]
        values = self.values[offsets[0] : offsets[-1]]
        return NumberLines(values, offsets - offsets[0], self.line_numbers[start:stop])

    def line_number_of(self, position: int) -> int:
        """Return the number of the line on which ``values[position]`` stands."""
        return int(self.line_numbers[np.searchsorted(self.offsets, position, side="right") - 1])


def read_numbers(path: FilePath, *, whole: bool = False, comment: str | None = None) -> NumberLines:
    """Read numbers that spaces or tabs separate, as correctly rounded float64 values.

    With ``whole`` they are int64, and must be integers below 2**53 in size. Lines that start with
    the character ``comment`` are left out. Anything else raises `NotANumberError`.
    """
    content = read_bytes(path, n_copies=10).removeprefix(codecs.BOM_UTF8)
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if content and not content.endswith(b"\n"):
        content += b"\n"
    cuts = {content.index(b"\n", at) + 1 for at in range(0, len(content), BLOCK_BYTES)}

    def scan(span: tuple[int, int]) -> tuple[Array, Ints]:
        text = np.frombuffer(content, np.uint8)[slice(*span)]
        values, lengths = np.empty(len(text) // 2), np.empty(len(text), np.int32)
        long_words = np.empty(len(text), np.uint8)
        n_values, n_lines, n_long, bad = _scan(
            text, ord(comment) if comment else -1, values, lengths, long_words
        )
        if bad >= 0:
            raise _refusal(path, content, span[0] + bad)
        values = values[:n_values].copy()
        if n_long:
            values[np.isnan(values)] = np.fromstring(long_words[:n_long].tobytes(), sep=" ")
        return values, lengths[:n_lines].copy()

    blocks = run_tasks(scan, list(pairwise(sorted({0, len(content), *cuts}))), label="Reading")
    content = b""  # frees the text before the numbers are copied
    values = np.concatenate([np.empty(0), *(values for values, _ in blocks)])
    lengths = np.concatenate([np.empty(0, np.int32), *(lengths for _, lengths in blocks)])
    kept = np.flatnonzero(lengths >= 0)
    lines = NumberLines(values, offsets_of(lengths[kept]), kept + 1)
    return _as_whole(lines, path) if whole else lines


def _as_whole(lines: NumberLines, path: FilePath) -> NumberLines:
    with np.errstate(invalid="ignore"):
        integers = lines.values.astype(np.int64)
    is_wrong = (integers != lines.values) | (lines.values >= 2**53) | (lines.values <= -(2**53))
    if is_wrong.any():
        first = int(is_wrong.argmax())
        raise NotANumberError(
            f"Line {lines.line_number_of(first)} of {path} has {lines.values[first]}, where a "
            "whole number of up to 15 digits is expected."
        )
    return lines._replace(values=integers)


def _refusal(path: FilePath, content: bytes, position: int) -> NotANumberError:
    word = re.split(rb"[ \t\n]", content[position : position + 30])[0].decode(errors="replace")
    line_number = content.count(b"\n", 0, position) + 1
    return NotANumberError(
        f"Line {line_number} of {path} has {word!r}, which is not a number. The file must be "
        "ASCII or UTF-8 text, with decimal points and with spaces or tabs between its numbers."
    )


@kernel
@in_place
def _scan(
    text: Array, comment: int, values: Floats, lengths: Ints, long_words: Array
) -> tuple[int, int, int, int]:
    """Scan whole lines. Return how much of each output is filled, and where a bad word starts.

    A comment has length -1. A number that needs more than one exact operation is left as NaN
    and copied to ``long_words``.
    """
    n_values = n_lines = n_long = line_start = at = 0
    while at < len(text):
        if text[at] == SPACE or text[at] == TAB:
            at += 1
        elif text[at] == LINE_FEED or (text[at] == comment and n_values == line_start):
            lengths[n_lines] = n_values - line_start if text[at] == LINE_FEED else -1
            while text[at] != LINE_FEED:
                at += 1
            n_lines, line_start, at = n_lines + 1, n_values, at + 1
        else:
            value, stop = _number_at(text, at)
            if stop == at or text[stop] not in (SPACE, LINE_FEED, TAB):
                return n_values, n_lines, n_long, at
            if np.isnan(value):
                for position in range(at, stop + 1):
                    long_words[n_long] = text[position]
                    n_long += 1
            values[n_values] = value
            n_values, at = n_values + 1, stop
    return n_values, n_lines, n_long, -1


@inlined
def _number_at(text: Array, start: int) -> tuple[float, int]:
    """Return the number that begins at ``start``, and its end: ``start`` if there is none."""
    sign, first = _sign_at(text, start)
    digits, at = _digits_at(text, first, 0.0)
    n_digits, power = at - first, 0.0
    if text[at] == POINT:
        digits, stop = _digits_at(text, at + 1, digits)
        n_digits, power, at = stop - first - 1, float(at + 1 - stop), stop
    if text[at] == LOWER_E or text[at] == UPPER_E:
        direction, first = _sign_at(text, at + 1)
        exponent, at = _digits_at(text, first, 0.0)
        n_digits, power = min(n_digits, at - first), power + direction * exponent
    if n_digits == 0:
        return 0.0, start
    if digits >= 2.0**53 or abs(power) >= len(EXACT_POWERS):
        return np.nan, at
    scale = EXACT_POWERS[int(abs(power))]
    return sign * (digits / scale if power < 0 else digits * scale), at


@inlined
def _sign_at(text: Array, at: int) -> tuple[float, int]:
    return -1.0 if text[at] == MINUS else 1.0, at + (text[at] == MINUS or text[at] == PLUS)


@inlined
def _digits_at(text: Array, at: int, total: float) -> tuple[float, int]:
    while ZERO <= text[np.uint64(at)] <= NINE:
        total = 10 * total + (text[np.uint64(at)] - ZERO)
        at += 1
    return total, at
