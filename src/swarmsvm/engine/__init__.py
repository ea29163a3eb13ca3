"""Everything that exists only for speed. With it switched off, results are the same but slower."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ON = ContextVar("engine", default=True)


@contextmanager
def switched_off() -> Iterator[None]:
    """Make the engine decline all work in this thread, so that the plain code does it."""
    token = _ON.set(False)
    try:
        yield
    finally:
        _ON.reset(token)
