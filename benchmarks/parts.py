"""Each special part of the engine, switched off on an input that it is there for."""

from collections.abc import Callable, Iterator
from functools import partial
from unittest.mock import patch

import numpy as np
from scipy.spatial import KDTree
from sklearn.datasets import make_circles, make_moons
from sklearn.svm import SVC

from benchmarks.common import kdd99, liu_rows, row, timed, wang_rows
from benchmarks.search import made_up
from swarmsvm import LSSVC, SwarmSearchCV
from swarmsvm.data import Sample
from swarmsvm.engine.folds import Folds
from swarmsvm.engine.lssvm_folds import LssvmFolds
from swarmsvm.experiments.liu import prepare
from swarmsvm.papers.wang import WANG_BOX


def search(data: tuple, count: int, C: tuple, gamma: tuple, scoring: str | None = None) -> Callable:
    settings = {"method": "random", "max_evals": count, "scoring": scoring, "refit": False}
    return partial(SwarmSearchCV(SVC(), {"C": C, "gamma": gamma}, **settings).fit, *data)


def cases() -> Iterator[tuple]:
    """Yield (the part, the input, the work, the name to patch, what takes its place)."""
    usual, narrow = ((0.1, 100), (0.001, 10)), ((0.1, 100), (100, 1000))
    records = kdd99()[0].sample(8000, random_state=7)
    copies, (X, y, X_test) = prepare(Sample(records, records), None)[:2], wang_rows()
    yield (
        *("neighbours in one tile", "Liu's rows, narrow kernels", search(liu_rows(), 50, *narrow)),
        *("svm_folds.KDTree", lambda rows, **_: KDTree(rows, leafsize=len(rows))),
    )
    yield (
        *("duplicates as weights", "KDD, 8,000 rows", search(copies, 20, *usual)),
        *("svm_folds.distinct_rows", lambda rows: (np.arange(len(rows)),) * 2),
    )
    log_box = search(liu_rows(), 50, (0.1, 100), (0.01, 1000))
    yield "ending early", "Liu's rows, log box", log_box, "duals.WIDEST_GAP", 0
    moons = search(make_moons(2000, noise=0.4, random_state=7), 5, (100, 1000), (0.3, 3))
    yield "Newton moves", "moons, large C", moons, "duals.STEPS_BEFORE_NEWTON", 10**7
    wide = search(made_up(2000, 200), 12, *usual)
    yield "stored distances", "2,000 × 200", wide, "kernel_rows.FEW_FEATURES", 200
    long = search(made_up(12_000, 10), 2, *usual)
    yield "a small cache", "12,000 × 10", long, "kernel_rows.CACHE_BYTES", 2**40
    yield (
        *("LIBSVM's path", "equal classes", search(made_up(500, 10, 0), 50, *usual, "roc_auc")),
        *("svm_folds.SvmFolds.refine", lambda *given: given[4].fill(np.nan)),
    )
    circles = search(make_circles(800, noise=0.2, random_state=7), 2, (1e4, 3e4), (0.05, 0.1))
    yield "active rows apart", "circles, huge C", circles, "double_pairs.MOST_ROWS_APART", 0
    yield (
        *("scores from counts", "500 × 10, F1", search(made_up(500, 10), 50, *usual, "f1")),
        *("quick_scores.FoldScorer._directly", lambda *_: None),
    )
    tuner = SwarmSearchCV(LSSVC(), WANG_BOX, method="random", max_evals=20, refit=False)
    short = partial(tuner.fit, *made_up(1500, 10))
    yield "folds solved together", "LSSVC, 1,500 × 10", short, "iterative.MOST_FOLDS", 0
    solver = LssvmFolds(Folds(X, y.astype(int), np.arange(2), None), 4e-3)
    yield (
        *("clusters", "Wang's rows, sigma 0.1", partial(solver.for_every_c, np.array([100]), 0.1)),
        *("lssvm_folds.fcluster", lambda *_: np.ones(len(X), int)),
    )
    model = LSSVC(50, 2)
    fit, predict = partial(model.fit, X, y), partial(model.predict, X_test)
    yield "conjugate gradients", "Wang's rows, fit", fit, "FEWEST_ITERATIVE_ROWS", np.inf
    yield "the compiled sum", "Wang's rows, predict", predict, "FEWEST_ENTRIES", np.inf


def measure(_: str) -> list[dict]:
    """Return the time with each part on, and off."""
    rows = []
    for part, case, work, name, replacement in cases():
        work()  # loads the compiled code
        on = np.mean([timed(work)[0] for _ in range(2)])
        with patch(f"swarmsvm.engine.{name}", replacement):
            off = np.mean([timed(work)[0] for _ in range(2)])
        rows.append(row("engine", case, f"without {part}", on, off))
    return rows
