"""Vectors of 32 floats as values in kernels, which LLVM maps to the processor's registers.

numba vectorizes only long, plain loops. With these, a kernel can work on short rows, and list the
lanes that pass a test. Vectors take ``+``, ``-`` and ``*``, with a vector or a number on the right.
Arrays are contiguous and indexed as if flat, and nothing checks their bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

from graphclust.algorithms.simd import LANES
from graphclust.runtime.arrays import Array, Floats

FLOATS = ir.VectorType(ir.FloatType(), LANES)
INT32 = ir.IntType(32)
CACHE_LINE = 64

inlined: Any = register_jitable(forceinline=True, _nrt=False, error_model="numpy")


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("graphclust.Vector")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


VECTOR = _Vector()


def aligned(shape: tuple[int, ...], dtype: Any, allocate: Any = np.empty) -> Array:
    """Allocate an array that starts on a cache line, which doubles the speed of loading vectors."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    memory = allocate((n_bytes + CACHE_LINE,), np.uint8)
    start = -memory.__array_interface__["data"][0] % CACHE_LINE
    return memory[start : start + n_bytes].view(dtype).reshape(shape)


def address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, form: Any) -> Any:
    """Generate a pointer to a value of the type ``form`` at a flat index of an array."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), form.as_pointer())


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Generate a call of one of LLVM's own functions."""
    form = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, form, name), arguments)


def shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    """Generate a vector of some lanes of two others, whose lanes are counted in one run."""
    return builder.shuffle_vector(left, right, ir.VectorType(INT32, len(lanes))(lanes))


def spread(builder: Any, value: Any, n_lanes: int = LANES) -> Any:
    """Generate a vector that has one value in all lanes."""
    first = builder.insert_element(ir.VectorType(value.type, n_lanes)(None), value, INT32(0))
    return shuffle(builder, first, first, [0] * n_lanes)


def _lowered(generate: Callable[..., Any]) -> Any:
    """Adapt ``generate(builder, *vectors)`` to numba, spreading numbers over the lanes."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = [
            value
            if kind == VECTOR
            else spread(builder, context.cast(builder, value, kind, types.float32))
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        return generate(builder, *vectors)

    return lower


def _unary(result: Any, generate: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a: (result(a), _lowered(generate)))


def _binary(result: Any, generate: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a, b: (result(a, b), _lowered(generate)))


def _define(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda typing: lambda a, b: VECTOR if a == VECTOR else None)
    lower = _lowered(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for right in (_Vector, types.Number):
        lower_builtin(symbol, _Vector, right)(lower)


def _load(typing: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, start = arguments
        return builder.load(address(context, builder, array, values, start, FLOATS), align=1)

    return (VECTOR(array, types.intp), generate) if array.dtype == types.float32 else None


def _store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, start, values = arguments
        if array.dtype == types.int8:
            values = builder.fptosi(values, ir.VectorType(INT32, LANES))
            values = builder.trunc(values, ir.VectorType(ir.IntType(8), LANES))
        builder.store(values, address(context, builder, array, target, start, values.type), 1)

    is_known = array.dtype in (types.float32, types.int8)
    return (types.void(array, types.intp, VECTOR), generate) if is_known else None


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    # LLVM would turn a selection into a masked store, which a load must wait for.
    least = call(builder, f"llvm.minnum.v{LANES}f32", FLOATS, a, b)
    least.fastmath.add("nnan")
    return least


def _at_most(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


def _folded(combine: Callable[..., Any]) -> Callable[..., Any]:
    def generate(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            parts = [list(range(start, start + half)) for start in (0, half)]
            vector = combine(builder, *(shuffle(builder, vector, vector, part) for part in parts))
        return builder.extract_element(vector, INT32(0))

    return generate


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")

load: Any = intrinsic(_load)  # (float32 array, index)
store: Any = intrinsic(_store)  # (float32 or int8 array, index, vector)
filled = _unary(VECTOR, lambda builder, a: a)
rounded = _unary(VECTOR, lambda builder, a: call(builder, f"llvm.rint.v{LANES}f32", FLOATS, a))
largest = _unary(types.float32, _folded(_maximum))
total = _unary(types.float32, _folded(ir.IRBuilder.fadd))
maximum = _binary(VECTOR, _maximum)  # b where either is NaN
minimum = _binary(VECTOR, _minimum)  # not for NaN
at_most = _binary(types.int64, _at_most)  # bit i tells whether a[i] <= b[i]
# The lanes of a, each moved up by one, after the last lane of b.
shifted = _binary(
    VECTOR, lambda builder, a, b: shuffle(builder, b, a, list(range(LANES - 1, 2 * LANES - 1)))
)


@inlined
def insert_sorted(table: Floats, row: Any, value: Any) -> None:
    """Insert a value into a rising row of whole vectors, whose last value drops out."""
    before = filled(-np.inf)
    for at in range(row * table.shape[1], (row + 1) * table.shape[1], LANES):
        values = load(table, at)
        store(table, at, minimum(maximum(shifted(values, before), value), values))
        before = values
