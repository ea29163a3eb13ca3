import numpy as np
import pytest
from sklearn.metrics import accuracy_score, confusion_matrix, recall_score

from swarmbook.studies.detector_rivals import CONTEST_WINNER
from swarmsvm import metrics
from swarmsvm.data import CATEGORIES


def test_the_contest_winner_gets_its_published_score():
    assert metrics.average_cost(CONTEST_WINNER) == pytest.approx(0.2331, abs=5e-5)


@pytest.mark.parametrize("seed", range(5))
def test_every_score_agrees_with_scikit_learn(seed):
    true, said = np.random.default_rng(seed).choice(CATEGORIES, (2, 200))
    truth, flagged = true != "normal", said != "normal"
    assert metrics.detection_rates(truth, flagged) == pytest.approx(
        {
            "accuracy": accuracy_score(truth, flagged),
            "false_alarm_rate": 1 - recall_score(~truth, ~flagged),
            "false_negative_rate": 1 - recall_score(truth, flagged),
        }
    )
    counts = metrics.confusion(true, said)
    assert (counts == confusion_matrix(true, said, labels=CATEGORIES)).all()
    expected = recall_score(true, said, labels=CATEGORIES, average=None)
    assert metrics.recalls(counts) == pytest.approx(expected)


def test_a_rate_with_nothing_to_count_is_nan():
    assert np.isnan(metrics.false_alarm_rate([True], [True]))
    assert np.isnan(metrics.recalls([[1, 0], [0, 0]])[1])


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (metrics.accuracy, ([-1, 1], [1, 1]), "booleans"),
        (metrics.accuracy, ([True], [True, False]), "shape"),
        (metrics.confusion, (["smurf"], ["dos"]), "'smurf' is not among"),
        (metrics.confusion, (["dos"], ["dos", "dos"]), "1 true labels but 2"),
        (metrics.average_cost, (np.eye(2),), "5 by 5"),
    ],
)
def test_bad_input_names_its_cause(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
