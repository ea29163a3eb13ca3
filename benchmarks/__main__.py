"""Run the benchmarks on one core and print their tables."""

import argparse
import os
import re
import subprocess
import venv
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "book" / "benchmarks.md"
SECTIONS = {
    "candidates": "svm.candidates",
    "jobs": "svm.whole_jobs",
    "search": "search.measure",
    "lssvm-tuning": "lssvm.tuning",
    "lssvm-short": "lssvm.short_searches",
    "lssvm-fit": "lssvm.fitting",
    "parts": "parts.measure",
    "overhead": "overhead.measure",
    "files": "files.measure",
    "first-search": "svm.first_search",
}


def peer_python() -> str:
    """Install the other libraries in an environment of their own; return its Python."""
    folder = ROOT / ".venv-peers"
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not folder.exists():
        venv.create(folder, with_pip=True)
    install = ["-m", "pip", "install", "--quiet", "-r", ROOT / "benchmarks" / "peers.txt"]
    subprocess.run([python, *install], check=True)
    return str(python)


def cell(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def markdown(rows: list[dict]) -> str:
    """Lay rows out as a table, with the baseline's time over ours as the ratio."""
    shown = []
    for row in rows:
        extra = dict(row)
        ours, theirs = extra.pop("ours_seconds"), extra.pop("baseline_seconds")
        del extra["interface"]
        names = {"case": extra.pop("case"), "beside": extra.pop("baseline")}
        times = {"ours (s)": ours, "theirs (s)": theirs, "ratio": theirs and theirs / ours}
        shown.append(names | times | extra)
    columns = list(dict.fromkeys(name for row in shown for name in row))
    lines = [
        [name.replace("_", " ").capitalize().replace(" mb", " MB") for name in columns],
        ["---", "---", *["--:"] * (len(columns) - 2)],
        *([cell(row.get(name)) for name in columns] for row in shown),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"some of: {', '.join(SECTIONS)}")
    parser.add_argument("--store", action="store_true", help="rewrite the tables in the book")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"unknown sections: {', '.join(sorted(unknown))}")
    # Set before NumPy loads, and inherited by the peers.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["TQDM_DISABLE"] = "1"
    if hasattr(os, "sched_setaffinity"):  # scikit-learn-intelex heeds no variable
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    python = peer_python()
    import_module("benchmarks.common").warm_up()
    for section in options.sections or SECTIONS:
        module, function = SECTIONS[section].split(".")
        table = markdown(getattr(import_module(f"benchmarks.{module}"), function)(python))
        print(f"\n{section}\n{table}", flush=True)
        if options.store:
            place = rf"(?m)(^<!-- {section} -->\n)(?:\|.*\n)*"
            page = re.sub(place, rf"\1{table}\n", PAGE.read_text(encoding="utf-8"))
            PAGE.write_text(page, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
