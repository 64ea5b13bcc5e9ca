"""Explicit float vectors for kernels, since LLVM's own vectoriser stops at 256 bits and at sums.

A vector fills one register of this processor, and LLVM picks the instructions, so kernels run on
any processor. `+ - * /`, `<`, `>` and `==` work lane by lane. Nothing checks bounds:
pad arrays to a multiple of `lanes(array)`. Positions count elements of a C-ordered array, flat.
"""

# mypy: disable-error-code="untyped-decorator"

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from clustervet.types import Array


def _register_bytes() -> int:
    # Numba keys its cache by the same features, so cached kernels always agree with this width.
    features = config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    enabled = features.split(",")
    return 64 if "+avx512f" in enabled else 32 if "+avx" in enabled else 16


REGISTER_BYTES = _register_bytes()


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros that start on a cache line: a vector that straddles two lines loads at half speed."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    return np.ndarray(shape, dtype, raw, start)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int | None = None) -> None:
        self.dtype = dtype
        self.count = count or REGISTER_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Vector({dtype}, {self.count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def _operation(define: Callable[..., Any]) -> Any:
    """An intrinsic from `define(*types) -> (result type, emit(context, builder, *values))`."""

    def typed(*arguments: Any) -> Any:
        result, emit = define(*arguments)
        return result(*arguments), lambda context, builder, _, values: emit(
            context, builder, *values
        )

    # Numba reads the number of arguments from the signature.
    with_arity = {
        1: lambda _, a: typed(a),
        2: lambda _, a, b: typed(a, b),
        3: lambda _, a, b, c: typed(a, b, c),
    }[define.__code__.co_argcount]
    with_arity.__name__, with_arity.__module__ = define.__name__, define.__module__
    return intrinsic(with_arity)


def _llvm(builder: Any, name: str, *values: Any, result: Any = None, flags: Any = ()) -> Any:
    vector = values[-1].type
    element = {"float": "f32", "double": "f64"}.get(str(vector.element), str(vector.element))
    signature = ir.FunctionType(result or vector, [value.type for value in values])
    function = cgutils.get_or_insert_function(
        builder.module, signature, f"llvm.{name}.v{vector.count}{element}"
    )
    return builder.call(function, values, fastmath=flags)


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, kind: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at], inbounds=True), kind.as_pointer())


def _repeat(builder: Any, value: Any, count: int) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, count), ir.Undefined)
    first = builder.insert_element(blank, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), count)(None))


def _accessors(registers: int) -> tuple[Any, Any, Any, Any]:
    """The operations that make vectors, for vectors of this many registers."""

    def vector_of(array: Any) -> Vector:
        return Vector(array.dtype, registers * Vector(array.dtype).count)

    @_operation
    def lanes(array: Any) -> Any:
        """How many of the array's elements fill a vector."""
        count = vector_of(array).count
        return types.intp, lambda context, _b, _a: context.get_constant(types.intp, count)

    @_operation
    def load(array: Any, at: Any) -> Any:
        def emit(context: Any, builder: Any, values: Any, position: Any) -> Any:
            kind = context.get_value_type(vector_of(array))
            address = _address(context, builder, array, values, position, kind)
            return builder.load(address, align=1, typ=kind)

        return vector_of(array), emit

    @_operation
    def broadcast(array: Any, at: Any) -> Any:
        """One element of the array in every lane."""

        def emit(context: Any, builder: Any, values: Any, position: Any) -> Any:
            kind = context.get_value_type(array.dtype)
            address = _address(context, builder, array, values, position, kind)
            return _repeat(builder, builder.load(address, typ=kind), vector_of(array).count)

        return vector_of(array), emit

    @_operation
    def splat(array: Any, number: Any) -> Any:
        """`number`, cast to the array's type, in every lane."""
        vector = vector_of(array)
        return vector, lambda context, builder, _, value: _repeat(
            builder, context.cast(builder, value, number, array.dtype), vector.count
        )

    return lanes, load, broadcast, splat


lanes, load, broadcast, splat = _accessors(1)
# Six wide vectors and one operand fit in the registers: AVX-512 has 32, the others 16 or more.
WIDE_BYTES = REGISTER_BYTES * (4 if REGISTER_BYTES == 64 else 2)
wide_lanes, wide_load, wide_broadcast, wide_splat = _accessors(WIDE_BYTES // REGISTER_BYTES)


@_operation
def store(array: Any, at: Any, vector: Any) -> Any:
    if array.dtype != vector.dtype:
        raise TypeError(f"cannot store {vector} in {array}")

    def emit(context: Any, builder: Any, values: Any, position: Any, value: Any) -> Any:
        address = _address(context, builder, array, values, position, value.type)
        builder.store(value, address, align=1)
        return context.get_dummy_value()

    return types.none, emit


@_operation
def add_to(array: Any, at: Any, vector: Any) -> Any:
    """Add the lanes to the array's elements, which may be of higher precision."""

    def emit(context: Any, builder: Any, values: Any, position: Any, value: Any) -> Any:
        kind = context.get_value_type(Vector(array.dtype, vector.count))
        address = _address(context, builder, array, values, position, kind)
        before = builder.load(address, align=1, typ=kind)
        builder.store(builder.fadd(before, builder.fpext(value, kind)), address, align=1)
        return context.get_dummy_value()

    return types.none, emit


@_operation
def fma(a: Any, b: Any, c: Any) -> Any:
    """a·b + c, fused where the processor can."""
    return a, lambda _, builder, *values: _llvm(builder, "fmuladd", *values)


@_operation
def sqrt(vector: Any) -> Any:
    return vector, lambda _, builder, value: _llvm(builder, "sqrt", value)


@_operation
def minimum(a: Any, b: Any) -> Any:
    """The smaller in each lane; `b` where either is NaN."""
    return a, lambda _, builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y)


@_operation
def maximum(a: Any, b: Any) -> Any:
    """The larger in each lane; `b` where either is NaN."""
    return a, lambda _, builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y)


@_operation
def where(mask: Any, a: Any, b: Any) -> Any:
    return a, lambda _, builder, *values: builder.select(*values)


@_operation
def bits(mask: Any) -> Any:
    """A comparison's lanes as the bits of an integer, the first lane lowest."""
    return types.int64, lambda _, builder, value: builder.zext(
        builder.bitcast(value, ir.IntType(mask.count)), ir.IntType(64)
    )


@_operation
def total(vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(_: Any, builder: Any, value: Any) -> Any:
        kind = value.type.element
        return _llvm(
            builder, "vector.reduce.fadd", kind(-0.0), value, result=kind, flags=["reassoc"]
        )

    return vector.dtype, emit


@_operation
def absolute(vector: Any) -> Any:
    return vector, lambda _, builder, value: _llvm(builder, "fabs", value)


def _define_operator(symbol: Any, instruction: str, *predicate: str) -> None:
    # Lowered directly: an `overload` would compile a function for each use, on the first run.
    @type_callable(symbol)
    def result_type(_: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            if isinstance(a, Vector) and a == b:
                return Vector(types.boolean, a.count) if predicate else a
            return None

        return typer

    @lower_builtin(symbol, Vector, Vector)
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*predicate, *values)


for _symbols, _instruction in [
    ((operator.add, operator.iadd), "fadd"),
    ((operator.sub, operator.isub), "fsub"),
    ((operator.mul, operator.imul), "fmul"),
    ((operator.truediv, operator.itruediv), "fdiv"),
]:
    for _symbol in _symbols:
        _define_operator(_symbol, _instruction)
_define_operator(operator.lt, "fcmp_ordered", "<")
_define_operator(operator.gt, "fcmp_ordered", ">")
_define_operator(operator.eq, "fcmp_ordered", "==")
