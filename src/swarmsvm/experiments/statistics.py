"""Intervals and verdicts. The unit is always the data draw, never the optimizer's seed."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

ALPHA = 0.05
POWER = 0.8
# Rates are counts over thousands of rows, so gains that agree to this many decimals are equal.
DECIMALS = 9


class Interval(NamedTuple):
    """A mean and its interval. It prints as mean ± half-width."""

    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.mean:{spec or '.2f'}} ± {self.high - self.mean:{spec.lstrip('+') or '.2f'}}"


def mean_interval(values: ArrayLike, future_runs: float = np.inf, alpha: float = ALPHA) -> Interval:
    """Return the mean with Student's interval, 95% by default, leaving out missing values.

    With ``future_runs``, it is the prediction interval for the mean of that many new runs.
    Fewer than two values give no interval: its ends are NaN.

    Examples
    --------
    >>> from swarmsvm.experiments.statistics import mean_interval
    >>> f"{mean_interval([1, 2, 3]):.2f}"
    '2.00 ± 2.48'
    """
    known = pd.Series(np.asarray(values, dtype=float)).dropna()
    n, mean = len(known), float(known.mean())
    if n < 2:
        return Interval(mean, np.nan, np.nan)
    spread = known.std() * math.sqrt(1 / n + 1 / future_runs)
    half = float(stats.t.isf(alpha / 2, n - 1) * spread)
    return Interval(mean, mean - half, mean + half)


def prediction_interval(values: pd.Series, runs_reported: int, shared: bool = False) -> Interval:
    """Return where a printed mean of ``runs_reported`` runs should lie, 95 times in 100.

    ``values`` has one entry a run, indexed by draw; repeated draws reveal the variance between
    seeds. If the printed runs ``shared`` one sample, only that part of the variance averages away.
    """
    draws = values.groupby(level=0)
    means, seeds = draws.mean(), np.nan_to_num(draws.var().mean())
    samples = max(means.var() - seeds * (1 / draws.count()).mean(), 0)
    printed = samples / (1 if shared else runs_reported) + seeds / runs_reported
    half = stats.t.isf(ALPHA / 2, len(means) - 1) * math.sqrt(means.var() / len(means) + printed)
    return Interval(means.mean(), means.mean() - half, means.mean() + half)


def by_draw(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """Average ``column`` over optimizer seeds: one row a draw, one column a model."""
    return runs.pivot_table(column, "draw", "model", sort=False)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Adjust p-values by Holm's step-down rule.

    Examples
    --------
    >>> from swarmsvm.experiments.statistics import holm
    >>> holm([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    p = np.asarray(p_values, dtype=float)
    order = p.argsort()
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[order.argsort()]


def draws_needed(deviation: float, gain: float, alpha: float = ALPHA) -> float:
    """Return how many paired draws give a t-test 80% power to see ``gain``."""
    if gain == 0:
        return np.inf
    z = stats.norm.isf(alpha / 2)
    # The last term is Guenther's allowance for estimating the deviation.
    return float(np.ceil(((z + stats.norm.ppf(POWER)) * deviation / gain) ** 2 + z**2 / 2))


def verdict(interval: Interval, printed: float = np.nan) -> str:
    """Set a gain's interval against zero and the printed gain, which is NaN if there is none."""
    falls_short = interval.high < printed
    if interval.low > 0:
        return "real, but smaller" if falls_short else "confirmed"
    if interval.high < 0:
        return "reversed"
    return "not found" if falls_short else "undecided"


class Claim(NamedTuple):
    """A comparison: its gain on each draw, positive in the claimed direction, and as printed."""

    text: str
    unit: str
    gains: ArrayLike
    printed: float = np.nan
    central: bool = False


def judge_claims(claims: list[Claim]) -> pd.DataFrame:
    """Give one paper's claims their intervals and verdicts, one row a claim.

    The central claim has a 95% interval, and the others share 5% by Bonferroni's rule. Draws with
    a missing gain are left out. ``draws_needed`` is given for an undecided claim: enough to see
    the printed gain or, if there is none, the observed one.
    """
    others = sum(not claim.central for claim in claims)
    rows = []
    for claim in claims:
        alpha = ALPHA if claim.central else ALPHA / others
        gains = pd.Series(np.asarray(claim.gains, dtype=float)).dropna().round(DECIMALS)
        interval, deviation = mean_interval(gains, alpha=alpha), gains.std()
        # Equal gains show no spread. They count only if there are enough to pass a sign test.
        if gains.nunique() == 1 and 2 * 0.5 ** len(gains) > alpha:
            interval, deviation = Interval(interval.mean, np.nan, np.nan), np.nan
        found, needed = verdict(interval, claim.printed), np.nan
        if found == "undecided":
            sought = interval.mean if np.isnan(claim.printed) else claim.printed
            needed = draws_needed(deviation, sought, alpha)
        stated = claim.text, claim.unit, claim.printed
        rows.append((*stated, *interval, found, needed, len(gains), alpha))
    columns = ["claim", "unit", "printed", *Interval._fields, "verdict", "draws_needed"]
    return pd.DataFrame(rows, columns=[*columns, "draws", "alpha"])


def judge_figure(text: str, printed: float, values: ArrayLike, runs_reported: int) -> dict:
    """Say whether a printed mean of ``runs_reported`` runs lies in our prediction interval."""
    interval = mean_interval(values, runs_reported)
    width = interval.high - interval.low
    found = "consistent" if interval.low <= printed <= interval.high else "not consistent"
    row = {"claim": text, "printed": printed, **interval._asdict(), "width": width}
    return row | {"verdict": "undecided" if np.isnan(width) else found}
