import numpy as np
import pytest

from swarmsvm.engine.tridiagonal import ShiftedSystems


@pytest.mark.parametrize("n", [1, 2, 3, 150])
def test_every_shift_agrees_with_a_dense_solve(n):
    rng, shifts = np.random.default_rng(n), np.array([1e-3, 1, 50])
    root, B = rng.normal(size=(n, n // 2 + 1)), rng.normal(size=(n, 4))
    A = root @ root.T
    expected = np.stack([np.linalg.solve(A + s * np.eye(n), B) for s in shifts], axis=1)
    systems = ShiftedSystems(np.triu(A), shifts)
    assert systems.solve(B.copy()) == pytest.approx(expected)
    assert systems.quadratic_forms(B.copy()) == pytest.approx(np.einsum("ib,isb->bs", B, expected))
