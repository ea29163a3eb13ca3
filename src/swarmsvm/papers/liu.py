"""Liu et al.'s system: PCA, then an SVM tuned by CMVO."""

from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from swarmsvm.optimizers import CMVO, GA, MVO, PSO, Optimizer, RandomSearch
from swarmsvm.tuning.search import SwarmSearchCV

LIU_BOX = {"C": (0.1, 100.0), "gamma": (0.01, 1000.0)}
LIU_ITERATIONS = 200
LIU_PCA_SHARE = 0.95
# The paper's speed limit of 5 is in the units of C and g; an optimizer wants shares of the box.
_LIU_SPEED = tuple(5 / (high - low) for low, high in LIU_BOX.values())
LIU_OPTIMIZERS: dict[str, Optimizer] = {
    "pso": PSO(5, inertia=(0.9, 0.4), c1=1.5, c2=1.7, max_speed=_LIU_SPEED),
    "ga": GA(5, crossover=0.8, mutation=0.01),
    "mvo": MVO(5),
    "cmvo": CMVO(5, oversampling=10, beta=0.1),
    "random": RandomSearch(5),
}


def five_folds(seed: int) -> StratifiedKFold:
    """Return the folds on which an SVM is validated."""
    return StratifiedKFold(5, shuffle=True, random_state=seed)


def liu_search(seed: int = 0) -> SwarmSearchCV:
    """Return Liu et al.'s CMVO-SVM, unfitted. It expects rows after Eq. 17 and PCA."""
    return SwarmSearchCV(
        SVC(),
        LIU_BOX,
        method=LIU_OPTIMIZERS["cmvo"],
        scale="linear",
        max_iter=LIU_ITERATIONS,
        cv=five_folds(seed),
        random_state=seed,
    )
