"""Tabulate held-out values over a box of (c, sigma), so that a candidate costs a look-up.

The values are smooth in log c and log sigma, so a Chebyshev series converges geometrically.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.fft import dct

Range = tuple[float, float]
# Each set of nodes contains the one before, and has a multiple of the tolerance. A long series
# ends in the nodes' own error, which no further node removes, so it is allowed more.
SIGMA_NODES = {13: 1, 25: 1, 49: 4, 97: 4}
# Chebyshev's nodes crowd at the ends. Kosloff and Tal-Ezer's map spreads them more evenly, so a
# quarter fewer suffice; at 1 they would be equally spaced, and the series would not converge.
SPREAD = 0.95


def nodes(span: Range, count: int, spread: float) -> np.ndarray:
    """Return mapped Chebyshev-Lobatto points, on a log scale, from the top of ``span`` down."""
    low, high = np.log(span)
    position = np.cos(np.linspace(0, np.pi, count))
    if spread:
        position = np.arcsin(spread * position) / np.arcsin(spread)
    return np.exp(low + (high - low) * (1 + position) / 2)


def polynomials(span: Range, count: int, spread: float, value: float) -> np.ndarray:
    """Return the first ``count`` Chebyshev polynomials at ``value``, under the same map."""
    if count == 1:
        return np.ones(1)
    position = 2 * math.log(value / span[0]) / math.log(span[1] / span[0]) - 1
    if spread:
        position = math.sin(position * math.asin(spread)) / spread
    return np.cos(np.arange(count) * math.acos(min(max(position, -1), 1)))


def series(values: np.ndarray, axis: int) -> np.ndarray:
    """Turn values at :func:`nodes` into Chebyshev coefficients along one axis."""
    if values.shape[axis] == 1:
        return values
    coefficients = dct(values, type=1, axis=axis) / (values.shape[axis] - 1)
    coefficients.swapaxes(0, axis)[[0, -1]] /= 2
    return coefficients


class Table:
    """Interpolate ``for_every_c(c, sigma)``, doubling the nodes until the series has died away.

    Raises ``FloatingPointError`` if its last terms stay above ``tolerance``. With
    ``signs_only``, a value whose sign is the same all over the box is held constant.
    """

    def __init__(
        self,
        for_every_c: Callable[[np.ndarray, float], np.ndarray],
        c_span: Range,
        sigma_span: Range,
        tolerance: float,
        signs_only: bool,
    ) -> None:
        self.c_span, self.sigma_span = c_span, sigma_span
        # The poles in c are all negative, at a distance pi in log c; so this many nodes suffice.
        width = np.log(c_span[1] / c_span[0])
        c = nodes(c_span, int(1.6 * width) + 6 if width else 1, spread=0)
        known: dict[float, np.ndarray] = {}
        for count in SIGMA_NODES if sigma_span[0] < sigma_span[1] else (1,):
            places = {
                k / max(count - 1, 1): s for k, s in enumerate(nodes(sigma_span, count, SPREAD))
            }
            known |= {at: for_every_c(c, s) for at, s in places.items() if at not in known}
            terms = series(series(np.array([known[at] for at in places]), axis=0), axis=1)
            # No Chebyshev polynomial exceeds 1, so a large enough first term settles the sign.
            settled = 2 * abs(terms[0, 0]) > abs(terms).sum(axis=(0, 1))
            self.varying = ~(settled & signs_only)
            # At the largest c, where the values are roughest, every polynomial in c is 1.
            tail = abs(terms[-2:].sum(axis=1)[:, self.varying]).max(initial=0)
            if count == 1 or tail < tolerance * SIGMA_NODES[count]:
                break
        else:
            raise FloatingPointError("the held-out values are too rough in sigma to tabulate")
        self.counts, self.constant = terms.shape[:2], terms[0, 0].copy()
        self.terms = (
            terms[:, :, self.varying].reshape(math.prod(self.counts), -1).astype(np.float32)
        )

    def __call__(self, c: float, sigma: float) -> np.ndarray:
        """Return the interpolated values at one candidate."""
        basis = np.outer(
            polynomials(self.sigma_span, self.counts[0], SPREAD, sigma),
            polynomials(self.c_span, self.counts[1], 0, c),
        )
        values = self.constant.copy()
        values[self.varying] = basis.astype(np.float32).ravel() @ self.terms
        return values
