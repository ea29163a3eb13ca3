"""Typeset the whole book as one PDF. Nothing else needs TeX."""

import re
import shutil
import subprocess
from pathlib import Path

import matplotlib

from book.render import PDF, run_sphinx

DEBIAN_PACKAGES = (
    "texlive-xetex texlive-latex-extra texlive-fonts-recommended fonts-freefont-otf tex-gyre "
    "latexmk"
)
# TeX carries on past these, and leaves a hole in the page.
HOLES = re.compile(r"^Missing character.*|^LaTeX Warning: (?:Hyper r|R)eference `[^']*'", re.M)


def build_pdf(source: Path, build: Path) -> Path:
    """Typeset the staged book, and return the PDF. A site built after it links to it."""
    if not (shutil.which("latexmk") and shutil.which("xelatex")):
        raise ValueError(
            "the PDF needs latexmk and xelatex. Install TeX Live, or on Debian or Ubuntu run:\n"
            f"  sudo apt-get install {DEBIAN_PACKAGES}"
        )
    folder = run_sphinx("latex", source, build)
    for font in Path(matplotlib.get_data_path()).glob("fonts/ttf/DejaVuSansMono*.ttf"):
        shutil.copy(font, folder)  # for code; it has the Greek letters and ticks that outputs use
    command = ["latexmk", "-norc", "-xelatex", "-interaction=nonstopmode", "-halt-on-error"]
    done = subprocess.run([*command, f"{PDF.stem}.tex"], cwd=folder, capture_output=True)
    log = folder / f"{PDF.stem}.log"
    text = log.read_text(encoding="utf-8", errors="replace")
    faults = re.findall(r"^! .*(?:\n.+){0,3}", text, re.M) + HOLES.findall(text)
    if done.returncode or faults:
        raise ValueError("\n".join([f"TeX failed; see {log}", *dict.fromkeys(faults)]))
    (build / PDF).parent.mkdir(exist_ok=True)
    return Path(shutil.copy(folder / PDF.name, build / PDF))
