"""Take on a search only when the engine implements every setting in play."""

from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.utils import _safe_indexing, check_array, get_tags
from sklearn.utils.multiclass import check_classification_targets

from swarmsvm.engine.fast_search import FastSearch
from swarmsvm.engine.folds import LARGEST, Folds
from swarmsvm.engine.lssvm_search import LssvmSearch
from swarmsvm.engine.svm_search import SvmSearch
from swarmsvm.models.lssvm import LSSVC
from swarmsvm.tuning.space import SearchSpace
from swarmsvm.tuning.validation import Validation, response_needed

SEARCHES: dict[type, type[FastSearch]] = {SVC: SvmSearch, LSSVC: LssvmSearch}
# An SVC's other settings must be at their defaults, unless handled here or unable to matter.
SVC_HANDLED = {"C", "gamma", "class_weight", "tol"}
SVC_IRRELEVANT = {"cache_size", "coef0", "degree", "random_state", "shrinking"}
# What a fold keeps for each row and class, and for each entry where it has rows of its own.
BYTES_A_ROW, BYTES_AN_ENTRY = 12, 32


def fast_search(validation: Validation, space: SearchSpace, budget: int) -> FastSearch | None:
    """Return the engine's side of this search, or None if scikit-learn must do the work."""
    model, prefix, steps = validation.estimator, "", None
    if type(model) is Pipeline:
        steps, (name, model) = model[:-1] if len(model) > 1 else None, model.steps[-1]
        prefix = f"{name}__"
    response, splits = response_needed(validation.scoring), validation.splits
    if type(model) not in SEARCHES or not response or np.ndim(validation.y) != 1:
        return None
    if validation.fit_params or validation.options.get("return_train_score"):
        return None
    kind = SEARCHES[type(model)]
    fixed = {prefix + name: getattr(model, name) for name in kind.PARAMETERS}
    spans = [space.spans.get(name, (value, value)) for name, value in fixed.items()]
    if not set(space.names) <= fixed.keys() & space.spans.keys() or not _honoured(model, spans):
        return None
    y = np.asarray(validation.y)
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if splits is None:
        every_fold_has_every_class = bool(np.bincount(codes).min() > 1)
    else:
        every_fold_has_every_class = all(
            np.bincount(codes[train], minlength=len(classes)).all() for train, _ in splits
        )
    if not every_fold_has_every_class or (response != "predict" and len(classes) > 2):
        return None

    # Where the rows or the kernel differ from fold to fold, each fold is a problem of its own.
    apart = steps is not None or spans[1][0] == "scale"
    count = len(splits) if splits else len(y) if type(model) is SVC else 1
    memory = get_config()["working_memory"] * 2**20
    if (apart and not splits) or BYTES_A_ROW * len(classes) * count * len(y) > memory:
        return None
    problems = []
    for own in [[split] for split in splits] if apart and splits else [splits]:
        blocks, labels = [validation.X], codes
        if apart and own:
            (train, test), n = own[0], sum(map(len, own[0]))
            blocks, labels = (
                _transformed(steps, validation.X, y, train, test),
                codes[np.r_[train, test]],
            )
            own = [(np.arange(len(train)), np.arange(len(train), n))]
        if not blocks or any(map(issparse, blocks)):
            return None
        X = np.vstack([check_array(block, dtype=np.float64, input_name="X") for block in blocks])
        if abs(X).max() > LARGEST or (apart and BYTES_AN_ENTRY * count * X.size > memory):
            return None
        problems.append(Folds(X, labels, classes, own, model.class_weight))
    try:
        return kind(model, fixed, spans, problems, validation, budget, memory)
    except MemoryError:
        return None


def _honoured(model: Any, spans: list[tuple]) -> bool:
    """Say whether the engine honours all of the model's settings over the whole space."""
    (penalty, _), (width, _) = spans
    named_widths, numbers = ["scale"], [penalty]
    if type(model) is SVC:
        defaults = SVC().get_params()
        others = set(defaults) - SVC_HANDLED - SVC_IRRELEVANT
        if any(getattr(model, name) != defaults[name] for name in others):
            return False
        named_widths, numbers = ["scale", "auto"], [penalty, model.tol]
    numbers += [] if width in named_widths else [width]
    if isinstance(model.class_weight, dict):
        numbers += model.class_weight.values()
    return all(isinstance(value, Real) and 0 < float(value) < np.inf for value in numbers)


def _transformed(steps: Any, X: Any, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> list:
    """Return training and test rows, through steps fitted on the first; none for a kernel."""
    if steps is None:
        return [_safe_indexing(X, train), _safe_indexing(X, test)]
    if get_tags(steps).input_tags.pairwise:
        return []
    steps = clone(steps)
    fitted = steps.fit_transform(_safe_indexing(X, train), y[train])
    return [fitted, steps.transform(_safe_indexing(X, test))]
