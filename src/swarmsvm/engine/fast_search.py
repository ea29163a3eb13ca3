"""From a candidate to its scores: the quickest answer whose error cannot show in them."""

import time
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from swarmsvm.engine import threads_for
from swarmsvm.engine.chebyshev import Table
from swarmsvm.engine.compiling import aligned
from swarmsvm.engine.folds import Folds
from swarmsvm.engine.lssvm_folds import LssvmFolds
from swarmsvm.engine.quick_scores import FoldScorer
from swarmsvm.engine.simd import TILE
from swarmsvm.engine.svm_folds import SvmFolds
from swarmsvm.engine.votes import contenders
from swarmsvm.models.lssvm import require_memory, scale_gamma, winning_class
from swarmsvm.tuning.validation import TIMES, Validation

DISPATCH_SECONDS = 0.03  # handing a batch to joblib takes this long, so quicker ones stay here
SCORE_RANGE = 0.01  # the most that an SVM solver's errors may move a mean score, from end to end
# A table costs about a hundred exact solves, and more with folds. On few rows those are quick, so
# only a whole study's worth of candidates gets a table there, and then a finer one.
FEW_ROWS = 500
TABLE_BUDGETS = {"few rows": 5000, "folds": 600, "leave one out": 300}
TABLE_TOLERANCE, FINE_TOLERANCE = 4e-3, 1e-4
LARGEST_CONDITION = 1e10  # beyond this the table's decomposition is no longer accurate enough

Scores = tuple[np.ndarray | None, bool]  # a row, fold by fold, and whether they are approximate


def _outcomes(scores: np.ndarray, approximate: bool, seconds: float) -> list:
    shared = dict.fromkeys(TIMES, 0.0) | {"mean_fit_time": seconds / scores.size}
    return [{"test_score": own, "approximate": approximate, **shared} for own in scores]


class FastSearch:
    """Per-fold scores of a kernel machine, for one penalty and width after another."""

    PARAMETERS: tuple[str, str]
    tabulated = False

    def __init__(
        self,
        model: Any,
        fixed: dict[str, Any],
        spans: list[tuple],
        problems: list[Folds],
        validation: Validation,
        budget: int,
        memory: float,
    ) -> None:
        self.fixed, self.problems, self.seconds_each = fixed, problems, 0.0
        self.n_jobs, self.rows = validation.options.get("n_jobs"), len(problems[0].X)
        truth = [p.codes[test] for p in problems for _, test in p.splits or []]
        self.scorer = FoldScorer(
            validation.scoring, problems[0].classes, truth or [problems[0].codes]
        )
        # "scale" only comes here with a problem for each fold.
        scaled = spans[1][0] == "scale"
        self.scale = [scale_gamma(p.X[p.fold(0)[0]]) if scaled else np.nan for p in problems]
        with threads_for(self.rows):
            self._set_up(model, spans, budget, memory)

    def score(self, candidates: list[dict], exact: bool) -> list[dict | None]:
        """Return each candidate's outcome, or None where only scikit-learn can give it.

        An outcome is marked ``approximate`` if asking again with ``exact`` could change it.
        """
        with threads_for(self.rows):
            if self.n_jobs is None or len(candidates) * self.seconds_each < DISPATCH_SECONDS:
                return [self._outcome(params, exact) for params in candidates]
            # The solvers release the GIL, and their arrays are too large to send about.
            threads = Parallel(self.n_jobs, require="sharedmem")
            return threads(delayed(self._outcome)(params, exact) for params in candidates)

    def held_out(self, params: dict) -> np.ndarray | None:
        """Return exact held-out decision values, if they can be had without refitting."""
        return None

    def _outcome(self, params: dict, exact: bool) -> dict | None:
        start = time.perf_counter()
        penalty, width = (self.fixed | params).values()
        scores, approximate = self._scores(penalty, width, exact)
        self.seconds_each = seconds = time.perf_counter() - start
        return None if scores is None else _outcomes(scores, approximate, seconds)[0]

    def _set_up(self, model: Any, spans: list[tuple], budget: int, memory: float) -> None:
        raise NotImplementedError

    def _scores(self, penalty: float, width: Any, exact: bool) -> Scores:
        raise NotImplementedError


class SvmSearch(FastSearch):
    """``SVC``: in single precision, and again along LIBSVM's path where a score could differ."""

    PARAMETERS = "C", "gamma"

    def _set_up(self, model: Any, spans: list[tuple], budget: int, memory: float) -> None:
        share, signs_only = memory / len(self.problems), not self.scorer.ranks
        self.solvers = [SvmFolds(p, model.tol, share, signs_only) for p in self.problems]
        n = max(len(p.X) for p in self.problems) + TILE
        left = memory - sum(solver.single.points.distances.nbytes for solver in self.solvers)
        # One cache of kernel rows serves every problem in turn. Each thread takes its own.
        self.room_size = int(np.clip(left / 8, 2 * n, n * n / 2))
        self.idle_rooms: list[np.ndarray] = []
        self.pairs = self.solvers[0].single.pairs
        self.ends = np.cumsum([solver.starts[-1] for solver in self.solvers])
        self.starts = np.cumsum([0, *(len(test) for s in self.solvers for test in s.tests)])

    def _scores(self, penalty: float, width: Any, exact: bool) -> Scores:
        gammas = (
            self.scale
            if width == "scale"
            else [1 / p.X.shape[1] if width == "auto" else float(width) for p in self.problems]
        )
        solves = list(zip(self.solvers, gammas, self.ends, strict=True))
        if any(solver.rounding_spoils_svc(gamma) for solver, gamma, _ in solves):
            return None, False
        try:
            room = self.idle_rooms.pop()
        except IndexError:
            room = aligned((self.room_size,))
        C = float(penalty)
        values, errors = map(
            np.hstack, zip(*(s.estimate(C, g, room) for s, g, _ in solves), strict=True)
        )
        unsure = self._unsure(values, errors)
        # The winner's doubts go to SVC itself, unless that means a fit for every row.
        approximate = unsure is not None and self.problems[0].splits is not None
        declined = approximate and exact
        if unsure is not None and not declined:
            for (solver, gamma, end), start in zip(solves, [0, *self.ends], strict=False):
                solver.refine(C, gamma, room, values[:, start:end], unsure[:, start:end])
        self.idle_rooms.append(room)
        if declined or (unsure is not None and np.isnan(values).any()):
            return None, False
        return self.scorer(self._answers(values)[None]), approximate

    def _unsure(self, values: np.ndarray, errors: np.ndarray) -> np.ndarray | None:
        """Mark the values to solve for again, if errors all one way could move the score."""
        fold, truth = self.scorer.fold, self.scorer.truth
        if self.scorer.ranks:
            if not self.scorer.both_classes or np.isinf(errors).any():
                return np.ones(values.shape, bool)
            shift = errors[0, fold] * (2 * truth - 1)
            best, worst = values[0] + shift, values[0] - shift
        else:
            could_win = contenders(values, errors, self.pairs, self.starts)
            if not (contested := could_win.sum(axis=0) > 1).any():
                return None
            is_truth = np.arange(len(could_win))[:, None] == truth
            best, worst = (
                (could_win * (1 + side)).argmax(axis=0) for side in (is_truth, ~is_truth)
            )
        ranges = np.ptp(self.scorer.quickly([best, worst]), axis=0)
        ranges[np.isinf(errors).any(axis=0)] = np.inf
        if ranges.mean() <= SCORE_RANGE:
            return None
        unsure = (ranges > SCORE_RANGE)[None, fold]
        if self.scorer.ranks:
            return unsure
        matters = (could_win & contested & unsure)[self.pairs].any(axis=1)
        return matters & (abs(values) <= errors[:, fold])

    def _answers(self, values: np.ndarray) -> np.ndarray:
        if self.scorer.ranks:
            return values[0]
        no_errors = np.zeros((len(values), len(self.starts) - 1))
        return contenders(values, no_errors, self.pairs, self.starts).argmax(axis=0)


class LssvmSearch(FastSearch):
    """``LSSVC``: from a table over the whole box where one pays, and otherwise one by one."""

    PARAMETERS = "c", "sigma"

    def _set_up(self, model: Any, spans: list[tuple], budget: int, memory: float) -> None:
        first = self.problems[0]
        n, few = len(first.X), len(first.X) < FEW_ROWS
        require_memory(n, matrices=4 if first.splits else 3)
        tolerance = FINE_TOLERANCE if few else TABLE_TOLERANCE
        self.solvers, self.tables = [LssvmFolds(p, tolerance) for p in self.problems], []
        case = "few rows" if few else "folds" if first.splits else "leave one out"
        if (
            budget < TABLE_BUDGETS[case]
            or n * first.weights().max() * spans[0][1] > LARGEST_CONDITION
        ):
            return
        signs_only = len(first.classes) == 2 and not self.scorer.ranks
        with suppress(FloatingPointError):
            self.tables = [
                Table(solver.for_every_c, spans[0], (low, high), tolerance, signs_only)
                for solver, low, high in zip(
                    self.solvers, *map(self._sigmas, spans[1]), strict=True
                )
            ]
            self.tabulated = True

    def score(self, candidates: list[dict], exact: bool) -> list[dict | None]:
        if exact or not self.tables:
            return super().score(candidates, exact)
        start = time.perf_counter()
        c, sigma = zip(*[(self.fixed | params).values() for params in candidates], strict=True)
        scores = self._scored(np.concatenate([table(c, sigma) for table in self.tables], axis=1))
        return _outcomes(scores, True, time.perf_counter() - start)

    def held_out(self, params: dict) -> np.ndarray | None:
        c, width = (self.fixed | params).values()
        with threads_for(self.rows):
            return self._values(c, width, exact=True)[0]

    def _scores(self, penalty: float, width: Any, exact: bool) -> Scores:
        values, iterated = self._values(penalty, width, exact)
        if values is None:
            return None, False
        return self._scored(values[None]), iterated and self.scorer.ranks

    def _values(self, c: float, width: Any, exact: bool) -> tuple[np.ndarray | None, bool]:
        """Return the held-out values, and whether any came from conjugate gradients."""
        parts, iterated = [], False
        for solver, sigma in zip(self.solvers, self._sigmas(width), strict=True):
            values = None if exact else solver.iterated(c, sigma)
            iterated |= values is not None
            try:
                parts.append(solver.exact(c, sigma) if values is None else values)
            except np.linalg.LinAlgError:
                return None, False
        return np.concatenate(parts), iterated

    def _scored(self, values: np.ndarray) -> np.ndarray:
        if self.scorer.ranks:
            return self.scorer(values)
        winners = winning_class(values.reshape(-1, *values.shape[2:]))
        return self.scorer(winners.reshape(len(values), -1))

    def _sigmas(self, width: Any) -> list[float]:
        return [gamma**-0.5 if width == "scale" else width for gamma in self.scale]
