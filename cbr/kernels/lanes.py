"""Table look-ups for 16 patients at once (the "fast scan" of André and others, 2015).

The vector types name no instruction set. LLVM turns the look-up into one byte shuffle where the
processor has one, and into plain loads where it has none.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cbr.layout import CELLS, LANES


@intrinsic
def _sum_lookups(_typing: Any, cells: Any, run: Any, tables: Any, sums: Any, at: Any) -> Any:
    """sums[at + lane] = the sum over attributes of tables[attribute, the lane's cell].

    A byte of `cells[run]` holds the cells of two attributes. All three arrays are contiguous.
    """
    signature = types.void(cells, types.intp, tables, sums, types.intp)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        packed, table, out = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2, 3)
        )
        run, at = arguments[1], arguments[4]
        narrow, wide = (ir.VectorType(ir.IntType(bits), LANES) for bits in (8, 16))
        pairs = builder.extract_value(packed.shape, 1)

        def row(array: Any, number: Any) -> Any:
            return builder.load(
                builder.gep(builder.bitcast(array.data, narrow.as_pointer()), [number]), align=1
            )

        def look_up(values: Any, places: Any) -> Any:
            found = narrow(None)
            for lane in map(ir.IntType(32), range(LANES)):
                value = builder.extract_element(values, builder.extract_element(places, lane))
                found = builder.insert_element(found, value, lane)
            return builder.zext(found, wide)

        total = cgutils.alloca_once_value(builder, wide(None))
        with cgutils.for_range(builder, pairs) as loop:
            both = row(packed, builder.add(builder.mul(run, pairs), loop.index))
            first = builder.add(loop.index, loop.index)
            low = look_up(row(table, first), builder.and_(both, narrow([CELLS - 1] * LANES)))
            high = look_up(
                row(table, builder.add(first, first.type(1))),
                builder.lshr(both, narrow([4] * LANES)),
            )
            builder.store(builder.add(builder.load(total), builder.add(low, high)), total)
        target = builder.bitcast(builder.gep(out.data, [at]), wide.as_pointer())
        builder.store(builder.load(total), target, align=2)
        return context.get_dummy_value()

    return signature, generate


# The decorator drops the first parameter, which a type checker cannot know.
sum_lookups: Any = _sum_lookups
