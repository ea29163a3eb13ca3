"""``swarmsvm train``: from a labelled file to a model file."""

import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from swarmsvm.cli.output import print_notes
from swarmsvm.cli.reading import Reading, require_column
from swarmsvm.data.schema import FEATURES, SYMBOLIC
from swarmsvm.detector import fit_detector, save_model
from swarmsvm.files.records import (
    ANOMALY,
    LABEL_CATEGORY,
    categories_of,
    find_kdd_label,
    kdd_labels,
    label_key,
    own_labels,
)
from swarmsvm.files.screening import describe, objections
from swarmsvm.files.table import Table, join, respell
from swarmsvm.files.writing import check_output


def train(
    file: Path,
    output: Path,
    recipe: str,
    seed: int,
    label: str | None,
    normal: str | None,
    drop: list[str],
    keep: list[str],
    encoding: str,
) -> None:
    """Fit a detector to ``file`` and save it, with the way the file was read, as ``output``."""
    check_output(output, file)
    reading = Reading(encoding, label)
    table = reading.open(file, FEATURES)
    is_kdd = set(FEATURES) <= set(table.names)
    label = require_column(table, label, "for --label") if label else find_kdd_label(table)
    if label is None:
        raise ValueError(f"{file} has no labels to learn from: name their column with --label")
    drop = [require_column(table, name, "to --drop") for name in drop]
    keep = [require_column(table, name, "to --keep") for name in keep]

    if reading.label is None:
        if extra := [name for name in keep if name not in FEATURES]:
            raise ValueError(
                f'to --keep {extra[0]!r} beside KDD\'s features, add --label "{label}"'
            )
        names = [name for name in FEATURES if name not in drop]
        symbols = list(SYMBOLIC)
    else:
        reading.label = label
        reading.width = len(table.names) if table.unnamed == table.names else None
        names = _other_features(table, label, drop, keep)
        symbols = [name for name in names if not table.holds_numbers(name)]
    if not names:
        raise ValueError(f"{file} has no columns left to learn from")
    for name in table.names:
        if name not in (*names, *drop, label):
            table.notes[f"column {name!r} left out, as it is not a feature"] = 1
    features = join(reading.chunks(table, names, symbols, label))
    labels = features.pop(label)

    reading.own_labels = not is_kdd or _has_own_labels(labels, normal)
    if reading.own_labels:
        classes, types = own_labels(table, labels, labels.cat.categories), None
    else:
        classes, types = _kdd_classes(table, labels)
    normal = _normal_class(table, classes, normal or "normal")

    # KDD's own features are known to be fair, even where one tells a small file's labels apart.
    trusted = [*keep, *FEATURES] if is_kdd else keep
    if found := objections(features, classes != normal, trusted):
        drops = " ".join(f'--drop "{name}"' for name in found)
        raise ValueError(f"{describe(found)}. Add {drops}, or --keep COLUMN to use one on purpose")
    if reading.label:
        reading.fills = {name: _fills(features[name]) for name in names if name not in symbols}
        for name in symbols:
            note = f"distinct symbols in {name!r}, which is read as text"
            table.notes[note] = len(features[name].cat.categories)
    reading.repair(table, features)
    print_notes(table)

    detector = fit_detector(
        features[names],
        classes,
        attack_types=types,
        normal=normal,
        recipe=recipe,
        keep=names,
        seed=seed,
        progress=True,
    )
    save_model(output, detector, asdict(reading))
    print(f"Wrote {output}, which predicts {', '.join(detector.classes)}.", file=sys.stderr)


def _other_features(table: Table, label: str, drop: list[str], keep: list[str]) -> list[str]:
    # Beside named columns, one with no name is a saved index or the trace of a final delimiter.
    nameless = [name for name in table.names if name in table.unnamed and name not in keep]
    ignored = (
        nameless if len(table.unnamed) < len(table.names) or FEATURES[0] in table.names else []
    )
    return [name for name in table.names if name not in (label, *drop, *ignored)]


def _has_own_labels(labels: pd.Series, normal: str | None) -> bool:
    """Say whether --normal announces labels other than KDD's, so that none is unknown."""
    if normal is None:
        return False
    known = LABEL_CATEGORY.keys() & map(label_key, labels.cat.categories)
    return label_key(normal) != "normal" or known <= {"normal"}


def _kdd_classes(table: Table, column: pd.Series) -> tuple[pd.Series, pd.Series | None]:
    """Return the class of each row and, if the file gives them, the attack types."""
    labels = kdd_labels(table, column)
    classes = categories_of(labels)
    if ANOMALY not in classes.cat.categories:
        names_attacks = not set(labels.cat.categories) <= set(classes.cat.categories)
        return classes, labels if names_attacks else None
    if len(labels.cat.categories) > 2:
        merged = int((~labels.isin(["normal", ANOMALY])).sum())
        table.notes["attacks relabelled 'anomaly', as the file does not name them all"] = merged
        labels = respell(labels, lambda name: name if name == "normal" else ANOMALY)
    return labels, None


def _normal_class(table: Table, classes: pd.Series, normal: str) -> str:
    present = classes.unique().tolist()
    found = next((name for name in present if label_key(name) == label_key(normal)), None)
    if found is None:
        raise ValueError(
            f"no row of {table.path} is labelled {normal!r}. Training needs normal rows: name "
            f"their label with --normal (found: {', '.join(map(repr, present[:20]))})"
        )
    if len(present) == 1:
        raise ValueError(f"{table.path} holds one class, {found!r}: training needs attacks too")
    return found


def _fills(column: pd.Series) -> list[float]:
    finite = column[np.isfinite(column)]
    return np.quantile(finite, [0, 0.5, 1]).tolist() if len(finite) else [0.0, 0.0, 0.0]
