"""The two vector operations that fast convolution is made of, as Numba intrinsics.

Left to itself, the compiler will not keep a block of sums in vector registers, which costs most of the
speed. Both work on flat float32 arrays, from an offset and with strides in elements, and check no bounds.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

# The features that Numba compiles for. They are part of the key of its cache, so these constants are too.
_WIDE = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]
LANES = 16 if _WIDE else 8  # floats in a register
ROWS, COLUMNS = 8 if _WIDE else 4, 16  # eight registers of sums keep two multipliers busy


class _Vectors:
    """Emits operations on vectors of `width` floats."""

    def __init__(self, context: Any, builder: Any, width: int) -> None:
        self.context, self.builder, self.kind = context, builder, ir.VectorType(ir.FloatType(), width)

    def pointer(self, array_type: Any, array: Any, offset: Any) -> Any:
        data = self.context.make_array(array_type)(self.context, self.builder, array).data
        return self.builder.gep(data, [offset])

    def stepped(self, pointer: Any, stride: Any, steps: Any) -> Any:
        steps = stride.type(steps) if isinstance(steps, int) else steps
        return self.builder.gep(pointer, [self.builder.mul(stride, steps)])

    def load(self, pointer: Any) -> Any:
        return self.builder.load(self.builder.bitcast(pointer, self.kind.as_pointer()), align=4)

    def store(self, value: Any, pointer: Any) -> None:
        self.builder.store(value, self.builder.bitcast(pointer, self.kind.as_pointer()), align=4)

    def constant(self, value: float) -> Any:
        return self.kind([float(value)] * self.kind.count)

    def spread(self, pointer: Any) -> Any:
        """One float, in every lane."""
        one = self.builder.insert_element(self.kind(None), self.builder.load(pointer), ir.IntType(32)(0))
        return self.builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), self.kind.count)(None))

    def add_product(self, total: Any, a: Any, b: Any) -> Any:
        return self.builder.fadd(total, self.builder.fmul(a, b, flags=["contract"]), flags=["contract"])

    def combine(self, factors: np.ndarray, values: list[Any]) -> Any:
        """The sum of factor × value. Zeros cost nothing, and the compiler drops a product with one."""
        terms = sorted((i for i, factor in enumerate(factors) if factor), key=lambda i: factors[i] != 1)
        total = self.builder.fmul(self.constant(factors[terms[0]]), values[terms[0]])
        for i in terms[1:]:
            total = self.add_product(total, self.constant(factors[i]), values[i])
        return total


def sandwich(matrix: np.ndarray) -> Any:
    """An intrinsic that writes M X Mᵀ, for a constant M and a square X whose entries are LANES floats."""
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
            vectors = _Vectors(context, builder, LANES)

            def entry(first: int, row: int, col: int) -> Any:
                array, offset, row_stride, col_stride = arguments[first : first + 4]
                corner = vectors.pointer(signature.args[first], array, offset)
                return vectors.stepped(vectors.stepped(corner, row_stride, row), col_stride, col)

            half = []
            for row in range(inputs):
                values = [vectors.load(entry(4, row, col)) for col in range(inputs)]
                half.append([vectors.combine(factors, values) for factors in matrix])
            for col in range(outputs):
                for row, factors in enumerate(matrix):
                    vectors.store(vectors.combine(factors, [each[col] for each in half]), entry(0, row, col))
            return context.get_dummy_value()

        return types.void(out, *[types.intp] * 3, x, *[types.intp] * 3), generate

    return apply


@intrinsic(prefer_literal=True)
def multiply(typing: Any, out: Any, a: Any, b: Any, depth: Any, add: Any) -> Any:
    """Write A B to a block of ROWS × COLUMNS, or `add` it. A has `depth` columns.

    `out` and `b` are (array, offset, row stride), and `a` is (array, offset, row stride, column stride),
    in 64-bit integers.
    """
    if not isinstance(add, types.BooleanLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = _Vectors(context, builder, COLUMNS)

        def matrix(index: int) -> list[Any]:
            array, offset, *strides = cgutils.unpack_tuple(builder, arguments[index])
            return [vectors.pointer(signature.args[index][0], array, offset), *strides]

        (target, target_down), (left, left_down, left_across), (right, right_down) = map(matrix, range(3))
        targets = [vectors.stepped(target, target_down, row) for row in range(ROWS)]
        lefts = [vectors.stepped(left, left_down, row) for row in range(ROWS)]
        sums = [
            cgutils.alloca_once_value(
                builder, vectors.load(each) if add.literal_value else vectors.constant(0)
            )
            for each in targets
        ]
        with cgutils.for_range(builder, arguments[3]) as loop:
            row = vectors.load(vectors.stepped(right, right_down, loop.index))
            for total, start in zip(sums, lefts, strict=True):
                factor = vectors.spread(vectors.stepped(start, left_across, loop.index))
                builder.store(vectors.add_product(builder.load(total), factor, row), total)
        for total, each in zip(sums, targets, strict=True):
            vectors.store(builder.load(total), each)
        return context.get_dummy_value()

    return types.void(out, a, b, types.intp, add), generate
