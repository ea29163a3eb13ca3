"""The ``swarmsvm`` command. The work is imported only when needed, so that --help is quick."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from swarmsvm import __version__

EXAMPLES = {
    "fetch": ["fetch"],
    "reproduce": ["reproduce --profile quick --out tables"],
    "train": [
        "train kddcup.data_10_percent.gz -o kdd.model",
        'train flows.csv -o flows.model --label Label --normal BENIGN --drop "Flow ID"',
    ],
    "detect": ["detect kdd.model corrected.gz -o predictions.csv"],
    "evaluate": ["evaluate kdd.model corrected.gz --json"],
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    options = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as head, has had enough. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except MemoryError:
        return _fail("out of memory: use fewer rows or columns")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    except (ValueError, ImportError) as error:
        return _fail(error)
    return 0


def _run(options: argparse.Namespace) -> None:
    if options.command == "fetch":
        print(*import_module("swarmsvm.data").fetch(), sep="\n")
    elif options.command == "reproduce":
        report = import_module("swarmsvm.experiments.report")
        report.reproduce(options.profile, options.out, options.scheduler)
    else:
        import_module(f"swarmsvm.cli.{options.command}").run(options)


def _fail(message: object) -> int:
    print(f"swarmsvm: error: {message}", file=sys.stderr)
    return 1


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)


def _share(text: str) -> float:
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = 0
    if not 0 < share < 0.5:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share below half, like 0.05 or 5%")
    return share


def _examples(lines: list[str]) -> str:
    return "example:\n" + "\n".join(f"  swarmsvm {line}" for line in lines)


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of every command's options."""
    parser = argparse.ArgumentParser(
        prog="swarmsvm",
        description="Swarm-tuned kernel machines for intrusion detection.",
        epilog=_examples([lines[0] for lines in EXAMPLES.values()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"swarmsvm {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=_examples(EXAMPLES[name]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    command("fetch", "download and verify KDD Cup 99 and NSL-KDD, and print their paths")

    add = command("reproduce", "print both papers' tables beside ours").add_argument
    add(
        "--profile",
        choices=["full", "quick"],
        help="quick cuts runs and budgets (default: SWARMSVM_PROFILE, or full)",
    )
    add("--out", type=Path, metavar="D", help="a folder to write the results to")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler to spread the runs over")

    add = command("train", "tune and fit a detector on a labelled file").add_argument
    add("file", type=Path, metavar="FILE", help="KDD records, or another table with --label")
    add("-o", "--output", type=Path, metavar="MODEL", required=True, help="the file to write")
    add(
        "--recipe",
        choices=["better", "liu", "wang"],
        default="better",
        help="the book's detector (default), or one of the papers' systems",
    )
    add(
        "--false-alarms",
        type=_share,
        metavar="SHARE",
        help="the normal rows that may be flagged, like 0.05 or 5%% (default for better: 1%%)",
    )
    add("--seed", type=_seed, default=0, metavar="N", help="the random seed (default: 0)")
    add("--label", metavar="COLUMN", help="the label column, by name or, with no header, number")
    add("--normal", metavar="VALUE", help="the label of normal rows (default: normal)")
    many: dict = {"action": "append", "default": [], "metavar": "COLUMN"}
    add("--drop", **many, help="leave a column out; can be repeated")
    add("--keep", **many, help="use a column that looks like a label or an identifier; likewise")
    add("--encoding", default="utf-8", metavar="NAME", help="the text encoding (default: utf-8)")
    mark: dict = {"choices": [".", ","], "metavar": "MARK"}
    mark["help"] = "the decimal mark, . or , for a file whose numbers do not show it"
    add("--decimal", **mark)

    detect = command("detect", "write a prediction, a score and the alarm for each row, as CSV")
    evaluate = command("evaluate", "score a detector on a labelled file")
    for add in (detect.add_argument, evaluate.add_argument):
        add("model", type=Path, metavar="MODEL", help="a file written by train")
        add("file", type=Path, metavar="FILE", help="a table with the training file's columns")
        add("--encoding", metavar="NAME", help="the text encoding (default: as in training)")
        add("--decimal", **mark)
    add = detect.add_argument
    add("-o", "--output", type=Path, metavar="OUT", help="the file (default: standard output)")
    add = evaluate.add_argument
    add("--label", metavar="COLUMN", help="the label column (default: as in training)")
    add("--json", action="store_true", help="print one JSON object")
    add("--figure", type=Path, metavar="IMAGE", help="draw the confusion matrix (png, pdf, svg)")
    return parser
