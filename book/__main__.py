"""Build, read and teach from the book. Run it from the top of the checkout."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from book import build, lab, marking


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m book", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[..., None]) -> argparse.ArgumentParser:
        summary = str(run.__doc__).partition("\n")[0]
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(run=run)
        return sub

    book = command("build", build.build)
    command("html", build.html)
    command("pdf", build.pdf)

    opened = command("lab", lab.open_lab)
    opened.add_argument("options", nargs="*", help="for JupyterLab, after --")
    opened.add_argument(
        "--refresh", action="store_true", help="move outdated copies to earlier/, and copy anew"
    )

    mark = command("mark", marking.mark_folder)
    mark.add_argument("folder", type=Path, help="holds the submitted .ipynb files")
    mark.add_argument(
        "-o", "--out", type=Path, default=Path("marks.csv"), help="default: marks.csv"
    )
    mark.add_argument("--checks", type=Path, help="a Python file of private checks")
    mark.add_argument("--timeout", type=float, default=120, help="seconds each (default: 120)")

    store = command("store", build.store)
    for sub in (store, command("check", build.check), command("lines", build.lines)):
        sub.add_argument("names", nargs="*", metavar="CHAPTER", help="such as 07; default: all")
    for sub in (book, store):
        sub.add_argument("--profile", choices=["full", "quick"], help="default: full")
        sub.add_argument("--fresh", action="store_true", help="reuse no finished run")
    command("worksheets", build.worksheets)
    return parser


def main(argv: list[str] | None = None) -> int:
    arguments = vars(make_parser().parse_args(argv))
    try:
        arguments.pop("run")(**arguments)
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
