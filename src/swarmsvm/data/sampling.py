"""Draw the samples that the two papers describe."""

from typing import NamedTuple

import numpy as np
import pandas as pd

# Liu et al., Table 1.
LIU_TRAIN_COUNTS = {"normal": 1500, "probe": 180, "dos": 270, "u2r": 40, "r2l": 10}
LIU_TEST_COUNTS = {"normal": 3000, "probe": 360, "dos": 540, "u2r": 80, "r2l": 20}
# Wang's whole sample, before it is halved.
WANG_COUNTS = {"normal": 10000, "probe": 70, "dos": 200, "u2r": 90, "r2l": 70}


class Sample(NamedTuple):
    """Training and test records, each in random order and numbered from 0."""

    train: pd.DataFrame
    test: pd.DataFrame


def liu_sample(
    train: pd.DataFrame,
    test: pd.DataFrame,
    seed: int,
    train_counts: dict[str, int] = LIU_TRAIN_COUNTS,
    test_counts: dict[str, int] = LIU_TEST_COUNTS,
) -> Sample:
    """Draw 2,000 training and 4,000 test rows without replacement (Liu et al., Table 1).

    ``train_counts`` and ``test_counts`` give other numbers of rows for each category.

    Examples
    --------
    >>> from swarmsvm.data import liu_sample, stand_in
    >>> [len(part) for part in liu_sample(*stand_in(), seed=0)]
    [2000, 4000]
    """
    rng = np.random.default_rng(seed)

    def draw(records: pd.DataFrame, counts: dict[str, int]) -> pd.DataFrame:
        rows = [_choose(_rows_of(records, name), n, name, rng) for name, n in counts.items()]
        return records.take(rng.permutation(np.concatenate(rows))).reset_index(drop=True)

    return Sample(draw(train, train_counts), draw(test, test_counts))


def wang_sample(
    train: pd.DataFrame,
    test: pd.DataFrame,
    seed: int,
    pooled: bool = False,
    counts: dict[str, int] = WANG_COUNTS,
) -> Sample:
    """Draw Wang's 10,430 rows without replacement, and halve each category.

    Rows come from ``train``. A category that is too small there (the 10% file has 52 U2R rows,
    and Wang uses 90) is topped up from ``test``. With ``pooled``, every row of both files is
    equally likely instead. ``counts`` gives other even numbers of rows, before halving.

    Examples
    --------
    >>> from swarmsvm.data import stand_in, wang_sample
    >>> [len(part) for part in wang_sample(*stand_in(), seed=0)]
    [5215, 5215]
    """
    if any(n % 2 for n in counts.values()):
        raise ValueError(f"each category is halved, so counts must be even; got {counts}")
    rng = np.random.default_rng(seed)
    halves = []
    for name, n in counts.items():
        # Rows of the test file are numbered on from the end of the training file.
        own, extra = _rows_of(train, name), len(train) + _rows_of(test, name)
        if pooled:
            own = np.concatenate([own, extra])
        elif len(own) < n:
            own = np.concatenate([own, _choose(extra, n - len(own), name, rng)])
        halves.append(_choose(own, n, name, rng).reshape(2, -1))
    return Sample(*(_gather(train, test, rows, rng) for rows in np.hstack(halves)))


def _rows_of(records: pd.DataFrame, category: str) -> np.ndarray:
    return np.flatnonzero(records["category"] == category)


def _choose(rows: np.ndarray, n: int, category: str, rng: np.random.Generator) -> np.ndarray:
    if len(rows) < n:
        raise ValueError(f"the sample needs {n} {category} rows, but there are only {len(rows)}")
    return rng.choice(rows, n, replace=False)


def _gather(
    train: pd.DataFrame, test: pd.DataFrame, rows: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    in_train = rows < len(train)
    records = pd.concat([train.take(rows[in_train]), test.take(rows[~in_train] - len(train))])
    # Joining columns whose symbols differ turns them into plain text.
    records = records.astype(dict.fromkeys(train.select_dtypes("category"), "category"))
    return records.take(rng.permutation(len(rows))).reset_index(drop=True)
