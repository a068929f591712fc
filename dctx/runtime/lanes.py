"""Sixteen float32 values as one Numba value, for loops that must stay in vector registers.

LLVM lowers these to whatever the processor has: one AVX-512 register, two of AVX2, four of NEON.
They work only inside compiled code, on matrices of 32-bit cells, and check no bounds. A lane may also
hold a pair of bfloat16 values, which are the upper halves of two float32.
"""

from functools import cache
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, register_model

from dctx.runtime.arrays import LANES

intrinsic: Any = extending.intrinsic  # callers leave out the first argument, which type checkers cannot see
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)
_BITS = ir.VectorType(_INDEX, LANES)


class Lanes(types.Type):
    """The type of such a value, which kernels can pass to each other."""

    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = Lanes()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    matrix_type = signature.args[0]
    matrix = context.make_array(matrix_type)(context, builder, arguments[0])
    element = cgutils.get_item_pointer(context, builder, matrix_type, matrix, arguments[1:3])
    return builder.bitcast(element, _VECTOR.as_pointer())


def _in_every_lane(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, _BITS(None))


def _multiplied_and_added(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    return builder.fadd(builder.fmul(left, right, flags=["contract"]), addend, flags=["contract"])


def _reduced(builder: Any, operation: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(ir.FloatType(), [each.type for each in arguments])
    name = f"llvm.vector.reduce.{operation}.v{LANES}f32"
    reduce = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(reduce, arguments, fastmath=["reassoc"])


def _half(builder: Any, pairs: Any, which: int) -> Any:
    """Widen the first (0) or the second (1) of each pair to float32."""
    bits = builder.bitcast(pairs, _BITS)
    upper = builder.and_(bits, _BITS(-(2**16))) if which else builder.shl(bits, _BITS(16))
    return builder.bitcast(upper, _VECTOR)


@cache
def has_feature(name: str) -> bool:
    """Say whether the processor that Numba compiles for has a feature, by LLVM's name, such as `avx2`."""
    *_, features = cpu_target.target_context.codegen().magic_tuple()
    return f"+{name}" in features.split(",")


def has_bfloat16() -> bool:
    """Say whether `multiply_add_pairs` is one instruction."""
    return has_feature("avx512bf16")


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return _lanes(matrix, types.intp, types.intp), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    """`matrix[row, column : column + LANES] = values`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.none(matrix, types.intp, types.intp, _lanes), generate


@intrinsic
def broadcast(_: Any, value: Any) -> Any:
    """Put one value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _in_every_lane(builder, arguments[0])

    return _lanes(types.float32), generate


@intrinsic
def repeated(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Put the bits of `matrix[row, column]` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalar = ir.FloatType()
        cell = builder.bitcast(_address(context, builder, signature, arguments), scalar.as_pointer())
        return _in_every_lane(builder, builder.load(cell, typ=scalar))

    return _lanes(matrix, types.intp, types.intp), generate


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any) -> Any:
    """Start to bring `matrix[row]` from memory into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, keep_near, as_data = _INDEX(0), _INDEX(3), _INDEX(1)
        width = builder.extract_value(context.make_array(matrix)(context, builder, arguments[0]).shape, 1)
        with cgutils.for_range_slice(builder, width.type(0), width, width.type(LANES)) as (column, _):
            line = _address(context, builder, signature, [*arguments, column])
            builder.call(fetch, [builder.bitcast(line, cgutils.voidptr_t), to_read, keep_near, as_data])

    return types.none(matrix, types.intp), generate


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, in one instruction where there is one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _multiplied_and_added(builder, *arguments)

    return _lanes(_lanes, _lanes, _lanes), generate


@intrinsic
def paired(_: Any, firsts: Any, seconds: Any) -> Any:
    """Round two values to bfloat16 in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, second = (builder.add(builder.bitcast(each, _BITS), _BITS(2**15)) for each in arguments)
        both = builder.or_(builder.lshr(first, _BITS(16)), builder.and_(second, _BITS(-(2**16))))
        return builder.bitcast(both, _VECTOR)

    return _lanes(_lanes, _lanes), generate


@intrinsic
def multiply_add_pairs(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """Add the dot product of two pairs to a float32, in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        *factors, sums = arguments
        if has_bfloat16():
            # LLVM upgrades this signature to that of its own version.
            kind, name = ir.FunctionType(_VECTOR, [_VECTOR, _BITS, _BITS]), "llvm.x86.avx512bf16.dpbf16ps.512"
            instruction = cgutils.get_or_insert_function(builder.module, kind, name)
            return builder.call(instruction, [sums, *(builder.bitcast(each, _BITS) for each in factors)])
        for which in 0, 1:
            one, other = (_half(builder, each, which) for each in factors)
            sums = _multiplied_and_added(builder, one, other, sums)
        return sums

    return _lanes(_lanes, _lanes, _lanes), generate


@intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    """The larger of two values, in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(_lanes, _lanes), generate


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _reduced(builder, "fadd", ir.FloatType()(-0.0), arguments[0])

    return types.float32(_lanes), generate


@intrinsic
def highest(_: Any, values: Any) -> Any:
    """The highest value among the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _reduced(builder, "fmax", arguments[0])

    return types.float32(_lanes), generate
