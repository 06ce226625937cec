"""The two vector operations that fast convolution is made of, as Numba intrinsics.

Left to itself, the compiler will not keep a block of sums in vector registers, which costs most of the
speed. Both work on flat arrays, from an offset and with strides in elements, and check no bounds. The arrays
are float32 or, where `HAS_INT16`, int16 with int32 for sums of products. Integers wrap round.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

# The features that Numba compiles for. They are part of the key of its cache, so these constants are too.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_WIDE = "+avx512bw" in _FEATURES
HAS_INT16 = "+avx2" in _FEATURES
LANES = 16 if _WIDE else 8  # floats in a register
ROWS, COLUMNS = 8 if _WIDE else 4, 16  # eight registers of sums keep two multipliers busy


class _Vectors:
    """Emits operations on vectors of `width` numbers."""

    def __init__(self, context: Any, builder: Any, dtype: Any, width: int) -> None:
        self.context, self.builder = context, builder
        self.kind, self.is_float = ir.VectorType(context.get_value_type(dtype), width), dtype == types.float32

    def pointer(self, array_type: Any, array: Any, offset: Any) -> Any:
        data = self.context.make_array(array_type)(self.context, self.builder, array).data
        return self.builder.gep(data, [offset])

    def stepped(self, pointer: Any, stride: Any, steps: Any) -> Any:
        steps = stride.type(steps) if isinstance(steps, int) else steps
        return self.builder.gep(pointer, [self.builder.mul(stride, steps)])

    def load(self, pointer: Any) -> Any:
        return self.builder.load(self.builder.bitcast(pointer, self.kind.as_pointer()), align=1)

    def store(self, value: Any, pointer: Any) -> None:
        self.builder.store(value, self.builder.bitcast(pointer, self.kind.as_pointer()), align=1)

    def constant(self, value: int) -> Any:
        return self.kind([float(value) if self.is_float else int(value)] * self.kind.count)

    def spread(self, pointer: Any) -> Any:
        """One lane's worth of memory, in every lane."""
        lane = self.builder.load(self.builder.bitcast(pointer, self.kind.element.as_pointer()), align=1)
        one = self.builder.insert_element(self.kind(None), lane, ir.IntType(32)(0))
        return self.builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), self.kind.count)(None))

    def times(self, a: Any, b: Any) -> Any:
        return self.builder.fmul(a, b, flags=["contract"]) if self.is_float else self.builder.mul(a, b)

    def plus(self, a: Any, b: Any) -> Any:
        return self.builder.fadd(a, b, flags=["contract"]) if self.is_float else self.builder.add(a, b)

    def times_in_pairs(self, a: Any, b: Any) -> Any:
        """Each int32 lane holds two int16. Multiplies those, and adds the lane's two products."""
        halves = ir.VectorType(ir.IntType(16), 2 * LANES)
        name = "llvm.x86.avx512.pmaddw.d.512" if _WIDE else "llvm.x86.avx2.pmadd.wd"
        signature = ir.FunctionType(self.kind, [halves, halves])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, [self.builder.bitcast(each, halves) for each in (a, b)])

    def combine(self, factors: np.ndarray, values: list[Any]) -> Any:
        """The sum of factor × value. Zeros cost nothing, and the compiler drops a product with one."""
        terms = sorted((i for i, factor in enumerate(factors) if factor), key=lambda i: factors[i] != 1)
        return reduce(self.plus, (self.times(self.constant(factors[i]), values[i]) for i in terms))


def sandwich(matrix: np.ndarray) -> Any:
    """An intrinsic that writes M X Mᵀ, for a constant M and a square X whose entries are COLUMNS numbers."""
    outputs, inputs = matrix.shape

    @intrinsic
    def apply(
        typing: Any,
        out: Any,
        out_at: Any,
        out_down: Any,
        out_across: Any,
        x: Any,
        at: Any,
        down: Any,
        across: Any,
    ) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            width = min(COLUMNS, LANES * 32 // x.dtype.bitwidth)
            vectors = _Vectors(context, builder, x.dtype, width)

            def entry(first: int, lane: int, row: int, col: int) -> Any:
                array, offset, row_stride, col_stride = arguments[first : first + 4]
                corner = vectors.pointer(signature.args[first], array, builder.add(offset, offset.type(lane)))
                return vectors.stepped(vectors.stepped(corner, row_stride, row), col_stride, col)

            for lane in range(0, COLUMNS, width):
                half = []
                for row in range(inputs):
                    values = [vectors.load(entry(4, lane, row, col)) for col in range(inputs)]
                    half.append([vectors.combine(factors, values) for factors in matrix])
                for col in range(outputs):
                    for row, factors in enumerate(matrix):
                        total = vectors.combine(factors, [each[col] for each in half])
                        vectors.store(total, entry(0, lane, row, col))
            return context.get_dummy_value()

        return types.void(out, *[types.intp] * 3, x, *[types.intp] * 3), generate

    return apply


@intrinsic(prefer_literal=True)
def multiply(typing: Any, out: Any, a: Any, b: Any, depth: Any, add: Any) -> Any:
    """Write A B to a block of ROWS × COLUMNS, or `add` it. A has `depth` columns.

    `out` and `b` are (array, offset, row stride), and `a` is (array, offset, row stride, column stride),
    in 64-bit integers. In int16, A's column stride is 1, and each two rows of B are interleaved.
    """
    if not isinstance(add, types.BooleanLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = _Vectors(context, builder, out[0].dtype, LANES)
        times, together = (vectors.times, 1) if vectors.is_float else (vectors.times_in_pairs, 2)
        lanes, index = range(0, COLUMNS, LANES), arguments[3].type

        def matrix(index: int) -> list[Any]:
            array, offset, *strides = cgutils.unpack_tuple(builder, arguments[index])
            return [vectors.pointer(signature.args[index][0], array, offset), *strides]

        (target, target_down), (left, left_down, left_across), (right, right_down) = map(matrix, range(3))
        targets = {
            (row, lane): builder.gep(vectors.stepped(target, target_down, row), [index(lane)])
            for row in range(ROWS)
            for lane in lanes
        }
        lefts = [vectors.stepped(left, left_down, row) for row in range(ROWS)]
        sums = {
            place: cgutils.alloca_once_value(
                builder, vectors.load(each) if add.literal_value else vectors.constant(0)
            )
            for place, each in targets.items()
        }
        with cgutils.for_range_slice(builder, index(0), arguments[3], index(together)) as (step, _):
            line = vectors.stepped(right, right_down, step)
            parts = [vectors.load(builder.gep(line, [index(together * lane)])) for lane in lanes]
            for row, start in enumerate(lefts):
                factor = vectors.spread(vectors.stepped(start, left_across, step))
                for lane, part in zip(lanes, parts, strict=True):
                    total = sums[row, lane]
                    builder.store(vectors.plus(builder.load(total), times(factor, part)), total)
        for place, each in targets.items():
            vectors.store(builder.load(sums[place]), each)
        return context.get_dummy_value()

    return types.void(out, a, b, types.intp, add), generate
