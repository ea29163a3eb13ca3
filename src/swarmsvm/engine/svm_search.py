"""``SVC``'s scores: in single precision, and again along LIBSVM's path where they could differ."""

from itertools import chain
from typing import Any

import numpy as np

from swarmsvm.engine.compiling import aligned
from swarmsvm.engine.fast_search import FastSearch, Scores
from swarmsvm.engine.simd import TILE
from swarmsvm.engine.svm_folds import Estimate, SvmFolds
from swarmsvm.engine.votes import contenders

SCORE_RANGE = 0.01  # the most that an SVM solver's errors may move a mean score, from end to end


class SvmSearch(FastSearch):
    """A search over an ``SVC``'s C and gamma."""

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
        self.sizes = [len(test) for solver in self.solvers for test in solver.tests]
        self.starts = np.cumsum([0, *self.sizes])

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
        values, errors = self._estimate(C, solves, room)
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

    def _estimate(self, C: float, solves: list[tuple], room: np.ndarray) -> Estimate:
        """Solve in single precision; or, where that would be in vain, return infinite errors."""
        if all(solver.suits_single_precision(C, gamma) for solver, gamma, _ in solves):
            parts = chain.from_iterable(s.estimates(C, gamma, room) for s, gamma, _ in solves)
            if not self._is_hopeless(*(first := next(parts))):
                values, errors = map(np.hstack, zip(first, *parts, strict=True))
                return values, errors
        pairs, folds = len(self.pairs), len(self.sizes)
        return np.zeros((pairs, self.starts[-1])), np.full((pairs, folds), np.inf)

    def _is_hopeless(self, values: np.ndarray, errors: np.ndarray) -> bool:
        """Say whether a ranking's first fold alone could move the mean score too far."""
        if not self.scorer.ranks or self.problems[0].splits is None:
            return False
        (own,) = self.scorer.first_fold.range_of_ranks(values[0], errors[0, 0])
        return own > SCORE_RANGE * len(self.scorer.folds)

    def _unsure(self, values: np.ndarray, errors: np.ndarray) -> np.ndarray | None:
        """Mark the values to solve for again, if errors all one way could move the score."""
        if self.scorer.ranks:
            ranges = self.scorer.range_of_ranks(values[0], errors[0].repeat(self.sizes))
        else:
            could_win = contenders(values, errors, self.pairs, self.starts)
            if not (contested := could_win.sum(axis=0) > 1).any():
                return None
            ranges = self.scorer.range_of_labels(could_win)
        if np.isinf(errors).any():
            ranges[:] = np.inf
        if ranges.mean() <= SCORE_RANGE:
            return None
        unsure = (ranges > SCORE_RANGE)[None, self.scorer.fold]
        if self.scorer.ranks:
            return unsure
        # A pair's vote matters only if one of the two could win the row.
        matters = (could_win & contested & unsure)[self.pairs].any(axis=1)
        return matters & (abs(values) <= errors.repeat(self.sizes, axis=1))

    def _answers(self, values: np.ndarray) -> np.ndarray:
        if self.scorer.ranks:
            return values[0]
        no_errors = np.zeros((len(values), len(self.sizes)))
        return contenders(values, no_errors, self.pairs, self.starts).argmax(axis=0)
