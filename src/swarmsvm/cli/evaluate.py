"""``swarmsvm evaluate``: score a detector on a labelled file."""

import json
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from swarmsvm import metrics
from swarmsvm.cli.reading import Scan
from swarmsvm.data.schema import CATEGORIES, FEATURES
from swarmsvm.files.labels import comparable, find_kdd_label
from swarmsvm.files.table import Block, join
from swarmsvm.files.writing import check_output, replacing

RATES = ("accuracy", "false_alarm_rate", "false_negative_rate", "category_accuracy", "average_cost")


def run(options: Namespace) -> None:
    """Print the detection rates, the cost, each class's recall and the confusion matrix."""
    if options.figure:
        _check_figure(options.figure, options.model, options.file)
    scan = Scan(options)
    label = _label_column(scan, options.label)

    def predict(block: Block) -> Block:
        said = pd.Categorical(scan.detector.detect(block.distinct)[0]).rename_categories(str)
        return Block(pd.DataFrame({"true": block.distinct[label], "said": said}), block.rows)

    pairs, rows = join(map(predict, scan.blocks(label)))
    true, said = pairs["true"].rename(label).take(rows), pairs["said"].take(rows)
    true, said, classes = comparable(scan.table, true, said, scan.classes, scan.reading.own_labels)
    if scan.reading.own_labels:
        scan.notes.count_new_labels(true, scan.classes)
    scan.notes.show()
    report = _report(true, said, classes)
    if options.figure:
        _draw(report, options.figure)
    print(json.dumps(report, indent=2) if options.json else _as_text(report))


def _label_column(scan: Scan, given: str | None) -> str:
    table, named = scan.table, scan.reading.label
    features = [table.find(name) for name in scan.columns]
    found = table.require(given, "for --label") if given else named and table.find(named)
    if not found and (not named or set(FEATURES) <= set(table.names)):
        found = find_kdd_label(table, features)
    if not found:
        wanted = f"column {named!r} of labels" if named else "labels"
        raise ValueError(
            f"{table.path} has no {wanted} to score against: give --label, or use swarmsvm detect"
        )
    if found in features:
        raise ValueError(f"column {found!r} is one of the model's features, not its labels")
    return found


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
    rates = [f"{name:<21}{shown(report[name])}" for name in RATES]
    title = "confusion matrix (rows are true classes, columns are predictions)"
    return "\n".join([f"{'rows':<21}{report['rows']}", *rates, "", title, matrix.to_string()])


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
