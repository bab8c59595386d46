"""The quick ways to find and take rows equal NumPy's plain ones."""

import numpy as np
import pytest

from pd_hyper.model import rows as row_sets
from pd_hyper.model.buffers import new_array
from pd_hyper.model.labels import occurrences


@pytest.mark.parametrize("share", [0, 0.001, 0.03, 0.1, 0.5, 1])
@pytest.mark.parametrize("run", [1, 2000])
def test_rows_of_a_mask(share, run):
    mask = (np.random.default_rng(0).random(300_000 // run) < share).repeat(run)
    values = np.arange(2.0 * len(mask)).reshape(2, -1)
    np.testing.assert_array_equal(row_sets.true_places(mask), np.flatnonzero(mask))
    np.testing.assert_array_equal(row_sets.take(values, row_sets.of_mask(mask)), values[:, mask])


@pytest.mark.parametrize(
    "codes",
    [
        np.arange(9000) // 3 + 5,
        np.arange(9000) // 3 - 1,
        np.arange(9000) // 3 * 2,
        np.arange(9000) // 1000 * 7,
        np.append(np.arange(9000) // 3, -1),
        np.append(np.arange(9000) % 6000, -1),
        np.random.default_rng(0).integers(-1, 6000, 9000),
    ],
)
def test_occurrences(codes):
    expected = np.isin([*range(6000), -1], codes)
    np.testing.assert_array_equal(occurrences(codes.astype(np.int16), 6000), expected)


@pytest.mark.parametrize("dtype", ["f8", "?", "M8[ns]", "O"])
@pytest.mark.parametrize("rows", [0, 3, 600_000])
def test_new_array(dtype, rows):
    array = new_array((2, rows), dtype)
    assert (array.shape, array.dtype) == ((2, rows), np.dtype(dtype))
    assert array.flags.writeable
    assert array.flags.c_contiguous
