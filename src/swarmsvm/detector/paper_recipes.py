"""The systems of :mod:`swarmsvm.papers`, fitted to any table and turned into plain arrays."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.base import clone
from sklearn.svm import SVC

from swarmsvm.data import LIU_TRAIN_COUNTS, VOCABULARIES, WANG_COUNTS
from swarmsvm.detector.encoder import Encoder, find_symbols, fit_min_max
from swarmsvm.detector.held_out import (
    FOLDS,
    fit_exact,
    held_out_rates,
    single_threshold,
    stratified_folds,
)
from swarmsvm.detector.model import Cascade, Detector
from swarmsvm.detector.training_set import TrainingSet, kdd_features
from swarmsvm.engine.expansion import Expansion
from swarmsvm.models.cascade import stage_problems
from swarmsvm.models.lssvm import LSSVC, ridge
from swarmsvm.papers import liu, wang

# A sample keeps so many rows of a rare class, if it has them.
FEWEST_ROWS = 10


def liu_recipe(
    training: TrainingSet, seed: int, say: Callable[[str], None], budget: float | None
) -> Detector:
    """Fit Liu et al.'s PCA and CMVO-SVM. Further SVMs with the same C and g name the attacks."""
    if min(np.sum(training.labels == 0), np.sum(training.labels > 0)) < FOLDS:
        raise ValueError(
            "the liu recipe validates on five folds: it needs 5 normal and 5 attack rows"
        )
    sample = draw_sample(training, LIU_TRAIN_COUNTS, seed, say)
    encoder, search = paper_encoder(sample), liu.liu_search(seed).set_params(progress=False)
    say("Tuning C and g with CMVO, on the principal components")
    system = liu.fit_system(encoder.codes(sample.features), sample.labels > 0, search)
    # The mean is not subtracted: a shift changes no distance.
    encoder = replace(encoder, axes=system.processing.axes)
    detector = fit_cascade(sample, encoder, [system.svm] * (len(sample.classes) - 1), budget)
    detector.settings.update(system.search.best_params_)
    return detector


def wang_recipe(
    training: TrainingSet, seed: int, say: Callable[[str], None], budget: float | None
) -> Detector:
    """Fit Wang's cascade of LSSVMs, each tuned by IPSO."""
    if np.bincount(training.labels).min() < 2:
        rarest = training.classes[np.bincount(training.labels).argmin()]
        raise ValueError(f"the wang recipe leaves one row out, and {rarest!r} has only one")
    sample = draw_sample(training, {name: n // 2 for name, n in WANG_COUNTS.items()}, seed, say)
    encoder = paper_encoder(sample)
    say("Tuning each stage's c and sigma with IPSO")
    X = encoder.encode(sample.features)
    machines = wang.fit_wang(X, sample.labels, stage_order(sample), seed=seed).machines
    detector = fit_cascade(sample, encoder, machines, budget)
    detector.settings["stages"] = [{"c": each.c, "sigma": each.sigma} for each in machines]
    return detector


def draw_sample(
    training: TrainingSet, counts: dict[str, int], seed: int, say: Callable[[str], None]
) -> TrainingSet:
    """Cut a larger table down to the paper's counts or, for other classes, to their total."""
    n, size = len(training.labels), sum(counts.values())
    if n <= size:
        return training
    quotas = np.maximum(np.bincount(training.labels) * size // n, FEWEST_ROWS)
    if set(training.classes) == set(counts):
        quotas = np.array([counts[name] for name in training.classes])
    shuffled = np.random.default_rng(seed).permutation(n)
    rows = [shuffled[training.labels[shuffled] == k][:quota] for k, quota in enumerate(quotas)]
    say(f"Training on a stratified sample of {sum(map(len, rows)):,} of the {n:,} rows")
    return training.take(np.sort(np.concatenate(rows)))


def paper_encoder(sample: TrainingSet) -> Encoder:
    """Return the papers' encoding: ordinal codes, from KDD's fixed vocabularies, and Eq. 17."""
    symbols = find_symbols(sample.features)
    for name in symbols.keys() & kdd_features(sample.features) & VOCABULARIES.keys():
        symbols[name] = list(VOCABULARIES[name])
    return fit_min_max(sample.features, symbols)


def stage_order(sample: TrainingSet) -> list[int]:
    """Return the class codes in the order of the stages: Wang's for KDD's categories."""
    if sample.has_kdd_categories and sample.classes[0] == "normal":
        return [sample.classes.index(name) for name in wang.WANG_ORDER if name in sample.classes]
    return list(range(len(sample.classes)))


def fit_cascade(
    sample: TrainingSet, encoder: Encoder, machines: list, budget: float | None
) -> Detector:
    """Fit a stage with each machine's parameters. A budget moves the first one's threshold."""
    X, order = encoder.encode(sample.features), np.array(stage_order(sample))
    stages, stage_reached, shift = [], np.zeros(len(X), int), 0.0
    problems = stage_problems(sample.labels, order.tolist())
    for stage, (machine, (rows, own)) in enumerate(zip(machines, problems, strict=True)):
        fit = _fit_lssvm if isinstance(machine, LSSVC) else _fit_svm
        expansion, held_out = fit(machine, X[rows], own)
        if stage == 0 and budget:
            # Just above the threshold, since this rule flags a score of exactly zero.
            shift = single_threshold(-held_out[own == 1, 0], budget, even_odds=0) + 1e-9
            expansion, held_out = replace(expansion, bias=expansion.bias + shift), held_out + shift
        stages.append(expansion)
        stage_reached[rows] += (stage_reached[rows] == stage) & (held_out[:, 0] <= 0)
    # A row that its own stage passed on is wrong whatever later stages call it.
    rates = held_out_rates(sample.classes, sample.labels, order[stage_reached])
    settings = {"budget": budget, "threshold": shift, "rows_used": len(X), "held_out": rates}
    return Detector(encoder, stages, Cascade(order), sample.classes, settings)


def _fit_lssvm(machine: LSSVC, X: np.ndarray, own: np.ndarray) -> tuple[Expansion, np.ndarray]:
    return fit_exact(
        X, 2.0 * own[:, None] - 1, ridge(machine.c), float(machine.sigma), np.ones(len(X))
    )


def _fit_svm(machine: SVC, X: np.ndarray, own: np.ndarray) -> tuple[Expansion, np.ndarray]:
    """Return the SVM, and each row's output under five-fold cross-validation."""
    held_out = np.empty((len(X), 1))
    for rows in stratified_folds(own):
        X_rest, rest = np.delete(X, rows, axis=0), np.delete(own, rows)
        if rest.min() == rest.max():  # the fold holds the only row of its class
            held_out[rows] = 2 * rest[0] - 1
        else:
            held_out[rows, 0] = clone(machine).fit(X_rest, rest).decision_function(X[rows])
    svm = clone(machine).fit(X, own == 0)  # as the paper codes it, for libsvm's very same digits
    return Expansion(svm.support_vectors_, -svm.dual_coef_.T, -svm.intercept_, svm.gamma), held_out
