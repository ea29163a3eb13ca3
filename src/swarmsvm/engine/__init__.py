"""Everything that exists only for speed. With it switched off, results are the same but slower.

The core knows only this file. Each function here answers or, with None, declines; the plain code
then does the work. The rest of the engine, and numba, are imported on first use.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

_ON = ContextVar("engine", default=True)
# The compiled kernel sum needs enough work to repay loading it, and loses to BLAS on long dense
# rows. It does not centre the rows, so it would blur any that lie many widths from the origin.
FEWEST_ENTRIES, MOST_NONZEROS, LARGEST_EXPONENT = 2**22, 64, 1e4
FEWEST_ITERATIVE_ROWS = FEWEST_THREADED_ROWS = 3000


@contextmanager
def switched_off() -> Iterator[None]:
    """Make the engine decline all work in this thread, so that the plain code does it.

    Examples
    --------
    >>> from swarmsvm import LSSVC, engine
    >>> with engine.switched_off():
    ...     model = LSSVC().fit([[0], [1]], [0, 1])
    """
    token = _ON.set(False)
    try:
        yield
    finally:
        _ON.reset(token)


def threads_for(rows: int) -> AbstractContextManager:
    """Keep linear algebra on few rows to one thread, for the length of a ``with`` block.

    NumPy and SciPy each bring a BLAS whose idle threads spin. Calls that alternate between them
    wait for each other's cores, which on small matrices takes many times as long as the work.
    """
    # A caller that found the limit already set would put it back after its owner had lifted it.
    small = _ON.get() and rows < FEWEST_THREADED_ROWS
    if small and any(blas.num_threads > 1 for blas in _blas().lib_controllers):
        return _blas().limit(limits=1)
    return nullcontext()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def prepare_search(validation: Any, space: Any, budget: int) -> Any:
    """Return an object whose ``score(candidates, exact)`` gives an outcome or None for each."""
    if not _ON.get():
        return None
    from swarmsvm.engine.eligibility import fast_search

    return fast_search(validation, space, budget)


def kernel_expansion(X: np.ndarray, centres: np.ndarray, weights: np.ndarray, gamma: float) -> Any:
    """Return ``rbf_kernel(X, centres, gamma) @ weights``, from a compiled loop."""
    if not _compiled_sum_serves(X, centres, gamma):
        return None
    from swarmsvm.engine.expansion import Expansion

    expansion = Expansion(centres, weights.reshape(len(centres), -1), np.zeros(1), gamma)
    return expansion.evaluate(X)[0].reshape(len(X), *weights.shape[1:])


def solve_lssvm(X: np.ndarray, gamma: float, ridges: Any, targets: np.ndarray) -> Any:
    """Return the LSSVM's ``(alpha, b)``, by conjugate gradients."""
    if len(X) < FEWEST_ITERATIVE_ROWS or not _compiled_sum_serves(X, X, gamma):
        return None
    from swarmsvm.engine.iterative import fit

    return fit(X, gamma, ridges, targets)


def _compiled_sum_serves(X: np.ndarray, centres: np.ndarray, gamma: float) -> bool:
    return bool(
        _ON.get()
        and len(X) * len(centres) >= FEWEST_ENTRIES
        and np.count_nonzero(X) <= MOST_NONZEROS * len(X)
        and gamma * max(np.einsum("ij,ij->i", A, A).max() for A in (X, centres)) <= LARGEST_EXPONENT
    )
