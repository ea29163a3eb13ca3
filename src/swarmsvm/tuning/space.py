"""The box that an optimizer searches, and what a point in it means."""

import math
from collections.abc import Callable, Mapping
from inspect import signature
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils._param_validation import validate_parameter_constraints

# Swarms do reach the walls of their box, where a distribution may be at infinity, or at a zero
# that it never draws and that a penalty cannot take. Such an end loses this much probability.
TAIL = 1e-3


class _Axis(NamedTuple):
    """One side of the box, and the parameter's value at each position along it."""

    bounds: tuple[float, float]
    value: Callable[[float], Any]
    span: tuple[float, float] | None
    continuous: bool


class SearchSpace:
    """The values that each parameter may take, as a box for an optimizer.

    Parameters
    ----------
    ranges : dict
        For each parameter, one of these:

        - a tuple ``(low, high)``: any real number between the two;
        - a ``range``, of any step: its whole numbers;
        - a list or array: those choices alone, as in ``GridSearchCV``. The optimizer moves
          along their positions, so put similar choices side by side;
        - a distribution of ``scipy.stats``, such as ``loguniform(0.1, 100)``: the optimizer moves
          along its quantiles, leaving out 0.1% at an end that is infinite or zero.
    scale : {"log", "linear"}
        How the optimizer sees tuples and ranges.

    Attributes
    ----------
    names : list of str
    bounds : ndarray of shape (d, 2)
        The box, one row for each name.
    spans : dict
        The lowest and highest value of each parameter whose values are all finite numbers.

    Examples
    --------
    >>> from swarmsvm.tuning import SearchSpace
    >>> space = SearchSpace({"C": (1, 100), "degree": range(1, 11), "kernel": ["rbf", "poly"]})
    >>> space.params([1.0, 0.5, 0.9])
    {'C': 10.0, 'degree': 3, 'kernel': 'poly'}
    """

    def __init__(self, ranges: Mapping[str, Any], scale: str = "log") -> None:
        if scale not in ("log", "linear"):
            raise ValueError(f'scale must be "log" or "linear"; got {scale!r}')
        if not isinstance(ranges, Mapping) or not ranges:
            raise ValueError(f"give a dict from each parameter to its values; got {ranges!r}")
        self.log, self.names, self._ranges = scale == "log", list(ranges), dict(ranges)
        self._axes = {name: _axis(name, given, self.log) for name, given in ranges.items()}
        self.bounds = np.array([axis.bounds for axis in self._axes.values()])
        self.spans = {name: axis.span for name, axis in self._axes.items() if axis.span}

    def __reduce__(self) -> tuple:
        """Pickle the arguments, since the axes hold local functions."""
        return type(self), (self._ranges, "log" if self.log else "linear")

    def params(self, point: Any) -> dict[str, Any]:
        """Return the parameter values at a point of ``bounds``."""
        axes = zip(self._axes.items(), point, strict=True)
        return {name: axis.value(float(position)) for (name, axis), position in axes}

    def check(self, estimator: Any) -> None:
        """Refuse a parameter that the estimator lacks, or real values for an integer one."""
        corner = clone(self.params(self.bounds[:, 0]), safe=False)  # a choice may be an estimator
        model = clone(estimator).set_params(**corner)
        for name, (low, high) in self.spans.items():
            path, _, own_name = name.rpartition("__")
            owner = model.get_params()[path] if path else model
            # Up to 1, an interval may be a share where an integer would be a count.
            if self._axes[name].continuous and high > 1 and _needs_integer(owner, own_name, high):
                raise ValueError(
                    f"an integer parameter needs a range: give {name} "
                    f"range({math.ceil(low)}, {math.floor(high) + 1}), or a list"
                )


def _axis(name: str, given: Any, log: bool) -> _Axis:
    if isinstance(given, tuple) and len(given) == 2 and all(map(_is_finite_number, given)):
        if given[0] >= given[1]:
            raise ValueError(f"the bounds of {name} are reversed or equal: {given!r}")
        return _interval(name, float(given[0]), float(given[1]), log)
    if isinstance(given, tuple):
        raise ValueError(
            f"the bounds of {name} must be finite numbers (low, high), and choices must be a "
            f"list; got {given!r}"
        )
    if isinstance(given, range) and given:
        return _whole_numbers(name, given if given.step > 0 else given[::-1], log)
    if isinstance(given, np.ndarray) and given.ndim == 1:
        given = given.tolist()
    if isinstance(given, list) and given:
        return _choices(list(given))
    if hasattr(given, "ppf"):
        return _quantiles(name, given)
    raise ValueError(
        f"{name} needs a tuple (low, high), a SciPy distribution, or a range or list that is not "
        f"empty; got {given!r}"
    )


def _interval(name: str, low: float, high: float, log: bool) -> _Axis:
    if not log:
        return _Axis((low, high), lambda x: min(max(x, low), high), (low, high), True)
    if low <= 0:
        raise ValueError(
            f'a log scale cannot reach zero, but {name} includes it; use scale="linear", or give '
            f"{name} a scale of its own with a list or a SciPy distribution"
        )
    bounds = tuple(np.log10([low, high]))
    return _Axis(bounds, lambda x: min(max(10**x, low), high), (low, high), True)


def _whole_numbers(name: str, values: range, log: bool) -> _Axis:
    first, last, step = values[0], values[-1], values.step
    # Half a step beyond each end gives the end values their fair share. Logarithms stop above 0.
    low = max(first - step / 2, first / 2) if log else first - step / 2
    real = _interval(name, low, last + step / 2, log)

    def value(x: float) -> int:
        return min(max(first + step * round((real.value(x) - first) / step), first), last)

    return _Axis(real.bounds, value, (float(first), float(last)), False)


def _choices(values: list) -> _Axis:
    positions = _whole_numbers("a list", range(len(values)), log=False)
    numeric = all(map(_is_finite_number, values))
    span = (float(min(values)), float(max(values))) if numeric else None
    return _Axis(positions.bounds, lambda x: values[positions.value(x)], span, False)


def _quantiles(name: str, distribution: Any) -> _Axis:
    continuous = not hasattr(distribution, "pmf")
    low, high = map(float, distribution.support())
    if math.isnan(low):
        raise ValueError(f"the distribution of {name} has invalid arguments")
    start, end = (TAIL * (math.isinf(wall) or (continuous and wall == 0)) for wall in (low, high))

    def value(x: float) -> float:
        number = min(max(float(distribution.ppf(min(max(x, start), 1 - end))), low), high)
        return int(number) if not continuous and number.is_integer() else number

    return _Axis((start, 1 - end), value, (float(value(0)), float(value(1))), continuous)


def _is_finite_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _needs_integer(model: Any, name: str, value: float) -> bool:
    """Say whether the model takes 3 but not 3.0, by scikit-learn's rules or else its annotation."""
    if name not in getattr(model, "_parameter_constraints", {}):
        parameter = signature(type(model)).parameters.get(name)
        return parameter is not None and parameter.annotation in (int, int | None, "int")

    def takes(number: float) -> bool:
        try:
            validate_parameter_constraints(model._parameter_constraints, {name: number}, "")
        except ValueError:
            return False
        return True

    return takes(int(value)) and not takes(float(int(value)))
