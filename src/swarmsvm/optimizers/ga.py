"""The textbook genetic algorithm, binary-coded or real-coded."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from swarmsvm.optimizers.core import Array, Optimizer, Run, Steps, check_count, check_number
from swarmsvm.optimizers.population import roulette_weights, spin

type Genes = NDArray[np.bool_]


def decode(genes: Genes, bits: int) -> Array:
    """Read each row's bits, `bits` at a time and highest first, as coordinates in [0, 1].

    >>> decode(np.array([[1, 1, 0, 1]]), bits=2).round(3)
    array([[1.   , 0.333]])
    """
    return genes.reshape(len(genes), -1, bits) @ 2.0 ** np.arange(bits)[::-1] / (2**bits - 1)


def encode(point: Array, bits: int) -> Genes:
    """Return the chromosome that `decode` reads as nearest to a point of the unit box.

    >>> encode(np.array([1.0, 0.3]), bits=2).astype(int)
    array([1, 1, 0, 1])
    """
    whole = np.round(point * (2**bits - 1)).astype(np.int64)
    return (whole[:, None] >> np.arange(bits)[::-1]).ravel() % 2 == 1


def one_point_crossover(mothers: Genes, fathers: Genes, cuts: NDArray[np.int_]) -> Genes:
    """Return two children of each pair, who swap their parents' bits from the cut onwards.

    >>> one_point_crossover(np.array([[1, 1, 1]]), np.array([[0, 0, 0]]), np.array([1]))
    array([[1, 0, 0],
           [0, 1, 1]])
    """
    head = np.arange(mothers.shape[1]) < cuts[:, None]
    return np.concatenate([np.where(head, mothers, fathers), np.where(head, fathers, mothers)])


def arithmetic_crossover(mothers: Array, fathers: Array, shares: Array) -> Array:
    """Return two children of each pair, each moved its share of the way to the other parent.

    >>> arithmetic_crossover(np.array([[0.0, 1.0]]), np.array([[1.0, 1.0]]), np.array([0.25]))
    array([[0.25, 1.  ],
           [0.75, 1.  ]])
    """
    step = shares[:, None] * (fathers - mothers)
    return np.concatenate([mothers + step, fathers - step])


@dataclass(frozen=True)
class GA(Optimizer):
    """Roulette selection, crossover, mutation and one elite.

    Parameters
    ----------
    population : int
        The number of chromosomes, m.
    crossover : float
        The probability that a pair of parents is crossed.
    mutation : float or None
        The probability of a mutation. None is 0.2 / d, which flips a fifth of one coordinate's
        worth of bits in each chromosome, on average, whatever the dimension.
    bits : int
        The length of one coordinate's binary code.
    mutate : {"bit", "chromosome", "gene"}
        What `mutation` applies to: each bit; each chromosome, which then has one random bit
        flipped; or each gene, which is then drawn afresh. "gene" makes the GA real-coded: a gene
        is a coordinate, and crossover is arithmetic where it is otherwise one-point.
    """

    crossover: float = 0.8
    mutation: float | None = None
    bits: int = 20
    mutate: Literal["bit", "chromosome", "gene"] = "bit"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("crossover", self.crossover, 1)
        if self.mutation is not None:
            check_number("mutation", self.mutation, 1)
        check_count("bits", self.bits, 2)
        check_number("bits", self.bits, 53)  # all that a float holds
        if self.mutate not in ("bit", "chromosome", "gene"):
            raise ValueError(f'mutate must be "bit", "chromosome" or "gene", not {self.mutate!r}')

    def steps(self, run: Run) -> Steps:
        rng, m = run.rng, self.population
        rate = 0.2 / run.dimension if self.mutation is None else self.mutation
        genes: NDArray
        if self.mutate == "gene":
            genes, breed = run.uniform(m), self.breed_reals
        else:
            genes, breed = rng.random((m, run.dimension * self.bits)) < 0.5, self.breed_bits
        if run.start is not None:
            genes[0] = run.start if self.mutate == "gene" else encode(run.start, self.bits)
        pairs = (m + 1) // 2
        costs = yield self.points(genes)
        for _ in run.iterations():
            elite, elite_cost = genes[costs.argmin()], costs.min()
            parents = genes[spin(roulette_weights(costs), rng.random((2, pairs)))]
            genes = breed(parents, rng.random(pairs) < self.crossover, rate, rng)
            costs = yield self.points(genes)
            worst = costs.argmax()  # gives way to the elite, whose cost is already known
            genes[worst], costs[worst] = elite, elite_cost

    def points(self, genes: NDArray) -> Array:
        """Return the points of the unit box that the chromosomes stand for."""
        return genes.copy() if self.mutate == "gene" else decode(genes, self.bits)

    def breed_bits(
        self, parents: NDArray, crossed: NDArray, rate: float, rng: np.random.Generator
    ) -> NDArray:
        """Cut the `crossed` pairs at one point, then flip some of the children's bits."""
        m, (mothers, fathers), length = self.population, parents, parents.shape[-1]
        cuts = np.where(crossed, rng.integers(1, length, len(crossed)), length)
        children = one_point_crossover(mothers, fathers, cuts)[:m]
        if self.mutate == "bit":
            return children ^ (rng.random(children.shape) < rate)
        children[np.arange(m), rng.integers(length, size=m)] ^= rng.random(m) < rate
        return children

    def breed_reals(
        self, parents: NDArray, crossed: NDArray, rate: float, rng: np.random.Generator
    ) -> NDArray:
        """Blend the `crossed` pairs, then draw some of the children's genes afresh."""
        mothers, fathers = parents
        shares = np.where(crossed, rng.random(len(crossed)), 0.0)
        children = arithmetic_crossover(mothers, fathers, shares)[: self.population]
        return np.where(rng.random(children.shape) < rate, rng.random(children.shape), children)
