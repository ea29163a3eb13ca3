"""``swarmsvm train``: from a labelled file to a model file."""

import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from swarmsvm.cli.notes import Notes
from swarmsvm.cli.reading import Reading
from swarmsvm.data.schema import FEATURES, SYMBOLIC
from swarmsvm.detector import Detector, fit_detector, save_model
from swarmsvm.files.labels import announces_own_labels, find_kdd_label, training_classes
from swarmsvm.files.screening import describe, objections
from swarmsvm.files.table import Table, join
from swarmsvm.files.writing import check_output


def train(
    file: Path,
    output: Path,
    recipe: str,
    false_alarms: float | None,
    seed: int,
    label: str | None,
    normal: str | None,
    drop: list[str],
    keep: list[str],
    encoding: str,
    decimal: str | None,
) -> None:
    """Fit a detector to ``file`` and save it, with the way the file was read, as ``output``."""
    check_output(output, file)
    reading = Reading(kdd_records=label is None, encoding=encoding)
    table = reading.open(file, FEATURES, decimal)
    has_kdd_features = set(FEATURES) <= set(table.names)
    label = table.require(label, "for --label") if label else find_kdd_label(table)
    if label is None:
        raise ValueError(f"{file} has no labels to learn from: name their column with --label")
    drop = [table.require(name, "to --drop") for name in drop]
    keep = [table.require(name, "to --keep") for name in keep]
    # KDD's own features are known to be fair, whichever of them are dropped.
    known = FEATURES if has_kdd_features else ()
    names = _feature_names(table, reading.kdd_records, label, drop, keep)
    symbols = [n for n in names if (n in SYMBOLIC if n in known else not table.holds_numbers(n))]

    block = join(reading.blocks(table, names, symbols, label))
    labels = block.distinct.pop(label)
    reading.own_labels = not has_kdd_features or announces_own_labels(normal, labels)
    classes, types, normal = training_classes(table, labels, normal or "normal", reading.own_labels)
    labels, classes = labels.take(block.rows), classes.take(block.rows)
    others = block.distinct[[name for name in names if name not in known]].take(block.rows)
    _screen(others, (classes != normal).to_numpy(), keep, beside_kdd=has_kdd_features)

    reading.headed, reading.indexed = table.layout.header is not None, table.layout.has_index
    reading.decimals = {table.layout.delimiter: decimal} if decimal else {}
    if not reading.kdd_records:
        reading.label = label
        reading.width = len(table.names) if table.unnamed == table.names else None
        numbers = [name for name in names if name not in symbols]
        reading.fills = {name: _fills(block.distinct[name].take(block.rows)) for name in numbers}
    notes = Notes(table)
    notes.count_columns(others, [n for n in table.names if n not in (*names, *drop, label)])
    notes.count_relabelled(labels, classes)
    reading.fill(block, notes)
    notes.show()

    features = block.distinct[names].take(block.rows)
    types = None if types is None else types.take(block.rows)
    del block, others  # Fitting needs the memory.
    detector = fit_detector(
        features,
        classes,
        attack_types=types,
        normal=normal,
        recipe=recipe,
        false_alarms=false_alarms,
        keep=names,  # They have been screened, in the command's own words.
        seed=seed,
        progress=True,
    )
    save_model(output, detector, asdict(reading))
    print(f"Wrote {output}, which predicts {', '.join(detector.classes)}.", file=sys.stderr)
    print(_held_out(detector))


def _feature_names(
    table: Table, kdd_records: bool, label: str, drop: list[str], keep: list[str]
) -> list[str]:
    if kdd_records and (extra := [name for name in keep if name not in FEATURES]):
        raise ValueError(f'to --keep {extra[0]!r} beside KDD\'s features, add --label "{label}"')
    # Beside named columns, one with no name is a saved index or the trace of a final delimiter.
    nameless = [] if table.unnamed == table.names else [n for n in table.unnamed if n not in keep]
    candidates = FEATURES if kdd_records else table.names
    if names := [name for name in candidates if name not in (label, *drop, *nameless)]:
        return names
    raise ValueError(f"{table.path} has no columns left to learn from")


def _screen(others: pd.DataFrame, is_attack: np.ndarray, keep: list[str], beside_kdd: bool) -> None:
    if found := objections(others, is_attack, keep, beside_kdd):
        drops = " ".join(f'--drop "{name}"' for name in found)
        raise ValueError(f"{describe(found)}. Add {drops}, or --keep COLUMN to use one on purpose")


def _fills(column: pd.Series) -> list[float]:
    finite = column[np.isfinite(column)]
    return np.quantile(finite, [0, 0.5, 1]).tolist() if len(finite) else [0.0, 0.0, 0.0]


def _held_out(detector: Detector) -> str:
    """Set the false alarms beside the recall that they bought."""
    held_out = detector.held_out or {}
    rates = {"false alarms": held_out["false_alarms"]}
    rates |= {f"recall of {name}": recall for name, recall in held_out["recall"].items()}
    width = max(map(len, rates))
    lines = [f"  {name:<{width}} {rate:7.1%}" for name, rate in rates.items()]
    return "\n".join(["On training rows, each held out of the fit:", *lines])
