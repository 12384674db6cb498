"""A float32 vector type for kernels, in LLVM's generic vectors, so that all but `look_up` compile on any processor.

Every operation is a single IEEE operation per lane, which makes results identical on all of them. Loads and
stores take a flat offset into a C-contiguous array and check nothing.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model
from numpy.typing import NDArray

from .jit import inline, llvm_code

Width = tuple[int, ...]
"""A vector's width, as the length of a tuple: the simplest value whose size Numba knows when compiling."""

LANES: Width = (0,) * 8
ABSENT = -1e30
"""The logit of the lanes that pad a row beyond the alphabet."""

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


def row_width(states: int) -> Width:
    """The narrowest vector that holds one number per state."""
    return (0,) * (-(-states // 4) * 4)


class Vector(types.Type):
    """Held as pieces whose widths are powers of two (20 = 16 + 4); LLVM handles other widths badly."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.pieces = [1 << bit for bit in reversed(range(width.bit_length())) if width >> bit & 1]
        self.llvm = ir.LiteralStructType([ir.VectorType(_FLOAT, piece) for piece in self.pieces])
        super().__init__(f"Vector({width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _split(builder: Any, value: Any) -> list[Any]:
    return [builder.extract_value(value, index) for index in range(len(value.type.elements))]


def _join(builder: Any, pieces: list[Any]) -> Any:
    value = ir.LiteralStructType([piece.type for piece in pieces])(ir.Undefined)
    for index, piece in enumerate(pieces):
        value = builder.insert_value(value, piece, index)
    return value


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(list(lanes)))


def broadcast(builder: Any, scalar: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(ir.Undefined), scalar, _INT(0))
    return _shuffle(builder, single, single, [0] * count)


def call_intrinsic(builder: Any, name: str, result: Any, operands: list[Any]) -> Any:
    kind = ir.FunctionType(result, [each.type for each in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def address(context: Any, builder: Any, signature: Any, args: Any, place: int = 0) -> Any:
    """Where two arguments point: the array at `place`, and the offset that follows it."""
    data = context.make_array(signature.args[place])(context, builder, args[place]).data
    return builder.gep(data, [context.cast(builder, args[place + 1], signature.args[place + 1], types.intp)])


def _pointers(builder: Any, start: Any, vector: Vector) -> list[Any]:
    offsets = np.cumsum([0, *vector.pieces]).tolist()
    return [
        builder.bitcast(builder.gep(start, [_INT(offset)]), piece.as_pointer())
        for offset, piece in zip(offsets, vector.llvm.elements, strict=False)
    ]


def _load(builder: Any, start: Any, vector: Vector) -> list[Any]:
    return [builder.load(pointer, align=4) for pointer in _pointers(builder, start, vector)]


@llvm_code
def load(_: Any, array: Any, offset: Any, width: Any) -> Any:
    vector = Vector(len(width))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _join(builder, _load(builder, address(context, builder, signature, args), vector))

    return vector(array, offset, width), generate


def split_layout(rows: int, width: Width) -> NDArray[np.uint32]:
    """Offsets, (rows, width), of a matrix stored piece by piece: all rows' first pieces, then their second ones.

    No piece then straddles a cache line, as rows of 20 floats would.
    """
    pieces = Vector(len(width)).pieces
    parts = np.split(np.arange(rows * len(width), dtype=np.uint32), rows * np.cumsum(pieces)[:-1])
    return np.hstack([part.reshape(rows, -1) for part in parts])


@llvm_code
def load_split(_: Any, array: Any, offset: Any, row: Any, rows: Any, width: Any) -> Any:
    """One row of a matrix in the `split_layout`."""
    vector = Vector(len(width))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        part, pieces = address(context, builder, signature, args), []
        for count in vector.pieces:
            pieces += _load(builder, builder.gep(part, [builder.mul(args[2], args[2].type(count))]), Vector(count))
            part = builder.gep(part, [builder.mul(args[3], args[3].type(count))])
        return _join(builder, pieces)

    return vector(array, offset, types.intp, types.intp, width), generate


@llvm_code
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = _pointers(builder, address(context, builder, signature, args), vector)
        for piece, pointer in zip(_split(builder, args[2]), pointers, strict=True):
            builder.store(piece, pointer, align=4)

    return types.none(array, offset, vector), generate


@llvm_code
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for a cache line that will be read soon. It may lie beyond the array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        line = address(context, builder, signature, args)
        call_intrinsic(builder, "llvm.prefetch.p0", ir.VoidType(), [line, _INT(0), _INT(2), _INT(1)])

    return types.none(array, offset), generate


@llvm_code
def load_columns(_: Any, array: Any, offset: Any, width: Any) -> Any:
    """Read 8 rows × 4 columns of a matrix whose rows have `width`, as one vector for each column."""
    result = types.UniTuple(Vector(8), 4)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        corner = address(context, builder, signature, args)
        rows = [_load(builder, builder.gep(corner, [_INT(k * len(width))]), Vector(4))[0] for k in range(8)]
        a, b, c, d = (_shuffle(builder, rows[k], rows[k + 4], range(8)) for k in range(4))
        columns = []
        for interleave in ([0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]):
            ab, cd = _shuffle(builder, a, b, interleave), _shuffle(builder, c, d, interleave)
            for half in ([0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]):
                columns.append(_join(builder, [_shuffle(builder, ab, cd, half)]))
        return context.make_tuple(builder, result, columns)

    return result(array, offset, width), generate


def _concatenated(builder: Any, pieces: list[Any], count: int) -> Any:
    """The pieces' lanes in turn, and then undefined ones up to `count`."""
    whole, start = ir.VectorType(_FLOAT, count)(ir.Undefined), 0
    for piece in pieces:
        size = piece.type.count
        wide = _shuffle(builder, piece, piece.type(ir.Undefined), [min(lane, size) for lane in range(count)])
        lanes = [count + lane - start if start <= lane < start + size else lane for lane in range(count)]
        whole, start = _shuffle(builder, whole, wide, lanes), start + size
    return whole


@llvm_code
def look_up(_: Any, table: Any, letters: Any, offset: Any, width: Any) -> Any:
    """The lanes of `table` that successive bytes name. Only for AVX-512, and a `width` of 16, 32 or 64."""
    vector, register = Vector(len(width)), ir.VectorType(_FLOAT, 16)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = _concatenated(builder, _split(builder, args[0]), 32)
        low, high = (_shuffle(builder, whole, whole, range(start, start + 16)) for start in (0, 16))
        start, found = address(context, builder, signature, args, 1), []
        for part in range(len(width) // 16):
            source = builder.bitcast(
                builder.gep(start, [_INT(16 * part)]), ir.VectorType(ir.IntType(8), 16).as_pointer()
            )
            indices = builder.zext(builder.load(source, align=1), ir.VectorType(_INT, 16))
            if table.width <= 16:
                found.append(call_intrinsic(builder, "llvm.x86.avx512.permvar.sf.512", register, [low, indices]))
            else:
                operands = [low, indices, high]
                found.append(call_intrinsic(builder, "llvm.x86.avx512.vpermi2var.ps.512", register, operands))
        return _join(builder, [_concatenated(builder, found, len(width))])

    return vector(table, letters, offset, width), generate


@llvm_code
def filled(_: Any, value: Any, width: Any) -> Any:
    vector = Vector(len(width))

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _join(builder, [broadcast(builder, args[0], count) for count in vector.pieces])

    return vector(types.float32, width), generate


def _lanewise(operation: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """A function of a vector and either another vector or a number."""

    def typer(_: Any, left: Any, right: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            if isinstance(right, Vector):
                others = _split(builder, args[1])
            else:
                others = [broadcast(builder, args[1], count) for count in left.pieces]
            operands = zip(_split(builder, args[0]), others, strict=True)
            return _join(builder, [operation(builder, a, b) for a, b in operands])

        return left(left, left if isinstance(right, Vector) else types.float32), generate

    return llvm_code(typer)


@llvm_code
def _fused(_: Any, left: Any, right: Any, added: Any) -> Any:
    """left · right + a number, rounded once. Processors without the instruction get the same bits, slowly."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        results = []
        for a, b in zip(_split(builder, args[0]), _split(builder, args[1]), strict=True):
            operands = [a, b, broadcast(builder, args[2], a.type.count)]
            results.append(call_intrinsic(builder, f"llvm.fma.v{a.type.count}f32", a.type, operands))
        return _join(builder, results)

    return left(left, right, types.float32), generate


def _across_lanes(operation: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """A function that folds a vector into one number, in a fixed order."""

    def typer(_: Any, vector: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            folded, *narrower = _split(builder, args[0])
            while (count := folded.type.count) > 1:
                low = _shuffle(builder, folded, folded, range(count // 2))
                folded = operation(builder, low, _shuffle(builder, folded, folded, range(count // 2, count)))
                if narrower and narrower[0].type.count == count // 2:
                    folded = operation(builder, folded, narrower.pop(0))
            return builder.extract_element(folded, _INT(0))

        return types.float32(vector), generate

    return llvm_code(typer)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _is_below(builder: Any, a: Any, b: Any) -> Any:
    return builder.uitofp(builder.fcmp_ordered("<", a, b), a.type)


def _add_to_exponent(builder: Any, value: Any, shifted: Any) -> Any:
    bits = ir.VectorType(_INT, value.type.count)
    exponent = builder.shl(builder.bitcast(shifted, bits), bits([23] * bits.count))
    return builder.bitcast(builder.add(builder.bitcast(value, bits), exponent), value.type)


def _define_operator(symbol: Callable[..., Any], operation: Callable[[Any, Any, Any], Any]) -> None:
    function = _lanewise(operation)

    @overload(symbol, strict=False, jit_options={"forceinline": True})
    def _(left: Any, right: Any) -> Any:
        return (lambda left, right: function(left, right)) if isinstance(left, Vector) else None


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
maximum = _lanewise(_larger)
is_below = _lanewise(_is_below)
largest = _across_lanes(_larger)
total = _across_lanes(ir.IRBuilder.fadd)
_times_power_of_two = _lanewise(_add_to_exponent)

_LOG2_E = 1.4426950408889634
_ROUNDER = 1.5 * 2**23  # adding it to a float32 leaves the nearest integer in the lowest bits
_EXP_FLOOR = -60.0  # far enough from subnormal numbers, which are slow


@inline
def exp(x: Any, scale: Any = 1.0) -> Any:
    """e**(scale·x) for x ≤ 0, to a relative 3e-7 + 1e-7·|scale·x|, and never below e**-60."""
    power = maximum(x * (scale * _LOG2_E), _EXP_FLOOR * _LOG2_E)
    shifted = power + _ROUNDER
    f = power - (shifted - _ROUNDER)
    # 2**f on [-1/2, 1/2], interpolated at Chebyshev points.
    fraction = _fused(_fused(f * 0.00133908634 + 0.00967603192, f, 0.0555035711), f, 0.240221075)
    fraction = _fused(_fused(fraction, f, 0.693147188), f, 1.00000008)
    return _times_power_of_two(fraction, shifted)
