"""The picture of a two-class boundary that Chapters 3 and 8 share."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from swarmbook.style import BLACK, BLUE, RED


def draw_boundary(
    ax: Axes,
    decide: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray,
    signs: np.ndarray,
    ringed: np.ndarray | None = None,
) -> None:
    """Shade each side of ``decide(x) = 0``, dash ``decide(x) = ±1``, and ring some of the rows."""
    across, up = np.meshgrid(*np.linspace(rows.min(axis=0) - 0.3, rows.max(axis=0) + 0.3, 100).T)
    values = decide(np.column_stack([across.ravel(), up.ravel()])).reshape(up.shape)
    ax.contourf(across, up, values, [-1e9, 0, 1e9], colors=[BLUE, RED], alpha=0.1)
    style: dict = {"linestyles": ["--", "-", "--"], "linewidths": [0.7, 1.5, 0.7]}
    ax.contour(across, up, values, [-1, 0, 1], colors=BLACK, **style)
    for sign, shade, marker in [(-1, BLUE, "o"), (1, RED, "^")]:
        ax.plot(*rows[signs == sign].T, marker, color=shade, markersize=4, zorder=3)
    if ringed is not None:
        ax.plot(*rows[ringed].T, "o", markersize=8, mfc="none", mec=BLACK, mew=0.6)
    ax.set(aspect="equal", xticks=[], yticks=[])
