"""Figures that move: stored frames for any page, and live widgets for a running kernel."""

import html
import json
from collections.abc import Callable, Iterable, Mapping
from importlib.resources import files
from itertools import product
from typing import Any

from IPython.display import display
from matplotlib.figure import Figure

from swarmbook.page import encode, picture, show, still

# A frame then takes 10 to 25 kB, and a chapter may store 1 MB.
_FRAME_DPI, _FRAME_QUALITY = 100, 55


def slider(
    draw: Callable[..., Figure],
    alt: str,
    *,
    start: Mapping[str, Any] | None = None,
    fixed: bool = False,
    **controls: Iterable[Any],
) -> None:
    """Show stored frames under one slider for each control. They need no kernel or network.

    ``slider(draw, alt, c=[1, 10], sigma=[0.5, 1, 2])`` stores ``draw(c=..., sigma=...)`` for all
    six pairs, and its play button steps through the first control. It opens at the values in
    `start`, or else at each control's first. That frame is also what paper shows.
    """
    values = {name: list(choices) for name, choices in controls.items()}
    if not values or not all(values.values()):
        raise ValueError("slider needs a control with some values, such as t=range(10)")
    opening = {name: choices[0] for name, choices in values.items()} | dict(start or {})
    for name, value in opening.items():
        if value not in values.get(name, []):
            raise ValueError(f"start has {name} = {value}, which no control offers")

    def frame(setting: Mapping[str, Any]) -> str:
        image = picture(draw(**setting), _FRAME_DPI, fixed)
        return "data:image/webp;base64," + encode(image, "webp", quality=_FRAME_QUALITY)

    frames = [frame(dict(zip(values, row, strict=True))) for row in product(*values.values())]
    described = [
        {"name": name, "labels": list(map(_label, choices)), "start": choices.index(opening[name])}
        for name, choices in values.items()
    ]
    script = files("swarmbook").joinpath("slider.js").read_text(encoding="utf-8")
    # An unescaped "<" in a label could end the script element.
    stored = json.dumps([described, frames]).replace("<", r"\u003c")
    # The script makes the controls, so where scripts are off there is no dead control.
    page = (
        f'<div class="frame-slider"><img src="{frame(opening)}" alt="{html.escape(alt)}">'
        f"<script>{{\nconst [controls, frames] = {stored};\n{script}}}</script></div>"
    )
    data, metadata = still(draw(**opening), alt, fixed)
    metadata["image/png"]["setting"] = _describe(opening)
    display({"text/html": page} | data, metadata=metadata, raw=True)


def live(draw: Callable[..., Figure], *, fixed: bool = False, **controls: Iterable[Any]) -> None:
    """Redraw a figure in a running kernel, with one slider over each control's values."""
    import ipywidgets  # slow to import, and the build never calls this

    sliders = {}
    for name, values in controls.items():
        options = [(_label(value), value) for value in values]
        sliders[name] = ipywidgets.SelectionSlider(
            options=options, index=len(options) // 2, continuous_update=False
        )

    def redraw(**chosen: Any) -> None:
        show(draw(**chosen), f"The figure at {_describe(chosen)}", fixed=fixed)

    ipywidgets.interact(redraw, **sliders)


def _describe(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {_label(value)}" for name, value in setting.items())


def _label(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
