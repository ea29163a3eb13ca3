"""Model files: a NumPy archive of plain arrays, one of which is a JSON header. No pickles."""

import dataclasses
import json
import os
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmsvm.detector.encoder import Encoder
from swarmsvm.detector.model import Cascade, Detector, LeastCost
from swarmsvm.engine.expansion import Expansion
from swarmsvm.files.writing import replacing

FORMAT, FORMAT_VERSION = "swarmsvm model", 2
MAX_BYTES = 2**30
RULES = {"cascade": Cascade, "least_cost": LeastCost}


def save_model(path: str | os.PathLike, detector: Detector, reading: dict | None = None) -> None:
    """Write a detector to ``path``. A file already there is replaced whole or not at all.

    ``reading`` is any JSON-able record of how the training file was read.
    """
    for name in (*detector.columns, *detector.classes):
        if not isinstance(name, str | int | float):
            raise ValueError(f"only columns and classes named by text or numbers save: {name!r}")
    arrays: dict[str, Any] = {}

    def describe(part: Any, prefix: str) -> dict:
        """Move a part's arrays into the archive and return its other fields."""
        fields = {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
        names = [name for name, value in fields.items() if isinstance(value, np.ndarray)]
        arrays.update({f"{prefix}.{name}": fields[name] for name in names})
        return {name: value for name, value in fields.items() if name not in names}

    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "package": version("swarmsvm"),
        "classes": detector.classes,
        "settings": detector.settings,
        "reading": reading or {},
        # Pairs, because JSON would turn a column named 0 into "0" as a key.
        "ranges": [*detector.ranges.items()],
        "encoder": describe(detector.encoder, "encoder") | {"symbols": [*detector.symbols.items()]},
        "rule_kind": next(kind for kind, rule in RULES.items() if isinstance(detector.rule, rule)),
        "rule": describe(detector.rule, "rule"),
        "expansions": [describe(part, str(i)) for i, part in enumerate(detector.expansions)],
    }
    arrays["header"] = np.array(json.dumps(header).encode("ascii"))
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_model(path: str | os.PathLike) -> tuple[Detector, dict]:
    """Return the detector and the ``reading`` that :func:`save_model` wrote.

    Raises
    ------
    ValueError
        If the file is truncated, damaged, not a model or of a newer format.
    """
    with open(path, "rb") as file:
        try:
            arrays = _read_arrays(file)
            header = json.loads(arrays.pop("header").item())
            _require(header["format"] == FORMAT, "it is in another format")
            if header["version"] <= FORMAT_VERSION:
                return _assemble(header, arrays), dict(header["reading"])
        # zipfile, zlib and NumPy between them raise a dozen kinds of error on damaged bytes.
        except Exception as error:
            raise ValueError(
                f"{path} is not a swarmsvm model, or is truncated or damaged ({error})"
            ) from error
    raise ValueError(
        f"{path} is a model of format version {header['version']}, newer than the version "
        f"{FORMAT_VERSION} that this swarmsvm reads; upgrade swarmsvm"
    )


def _read_arrays(file: Any) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(file) as archive:
        _require("header.npy" in archive.namelist(), "it has no header")
        size = sum(member.file_size for member in archive.infolist())
        _require(size <= MAX_BYTES, f"it unpacks to more than {MAX_BYTES:,} bytes")
    file.seek(0)
    with np.load(file, allow_pickle=False) as arrays:
        return dict(arrays)


def _assemble(header: dict, arrays: dict[str, np.ndarray]) -> Detector:
    def build(kind: type, prefix: str, fields: dict) -> Any:
        own = {key.split(".")[1]: a for key, a in arrays.items() if key.startswith(f"{prefix}.")}
        return kind(**fields, **own)

    encoder = header["encoder"] | {"symbols": dict(header["encoder"]["symbols"])}
    if header["version"] == 1:
        encoder["ignore_case"], header["ranges"] = False, []
    detector = Detector(
        build(Encoder, "encoder", encoder),
        [build(Expansion, str(i), fields) for i, fields in enumerate(header["expansions"])],
        build(RULES[header["rule_kind"]], "rule", header["rule"]),
        list(header["classes"]),
        dict(header["settings"]),
        dict(header["ranges"]),
    )
    _require(all(np.isfinite(a).all() for a in arrays.values()), "an array is not finite")
    _check_parts(detector)
    return detector


def _check_parts(detector: Detector) -> None:
    """Check that the parts fit together, since compiled code does not check its indices."""
    rule, k = detector.rule, len(detector.classes)
    row = pd.DataFrame({name: [0.0] for name in detector.columns})
    width = detector.encoder.encode(row).shape[1]
    if isinstance(rule, Cascade):
        stages, outputs, fits = k - 1, 1, sorted(rule.order) == list(range(k))
    else:
        stages, outputs, fits = 1, k, rule.costs.shape == (k, k)
    _require(fits and len(detector.expansions) == stages, "the rule does not fit the classes")
    for part in detector.expansions:
        m = len(part.centres)
        shapes = part.centres.shape, part.weights.shape, part.bias.shape
        _require(shapes == ((m, width), (m, outputs), (outputs,)), "the arrays' shapes disagree")
        _require(0 < part.gamma < np.inf, "the kernel's width is not positive")
    _require(np.isfinite(detector.detect(row)[1]).all(), "its scores are not finite")


def _require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
