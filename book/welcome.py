"""Draw the picture that opens the README and the welcome page: ``python -m book.welcome``."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from book.chapters import ROOT
from swarmbook.runs import stored
from swarmbook.style import BLACK, BLUE, ORANGE, WIDTH, use_style
from swarmsvm.experiments.published import published
from swarmsvm.experiments.statistics import by_draw, mean_interval

PICTURE = ROOT / "book" / "_static" / "results.png"

LIU, WANG = "Liu et al.: tuning an SVM", "Wang: tuning LSSVMs"
METHODS = {LIU: ["CMVO", "MVO", "PSO", "GA", "Random"], WANG: ["IPSO", "PSO", "ACO", "Random"]}
AXES = {LIU: "accuracy (%)", WANG: "attacks detected (%)"}
MARKS = {
    "printed": (BLACK, "D", -0.22),
    "first reading": (BLUE, "o", 0),
    "closest reading": (ORANGE, "s", 0.22),
}


def main_result() -> pd.DataFrame:
    """Return each method's printed score, and our means with their 95% intervals, in percent."""
    printed = {
        LIU: published("liu_table3")["accuracy"],
        WANG: published("wang_table2").groupby("model")["recall"].mean(),
    }
    rows = []
    for paper, name, column in [(LIU, "liu", "accuracy"), (WANG, "wang", "mean_detected")]:
        for model, score in printed[paper].items():
            rows.append((paper, model, "printed", score, score, score))
        for source, suffix in [("first reading", ""), ("closest reading", "-closest")]:
            for model, scores in by_draw(stored(name + suffix), column).items():
                interval = mean_interval(100 * scores.dropna())
                rows.append((paper, model, source, interval.mean, interval.low, interval.high))
    table = pd.DataFrame(rows, columns=["paper", "method", "source", "mean", "low", "high"])
    table["method"] = table["method"].str.removesuffix("-LSSVM")
    return table[[row.method in METHODS[row.paper] for row in table.itertuples()]].round(2)


def draw(result: pd.DataFrame) -> Figure:
    figure, panels = plt.subplots(1, 2, figsize=(WIDTH, 3.1))
    for ax, (paper, methods) in zip(panels, METHODS.items(), strict=True):
        for source, (colour, marker, offset) in MARKS.items():
            rows = result[(result["paper"] == paper) & (result["source"] == source)]
            heights = rows["method"].map(methods.index) + offset
            ax.hlines(heights, rows["low"], rows["high"], color=colour)
            ax.plot(rows["mean"], heights, marker, color=colour, markersize=5.5, label=source)
        ax.set_yticks(range(len(methods)), methods)
        ax.set(title=paper, xlabel=AXES[paper], ylim=(len(methods) - 0.5, -0.5))
        ax.grid(axis="y", visible=False)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=len(MARKS))
    return figure


if __name__ == "__main__":
    use_style()
    result = main_result()
    # The file keeps its numbers, so that a test can tell when the stored runs have moved on.
    draw(result).savefig(PICTURE, dpi=200, metadata={"Description": result.to_csv(index=False)})
    print(f"Drew {PICTURE}")
