import operator

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pd_hyper as ph
from tests.compute.combine.oracle import (
    assert_matches,
    axis_order,
    both_rows,
    on_rows_of,
    overlapping,
    unique,
)
from tests.receivers import assert_same, plain, verbs
from tests.strategies import frames

SEEDS = st.integers(0, 2**16)


def operand(on, data, **options):
    """``data`` as the second argument of a verb on this kind of receiver."""
    return data if on.kind == "accessor" else on(data, **options)


@pytest.fixture
def df():
    return ph.datasets.tiny()


@given(frames())
def test_identical_indexes_keep_their_order_and_repeats(on, data):
    other = data * 2
    assert_same(on(data).sub(operand(on, other, block_rows=4)), data - other)


@given(frames(min_axes=2))
def test_level_position_does_not_matter(on, data):
    assert_same(on(data).add(data.swaplevel()), data * 2)


@given(frames(repeats=False), SEEDS, st.sampled_from(["sub", "lt", "floordiv"]))
def test_same_axes_give_the_keys_of_both(on, data, seed, verb):
    left, right = overlapping(data, seed)
    rows = both_rows(data, left, right)
    expected = getattr(on_rows_of(rows, left), verb)(on_rows_of(rows, right * 2))
    assert_matches(getattr(on(left), verb)(operand(on, right * 2, block_rows=2)), expected)


@given(frames(min_axes=2), st.sampled_from("ab"), st.booleans())
def test_a_frame_on_fewer_axes_is_broadcast(on, data, axis, drops_one):
    table = unique(data.set_axis(data.index.get_level_values(axis))).iloc[int(drops_one) :]
    spread = on_rows_of(data, table)
    assert_same(on(data).sub(operand(on, table)), data - spread)
    assert_same(on(table).sub(operand(on, data)), spread - data)
    assert_same(on(data).mul(table.n), data.mul(spread.n.to_numpy(), axis=0))


@given(frames(min_axes=3, kinds=["int", "text"], missing=False), st.booleans())
def test_frames_with_axes_of_their_own_are_paired(on, data, shares_one):
    left = unique(data.x.droplevel("c"))
    right = unique(data.n.droplevel(["a"] if shares_one else ["a", "b"])).iloc[1:]
    how = {"on": "b"} if shares_one else {"how": "cross"}
    pairs = left.reset_index().merge(right.reset_index(), **how).set_index(["a", "b", "c"])
    assert_matches(on(left).mul(operand(on, right)), axis_order(pairs.x * pairs.n))


@pytest.mark.parametrize("axis", ["temp", "cycle", "sample_time"])
def test_a_selection_afterwards_gives_the_same_rows(on, df, axis):
    label = df.index.get_level_values(axis)[-1]
    counts = (df * 10).astype(int)
    for left, right in [
        (df.iloc[1:], df.iloc[:-2]),
        (counts, counts.iloc[1:]),
        (df.iloc[::-1], df.iloc[::-1]),
        (df, counts.groupby(["temp", "cycle"]).max()),
        (df, df.groupby(["temp", "cycle"]).max()),
    ]:
        expected = left.hyper.sub(right).hyper.sel({axis: label})
        result = on(left).sub(operand(on, right, block_rows=2))
        assert_same(verbs(result).sel({axis: label}), expected)


def test_fill_value_stands_in_for_one_side(on, df):
    left, right = df.iloc[2:], df.iloc[:-3]
    assert_same(on(left).add(right, fill_value=1), left.add(right, fill_value=1))
    assert_same(on(left).rsub(right, fill_value=1), left.rsub(right, fill_value=1))


def test_columns_are_matched_by_label(on, df):
    other = df[["current"]].assign(extra=1)
    assert_same(on(df).add(other), df + other, check_like=False)
    assert_same(on(df).sub(df[["current", "voltage"]]), df - df[["current", "voltage"]])


def test_one_value_for_each_column(on, df):
    assert_same(on(df).sub(df.mean()), df - df.mean())
    assert_same(on(df).mul({"voltage": 2, "current": 3}), df * [2, 3])
    assert_same(on(df).mul([2, 3]), df * [2, 3])
    counts = df.astype(int)
    assert_same(on(counts).mul({"voltage": 2})["voltage"], counts.voltage * 2.0)
    with pytest.raises(ph.UnknownColumnError, match="voltage"):
        on(df).mul({"volts": 2})
    with pytest.raises(ph.ArgumentError, match="one value for each"):
        on(df).mul([1, 2, 3])


def test_an_array_has_one_value_for_each_row(on, df):
    shuffled = df.iloc[::-1]
    assert_same(on(shuffled.voltage).add(np.arange(18)), shuffled.voltage + np.arange(18))
    assert_same(on(shuffled).add(shuffled.to_numpy()), shuffled * 2)
    with pytest.raises(ph.ArgumentError, match="shape"):
        on(df.voltage).add(np.arange(3))


def test_holes_do_not_round_large_integers(on):
    left = pd.Series([2**60 + 1, 3, 5, 7, 9], pd.Index([1, 2, 3, 4, 5], name="a"))
    result = plain(on(left).add(operand(on, left.iloc[:-1])))
    assert result.dtype == "Int64"
    assert result.tolist() == [2**61 + 2, 6, 10, 14, pd.NA]


def test_division_by_zero_in_one_block_gives_floats_in_all(on):
    left = pd.Series(np.arange(9), pd.Index(np.arange(9), name="a"))
    assert_same(on(left).floordiv(left), left // left)
    assert_same(on(left).mod(0), left % 0)


def test_repeated_keys_are_refused_unless_the_indexes_are_identical(on, df):
    repeated = df.iloc[[0, *range(18)]]
    with pytest.raises(ph.DuplicateKeyError, match=r"\(25, '1C', 1, 0\).*dedupe"):
        plain(on(repeated).add(operand(on, repeated.iloc[:-1])))
    with pytest.raises(ph.DuplicateKeyError):
        plain(on(df).add(operand(on, df.droplevel("sample_time"))))


def test_labels_of_different_dtypes_are_matched_by_value(on):
    left = pd.Series([1.0, 2.0], pd.Index([1, 2], name="a"))
    right = pd.Series([10.0, 20.0], pd.Index([2.0, 2.5], name="a"))
    assert_same(on(left).add(operand(on, right)), left + right)
    text = pd.Series([1.0, 2.0], pd.Index(["x", "y"], name="a"))
    ordered = text.set_axis(pd.CategoricalIndex(["y", "x"], ["y", "x"], name="a"))
    assert plain(on(text).add(operand(on, ordered))).to_dict() == {"x": 3, "y": 3}


def test_labels_that_can_never_match_are_refused(on, df):
    with pytest.raises(ph.SchemaError, match=r"'temp'.*relabel"):
        on(df).add(pd.Series([1.0], pd.Index(["25"], name="temp")))


def test_a_series_without_axis_names_is_refused(on, df):
    with pytest.raises(ph.SchemaError, match="by axis name"):
        on(df).add(pd.Series(np.arange(18.0)))


def test_text_is_named_in_the_error(on, df):
    with pytest.raises(ph.ColumnTypeError, match="note"):
        plain(on(df.assign(note="x")).sub(1))


def test_a_pairing_too_large_to_hold_is_refused(on):
    left, right = (pd.Series(1.0, pd.RangeIndex(1000, name=name)) for name in "ab")
    with ph.options(memory_limit=10**6), pytest.raises(ph.TooLargeError, match="1,000,000 rows"):
        plain(on(left, block_rows=500).mul(right))


@pytest.mark.parametrize("width", [1, 3, 40])
@pytest.mark.parametrize("dtype", ["float64", "float32", "int8", "uint64"])
@pytest.mark.parametrize("verb", ["add", "sub", "mul", "truediv", "ge"])
def test_the_numpy_shortcut_equals_pandas(width, dtype, verb, monkeypatch):
    monkeypatch.setattr("pd_hyper.threads.ROWS_PER_THREAD", 4)
    values = np.random.default_rng(0).integers(0, 100, (21, width)).astype(dtype)
    data = pd.DataFrame(values, pd.RangeIndex(21, name="a")).add_prefix("c")
    function = getattr(operator, verb)
    with ph.options(threads=2):
        for other in (3, 0.1, np.float64(2), data.iloc[::-1].set_axis(data.index)):
            assert_same(getattr(data.hyper, verb)(other), function(data, other))
        expected = data.apply(lambda column: function(column, data.c0))
        assert_same(getattr(data.hyper, verb)(data.c0), expected)


@pytest.mark.parametrize("width", [1, 40])
@pytest.mark.parametrize("axis", ["cycle", "sample_time"])
def test_a_broadcast_in_stretches_equals_pandas(width, axis, monkeypatch):
    monkeypatch.setattr("pd_hyper.threads.ROWS_PER_THREAD", 4)
    monkeypatch.setattr("pd_hyper.threads._STRETCH", 1)
    monkeypatch.setattr("pd_hyper.threads._FEWEST_ROWS", 15)
    voltage = ph.datasets.battery(cycles=3, samples=20, ragged=True).voltage
    data = pd.DataFrame({column: voltage + column for column in range(width)})
    table = data.groupby(axis).mean().iloc[1:]
    with ph.options(threads=2):
        assert_same(table.hyper.sub(data), on_rows_of(data, table) - data)


def test_a_unit_stays_only_where_it_still_holds(on):
    df = ph.datasets.tiny()
    receiver, means = on(df), df.hyper.mean("sample_time")
    for result in (receiver.sub(means), receiver.mul(2), receiver.div(2)):
        assert plain(result).attrs == df.attrs
    for result in (receiver.div(means), receiver.rdiv(1), receiver.pow(2), receiver.gt(0)):
        assert plain(result).attrs == {"units": {"temp": "degC", "sample_time": "s"}}


def test_a_sum_of_different_units_is_refused(on):
    df, millivolts = ph.datasets.tiny(), ph.datasets.tiny()
    millivolts.attrs["units"]["voltage"] = "mV"
    with pytest.raises(ph.SchemaError, match="'voltage' is in V in one frame and in mV"):
        on(df).add(millivolts)
    assert_same(on(df.current).add(millivolts.current), df.current * 2)
