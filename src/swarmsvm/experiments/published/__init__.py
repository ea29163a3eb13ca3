"""The papers' numbers, exactly as printed. Rates are in percent and times in seconds."""

from importlib.resources import files

import pandas as pd

# The names in the papers' tables of what the runs' columns hold.
RATES = {
    "accuracy": "detection rate",
    "false_alarm_rate": "false alarm rate",
    "false_negative_rate": "false negative rate",
}
ATTACK_NAMES = {"probe": "Probe", "r2l": "R2L", "u2r": "U2R", "dos": "DoS"}


def published(name: str) -> pd.DataFrame:
    """Return liu_table1, liu_table2, liu_table3, wang_table1, wang_table2 or wang_gains.

    ``wang_gains`` holds the differences in detection accuracy that Wang's text quotes for
    Fig. 1. Where it gives one range for all four attacks, this is the range's lower end.

    Examples
    --------
    >>> from swarmsvm.experiments.published import published
    >>> float(published("liu_table3").loc["CMVO", "accuracy"])
    96.28
    """
    with files(__name__).joinpath(f"{name}.csv").open(encoding="utf-8") as table:
        return pd.read_csv(table, index_col=0)
