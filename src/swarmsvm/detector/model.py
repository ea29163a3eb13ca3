"""The trained detector: an encoder, kernel expansions and a decision rule, all plain arrays."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from swarmsvm.detector.encoder import BLOCK_ROWS, Encoder
from swarmsvm.engine.expansion import Expansion

ALARMS = np.array(["", "classifier", "novelty", "both"])
# For each row: its place among the classes, its score, and its place in ALARMS.
Decisions = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Cascade:
    """The papers' rule: the first stage with a positive output claims the row for its class.

    ``order`` holds the stages' classes, normal first, and last the class of unclaimed rows.
    """

    order: np.ndarray

    def decide(self, X: np.ndarray, expansions: list[Expansion]) -> Decisions:
        """Return each point's class code, score and alarm."""
        scores = -expansions[0].evaluate(X)[0][:, 0]
        stage_reached = (scores >= 0).astype(int)
        for stage, expansion in enumerate(expansions[1:], start=1):
            waiting = np.flatnonzero(stage_reached == stage)
            stage_reached[waiting] += expansion.evaluate(X[waiting])[0][:, 0] <= 0
        return self.order[stage_reached], scores, np.minimum(stage_reached, 1)


@dataclass(frozen=True, eq=False)
class LeastCost:
    """Flag what looks like an attack or unlike anything normal, and name it at least cost.

    Attributes
    ----------
    costs : ndarray
        The cost of each prediction (columns) for each true class (rows). Class 0 is normal.
    threshold : float
        A row is flagged if its estimate of attack, 1 less the normal output, is above this.
    radius : float
        It is also flagged if it lies farther than this from every normal centre.
    n_normal : int
        How many of the centres, from the first, are normal rows; 0 for no novelty alarm.
    """

    costs: np.ndarray
    threshold: float = 0.5
    radius: float = 1.0
    n_normal: int = 0

    def decide(self, X: np.ndarray, expansions: list[Expansion]) -> Decisions:
        """Return each point's class code, score and alarm."""
        (expansion,) = expansions
        return self.judge(*expansion.evaluate(X, self.n_normal))

    def judge(self, outputs: np.ndarray, distances: np.ndarray) -> Decisions:
        """Decide from the estimated class probabilities and the distances to normal traffic."""
        scores = 1 - outputs[:, 0] - self.threshold
        alarms = (scores > 0).astype(int)
        if self.n_normal:
            novelty = (distances - self.radius) / (distances + self.radius)
            scores, alarms = np.maximum(scores, novelty), alarms + 2 * (novelty > 0)
        # The threshold has paid for false alarms, so a name is chosen as if the alarm were true.
        expected = sum(outputs[:, [k]] * self.costs[k, 1:] for k in range(1, len(self.costs)))
        return np.where(scores > 0, np.argmin(expected, axis=1) + 1, 0), scores, alarms


@dataclass(frozen=True, eq=False)
class Detector:
    """What :func:`fit_detector` returns and :func:`load_model` reads.

    Attributes
    ----------
    classes : list
        The labels that it predicts, with the normal one first.
    settings : dict
        How it was trained: the recipe, the seed, the rows used and the tuned parameters.
    ranges : dict
        The least, median and greatest training value of each number column. Empty in format 1.
    """

    encoder: Encoder
    expansions: list[Expansion]
    rule: Cascade | LeastCost
    classes: list
    settings: dict
    ranges: dict = field(default_factory=dict)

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

    @property
    def held_out(self) -> dict | None:
        """The ``false_alarms`` and each class's ``recall`` on training rows left out of the fit.

        Both are fractions. A model of format 1 has None.
        """
        if rates := self.settings.get("held_out"):
            recall = dict(zip(self.classes, rates["recalls"], strict=True))
            return {"false_alarms": rates["false_alarms"], "recall": recall}
        return None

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
        return self.explain(features)[:2]

    def explain(self, features: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return what :meth:`detect` does, and then the alarm that fired for each row.

        That is "classifier" for a row like the attacks in training, "novelty" for one far from
        all normal traffic, "both", or "" for a row that is not flagged.
        """
        codes = self.encoder.codes(features)
        # A flood repeats one record many times over, and a run of copies needs one decision.
        fresh = np.ones(len(codes), bool)
        fresh[1:] = (codes[1:] != codes[:-1]).any(axis=1)
        firsts, run = np.flatnonzero(fresh), np.cumsum(fresh) - 1
        winners, scores, alarms = (np.empty(len(firsts), kind) for kind in (int, float, int))
        for start in range(0, len(firsts), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            points = self.encoder.points(codes[firsts[rows]])
            winners[rows], scores[rows], alarms[rows] = self.rule.decide(points, self.expansions)
        return np.array(self.classes)[winners[run]], scores[run], ALARMS[alarms[run]]

    def count_outside(self, features: pd.DataFrame, copies: np.ndarray | None = None) -> dict:
        """Count, by column, the numbers outside the training range and the unknown symbols.

        ``copies`` says how many rows each one stands for.
        """
        outside = {name: self.encoder.symbol_codes(features[name]) == 0 for name in self.symbols}
        for name, (least, _, greatest) in self.ranges.items():
            values = features[name].to_numpy(float, na_value=np.nan)
            outside[name] = (values < least) | (values > greatest)
        copies = np.ones(len(features), int) if copies is None else copies
        return {name: int(copies[rows].sum()) for name, rows in outside.items()}
