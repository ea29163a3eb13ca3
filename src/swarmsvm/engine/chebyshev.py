"""Tabulate held-out values over a box of (c, sigma), so that a candidate costs a look-up.

The values are smooth in log c and log sigma, so a Chebyshev series converges geometrically.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.fft import dct

Range = tuple[float, float]
# Each set of nodes contains the one before, and has a multiple of the tolerance. A long series
# ends in the nodes' own error, which no further node removes, so it is allowed more.
SIGMA_NODES = {13: 1, 25: 1, 49: 4, 97: 4}
# Chebyshev's nodes crowd at the ends. Kosloff and Tal-Ezer's map spreads them more evenly, so a
# quarter fewer suffice; at 1 they would be equally spaced, and the series would not converge.
SPREAD = 0.95
# Once no row's series ends in terms this large, nothing large hides between the nodes. A row that
# is this near its target at all of them keeps its sign, and further nodes can leave it out.
QUIET = 0.2
MARGIN_SHARE = 0.05  # last terms this small beside a value's distance from zero cannot flip it


def nodes(span: Range, count: int, spread: float) -> np.ndarray:
    """Return mapped Chebyshev-Lobatto points, on a log scale, from the top of ``span`` down."""
    low, high = np.log(span)
    position = np.cos(np.linspace(0, np.pi, count))
    if spread:
        position = np.arcsin(spread * position) / np.arcsin(spread)
    return np.exp(low + (high - low) * (1 + position) / 2)


def polynomials(span: Range, count: int, spread: float, values: Any) -> np.ndarray:
    """Return a row of the first ``count`` Chebyshev polynomials for each value, under that map."""
    if count == 1:
        return np.ones((len(values), 1), np.float32)
    position = 2 * np.log(np.divide(values, span[0])) / math.log(span[1] / span[0]) - 1
    if spread:
        position = np.sin(position * math.asin(spread)) / spread
    return np.cos(np.arccos(position.clip(-1, 1))[:, None] * np.arange(count)).astype(np.float32)


def series(values: np.ndarray, axis: int) -> np.ndarray:
    """Turn values at :func:`nodes` into Chebyshev coefficients along one axis."""
    if values.shape[axis] == 1:
        return values
    coefficients = dct(values, type=1, axis=axis) / (values.shape[axis] - 1)
    coefficients.swapaxes(0, axis)[[0, -1]] /= 2
    return coefficients


class Table:
    """Interpolate ``for_every_c(c, sigma, rows)``, doubling the nodes until the series dies away.

    Raises ``FloatingPointError`` if its last terms stay above ``tolerance``. With ``signs_only``,
    a value whose sign is the same all over the box is held constant.
    """

    def __init__(
        self,
        for_every_c: Callable[[np.ndarray, float, Any], np.ndarray],
        c_span: Range,
        sigma_span: Range,
        tolerance: float,
        signs_only: bool,
    ) -> None:
        self.c_span, self.sigma_span = c_span, sigma_span
        # The poles in c are all negative, at a distance pi in log c; so this many nodes suffice.
        width = np.log(c_span[1] / c_span[0])
        c = nodes(c_span, int(1.6 * width) + 6 if width else 1, spread=0)
        values = for_every_c(c, sigma_span[1], slice(None))[None]
        self.constant, rows = values[0, 0].astype(np.float32), np.arange(values.shape[2])
        for count, allowance in SIGMA_NODES.items() if np.ptp(sigma_span) else [(1, np.inf)]:
            sigmas, known = nodes(sigma_span, count, SPREAD), values
            old = range(0, count, 2 if len(known) > 1 else count)
            values = np.empty((count, *known.shape[1:]))
            values[old] = known
            for k in np.delete(np.arange(count), old):
                values[k] = for_every_c(c, sigmas[k], rows)
            terms = series(series(values, axis=0), axis=1)
            # No Chebyshev polynomial exceeds 1, so a large enough first term settles the sign.
            settled = signs_only & (2 * abs(terms[0, 0]) > abs(terms).sum(axis=(0, 1)))
            signed = signs_only * values * np.sign(terms[0, 0])
            # At the largest c, where the values are roughest, every polynomial in c is 1.
            tail = abs(terms[-2:].sum(axis=1)).max(axis=0)
            allowed = np.maximum(tolerance * allowance, MARGIN_SHARE * signed.min(axis=(0, 1)))
            if (settled | (tail < allowed)).all():
                break
            if signs_only and tail.max() < QUIET:
                loud = abs(signed - 1).max(axis=(0, 1)) > QUIET
                values, rows = values[:, :, loud], rows[loud]
        else:
            raise FloatingPointError("the held-out values are too rough in sigma to tabulate")
        kept = ~settled if signs_only else slice(None)
        terms, self.varying = terms[:, :, kept], rows[kept]
        self.shape = terms.shape
        self.terms = terms.reshape(count * len(c), -1).astype(np.float32, order="C")

    def __call__(self, c: Sequence[float], sigma: Sequence[float]) -> np.ndarray:
        """Return the interpolated values of each candidate."""
        in_sigma = polynomials(self.sigma_span, self.shape[0], SPREAD, sigma)
        basis = in_sigma[:, :, None] * polynomials(self.c_span, self.shape[1], 0, c)[:, None]
        values = self.constant[None].repeat(len(c), axis=0)
        # A product for each candidate, so that its rounding owes nothing to the rest of the batch.
        sums = basis.reshape(len(c), 1, -1) @ self.terms
        values[:, self.varying] = sums.reshape(len(c), *self.shape[2:])
        return values
