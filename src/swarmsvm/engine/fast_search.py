"""From a candidate to its scores: the quickest answer whose error cannot show in them."""

import time
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from swarmsvm.engine import threads_for
from swarmsvm.engine.folds import Folds
from swarmsvm.engine.quick_scores import FoldScorer
from swarmsvm.models.lssvm import scale_gamma
from swarmsvm.tuning.validation import TIMES, Validation

DISPATCH_SECONDS = 0.03  # handing a batch to joblib takes this long, so quicker ones stay here

Scores = tuple[np.ndarray | None, bool]  # a row, fold by fold, and whether they are approximate


def outcomes(scores: np.ndarray, approximate: bool, seconds: float) -> list:
    """Return an outcome for each row of scores, with the time shared equally."""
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
        return None if scores is None else outcomes(scores, approximate, seconds)[0]

    def _set_up(self, model: Any, spans: list[tuple], budget: int, memory: float) -> None:
        raise NotImplementedError

    def _scores(self, penalty: float, width: Any, exact: bool) -> Scores:
        raise NotImplementedError
