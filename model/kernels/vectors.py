"""Sixteen numbers as one value, with the usual operators.

LLVM maps a vector onto whatever registers the processor has (AVX-512, AVX2, NEON). The number of
lanes is the same everywhere, so sums are always taken in the same order.
"""

import operator
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

LANES = 16

Vector: TypeAlias = Any  # it exists only in compiled code


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


FLOATS, WORDS = VectorType(types.float32), VectorType(types.uint64)


def splat(builder: Any, scalar: Any, lanes: int = LANES) -> Any:
    """Emits a vector that has the scalar in every lane."""
    empty = ir.VectorType(scalar.type, lanes)(ir.Undefined)
    first = builder.insert_element(empty, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, lanes)(None))


def call(builder: Any, name: str, *vectors: Any) -> Any:
    """Emits a call to one of LLVM's functions that work lane by lane."""
    shape = vectors[0].type
    signature = ir.FunctionType(shape, [shape] * len(vectors))
    full_name = f"llvm.{name}.v{shape.count}{shape.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, vectors)


def address(context: Any, builder: Any, typ: Any, array: Any, *indices: Any) -> Any:
    """Emits the address of an array's element."""
    fields = context.make_array(typ)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, typ, fields, indices)


def vector_at(builder: Any, pointer: Any, element: Any, lanes: int = LANES) -> Any:
    """Emits a load of the elements from this address on."""
    shape = ir.VectorType(element, lanes)
    return builder.load(builder.bitcast(pointer, shape.as_pointer()), align=4, typ=shape)


def put_vector(builder: Any, pointer: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=4)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """array[start : start + LANES]"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(context, builder, array, *args)
        return vector_at(builder, pointer, context.get_value_type(array.dtype))

    return VectorType(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """array[start : start + LANES] = vector"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        put_vector(builder, address(context, builder, array, *args[:2]), args[2])

    return types.void(array, types.intp, VectorType(array.dtype)), emit


def _filler(vector: VectorType) -> Any:
    @intrinsic
    def fill(_: Any, scalar: Any) -> Any:
        return vector(vector.dtype), lambda context, builder, _, args: splat(builder, args[0])

    return fill


floats, words = _filler(FLOATS), _filler(WORDS)


def _function(result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """A compiled function whose body is emit(builder, *arguments)."""

    def function(*_: Any) -> None:
        raise NotImplementedError("vectors exist only in compiled code")

    _define(function, result, operands, emit)
    return function


def _define(name: Any, result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    """Teaches numba a function of vectors. A number stands for a vector that is full of it."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(name)

        def generic(self, args: tuple[Any, ...], _: Any) -> Any:
            pairs = list(zip(args, operands, strict=False))
            fits = all(arg == vector or isinstance(arg, types.Number) for arg, vector in pairs)
            if fits and len(args) == len(operands) and any(arg == v for arg, v in pairs):
                return result(*(arg if arg == vector else vector.dtype for arg, vector in pairs))
            return None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = [a if isinstance(a.type, ir.VectorType) else splat(builder, a) for a in args]
        return emit(builder, *vectors)

    infer_global(name, types.Function(Typing))
    for variant in product(*((vector, vector.dtype) for vector in operands)):
        if any(isinstance(operand, VectorType) for operand in variant):
            lower_builtin(name, *variant)(lower)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _fold(combine: Callable[..., Any], builder: Any, vector: Any) -> Any:
    """Emits the combination of all lanes, half against half."""
    while (half := vector.type.count // 2) > 0:
        indices = ir.VectorType(cgutils.int32_t, half)
        low = builder.shuffle_vector(vector, vector, indices(list(range(half))))
        high = builder.shuffle_vector(vector, vector, indices(list(range(half, 2 * half))))
        vector = combine(builder, low, high)
    return builder.extract_element(vector, cgutils.int32_t(0))


def _power_of_two(builder: Any, exponents: Any) -> Any:
    integers = ir.VectorType(cgutils.int32_t, LANES)
    biased = builder.add(builder.fptosi(exponents, integers), integers([127] * LANES))
    return builder.bitcast(builder.shl(biased, integers([23] * LANES)), exponents.type)


def _count_bits(builder: Any, vector: Any) -> Any:
    counts = builder.trunc(call(builder, "ctpop", vector), ir.VectorType(cgutils.int32_t, LANES))
    return builder.sitofp(counts, ir.VectorType(ir.FloatType(), LANES))


_OPERATORS = {
    FLOATS: {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"},
    WORDS: {"add": "add", "and_": "and_", "or_": "or_", "xor": "xor"}
    | {"lshift": "shl", "rshift": "lshr"},
}
for _vector, _instructions in _OPERATORS.items():
    for _operator, _instruction in _instructions.items():
        _emit = getattr(ir.IRBuilder, _instruction)
        _define(getattr(operator, _operator), _vector, (_vector, _vector), _emit)
_define(operator.invert, WORDS, (WORDS,), lambda b, a: b.xor(a, a.type([-1] * LANES)))

fma = _function(FLOATS, (FLOATS,) * 3, lambda builder, *abc: call(builder, "fmuladd", *abc))
nearest = _function(FLOATS, (FLOATS,), lambda builder, a: call(builder, "rint", a))
larger = _function(FLOATS, (FLOATS, FLOATS), _larger)
smaller = _function(FLOATS, (FLOATS, FLOATS), _smaller)
total = _function(types.float32, (FLOATS,), partial(_fold, ir.IRBuilder.fadd))
highest = _function(types.float32, (FLOATS,), partial(_fold, _larger))
power_of_two = _function(FLOATS, (FLOATS,), _power_of_two)
count_bits = _function(FLOATS, (WORDS,), _count_bits)
