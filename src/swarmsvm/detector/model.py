"""The trained detector: an encoder, kernel expansions and a decision rule, all plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from swarmsvm.detector.encoder import BLOCK_ROWS, Encoder, read_codes
from swarmsvm.engine.expansion import Expansion


@dataclass(frozen=True, eq=False)
class Cascade:
    """The papers' rule: the first stage with a positive output claims the row for its class.

    ``order`` holds the stages' classes, normal first, and last the class of unclaimed rows.
    """

    order: np.ndarray

    def decide(self, X: np.ndarray, expansions: list[Expansion]) -> tuple[np.ndarray, np.ndarray]:
        """Return each point's class code and score."""
        scores = -expansions[0].evaluate(X)[0][:, 0]
        stage_reached = (scores >= 0).astype(int)
        for stage, expansion in enumerate(expansions[1:], start=1):
            waiting = np.flatnonzero(stage_reached == stage)
            stage_reached[waiting] += expansion.evaluate(X[waiting])[0][:, 0] <= 0
        return self.order[stage_reached], scores


@dataclass(frozen=True, eq=False)
class LeastCost:
    """Flag what looks like an attack or unlike anything normal, and name it at least cost.

    Attributes
    ----------
    costs : ndarray
        The cost of each prediction (columns) for each true class (rows). Class 0 is normal.
    threshold : float
        A row is flagged if its estimated probability of being an attack is above this.
    radius : float
        It is also flagged if it lies farther than this from every normal centre.
    n_normal : int
        How many of the centres, from the first, are normal rows; 0 for no novelty stage.
    """

    costs: np.ndarray
    threshold: float = 0.5
    radius: float = 1.0
    n_normal: int = 0

    def decide(self, X: np.ndarray, expansions: list[Expansion]) -> tuple[np.ndarray, np.ndarray]:
        """Return each point's class code and score."""
        (expansion,) = expansions
        return self.judge(*expansion.evaluate(X, self.n_normal))

    def judge(self, outputs: np.ndarray, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Decide from the estimated class probabilities and the distances to normal traffic."""
        scores = 1 - outputs[:, 0] - self.threshold
        if self.n_normal:
            scores = np.maximum(scores, (distances - self.radius) / (distances + self.radius))
        # The threshold has paid for false alarms, so a name is chosen as if the alarm were true.
        expected = sum(outputs[:, [k]] * self.costs[k, 1:] for k in range(1, len(self.costs)))
        return np.where(scores > 0, np.argmin(expected, axis=1) + 1, 0), scores


@dataclass(frozen=True, eq=False)
class Detector:
    """What :func:`fit_detector` returns and :func:`load_model` reads.

    Attributes
    ----------
    classes : list
        The labels that it predicts, with the normal one first.
    settings : dict
        How it was trained: the recipe, the seed, the rows used and the tuned parameters.
    """

    encoder: Encoder
    expansions: list[Expansion]
    rule: Cascade | LeastCost
    classes: list
    settings: dict

    @property
    def columns(self) -> list:
        """The names of the features."""
        return self.encoder.columns

    @property
    def symbols(self) -> dict:
        """The symbols met in training, for each column that does not hold numbers."""
        return self.encoder.symbols

    @property
    def normal(self) -> Any:
        """The label of normal traffic."""
        return self.classes[0]

    def detect(self, features: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Classify each row. Columns are matched by name, and others are ignored.

        Returns
        -------
        predictions : ndarray
            One of ``classes`` for each row.
        scores : ndarray
            Positive for a flagged row, and higher for one more like an attack. They are not
            probabilities. A row's score does not depend on the other rows.
        """
        codes = read_codes(features, self.columns, self.symbols, self.encoder.logs)
        # A flood repeats one record many times over, and a run of copies needs one decision.
        fresh = np.ones(len(codes), bool)
        fresh[1:] = (codes[1:] != codes[:-1]).any(axis=1)
        codes, run = codes[fresh], np.cumsum(fresh) - 1
        winners, scores = np.empty(len(codes), int), np.empty(len(codes))
        for start in range(0, len(codes), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            points = self.encoder.points(codes[rows])
            winners[rows], scores[rows] = self.rule.decide(points, self.expansions)
        return np.array(self.classes)[winners[run]], scores[run]
