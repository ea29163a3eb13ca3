"""A tile: 64 single-precision numbers that compiled code treats as one.

The compiler will not vectorise a loop that takes the largest of floats, so tiles tell it how.
It splits each operation into whatever vector instructions the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, njit, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # its callers do not pass the first argument
TILE = 64
_VECTOR, _WHOLE = ir.VectorType(ir.FloatType(), TILE), ir.VectorType(ir.IntType(32), TILE)
_FLAGS = ("nnan", "nsz", "contract")


class Tile(types.Type):
    """numba's name for the vector."""


tile = Tile("tile")
register_model(Tile)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(result: Any, emit: Callable) -> Any:
    """Make ``emit(builder, a, b)`` callable on tiles. A number stands for a tile full of it."""

    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        def widened(value: Any, kind: Any) -> Any:
            if kind == tile:
                return value
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, _WHOLE(None))

        return emit(builder, *map(widened, values, signature.args))

    return intrinsic(lambda typing, a, b: (result(a, b), generate))


def _address(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> tuple:
    """Return ``array.flat[start : start + TILE]``."""
    return tile(array, types.intp), lambda *code: code[1].load(_address(*code), align=4)


@intrinsic
def store(typing: Any, array: Any, start: Any, value: Any) -> tuple:
    """Set ``array.flat[start : start + TILE]``."""

    def generate(*code: Any) -> None:
        code[1].store(code[3][2], _address(*code), align=4)

    return types.void(array, types.intp, tile), generate


@intrinsic
def largest(typing: Any, values: Any) -> tuple:
    """Return a tile's largest number."""

    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [_VECTOR])
        function = get_or_insert_function(builder.module, kind, "llvm.vector.reduce.fmax.v64f32")
        return builder.call(function, values, fastmath=_FLAGS)

    return types.float32(tile), generate


def _shift_left(builder: Any, a: Any, b: Any) -> Any:
    return builder.bitcast(
        builder.shl(builder.bitcast(a, _WHOLE), builder.fptoui(b, _WHOLE)), _VECTOR
    )


def _first_equal(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("==", a, b), ir.IntType(TILE))
    return builder.cttz(bits, ir.IntType(1)(0))


def _overload(symbol: Callable, instruction: str) -> None:
    function = _operation(tile, lambda code, a, b: getattr(code, instruction)(a, b, flags=_FLAGS))
    overload(symbol)(lambda a, b: (lambda a, b: function(a, b)) if tile in (a, b) else None)


_shifted = _operation(tile, _shift_left)
maximum = _operation(tile, lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
find = _operation(types.int64, _first_equal)  # the first place of a value, or TILE if it has none
for _name in ("add", "sub", "mul", "truediv"):
    _overload(getattr(operator, _name), f"f{_name[-3:]}")


@njit(inline="always")
def exp_minus(x: Any) -> Any:
    """Compute ``exp(-x) = 2^k exp(r)``, with k whole and a Taylor series in the small r."""
    power = maximum(x * (-1 / math.log(2)), -100)
    # Adding so large a number rounds to k, and leaves the exponent of 2^k in the last bits.
    rounded = power + (1.5 * 2**23 + 127)
    r = (power - (rounded - (1.5 * 2**23 + 127))) * math.log(2)
    series = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))
    return (1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * series)))) * _shifted(rounded, 23)
