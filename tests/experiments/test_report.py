"""The tables, and the command that prints them."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from swarmsvm.data import Sample
from swarmsvm.experiments import liu, read_results, report, tables, wang

ATTACKS = ["probe", "r2l", "u2r", "dos"]


def two_draws(**columns):
    """Return the same made-up runs on two draws, so that every interval is zero."""
    return pd.concat(
        (pd.DataFrame(columns).assign(draw=draw) for draw in (0, 1)), ignore_index=True
    )


def means(cells):
    return [cell if cell == "-" else float(cell.partition(" ±")[0]) for cell in cells]


LIU = two_draws(
    model=["CMVO", "MVO", "Wolves"],
    accuracy=[0.9, 0.8, 0.7],
    false_alarm_rate=[0.03, 0.04, 0.05],
    false_negative_rate=[0.31, 0.68, 0.5],
    stock_seconds=[200, 100, None],
    search_seconds=[2, 1, 3],
)
WANG = two_draws(
    model=["IPSO-LSSVM", "Wolves"],
    **{f"recall_{a}": [0.9 - 0.1 * k, 0.5] for k, a in enumerate(ATTACKS)},
    **{f"false_alarm_{a}": [0.01 + 0.01 * k, 0] for k, a in enumerate(ATTACKS)},
)


def test_lius_tables_put_each_figure_in_its_place():
    assert means(tables.liu_table2(LIU).loc["MVO"]) == [96.72, 100, 1, 96.11, 80]
    assert means(tables.liu_table3(LIU).loc["CMVO"]) == [96.28, 90, 1.61, 3, 10.05, 31]
    table = tables.three_columns(tables.liu_table3(LIU, closest=LIU.assign(accuracy=0.95)))
    assert list(table) == ["Printed", "First reading", "Closest reading"]
    assert means(table.loc["Detection", "CMVO"]) == [96.28, 90, 95]


def test_wangs_tables_and_bars_put_each_figure_in_its_place():
    assert means(tables.wang_figure(WANG, "recall").loc["IPSO-LSSVM"]) == [90, 80, 70, 60]
    assert means(tables.wang_figure(WANG, "false_alarm").loc["IPSO-LSSVM"]) == [1, 2, 3, 4]
    table = tables.wang_table2(WANG).set_index("Model", append=True)
    assert means(table.loc["R2L", "IPSO-LSSVM"]) == [93.37, 80, 6.63, 20, 2]
    closest = WANG.assign(**{f"detected_{a}": 0.95 for a in ATTACKS}, false_alarm_r2l=0.03)
    table = tables.wang_table2(WANG, closest).set_index("Model", append=True)
    assert means(table.loc["R2L", "IPSO-LSSVM"]) == [93.37, 80, 95, 6.63, 20, 5, 2, 3]

    times = {"fit_seconds": [1, 2, 3, 4], "test_seconds": [5, 6, 7, 8]}
    timings = two_draws(model="IPSO-SVM", attack=ATTACKS, **times)
    table = tables.wang_table1(timings).set_index("Model", append=True)
    assert means(table.loc["R2L", "IPSO-SVM"]) == [5.81, 2, 1.16, 6]


def test_a_method_that_the_papers_lack_gets_a_row():
    assert means(tables.liu_table3(LIU).loc["Wolves"]) == ["-", 70, "-", 5, "-", 50]
    assert means(tables.liu_table2(LIU).loc["Wolves"]) == ["-", "-", 3, "-", 70]
    assert means(tables.wang_figure(WANG, "recall").loc["Wolves"]) == [50] * 4
    table = tables.wang_table2(WANG).set_index("Model", append=True)
    assert means(table.loc["DoS", "Wolves"]) == ["-", 50, "-", 50, 0]


def test_reproduce_prints_three_columns_and_saves_only_whole_real_results(
    study, monkeypatch, capsys, tmp_path
):
    # The report is under test, not the runs, so they may train on a handful of rows.
    draw_sample, out = wang.draw_sample, tmp_path / "out"

    def thinned(*args):
        sample = draw_sample(*args)
        return Sample(sample.train.groupby("category", observed=True).head(10), sample.test)

    monkeypatch.setattr(wang, "draw_sample", thinned)
    monkeypatch.setattr(liu, "liu_runs", lambda study: LIU)
    monkeypatch.setattr(liu, "closest_runs", lambda study: LIU.assign(accuracy=0.95))
    monkeypatch.setattr(report, "open_study", lambda profile: study)
    report.reproduce(out=out)
    printed = " ".join(capsys.readouterr().out.split())
    assert printed.count("[synthetic stand-in") == 7
    assert printed.count("Printed First reading Closest reading") == 3
    assert "CMVO 96.28 90.00 ± 0.00 95.00 ± 0.00" in printed and "96.43" in printed
    assert "chosen for its closeness" in printed and "SWARMSVM_DATA" in printed
    assert not out.exists()

    monkeypatch.setattr(report, "open_study", lambda profile: replace(study, synthetic=False))
    report.reproduce(out=out)
    runs = read_results(out / "wang-closest-quick.csv")
    assert set(runs["draw"]) == {500, 501}
    assert all(model in printed for model in runs["model"])

    def cut_off(path, data):
        with path.open("wb") as file:
            file.write(data[:5])
        raise OSError("no space left on device")

    before = {path: path.read_bytes() for path in out.iterdir()}
    monkeypatch.setattr(Path, "write_bytes", cut_off)
    with pytest.raises(OSError, match="no space"):
        report.reproduce(out=out)
    assert {path: path.read_bytes() for path in out.iterdir()} == before
