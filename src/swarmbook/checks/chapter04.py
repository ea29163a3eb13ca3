"""Checks for the exercises on the Multi-Verse Optimizer."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from swarmbook.checking import Function, exercise, expect, require
from swarmsvm.optimizers import MVO, minimize, roulette_weights, tdr, wep, wormhole
from swarmsvm.optimizers.functions import shifted


@exercise(
    "4.2",
    "schedules",
    wrong=lambda t, T, p: (0.2 + 0.8 * t / T, 1 - t ** (1 / p) / T),
    message="TDR should reach 0 at the last iteration",
    library=[wep, tdr],
)
def _schedules(schedules: Function) -> None:
    last = schedules(200, 200, 6)
    require(np.shape(last) == (2,), f"return the pair (WEP, TDR), not {last!r}")
    expect(last[0], 1, "WEP should reach 1 at the last iteration")
    expect(last[1], 0, "TDR should reach 0 at the last iteration")
    expect(schedules(0, 200, 6), [0.2, 1], "at t = 0, WEP should be 0.2 and TDR should be 1")
    for t, T, p in [(1, 64, 6), (9, 16, 2), (70, 100, 3.5)]:
        got, want = schedules(t, T, p), (wep(t / T), tdr(t / T, p))
        expect(got[0], want[0], f"WEP should be {want[0]:.4g} at t = {t} of {T}")
        expect(got[1], want[1], f"with p = {p}, TDR should be {want[1]:.4g} at t = {t} of {T}")


@exercise(
    "4.3",
    "wheel",
    wrong=lambda costs: rankdata(-costs, "ordinal") / rankdata(costs).sum(),
    message="equal costs",
    library=[roulette_weights],
)
def _wheel(wheel: Function) -> None:
    costs, want = np.array([4.0, 1.0, 9.0]), [2 / 6, 3 / 6, 1 / 6]
    expect(wheel(costs.copy()), want, "the costs 4, 1 and 9 should get 2, 3 and 1 of the 6 slots")
    expect(wheel(costs - 5), want, "subtracting 5 from the costs 4, 1 and 9 should change nothing")
    expect(wheel(np.zeros(4)), np.full(4, 0.25), "four equal costs should get a quarter each")
    tied = wheel(np.array([1.0, 2.0, 2.0]))
    expect(tied, [3 / 7, 2 / 7, 2 / 7], "the costs 1, 2 and 2 should get 3, 2 and 2 of the 7 slots")
    costs = np.random.default_rng(0).integers(-3, 4, 9).astype(float)
    slots = roulette_weights(costs)
    expect(wheel(costs.copy()), slots / slots.sum(), f"the costs {costs} have the slots {slots}")


@exercise(
    "4.4",
    "jump",
    wrong=lambda U, best, WEP, TDR, r2, r3, r4: U + (r2 < WEP) * np.sign(0.5 - r3) * TDR * r4,
    message="starts from the best",
    library=[wormhole],
)
def _jump(jump: Function) -> None:
    def one(best: float, r2: float, r3: float) -> float:
        draws = [np.array([[r]]) for r in (r2, r3, 0.5)]
        moved = jump(np.array([[0.2]]), np.array([best]), 0.6, 0.2, *draws)
        require(np.shape(moved) == (1, 1), "return an array of the same shape as U")
        return moved[0][0]

    expect(one(0.7, 0.9, 0.1), 0.2, "where r2 >= WEP, a coordinate at 0.2 should stay there")
    expect(
        one(0.7, 0.1, 0.1),
        0.8,
        "a jump starts from the best point and goes up if r3 < 0.5: 0.7 + 0.2 * 0.5 is 0.8",
    )
    expect(one(0.7, 0.1, 0.9), 0.6, "a jump goes down if r3 >= 0.5: 0.7 - 0.2 * 0.5 is 0.6")
    expect(one(0.95, 0.1, 0.1), 1, "a jump to 1.05 should be clipped to 1")
    U, r2, r3, r4 = np.random.default_rng(0).random((4, 6, 3))
    best, given = np.array([0.05, 0.5, 0.9]), U.copy()
    want = wormhole(U, best, 0.6, 0.4, r2, r3, r4).clip(0, 1)
    expect(
        jump(given, best, 0.6, 0.4, r2, r3, r4),
        want,
        "each coordinate has its own r2, r3 and r4, and is clipped at both walls",
    )
    require(np.array_equal(given, U), "your function changed the caller's U: return a new array")


def _final_costs(name: str, w: float, seeds: list[int]) -> list[float]:
    problems = {seed: shifted(name, 2, seed) for seed in seeds}
    optimizer = MVO(5, wep_min=w, wep_max=w)
    return [minimize(f, f.bounds, optimizer, max_iter=200, seed=s).fun for s, f in problems.items()]


@exercise(
    "4.5",
    "median_cost",
    wrong=lambda name, w, seeds: np.mean(_final_costs(name, w, seeds)),
    message="return their median",
)
def _median_cost(median_cost: Function) -> None:
    [alone] = _final_costs("rastrigin", 0.3, [7])
    expect(
        median_cost("rastrigin", 0.3, [7]),
        alone,
        f"Rastrigin's function, w = 0.3 and the one seed 7 give {alone:.4g}, if both ends of WEP "
        "are w and both shifted and minimize get the seed",
    )
    costs = _final_costs("sphere", 0.1, [1, 2, 3])
    ends = ", ".join(f"{cost:.3g}" for cost in costs)
    message = f"three seeds on the sphere end at {ends}: return their median"
    expect(median_cost("sphere", 0.1, [1, 2, 3]), np.median(costs), message)


@exercise(
    "4.7",
    "regret",
    wrong=lambda runs, model: runs.cv_error[runs.model == model].mean() - runs.cv_error.min(),
    message="each draw's own lowest",
)
def _regret(regret: Function) -> None:
    errors = {"MVO": [1.0, 3.0, 2.6], "GA": [1.5, 2.0, 2.4]}
    runs = pd.DataFrame(errors).rename_axis("draw").reset_index()
    runs = runs.melt("draw", var_name="model", value_name="cv_error")
    for model, gaps in [("MVO", [0, 1, 0.2]), ("GA", [0.5, 0, 0])]:
        expect(
            regret(runs.copy(), model),
            np.mean(gaps),
            f"with the errors {errors}, {model} is {gaps} above each draw's own lowest, "
            f"and the mean of these is {np.mean(gaps):.4g}",
        )
