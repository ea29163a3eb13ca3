"""The book's one figure style, in Okabe and Ito's colours for colour-blind readers."""

from collections.abc import Iterable
from itertools import cycle

import seaborn as sns

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#8C8C8C", "#222222"

_METHODS = {"cmvo": RED, "mvo": ORANGE, "ipso": BLUE, "pso": SKY, "ga": GREEN, "aco": PURPLE}
_CONTROLS = {"random": GREY, "grid": BLACK, "svm": ORANGE, "lssvm": GREEN}
_CATEGORIES = {"normal": BLUE, "probe": GREEN, "dos": ORANGE, "u2r": PURPLE, "r2l": BLACK}
_COLOURS = _METHODS | _CONTROLS | _CATEGORIES | {"attack": RED, "published": BLACK}
# For other names: wine, teal, indigo, olive, rose and forest, from Paul Tol's muted scheme.
_SPARE = cycle(["#882255", "#44AA99", "#332288", "#999933", "#CC6677", "#117733"])
_GUESTS: dict[str, str] = {}

WIDTH = 6  # inches; a phone shrinks a figure this wide until its labels are 8 or 9 px high


def colour(name: str) -> str:
    """Return the colour that a method or a category has throughout the book.

    Only the first word counts, in any case. Any other name takes the next of six spare colours,
    and keeps it.

    Examples
    --------
    >>> from swarmbook import colour
    >>> colour("CMVO-SVM") == colour("cmvo")
    True
    """
    word = name.lower().replace("-", " ").partition(" ")[0]
    if word in _COLOURS:
        return _COLOURS[word]
    if name.lower() not in _GUESTS:
        _GUESTS[name.lower()] = next(_SPARE)
    return _GUESTS[name.lower()]


def palette(names: Iterable[str]) -> dict[str, str]:
    """Return the colours of `names`, in the form of seaborn's ``palette=``."""
    return {name: colour(name) for name in names}


def use_style() -> None:
    """Apply the style. Figures keep a white ground, which is legible in a dark theme too."""
    sns.set_theme(
        style="ticks",
        palette=[BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, BLACK],
        font="DejaVu Sans",  # ships with matplotlib, so every machine draws the same
        rc={
            "figure.figsize": (WIDTH, 3.4),
            "font.size": 11,
            "axes.labelsize": 11,
            "axes.titlesize": 11,
            "figure.labelsize": 11,
            "figure.titlesize": 12,
            "legend.fontsize": 10,
            "legend.title_fontsize": 10,
            "xtick.labelsize": 10,
            "ytick.labelsize": 10,
            "figure.constrained_layout.use": True,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.linewidth": 0.8,
            "axes.grid": True,
            "axes.axisbelow": True,
            "grid.color": "#EBEBEB",
            "image.cmap": "viridis",
            "legend.frameon": False,
            "lines.linewidth": 1.8,
            "xtick.major.size": 3,
            "ytick.major.size": 3,
            "xtick.major.width": 0.8,
            "ytick.major.width": 0.8,
        },
    )
