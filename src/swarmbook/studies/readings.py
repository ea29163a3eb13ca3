"""Two figures of a paper's readings. Both take a table with one row a reading."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from swarmbook.style import BLACK, BLUE, WIDTH, colour

_MARKERS = "^sDo"
_FADED = 0.3
_ROW_INCHES = 0.2


def specification_curve(
    ranked: pd.DataFrame,
    options: Mapping[str, str],
    value: str | Sequence[str],
    printed: float | Mapping[str, float],
    label: str,
    marked: Mapping[str, int] | None = None,
    faded: pd.Series | None = None,
) -> Figure:
    """Draw every reading's result above a grid of the options that produced it.

    `options` gives each option's column a title. One `value` column is drawn sorted; up to four
    keep the table's order, and `printed` then has a value for each. `marked` names rows by their
    index, and `faded` is true for the readings that may not be chosen.
    """
    if isinstance(value, str):
        ranked, colours = ranked.sort_values(value), {value: BLUE}
    else:
        colours = {column: colour(column) for column in value}
    targets = pd.Series(printed, index=list(colours))
    places = np.arange(len(ranked))
    alpha = np.where(False if faded is None else faded[ranked.index], _FADED, np.ones(len(ranked)))
    choices = [(option, choice) for option in options for choice in sorted(set(ranked[option]))]
    heights = [2.9, _ROW_INCHES * len(choices)]
    figure, (top, grid) = plt.subplots(
        2, sharex=True, height_ratios=heights, figsize=(WIDTH, sum(heights) + 0.6)
    )
    for (column, tint), marker in zip(colours.items(), _MARKERS[-len(colours) :], strict=True):
        top.axhline(targets[column], color=tint, linestyle="--", linewidth=1.1)
        top.scatter(places, ranked[column], 16, color=tint, marker=marker, alpha=alpha)
        if len(colours) > 1:
            top.plot([], [], marker, color=tint, label=column)
    top.plot([], [], "--", color=BLACK, linewidth=1.1, label="printed")
    for row, (option, choice) in enumerate(choices):
        used = (ranked[option] == choice).to_numpy()
        grid.scatter(places[used], [row] * used.sum(), 12, BLACK, "s", alpha=alpha[used], lw=0)
        if list(options).index(option) % 2 == 0:
            grid.axhspan(row - 0.5, row + 0.5, color=BLACK, alpha=0.06, linewidth=0)
    for name, index in (marked or {}).items():
        place = list(ranked.index).index(index)
        top.text(place, 1.01, name, ha="center", va="bottom", transform=top.get_xaxis_transform())
        for ax in (top, grid):
            ax.axvspan(place - 0.5, place + 0.5, color=BLUE, alpha=0.15, linewidth=0)
    grid.set_yticks(range(len(choices)), [f"{options[key]} {choice}" for key, choice in choices])
    grid.set(xticks=[], xlim=(-1, len(ranked)), ylim=(len(choices) - 0.5, -0.5))
    grid.grid(False)
    top.set_ylabel(label)
    figure.legend(loc="outside lower center", ncols=5, columnspacing=1, handletextpad=0.3)
    return figure


def walk(
    ranked: pd.DataFrame,
    options: Mapping[str, str],
    first: Mapping[str, str],
    closest: Mapping[str, str],
    values: Sequence[str],
    printed: Mapping[str, float],
    label: str,
) -> Figure:
    """Draw the `values` columns as `first` becomes `closest`, one of the `options` at a time."""
    reading = {option: first[option] for option in options}
    steps = {"first reading": dict(reading)}
    for option, title in options.items():
        if reading[option] != closest[option]:
            reading[option] = closest[option]
            steps[f"{title} {closest[option]}"] = dict(reading)
    path = pd.DataFrame(list(steps.values())).merge(ranked, how="left")
    last = len(path)
    figure, ax = plt.subplots(figsize=(WIDTH, 1.4 + 0.42 * last))
    for column, marker in zip(values, cycle(_MARKERS), strict=False):
        tint = colour(column)
        ax.plot(path[column], range(last), marker=marker, color=tint, label=column)
        ax.plot([path[column].iloc[-1], printed[column]], [last - 1, last], ":", color=tint)
        ax.plot(printed[column], last, marker, color=tint, markeredgecolor=BLACK, markersize=9)
    ax.set_yticks(range(last + 1), [*steps, "printed"])
    ax.set(xlabel=label, ylim=(last + 0.4, -0.4))
    figure.legend(loc="outside lower center", ncols=len(values), columnspacing=1)
    return figure
