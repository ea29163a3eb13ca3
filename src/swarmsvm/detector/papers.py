"""The two papers' systems, as recipes for a detector."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from swarmsvm.data.sampling import LIU_TRAIN_COUNTS, WANG_COUNTS
from swarmsvm.data.schema import VOCABULARIES
from swarmsvm.detector.encoder import Encoder, find_symbols, read_codes
from swarmsvm.detector.model import Cascade, Detector
from swarmsvm.detector.problem import Problem
from swarmsvm.engine.expansion import Expansion
from swarmsvm.models.cascade import CascadeClassifier
from swarmsvm.models.pca import components_needed, principal_axes
from swarmsvm.papers.liu import LIU_PCA_SHARE, liu_search
from swarmsvm.papers.wang import WANG_ORDER, wang_cascade

# A sample keeps so many rows of a rare class, if it has them.
FEWEST_ROWS = 10


def fit_liu(problem: Problem, seed: int, say: Callable[[str], None]) -> Detector:
    """Fit Liu et al.'s PCA and CMVO-SVM, which tells normal from attack.

    Where there are several attack classes, further SVMs with the same C and g name the attack.
    """
    if min(np.sum(problem.labels == 0), np.sum(problem.labels > 0)) < 5:
        raise ValueError(
            "the liu recipe validates on five folds: it needs 5 normal and 5 attack rows"
        )
    sample, encoder = _prepare(problem, LIU_TRAIN_COUNTS, seed, say)
    _, variances, axes = principal_axes(encoder.encode(sample.features))
    # The mean is not subtracted: a shift changes no distance.
    encoder = replace(encoder, axes=axes[:, : components_needed(variances, LIU_PCA_SHARE)])
    X = encoder.encode(sample.features)
    say(f"Tuning C and g with CMVO, on {X.shape[1]} principal components")
    search = liu_search(seed).set_params(progress=False).fit(X, sample.labels > 0)
    cascade = CascadeClassifier(clone(search.best_estimator_), _order(sample)).fit(X, sample.labels)
    stages = [
        Expansion(svm.support_vectors_, svm.dual_coef_.T, svm.intercept_, svm.gamma)
        for svm in cascade.estimators_
    ]
    settings = search.best_params_ | {"rows_used": len(X)}
    return Detector(encoder, stages, Cascade(np.array(cascade.order_)), problem.classes, settings)


def fit_wang(problem: Problem, seed: int, say: Callable[[str], None]) -> Detector:
    """Fit Wang's cascade of LSSVMs, each tuned by IPSO."""
    if np.bincount(problem.labels).min() < 2:
        rarest = problem.classes[np.bincount(problem.labels).argmin()]
        raise ValueError(f"the wang recipe leaves one row out, and {rarest!r} has only one")
    halves = {name: count // 2 for name, count in WANG_COUNTS.items()}
    sample, encoder = _prepare(problem, halves, seed, say)
    say("Tuning each stage's c and sigma with IPSO")
    cascade = wang_cascade(seed, _order(sample)).set_params(estimator__progress=False)
    searches = cascade.fit(encoder.encode(sample.features), sample.labels).estimators_
    stages = [
        Expansion(m.support_vectors_, m.dual_coef_[:, None], np.array([m.intercept_]), m.sigma**-2)
        for m in (search.best_estimator_ for search in searches)
    ]
    settings = {"stages": [s.best_params_ for s in searches], "rows_used": len(sample.labels)}
    return Detector(encoder, stages, Cascade(np.array(cascade.order_)), problem.classes, settings)


def _prepare(
    problem: Problem, counts: dict[str, int], seed: int, say: Callable[[str], None]
) -> tuple[Problem, Encoder]:
    """Cut the rows down to the paper's number, and fit its ordinal codes and Eq. 17 to them."""
    symbols = find_symbols(problem.features)
    for name in symbols.keys() & VOCABULARIES.keys():
        in_order = [symbol for symbol in VOCABULARIES[name] if symbol in symbols[name]]
        symbols[name] = list(dict.fromkeys(in_order + symbols[name]))
    n, size = len(problem.labels), sum(counts.values())
    if n > size:
        quotas = np.maximum(np.bincount(problem.labels) * size // n, FEWEST_ROWS)
        if set(problem.classes) == set(counts):
            quotas = np.array([counts[name] for name in problem.classes])
        shuffled = np.random.default_rng(seed).permutation(n)
        rows = [shuffled[problem.labels[shuffled] == k][:quota] for k, quota in enumerate(quotas)]
        problem = problem.take(np.sort(np.concatenate(rows)))
        say(f"Training on a stratified sample of {len(problem.labels):,} of the {n:,} rows")
    columns = problem.features.columns.tolist()
    codes = read_codes(problem.features, columns, symbols, logs=False)
    return problem, Encoder(columns, symbols, False, codes.min(axis=0), codes.max(axis=0))


def _order(problem: Problem) -> list[int]:
    """Return the class codes in the order of the stages: Wang's for KDD's categories."""
    if problem.has_kdd_categories and problem.classes[0] == "normal":
        return [problem.classes.index(name) for name in WANG_ORDER if name in problem.classes]
    return list(range(len(problem.classes)))
