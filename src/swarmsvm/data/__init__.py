"""The KDD Cup 99 records: their schema, and how to fetch, sample and encode them."""

from swarmsvm.data.download import DataUnavailableError, fetch, load_kdd99, load_nsl_kdd
from swarmsvm.data.encoding import encode, min_max, ordinal_codes
from swarmsvm.data.sampling import (
    LIU_TEST_COUNTS,
    LIU_TRAIN_COUNTS,
    WANG_COUNTS,
    Sample,
    liu_sample,
    wang_sample,
)
from swarmsvm.data.schema import ATTACK_CATEGORY, CATEGORIES, FEATURES, SYMBOLIC, VOCABULARIES
from swarmsvm.data.synthetic import stand_in

__all__ = [
    "ATTACK_CATEGORY",
    "CATEGORIES",
    "FEATURES",
    "LIU_TEST_COUNTS",
    "LIU_TRAIN_COUNTS",
    "SYMBOLIC",
    "VOCABULARIES",
    "WANG_COUNTS",
    "DataUnavailableError",
    "Sample",
    "encode",
    "fetch",
    "liu_sample",
    "load_kdd99",
    "load_nsl_kdd",
    "min_max",
    "ordinal_codes",
    "stand_in",
    "wang_sample",
]
