"""Wang's system: a cascade of LSSVMs, each tuned by IPSO."""

from collections.abc import Sequence

from swarmsvm.models import LSSVC, CascadeClassifier
from swarmsvm.optimizers import ACO, IPSO, PSO, Optimizer, RandomSearch
from swarmsvm.tuning.search import SwarmSearchCV

WANG_BOX = {"c": (0.01, 100.0), "sigma": (0.1, 10.0)}
WANG_ITERATIONS = 100
WANG_ORDER = ("normal", "probe", "r2l", "u2r", "dos")
_WANG_SWARM: dict = {"population": 20, "inertia": (0.9, 0.4), "c1": 2, "c2": 2, "max_speed": 0.2}
WANG_OPTIMIZERS: dict[str, Optimizer] = {
    "pso": PSO(**_WANG_SWARM),
    "ipso": IPSO(**_WANG_SWARM, swarms=10, variance_threshold=1.0, distance_threshold=0.1),
    "aco": ACO(20, q=0.2, xi=0.85),
    "random": RandomSearch(20),
}


def wang_cascade(seed: int = 0, order: Sequence | None = WANG_ORDER) -> CascadeClassifier:
    """Return Wang's IPSO-LSSVM cascade, unfitted. It expects rows scaled to [0, 1]."""
    stage = SwarmSearchCV(
        LSSVC(),
        WANG_BOX,
        method=WANG_OPTIMIZERS["ipso"],
        scale="linear",
        max_iter=WANG_ITERATIONS,
        cv="loo",
        scoring="balanced_accuracy",
        random_state=seed,
    )
    return CascadeClassifier(stage, order)
