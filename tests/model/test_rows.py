"""The quick ways to find and take rows equal NumPy's plain ones."""

import numpy as np
import pandas as pd
import pytest

import pd_hyper as ph
from pd_hyper.model import rows as row_sets
from pd_hyper.model.block import Block
from pd_hyper.model.buffers import new_array
from pd_hyper.model.labels import occurrences
from tests.receivers import assert_same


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


@pytest.mark.parametrize("rows", [np.arange(0, 90_000, 2), np.arange(90_000)[::-1]])
def test_a_block_taken_array_by_array(rows):
    frame = ph.datasets.battery(cycles=10, samples=1000).assign(text="a", n=pd.NA)
    frame = frame.astype({"n": "Int64"})
    assert row_sets.is_shared_by_array(len(rows), frame.shape[1], frame.index.nlevels)
    assert_same(Block.of(frame).take(rows).to_pandas(), frame.iloc[rows])


def test_some_rows_of_ranges():
    ranges = row_sets.Ranges(np.array([0, 7, 150_000]), np.array([5, 7, 400_000]))
    passes = np.random.default_rng(0).random(len(ranges)) < 0.3
    found = row_sets.where(passes.__getitem__, ranges)
    np.testing.assert_array_equal(found, np.r_[0:5, 150_000:400_000][passes])
