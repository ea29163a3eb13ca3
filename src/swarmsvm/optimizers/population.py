"""Measures of a population that several methods share: who is picked, and how alike they are."""

import math

import numpy as np
from numpy.typing import NDArray

from swarmsvm.optimizers.core import Array


def roulette_weights(costs: Array) -> NDArray[np.intp]:
    """Give each member one slot on the wheel for every member that is no better than it.

    Only the order of the costs counts, so their sign, offset and unit do not.

    >>> import numpy as np
    >>> from swarmsvm.optimizers import roulette_weights
    >>> roulette_weights(np.array([7.0, -2.0, 7.0, 30.0]))
    array([3, 4, 3, 1])
    """
    return len(costs) - np.sort(costs).searchsorted(costs)


def spin(weights: NDArray, draws: Array) -> NDArray[np.intp]:
    """Turn uniform draws from [0, 1) into indices, each as likely as its weight.

    >>> spin(np.array([3, 1]), np.array([0.1, 0.7, 0.8]))
    array([0, 0, 1])
    """
    edges = weights.cumsum(dtype=float)
    return edges.searchsorted(draws * edges[-1], side="right")


def fitness_variance(costs: Array) -> float:
    """Sum the squared, scaled deviations of the costs (Liu et al., Eq. 8-9; Wang, Eq. 12-14).

    >>> import numpy as np
    >>> from swarmsvm.optimizers import fitness_variance
    >>> fitness_variance(np.array([2.0, 4.0, 6.0]))
    2.0
    """
    values = costs.tolist()  # for a few dozen numbers, plain Python beats NumPy's reductions
    mean = math.fsum(values) / len(values)
    scaled = (costs - mean) / max(max(values) - mean, mean - min(values), 1.0)
    return float(scaled.dot(scaled))


def average_distance(positions: Array) -> float:
    """Mean distance to the centroid, as a share of the unit box's diagonal (Wang, Eq. 11).

    >>> import numpy as np
    >>> from swarmsvm.optimizers import average_distance
    >>> average_distance(np.array([[0.0, 0.0], [1.0, 1.0]]))
    0.5
    """
    distances = np.linalg.norm(positions - positions.mean(axis=0), axis=1)
    return float(distances.mean()) / math.sqrt(positions.shape[1])
