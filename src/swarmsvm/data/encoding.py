"""Turn records into numbers, as both papers do."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from swarmsvm.data.sampling import Sample
from swarmsvm.data.schema import FEATURES, VOCABULARIES


def encode(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Return the training and test rows as numbers, scaled by the training rows' range."""
    train, test = ordinal_codes(sample.train), ordinal_codes(sample.test)
    low, high = train.min(axis=0), train.max(axis=0)
    return min_max(train, low, high), min_max(test, low, high)


def ordinal_codes(records: pd.DataFrame) -> np.ndarray:
    """Return the 41 features as floats, each symbol replaced by its place in a fixed vocabulary.

    The protocols tcp, udp and icmp are 1, 2 and 3, as in Liu et al. Services and flags are
    numbered alphabetically from 1. A symbol outside the vocabulary is 0.

    Examples
    --------
    >>> import pandas as pd
    >>> from swarmsvm.data import FEATURES, ordinal_codes
    >>> record = dict.fromkeys(FEATURES, 0) | {"protocol_type": "udp", "service": "?", "flag": "SF"}
    >>> ordinal_codes(pd.DataFrame([record]))[0, :5]
    array([ 0.,  2.,  0., 10.,  0.])
    """
    X = np.empty((len(records), len(FEATURES)))
    for j, name in enumerate(FEATURES):
        if name in VOCABULARIES:
            X[:, j] = pd.Index(VOCABULARIES[name]).get_indexer(records[name]) + 1
        else:
            X[:, j] = records[name]
    return X


def min_max(X: ArrayLike, low: ArrayLike, high: ArrayLike) -> np.ndarray:
    """Scale each column so that ``low`` becomes 0 and ``high`` becomes 1 (Liu et al., Eq. 17).

    Take ``low`` and ``high`` from the training rows alone. Other rows may then fall outside
    [0, 1]; they are not clipped. A column with ``low == high`` becomes 0.

    Examples
    --------
    >>> from swarmsvm.data import min_max
    >>> min_max([[2, 7], [3, 7], [6, 9]], low=[2, 7], high=[4, 7])
    array([[0. , 0. ],
           [0.5, 0. ],
           [2. , 0. ]])
    """
    shifted = np.subtract(X, low, dtype=float)
    span = np.subtract(high, low, dtype=float)
    return np.divide(shifted, span, out=np.zeros_like(shifted), where=span != 0)
