import numpy as np
import pandas as pd

from book.results import CLOSE, IDENTICAL, agreement, keep_results
from swarmsvm.experiments import read_results, write_results


def runs(shift=0.0, order=1):
    curves = [np.array([draw + 1, draw])[::order] + shift for draw in range(5)]
    return pd.DataFrame({"model": "a", "draw": range(5), "curve": curves, "at": [{5: 0.5}] * 5})


def test_arrays_are_compared_too():
    assert agreement(runs(), runs()) == IDENTICAL
    assert agreement(runs(order=-1), runs()) == CLOSE
    assert agreement(runs(shift=3), runs()) == "DIFFERENT in curve"


def test_storing_keeps_a_table_with_its_own_arrays_only(tmp_path):
    for table in (runs(), runs()[["draw"]]):
        write_results(table, tmp_path / "trial.csv")
        keep_results(tmp_path, tmp_path / "stored")
        assert list(read_results(tmp_path / "stored" / "trial.csv")) == list(table)
