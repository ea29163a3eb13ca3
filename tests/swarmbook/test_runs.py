import numpy as np
import pandas as pd
import pytest

from swarmbook import runs
from swarmsvm.experiments import read_results, write_results


def table(value):
    return pd.DataFrame([{"value": value, "curve": np.arange(value)}])


@pytest.fixture
def said(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "RESULTS", tmp_path)
    monkeypatch.setattr(runs, "fact", (lines := []).append)
    for name in ("SWARMSVM_RECORD", "SWARMSVM_PROFILE"):
        monkeypatch.delenv(name, raising=False)
    write_results(table(1), tmp_path / "trial.csv")
    return lines


def test_a_reader_gets_the_stored_runs_and_is_told(said):
    assert runs.stored_or_run("trial", lambda: 1 / 0)["value"].tolist() == [1]
    assert runs.stored_or_run("new", lambda: table(2))["value"].tolist() == [2]
    assert ["trial.csv" in line for line in said] == [True]


@pytest.mark.parametrize("profile", ["full", "quick"])
def test_the_build_computes_and_records_only_full_runs(said, tmp_path, monkeypatch, profile):
    monkeypatch.setenv("SWARMSVM_RECORD", str(tmp_path / "record"))
    monkeypatch.setenv("SWARMSVM_PROFILE", profile)
    assert runs.stored_or_run("trial", lambda: table(2))["curve"][0].tolist() == [0, 1]
    recorded = [read_results(path)["value"][0] for path in tmp_path.glob("record/*.csv")]
    assert (recorded, said) == ([2] if profile == "full" else [], [])


def test_an_unknown_name_is_answered_with_the_known_ones(said):
    with pytest.raises(FileNotFoundError, match="has trial"):
        runs.stored("trail")
