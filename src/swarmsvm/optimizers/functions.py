"""Standard test functions. Each takes a point or a batch of points, and is 0 at the origin."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from swarmsvm.optimizers.core import Array


def sphere(x: Array) -> Array:
    """A round bowl."""
    return (x**2).sum(axis=-1)


def rastrigin(x: Array) -> Array:
    """A bowl with a local minimum near every point of the integer grid."""
    return (x**2 + 10 * (1 - np.cos(2 * np.pi * x))).sum(axis=-1)


def rosenbrock(x: Array) -> Array:
    """A narrow, curved valley, moved so that its minimum is at the origin."""
    y = x + 1
    return (100 * (y[..., 1:] - y[..., :-1] ** 2) ** 2 + x[..., :-1] ** 2).sum(axis=-1)


def ackley(x: Array) -> Array:
    """A rippled, nearly flat plain around one funnel."""
    funnel = np.exp(-0.2 * np.sqrt((x**2).mean(axis=-1)))
    return 20 * (1 - funnel) + (np.e - np.exp(np.cos(2 * np.pi * x).mean(axis=-1)))


# Each function with half the side of its customary box.
FUNCTIONS: dict[str, tuple[Callable[[Array], Array], float]] = {
    "sphere": (sphere, 5.12),
    "rastrigin": (rastrigin, 5.12),
    "rosenbrock": (rosenbrock, 2.048),
    "ackley": (ackley, 32.768),
}


@dataclass(frozen=True)
class Problem:
    """A test function with its box, moved so that its minimum of 0 lies at `optimum`."""

    function: Callable[[Array], Array]
    bounds: list[tuple[float, float]]
    optimum: Array

    def __call__(self, x: Array) -> Array:
        return self.function(x - self.optimum)


def shifted(name: str, dimension: int = 2, seed: int = 0) -> Problem:
    """Put a test function's minimum at a random place, so that no method gains from the centre.

    >>> from swarmsvm.optimizers.functions import shifted
    >>> problem = shifted("rastrigin", dimension=3)
    >>> float(problem(problem.optimum)), len(problem.bounds)
    (0.0, 3)
    """
    if name not in FUNCTIONS:
        raise ValueError(f"unknown test function {name!r}: give one of {', '.join(FUNCTIONS)}")
    function, half = FUNCTIONS[name]
    # A stream of its own: a search with the same seed must not draw the optimum as its first point.
    rng = np.random.default_rng(seed).spawn(1)[0]
    return Problem(function, [(-half, half)] * dimension, rng.uniform(-0.8, 0.8, dimension) * half)
