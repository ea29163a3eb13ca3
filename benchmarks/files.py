"""Reading files and running the commands on them, at one and ten times the 10% file."""

import gzip
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from benchmarks.common import row, timed
from swarmsvm.cli import main
from swarmsvm.data import FEATURES, fetch
from swarmsvm.data.download import KDD99
from swarmsvm.detector import Detector, fit_detector, load_model
from swarmsvm.engine.expansion import Expansion
from swarmsvm.files.records import read_records

# Linux's own count of peak memory, since getrusage would include the parent process's.
COMMAND = """
import atexit, pathlib, re, sys
from swarmsvm.cli import main
status = pathlib.Path("/proc/self/status")
if status.exists():
    atexit.register(lambda: print("peak", re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
sys.exit(main())
"""


def measure(peers: str | None = None, source: Path | None = None) -> list[dict]:
    """Return the table's rows. No peer library is needed; ``source`` replaces the 10% file."""
    source = source or fetch(KDD99[:1])[0]
    records = read_records(source)
    n = len(records)
    ours = min(timed(read_records, source)[0] for _ in range(5))
    theirs = min(timed(lambda: pd.read_csv(source, header=None))[0] for _ in range(5))
    rows = [row("read_records", "read the 10% file", "pandas.read_csv", ours, theirs, rows=n)]
    rows.append(command("swarmsvm --help", None, "--help"))
    with tempfile.TemporaryDirectory() as folder:
        model, out = Path(folder, "model"), Path(folder, "out.csv")
        for times, file in ((10, tenfold(source, Path(folder, "large.gz"))), (1, source)):
            size = f"{times} × the 10% file"
            rows.append(command(f"train, {size}", times * n, "train", file, "-o", model))
            rows.append(command(f"detect, {size}", times * n, "detect", model, file, "-o", out))
        arguments = ["detect", str(model), str(source), "-o", str(out)]
        seconds = min(timed(main, arguments)[0] for _ in range(2))
        case = "detect, 1 × the 10% file, after start-up"
        rows.append(row("swarmsvm", case, "", seconds, None, rows=n, rows_a_second=n / seconds))
        detector = load_model(model)[0]
    sample = records.sample(min(n, 50_000), random_state=0)
    return [*rows, same_centres(detector, sample), same_svm(sample)]


def command(case: str, n: int | None, *arguments: object) -> dict:
    """Time a command in a new process by the wall clock, start-up included."""
    start = time.perf_counter()
    line = [sys.executable, "-c", COMMAND, *map(str, arguments)]
    words = subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()
    seconds = time.perf_counter() - start
    peak = int(words[-1]) / 1024 if "peak" in words[-2:] else None
    speed = n and n / seconds
    return row("swarmsvm", case, "", seconds, None, rows=n, rows_a_second=speed, peak_mb=peak)


def tenfold(source: Path, target: Path) -> Path:
    """Write ten copies of a file, each with other durations, so distinct rows grow tenfold too."""
    with gzip.open(source) if source.suffix == ".gz" else source.open("rb") as file:
        lines = file.read().splitlines(keepends=True)
    with gzip.open(target, "wb", compresslevel=1) as file:
        for digit in [b"", *(str(k).encode() for k in range(1, 10))]:
            file.write(digit + digit.join(lines))
    return target


def same_centres(detector: Detector, sample: pd.DataFrame) -> dict:
    """Compare the default detector with an SVC whose support vectors are its centres."""
    (expansion,) = detector.expansions
    centres = expansion.centres[: len(expansion.centres) // 2 * 2]
    # With so small a penalty, and classes of one size, every row is a support vector.
    svc = SVC(C=1e-6, gamma=expansion.gamma).fit(centres, np.arange(len(centres)) % 2)
    return against_svc(f"default detector, {len(svc.support_):,} centres", detector, svc, sample)


def same_svm(sample: pd.DataFrame) -> dict:
    """Compare Liu et al.'s system with the SVC that holds the very same model."""
    training = sample[:2000]
    is_normal = training["label"] == "normal"
    labels = np.where(is_normal, "normal", "attack")
    detector = fit_detector(training[list(FEATURES)], labels, recipe="liu")
    gamma = detector.expansions[0].gamma
    svc = SVC(gamma=gamma).fit(detector.encoder.encode(training), is_normal)
    expansion = Expansion(svc.support_vectors_, svc.dual_coef_.T, svc.intercept_, gamma)
    detector = replace(detector, expansions=[expansion])
    said_normal = detector.detect(sample)[0] == "normal"
    assert np.mean(said_normal == svc.predict(detector.encoder.encode(sample))) > 0.9999
    return against_svc(f"Liu's SVM, {len(svc.support_):,} centres", detector, svc, sample)


def against_svc(case: str, detector: Detector, svc: SVC, sample: pd.DataFrame) -> dict:
    """Time both from the same records to predictions, encoding included."""
    ours = min(timed(detector.detect, sample)[0] for _ in range(3))
    theirs, _ = timed(lambda: svc.predict(detector.encoder.encode(sample)))
    case = f"Detector.detect, {case}"
    return row("Detector", case, "SVC.predict", ours, theirs, rows=len(sample))
