"""``swarmsvm detect``: the decision stage of Liu et al.'s Fig. 2, on a file of any length."""

import sys
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import TextIO

import pandas as pd

from swarmsvm.cli.output import print_notes
from swarmsvm.cli.reading import model_chunks, open_model
from swarmsvm.detector import Detector
from swarmsvm.files.writing import check_output, replacing, spreadsheet_text


def detect(model: Path, file: Path, output: Path | None, encoding: str | None) -> None:
    """Write a row number, a prediction and a score for each record of ``file``, in order."""
    if output:
        check_output(output, model, file)
    detector, reading = open_model(model, encoding)
    table = reading.open(file, detector.columns)
    chunks = model_chunks(table, detector, reading)
    if output:
        with replacing(output) as scratch, scratch.open("w", encoding="utf-8") as stream:
            _write(stream, detector, chunks)
    else:
        _write(sys.stdout, detector, chunks)
    print_notes(table)


def _write(stream: TextIO, detector: Detector, chunks: Iterable[pd.DataFrame]) -> None:
    cells = {name: _csv_cell(str(name)) for name in detector.classes}
    done = 0
    for chunk in chunks:
        predictions, scores = detector.detect(chunk)
        if not done:
            stream.write("row,prediction,score\n")
        # Several times faster than DataFrame.to_csv, which would take longer than detecting.
        rows = zip(count(done + 1), predictions.tolist(), scores.tolist())
        stream.write("".join([f"{i},{cells[name]},{score:.6g}\n" for i, name, score in rows]))
        done += len(chunk)


def _csv_cell(text: str) -> str:
    text = spreadsheet_text(text)
    # Semicolons and tabs are quoted too, since some spreadsheets split at them.
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;\t"') else text
