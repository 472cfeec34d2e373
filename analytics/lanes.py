"""The innermost loop of the grid search, written as vector code.

LLVM does not vectorise a running minimum over short rows by itself. The vector type used here
names no instruction set: it is split into whatever registers the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8


@intrinsic
def _min_plus(
    _typing: Any, out: Any, at: Any, table: Any, base: Any, costs: Any, first: Any, last: Any
) -> Any:
    """out[at + lane] = min of table[base + s * LANES + lane] + costs[s], for first <= s < last.

    Callable from compiled code only. The arrays are flat float64, and the range is not empty.
    """
    flat, index = types.float64[::1], types.intp

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        out, at, table, base, costs, first, last = arguments
        vector = ir.VectorType(ir.DoubleType(), LANES)
        lane = ir.IntType(32)
        lane_zero_everywhere = ir.Constant(ir.VectorType(lane, LANES), [0] * LANES)
        one = first.type(1)

        def address(array: Any, offset: Any) -> Any:
            return builder.gep(context.make_array(flat)(context, builder, array).data, [offset])

        def candidate(s: Any) -> Any:
            row = address(table, builder.add(base, builder.mul(s, s.type(LANES))))
            before = builder.load(builder.bitcast(row, vector.as_pointer()), align=8)
            cost = builder.insert_element(vector(None), builder.load(address(costs, s)), lane(0))
            return builder.fadd(before, builder.shuffle_vector(cost, cost, lane_zero_everywhere))

        def smaller(a: Any, b: Any) -> Any:
            return builder.select(builder.fcmp_ordered("<", a, b), a, b)

        # Two candidates a turn halve the chain of minima that wait for each other. Starting from
        # the last candidate covers a range of odd length.
        final = builder.sub(last, one)
        least = cgutils.alloca_once_value(builder, candidate(final))
        with cgutils.for_range_slice(builder, first, final, first.type(2)) as (s, _):
            both = smaller(candidate(s), candidate(builder.add(s, one)))
            builder.store(smaller(builder.load(least), both), least)
        target = builder.bitcast(address(out, at), vector.as_pointer())
        builder.store(builder.load(least), target, align=8)
        return context.get_dummy_value()

    return types.void(flat, index, flat, index, flat, index, index), generate


# The decorator drops the first parameter, which a type checker cannot know.
min_plus: Any = _min_plus
