"""Try a student's function on several inputs, and say what is wrong in the exercise's terms."""

import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

Function = Callable[..., Any]

NOT_ATTEMPTED = "not attempted yet"
BORROWED = "that is the library's own function at work; write your own"
_NO_RETURN = "your function returns None: is a `return` missing?"


def _each(undo: Function) -> Function:
    """Apply `undo` to an array, or to each of several returned values."""

    def mend(result: Any) -> Any:
        if isinstance(result, tuple):
            return tuple(map(mend, result))
        return undo(np.asarray(result) if isinstance(result, list) else result)

    return mend


def _swapped(result: Any) -> Any:
    require(isinstance(result, tuple), "only several values can be swapped")
    return result[::-1]


# Common slips, each with what undoes it in a function's result.
SLIPS: dict[str, Function] = {
    "the right values are returned, but swapped": _swapped,
    "that is a fraction, where a percentage is wanted": _each(lambda value: value * 100),
    "that is a percentage, where a fraction is wanted": _each(lambda value: value / 100),
    "the sign is reversed": _each(lambda value: -value),
    "the result is transposed": _each(np.transpose),
    "the result has an axis too many": _each(np.squeeze),
    "the order is reversed": _each(lambda value: value[::-1]),
    "the result is too high by 1": _each(lambda value: value - 1),
    "the result is too low by 1": _each(lambda value: value + 1),
    "a square root is missing": _each(lambda value: np.sqrt(abs(value))),
    "that is the square root of what is wanted": _each(np.square),
}


class WrongAnswerError(Exception):
    """The student's function misbehaved; the message says how."""


@dataclass(frozen=True)
class Check:
    """One exercise's check. `exercise` describes the fields."""

    name: str
    trial: Callable[[Function], None]
    wrong: Function
    message: str
    library: Sequence[Function]


CHECKS: dict[str, Check] = {}


def exercise(
    number: str, name: str, *, wrong: Function, message: str, library: Sequence[Function] = ()
) -> Callable[[Callable[[Function], None]], None]:
    """Register the decorated function as the trial of an exercise.

    Parameters
    ----------
    number : str
        Such as "4.2".
    name : str
        What the worksheet calls the student's function.
    wrong, message
        A typical wrong answer, and words that the trial must use to reject it.
    library : functions
        Those that would do the exercise for the student, who may therefore not call them.
    """

    def register(trial: Callable[[Function], None]) -> None:
        CHECKS[number] = Check(name, trial, wrong, message, library)

    return register


def require(condition: Any, message: str) -> None:
    """Reject the answer with `message` unless `condition` holds."""
    if not condition:
        raise WrongAnswerError(message)


def expect(
    got: Any,
    want: Any,
    message: str,
    *,
    rtol: float = 1e-6,
    atol: float = 1e-9,
    slips: Mapping[str, Any] | None = None,
) -> None:
    """Reject the answer unless the numbers `got` have the shape and the values of `want`.

    The student reads `message`, followed by "; yours gives" and their value. `slips` maps the
    cause of a likely mistake to the value that it gives, and a match is named before `message`.
    """
    require(got is not None, _NO_RETURN)
    got, want = np.asarray(got, dtype=float), np.asarray(want, dtype=float)
    require(got.shape == want.shape, f"{message}; expected shape {want.shape}, not {got.shape}")
    shown = np.array2string(got, threshold=12, formatter={"float": "{:.4g}".format})
    close = np.allclose(got, want, rtol=rtol, atol=atol, equal_nan=True)
    for cause, value in (slips or {}).items():
        if np.shape(value) == got.shape and np.allclose(got, value, rtol=rtol, atol=atol):
            message = f"{cause}: {message}"
    require(close, f"{message}; yours gives {' '.join(shown.split())}")


def unpack(result: Any, *names: str) -> tuple:
    """Return a function's several results, or reject it if it does not return one for each name.

    Examples
    --------
    >>> from swarmbook.checking import unpack
    >>> alpha, b = unpack(([1.0, -1.0], 0.5), "alpha", "b")
    """
    require(result is not None, _NO_RETURN)
    several = isinstance(result, tuple | list) or np.ndim(result) > 0
    wanted = f"return {len(names)} values: {', '.join(names)}"
    require(several and len(result) == len(names), wanted)
    return tuple(result)


def find_check(number: str) -> Check:
    """Return an exercise's check, importing its chapter's module if need be."""
    if number not in CHECKS:
        module = f"swarmbook.checks.chapter{number.partition('.')[0].zfill(2)}"
        if importlib.util.find_spec(module):
            importlib.import_module(module)
    if number not in CHECKS:
        raise ValueError(f"exercise {number} has no check")
    return CHECKS[number]


def fault(number: str, answer: Function) -> str:
    """Return what is wrong with `answer`, or an empty string if it passes.

    If undoing one of the `SLIPS` makes the answer pass the whole trial, that slip is named first.
    """
    found = find_check(number)
    if any(answer is function for function in found.library):
        return BORROWED
    answer = _unaided(answer, found.library)
    problem = _objection(found, answer)
    if problem in ("", NOT_ATTEMPTED, BORROWED):
        return problem
    for slip, undo in SLIPS.items():
        if not _objection(found, _mended(answer, undo)):
            return f"{slip} ({problem})"
    return problem


def _mended(answer: Function, undo: Function) -> Function:
    return lambda *args, **kwargs: undo(answer(*args, **kwargs))


def _objection(found: Check, answer: Function) -> str:
    try:
        found.trial(answer)
    except NotImplementedError:
        return NOT_ATTEMPTED
    except WrongAnswerError as error:
        return str(error)
    except Exception as error:
        return f"trying your function raised {type(error).__name__}: {error}"
    return ""


def check(number: str, answer: Function) -> None:
    """Try your function for an exercise, and print whether it is right.

    Examples
    --------
    >>> from swarmbook import check
    >>> check("2.2", lambda X: None)
    ✗ Exercise 2.2: your function returns None: is a `return` missing?
    """
    problem = fault(number, answer)
    mark = {"": "✓", NOT_ATTEMPTED: "○"}.get(problem, "✗")
    print(f"{mark} Exercise {number}: {problem or 'correct'}")


def _unaided(answer: Function, library: Sequence[Function]) -> Function:
    """Wrap `answer` so that it is rejected if it calls any function in `library`."""
    barred = {inspect.unwrap(function).__code__ for function in library}
    if not barred:
        return answer

    def watched(*args: Any, **kwargs: Any) -> Any:
        called = set()

        def record(frame: FrameType, event: str, argument: Any) -> None:
            called.add(frame.f_code)

        before = sys.getprofile()
        sys.setprofile(record)
        try:
            result = answer(*args, **kwargs)
        finally:
            sys.setprofile(before)
        require(called.isdisjoint(barred), BORROWED)
        return result

    return watched
