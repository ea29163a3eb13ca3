"""Population-based optimizers for a cost function over a box. They need NumPy alone."""

from swarmsvm.optimizers.aco import ACO
from swarmsvm.optimizers.cmvo import CMVO, logistic_map, logistic_orbit
from swarmsvm.optimizers.core import History, Optimizer, RandomSearch, Run, to_box
from swarmsvm.optimizers.ga import GA
from swarmsvm.optimizers.minimizer import METHODS, OptimizeResult, choose_optimizer, minimize
from swarmsvm.optimizers.mvo import MVO, exchange, normalised_inflation, tdr, wep, wormhole
from swarmsvm.optimizers.population import average_distance, fitness_variance, roulette_weights
from swarmsvm.optimizers.pso import IPSO, PSO, velocity_update

__all__ = [
    "ACO",
    "CMVO",
    "GA",
    "IPSO",
    "METHODS",
    "MVO",
    "PSO",
    "History",
    "OptimizeResult",
    "Optimizer",
    "RandomSearch",
    "Run",
    "average_distance",
    "choose_optimizer",
    "exchange",
    "fitness_variance",
    "logistic_map",
    "logistic_orbit",
    "minimize",
    "normalised_inflation",
    "roulette_weights",
    "tdr",
    "to_box",
    "velocity_update",
    "wep",
    "wormhole",
]
