"""The numba types behind `lanes`, and the LLVM instructions that each of their operations becomes."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

WIDTH = 32
CACHE_LINE = 64
# Liberties with floating point that leave infinities and NaN alone.
FLAGS = ("contract", "arcp", "nsz")


class _OfElements(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"{type(self).__name__}({dtype})")


class Lanes(_OfElements):
    """WIDTH floats, or the WIDTH booleans that comparing them gives. A scalar is broadcast."""

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if _common(self, other) else None

    def unify(self, context: Any, other: types.Type) -> "Lanes | None":
        return _common(self, other)


class Rows(_OfElements):
    """A pointer, the number of elements from one row of lanes to the next, and the offsets that may be touched."""


_MASK = Lanes(types.boolean)
_DOUBLES = Lanes(types.float64)
_ZERO, _WIDTH = cgutils.intp_t(0), cgutils.intp_t(WIDTH)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), WIDTH))


@register_model(Rows)
class _RowsModel(models.StructModel):
    def __init__(self, manager: Any, kind: Rows) -> None:
        offsets = [(name, types.intp) for name in ("step", "begin", "end")]
        super().__init__(manager, kind, [("first", types.CPointer(kind.dtype)), *offsets])


def _common(*kinds: types.Type) -> Lanes | None:
    """Return the widest lanes among `kinds`, if all the others are numbers."""
    lanes = [kind for kind in kinds if isinstance(kind, Lanes)]
    if not lanes or not all(isinstance(kind, Lanes | types.Number | types.Boolean) for kind in kinds):
        return None
    return _DOUBLES if _DOUBLES in lanes else lanes[0]


@lower_cast(types.Boolean, Lanes)
@lower_cast(types.Number, Lanes)
def _broadcast(context: Any, builder: Any, source: types.Type, target: Lanes, value: Any) -> Any:
    empty = context.get_value_type(target)(ir.Undefined)
    scalar = context.cast(builder, value, source, target.dtype)
    first = builder.insert_element(empty, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, WIDTH)(None))


@lower_cast(Lanes, Lanes)
def _convert(context: Any, builder: Any, source: Lanes, target: Lanes, value: Any) -> Any:
    return (builder.fpext if target == _DOUBLES else builder.fptrunc)(value, context.get_value_type(target))


def _call(builder: Any, name: str, result: ir.Type, *values: Any, flags: tuple[str, ...] = FLAGS) -> Any:
    """Call the LLVM intrinsic `name`, which is overloaded on the type of its last argument."""
    suffix = f"v{WIDTH}{values[-1].type.element.intrinsic_name}"
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
    return builder.call(function, values, fastmath=flags)


def _define(function: Any, typer: Callable[..., Any], *kinds: Any) -> Callable[..., Any]:
    """Return a decorator that makes a function the compiler of `function` for arguments of these `kinds`.

    `typer` gets the arguments' types, and returns the signature to which numba converts them.
    """
    type_callable(function)(lambda context: typer)
    return lower_builtin(function, *kinds)


def _elementwise(function: Any, arity: int, emit: Callable[..., Any], result: Any = None) -> None:
    """Teach numba `function` on lanes. `emit` gets a builder and the operands, converted to one type."""

    def signature(*kinds: types.Type) -> Any:
        common = _common(*kinds)
        return common and (result or common)(*[common] * arity)

    typer = (lambda a: signature(a)) if arity == 1 else (lambda a, b: signature(a, b))
    _define(function, typer, *[Lanes] * arity)(lambda context, builder, call, values: emit(builder, *values))


def _in_kernels_only(name: str) -> Callable[..., Any]:
    def stub(*arguments: Any) -> Any:
        raise TypeError(f"{name} exists only inside a kernel")

    stub.__name__ = stub.__qualname__ = name
    return stub


# rows(array)[i] is the i-th WIDTH values of a contiguous array.
# rows(matrix, column)[i] is matrix[i, column : column + WIDTH].
# rows(array, start, step)[i] is the WIDTH values from array.flat[start + i * step] on.
rows = _in_kernels_only("rows")
broadcast = _in_kernels_only("broadcast")  # a number in every lane: float32 if it is one, or else float64
# stack(n, dtype=np.float64) is n uninitialised rows on the call stack. Keep n small, and call it outside loops.
stack = _in_kernels_only("stack")
# four_rows(rows, starts) is four rows whose lane i holds the first four values of rows[starts[i]].
four_rows = _in_kernels_only("four_rows")
prefetch = _in_kernels_only("prefetch")  # prefetch(rows, i) asks the processor for a row that is needed soon
where = _in_kernels_only("where")  # where(mask, a, b)
anywhere = _in_kernels_only("anywhere")  # whether a mask holds in any lane
total = _in_kernels_only("total")  # the sum over lanes
power_of_two = _in_kernels_only("power_of_two")  # 2**n for whole n within the range of exponents
exponent = _in_kernels_only("exponent")  # floor(log2(x)) for normal, positive x


def _emit_total(builder: Any, x: Any) -> Any:
    summed = _call(builder, "vector.reduce.fadd", x.type.element, x.type.element(0), x, flags=("reassoc", "nsz"))
    return builder.fpext(summed, ir.DoubleType())


def _layout(x: Any) -> tuple[Any, Any, Any]:
    """Return the number of mantissa bits, the bits of 2**that, and that power plus the exponent's bias."""
    size, mantissa, bias = (32, 23, 127) if x.type.element == ir.FloatType() else (64, 52, 1023)
    integers = ir.VectorType(ir.IntType(size), WIDTH)
    return integers(mantissa), integers((bias + mantissa) << mantissa), x.type(2.0**mantissa + bias)


def _emit_power_of_two(builder: Any, n: Any) -> Any:
    shift, _, offset = _layout(n)  # adding the offset leaves the biased exponent in the lowest bits
    return builder.bitcast(builder.shl(builder.bitcast(builder.fadd(n, offset), shift.type), shift), n.type)


def _emit_exponent(builder: Any, x: Any) -> Any:
    shift, power, offset = _layout(x)
    biased = builder.lshr(builder.bitcast(x, shift.type), shift)
    return builder.fsub(builder.bitcast(builder.or_(biased, power), x.type), offset)


def polynomial(coefficients: list[float], enough_for_float32: int) -> Callable[..., Any]:
    """Return a function of lanes that sums a power series, with as many terms as their precision needs."""

    def emit(builder: Any, x: Any) -> Any:
        terms = coefficients[: enough_for_float32 if x.type.element == ir.FloatType() else None]
        value = x.type(terms[-1])
        for coefficient in terms[-2::-1]:
            value = _call(builder, "fmuladd", x.type, value, x, x.type(coefficient))
        return value

    # The name holds the terms, so that they enter the fingerprint of each kernel that uses them.
    function = _in_kernels_only(f"polynomial({coefficients}, {enough_for_float32})")
    _elementwise(function, 1, emit)
    return function


for name, instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for prefix in ("", "i"):
        _elementwise(
            getattr(operator, prefix + name), 2, lambda b, x, y, i=instruction: getattr(b, i)(x, y, flags=FLAGS)
        )
for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _elementwise(getattr(operator, name), 2, lambda b, x, y, s=symbol: b.fcmp_ordered(s, x, y), _MASK)
for extreme, symbol in {np.maximum: ">", np.minimum: "<"}.items():
    _elementwise(extreme, 2, lambda b, x, y, s=symbol: b.select(b.fcmp_ordered(s, x, y), x, y))
for function, name in {abs: "fabs", math.sqrt: "sqrt", math.floor: "floor"}.items():
    _elementwise(function, 1, lambda b, x, n=name: _call(b, n, x.type, x))
_elementwise(operator.neg, 1, ir.IRBuilder.fneg)
_elementwise(operator.and_, 2, ir.IRBuilder.and_)
_elementwise(anywhere, 1, lambda b, x: _call(b, "vector.reduce.or", x.type.element, x, flags=()), types.boolean)
_elementwise(total, 1, _emit_total, types.float64)
_elementwise(power_of_two, 1, _emit_power_of_two)
_elementwise(exponent, 1, _emit_exponent)


def _type_where(mask: Any, a: Any, b: Any) -> Any:
    kind = _common(a, b) or _DOUBLES
    return kind(mask, kind, kind) if mask == _MASK else None


@_define(where, _type_where, Lanes, Lanes, Lanes)
def _lower_where(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.select(*values)


@_define(broadcast, lambda number: Lanes(number) if number == types.float32 else _DOUBLES, types.Number)
def _lower_broadcast(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return context.cast(builder, *values, *call.args, call.return_type)


def _type_rows(array: Any, start: Any = None, step: Any = None) -> Any:
    offsets = [types.intp for offset in (start, step) if offset]
    fits = array.ndim == 2 if len(offsets) == 1 else array.layout == "C"
    return Rows(array.dtype)(array, *offsets) if fits else None


@_define(rows, _type_rows, types.Array, types.VarArg(types.intp))
def _lower_rows(context: Any, builder: Any, call: Any, values: Any) -> Any:
    kind = call.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    if len(values) == 2:
        start, begin = values[1], _ZERO
        height, width = cgutils.unpack_tuple(builder, array.shape)
        row_stride, column_stride = cgutils.unpack_tuple(builder, array.strides)
        item_size = cgutils.intp_t(kind.dtype.bitwidth // 8)
        _check_within(context, builder, start, _ZERO, width)
        _check(context, builder, builder.icmp_signed("==", column_stride, item_size), "the lanes are not adjacent")
        step = width if kind.layout == "C" else builder.sdiv(row_stride, item_size)
        end = builder.mul(height, step)
    else:
        start, step = values[1:] or (_ZERO, _WIDTH)
        begin, end = builder.neg(start), builder.sub(array.nitems, start)
    return cgutils.make_anonymous_struct(builder, [builder.gep(array.data, [start]), step, begin, end])


@_define(stack, lambda count, dtype=None: Rows(dtype.dtype if dtype else types.float64), types.VarArg(types.Any))
def _lower_stack(context: Any, builder: Any, call: Any, values: Any) -> Any:
    size = builder.mul(values[0], _WIDTH)
    first = builder.alloca(context.get_value_type(call.return_type.dtype), size)
    first.align = CACHE_LINE
    return cgutils.make_anonymous_struct(builder, [first, _WIDTH, _ZERO, size])


def _check(context: Any, builder: Any, is_right: Any, complaint: str) -> None:
    if context.enable_boundscheck:
        with cgutils.if_unlikely(builder, builder.not_(is_right)):
            context.call_conv.return_user_exc(builder, IndexError, (complaint,))


def _check_within(context: Any, builder: Any, offset: Any, begin: Any, end: Any, count: int = WIDTH) -> None:
    starts_inside = builder.icmp_signed(">=", offset, begin)
    ends_inside = builder.icmp_signed("<=", builder.add(offset, cgutils.intp_t(count)), end)
    _check(context, builder, builder.and_(starts_inside, ends_inside), "a row of lanes is out of bounds")


def _address(context: Any, builder: Any, view: Any, index: Any, count: int = WIDTH) -> Any:
    """Return a pointer to the first `count` lanes of a row."""
    first, step, begin, end = cgutils.unpack_tuple(builder, view)
    offset = builder.mul(index, step)
    _check_within(context, builder, offset, begin, end, count)
    return builder.bitcast(builder.gep(first, [offset]), ir.VectorType(first.type.pointee, count).as_pointer())


def _type_load(view: Any, index: Any) -> Any:
    return Lanes(view.dtype)(view, types.intp) if isinstance(view, Rows) else None


@_define(operator.getitem, _type_load, Rows, types.intp)
def _lower_load(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, *values), align=4)


def _type_store(view: Any, index: Any, value: Any) -> Any:
    return types.none(view, types.intp, Lanes(view.dtype)) if isinstance(view, Rows) else None


@_define(operator.setitem, _type_store, Rows, types.intp, Lanes)
def _lower_store(context: Any, builder: Any, call: Any, values: Any) -> Any:
    view, index, value = values
    builder.store(value, _address(context, builder, view, index), align=4)
    return context.get_dummy_value()


@_define(prefetch, lambda view, index: types.none(view, types.intp), Rows, types.intp)
def _lower_prefetch(context: Any, builder: Any, call: Any, values: Any) -> Any:
    row = builder.bitcast(_address(context, builder, *values), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
    for offset in range(0, WIDTH * call.args[0].dtype.bitwidth // 8, CACHE_LINE):
        builder.call(function, [cgutils.gep(builder, row, offset), for_reading, keep_close, is_data])
    return context.get_dummy_value()


@_define(four_rows, lambda view, starts: types.UniTuple(Lanes(view.dtype), 4), Rows, types.Array)
def _lower_four_rows(context: Any, builder: Any, call: Any, values: Any) -> Any:
    """Load four adjacent values for each lane, and transpose them four lanes at a time, as every vector unit can."""
    starts = context.make_array(call.args[1])(context, builder, values[1]).data

    def shuffle(first: Any, second: Any, picks: list[int]) -> Any:
        return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, len(picks))(picks))

    def loaded(lanes: range) -> Any:
        if half := len(lanes) // 2:
            return shuffle(loaded(lanes[:half]), loaded(lanes[half:]), [*range(8 * half)])
        start = builder.load(cgutils.gep(builder, starts, *lanes))
        return builder.load(_address(context, builder, values[0], start, 4), align=4)

    vectors = [loaded(range(first, WIDTH, 4)) for first in range(4)]
    interleaved = np.add.outer(range(0, WIDTH, 4), [0, WIDTH, 1, WIDTH + 1]).ravel()
    for _ in range(2):
        vectors = [
            shuffle(vectors[i], vectors[i + 2], (interleaved + half).tolist()) for i in (0, 1) for half in (0, 2)
        ]
    return context.make_tuple(builder, call.return_type, vectors)
