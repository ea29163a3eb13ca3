"""Made-up runs that match the printed tables must confirm the papers, and rank first."""

import itertools

import numpy as np
import pandas as pd
import pytest

from swarmbook.studies import claims, liu
from swarmsvm.experiments.published import published
from swarmsvm.papers.liu import OPTIONS


def jittered(table, columns, scale):
    """Return eight draws that match a table to within a hair."""
    runs = pd.concat(dict.fromkeys(range(8), table), names=["draw"]).reset_index()
    noise = np.random.default_rng(0).normal(0, 1e-3, runs[columns].shape)
    runs[columns] = (runs[columns] + noise) * scale
    return runs


def test_lius_own_tables_confirm_their_claims():
    table = published("liu_table3").combine_first(published("liu_table2"))
    first = jittered(table, ["accuracy"], 0.01)
    first["stock_seconds"] = jittered(table, ["seconds"], 7)["seconds"]
    first["mean_best_error"] = 1 - first["accuracy"]
    closest = first.assign(accuracy=first["accuracy"] - 0.02 * (first["model"] == "GA"))
    central = pd.concat([first.assign(reading="first"), closest.assign(reading="closest")])
    judged = claims.liu_verdicts(first, closest, central)
    assert set(judged["verdict"]) == {"confirmed"}
    expected = [0.17, 1.93, 5.21, 0.09, -np.log(0.65)]
    for column in ("printed", "mean"):
        assert list(judged.dropna(subset="printed")[column]) == pytest.approx(expected, abs=0.005)
    assert list(judged["alpha"]) == [0.05] + [0.01] * 5
    assert list(judged.index[judged["depends_on_reading"]]) == ["CMVO beats GA"]


def test_wangs_claims_point_the_right_way():
    skill = {"SVM": 80, "LSSVM": 85, "ACO-LSSVM": 96, "PSO-LSSVM": 94, "IPSO-LSSVM": 95}
    table = pd.DataFrame({"mean_detected": skill}).rename_axis("model")
    runs = jittered(table, ["mean_detected"], 0.01)
    timings = jittered(published("wang_table1"), ["fit_seconds"], 1)
    timings.loc[timings["model"] == "IPSO-SVM", "fit_seconds"] *= 2
    judged = claims.wang_verdicts(runs, runs, timings)
    assert list(judged["verdict"]) == ["real, but smaller", "reversed"] + ["confirmed"] * 3
    assert list(judged["mean"][:4]) == pytest.approx([1, -1, 10, 5], abs=0.005)
    expected = [2.1, 3.31, 4.3, 1.125, -np.log(0.55)]
    assert list(judged["printed"]) == pytest.approx(expected, abs=0.005)


def test_readings_are_ranked_by_their_distance_from_table_3():
    rows = []
    for model, rates in (published("liu_table3") / 100).iterrows():
        own = {"PSO": "speed_limit", "GA": "mutation"}.get(model, "survivor")
        names = [own, "scale", "fitness"]
        for values in itertools.product(*(OPTIONS[name] for name in names)):
            off = values[0] not in ("loose", "gene", "new") or values[1:] != ("log", "folds")
            row = dict.fromkeys(liu.RANKED, "any") | dict(zip(names, values, strict=True))
            rows.append(row | dict(rates + 0.04 * off) | {"model": model})
    ranked = liu.rank_readings(pd.DataFrame(rows))
    assert len(ranked) == 48
    assert list(ranked.loc[0, list(liu.RANKED)]) == ["gene", "loose", "new", "log", "folds"]
    assert ranked.loc[0, "GA"] == pytest.approx(91.07)
    # One method is 4 points off in both rates: gaps of 3 and 1 among eight.
    assert list(ranked["distance"][:2]) == pytest.approx([0, np.sqrt(10 / 8)])
