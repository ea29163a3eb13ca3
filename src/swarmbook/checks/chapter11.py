"""Checks for the exercises on judging claims."""

import numpy as np
from scipy import stats

from swarmbook.checking import Function, exercise, expect, require
from swarmsvm.experiments.statistics import draws_needed, verdict


def _normal_formula(gain: float, deviation: float, alpha: float) -> float:
    return np.ceil((stats.norm.isf([alpha / 2, 0.2]).sum() * deviation / gain) ** 2)


@exercise(
    "11.1",
    "draws_for",
    wrong=_normal_formula,
    message="the normal formula's 8",
    library=[draws_needed],
)
def _draws_for(draws_for: Function) -> None:
    # The standard tables' sample sizes for a paired t-test with 80% power.
    expect(
        draws_for(1.0, 1.0, 0.05),
        10,
        "a gain of one deviation needs 10 draws; the normal formula's 8 assumes a known deviation",
    )
    expect(draws_for(1.0, 2.0, 0.05), 34, "a gain of half a deviation needs 34 draws")
    expect(draws_for(0.1, 0.5, 0.05), 199, "a gain of a fifth of a deviation needs 199 draws")
    expect(draws_for(1.0, 2.0, 0.01), 51, "at alpha = 0.01, half a deviation needs 51 draws")


@exercise(
    "11.2",
    "optimism",
    wrong=lambda used, fresh: 100 * (used.mean(axis=1).max() - fresh.mean(axis=1).max()),
    message="keep the same candidate",
)
def _optimism(optimism: Function) -> None:
    used = np.array([[1, 0, 0, 0], [1, 1, 1, 0]], bool)
    fresh = np.array([[1, 1, 1, 1], [1, 1, 0, 0]], bool)
    expect(
        optimism(used, fresh),
        25,
        "keep the same candidate: the winner has 75% on used and 50% on fresh, which is 25 points",
    )
    tied = np.ones((2, 2), bool)
    expect(optimism(tied, fresh), 0, "on a tie take the first candidate, here 100% on both")
    expect(optimism(used[:1], fresh[:1]), -75, "25% on used and 100% on fresh is -75 points")


@exercise(
    "11.4",
    "judge",
    wrong=lambda gains, printed: "confirmed" if np.mean(gains) > 0 else "reversed",
    message="real, but smaller",
    library=[verdict],
)
def _judge(judge: Function) -> None:
    noise = np.array([-1.0, 1.0] * 5)  # its 95% interval is 0 ± 0.75
    for mean, printed, wanted in [
        (2, 2.7, "confirmed"),
        (2, 2.8, "real, but smaller"),
        (2, 0.5, "confirmed"),
        (-1, 1, "reversed"),
        (-0.5, 1, "not found"),
        (0.7, 1, "undecided"),
    ]:
        found = judge(noise + mean, printed)
        case = f"an interval of {mean} ± 0.75 against a printed gain of {printed}"
        require(found == wanted, f"{case} is {wanted!r}; yours gives {found!r}")
