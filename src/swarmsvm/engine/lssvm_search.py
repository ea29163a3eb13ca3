"""``LSSVC``'s scores: from a table over the whole box where one pays, and otherwise one by one."""

import time
from contextlib import suppress
from typing import Any

import numpy as np

from swarmsvm.engine import threads_for
from swarmsvm.engine.chebyshev import Table
from swarmsvm.engine.fast_search import FastSearch, Scores, outcomes
from swarmsvm.engine.lssvm_folds import LssvmFolds
from swarmsvm.models.lssvm import require_memory, winning_class

# A table costs about a hundred exact solves, and more with folds. On few rows those are quick, so
# only a whole study's worth of candidates gets a table there, and then a finer one.
FEW_ROWS = 500
TABLE_BUDGETS = {"few rows": 5000, "folds": 600, "leave one out": 300}
TABLE_TOLERANCE, FINE_TOLERANCE = 4e-3, 1e-4
LARGEST_CONDITION = 1e10  # beyond this the table's decomposition is no longer accurate enough


class LssvmSearch(FastSearch):
    """A search over an ``LSSVC``'s c and sigma."""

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
        return outcomes(scores, True, time.perf_counter() - start)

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
