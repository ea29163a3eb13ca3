"""The default recipe: an LSSVM tuned against attack types that it has not seen."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from swarmsvm.detector.encoder import Encoder, find_symbols, fit_min_max
from swarmsvm.detector.held_out import (
    alarms_allowed,
    budget_thresholds,
    fit_exact,
    held_out_rates,
    single_threshold,
    stratified_folds,
)
from swarmsvm.detector.model import Detector, LeastCost
from swarmsvm.detector.training_set import TrainingSet
from swarmsvm.engine import threads_for
from swarmsvm.engine.expansion import Expansion
from swarmsvm.models.fixed_size import FixedSizeLSSVM, choose_centres
from swarmsvm.models.kernels import distinct_rows, gaussian, squared_distances
from swarmsvm.models.lssvm import factorise, held_out_values, ridge
from swarmsvm.optimizers import minimize

MAX_EXACT_ROWS = 2048
# Numbers of (normal, attack) rows: as centres, for tuning, and held out to set the thresholds.
CENTRES, TUNING_ROWS, HELD_OUT_ROWS = (1024, 512), (500, 300), (10_000, 2000)
MAX_INDICATORS = 384  # of all symbol columns together, so that rare symbols cost no memory
EVALUATIONS = 40
# c, and sigma as a multiple of the root-mean-square distance between two tuning rows.
SEARCH_BOX = np.array([[1, 100], [0.2, 2]])
# The share of normal rows that costs are quoted at, as in Liu et al.'s samples.
NORMAL_SHARE = 0.75
# A KDD feature that never varied is a rare sign, such as a root shell, and counts when it comes.
CONSTANT_DEVIATION = 0.1
SMALLEST_RADIUS = 1e-3  # well above the rounding error of a distance


@dataclass(frozen=True)
class Recipe:
    """The parts of the default recipe, each of which can be left out.

    ``budget`` is the share of normal rows that may be flagged. With None, a row is flagged when
    the outputs favour an attack, and there is no novelty alarm.
    """

    logs: bool = True
    standardise: bool = True
    one_hot: bool = True
    log_box: bool = True
    class_weights: bool = True
    novelty: bool = True
    budget: float | None = 0.01

    def fit(self, training: TrainingSet, seed: int, say: Callable[[str], None]) -> Detector:
        """Merge duplicates, tune ``c`` and ``sigma``, fit every row and set the thresholds."""
        rng = np.random.default_rng(seed)
        distinct, copies = merge_duplicates(training)
        encoder = self.fit_encoder(distinct.features, self.weigh(distinct.types))
        X = encoder.encode(distinct.features)
        say(f"Tuning c and sigma; {len(X):,} of the {len(training.labels):,} rows are distinct")
        rows = draw_evenly(distinct.types, TUNING_ROWS, rng)
        with threads_for(len(rows)):
            c, sigma = self.tune(X[rows], distinct.take(rows), seed)
        exact = len(X) <= MAX_EXACT_ROWS
        model = "exact" if exact else "fixed-size"
        say(f"Fitting the {model} LSSVM with c = {c:.3g} and sigma = {sigma:.3g}")

        targets = np.eye(len(training.classes))[distinct.labels]
        weights = self.weigh(distinct.types, copies)
        held = draw_held_out(distinct.labels, copies, rng)
        if exact:
            centres = np.arange(len(X))
            expansion, outputs = fit_exact(X, targets, ridge(c, weights), sigma, copies)
            outputs = outputs[held]
        else:
            centres = spread_centres(X, distinct.types, rng)
            fitted = FixedSizeLSSVM(X[centres], c, sigma).fit(X, targets, weights)
            expansion = Expansion(X[centres], fitted.coef_, fitted.intercept_, sigma**-2)
            outputs = fitted.leave_one_out(X[held], targets[held], (weights / copies)[held])
        normal_centres, labels = centres[distinct.labels[centres] == 0], distinct.labels[held]
        distances, normal = nearest_other(X, held, normal_centres), labels == 0
        rule = self.calibrate(
            training.costs, outputs[normal], distances[normal], len(normal_centres)
        )
        rates = held_out_rates(training.classes, labels, rule.judge(outputs, distances)[0])
        settings = asdict(self) | {"model": model, "c": c, "sigma": sigma, "held_out": rates}
        settings["rows_used"] = len(training.labels)
        return Detector(encoder, [expansion], rule, training.classes, settings)

    def weigh(self, types: np.ndarray, copies: np.ndarray | int = 1) -> np.ndarray:
        """Weigh each row by its copies, and lift a rare type halfway to normal on a log scale."""
        weights = np.ones(len(types)) * copies
        totals = np.bincount(types, weights)
        return weights * np.sqrt(totals[0] / totals[types]) if self.class_weights else weights

    def fit_encoder(self, features: pd.DataFrame, weights: np.ndarray) -> Encoder:
        """Learn the symbols and the scale of each column."""
        encoder = fit_min_max(features, find_symbols(features), self.logs)
        low, high, indicators = encoder.low, encoder.high, 0
        if self.standardise:
            codes = encoder.codes(features)
            mean = np.average(codes, axis=0, weights=weights)
            deviation = np.sqrt(np.average((codes - mean) ** 2, axis=0, weights=weights))
            deviation[low == high] = CONSTANT_DEVIATION
            low = np.median(codes, axis=0)  # it leaves most entries zero, which is faster
            high = low + 4 * deviation
        if self.one_hot and encoder.symbols:
            indicators = max(2, MAX_INDICATORS // len(encoder.symbols))
            # Two different symbols then lie 1 apart, as do numbers four deviations apart.
            high[[name in encoder.symbols for name in encoder.columns]] = np.sqrt(2)
        return replace(encoder, low=low, high=high, indicators=indicators)

    def tune(self, X: np.ndarray, training: TrainingSet, seed: int) -> tuple[float, float]:
        """Return the ``(c, sigma)`` that CMVO finds cheapest on seen and unseen attacks alike."""
        labels, types, costs = training.labels, training.types, training.costs
        squares, normals = squared_distances(X, X), np.flatnonzero(labels == 0)
        distances = nearest_other(X, np.arange(len(X)), normals)
        targets, weights = np.eye(len(costs))[labels], self.weigh(types)
        shares, groups = row_shares(types), held_out_groups(labels, types)
        box = SEARCH_BOX * [[1], [np.sqrt(squares.mean()) or 1]]
        # On so few rows, a strict threshold would hang on the oddest two or three. So tuning
        # allows each alarm one row more, and caps the threshold at the weighted even odds.
        spare = (1 + self.novelty) / len(normals)
        lenient = replace(self, budget=self.budget and min(self.budget + spare, 0.5))
        lift = weights[np.unique(types, return_index=True)[1][1:]].mean()

        def parameters(position: np.ndarray) -> list[float]:
            return (np.exp(position) if self.log_box else position).tolist()

        def fitness(position: np.ndarray) -> float:
            c, sigma = parameters(position)
            factor = factorise(gaussian(squares, sigma**-2), ridge(c, weights))
            seen, unseen = held_out_values(factor, targets, groups)
            rule = lenient.calibrate(costs, seen[normals], distances[normals], len(normals))
            rule = replace(rule, threshold=min(rule.threshold, lift / (1 + lift)))
            paid = [costs[labels, rule.judge(outputs, distances)[0]] for outputs in (seen, unseen)]
            # Costs move in steps. The squared error tells apart the candidates on one step.
            return 100 * shares @ (np.mean(paid, axis=0) + ((seen - targets) ** 2).sum(axis=1))

        bounds = np.log(box) if self.log_box else box
        c, sigma = parameters(minimize(fitness, bounds, max_evals=EVALUATIONS, seed=seed).x)
        return c, sigma

    def calibrate(
        self, costs: np.ndarray, outputs: np.ndarray, distances: np.ndarray, n_normal: int
    ) -> LeastCost:
        """Set the alarms from held-out normal rows' outputs and distances to the normal centres."""
        if self.budget is None:
            return LeastCost(costs)
        attack = 1 - outputs[:, 0]
        if self.novelty and n_normal > 1 and alarms_allowed(len(attack), self.budget) >= 2:
            threshold, radius = budget_thresholds(np.array([attack, distances]), self.budget)
            return LeastCost(costs, threshold, max(radius, SMALLEST_RADIUS), n_normal)
        return LeastCost(costs, single_threshold(attack, self.budget, even_odds=0.5))


def default_recipe(
    training: TrainingSet, seed: int, say: Callable[[str], None], budget: float | None
) -> Detector:
    """Fit the whole recipe, with its own budget unless one is given."""
    return Recipe(budget=budget or Recipe.budget).fit(training, seed, say)


def merge_duplicates(training: TrainingSet) -> tuple[TrainingSet, np.ndarray]:
    """Return the distinct rows, normal ones first, and the number of copies of each."""
    # Eight bytes a row stand for it, so that a large table is never copied.
    hashes = pd.util.hash_pandas_object(training.features, index=False).to_numpy()
    first, group = distinct_rows(np.column_stack([hashes, training.types.astype(np.uint64)]))
    order, copies = np.argsort(training.types[first], kind="stable"), np.bincount(group)
    # A table joined to itself holds no more evidence, and each held-out row would have a twin.
    return training.take(first[order]), copies[order] // np.gcd.reduce(copies)


def draw_evenly(types: np.ndarray, most: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Draw at most so many normal and attack rows, the attacks from each type in turn."""
    shuffled = rng.permutation(len(types))
    turn = pd.Series(shuffled).groupby(types[shuffled]).cumcount()
    rows = shuffled[np.argsort(turn.to_numpy(), kind="stable")]
    return np.sort(np.r_[rows[types[rows] == 0][: most[0]], rows[types[rows] > 0][: most[1]]])


def draw_held_out(labels: np.ndarray, copies: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw the distinct rows to hold out, in proportion to their copies, as traffic brings them."""
    rows = np.repeat(np.arange(len(labels)), copies)
    return rows[draw_evenly(labels[rows], HELD_OUT_ROWS, rng)]


def spread_centres(X: np.ndarray, types: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Choose centres that cover normal traffic first, and then each attack type."""
    quotas = np.bincount(types[draw_evenly(types, CENTRES, rng)])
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
    """Return the rows of each attack type or, if the types are just the classes, of each fold."""
    if len(np.unique(types)) > len(np.unique(labels)):
        return [np.flatnonzero(types == kind) for kind in np.unique(types)[1:]]
    return stratified_folds(labels)
