"""A Numba vector type of 16 float32 lanes.

Sentences are too short for the compiler to auto-vectorize loops over their words. LLVM maps a vector to the available
registers: one with AVX-512, two with AVX2 or four with NEON. No operation checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX_VECTOR = ir.VectorType(ir.IntType(32), LANES)


def _define_intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(definition))


class _Vector(types.Type):
    pass


_vector = _Vector("rolecast_vector")
register_model(_Vector)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _FLOAT_VECTOR))


def _emit_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _FLOAT_VECTOR.as_pointer())


@_define_intrinsic
def load_vector(_: Any, array: Any, start: Any) -> Any:
    """Return ``array.flat[start : start + LANES]`` as a vector."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_emit_pointer(context, builder, signature, arguments), align=4, typ=_FLOAT_VECTOR)

    return (_vector(array, types.intp), emit_code) if array.dtype == types.float32 else None


@_define_intrinsic
def store_vector(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write ``vector`` to ``array.flat[start : start + LANES]``."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _emit_pointer(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, _vector), emit_code) if array.dtype == types.float32 else None


@_define_intrinsic
def broadcast_scalar(_: Any, scalar: Any) -> Any:
    """Return a vector with ``scalar`` in every lane."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.insert_element(_FLOAT_VECTOR(ir.Undefined), arguments[0], cgutils.int32_t(0))
        return builder.shuffle_vector(vector, vector, _INDEX_VECTOR([0] * LANES))

    return _vector(types.float32), emit_code


@_define_intrinsic
def sum_lanes(_: Any, vector: Any) -> Any:
    """Return the sum of the lanes of ``vector``."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for shift in (8, 4, 2, 1):
            rotation = _INDEX_VECTOR([(lane + shift) % LANES for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, rotation))
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float32(_vector), emit_code


def _overload_operator(binary_operator: Callable[[Any, Any], Any], instruction: str) -> None:
    @_define_intrinsic
    def apply_instruction(_: Any, left: Any, right: Any) -> Any:
        def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return _vector(_vector, _vector), emit_code

    # Numba requires the same signature here as in the lambda, so neither has annotations.
    def select_implementation(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: apply_instruction(left, right)) if left == right == _vector else None

    overload(binary_operator)(select_implementation)


_overload_operator(operator.add, "fadd")
_overload_operator(operator.iadd, "fadd")
_overload_operator(operator.mul, "fmul")
