"""Each published table beside ours. Our entries are mean ± 95% interval over data draws.

``runs`` gives the columns called "ours", and ``closest``, the runs of the closest reading, adds a
column beside each. A model that the paper lacks gets a row of its own, with nothing printed.
"""

from collections.abc import Iterable, Sequence

import pandas as pd

from swarmsvm.data import CATEGORIES, liu_sample
from swarmsvm.experiments.published import ATTACK_NAMES, RATES, published
from swarmsvm.experiments.statistics import by_draw, mean_interval
from swarmsvm.experiments.study import Study

HEADINGS = {"printed": "Printed", "ours": "First reading", "closest": "Closest reading"}
WANG_FIGURE_MODELS = ("IPSO-LSSVM", "PSO-LSSVM", "LSSVM", "SVM")
WANG_TABLE_MODELS = ("IPSO-LSSVM", "ACO-LSSVM")


def summary(runs: pd.DataFrame, column: str, factor: float = 100, spec: str = ".2f") -> pd.Series:
    """Return each model's mean and interval of ``factor * column``, as text."""
    draws = factor * by_draw(runs, column)
    return pd.Series({m: format(mean_interval(draws[m].dropna()), spec) for m in draws}, dtype=str)


def three_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Restack one of these tables: a row for each figure, under printed, first and closest."""
    measures: dict[str, dict] = {}
    for title, column in table.items():
        measure, _, kind = str(title).partition(", ")
        measures.setdefault(measure, {})[HEADINGS[kind or "ours"]] = column
    stacked = pd.concat({m: pd.DataFrame(c) for m, c in measures.items()}, names=["Measure"])
    return stacked[[heading for heading in HEADINGS.values() if heading in stacked]].fillna("-")


def _readings(runs: pd.DataFrame, closest: pd.DataFrame | None) -> dict[str, pd.DataFrame]:
    return {"ours": runs} if closest is None else {"ours": runs, "closest": closest}


def _models(own: Iterable[str], runs: pd.DataFrame, elsewhere: Iterable[str] = ()) -> list[str]:
    """Return a table's own models, then every other that has no table of its own."""
    others = runs.loc[~runs["model"].isin(list(elsewhere)), "model"]
    return list(dict.fromkeys([*own, *others]))


def _side_by_side(rows: Sequence[str], columns: dict[str, pd.Series]) -> pd.DataFrame:
    shown = {
        name: column.map("{:.2f}".format) if column.dtype == float else column
        for name, column in columns.items()
    }
    return pd.DataFrame(shown).reindex(rows).fillna("-").rename_axis("Model")


def liu_table1(study: Study) -> pd.DataFrame:
    """Return the rows of each category, as printed and as counted in a sample."""
    rows = {}
    for part, records in liu_sample(study.train, study.test, 0)._asdict().items():
        rows[f"{part}, printed"] = published("liu_table1").loc[part]
        rows[f"{part}, ours"] = records["category"].value_counts()
    table = pd.DataFrame(rows).T[list(CATEGORIES)].rename_axis("Rows")
    return table.rename(columns=ATTACK_NAMES | {"normal": "Normal"})


def liu_table2(runs: pd.DataFrame, closest: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return search times and detection rates, with and without PCA."""
    printed = published("liu_table2")
    columns = {
        "Time (s), printed": printed["seconds"],
        "Stock SVC (s)": summary(runs, "stock_seconds", 1, ".0f"),
        "Fast path (s)": summary(runs, "search_seconds", 1),
        "Detection (%), printed": printed["accuracy"],
    }
    for kind, ours in _readings(runs, closest).items():
        columns[f"Detection (%), {kind}"] = summary(ours, "accuracy")
    in_table3 = [*published("liu_table3").index, "Random"]
    return _side_by_side(_models(printed.index, runs, in_table3), columns)


def liu_table3(runs: pd.DataFrame, closest: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return the three rates in percent for each optimizer."""
    printed = published("liu_table3")
    columns: dict[str, pd.Series] = {}
    for rate, name in RATES.items():
        title = name.removesuffix(" rate").capitalize()
        columns[f"{title}, printed"] = printed[rate]
        for kind, ours in _readings(runs, closest).items():
            columns[f"{title}, {kind}"] = summary(ours, rate)
    return _side_by_side(_models(printed.index, runs, published("liu_table2").index), columns)


def _by_attack(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts, names=["Attack"]).reset_index("Model")


def _accuracy(runs: pd.DataFrame, attack: str) -> str:
    """Name the column that holds P. Runs that state no reading are of the first."""
    return f"detected_{attack}" if f"detected_{attack}" in runs else f"recall_{attack}"


def wang_table1(timings: pd.DataFrame) -> pd.DataFrame:
    """Return the seconds to fit and to test normal against each attack."""
    parts = {}
    for attack, name in ATTACK_NAMES.items():
        printed = published("wang_table1").loc[attack].set_index("model")
        ours, columns = timings[timings["attack"] == attack], {}
        for column, title in (("fit_seconds", "Training"), ("test_seconds", "Test")):
            columns[f"{title} (s), printed"] = printed[column]
            columns[f"{title} (s), ours"] = summary(ours, column, 1, ".3f")
        parts[name] = _side_by_side(_models(printed.index, timings), columns)
    return _by_attack(parts)


def wang_table2(runs: pd.DataFrame, closest: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return P (Eq. 15), the 100 - P that the paper prints as false alarms, and Q (Eq. 16)."""
    parts = {}
    for attack, name in ATTACK_NAMES.items():
        printed = published("wang_table2").loc[attack].set_index("model")
        P = {"P, printed": printed["recall"]}
        missed = {'"False alarm", printed': printed["printed_false_alarm_rate"]}
        Q = {}
        for kind, ours in _readings(runs, closest).items():
            ours = ours.assign(P=ours[_accuracy(ours, attack)]).eval("missed = 1 - P")
            P[f"P, {kind}"] = summary(ours, "P", spec=".1f")
            missed[f"100 - P, {kind}"] = summary(ours, "missed", spec=".1f")
            Q[f"Q, {kind}"] = summary(ours, f"false_alarm_{attack}", spec=".3f")
        models = _models(WANG_TABLE_MODELS, runs, WANG_FIGURE_MODELS)
        parts[name] = _side_by_side(models, P | missed | Q)
    return _by_attack(parts)


def wang_figure(
    runs: pd.DataFrame, rate: str, spec: str = ".1f", closest: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return the bars of Fig. 1 ("detected", "recall" or "flagged") or Fig. 2 ("false_alarm")."""
    columns = {}
    for attack, name in ATTACK_NAMES.items():
        columns[name] = summary(runs, f"{rate}_{attack}", spec=spec)
        if closest is not None:
            columns[f"{name}, closest"] = summary(closest, f"{rate}_{attack}", spec=spec)
    in_table2 = [*WANG_TABLE_MODELS, "Random-LSSVM"]
    return _side_by_side(_models(WANG_FIGURE_MODELS, runs, in_table2), columns)
