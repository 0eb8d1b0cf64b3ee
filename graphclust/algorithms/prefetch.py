"""Asking the processor for memory ahead of its use, in kernels that read it out of order."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _prefetcher(n_lines: int) -> Any:
    def prefetch(typing_context: Any, values: Any, start: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            int32, address = ir.IntType(32), ir.IntType(8).as_pointer()
            form = ir.FunctionType(ir.VoidType(), [address, int32, int32, int32])
            fetch = builder.module.declare_intrinsic("llvm.prefetch", [address], form)
            array = context.make_array(signature.args[0])(context, builder, arguments[0])
            first = builder.bitcast(builder.gep(array.data, [arguments[1]]), address)
            for line in range(n_lines):  # the constants say: to read, into every cache, as data
                place = builder.gep(first, [int32(64 * line)])
                builder.call(fetch, [place, int32(0), int32(3), int32(1)])

        return types.void(values, types.intp), generate

    return intrinsic(prefetch)


# Both take a contiguous array and an index, which may lie out of bounds.
prefetch: Any = _prefetcher(1)  # one value
prefetch_row: Any = _prefetcher(4)  # the 256 bytes from there on
