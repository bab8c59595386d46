"""head, tail, near and filter."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pd_hyper as ph
from tests.receivers import assert_same, plain
from tests.select.test_sel import TINY, on_axis, picked
from tests.strategies import frames


def curves(frame, axis):
    """The rows numbered and sorted along ``axis``, grouped by the other axes."""
    flat = frame.reset_index().assign(everything=0).sort_values(axis, kind="stable")
    others = [name for name in frame.index.names if name != axis]
    return flat.groupby(others or "everything", dropna=False, observed=True)


@given(
    frames(), st.sampled_from(["head", "tail"]), st.integers(-2, 3), st.integers(1, 9), st.data()
)
def test_the_ends_of_each_curve(on, frame, verb, count, block_rows, data):
    axis = data.draw(st.sampled_from(frame.index.names))
    rows = getattr(curves(frame, axis), verb)(count).index.sort_values()
    assert_same(getattr(on(frame, block_rows), verb)(**{axis: count}), frame.iloc[rows])


@given(frames(), st.sampled_from(["head", "tail"]), st.integers(-7, 7))
def test_the_ends_of_the_frame(on, frame, verb, count):
    assert_same(getattr(on(frame), verb)(count), getattr(frame, verb)(count))


def test_head_defaults_as_in_pandas(on):
    assert_same(on(TINY).head(), TINY.head())
    assert_same(on(TINY).head(n=2), TINY.head(2))
    with pytest.raises(TypeError, match="integer"):
        on(TINY).head(cycle=1.5)


@given(
    frames(kinds=("int", "float", "nullable")),
    st.sampled_from([-9, 0.05, 0.2, 0.5, 3, 4, 6.5, 99]),
    st.sampled_from([None, 0, 1, 2.5]),
    st.data(),
)
def test_near_takes_the_nearest_row_of_each_curve(on, frame, label, tolerance, data):
    axis = data.draw(st.sampled_from(frame.index.names))
    rows = []
    for _, curve in curves(frame, axis):
        distance = (curve[axis].astype(float) - label).abs()
        if distance.min() <= (np.inf if tolerance is None else tolerance):
            rows.append(distance.idxmin())
    assert_same(on(frame).sel({axis: ph.near(label, tolerance)}), frame.iloc[sorted(rows)])


def test_near_comes_after_the_other_selectors(on):
    expected = TINY.xs(45).query("sample_time == 10")
    assert_same(on(TINY).sel(sample_time=ph.near(15), temp=45), expected)


def test_near_is_exact_on_large_integers_and_times(on):
    assert picked(on(on_axis([2**62, 2**62 + 3]), 1).sel(k=ph.near(2**62 + 2))) == [1]
    assert picked(on(on_axis([-(2**63), 2**63 - 1]), 1).sel(k=ph.near(0))) == [1]
    times = on(on_axis(pd.date_range("2024-01-01", periods=3, freq="h", tz="Asia/Tokyo")), 1)
    assert picked(times.sel(k=ph.near("2024-01-01 01:30"))) == [1]
    assert picked(times.sel(k=ph.near("2024-01-01 01:40", tolerance="20min"))) == [2]
    assert picked(times.sel(k=ph.near("2024-01-01 01:40", tolerance="19min"))) == []
    with pytest.raises(ph.ArgumentError, match="duration"):
        times.sel(k=ph.near("2024-01-01", tolerance=5))
    with pytest.raises(ph.ColumnTypeError, match="numbers or times"):
        on(TINY).sel(rate=ph.near("1C"))


@given(frames(min_axes=2), st.data())
def test_filter_matches_by_name(on, frame, data):
    names = data.draw(st.permutations(frame.index.names))[: data.draw(st.integers(1, 3))]
    groups = frame.reset_index().groupby(names, dropna=False, observed=True).n
    totals = groups.sum().iloc[::-1]
    mask = (totals % 3 == 0).astype("boolean").mask(totals % 2 == 0)[totals % 5 != 0]
    total = groups.transform("sum").to_numpy()
    expected = frame[(total % 3 == 0) & (total % 2 != 0) & (total % 5 != 0)]
    assert_same(on(frame).filter(mask), expected)


def test_a_mask_with_repeated_keys_must_be_on_the_same_rows(on):
    frame = on_axis([2, 1, 1])
    assert picked(on(frame).filter(frame.n != 1)) == [0, 2]
    with pytest.raises(ph.DuplicateKeyError):
        plain(on(frame).filter(frame.n.iloc[1:] != 1))


def test_filter_explains_a_wrong_mask(on):
    with pytest.raises(TypeError, match="not a Series of float64"):
        on(TINY).filter(TINY.voltage)
    with pytest.raises(ph.UnknownAxisError, match="'cell'"):
        on(TINY).filter(pd.Series([True], pd.Index([1], name="cell")))


@pytest.mark.parametrize("truth", [[True, False], [False, True]])
def test_any_of_the_doubles_that_meet_on_a_float32_label_picks_it(on, truth):
    frame = pd.Series([1, 2], pd.Index([0.1, 0.5], "float32", name="x"))
    mask = pd.Series(truth, pd.Index([0.1, 0.1 + 1e-12], name="x"))
    assert_same(on(frame).filter(mask), frame.iloc[:1])
