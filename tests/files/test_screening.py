import numpy as np
import pandas as pd
import pytest

from swarmsvm.data import stand_in
from swarmsvm.files.screening import objections, screen

RNG = np.random.default_rng(0)
IS_ATTACK = np.arange(100) % 4 == 0
SECONDS = 1.7e9 + RNG.integers(1e6, size=100)


@pytest.mark.parametrize(
    "values",
    [
        *(SECONDS * unit for unit in (1, 1e3, 1e6, 1e9)),
        np.where(np.arange(100) % 5, SECONDS, 0),
        np.where(np.arange(100) % 5, SECONDS, np.nan),
        25569 + SECONDS / 86400,  # as a spreadsheet counts days
        25569 + SECONDS // 86400,
        20240101 + RNG.integers(28, size=100),
        pd.to_datetime(SECONDS, unit="s"),
        *(
            pd.to_datetime(SECONDS, unit="s").strftime(form)
            for form in ("%d.%m.%Y", "%Y.%m.%d", "%d %b %Y", "%d-%b-%y", "%B %d, %Y")
        ),
    ],
)
def test_times_are_refused_however_they_are_written(values):
    assert "times" in objections(pd.DataFrame({"seen": values}), IS_ATTACK)["seen"]


def test_large_numbers_are_not_times():
    table = pd.DataFrame(
        {
            "sequence": RNG.integers(2**32, size=100),
            "bytes": RNG.lognormal(18, 3, 100),
            "port": RNG.integers(33000, 51000, size=100),
            "window": 43690,
            "rare": [1.4e9] + [0] * 99,
            "empty": np.nan,
            "version": ["1.2.3", "10.15.7"] * 50,
            "host": ["market-1", "decoy 2"] * 50,
        }
    )
    assert objections(table, IS_ATTACK) == {}


@pytest.mark.parametrize("rows", [30, 1000])
def test_a_loaded_frame_s_labels_are_refused_until_dropped_or_kept(rows):
    records = stand_in()[0][:rows].drop(columns="hot")
    is_attack = records["category"] != "normal"
    with pytest.raises(ValueError, match=r"drop\(columns=\['label', 'category'\]\)"):
        screen(records, is_attack)
    assert list(objections(records, is_attack, keep=["label"])) == ["category"]
