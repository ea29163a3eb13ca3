"""A tile: 64 numbers, of single or double precision, that compiled code treats as one.

The compiler will not vectorise a loop that takes the largest of floats, so tiles tell it how.
It splits each operation into whatever vector instructions the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import models, overload, register_model, type_callable

intrinsic: Any = extending.intrinsic  # its callers do not pass the first argument
TILE = 64
_SINGLES, _DOUBLES = ir.VectorType(ir.FloatType(), TILE), ir.VectorType(ir.DoubleType(), TILE)
_FALSE = ir.IntType(1)(0)
_SERIES = tuple(1 / math.factorial(n) for n in range(12, -1, -1))


def in_tiles(X: np.ndarray) -> np.ndarray:
    """Index a table by tile, column and place in the tile. Its last row fills the last tile."""
    rows = np.minimum(np.arange(len(X) + -len(X) % TILE), len(X) - 1)
    return X[rows].reshape(len(rows) // TILE, TILE, X.shape[1]).transpose(0, 2, 1)


class Tile(types.Type):
    """numba's name for the vector."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(f"tile({dtype})")
        self.dtype = dtype


@register_model(Tile)
def _model(manager: Any, kind: Tile) -> Any:
    number = manager.lookup(kind.dtype).get_value_type()
    return models.PrimitiveModel(manager, kind, ir.VectorType(number, TILE))


def _address(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    vector = context.get_value_type(Tile(signature.args[0].dtype))
    return builder.bitcast(builder.gep(data, [values[1]]), vector.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> tuple:
    """Return ``array.flat[start : start + TILE]``."""
    return Tile(array.dtype)(array, types.intp), lambda *ir: ir[1].load(_address(*ir), align=4)


@intrinsic
def store(typing: Any, array: Any, start: Any, values: Any) -> tuple:
    """Set ``array.flat[start : start + TILE]``."""
    signature = types.void(array, types.intp, Tile(array.dtype))
    return signature, lambda *ir: ir[1].store(ir[3][2], _address(*ir), align=4)


@intrinsic
def only(typing: Any, bits: Any, values: Any) -> tuple:
    """Return the values whose bit is set, and minus infinity for the others."""

    def generate(context: Any, builder: Any, signature: Any, given: tuple) -> Any:
        mask = builder.bitcast(given[0], ir.VectorType(ir.IntType(1), TILE))
        return builder.select(mask, given[1], given[1].type([-math.inf] * TILE))

    return values(types.uint64, values), generate


@intrinsic
def trailing_zeros(typing: Any, bits: Any) -> tuple:
    """Return the place of the lowest bit that is set."""
    return types.uint64(types.uint64), lambda _, code, __, given: code.cttz(given[0], _FALSE)


def _operation(emit: Callable, result: Callable = lambda tile: tile, symbol: Any = None) -> Any:
    """Make ``emit(builder, a, b)`` callable on tiles. A number stands for a tile full of it."""
    symbol = symbol or (lambda a, b=0: (emit, result))  # never called: compiled code only names it

    def tile_among(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, Tile)), None)

    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        tile, zeros = tile_among(*signature.args), ir.VectorType(ir.IntType(32), TILE)(None)

        def widened(value: Any, kind: Any) -> Any:
            if kind == tile:
                return value
            number = context.cast(builder, value, kind, tile.dtype)
            vector = context.get_value_type(tile)(None)
            first = builder.insert_element(vector, number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, zeros)

        return emit(builder, *map(widened, values, signature.args))

    type_callable(symbol)(lambda _: lambda a, b=None: (tile := tile_among(a, b)) and result(tile))
    for kinds in ([Tile], [Tile, Tile], [Tile, types.Number], [types.Number, Tile]):
        extending.lower_builtin(symbol, *kinds)(generate)
    return symbol


def _reduce(builder: Any, name: str, *arguments: Any) -> Any:
    number = arguments[-1].type.element
    kind = ir.FunctionType(number, [argument.type for argument in arguments])
    name = f"llvm.vector.reduce.{name}.v{TILE}{number.intrinsic_name}"
    function = get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, fastmath=("nnan", "nsz", "reassoc"))


def _shift_left(builder: Any, a: Any, b: Any) -> Any:
    whole = ir.VectorType(ir.IntType(32 if a.type == _SINGLES else 64), TILE)
    return builder.bitcast(builder.shl(builder.bitcast(a, whole), builder.fptoui(b, whole)), a.type)


def _bits(builder: Any, relation: str, a: Any, b: Any) -> Any:
    return builder.bitcast(builder.fcmp_ordered(relation, a, b), ir.IntType(TILE))


def _first_equal(builder: Any, a: Any, b: Any) -> Any:
    return builder.cttz(_bits(builder, "==", a, b), _FALSE)


for _name in ("add", "sub", "mul", "truediv"):
    _operation(getattr(ir.IRBuilder, f"f{_name[-3:]}"), symbol=getattr(operator, _name))
_shifted = _operation(_shift_left)
maximum = _operation(lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
single = _operation(lambda code, a: code.fptrunc(a, _SINGLES), lambda _: Tile(types.float32))
double = _operation(lambda code, a: code.fpext(a, _DOUBLES), lambda _: Tile(types.float64))
largest = _operation(lambda code, a: _reduce(code, "fmax", a), lambda tile: tile.dtype)
total = _operation(lambda code, a: _reduce(code, "fadd", a.type.element(0), a), lambda t: t.dtype)
at_least = _operation(lambda code, a, b: _bits(code, ">=", a, b), lambda _: types.uint64)
find = _operation(_first_equal, lambda _: types.int64)  # a value's first place, or else TILE


def _single_exp(x: Any) -> Any:
    power = maximum(x * (1 / math.log(2)), -100)
    # Adding so large a number rounds to k, and leaves the exponent of 2^k in the last bits.
    rounded = power + (1.5 * 2**23 + 127)
    r = (power - (rounded - (1.5 * 2**23 + 127))) * math.log(2)
    series = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))
    return (1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * series)))) * _shifted(rounded, 23)


def _double_exp(x: Any) -> Any:
    x = maximum(x, -760)
    rounded = x * (1 / math.log(2)) + (1.5 * 2**52 + 1123)
    k = rounded - (1.5 * 2**52 + 1123)
    r, series = x - k * 0.693145751953125 - k * 1.4286068203094173e-06, 0 * x  # ln 2, in two parts
    for coefficient in _SERIES:
        series = series * r + coefficient
    return series * _shifted(rounded, 52) * 2.0**-100  # two factors, so as to underflow gradually


def exp(x: Any) -> Any:
    """Compute ``exp(x) = 2^k exp(r)`` for x <= 0, with k whole and a Taylor series in r."""


@overload(exp, {"fastmath": {"contract", "nnan", "nsz"}, "forceinline": True})
def _choose_exp(x: Any) -> Any:
    return _single_exp if x.dtype == types.float32 else _double_exp
