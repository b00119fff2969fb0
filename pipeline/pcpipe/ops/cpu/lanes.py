"""Sixteen-wide SIMD values for numba kernels, with aligned memory and bounding boxes.

The auto-vectoriser gives up on the short loops, float reductions and bit masks that a tree search
is made of. These intrinsics emit LLVM's portable vector instructions instead, which become
AVX-512, AVX2 or NEON as the machine allows. They can be called only from compiled code.
"""

import mmap
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from pcpipe.ops.jit import helper, inlined

WIDTH = 16
CACHE_LINE = 64
HUGE_PAGE = 1 << 21
PROBES = 32  # The runs of rows that `overlap` compares.

_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
# For each byte, the numbers of its set bits. Before AVX-512, LLVM would compress lane by lane.
_SET_BITS = b"".join(
    bytes(bit for bit in range(8) if byte >> bit & 1).ljust(8, b"\0") for byte in range(256)
)
_intrinsic: Callable[[Any], Any] = intrinsic  # Callers leave out the first, typing, argument.


class Lanes(types.Type):
    """The numba type of `WIDTH` float, int32 or boolean values."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


class _VolatileStore(ir.StoreInstr):
    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("store ", "store volatile ", 1)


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
    return not isinstance(vector.type.element, ir.IntType)


def _compare(builder: Any, relation: str, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(a) else builder.icmp_signed)(relation, a, b)


def _call(builder: Any, name: str, result: Any, arguments: list[Any], fastmath: Any = ()) -> Any:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, prototype, name)
    return builder.call(function, arguments, fastmath=fastmath)


def _reduce(builder: Any, extreme: str, vector: Any) -> Any:
    kind = "f" if _is_float(vector) else "s"
    name = f"{kind}{extreme}.v{WIDTH}{vector.type.element.intrinsic_name}"
    fastmath = ("nnan", "nsz") if _is_float(vector) else ()
    return _call(builder, f"llvm.vector.reduce.{name}", vector.type.element, [vector], fastmath)


def _splat(builder: Any, scalar: Any, width: int = WIDTH) -> Any:
    vector = ir.VectorType(scalar.type, width)(ir.Undefined)
    first = builder.insert_element(vector, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(ir.IntType(32), width)(None))


def _unpack(builder: Any, packed: Any) -> Any:
    narrow = builder.trunc(packed, ir.IntType(WIDTH))
    return builder.bitcast(narrow, ir.VectorType(ir.IntType(1), WIDTH))


def _address(context: Any, builder: Any, signature: Any, values: Any, run: Any = None) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = context.cast(builder, values[1], index_type, types.intp)
    run = run or context.get_value_type(Lanes(array_type.dtype))
    start = builder.gep(array.data, [builder.mul(index, index.type(run.count))])
    return builder.bitcast(start, run.as_pointer())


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
        address = _address(context, builder, signature, values)
        # LLVM turns a store of `where(mask, new, old)` into a masked store, which AMD's processors
        # run several times slower. It leaves a volatile one alone; llvmlite cannot mark one itself.
        instruction = builder.store(values[2], address, align=4)
        instruction.__class__ = _VolatileStore

    return types.void(array, index, Lanes(array.dtype)), generate


@_intrinsic
def load_xyz(typing: Any, points: Any, index: Any) -> Any:
    """Read the `index`-th run of `WIDTH` rows of contiguous `points` [N, 3], an axis at a time."""
    axes = types.UniTuple(Lanes(points.dtype), 3)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        run = ir.VectorType(context.get_value_type(points.dtype), 3 * WIDTH)
        rows = builder.load(_address(context, builder, signature, values, run), align=4)
        orders = (_INTEGERS(list(range(axis, 3 * WIDTH, 3))) for axis in range(3))
        columns = [builder.shuffle_vector(rows, rows, order) for order in orders]
        return context.make_tuple(builder, axes, columns)

    return axes(points, index), generate


@_intrinsic
def append_set(typing: Any, array: Any, size: Any, first: Any, packed: Any) -> Any:
    """Append `first + lane`, for each lane set in `packed`, to the `size` values of an int32 array.

    Returns the new size. It may overwrite `WIDTH` values, however few it appends.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        size, first, packed = values[1:]
        half = ir.VectorType(ir.IntType(32), 8)
        entry = ir.VectorType(ir.IntType(8), 8)
        table = builder.bitcast(
            context.insert_const_bytes(builder.module, _SET_BITS), entry.as_pointer()
        )
        for shift in range(0, WIDTH, 8):
            byte = builder.and_(builder.lshr(packed, packed.type(shift)), packed.type(255))
            lanes = builder.zext(builder.load(builder.gep(table, [byte]), align=1), half)
            start = builder.trunc(builder.add(first, first.type(shift)), half.element)
            end = builder.bitcast(builder.gep(data, [size]), half.as_pointer())
            builder.store(builder.add(lanes, _splat(builder, start, 8)), end, align=4)
            size = builder.add(size, builder.ctpop(byte))
        return size

    return types.int64(array, types.int64, types.int64, types.int64), generate


@_intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Announce a write to a flat index of a contiguous array. Past its end, that is harmless."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        for_writing, in_every_cache, of_data = map(cgutils.int32_t, (1, 3, 1))
        arguments = [address, for_writing, in_every_cache, of_data]
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), arguments)

    return types.void(array, types.int64), generate


@_instruction(Lanes)
def splat(builder: Any, scalar: Any) -> Any:
    return _splat(builder, scalar)


@_instruction(lambda lane: Lanes(types.boolean))
def only(builder: Any, lane: Any) -> Any:
    """The mask that selects one lane."""
    return _unpack(builder, builder.shl(lane.type(1), lane))


@_instruction(lambda mask, a, b: a)
def where(builder: Any, mask: Any, a: Any, b: Any) -> Any:
    return builder.select(mask, a, b)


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


@_instruction(lambda mask: Lanes(types.int32))
def ones(builder: Any, mask: Any) -> Any:
    """One in each lane that is set, and zero in the others."""
    return builder.zext(mask, _INTEGERS)


@_instruction(lambda packed: packed)
def first_bit(builder: Any, packed: Any) -> Any:
    """The lowest lane that is set in a non-zero result of `bits`."""
    return builder.cttz(packed, ir.IntType(1)(1))


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b) if _is_float(a) else builder.add(a, b)


def _operator(symbol: Any, result: Callable[..., Any], emit: Callable[..., Any]) -> None:
    apply = _instruction(result)(emit)

    @overload(symbol, strict=False)
    def resolve(a: Any, b: Any) -> Any:
        return (lambda a, b: apply(a, b)) if isinstance(a, Lanes) and a == b else None


_MASK = Lanes(types.boolean)
_operator(operator.add, lambda a, b: a, _add)
_operator(operator.sub, lambda a, b: a, lambda builder, a, b: builder.fsub(a, b))
_operator(operator.mul, lambda a, b: a, lambda builder, a, b: builder.fmul(a, b))
_operator(operator.lt, lambda a, b: _MASK, lambda builder, a, b: _compare(builder, "<", a, b))
_operator(operator.eq, lambda a, b: _MASK, lambda builder, a, b: _compare(builder, "==", a, b))


_MADV_HUGEPAGE = getattr(mmap, "MADV_HUGEPAGE", 0)  # Only Linux has it.
_madvise: Any = types.ExternalFunction("madvise", types.intc(types.intp, types.intp, types.intc))


@helper
def aligned_floats(size: int) -> np.ndarray:
    """An uninitialised float32 array in which no vector straddles two cache lines.

    A large one asks for huge pages, as numpy does and numba does not: faulting small pages in
    takes longer than sorting the points that fill them.
    """
    spare = np.empty(size + CACHE_LINE // 4, np.float32)
    address = np.intp(spare.ctypes.data)
    if _MADV_HUGEPAGE and spare.nbytes >= 2 * HUGE_PAGE:
        skipped = -address % mmap.PAGESIZE
        _madvise(address + skipped, spare.nbytes - skipped, _MADV_HUGEPAGE)
    start = -address % CACHE_LINE // 4
    return spare[start : start + size]


@inlined
def bounds(points: np.ndarray) -> Any:
    """The low and high corners of contiguous `points` [N, 3], and whether each row's sum is finite.

    The corners mean nothing if a coordinate is not finite.
    """
    up, down = splat(points.dtype.type(np.inf)), splat(points.dtype.type(-np.inf))
    box = (up, up, up), (down, down, down), 2**WIDTH - 1
    for block in range(len(points) // WIDTH):
        box = _widened(box, load_xyz(points, block))
    for row in range(len(points) // WIDTH * WIDTH, len(points)):
        box = _widened(box, (splat(points[row, 0]), splat(points[row, 1]), splat(points[row, 2])))
    low, high, finite = box
    return (
        (lowest(low[0]), lowest(low[1]), lowest(low[2])),
        (highest(high[0]), highest(high[1]), highest(high[2])),
        finite == 2**WIDTH - 1,
    )


@inlined
def _widened(box: Any, points: Any) -> Any:
    (low, high, finite), (x, y, z) = box, points
    total = x + y + z
    return (
        (minimum(x, low[0]), minimum(y, low[1]), minimum(z, low[2])),
        (maximum(x, high[0]), maximum(y, high[1]), maximum(z, high[2])),
        finite & bits(total - total == total - total),
    )


@helper
def overlap(points: np.ndarray, run: int) -> float:
    """Estimate how often the boxes of two runs of consecutive rows meet: 1 in a shuffled cloud."""
    boxes, meetings = np.empty((PROBES, 6), np.float32), 0
    for i in range(PROBES):
        start = i * (len(points) - run) // PROBES
        low, high, _ = bounds(points[start : start + run])
        for axis in range(3):
            boxes[i, axis], boxes[i, 3 + axis] = low[axis], high[axis]
        for j in range(i):
            meet = True
            for axis in range(3):
                meet &= (low[axis] <= boxes[j, 3 + axis]) & (boxes[j, axis] <= high[axis])
            meetings += meet
    return meetings / (PROBES * (PROBES - 1) / 2)
