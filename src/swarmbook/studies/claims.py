"""The two papers' claims as paired gains, their verdicts, and the figures that show intervals."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from swarmbook.style import BLACK, BLUE, GREEN, GREY, ORANGE, RED, WIDTH
from swarmsvm.experiments.published import published
from swarmsvm.experiments.statistics import Claim, Interval, by_draw, judge_claims, mean_interval

_TINTS = {"confirmed": GREEN, "real, but smaller": GREEN, "reversed": RED, "not found": RED}


def gains(runs: pd.DataFrame, column: str, new: str, old: str) -> pd.Series:
    """Return `new` minus `old` in points, on each draw that both were run on."""
    in_points = 1 if "error" in column else 100  # a search's errors are in percent already
    values = in_points * by_draw(runs, column)
    return (values[new] - values[old]).dropna()


def gain(runs: pd.DataFrame, column: str, new: str, old: str) -> Interval:
    """Return the mean of `gains`, with its 95% interval."""
    return mean_interval(gains(runs, column, new, old).round(9))


def liu_detection_claims(runs: pd.DataFrame, central: pd.DataFrame) -> list[Claim]:
    """Return Liu et al.'s claims about the detection rate; the first has runs of its own."""
    printed = published("liu_table3")["accuracy"].combine_first(published("liu_table2")["accuracy"])
    rivals = {f"CMVO beats {name}": name for name in ("MVO", "PSO", "GA")}
    return [
        Claim(
            text,
            "points",
            gains(central if rival == "MVO" else runs, "accuracy", "CMVO", rival),
            printed["CMVO"] - printed[rival],
            central=rival == "MVO",
        )
        for text, rival in (rivals | {"PCA raises detection": "CMVO without PCA"}).items()
    ]


def liu_verdicts(first: pd.DataFrame, closest: pd.DataFrame, central: pd.DataFrame) -> pd.DataFrame:
    """Judge Liu et al.'s claims under the first reading, with the closest reading's beside."""
    under = dict(list(central.groupby("reading")))
    ours, printed = by_draw(first, "stock_seconds"), published("liu_table2")["seconds"]
    saved = (np.log(times["CMVO without PCA"] / times["CMVO"]) for times in (ours, printed))
    claims = [
        *liu_detection_claims(first, under["first"]),
        Claim("CMVO converges sooner", "points", gains(first, "mean_best_error", "MVO", "CMVO")),
        Claim("PCA saves time", "log ratio", *saved),
    ]
    return _beside(judge_claims(claims), liu_detection_claims(closest, under["closest"]))


def wang_detection_claims(runs: pd.DataFrame) -> list[Claim]:
    """Return Wang's claims about P, averaged over the four attacks; the first is central."""
    printed = published("wang_gains").set_index("over", append=True).mean(axis=1)
    table2 = published("wang_table2").groupby("model")["recall"].mean()
    printed["IPSO-LSSVM", "ACO-LSSVM"] = table2["IPSO-LSSVM"] - table2["ACO-LSSVM"]
    pairs = {
        "IPSO beats PSO": ("IPSO-LSSVM", "PSO-LSSVM"),
        "IPSO beats ACO": ("IPSO-LSSVM", "ACO-LSSVM"),
        "Tuning helps": ("IPSO-LSSVM", "LSSVM"),
        "LSSVM beats SVM": ("LSSVM", "SVM"),
    }
    return [
        Claim(text, "points", gains(runs, "mean_detected", *pair), printed[pair], central=k == 0)
        for k, (text, pair) in enumerate(pairs.items())
    ]


def wang_verdicts(
    first: pd.DataFrame, closest: pd.DataFrame, timings: pd.DataFrame
) -> pd.DataFrame:
    """Judge Wang's claims under the first reading, with the closest reading's beside."""
    logs = by_draw(timings.assign(log_time=np.log(timings["fit_seconds"])), "log_time")
    printed = np.log(published("wang_table1").groupby("model")["fit_seconds"].sum())
    saved = (times["IPSO-SVM"] - times["IPSO-LSSVM"] for times in (logs, printed))
    faster = Claim("LSSVM trains faster", "log ratio", *saved)
    judged = judge_claims([*wang_detection_claims(first), faster])
    return _beside(judged, wang_detection_claims(closest))


def _beside(judged: pd.DataFrame, closest: list[Claim]) -> pd.DataFrame:
    """Add the closest reading's intervals, at the same levels, and whether the two are disjoint."""
    judged = judged.set_index("claim")
    intervals = {c.text: mean_interval(c.gains, alpha=judged["alpha"][c.text]) for c in closest}
    other = pd.DataFrame(list(intervals.values()), list(intervals)).add_prefix("closest_")
    judged = judged.join(other)
    apart = (judged["closest_low"] > judged["high"]) | (judged["closest_high"] < judged["low"])
    return judged.assign(depends_on_reading=apart)


def verdict_figure(papers: Mapping[str, pd.DataFrame], conclusive: bool) -> Figure:
    """Draw each claim on a scale of its own, with zero in the middle. Verdicts need a full run."""
    heights = [height for judged in papers.values() for height in [0.1, *[1] * len(judged)]]
    grid: dict = {"height_ratios": heights, "width_ratios": [2, 3.2]}
    figure, axes = plt.subplots(len(heights), 2, figsize=(WIDTH, 6.4), **grid)
    figure.set_layout_engine("constrained", h_pad=0.02, hspace=0)
    for words in axes[:, 0]:
        words.set_axis_off()
    lines = iter(axes)
    for paper, judged in papers.items():
        words, blank = next(lines)
        words.text(0, 0, paper, weight="bold", size="large", va="center")
        blank.set_axis_off()
        for claim, row in judged.iterrows():
            words, ax = next(lines)
            _draw_claim(ax, row)
            words.text(0, 0.3, claim, va="bottom")
            if conclusive:
                tint = _TINTS.get(row["verdict"], GREY)
                words.text(0, 0.25, row["verdict"], va="top", color=tint, weight="bold")
    figure.legend(*axes[1, 1].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _draw_claim(ax: plt.Axes, row: pd.Series) -> None:
    ax.axvline(0, color=BLACK, linewidth=0.8)
    for prefix, height, tint, name in [
        ("", 0.35, BLUE, "first"),
        ("closest_", -0.35, ORANGE, "closest"),
    ]:
        ax.plot(row[[f"{prefix}low", f"{prefix}high"]], [height] * 2, color=tint, linewidth=2.5)
        ax.plot(row[f"{prefix}mean"], height, "o", color=tint, label=f"{name} reading")
    ax.plot(row["printed"], 0, "D", color=BLACK, label="printed gain")
    ends = row[["low", "high", "closest_low", "closest_high", "mean", "printed"]].astype(float)
    reach = float(f"{max(ends.abs().max(), 0.01):.1g}")
    unit = " (log)" if row["unit"] == "log ratio" else ""
    ax.set_xticks([-reach, 0, reach], [f"\N{MINUS SIGN}{reach:g}", f"0{unit}", f"+{reach:g}"])
    limit = 1.12 * max(reach, ends.abs().max())
    ax.set(xlim=(-limit, limit), ylim=(-1, 1), yticks=[])
    ax.tick_params(length=2, pad=1)
    ax.spines["left"].set_visible(False)
    ax.grid(False)


def forest(panels: Mapping[str, Mapping[str, Interval]], unit: str = "change (points)") -> Figure:
    """Draw named intervals, in panels two across. A mark is filled if its interval excludes 0."""
    labels = list(next(iter(panels.values())))
    rows = (len(panels) + 1) // 2
    size = (WIDTH, 0.35 + rows * (0.85 + 0.27 * len(labels)))
    figure, axes = plt.subplots(rows, min(len(panels), 2), figsize=size, sharey=True, squeeze=False)
    for ax, (title, intervals) in zip(axes.flat, panels.items(), strict=True):
        ax.axvline(0, color=BLACK, linewidth=0.8)
        for place, (mean, low, high) in enumerate(intervals.values()):
            ax.plot([low, high], [place, place], color=BLUE)
            ax.plot(mean, place, "o", color=BLUE, mfc=BLUE if low * high > 0 else "white")
        ax.set_yticks(range(len(labels)), labels)
        ax.set(title=title, ylim=(len(labels) - 0.5, -0.5))
        ax.locator_params("x", nbins=3)
    figure.supxlabel(unit, x=0.68)
    return figure
