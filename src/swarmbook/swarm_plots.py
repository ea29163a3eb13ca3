"""The pictures that the chapters on optimizers share: a cost's contours, and a swarm on them."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from swarmbook.style import BLACK, RED
from swarmsvm.optimizers import History


def draw_contours(
    ax: Axes, cost: Callable[[np.ndarray], np.ndarray], bounds: Sequence[tuple[float, float]]
) -> None:
    """Shade a box of two dimensions by log(1 + cost), so that dark is low."""
    x1, x2 = np.meshgrid(*(np.linspace(low, high, 150) for low, high in bounds))
    ax.contourf(x1, x2, np.log1p(cost(np.stack([x1, x2], axis=-1))), 10)
    ax.set(xlabel="$x_1$", ylabel="$x_2$", xlim=bounds[0], ylim=bounds[1], aspect="equal")
    ax.grid(False)


def draw_population(ax: Axes, history: History, t: int) -> float:
    """Mark iteration `t` by dots and the best point so far by a star; return that point's cost."""
    best = history.costs[history.iteration <= t].argmin()
    for points, marker, face, size in [
        (history.positions[best], "*", RED, 15),
        (history.positions[history.iteration == t], "o", "white", 5),
    ]:
        ax.plot(*points.T, marker, color=face, ms=size, mec=BLACK, clip_on=False, zorder=5)
    return float(history.costs[best])
