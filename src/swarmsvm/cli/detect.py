"""``swarmsvm detect``: the decision stage of Liu et al.'s Fig. 2, on a file of any length."""

import sys
from argparse import Namespace
from typing import TextIO

import numpy as np

from swarmsvm.cli.reading import Scan
from swarmsvm.files.writing import check_output, replacing, spreadsheet_text

ROWS_A_WRITE = 50_000  # A flood can make one block a million rows long.


def run(options: Namespace) -> None:
    """Write a row number, a prediction, a score and the alarm for each record, in order."""
    if options.output:
        check_output(options.output, options.model, options.file)
    scan = Scan(options)
    if options.output:
        with replacing(options.output) as scratch, scratch.open("w", encoding="utf-8") as stream:
            _write(stream, scan)
    else:
        _write(sys.stdout, scan)
    scan.notes.show()


def _write(stream: TextIO, scan: Scan) -> None:
    cells = {name: _csv_cell(name) for name in scan.classes}
    done = 0
    for distinct, rows in scan.blocks():
        answers = zip(*(part.tolist() for part in scan.detector.explain(distinct)), strict=True)
        # Several times faster than DataFrame.to_csv, which would take longer than detecting.
        endings = [f",{cells[str(name)]},{score:.6g},{alarm}\n" for name, score, alarm in answers]
        if not done:
            stream.write("row,prediction,score,alarm\n")
        every = np.array(endings, object)[rows]
        for start in range(0, len(rows), ROWS_A_WRITE):
            numbered = enumerate(every[start : start + ROWS_A_WRITE], done + start + 1)
            stream.write("".join([f"{number}{ending}" for number, ending in numbered]))
        done += len(rows)


def _csv_cell(text: str) -> str:
    text = spreadsheet_text(text)
    # Semicolons and tabs are quoted too, since some spreadsheets split at them.
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;\t"\r\n') else text
