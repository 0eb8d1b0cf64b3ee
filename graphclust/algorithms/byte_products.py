"""Dot products of bytes, which processors do two to four times as fast as those of floats.

No BLAS offers them. Products must fit 16 bits: AVX2 then adds them twice as fast, since sums that
wrap around on the way still end right. Every instruction below gives the same, exact result.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic

from graphclust.algorithms.simd import LANES
from graphclust.algorithms.vectors import INT32, address, call, spread

ZERO = 64  # the byte that stands for 0 in a panel, as x86 wants one side to have no sign
LONGEST = 181  # the product of two rows of this length still fits 16 bits
HEIGHT = 4  # rows at a time; with two registers of sums for each, the processor is kept busy


def _as(builder: Any, words: Any, bits: int) -> Any:
    return builder.bitcast(words, ir.VectorType(ir.IntType(bits), words.type.count * 32 // bits))


def _vnni(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    name = f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}"
    return call(builder, name, sums.type, sums, unsigned, signed)


def _avx2(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    shorts, operands = ir.VectorType(ir.IntType(16), 16), (unsigned, signed)
    pairs = call(
        builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, *(_as(builder, x, 8) for x in operands)
    )
    return builder.bitcast(builder.add(_as(builder, sums, 16), pairs), sums.type)


def _neon(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    operands = _as(builder, unsigned, 8), _as(builder, signed, 8)
    return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, *operands)


def _portable(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    for shift in (0, 8, 16, 24):
        up, down = (sums.type([bits] * sums.type.count) for bits in (shift, 24))
        a, b = (builder.ashr(builder.shl(x, up), down) for x in (unsigned, signed))
        sums = builder.add(sums, builder.mul(a, b))
    return sums


# A processor's feature, the words in its registers, and how it adds the four products in each word.
INSTRUCTIONS = (
    ("+avx512vnni", 16, _vnni),
    ("+avxvnni", 8, _vnni),
    ("+avx2", 8, _avx2),
    ("+dotprod", 4, _neon),
)


def _best_instruction() -> tuple[int, Any]:
    chosen = config.CPU_FEATURES  # type: ignore[attr-defined]
    features = (codegen.get_host_cpu_features() if chosen is None else chosen).split(",")
    return next((row[1:] for row in INSTRUCTIONS if row[0] in features), (4, _portable))


def _byte_products(typing: Any, panels: Any, panel: Any, rows: Any, totals: Any, out: Any) -> Any:
    """Multiply ``HEIGHT`` rows by the ``LANES`` rows of one panel, less their ``ZERO``.

    Arrays are contiguous, and an int32 word holds the bytes of four columns. ``panels[panel]`` has
    the shape (words, LANES) and bytes of 0..127, and ``rows`` (HEIGHT, words or more) and bytes of
    -127..127. The int32 ``totals`` are their sums. The float32 ``out`` is (HEIGHT, LANES).
    """
    width, add_products = _best_instruction()
    words, floats = ir.VectorType(INT32, width), ir.VectorType(ir.FloatType(), width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def place(argument: int, index: Any, offset: int, form: Any) -> Any:
            at = builder.add(index, index.type(offset))
            return address(
                context, builder, signature.args[argument], arguments[argument], at, form
            )

        n_words, stride = (
            builder.extract_value(context.make_array(kind)(context, builder, array).shape, 1)
            for kind, array in ((panels, arguments[0]), (rows, arguments[2]))
        )
        intp = n_words.type
        for strip in range(0, LANES, 2 * width):
            lanes = strip, strip + width
            sums = {
                (row, lane): cgutils.alloca_once_value(builder, words(None))
                for row in range(HEIGHT)
                for lane in lanes
            }
            with cgutils.for_range(builder, n_words) as loop:
                line = builder.add(builder.mul(arguments[1], n_words), loop.index)
                line = builder.mul(line, intp(LANES))
                for (row, lane), slot in sums.items():
                    at = builder.add(builder.mul(stride, intp(row)), loop.index)
                    word = spread(builder, builder.load(place(2, at, 0, INT32)), width)
                    codes = builder.load(place(0, line, lane, words), align=1)
                    builder.store(add_products(builder, builder.load(slot), codes, word), slot)
            for (row, lane), slot in sums.items():
                total, half = builder.load(slot), words([16] * width)
                if add_products is _avx2:  # each half of a word has a sum of its own
                    total = builder.add(total, builder.lshr(total, half))
                excess = builder.mul(builder.load(place(3, intp(row), 0, INT32)), INT32(ZERO))
                total = builder.sub(total, spread(builder, excess, width))
                products = builder.sitofp(builder.ashr(builder.shl(total, half), half), floats)
                builder.store(products, place(4, intp(row * LANES), lane, floats), 1)

    return types.void(panels, types.intp, rows, totals, out), generate


byte_products: Any = intrinsic(_byte_products)
