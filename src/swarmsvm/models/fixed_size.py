"""The fixed-size (Nyström) LSSVM, for more rows than a kernel matrix can hold."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, eigh, solve_triangular
from sklearn.cluster import kmeans_plusplus

from swarmsvm.models.kernels import rbf_kernel
from swarmsvm.models.lssvm import ridge

BLOCK_ROWS = 2048
# Directions whose eigenvalue is a smaller share of the largest hold mostly rounding error.
EIGENVALUE_FLOOR = 1e-8
POOL_PER_CENTRE = 10


def choose_centres(X: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the positions of up to ``count`` rows that spread over ``X``, by k-means++ seeding."""
    if len(X) <= count:
        return np.arange(len(X))
    pool = rng.permutation(len(X))[: POOL_PER_CENTRE * count]
    seed = int(rng.integers(2**31))
    _, chosen = kmeans_plusplus(X[pool], count, random_state=seed, n_local_trials=1)
    return np.unique(pool[chosen])


def nystrom_map(centres: np.ndarray, gamma: float) -> np.ndarray:
    """Return ``P`` such that the features ``k(x, centres) @ P`` reproduce the centres' kernel."""
    eigenvalues, vectors = eigh(rbf_kernel(centres, centres, gamma), driver="evd")
    kept = eigenvalues > EIGENVALUE_FLOOR * eigenvalues[-1]
    return vectors[:, kept] / np.sqrt(eigenvalues[kept])


class FixedSizeLSSVM:
    """Wang's Eq. 2 solved in the primal, on features spanned by a fixed set of centres.

    Time is linear in the rows, and the working memory does not depend on them.

    Parameters
    ----------
    centres : ndarray of shape (m, d)
        With every training row as a centre, the result is the exact LSSVM.
    c, sigma : float
        As in :class:`~swarmsvm.LSSVC`.

    Attributes
    ----------
    coef_, intercept_ : ndarray of shapes (m, k) and (k,)
        The outputs are ``kernel_expansion(X, centres, coef_, sigma**-2) + intercept_``.

    Examples
    --------
    >>> import numpy as np
    >>> from swarmsvm.models.fixed_size import FixedSizeLSSVM
    >>> X, targets = np.arange(4.0)[:, None], np.array([[-1.0], [-1.0], [1.0], [1.0]])
    >>> model = FixedSizeLSSVM(X[[0, 3]], c=10, sigma=2).fit(X, targets, np.ones(4))
    >>> np.sign(model.coef_.ravel())
    array([-1.,  1.])
    """

    def __init__(self, centres: np.ndarray, c: float, sigma: float) -> None:
        self.centres, self.c, self.gamma = centres, c, sigma**-2.0

    def fit(self, X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> "FixedSizeLSSVM":
        """Fit ``targets`` of shape (n, k). A row of weight 2 counts as two copies of that row."""
        size = len(self.centres) + 1
        gram, moments = np.zeros((size, size)), np.zeros((size, targets.shape[1]))
        for start in range(0, len(X), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            roots = np.sqrt(weights[rows, None])
            block = self._design(X[rows]) * roots
            gram += block.T @ block
            moments += block.T @ (targets[rows] * roots)
        # Mapping the sums, and not each block, saves two thirds of the work.
        self._map = np.pad(nystrom_map(self.centres, self.gamma), (0, 1))
        self._map[-1, -1] = 1
        system = self._map.T @ gram @ self._map
        penalised = np.arange(len(system) - 1)  # all but the bias
        system[penalised, penalised] += ridge(self.c)
        self._factor = cholesky(system, lower=True)
        solution = self._map @ cho_solve((self._factor, True), self._map.T @ moments)
        self.coef_, self.intercept_ = solution[:-1], solution[-1]
        return self

    def leave_one_out(self, X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the outputs at some training rows, each under the fit without it.

        The centres stay as they are. A residual grows by ``1 / (1 - h)``, where ``h`` is the
        row's leverage.
        """
        design = self._design(X)
        whitened = solve_triangular(self._factor, self._map.T, lower=True) @ design.T
        leverage = weights * np.einsum("ij,ij->j", whitened, whitened)
        residuals = targets - design[:, :-1] @ self.coef_ - self.intercept_
        return targets - residuals / (1 - leverage[:, None])

    def _design(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([rbf_kernel(X, self.centres, self.gamma), np.ones(len(X))])
