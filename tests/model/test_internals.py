"""Each use of pandas' private parts equals its public counterpart."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pd_hyper.model import internals
from tests.receivers import assert_same

FRAME = pd.DataFrame(
    {
        "a": [1.0, 2.0, 3.0],
        "text": ["x", "y", None],
        "b": [4.0, 5.0, 6.0],
        "when": pd.date_range("2024-01-01", periods=3, tz="UTC"),
        "objects": pd.Series(["p", "q", "r"], dtype=object),
        "n": pd.array([1, None, 3]),
    }
)


@pytest.mark.parametrize("size", [2, 126, 127, 40_000])
def test_multi_index(size):
    parts = (
        [pd.Index(np.arange(size) * 2), pd.Index(["a", "b"])],
        [np.array([size - 1, 0]), np.array([0, -1])],
    )
    ours, public = (
        internals.multi_index(*parts, ["x", None]),
        pd.MultiIndex(*parts, names=["x", None]),
    )
    assert vars(ours).keys() == vars(public).keys()
    assert [(c.dtype, c.flags.writeable) for c in ours.codes] == [
        (c.dtype, c.flags.writeable) for c in public.codes
    ]
    pd.testing.assert_index_equal(pickle.loads(pickle.dumps(ours)), public)
    assert ours.get_loc((2 * size - 2, "a")) == 0
    view = internals.renamed_view(public, ["y", "z"])
    pd.testing.assert_index_equal(view, public.set_names(["y", "z"]))
    assert view.is_(public)
    assert not ours.is_(public)


@pytest.mark.parametrize("copies", [1, 20])
def test_frame_of(copies):
    frame = pd.concat([FRAME] * copies, axis=1)
    arrays = [array.copy() for array in internals.column_arrays(frame)]
    assert_same(internals.frame_of(arrays, frame.columns, 3), frame)
    assert internals.column_dtypes(frame) == tuple(frame.dtypes)


@pytest.mark.parametrize("position", range(FRAME.shape[1]))
def test_one_column(position):
    column = FRAME.iloc[:, position]
    assert_same(internals.column_of(FRAME, position, column.name), column)
    assert_same(internals.series_of(internals.array_of(column), column.name), column)


@pytest.mark.parametrize("columns", [["a", "b"], ["n"], ["when"], list(FRAME)])
def test_row_of(columns):
    assert_same(internals.row_of(FRAME[columns], 1, 1), FRAME[columns].iloc[1])


@pytest.mark.parametrize("positions", [[], [2, 0], [5, 0, 0, 3], [1, 2] * 40])
def test_take_columns(positions):
    assert_same(internals.take_columns(FRAME, positions), FRAME.iloc[:, positions])


@pytest.mark.parametrize("data", [FRAME, FRAME.when, FRAME.n])
def test_rebuilt(data):
    rest = internals.rebuilt(data, pd.Index(["u", "v"]), lambda array: array[..., 1:])
    assert_same(rest, data.iloc[1:].set_axis(["u", "v"]))


def test_frame_of_stacks():
    arrays = internals.column_arrays(FRAME)
    stacks = [
        ([0, 2], np.stack([arrays[0], arrays[2]])),
        *(([at], arrays[at]) for at in (5, 1, 3, 4)),
    ]
    assert_same(internals.frame_of_stacks(stacks, FRAME.columns, 3), FRAME)


@pytest.mark.parametrize(
    "array",
    [
        pd.date_range("2024-01-01", periods=3, tz="Europe/Paris").array,
        pd.timedelta_range("1s", periods=3, freq="s").array,
        pd.Categorical(["b", None, "a"], ["b", "a"], ordered=True),
        pd.array([1, None, 3]),
        pd.array([True, None, False]),
    ],
)
def test_through_numpy(array):
    taken = internals.through_numpy(array, lambda behind: behind[[2, 1, 2]])
    assert_same(pd.Series(taken), pd.Series(array.take([2, 1, 2])))
    assert getattr(taken, "freq", None) is None


@pytest.mark.parametrize("name", ["a", "text", "when", "objects"])
def test_bare_index(name):
    array = internals.array_of(FRAME[name])
    pd.testing.assert_index_equal(internals.bare_index(array), pd.Index(array, dtype=array.dtype))


@pytest.mark.parametrize(
    ("index", "change"),
    [
        (pd.Index([1, 2]), lambda it: it.astype("f8")),
        (pd.Index([1, 2]), lambda it: it[::-1]),
        (pd.Index([1, 2]), lambda it: it + 1),
        (pd.RangeIndex(2), lambda it: it[::-1]),
        (pd.RangeIndex(2), lambda it: it + 1),
        (pd.date_range("2024", periods=2, tz="UTC"), lambda it: it.tz_convert("Asia/Tokyo")),
        (pd.date_range("2024", periods=2), lambda it: it.as_unit("s")),
        (pd.CategoricalIndex(["a", "b"]), lambda it: it.set_categories(["b", "a"])),
    ],
)
def test_only_views_share_a_cache(index, change):
    assert internals.view_cache(index) is internals.view_cache(index.view())
    assert internals.view_cache(index) is not internals.view_cache(change(index))
