"""Jobs that run in the peers' environment: arrays come in input.npz, results go to output.json."""

import json
import random
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def intelex(X, y, candidates):
    if not find_spec("sklearnex"):  # peers.txt says where it installs
        return None
    from sklearnex.svm import SVC as IntelSVC

    IntelSVC().fit(X, y)
    start = time.process_time()
    scores = [cross_val_score(IntelSVC(C=C, gamma=g), X, y, cv=FOLDS).mean() for C, g in candidates]
    return time.process_time() - start, scores


def neo_ls_svm(X, y, X_test):
    from neo_ls_svm import NeoLSSVM

    NeoLSSVM(dual=True).fit(X[:300], y[:300]).predict(X_test[:300])  # compiles
    start = time.process_time()
    model = NeoLSSVM(dual=True).fit(X, y)
    fitted = time.process_time()
    model.predict(X_test)
    return fitted - start, time.process_time() - fitted


def tuning_jobs(X, y, box, budget, seeds):
    """Return each tuner's (seconds, best error in percent) for each seed, on the log box."""
    import optuna
    from mealpy import MVO, FloatVar
    from sklearn_genetic import GASearchCV
    from sklearn_genetic.space import Continuous

    optuna.logging.disable_default_handler()
    budget, spans = int(budget), dict(zip(("C", "gamma"), box.tolist(), strict=True))

    def error(C, gamma):
        return 100 * (1 - cross_val_score(SVC(C=C, gamma=gamma), X, y, cv=FOLDS).mean())

    def by_mealpy(seed):
        low, high = np.log10(box).T
        problem = {"obj_func": lambda x: error(*10**x), "minmax": "min", "log_to": None}
        swarm = MVO.OriginalMVO(epoch=budget // 10 - 1, pop_size=10)
        return swarm.solve(problem | {"bounds": FloatVar(low, high)}, seed=seed).target.fitness

    def by_optuna(seed):
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        study.optimize(
            lambda trial: error(*(trial.suggest_float(k, *v, log=True) for k, v in spans.items())),
            n_trials=budget,
        )
        return study.best_value

    def by_genetic(seed):
        random.seed(seed)
        grid = {
            name: Continuous(*span, distribution="log-uniform", random_state=seed + 100 * k)
            for k, (name, span) in enumerate(spans.items())
        }
        # Each generation has twice the population's offspring.
        search = GASearchCV(
            SVC(), FOLDS, grid, population_size=10, generations=budget // 20, verbose=False
        )
        return 100 * (1 - search.fit(X, y).best_score_)

    def run(tuner, seed):
        start = time.process_time()
        best = tuner(seed)
        return time.process_time() - start, best

    tuners = {"mealpy MVO": by_mealpy, "Optuna TPE": by_optuna, "sklearn-genetic-opt": by_genetic}
    return {name: [run(tuner, seed) for seed in range(seeds)] for name, tuner in tuners.items()}


if __name__ == "__main__":
    result = globals()[sys.argv[1]](**np.load("input.npz"))
    Path("output.json").write_text(json.dumps(result), encoding="utf-8")
