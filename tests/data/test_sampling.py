import numpy as np
import pandas as pd
import pytest

from swarmsvm.data import CATEGORIES, liu_sample, stand_in, wang_sample


@pytest.fixture(scope="module")
def files():
    """The stand-in with a serial number on each row, negative in the test file."""
    train, test = stand_in()
    return train.assign(serial=np.arange(len(train))), test.assign(serial=-1 - np.arange(len(test)))


def counts(records):
    return [int((records["category"] == name).sum()) for name in CATEGORIES]


def test_liu_draws_table_1_from_the_right_files(files):
    train, test = liu_sample(*files, seed=3)
    assert counts(train) == [1500, 180, 270, 40, 10]
    assert counts(test) == [3000, 360, 540, 80, 20]
    assert train["serial"].is_unique and train["serial"].min() >= 0
    assert test["serial"].is_unique and test["serial"].max() < 0


@pytest.mark.parametrize("pooled", [False, True])
def test_wang_halves_each_category_and_shares_no_row(files, pooled):
    sample = wang_sample(*files, seed=3, pooled=pooled)
    assert counts(sample.train) == counts(sample.test) == [5000, 35, 100, 45, 35]
    both = pd.concat(sample)
    assert both["serial"].is_unique
    assert sample.train["service"].dtype == "category"
    from_test = counts(both[both["serial"] < 0])
    assert min(from_test) > 0 if pooled else from_test == [0, 0, 0, 90 - 52, 0]
    originals = pd.concat(files).set_index("serial").loc[both["serial"]]
    assert originals["label"].tolist() == both["label"].tolist()


def test_the_rows_that_top_up_u2r_fall_in_both_halves(files):
    assert all((half["serial"] < 0).sum() > 8 for half in wang_sample(*files, seed=0))


@pytest.mark.parametrize("draw", [liu_sample, wang_sample])
def test_the_seed_decides_the_draw(files, draw):
    assert draw(*files, 1).train.equals(draw(*files, 1).train)
    assert not draw(*files, 1).train.equals(draw(*files, 2).train)


def test_too_few_rows_is_an_error(files):
    with pytest.raises(ValueError, match="needs 1500 normal rows"):
        liu_sample(files[0][:100], files[1], 0)


def test_other_counts_can_be_drawn():
    records, counts = stand_in(), {"normal": 6, "dos": 4}
    liu = liu_sample(*records, seed=0, train_counts=counts, test_counts={"u2r": 3})
    assert sorted(liu.train["category"]) == ["dos"] * 4 + ["normal"] * 6
    assert list(liu.test["category"]) == ["u2r"] * 3
    for half in wang_sample(*records, seed=0, counts=counts):
        assert sorted(half["category"]) == ["dos"] * 2 + ["normal"] * 3
    with pytest.raises(ValueError, match="must be even"):
        wang_sample(*records, seed=0, counts={"normal": 5})
