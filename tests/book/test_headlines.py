"""The figures that the README and the welcome page quote are those of the stored results."""

import pandas as pd
import pytest

from book.chapters import ROOT

OURS = "better detector"


def mean(table, model, column):
    runs = pd.read_csv(ROOT / "data" / "results" / f"{table}.csv")
    return runs[runs["model"] == model].groupby("draw")[column].mean().mean()


def percent(*where):
    return f"{100 * mean(*where):.2f}%"


@pytest.mark.parametrize("page", ["README.md", "book/intro.md"])
def test_the_headline_results(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    assert percent("liu", "CMVO", "accuracy") in text
    assert percent("better-liu", OURS, "accuracy") in text
    assert percent("better-liu", OURS, "false_alarm_rate") in text
    assert f"{mean('better-contest', OURS, 'average_cost'):.4f}" in text


def test_the_readmes_table():
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    rows = [("liu", model, "accuracy") for model in ("PSO", "GA", "MVO", "CMVO")]
    rows += [("wang", f"{method}-LSSVM", "mean_detected") for method in ("IPSO", "ACO", "Random")]
    for paper, *where in rows:
        assert f"| {percent(paper, *where)} | {percent(f'{paper}-closest', *where)} |" in text
    assert percent("liu", "Random", "accuracy") in text
