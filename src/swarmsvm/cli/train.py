"""``swarmsvm train``: from a labelled file to a model file."""

import sys
from argparse import Namespace
from dataclasses import asdict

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


def run(options: Namespace) -> None:
    """Fit a detector to a file, and save it with the way that the file was read."""
    check_output(options.output, options.file)
    reading = Reading(kdd_records=options.label is None, encoding=options.encoding)
    table = reading.open(options.file, FEATURES, options.decimal)
    label = table.require(options.label, "for --label") if options.label else find_kdd_label(table)
    if label is None:
        raise ValueError(f"{table.path} has no labels to learn from: name them with --label COLUMN")
    drop = [table.require(name, "to --drop") for name in options.drop]
    keep = [table.require(name, "to --keep") for name in options.keep]
    names = _feature_names(table, reading.kdd_records, label, drop, keep)
    # KDD's own features have known kinds and are known to be fair, whichever of them are dropped.
    known = FEATURES if set(FEATURES) <= set(table.names) else ()
    symbols = [n for n in names if (n in SYMBOLIC if n in known else not table.holds_numbers(n))]

    block, notes = join(reading.blocks(table, names, symbols, label)), Notes(table)
    notes.count_numbers(block)
    features, labels = (
        block.distinct[names].take(block.rows),
        block.distinct[label].take(block.rows),
    )
    del block  # Fitting needs the memory.
    reading.own_labels = not known or announces_own_labels(options.normal, labels)
    classes, types, normal = training_classes(table, labels, options.normal, reading.own_labels)
    if found := objections(features, classes != normal, keep, beside_kdd=bool(known)):
        drops = " ".join(f'--drop "{name}"' for name in found)
        raise ValueError(f"{describe(found)}. Add {drops}, or --keep COLUMN to use one on purpose")

    reading.headed, reading.indexed = table.layout.headed, table.layout.indexed
    reading.decimals = {table.layout.delimiter: options.decimal} if options.decimal else {}
    if not reading.kdd_records:
        reading.label = label
        reading.width = len(table.names) if table.unnamed == table.names else None
        reading.fills = {name: _fills(features[name]) for name in names if name not in symbols}
    reading.fill(features)
    unused = [name for name in table.names if name not in (*names, *drop, label)]
    notes.count_columns(features[[name for name in symbols if name not in known]], unused)
    notes.count_relabelled(labels, classes)
    notes.show()

    detector = fit_detector(
        features,
        classes,
        attack_types=types,
        normal=normal,
        recipe=options.recipe,
        false_alarms=options.false_alarms,
        keep=names,  # They have been screened, in the command's own words.
        seed=options.seed,
        progress=True,
    )
    save_model(options.output, detector, asdict(reading))
    print(f"Wrote {options.output}, which predicts {', '.join(detector.classes)}.", file=sys.stderr)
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
