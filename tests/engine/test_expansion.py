import numpy as np
import pytest
from scipy.spatial.distance import cdist

from swarmsvm.models.kernels import kernel_expansion


@pytest.mark.parametrize("outputs", [(), (3,)])
@pytest.mark.parametrize("offset", [0, 1e6])  # the compiled loop; rows that it would blur
def test_a_large_kernel_sum_matches_a_dense_one(offset, outputs):
    rng = np.random.default_rng(0)
    X, centres = (rng.normal(size=(n, 5)).round(1) + offset for n in (4500, 1000))
    weights = rng.normal(size=(1000, *outputs))
    expected = np.exp(-0.7 * cdist(X, centres, "sqeuclidean")) @ weights
    np.testing.assert_allclose(kernel_expansion(X, centres, weights, 0.7), expected, atol=1e-9)
