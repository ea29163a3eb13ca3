import subprocess
import sys
from types import SimpleNamespace

import pytest

from swarmsvm.cli import EXAMPLES, main


@pytest.mark.parametrize("command", EXAMPLES)
def test_help_shows_an_example(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"example:\n  swarmsvm {command}" in capsys.readouterr().out


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "swarmsvm", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "swarmsvm.cli" in result.stderr
    assert "numpy" not in result.stderr


def test_reproduce_hands_on_its_options(monkeypatch, tmp_path):
    calls = []
    report = SimpleNamespace(reproduce=lambda *options: calls.append(options))
    monkeypatch.setitem(sys.modules, "swarmsvm.experiments.report", report)
    assert main(["reproduce", "--profile", "quick", "--out", str(tmp_path)]) == 0
    assert calls == [("quick", tmp_path, None)]


def test_fetch_reports_a_folder_without_the_files(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("SWARMSVM_DATA", str(tmp_path))
    assert main(["fetch"]) == 1
    assert capsys.readouterr().err.startswith("swarmsvm: error: SWARMSVM_DATA is")
