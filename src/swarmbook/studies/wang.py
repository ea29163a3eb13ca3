"""The runs of Chapter 10: Wang's models and their variants, every reading, and three solvers."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.svm import SVC

from swarmbook.runs import stored_or_run
from swarmsvm.data import Sample
from swarmsvm.experiments import Study, wang
from swarmsvm.experiments.published import published
from swarmsvm.experiments.study import clock
from swarmsvm.models import LSSVC, lssvm
from swarmsvm.models.kernels import rbf_kernel
from swarmsvm.papers.wang import OPTIONS, WANG_ITERATIONS, Reading, prepare

_IPSO: Any = wang.TUNED["IPSO-LSSVM"]
_ACO: Any = wang.TUNED["ACO-LSSVM"]
ABLATIONS = {
    "IPSO, dispersed start only": replace(_IPSO, variance_threshold=0.0),
    "IPSO, scattering only": replace(_IPSO, swarms=1),
}
CONSTANTS = {
    "IPSO, 100 initial swarms": replace(_IPSO, swarms=100),
    "IPSO, variance threshold 0.1": replace(_IPSO, variance_threshold=0.1),
    "IPSO, variance threshold 5": replace(_IPSO, variance_threshold=5.0),
    "IPSO, distance threshold 0.02": replace(_IPSO, distance_threshold=0.02),
    "IPSO, distance threshold 0.2": replace(_IPSO, distance_threshold=0.2),
    "IPSO, speed limit 0.05": replace(_IPSO, max_speed=0.05),
    "IPSO, no speed limit": replace(_IPSO, max_speed=None),
    "ACO, q = 0.05": replace(_ACO, q=0.05),
}
WIDTHS = {
    f"{name}, sigma = {sigma}": model
    for sigma in (0.5, 2)
    for name, model in {"SVM": SVC(gamma=sigma**-2), "LSSVM": LSSVC(sigma=sigma)}.items()
}
LONGER = "IPSO, 400 iterations"
# One machine for each attack is tried only on subsampled rows: otherwise it is four large solves.
READINGS = [
    reading
    for reading in (Reading(*options) for options in product(*OPTIONS.values()))
    if reading.structure == "cascade" or reading.imbalance == "subsampled"
]
# The mean of IPSO's four printed "false alarm rates", in percent.
MOST_FALSE_ALARMS = 4.4


def first_runs(study: Study) -> pd.DataFrame:
    """Return ``wang.wang_runs`` and its variants, run together so that they share each fitness."""
    tuned = wang.TUNED | ABLATIONS | CONSTANTS | {LONGER: _IPSO}
    usual = study.pick(WANG_ITERATIONS, 2)
    iterations = dict.fromkeys(tuned, usual) | {LONGER: 4 * usual}
    draws, seeds = wang.repeats(study)
    settings: dict = {"seeds": seeds, "untuned": wang.UNTUNED | WIDTHS, "iterations": iterations}
    return stored_or_run("wang", lambda: wang.run_models(study, "wang", tuned, draws, **settings))


def reading_runs(study: Study) -> pd.DataFrame:
    """Return IPSO-LSSVM's runs under every reading."""
    name, tuned, draws = "wang-readings", {"IPSO-LSSVM": _IPSO}, study.pick(5, 2)
    return stored_or_run(
        name, lambda: wang.run_models(study, name, tuned, draws, readings=READINGS)
    )


def closest_runs(study: Study) -> pd.DataFrame:
    """Return the runs that confirm the closest reading on fresh draws."""
    return stored_or_run("wang-closest", lambda: wang.closest_runs(study))


def timings(study: Study) -> pd.DataFrame:
    """Return the timings behind Table 1."""
    return stored_or_run("wang-timings", lambda: wang.wang_timings(study, first_runs(study)))


def rank_readings(runs: pd.DataFrame) -> pd.DataFrame:
    """Return each reading's mean rates in percent, nearest to the printed Table 2 first.

    ``distance`` is the root mean square of IPSO's four gaps. Any accuracy can be bought with false
    alarms, so a reading is ``eligible`` only if it raises no more of them than the paper admits.
    """
    rates = [f"detected_{attack}" for attack in wang.ATTACKS]
    columns = [*rates, "mean_detected", "false_alarm_rate"]
    means = 100 * runs.groupby(list(OPTIONS), sort=False)[columns].mean()
    printed = published("wang_table2").query("model == 'IPSO-LSSVM'")["recall"]
    gaps = means[rates] - printed[list(wang.ATTACKS)].to_numpy()
    means["distance"] = np.sqrt((gaps**2).mean(axis=1))
    means["eligible"] = means["false_alarm_rate"] <= MOST_FALSE_ALARMS
    return means.sort_values("distance", kind="stable").reset_index()


def general_qp(K: np.ndarray, signs: np.ndarray, C: float = 1.0) -> np.ndarray:
    """Solve the SVM's dual with SLSQP, a dense solver that knows nothing of its structure."""
    Q = K * np.outer(signs, signs)
    result = minimize(
        lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
        np.zeros(len(K)),
        jac=True,
        method="SLSQP",
        bounds=[(0, C)] * len(K),
        constraints={"type": "eq", "fun": lambda a: a @ signs, "jac": lambda a: signs},
        options={"maxiter": 1000, "ftol": 1e-3},
    )
    if not result.success:
        raise RuntimeError(f"SLSQP did not converge: {result.message}")
    return result.x


def time_solvers(sample: Sample, draw: int, rows: int) -> list[dict]:
    """Time three untuned fits on so many training rows, a quarter of them attacks."""
    X, y, _, _ = prepare(sample)
    attacks, normal = X[y != "normal"][: rows // 4], X[y == "normal"][: rows - rows // 4]
    X, signs = np.vstack([attacks, normal]), np.repeat([1.0, -1.0], [len(attacks), len(normal)])
    solvers = {
        "Cholesky": lambda: lssvm.solve_lssvm(
            lssvm.factorise(rbf_kernel(X, X, 1.0), lssvm.ridge(1.0)), signs
        ),
        "LIBSVM": lambda: SVC(gamma=1.0).fit(X, signs),
        "general QP": lambda: general_qp(rbf_kernel(X, X, 1.0), signs),
    }
    return [
        {"draw": draw, "rows": len(X), "solver": name, "fit_seconds": _seconds(solve)}
        for name, solve in solvers.items()
    ]


def _seconds(solve: Any, at_least: float = 0.1) -> float:
    """Time a call, repeating a short one: Windows' CPU clock ticks only 64 times a second."""
    start, calls = clock(), 0
    while (spent := clock() - start) < at_least:
        solve()
        calls += 1
    return spent / calls


def solver_times(study: Study) -> pd.DataFrame:
    """Return the three solvers' times over growing numbers of rows."""
    draws, sizes = study.pick((3, (50, 100, 200, 400, 800)), (1, (25, 50)))
    samples = ((draw, wang.draw_sample(study, draw)) for draw in range(draws))
    jobs = ({"sample": s, "draw": d, "rows": rows} for d, s in samples for rows in sizes)
    return stored_or_run("wang-solvers", lambda: study.run("wang-solvers", time_solvers, jobs))
