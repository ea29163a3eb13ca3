"""The systems ``A + shift I`` for many shifts, from one reduction ``A = Q T Q'``.

``T`` is tridiagonal, so a shift costs next to nothing. Going on to the eigenvectors would take
three times as long again.
"""

import numpy as np
from scipy.linalg import lapack

from swarmsvm.engine.compiling import vectorised

BLOCK = 64  # of reflections, which LAPACK then applies as one matrix product


class ShiftedSystems:
    """``A`` is positive semidefinite. Only its upper triangle is read, and it is overwritten."""

    def __init__(self, A: np.ndarray, shifts: np.ndarray) -> None:
        packed, diagonal, beside, self.scales, _ = lapack.dsytrd(A.T, True, BLOCK * len(A), True)
        self.reflections = np.asfortranarray(packed[1:, :-1])
        beside = beside if len(A) > 1 else np.zeros(1)  # SciPy takes no empty array
        self.factors = [lapack.dpttrf(diagonal + shift, beside)[:2] for shift in shifts]

    def solve(self, B: np.ndarray) -> np.ndarray:
        """Return ``(A + shift I)^-1 B``, with the shifts along a new middle axis."""
        rotated = self._rotate(B, back=False)
        solutions = np.hstack([lapack.dpttrs(*factor, rotated)[0] for factor in self.factors])
        return self._rotate(solutions, back=True).reshape(len(B), -1, B.shape[1])

    def quadratic_forms(self, B: np.ndarray) -> np.ndarray:
        """Return ``b' (A + shift I)^-1 b``, for each column b and each shift. Overwrites ``B``."""
        forms, carried = np.zeros((2, len(self.factors), B.shape[1]))
        D, L = map(np.array, zip(*self.factors, strict=True))
        _sum_squares(self._rotate(B, back=False), D, L, carried, forms)
        return forms.T

    def _rotate(self, B: np.ndarray, back: bool) -> np.ndarray:
        """Multiply ``B`` by Q', or back by Q, in place if it can be. The first row stays."""
        B = np.ascontiguousarray(B)
        if len(B) > 1:
            room = BLOCK * (B.shape[1] + BLOCK + 1)
            Q = self.reflections, self.scales
            B[1:] = lapack.dormqr("R", "T" if back else "N", *Q, B[1:].T, room, True)[0].T
        return B


@vectorised
def _sum_squares(
    U: np.ndarray, D: np.ndarray, L: np.ndarray, carried: np.ndarray, sums: np.ndarray
) -> None:
    """With ``T + shift I = L D L'``, add up ``(L^-1 u)^2 / D`` for each column u."""
    for k in range(len(U)):
        for s in range(len(D)):
            below, weight = L[s, k - 1] if k else 0.0, 1 / D[s, k]
            for i in range(U.shape[1]):
                carried[s, i] = U[k, i] - below * carried[s, i]
                sums[s, i] += weight * carried[s, i] ** 2
