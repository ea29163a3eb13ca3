import numpy as np
import pandas as pd
import pytest
from scipy import stats

from swarmsvm.experiments.statistics import (
    Claim,
    draws_needed,
    holm,
    judge_claims,
    judge_figure,
    mean_interval,
    prediction_interval,
)

NOISE = np.array([-1.0, 1.0] * 5)  # mean 0, so the interval's half-width is 0.754


def test_interval_is_scipys():
    values = np.random.default_rng(0).normal(size=9)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values)[1:] == pytest.approx(tuple(expected))


def test_prediction_intervals_cover_a_new_mean_95_times_in_100():
    rng = np.random.default_rng(0)
    verdicts = [
        judge_figure("", rng.normal(size=4).mean(), rng.normal(size=6), 4)["verdict"]
        for _ in range(2000)
    ]
    assert verdicts.count("consistent") / 2000 == pytest.approx(0.95, abs=0.015)


def test_holm_by_hand():
    assert holm([0.5, 0.01, 0.02, 0.6]) == pytest.approx([1, 0.04, 0.06, 1])


@pytest.mark.parametrize(
    "gains, printed, verdict",
    [
        (NOISE + 2, 2.7, "confirmed"),
        (NOISE + 2, 0.1, "confirmed"),
        (NOISE + 2, np.nan, "confirmed"),
        (NOISE + 2, 2.8, "real, but smaller"),
        (NOISE, 0.8, "not found"),
        (NOISE - 0.8, 1, "reversed"),
        (NOISE - 0.8, np.nan, "reversed"),
        (NOISE, 0.7, "undecided"),
        (NOISE + 0.1, np.nan, "undecided"),
        (np.ones(6), np.nan, "confirmed"),
        (np.zeros(6), 1, "not found"),
        (np.ones(5), np.nan, "undecided"),
        ([3.0], 1, "undecided"),
        ([3.0, np.nan], np.nan, "undecided"),
        ([], 1, "undecided"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_each_verdict(gains, printed, verdict):
    assert judge_claims([Claim("", "", gains, printed)])["verdict"][0] == verdict


def test_a_missing_gain_costs_only_its_draw():
    judged = judge_claims([Claim("", "", NOISE), Claim("", "", [np.nan, *NOISE])])
    pd.testing.assert_series_equal(judged.loc[0], judged.loc[1], check_names=False)


def test_one_draw_judges_no_printed_figure():
    assert judge_figure("", 1.0, [1.0], 30)["verdict"] == "undecided"


def test_only_the_other_claims_share_the_five_percent():
    marginal = Claim("", "", NOISE + 0.8, 0.8)
    judged = judge_claims([marginal._replace(central=True), marginal, marginal])
    assert list(judged["verdict"]) == ["confirmed", "undecided", "undecided"]
    widened = stats.ttest_1samp(NOISE + 0.8, 0).confidence_interval(0.975)
    assert tuple(judged.loc[1, ["low", "high"]]) == pytest.approx(tuple(widened))
    assert judged["draws_needed"][1] == draws_needed(NOISE.std(ddof=1), 0.8, 0.025)


@pytest.mark.parametrize("shared, variance", [(True, 4 + 9 / 30), (False, 13 / 30)])
def test_a_shared_samples_luck_does_not_average_away(shared, variance):
    rng = np.random.default_rng(0)
    draws = np.repeat(np.arange(6000), [1, 3] * 3000)
    values = pd.Series(rng.normal(0, 2, 6000)[draws] + rng.normal(0, 3, len(draws)), draws)
    mean, _, high = prediction_interval(values, 30, shared)
    assert high - mean == pytest.approx(1.96 * np.sqrt(variance), rel=0.04)


def test_draws_needed_gives_the_stated_power():
    def power(n):
        return stats.nct.sf(stats.t.isf(0.025, n - 1), n - 1, 0.5 * np.sqrt(n))

    n = draws_needed(deviation=2, gain=1)
    assert power(n - 1) < 0.8 <= power(n)
