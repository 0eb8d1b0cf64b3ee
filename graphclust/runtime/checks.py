"""Checks of options, made once at the public boundary."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Seed: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"

_N_SEEDS = 2**31 - 1  # what a C int holds, as METIS needs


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


def check_seed(random_state: object) -> int:
    """Return an integer seed for a ``random_state`` of any form that scikit-learn takes.

    An integer is its own seed. A ``RandomState`` or ``Generator`` is drawn from, and so moves on.
    None draws from NumPy's global state, which ``np.random.seed`` sets.
    """
    if random_state is None or random_state is np.random:
        return int(np.random.randint(_N_SEEDS))  # noqa: NPY002
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(_N_SEEDS))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(_N_SEEDS))
    return check_integer(
        random_state, "random_state, unless None, a RandomState or a Generator,", minimum=0
    )


def check_sample_weight(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    """Return one finite weight of at least 0 for each row."""
    weights = np.array(sample_weight, dtype=np.float64)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight needs one number per row ({n_rows}), got {weights.shape}.")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError("sample_weight must be finite, not negative and not all zero.")
    return weights
