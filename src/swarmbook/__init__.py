"""What the book's chapters and worksheets share: style, page elements and exercise checks."""

from swarmbook.checking import check
from swarmbook.page import fact, finding, holds, setup, show, source, table
from swarmbook.sliders import live, slider
from swarmbook.style import colour, palette, use_style

__all__ = [
    "check",
    "colour",
    "fact",
    "finding",
    "holds",
    "live",
    "palette",
    "setup",
    "show",
    "slider",
    "source",
    "table",
    "use_style",
]
