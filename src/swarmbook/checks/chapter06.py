"""Checks for the exercises on particle swarms and the genetic algorithm."""

import numpy as np
import pandas as pd

from swarmbook.checking import Function, exercise, expect, unpack
from swarmsvm.optimizers import velocity_update


def _limit_too_late(*given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, v, p, best, r1, r2, omega, v_max = given
    v = omega * v + 2 * r1 * (p - x) + 2 * r2 * (best - x)
    return (x + v).clip(0, 1), v.clip(-v_max, v_max)


@exercise(
    "6.2", "step", wrong=_limit_too_late, message="before you move", library=[velocity_update]
)
def _step(step: Function) -> None:
    def moved(*given: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        return unpack(step(*given), "new_x", "new_v")

    def alone(x: float, v: float, p: float, best: float, v_max: float) -> tuple[np.ndarray, ...]:
        arrays = map(np.array, ([[x]], [[v]], [[p]], [best], [[0.25]], [[0.5]]))
        return moved(*arrays, 0.5, v_max)

    case = "with x = 0.2, v = 0.1, p = 0.4, best = 0.5, r1 = 0.25, r2 = 0.5 and omega = 0.5"
    x, v = alone(0.2, 0.1, 0.4, 0.5, 1.0)
    expect(v, [[0.45]], f"{case}, the new velocity, second in the pair, is 0.05 + 0.1 + 0.3 = 0.45")
    expect(x, [[0.65]], f"{case}, the particle moves by its new velocity to 0.65")
    x, v = alone(0.2, 0.1, 0.4, 0.5, 0.1)
    expect(x, [[0.3]], "limit the velocity before you move: from 0.2, v_max = 0.1 reaches only 0.3")
    expect(v, [[0.1]], "return the limited velocity, here v_max = 0.1")
    expect(alone(0.9, 0.0, 0.1, 0.1, 0.1)[1], [[-0.1]], "the limit also holds downwards, at -0.1")
    expect(alone(0.9, 0.8, 0.9, 0.9, 1.0)[0], [[1]], "a particle stops at the wall, at 1")

    rng = np.random.default_rng(0)
    x, p, r1, r2 = rng.random((4, 6, 3))
    v, best = rng.normal(size=(6, 3)), rng.random(3)
    want = velocity_update(v, x, p, best, 0.7, 2, 2, r1, r2).clip(-0.4, 0.4)
    new_x, new_v = moved(x.copy(), v, p, best, r1, r2, 0.7, 0.4)
    expect(new_v, want, "in a swarm, each coordinate of each velocity is limited separately")
    expect(new_x, (x + want).clip(0, 1), "in a swarm, each coordinate is clipped to [0, 1]")


@exercise(
    "6.3",
    "swings",
    wrong=lambda omega, r: np.abs((1 - 2 * r.sum(axis=1)).prod(axis=0)),
    message="carry the velocity",
)
def _swings(swings: Function) -> None:
    expect(
        swings(0.5, np.full((1, 2, 3), 0.75)),
        [2, 2, 2],
        "with r1 = r2 = 0.75, one step gives v = -3 and x = -2, so each particle's |x| is 2",
    )
    expect(
        swings(0.5, np.full((2, 2, 1), 0.75)),
        [2.5],
        "carry the velocity over: at omega = 0.5 a second such step gives v = -1.5 + 6 and x = 2.5",
    )
    r = np.random.default_rng(1).random((12, 2, 4))
    for omega in (0.4, 0.9):
        before = x = np.ones(4)
        for stiffness in 2 * r.sum(axis=1):
            before, x = x, (1 + omega - stiffness) * x - omega * before
        expect(swings(omega, r), np.abs(x), "each step and each particle has its own r1 and r2")


@exercise(
    "6.4",
    "gray_decode",
    wrong=lambda genes: genes @ 2 ** np.arange(genes.shape[1])[::-1] / (2 ** genes.shape[1] - 1),
    message="exclusive or",
)
def _gray_decode(gray_decode: Function) -> None:
    expect(gray_decode(np.array([[0], [1]])), [0, 1], "divide by 2^B - 1: one bit reads as 0 or 1")
    expect(
        gray_decode(np.array([[0, 0], [0, 1], [1, 1], [1, 0]])),
        np.arange(4) / 3,
        "after the running exclusive or, the codes 00, 01, 11 and 10 are 0, 1/3, 2/3 and 1",
    )
    for bits in (5, 20):
        numbers = np.random.default_rng(bits).integers(2**bits, size=8)
        genes = (numbers ^ numbers >> 1)[:, None] >> np.arange(bits)[::-1] & 1
        message = f"with {bits} bits, each must be combined with all the bits before it"
        expect(gray_decode(genes), numbers / (2**bits - 1), message)


@exercise(
    "6.6",
    "by_arrival",
    wrong=lambda runs, g_max: tuple(runs.accuracy.groupby(runs.gamma >= g_max).mean()),
    message="a percentage is wanted",
)
def _by_arrival(by_arrival: Function) -> None:
    runs = pd.DataFrame({"gamma": [1.0, 80, 3, 20, 5], "accuracy": [0.99, 0.9, 0.95, 0.88, 0.94]})
    got = unpack(by_arrival(runs.copy(), 10), "the arrivals' mean", "the others' mean")
    case = f"for the runs {runs.to_dict('list')}"
    expect(got, [96, 89], f"{case}, g_max = 10 gives the means 96 and 89")
    expect(by_arrival(runs.copy(), 2), [99, 91.75], f"{case}, g_max = 2 gives 99 and 91.75")
