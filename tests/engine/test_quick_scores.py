import numpy as np
import pytest
from sklearn import metrics
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer

from swarmsvm.engine.quick_scores import FoldScorer
from swarmsvm.tuning.validation import _Answers

pytestmark = pytest.mark.filterwarnings("ignore")
STEMS = ("accuracy", "balanced_accuracy", "matthews", "precision", "recall", "f1", "jaccard")
BY_COUNTS = [n for n in get_scorer_names() if n.startswith(STEMS) and "samples" not in n]
BY_COUNTS += [
    make_scorer(metrics.fbeta_score, beta=2, pos_label=0),
    make_scorer(metrics.fbeta_score, beta=0.5, pos_label=None, average="macro"),
    make_scorer(metrics.recall_score, pos_label="yes", greater_is_better=False),
    make_scorer(metrics.precision_score, pos_label=None, average="macro", zero_division=1),
    make_scorer(metrics.f1_score, pos_label=None, average="macro", labels=[1]),
    make_scorer(metrics.balanced_accuracy_score, adjusted=True),
    make_scorer(metrics.accuracy_score, normalize=False),
    make_scorer(metrics.cohen_kappa_score),
    make_scorer(metrics.cohen_kappa_score, weights="linear"),
    make_scorer(lambda truth, said: float(truth[0] == said[0])),
]
LABELS = [[0, 1], [-1, 1], [1, 2], [False, True], ["no", "yes"], [0, 1, 2, 3]]


def assert_same(name, classes, truth, answers):
    def ours():
        return FoldScorer(name, classes, truth)(np.concatenate(answers)[None])[0]

    try:
        expected = [
            get_scorer(name)(_Answers(classes), said, classes[codes])
            for said, codes in zip(answers, truth, strict=True)
        ]
    except ValueError:
        with pytest.raises(ValueError):
            ours()
    else:
        assert ours() == pytest.approx(expected, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("labels", LABELS, ids=str)
@pytest.mark.parametrize("name", BY_COUNTS, ids=range(len(BY_COUNTS)))
def test_counted_scores_are_scikit_learns(name, labels):
    rng, k = np.random.default_rng(0), len(labels)
    # Small folds lack classes, and the last two are all one answer.
    truth = [rng.integers(k, size=n) for n in (40, 3, 2, 9, 9)]
    answers = [rng.integers(k, size=n) for n in (40, 3, 2)] + [np.full(9, 0), np.full(9, 1)]
    truth[0][:k] = range(k)
    assert_same(name, np.array(labels), truth, answers)


@pytest.mark.parametrize("labels", LABELS[:-1], ids=str)
@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_ranked_scores_are_scikit_learns_with_ties(name, labels):
    rng = np.random.default_rng(0)
    truth = [rng.integers(2, size=50) for _ in range(3)] + [np.ones(50, int)]
    values = [rng.normal(size=50), rng.normal(size=50).round(), np.zeros(50), rng.normal(size=50)]
    assert_same(name, np.array(labels), truth, values)
