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


class Lanes(types.Type):
    """WIDTH floats, or the WIDTH booleans that comparing them gives. A scalar is broadcast."""

    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.Number | types.Boolean) else None

    def unify(self, context: Any, other: types.Type) -> "Lanes | None":
        return _common(self, other)


class Rows(types.Type):
    """A pointer, the number of elements from one row of lanes to the next, and the offsets that may be touched."""

    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Rows({dtype})")


_MASK = Lanes(types.boolean)
_DOUBLES = Lanes(types.float64)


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
    empty = ir.Constant(context.get_value_type(target), ir.Undefined)
    scalar = context.cast(builder, value, source, target.dtype)
    first = builder.insert_element(empty, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(cgutils.int32_t, WIDTH), None))


@lower_cast(Lanes, Lanes)
def _convert(context: Any, builder: Any, source: Lanes, target: Lanes, value: Any) -> Any:
    return (builder.fpext if target == _DOUBLES else builder.fptrunc)(value, context.get_value_type(target))


def _call(builder: Any, name: str, result: ir.Type, *values: Any, flags: tuple[str, ...] = FLAGS) -> Any:
    """Call the LLVM intrinsic `name`, which is overloaded on the type of its last argument."""
    suffix = f"v{WIDTH}{values[-1].type.element.intrinsic_name}"
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
    return builder.call(function, values, fastmath=flags)


def _elementwise(function: Any, arity: int, emit: Callable[..., Any], result: Any = None) -> None:
    """Teach numba `function` on lanes. `emit` gets a builder and the operands, converted to one type."""

    def result_type(*kinds: types.Type) -> Any:
        common = _common(*kinds)
        return common and (result or common)

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        common = _common(*call.args)
        return emit(builder, *(context.cast(builder, v, k, common) for v, k in zip(values, call.args, strict=True)))

    typer = (lambda a: result_type(a)) if arity == 1 else (lambda a, b: result_type(a, b))
    type_callable(function)(lambda context: typer)
    for kinds in [(Lanes,)] if arity == 1 else [(Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)]:
        lower_builtin(function, *kinds)(lower)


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
stack = _in_kernels_only("stack")  # stack(n) is n uninitialised float64 rows, n being a constant
prefetch = _in_kernels_only("prefetch")  # prefetch(rows, i) asks the processor for a row that is needed soon
where = _in_kernels_only("where")  # where(mask, a, b)
anywhere = _in_kernels_only("anywhere")  # whether a mask holds in any lane
total = _in_kernels_only("total")  # the sum over lanes
power_of_two = _in_kernels_only("power_of_two")  # 2**n for whole n within the range of exponents
exponent = _in_kernels_only("exponent")  # floor(log2(x)) for normal, positive x


def _define_operators() -> None:
    for name, instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        for function in (getattr(operator, name), getattr(operator, f"i{name}")):
            _elementwise(function, 2, lambda b, x, y, i=instruction: getattr(b, i)(x, y, flags=FLAGS))
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
        _elementwise(getattr(operator, name), 2, lambda b, x, y, s=symbol: b.fcmp_ordered(s, x, y), _MASK)
    for function, symbol in {np.maximum: ">", np.minimum: "<"}.items():
        _elementwise(function, 2, lambda b, x, y, s=symbol: b.select(b.fcmp_ordered(s, x, y), x, y))
    for function, name in {abs: "fabs", math.sqrt: "sqrt", math.floor: "floor"}.items():
        _elementwise(function, 1, lambda b, x, n=name: _call(b, n, x.type, x))
    _elementwise(operator.neg, 1, lambda b, x: b.fneg(x))
    _elementwise(operator.and_, 2, lambda b, x, y: b.and_(x, y))
    _elementwise(anywhere, 1, lambda b, x: _call(b, "vector.reduce.or", x.type.element, x, flags=()), types.boolean)
    _elementwise(total, 1, _emit_total, types.float64)
    _elementwise(power_of_two, 1, _emit_power_of_two)
    _elementwise(exponent, 1, _emit_exponent)


def _emit_total(builder: Any, x: Any) -> Any:
    summed = _call(builder, "vector.reduce.fadd", x.type.element, x.type.element(0), x, flags=("reassoc", "nsz"))
    return builder.fpext(summed, ir.DoubleType())


def _layout(x: Any) -> tuple[Any, Any, Any]:
    """Return the number of mantissa bits, the bits of 2**that, and that power plus the exponent's bias."""
    size, mantissa, bias = (32, 23, 127) if x.type.element == ir.FloatType() else (64, 52, 1023)
    integers = ir.VectorType(ir.IntType(size), WIDTH)
    return (
        integers([mantissa] * WIDTH),
        integers([(bias + mantissa) << mantissa] * WIDTH),
        x.type([2.0**mantissa + bias] * WIDTH),
    )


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
        value = x.type([terms[-1]] * WIDTH)
        for coefficient in terms[-2::-1]:
            value = _call(builder, "fmuladd", x.type, value, x, x.type([coefficient] * WIDTH))
        return value

    # The name holds the terms, so that they enter the fingerprint of each kernel that uses them.
    function = _in_kernels_only(f"polynomial({coefficients}, {enough_for_float32})")
    _elementwise(function, 1, emit)
    return function


_define_operators()


@type_callable(where)
def _type_where(context: Any) -> Any:
    return lambda mask, a, b: (_common(a, b) or _DOUBLES) if mask == _MASK else None


@lower_builtin(where, Lanes, types.Any, types.Any)
def _lower_where(context: Any, builder: Any, call: Any, values: Any) -> Any:
    a, b = (context.cast(builder, values[i], call.args[i], call.return_type) for i in (1, 2))
    return builder.select(values[0], a, b)


@type_callable(broadcast)
def _type_broadcast(context: Any) -> Any:
    return lambda number: Lanes(types.float32) if number == types.float32 else _DOUBLES


@lower_builtin(broadcast, types.Number)
def _lower_broadcast(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return context.cast(builder, values[0], call.args[0], call.return_type)


@type_callable(rows)
def _type_rows(context: Any) -> Any:
    def typer(array: Any, start: Any = None, step: Any = None) -> Rows | None:
        takes_columns = start is not None and step is None
        fits = array.ndim == 2 if takes_columns else array.layout == "C"
        return Rows(array.dtype) if fits else None

    return typer


@lower_builtin(rows, types.Array)
def _lower_consecutive_rows(context: Any, builder: Any, call: Any, values: Any) -> Any:
    array = context.make_array(call.args[0])(context, builder, values[0])
    return cgutils.make_anonymous_struct(builder, [array.data, cgutils.intp_t(WIDTH), cgutils.intp_t(0), array.nitems])


@lower_builtin(rows, types.Array, types.Integer)
def _lower_rows_of_matrix(context: Any, builder: Any, call: Any, values: Any) -> Any:
    matrix = context.make_array(call.args[0])(context, builder, values[0])
    column = context.cast(builder, values[1], call.args[1], types.intp)
    height, width = cgutils.unpack_tuple(builder, matrix.shape, 2)
    row_stride, column_stride = cgutils.unpack_tuple(builder, matrix.strides, 2)
    item_size = cgutils.intp_t(call.args[0].dtype.bitwidth // 8)
    if context.enable_boundscheck:
        _check_lanes_within(context, builder, column, cgutils.intp_t(0), width)
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", column_stride, item_size)):
            context.call_conv.return_user_exc(builder, IndexError, ("the lanes are not adjacent",))
    step = width if call.args[0].layout == "C" else builder.sdiv(row_stride, item_size)
    first = builder.gep(matrix.data, [column])
    return cgutils.make_anonymous_struct(builder, [first, step, cgutils.intp_t(0), builder.mul(height, step)])


@lower_builtin(rows, types.Array, types.Integer, types.Integer)
def _lower_spaced_rows(context: Any, builder: Any, call: Any, values: Any) -> Any:
    start, step = (context.cast(builder, values[i], call.args[i], types.intp) for i in (1, 2))
    array = context.make_array(call.args[0])(context, builder, values[0])
    first = builder.gep(array.data, [start])
    return cgutils.make_anonymous_struct(builder, [first, step, builder.neg(start), builder.sub(array.nitems, start)])


@type_callable(stack)
def _type_stack(context: Any) -> Any:
    return lambda count: Rows(types.float64) if isinstance(count, types.IntegerLiteral) else None


@lower_builtin(stack, types.IntegerLiteral)
def _lower_stack(context: Any, builder: Any, call: Any, values: Any) -> Any:
    size = call.args[0].literal_value * WIDTH
    first = cgutils.alloca_once(builder, ir.DoubleType(), size=size)
    first.align = CACHE_LINE
    return cgutils.make_anonymous_struct(builder, [first, *map(cgutils.intp_t, (WIDTH, 0, size))])


def _check_lanes_within(context: Any, builder: Any, offset: Any, begin: Any, end: Any) -> None:
    too_low = builder.icmp_signed("<", offset, begin)
    too_high = builder.icmp_signed(">", builder.add(offset, cgutils.intp_t(WIDTH)), end)
    with cgutils.if_unlikely(builder, builder.or_(too_low, too_high)):
        context.call_conv.return_user_exc(builder, IndexError, ("a row of lanes is out of bounds",))


def _address(context: Any, builder: Any, call: Any, values: Any) -> Any:
    first, step, begin, end = cgutils.unpack_tuple(builder, values[0], 4)
    offset = builder.mul(context.cast(builder, values[1], call.args[1], types.intp), step)
    if context.enable_boundscheck:
        _check_lanes_within(context, builder, offset, begin, end)
    vector = context.get_value_type(Lanes(call.args[0].dtype))
    return builder.bitcast(builder.gep(first, [offset]), vector.as_pointer())


@type_callable(operator.getitem)
def _type_load(context: Any) -> Any:
    return lambda view, index: Lanes(view.dtype) if isinstance(view, Rows) else None


@lower_builtin(operator.getitem, Rows, types.Integer)
def _lower_load(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, call, values), align=4)


@type_callable(prefetch)
def _type_prefetch(context: Any) -> Any:
    return lambda view, index: types.none if isinstance(view, Rows) else None


@lower_builtin(prefetch, Rows, types.Integer)
def _lower_prefetch(context: Any, builder: Any, call: Any, values: Any) -> Any:
    row = builder.bitcast(_address(context, builder, call, values), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
    for offset in range(0, WIDTH * call.args[0].dtype.bitwidth // 8, CACHE_LINE):
        builder.call(function, [builder.gep(row, [cgutils.intp_t(offset)]), for_reading, keep_close, is_data])
    return context.get_dummy_value()


@type_callable(operator.setitem)
def _type_store(context: Any) -> Any:
    return lambda view, index, value: types.none if isinstance(view, Rows) else None


@lower_builtin(operator.setitem, Rows, types.Integer, types.Any)
def _lower_store(context: Any, builder: Any, call: Any, values: Any) -> Any:
    value = context.cast(builder, values[2], call.args[2], Lanes(call.args[0].dtype))
    builder.store(value, _address(context, builder, call, values), align=4)
    return context.get_dummy_value()
