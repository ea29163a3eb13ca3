"""One class against another, and then a vote, when the decision values are not quite known."""

import numpy as np

from swarmsvm.engine.compiling import compiled


@compiled(allocates=True)
def contenders(
    values: np.ndarray, errors: np.ndarray, pairs: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Mark, by class and row, those that could win if each value were off by its fold's error.

    As in ``SVC.predict``, a value of exactly zero is a vote for the second class, and a tied vote
    goes to the earliest. With no errors, a row has one contender.
    """
    classes, n = pairs[-1, 1] + 1, values.shape[1]
    fewest, most = np.zeros((classes, n), np.int32), np.zeros((classes, n), np.int32)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        for fold, error in enumerate(errors[pair]):
            for t in range(np.uint64(starts[fold]), np.uint64(starts[fold + 1])):
                surely, perhaps = values[pair, t] >= error, values[pair, t] >= -error
                fewest[a, t], most[a, t] = fewest[a, t] + 1 - perhaps, most[a, t] + 1 - surely
                fewest[b, t], most[b, t] = fewest[b, t] + surely, most[b, t] + perhaps
    to_beat, marks = np.zeros(n), np.empty((classes, n), np.bool_)
    for a in range(classes):
        for t in range(n):
            to_beat[t] = max(to_beat[t], fewest[a, t] - a / classes)
    for a in range(classes):
        for t in range(n):
            marks[a, t] = most[a, t] - a / classes >= to_beat[t]
    return marks
