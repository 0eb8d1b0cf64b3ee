"""A vector comparison for kernels. numba cannot derive one from a loop that lists its hits."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

LANES = 32


def _lanes_at_most(
    typing_context: Any, values: Any, start: Any, limits: Any, at: Any, floor: Any
) -> Any:
    """Set bit ``i`` if ``values[start + i] <= max(limits[at + i], floor)``, for ``LANES`` values.

    Both arrays are contiguous floats of one type, with room for reading past their last value.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(values.dtype), LANES)

        def load(position: int) -> Any:
            array = context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )
            pointer = builder.gep(array.data, [arguments[position + 1]])
            return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1)

        first_lane = builder.insert_element(vector(ir.Undefined), arguments[4], ir.IntType(32)(0))
        zeros = ir.VectorType(ir.IntType(32), LANES)(None)
        floors, own = builder.shuffle_vector(first_lane, first_lane, zeros), load(2)
        bounds = builder.select(builder.fcmp_ordered(">", own, floors), own, floors)
        hits = builder.bitcast(builder.fcmp_ordered("<=", load(0), bounds), ir.IntType(LANES))
        return builder.zext(hits, ir.IntType(64))

    return types.int64(values, types.intp, limits, types.intp, values.dtype), generate


lanes_at_most: Any = intrinsic(_lanes_at_most)
trailing_zeros: Any = numbers.trailing_zeros
