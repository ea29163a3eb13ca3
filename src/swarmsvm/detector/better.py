"""The default recipe: an LSSVM tuned against attack types that it has not seen."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy.linalg import lapack
from scipy.stats import rankdata

from swarmsvm.detector.encoder import Encoder, find_symbols, read_codes
from swarmsvm.detector.model import Detector, LeastCost
from swarmsvm.detector.problem import Problem
from swarmsvm.engine.expansion import Expansion
from swarmsvm.models.fixed_size import FixedSizeLSSVM, choose_centres
from swarmsvm.models.kernels import distinct_rows, gaussian, rbf_kernel, squared_distances
from swarmsvm.models.lssvm import factorise, leave_one_out, ridge, solve_lssvm
from swarmsvm.optimizers import minimize

MAX_EXACT_ROWS = 2048
NORMAL_CENTRES, ATTACK_CENTRES = 1024, 512
NORMAL_TUNING_ROWS, ATTACK_TUNING_ROWS = 500, 300
CALIBRATION_ROWS = 10_000
MAX_INDICATORS = 384
EVALUATIONS = 40
FOLDS = 5
# c, and sigma as a multiple of the root-mean-square distance between two tuning rows.
SEARCH_BOX = np.array([[1, 100], [0.2, 2]])
# The share of normal rows that costs are quoted at, as in Liu et al.'s samples.
NORMAL_SHARE = 0.75


@dataclass(frozen=True)
class Recipe:
    """The ideas of the default recipe, each of which can be left out.

    ``budget`` is the share of held-out normal rows that may be flagged. At 0 a row is flagged
    only when an attack is more likely than not, and there is no novelty stage.
    """

    logs: bool = True
    standardise: bool = True
    one_hot: bool = True
    log_box: bool = True
    class_weights: bool = True
    novelty: bool = True
    budget: float = 0.01

    def fit(self, problem: Problem, seed: int, say: Callable[[str], None]) -> Detector:
        """Merge duplicates, tune ``c`` and ``sigma``, fit every row and set the thresholds."""
        rng = np.random.default_rng(seed)
        distinct, copies = merge_duplicates(problem)
        weights = self.weigh(distinct.types, copies)
        encoder = self.fit_encoder(distinct.features, self.weigh(distinct.types))
        X = encoder.encode(distinct.features)
        say(f"Tuning c and sigma; {len(X):,} of the {copies.sum():,} rows are distinct")
        rows = deal(distinct.types, NORMAL_TUNING_ROWS, ATTACK_TUNING_ROWS, rng)
        c, sigma = self.tune(X[rows], distinct.take(rows), seed)
        exact = len(X) <= MAX_EXACT_ROWS
        model = "exact" if exact else "fixed-size"
        say(f"Fitting the {model} LSSVM with c = {c:.3g} and sigma = {sigma:.3g}")

        targets = np.eye(len(problem.classes))[distinct.labels]
        checked = deal(distinct.types, CALIBRATION_ROWS, 0, rng)
        if exact:
            centres = np.arange(len(X))
            factor = factorise(rbf_kernel(X, X, sigma**-2), ridge(c, weights))
            coef, bias = solve_lssvm(factor, targets)
            outputs = leave_one_out(factor, targets)[checked]
        else:
            centres = spread_centres(X, distinct.types, rng)
            fitted = FixedSizeLSSVM(X[centres], c, sigma).fit(X, targets, weights)
            coef, bias = fitted.coef_, fitted.intercept_
            outputs = fitted.leave_one_out(X[checked], targets[checked], weights[checked])
        normal_centres = centres[distinct.types[centres] == 0]
        distances = nearest_other(X, checked, normal_centres)
        ceiling = even_odds(distinct.types, weights / copies)
        rule = self.calibrate(problem.costs, outputs, distances, len(normal_centres), ceiling)
        settings = asdict(self) | {"model": model, "c": c, "sigma": sigma}
        settings["rows_used"] = len(problem.labels)
        expansion = Expansion(X[centres], coef, bias, sigma**-2)
        return Detector(encoder, [expansion], rule, problem.classes, settings)

    def weigh(self, types: np.ndarray, copies: np.ndarray | int = 1) -> np.ndarray:
        """Weigh each row by its copies, and lift a rare type halfway to normal on a log scale."""
        weights = np.ones(len(types)) * copies
        totals = np.bincount(types, weights)
        return weights * np.sqrt(totals[0] / totals[types]) if self.class_weights else weights

    def fit_encoder(self, features: pd.DataFrame, weights: np.ndarray) -> Encoder:
        """Learn the symbols and the scale of each column."""
        columns, symbols = features.columns.tolist(), find_symbols(features)
        codes = read_codes(features, columns, symbols, self.logs)
        low, span = codes.min(axis=0), np.ptp(codes, axis=0)
        if self.standardise:
            mean = np.average(codes, axis=0, weights=weights)
            deviation = np.sqrt(np.average((codes - mean) ** 2, axis=0, weights=weights))
            # The median leaves most entries zero. A column that never varied counts if it does.
            low, span = np.median(codes, axis=0), np.where(span > 0, 4 * deviation, 0.4)
        high, indicators = low + span, 0
        if self.one_hot and symbols:
            indicators = max(2, MAX_INDICATORS // len(symbols))
            # Two different symbols then lie 1 apart, as do numbers four deviations apart.
            high[[name in symbols for name in columns]] = np.sqrt(2)
        return Encoder(columns, symbols, self.logs, low, high, indicators)

    def tune(self, X: np.ndarray, problem: Problem, seed: int) -> tuple[float, float]:
        """Return the ``(c, sigma)`` that CMVO finds cheapest on seen and unseen attacks alike."""
        labels, types, costs = problem.labels, problem.types, problem.costs
        squares, normals = squared_distances(X, X), np.flatnonzero(labels == 0)
        distances = nearest_other(X, np.arange(len(X)), normals)
        targets, weights = np.eye(len(costs))[labels], self.weigh(types)
        shares, groups = row_shares(types), held_out_groups(labels, types)
        ceiling = even_odds(types, weights)
        box = SEARCH_BOX * [[1], [np.sqrt(squares.mean()) or 1]]

        def parameters(position: np.ndarray) -> list[float]:
            return (np.exp(position) if self.log_box else position).tolist()

        def fitness(position: np.ndarray) -> float:
            c, sigma = parameters(position)
            factor = factorise(gaussian(squares, sigma**-2), ridge(c, weights))
            seen, unseen = held_out_outputs(factor, targets, groups)
            rule = self.calibrate(costs, seen[normals], distances[normals], len(normals), ceiling)
            paid = [costs[labels, rule.judge(outputs, distances)[0]] for outputs in (seen, unseen)]
            # Costs move in steps. The squared error tells apart the candidates on one step.
            return 100 * shares @ (np.mean(paid, axis=0) + ((seen - targets) ** 2).sum(axis=1))

        bounds = np.log(box) if self.log_box else box
        c, sigma = parameters(minimize(fitness, bounds, max_evals=EVALUATIONS, seed=seed).x)
        return c, sigma

    def calibrate(
        self,
        costs: np.ndarray,
        outputs: np.ndarray,
        distances: np.ndarray,
        n_normal: int,
        ceiling: float,
    ) -> LeastCost:
        """Set the thresholds so that, together, they flag the budget's share of these rows.

        ``outputs`` and ``distances`` are those of normal rows, each held out in its turn. The
        budget gives way where it would let pass rows whose estimate of attack is above ``ceiling``.
        """
        allowed = int(self.budget * len(outputs))
        if not allowed:
            return LeastCost(costs)
        evidence = np.array([1 - outputs[:, 0], distances][: 1 + self.novelty])
        # Both stages cut at one rank: the lowest that flags no more rows than are allowed.
        rank = np.sort(rankdata(evidence, "ordinal", axis=1).max(axis=0))[-allowed - 1]
        cuts = np.sort(evidence, axis=1)[:, int(rank) - 1].tolist()
        threshold = min(cuts[0], ceiling)
        if not self.novelty:
            return LeastCost(costs, threshold)
        return LeastCost(costs, threshold, max(cuts[1], 1e-3), n_normal)


def even_odds(types: np.ndarray, lifts: np.ndarray) -> float:
    """Return the output that means "as likely as not" once class weights have lifted the odds."""
    lift = lifts[np.unique(types, return_index=True)[1][1:]].mean()
    return float(lift / (1 + lift))


def merge_duplicates(problem: Problem) -> tuple[Problem, np.ndarray]:
    """Return the distinct rows, normal ones first, and the number of copies of each."""
    # Eight bytes a row stand for it, so that a large table is never copied.
    hashes = pd.util.hash_pandas_object(problem.features, index=False).to_numpy()
    first, group = distinct_rows(np.column_stack([hashes, problem.types.astype(np.uint64)]))
    order = np.argsort(problem.types[first], kind="stable")
    return problem.take(first[order]), np.bincount(group)[order]


def deal(types: np.ndarray, normal: int, attack: int, rng: np.random.Generator) -> np.ndarray:
    """Draw at most so many normal and attack rows, the attacks from each type in turn."""
    shuffled = rng.permutation(len(types))
    turn = pd.Series(shuffled).groupby(types[shuffled]).cumcount()
    dealt = shuffled[np.argsort(turn.to_numpy(), kind="stable")]
    return np.sort(np.r_[dealt[types[dealt] == 0][:normal], dealt[types[dealt] > 0][:attack]])


def spread_centres(X: np.ndarray, types: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Choose centres that cover normal traffic first, and then each attack type."""
    quotas = np.bincount(types[deal(types, NORMAL_CENTRES, ATTACK_CENTRES, rng)])
    centres = []
    for kind in np.flatnonzero(quotas):
        rows = np.flatnonzero(types == kind)
        centres.append(rows[choose_centres(X[rows], quotas[kind], rng)])
    return np.concatenate(centres)


def nearest_other(X: np.ndarray, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the distance from each of ``rows`` to the nearest of ``centres`` but itself."""
    squares = squared_distances(X[rows], X[centres])
    squares[rows[:, None] == centres] = np.inf
    return np.sqrt(squares.min(axis=1))


def row_shares(types: np.ndarray) -> np.ndarray:
    """Return weights, of sum 1, under which every attack type counts the same."""
    counts = np.bincount(types)
    per_type = np.where(types == 0, NORMAL_SHARE, (1 - NORMAL_SHARE) / np.count_nonzero(counts[1:]))
    return per_type / counts[types]


def held_out_groups(labels: np.ndarray, types: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each attack type or, if the types are just the classes, of each fold.

    The rows are sorted by class, so taking every fifth gives stratified folds.
    """
    if len(np.unique(types)) > len(np.unique(labels)):
        return [np.flatnonzero(types == kind) for kind in np.unique(types)[1:]]
    return [np.arange(fold, len(labels), FOLDS) for fold in range(FOLDS)]


def held_out_outputs(
    factor: np.ndarray, targets: np.ndarray, groups: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return an LSSVM's outputs with each row left out, and with each group left out.

    With ``A`` the bordered matrix of Wang's Eq. 7, the residuals of a group ``G`` under the
    model fitted without it solve ``(A^-1)_GG r = alpha_G``. Rows in no group are left out singly.
    """
    alpha, _ = solve_lssvm(factor, targets)
    root, _ = lapack.dtrtri(factor, lower=True)
    from_ones = root.T @ root.sum(axis=1)
    border = from_ones / np.sqrt(from_ones.sum())
    singly = targets - alpha / (np.einsum("ij,ij->j", root, root) - border**2)[:, None]
    grouped = singly.copy()
    for rows in groups:
        part = root[:, rows]
        block = part.T @ part - np.outer(border[rows], border[rows])
        grouped[rows] = targets[rows] - np.linalg.solve(block, alpha[rows])
    return singly, grouped
