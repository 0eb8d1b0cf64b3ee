"""Checks of options, made once at the public boundary."""

import math
from collections.abc import Collection
from numbers import Integral, Real


def check_integer(value: object, name: str, *, minimum: int = 1) -> int:
    """Return ``value`` as an int, or explain why it is not a valid one."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, got {value!r}.")
    return int(value)


def check_number(
    value: object,
    name: str,
    *,
    minimum: float = 0.0,
    maximum: float = math.inf,
    exclusive: bool = False,
) -> float:
    """Return ``value`` as a float within the bounds, which ``exclusive`` rules out themselves."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if minimum < number < maximum or (not exclusive and number in (minimum, maximum)):
            return number
    bounds = f"({minimum:g}, {maximum:g})" if exclusive else f"[{minimum:g}, {maximum:g}]"
    raise ValueError(f"{name} must be a number in {bounds}, got {value!r}.")


def check_choice(value: object, name: str, choices: Collection[object]) -> None:
    """Refuse a ``value`` that is not among ``choices``."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}.")
