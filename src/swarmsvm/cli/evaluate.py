"""``swarmsvm evaluate``: score a detector on a labelled file."""

import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from swarmsvm import metrics
from swarmsvm.cli.output import print_notes
from swarmsvm.cli.reading import model_chunks, open_model
from swarmsvm.data.schema import CATEGORIES, FEATURES
from swarmsvm.files.records import (
    ANOMALY,
    categories_of,
    find_kdd_label,
    kdd_labels,
    label_key,
    own_labels,
)
from swarmsvm.files.table import Table, join, respell
from swarmsvm.files.writing import check_output, replacing

RATES = ("accuracy", "false_alarm_rate", "false_negative_rate", "category_accuracy", "average_cost")


def evaluate(
    model: Path, file: Path, as_json: bool, figure: Path | None, encoding: str | None
) -> None:
    """Print the detection rates, the cost, each class's recall and the confusion matrix."""
    if figure:
        _check_figure(figure, model, file)
    detector, reading = open_model(model, encoding)
    table = reading.open(file, detector.columns)
    label = table.find(reading.label) if reading.label else None
    if label is None and (reading.label is None or set(FEATURES) <= set(table.names)):
        label = find_kdd_label(table)
    if label is None:
        wanted = f"column {reading.label!r} of labels" if reading.label else "labels"
        raise ValueError(f"{file} has no {wanted} to score against: use swarmsvm detect")
    pairs = join(
        pd.DataFrame({"true": chunk[label], "said": pd.Categorical(detector.detect(chunk)[0])})
        for chunk in model_chunks(table, detector, reading, label)
    )
    compare = _compare_own if reading.own_labels else _compare_kdd
    report = _report(*compare(table, pairs["true"].rename(label), pairs["said"], detector.classes))
    print_notes(table)
    if figure:
        _draw(report, figure)
    print(json.dumps(report, indent=2) if as_json else _as_text(report))


def _compare_kdd(
    table: Table, labels: pd.Series, said: pd.Series, classes: list[str]
) -> tuple[pd.Series, pd.Series, list[str]]:
    true = categories_of(kdd_labels(table, labels))
    if {*classes, *true.cat.categories} <= set(CATEGORIES):
        return true, said, list(CATEGORIES)

    # The model or the file knows only normal and anomaly, so that is all that can be compared.
    def coarse(name: str) -> str:
        return name if name == "normal" else ANOMALY

    return respell(true, coarse), respell(said, coarse), ["normal", ANOMALY]


def _compare_own(
    table: Table, labels: pd.Series, said: pd.Series, classes: list[str]
) -> tuple[pd.Series, pd.Series, list[str]]:
    true = own_labels(table, labels, [*classes, *labels.cat.categories])
    unseen = [name for name in true.cat.categories if name not in classes]
    if len(unseen) == len(true.cat.categories):
        problem = f"unknown label {true.iloc[0]!r}, and no row has one of the model's: {classes}"
        raise table.error(true.index[0], labels.name, problem)
    if classes[0] not in true.cat.categories:
        for name in (name for name in unseen if label_key(name) in ("normal", "benign")):
            problem = f"normal rows are labelled {name!r} here, but {classes[0]!r} in training"
            raise table.error((true == name).idxmax(), labels.name, problem)
    for name in unseen:
        note = f"rows labelled {name!r}, which is new to the model, counted as attacks"
        table.notes[note] = int((true == name).sum())
    return true, said, [*classes, *unseen]


def _report(true: pd.Series, said: pd.Series, classes: list[str]) -> dict:
    """Return the scores, with None for one that is undefined. The first class is normal."""
    counts = metrics.confusion(true, said, classes)
    rates = metrics.detection_rates(true != classes[0], said != classes[0])
    rates["category_accuracy"] = counts.trace() / counts.sum()
    rates["average_cost"] = metrics.average_cost(counts) if tuple(classes) == CATEGORIES else np.nan

    def defined(values: dict) -> dict:
        return {name: None if np.isnan(value) else float(value) for name, value in values.items()}

    return {
        "rows": len(true),
        **defined(rates),
        "recall": defined(dict(zip(classes, metrics.recalls(counts), strict=True))),
        "classes": classes,
        "confusion_matrix": counts.tolist(),
    }


def _as_text(report: dict) -> str:
    def shown(value: float | None) -> str:
        return "n/a" if value is None else f"{value:.4f}"

    matrix = pd.DataFrame(report["confusion_matrix"], report["classes"], report["classes"])
    recalls = [shown(value) for value in report["recall"].values()]
    matrix.insert(len(matrix), "recall", recalls, allow_duplicates=True)
    return "\n".join(
        [
            f"{'rows':<21}{report['rows']}",
            *(f"{name:<21}{shown(report[name])}" for name in RATES),
            "\nconfusion matrix (rows are true classes, columns are predictions)",
            matrix.to_string(),
        ]
    )


def _check_figure(path: Path, *inputs: Path) -> None:
    check_output(path, *inputs)
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"the name of the figure, {path}, must end in .png, .pdf or .svg")
    if find_spec("matplotlib") is None:
        raise ImportError("--figure needs matplotlib: pip install matplotlib")


def _draw(report: dict, path: Path) -> None:
    from matplotlib.figure import Figure

    counts, classes = np.array(report["confusion_matrix"]), report["classes"]
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    side = min(30, 3 + 0.6 * len(classes))
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(image, label="Share of the true class", shrink=0.7)
    ticks = range(len(classes))
    axes.set_xticks(ticks, classes, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(ticks, classes, parse_math=False)
    axes.set(xlabel="Predicted class", ylabel="True class")
    for i, j in np.argwhere(counts).tolist():
        colour = "white" if shares[i, j] > 0.5 else "black"
        axes.text(j, i, f"{counts[i, j]:,}", ha="center", va="center", color=colour)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=150)
