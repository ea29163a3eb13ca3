from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from swarmsvm.experiments import read_results, write_results

STORED = Path(__file__).parents[2] / "data" / "results"


@pytest.fixture
def runs():
    confusion = pd.DataFrame([[5, 1], [0, 4]], ["normal", "dos"], ["normal", "dos"])
    first = {"curve": np.array([np.inf, 1 / 3]), "model": "None", "at": {5: np.float64(0.5)}}
    second = {"curve": np.eye(2, dtype=np.int32), "model": "é", "confusion": confusion}
    return pd.DataFrame([first | {"error": 0.25}, second])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_table_comes_back_whole_even_with_windows_line_ends(runs, tmp_path):
    write_results(runs, path := tmp_path / "runs.csv")
    assert path.read_text(encoding="utf-8") == "model,error\nNone,0.25\né,\n"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    back = read_results(path)
    assert list(back) == list(runs)
    pd.testing.assert_frame_equal(back[["model", "error"]], runs[["model", "error"]])
    for ours, original in zip(back["curve"], runs["curve"], strict=True):
        np.testing.assert_array_equal(ours, original, strict=True)
    pd.testing.assert_frame_equal(back["confusion"][1], runs["confusion"][1])
    assert back["at"][0] == {5: 0.5}
    assert back["at"].isna().tolist() == [False, True]


def test_a_failed_write_leaves_the_old_files_and_a_repeat_gives_the_same_bytes(runs, tmp_path):
    write_results(runs, tmp_path / "runs.csv")
    before = contents(tmp_path)
    with pytest.raises(TypeError):
        write_results(runs.assign(error=9, curve=[object(), []]), tmp_path / "runs.csv")
    assert contents(tmp_path) == before
    write_results(read_results(tmp_path / "runs.csv"), tmp_path / "runs.csv")
    assert contents(tmp_path) == before


def test_arrays_are_never_joined_to_other_rows(runs, tmp_path):
    write_results(runs, path := tmp_path / "runs.csv")
    pd.read_csv(path)[::-1].to_csv(path, index=False)
    with pytest.raises(ValueError, match="has changed since"):
        read_results(path)
    write_results(runs[["error", "model"]], path)
    assert list(contents(tmp_path)) == ["runs.csv"]


@pytest.mark.parametrize("path", sorted(STORED.glob("*.csv")), ids=lambda path: path.stem)
def test_the_stored_results_open_and_are_small(path):
    assert len(read_results(path)) == len(pd.read_csv(path))
    assert all(file.stat().st_size < 800_000 for file in STORED.glob(f"{path.stem}.*"))
