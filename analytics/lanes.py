"""The innermost loop of the grid search, written as vector code.

LLVM does not vectorise a running minimum over short rows by itself. The vector type used here
names no instruction set: it is split into whatever registers the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# Numbers of columns that are tried at once, and ends of a column.
LANES, ENDS = 8, 3


@intrinsic
def _min_plus(
    _typing: Any, out: Any, at: Any, table: Any, base: Any, costs: Any, first: Any, last: Any
) -> Any:
    """Lower out[end, at + lane] to table[base + s * LANES + lane] + costs[s * ENDS + end], for
    each end and lane, and first <= s < last. Callable from compiled code only."""
    square, flat, index = types.int64[:, ::1], types.int64[::1], types.intp

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        out, at, table, base, costs, first, last = arguments
        vector, lane = ir.VectorType(ir.IntType(64), LANES), ir.IntType(32)
        lane_zero_everywhere = ir.Constant(ir.VectorType(lane, LANES), [0] * LANES)
        out, table, costs = (
            context.make_array(kind)(context, builder, array)
            for kind, array in ((square, out), (flat, table), (flat, costs))
        )

        def address(array: Any, start: Any, step: Any, count: int) -> Any:
            return builder.gep(
                array.data, [builder.add(start, builder.mul(step, step.type(count)))]
            )

        def lanes(pointer: Any) -> Any:
            return builder.bitcast(pointer, vector.as_pointer())

        width = builder.extract_value(out.shape, 1)
        targets = [lanes(address(out, at, width, end)) for end in range(ENDS)]
        minima = [cgutils.alloca_once_value(builder, builder.load(one, align=8)) for one in targets]
        with cgutils.for_range_slice(builder, first, last, first.type(1)) as (s, _):
            before = builder.load(lanes(address(table, base, s, LANES)), align=8)
            for end, least in enumerate(minima):
                cost = builder.load(address(costs, s.type(end), s, ENDS))
                cost = builder.insert_element(vector(None), cost, lane(0))
                new = builder.add(before, builder.shuffle_vector(cost, cost, lane_zero_everywhere))
                old = builder.load(least)
                builder.store(builder.select(builder.icmp_signed("<", new, old), new, old), least)
        for least, target in zip(minima, targets, strict=True):
            builder.store(builder.load(least), target, align=8)
        return context.get_dummy_value()

    return types.void(square, index, flat, index, flat, index, index), generate


# The decorator drops the first parameter, which a type checker cannot know.
min_plus: Any = _min_plus
