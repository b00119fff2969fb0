"""Sixteen-wide SIMD values for numba kernels.

The auto-vectoriser gives up on the short loops, float reductions and bit masks that a tree search
is made of. These intrinsics emit LLVM's portable vector instructions instead, which become
AVX-512, AVX2 or NEON as the machine allows. They can be called only from compiled code.

Numba's cache does not notice edits to this file: delete `__pycache__` after one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16

_intrinsic: Callable[[Any], Any] = intrinsic  # Callers leave out the first, typing, argument.


class Lanes(types.Type):
    """The numba type of `WIDTH` float32, int32 or boolean values."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _instruction(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of `emit(builder, *values)`; `result` maps argument types to its type."""

    def define(emit: Callable[..., Any]) -> Any:
        def signature(*argument_types: Any) -> Any:
            def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
                return emit(builder, *values)

            return result(*argument_types)(*argument_types), generate

        by_arity = (
            lambda typing, a: signature(a),
            lambda typing, a, b: signature(a, b),
            lambda typing, a, b, c: signature(a, b, c),
        )
        return _intrinsic(by_arity[emit.__code__.co_argcount - 2])

    return define


def _is_float(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.FloatType)


def _compare(builder: Any, relation: str, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(a) else builder.icmp_signed)(relation, a, b)


def _reduce(builder: Any, extreme: str, vector: Any) -> Any:
    name = f"f{extreme}.v{WIDTH}f32" if _is_float(vector) else f"s{extreme}.v{WIDTH}i32"
    prototype = ir.FunctionType(vector.type.element, [vector.type])
    reduce = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.vector.reduce.{name}")
    return builder.call(reduce, [vector], fastmath=("nnan", "nsz") if _is_float(vector) else ())


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = context.cast(builder, values[1], index_type, types.intp)
    vector = context.get_value_type(Lanes(array_type.dtype))
    return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [index])


@_intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Read the `index`-th run of `WIDTH` values of a contiguous array. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return Lanes(array.dtype)(array, index), generate


@_intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Overwrite the run that `load` reads."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, index, Lanes(array.dtype)), generate


@_instruction(Lanes)
def splat(builder: Any, scalar: Any) -> Any:
    vector = ir.VectorType(scalar.type, WIDTH)(ir.Undefined)
    first = builder.insert_element(vector, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(ir.IntType(32), WIDTH)(None))


@_instruction(lambda lane: Lanes(types.boolean))
def only(builder: Any, lane: Any) -> Any:
    """The mask that selects one lane."""
    packed = builder.trunc(builder.shl(lane.type(1), lane), ir.IntType(WIDTH))
    return builder.bitcast(packed, ir.VectorType(ir.IntType(1), WIDTH))


@_instruction(lambda mask, a, b: a)
def where(builder: Any, mask: Any, a: Any, b: Any) -> Any:
    return builder.select(mask, a, b)


@_instruction(lambda before, lanes: lanes)
def shift_up(builder: Any, before: Any, lanes: Any) -> Any:
    """Move every value up one lane; lane 0 takes the last value of `before`."""
    order = ir.VectorType(ir.IntType(32), WIDTH)(list(range(WIDTH - 1, 2 * WIDTH - 1)))
    return builder.shuffle_vector(before, lanes, order)


@_instruction(lambda a, b: a)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, "<", a, b), a, b)


@_instruction(lambda a, b: a)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, ">", a, b), a, b)


@_instruction(lambda lanes: lanes.dtype)
def lowest(builder: Any, lanes: Any) -> Any:
    return _reduce(builder, "min", lanes)


@_instruction(lambda lanes: lanes.dtype)
def highest(builder: Any, lanes: Any) -> Any:
    return _reduce(builder, "max", lanes)


@_instruction(lambda mask: types.int64)
def bits(builder: Any, mask: Any) -> Any:
    """Pack a comparison's result into an integer, lane 0 lowest."""
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64))


@_instruction(lambda packed: packed)
def first_bit(builder: Any, packed: Any) -> Any:
    """The lowest lane that is set in a non-zero result of `bits`."""
    return builder.cttz(packed, ir.IntType(1)(1))


def _operator(symbol: Any, result: Callable[..., Any], emit: Callable[..., Any]) -> None:
    apply = _instruction(result)(emit)

    @overload(symbol, strict=False)
    def resolve(a: Any, b: Any) -> Any:
        return (lambda a, b: apply(a, b)) if isinstance(a, Lanes) and a == b else None


_MASK = Lanes(types.boolean)
_operator(operator.add, lambda a, b: a, lambda builder, a, b: builder.fadd(a, b))
_operator(operator.sub, lambda a, b: a, lambda builder, a, b: builder.fsub(a, b))
_operator(operator.mul, lambda a, b: a, lambda builder, a, b: builder.fmul(a, b))
_operator(operator.lt, lambda a, b: _MASK, lambda builder, a, b: _compare(builder, "<", a, b))
_operator(operator.eq, lambda a, b: _MASK, lambda builder, a, b: _compare(builder, "==", a, b))
