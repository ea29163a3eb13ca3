"""Score training rows as if each were new, and set thresholds that keep a false-alarm budget."""

import numpy as np
from scipy.stats import rankdata

from swarmsvm.engine.expansion import Expansion
from swarmsvm.metrics import confusion, recalls
from swarmsvm.models.kernels import rbf_kernel
from swarmsvm.models.lssvm import factorise, leave_one_out, solve_lssvm

FOLDS = 5
TINY = np.finfo(float).tiny


def stratified_folds(labels: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each fold, which are every fifth of each class, however few it has."""
    by_class = np.argsort(labels, kind="stable")
    return [by_class[fold::FOLDS] for fold in range(min(FOLDS, len(labels)))]


def fit_exact(
    X: np.ndarray, targets: np.ndarray, ridges: np.ndarray | float, sigma: float, copies: np.ndarray
) -> tuple[Expansion, np.ndarray]:
    """Return the exact LSSVM, and each row's outputs with one of its copies left out."""
    factor = factorise(rbf_kernel(X, X, sigma**-2), ridges)
    alpha, b = solve_lssvm(factor, targets)
    # Leaving a row out divides its residual by 1 - leverage, and a copy has its share of that.
    fitted, left_out = (alpha.T * ridges).T, targets - leave_one_out(factor, targets)
    leverage = 1 - np.abs(fitted).sum(axis=1) / np.abs(left_out).sum(axis=1).clip(TINY)
    outputs = targets - fitted / (1 - leverage / copies).clip(TINY)[:, None]
    return Expansion(X, alpha, b, sigma**-2), outputs


def alarms_allowed(n_normal: int, budget: float) -> int:
    """Return how many of the ``n_normal + 1`` ranks open to a new normal row may be flagged."""
    return int(budget * (n_normal + 1))


def budget_thresholds(scores: np.ndarray, budget: float) -> list[float]:
    """Return a threshold for each alarm, given its held-out scores as a row of ``scores``.

    A new normal row exceeds any of them with a probability of at most ``budget``, provided that
    :func:`alarms_allowed` has a rank for each alarm.

    Examples
    --------
    >>> budget_thresholds(np.arange(1.0, 100.0)[None], 0.05)
    [95.0]
    """
    # A new row may also land just above each threshold, which costs one rank an alarm.
    flagged = max(0, alarms_allowed(scores.shape[1], budget) - len(scores))
    # Every alarm cuts at one rank: the lowest that flags no more of these rows than that.
    highest_rank = rankdata(scores, "ordinal", axis=1).max(axis=0)
    cut = int(np.sort(highest_rank)[-flagged - 1])
    return np.sort(scores, axis=1)[:, cut - 1].tolist()


def single_threshold(scores: np.ndarray, budget: float, even_odds: float) -> float:
    """Return a lone alarm's threshold: at least ``even_odds`` if the budget needs more rows."""
    if len(scores) < 2:  # with its only normal row held out, a model knows nothing of normal
        return even_odds
    (threshold,) = budget_thresholds(scores[None], budget)
    return threshold if alarms_allowed(len(scores), budget) else max(threshold, even_odds)


def held_out_rates(classes: list, labels: np.ndarray, predicted: np.ndarray) -> dict:
    """Return what :attr:`Detector.held_out` reports, from held-out rows' class codes."""
    counts = confusion(labels, predicted, range(len(classes)))
    return {
        "normal_rows": int(counts[0].sum()),
        "false_alarms": float(counts[0, 1:].sum() / counts[0].sum()),
        "recalls": recalls(counts).tolist(),
    }
