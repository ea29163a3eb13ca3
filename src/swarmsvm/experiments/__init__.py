"""Each paper's protocol as plain functions that return tidy tables, and the runner."""

from swarmsvm.experiments.results import read_results, write_results
from swarmsvm.experiments.study import Study, open_study

__all__ = ["Study", "open_study", "read_results", "write_results"]
