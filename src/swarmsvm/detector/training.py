"""Fit a detector to a labelled table."""

import sys
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from swarmsvm.detector.encoder import merge_spellings
from swarmsvm.detector.model import Detector
from swarmsvm.detector.training_set import code_labels, kdd_features
from swarmsvm.files.screening import screen


def fit_detector(
    features: pd.DataFrame,
    labels: ArrayLike,
    *,
    attack_types: ArrayLike | None = None,
    normal: Any = "normal",
    recipe: str = "better",
    false_alarms: float | None = None,
    keep: Collection = (),
    seed: int = 0,
    progress: bool = False,
) -> Detector:
    """Tune and fit an intrusion detector.

    Parameters
    ----------
    features : DataFrame
        Numeric columns must be finite. Every other column holds symbols, which match whatever
        their case. A column that never varies is left out, unless it is one of KDD's 41.
    labels : array-like
        The class of each row: between 2 and 100 classes. Mistakes among KDD's categories are
        priced by the contest's cost matrix.
    attack_types : array-like, optional
        A finer name for each row, such as "smurf". The default recipe then tunes by holding out
        whole types, and otherwise by stratified cross-validation.
    normal : label
        The class of normal traffic.
    recipe : {"better", "liu", "wang"}
        "better" is an LSSVM tuned by CMVO, exact up to 2,048 distinct rows and fixed-size beyond.
        It also flags rows unlike any normal one. The others are the papers' systems; from a
        larger table they draw a stratified sample of the paper's size.
    false_alarms : float, optional
        The share of normal rows like these that may be flagged, on average over training sets.
        The default is 0.01 for "better", and the paper's own threshold for the others. A share
        of 0.01 needs 99 normal rows, and 199 for the novelty alarm. :attr:`Detector.held_out`
        shows what it costs in recall.
    keep : collection of column names
        Columns to use although they give the label away, or hold identifiers, addresses or
        times. Any other such column is refused, as ``swarmsvm train`` refuses it.
    seed : int
        The same rows and seed give the same detector.
    progress : bool
        Whether to describe each step on standard error.

    Examples
    --------
    >>> import pandas as pd
    >>> from swarmsvm.detector import fit_detector
    >>> table = pd.DataFrame({"bytes": [10, 12, 11, 9000, 8000], "flag": list("aaabb")})
    >>> detector = fit_detector(table, ["normal"] * 3 + ["flood"] * 2)
    >>> detector.detect(pd.DataFrame({"bytes": [13, 8500], "flag": ["a", "b"]}))[0].tolist()
    ['normal', 'flood']
    """
    # Imported here, so that loading and running a model does not wait for scikit-learn.
    from swarmsvm.detector.default_recipe import default_recipe
    from swarmsvm.detector.paper_recipes import liu_recipe, wang_recipe

    recipes = {"better": default_recipe, "liu": liu_recipe, "wang": wang_recipe}
    if recipe not in recipes:
        raise ValueError(f"recipe must be one of {list(recipes)}; got {recipe!r}")
    # The upper limit catches a percentage, such as 0.5 or 1, given for a fraction.
    if false_alarms is not None and not (isinstance(false_alarms, Real) and 0 < false_alarms < 0.5):
        raise ValueError(
            "false alarms are a fraction above 0 and below 0.5, such as 0.01 for 1%; "
            f"got {false_alarms!r}"
        )

    def say(message: str) -> None:
        if progress:
            print(message, file=sys.stderr)

    training = code_labels(features, labels, attack_types, normal)
    screen(features, training.labels > 0, [keep] if isinstance(keep, str) else keep)
    features, constant = _drop_constant(merge_spellings(features))
    if constant:
        say(f"Leaving out the columns that never vary: {', '.join(map(repr, constant))}")
    budget = None if false_alarms is None else float(false_alarms)
    detector = recipes[recipe](training._replace(features=features), seed, say, budget)
    budget, n = detector.settings["budget"], detector.settings["held_out"]["normal_rows"]
    if budget and budget * (n + 1) < 1:
        say(f"With {n:,} held-out normal rows, false alarms can only be kept to 1 in {n + 1:,}")

    label = getattr(labels, "name", None)
    detector.settings.update(recipe=recipe, seed=int(seed), rows=len(features))
    detector.settings.update(constant_columns=constant, label=None if label is None else str(label))
    for name in (name for name in detector.columns if name not in detector.symbols):
        values = features[name].to_numpy(float, na_value=np.nan)
        detector.ranges[name] = np.quantile(values[np.isfinite(values)], [0, 0.5, 1]).tolist()
    return detector


def _drop_constant(features: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leave out what never varied, since nothing says what a change in it means. KDD's stay."""
    others = features.columns.difference(list(kdd_features(features)), sort=False)
    constant = [name for name in others if features[name].nunique(dropna=False) == 1]
    if len(constant) == features.shape[1]:
        raise ValueError("every row has the same features, so there is nothing to learn from")
    return features.drop(columns=constant) if constant else features, [*map(str, constant)]
