import numpy as np
import pandas as pd
import pytest

from swarmsvm.files import text
from swarmsvm.files.table import Table


def read(tmp_path, lines, numbers, symbols=()):
    path = tmp_path / "table.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    return pd.concat(Table(path).chunks(numbers, symbols))


@pytest.mark.parametrize("before", [["NA"], ["1"] * 2**19])  # pandas reads long files in stretches
def test_true_and_false_are_never_read_as_numbers(tmp_path, before):
    rows = [f"{i},{cell}" for i, cell in enumerate([*before, "True", "FALSE"])]
    with pytest.raises(ValueError, match=f"line {len(before) + 2}, .*'True' is not a number"):
        read(tmp_path, ["id,size", *rows], ["size"])


def test_a_missing_number_beside_the_symbol_true(tmp_path):
    frame = read(tmp_path, ["size,open", "1,True", ",False", "3,True"], ["size"], ["open"])
    np.testing.assert_equal(frame["size"].to_numpy(), [1, np.nan, 3])
    assert frame["open"].tolist() == ["True", "False", "True"]


def test_a_short_row_is_found_though_a_long_one_makes_up_for_it(tmp_path):
    with pytest.raises(ValueError, match=r"line 6.*2 cells"):
        read(tmp_path, ["a,b,c", *["1,2,3"] * 4, "1,2", "1,2,3,4"], ["a"])


@pytest.mark.parametrize("seed", range(5))
def test_copies_and_blank_lines_keep_their_places_across_blocks(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(text, "PIECE", 50)
    monkeypatch.setattr(text, "BLOCK_LINES", 40)
    monkeypatch.setattr("swarmsvm.files.table.LOOK_AHEAD", 3)
    values = np.random.default_rng(seed).integers(6, size=300)
    frame = read(tmp_path, ["a,b", *(f"{v},é{v}" if v else "" for v in values)], ["a"], ["b"])
    assert frame.index.tolist() == (np.flatnonzero(values) + 2).tolist()
    assert frame["a"].tolist() == values[values > 0].tolist()
    assert frame["b"].tolist() == [f"é{v}" for v in values if v]
