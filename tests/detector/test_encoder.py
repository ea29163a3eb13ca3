import tracemalloc

import numpy as np
import pandas as pd
import pytest

from swarmsvm.detector.encoder import Encoder, fit_min_max


def test_a_long_table_is_encoded_without_further_copies_of_it():
    table = pd.DataFrame(np.random.default_rng(0).random((50_000, 8)))
    encoder = Encoder(list(table), {}, False, np.ones(8), np.full(8, 3.0))
    tracemalloc.start()
    X = encoder.encode(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(X, (table - 1) / 2)
    assert peak < 2.5 * X.nbytes  # the codes and the points


@pytest.mark.parametrize(
    ("trained", "later"),
    [
        (["True", "False"], ["1.0", "0.0"]),
        (["80.0", "443.0"], ["80", "443"]),
        ([" tcp", "b'udp'"], ["tcp", "udp"]),
        (["", "None"], ["NA", "none"]),
        (["?", "-"], [None, "-"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
    ],
)
def test_a_symbol_is_known_however_a_program_spelt_it(trained, later):
    encoder = fit_min_max(pd.DataFrame({"s": trained}), {"s": trained})
    assert encoder.symbol_codes(pd.Series([*later, "other"], name="s")).tolist() == [1, 2, 0]
