from itertools import combinations, product

import numpy as np
import pytest

from swarmsvm.engine.votes import contenders


def winner(values, pairs):
    return np.bincount(np.where(values >= 0, pairs[:, 1], pairs[:, 0])).argmax()


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_contenders_hold_every_class_that_some_errors_would_make_the_winner(classes):
    rng, pairs = np.random.default_rng(classes), np.array(list(combinations(range(classes), 2)))
    values, errors = rng.normal(size=(len(pairs), 60)), rng.uniform(0, 1, (len(pairs), 2))
    marks = contenders(values, errors, pairs, np.array([0, 25, 60]))
    for t, own in enumerate(values.T):
        shifts = product(*((-error, error) for error in errors[:, int(t >= 25)]))
        possible = {winner(own + shift, pairs) for shift in shifts}
        assert marks[list(possible), t].all()
    assert 0 < (marks.sum(axis=0) == 1).sum() < 60


def test_with_no_errors_zero_votes_for_the_second_class_and_a_tie_goes_to_the_first():
    pairs, values = np.array([[0, 1], [0, 2], [1, 2]]), np.array([[0, 1], [-1, -1], [-1, 1.0]])
    marks = contenders(values, np.zeros((3, 1)), pairs, np.array([0, 2]))
    assert marks.T.tolist() == [[False, True, False], [True, False, False]]
