"""Checks for the exercises on chaos and CMVO."""

import numpy as np

from swarmbook.checking import Function, exercise, expect
from swarmsvm.optimizers import fitness_variance


@exercise("5.2", "variance", wrong=np.var, message="a sum, not a mean", library=[fitness_variance])
def _variance(variance: Function) -> None:
    for costs, want, reason in [
        ([0.1, 0.2, 0.6], 0.14, "it is a sum, not a mean, and deviations below 1 are not scaled"),
        ([1, 2, 6], 14 / 9, "the deviations -2, -1 and 3 are divided by 3 before squaring"),
        ([0, 4, 5], 14 / 9, "the scale is the largest deviation in size, here that of -3"),
        ([7, 7, 7, 7], 0, "equal costs have no spread"),
        ([10, 30, 10, 30, 20], 4, "the deviations are divided by 10"),
    ]:
        got = variance(np.array(costs, dtype=float))
        expect(got, want, f"the costs {costs} should give {want:.4g}: {reason}")


@exercise(
    "5.3",
    "lyapunov",
    wrong=lambda mu, z, steps: np.log2(abs(mu * (1 - 2 * z))),
    message="natural logarithm",
)
def _lyapunov(lyapunov: Function) -> None:
    expect(
        lyapunov(4, 0.125, 1),
        np.log(3),
        "the slope at z_0 = 0.125 is 3, so one step at mu = 4 gives its natural logarithm, 1.099",
    )
    with np.errstate(invalid="ignore"):
        falling = lyapunov(4, 0.875, 1)
    expect(falling, np.log(3), "the slope at z_0 = 0.875 is -3: take its absolute value")
    expect(
        lyapunov(4, 0.125, 2),
        np.log(1.5) / 2,
        "two steps from 0.125 meet the slopes 3 and 0.5, whose logarithms have the mean 0.2027",
    )
    expect(lyapunov(2.5, 0.2, 5000), -np.log(2), "at mu = 2.5 it should near -0.693", atol=0.01)
    expect(lyapunov(4, 0.2, 5000), np.log(2), "at mu = 4 it should near 0.693", atol=0.01)


@exercise(
    "5.5",
    "hit_rate",
    wrong=lambda starts, target, radius: np.mean(np.abs(starts - target) < radius),
    message="count rows",
)
def _hit_rate(hit_rate: Function) -> None:
    starts = np.array([[0.5, 0.52, 0.51], [0.9, 0.8, 0.7], [0.9, 0.49, 0.9], [0.7, 0.7, 0.7]])
    for target, advice in [
        (0.5, "count rows, not candidates"),
        (0.9, "a candidate far below the target is not a hit"),
    ]:
        expect(
            hit_rate(starts, target, 0.05),
            0.5,
            f"2 of the 4 rows of {starts.tolist()} come within 0.05 of {target}, "
            f"so the share is 0.5 ({advice})",
        )
    expect(hit_rate(starts, 0.1, 0.05), 0, "with no candidate near the target, the rate is 0")
    expect(hit_rate(starts, 0.6, 0.15), 1, "with a hit in every row, the rate is 1")


@exercise(
    "5.7",
    "disturbances",
    wrong=lambda evaluations, m, N, T: (evaluations - N - m * T) / (m - 1),
    message="other T - 1 iterations",
)
def _disturbances(disturbances: Function) -> None:
    expect(
        disturbances(1045, 5, 50, 200),
        0,
        "50 candidates, and 5 universes in each of the other T - 1 iterations, make 1,045 "
        "evaluations with no disturbance",
    )
    expect(disturbances(1065, 5, 50, 200), 5, "at m - 1 = 4 each, 20 more are 5 disturbances")
    expect(disturbances(53, 3, 12, 10), 7, "with m = 3, N = 12 and T = 10, 53 evaluations mean 7")
