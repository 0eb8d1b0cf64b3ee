"""The processor's bit count, for kernels."""

from typing import Any

from numba.extending import intrinsic


def _count_bits(typing_context: Any, word: Any) -> Any:
    """Return how many bits of an integer are set. Loops over it vectorize."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


count_bits: Any = intrinsic(_count_bits)  # kernels call it without the typing context
