import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pd_hyper as ph
from pd_hyper import threads
from pd_hyper.select import find
from tests.receivers import assert_same, plain, verbs
from tests.strategies import frames

TINY = ph.datasets.tiny()


def on_axis(labels, name="k"):
    """One row for each label, numbered in column ``n``, beside a constant axis."""
    index = pd.MultiIndex.from_arrays([labels, ["z"] * len(labels)], names=[name, "other"])
    return pd.DataFrame({"n": np.arange(len(labels))}, index)


def picked(result):
    return plain(result)["n"].tolist()


def labels_in(values):
    return pd.Index(pd.Series(values.unique()).sort_values())


def among(values, labels):
    return np.where(values.isna(), labels.hasnans, values.isin(labels))


def draw_selector(draw, values):
    """A selector, the mask that it stands for, and whether it drops the axis."""
    labels = labels_in(values)
    known = labels.dropna()
    kinds = ["label", "list", "exclude", "function"] + ["slice"] * bool(len(known))
    kind = draw(st.sampled_from(kinds))
    if kind == "slice":
        low, high = (draw(st.sampled_from([None, *known])) for _ in range(2))
        mask = pd.Series(values.notna())
        mask &= True if low is None else pd.Series(values) >= low
        mask &= True if high is None else pd.Series(values) <= high
        return slice(low, high), mask.fillna(False).to_numpy(bool), False
    if kind == "function":
        return (lambda all: np.arange(len(all)) % 2 == 0), among(values, labels[::2]), False
    positions = st.integers(0, len(labels) - 1)
    chosen = labels.take([draw(positions)] if kind == "label" else draw(st.lists(positions)))
    mask = among(values, chosen)
    if kind == "exclude":
        return ph.exclude(list(chosen)), ~mask, False
    return (chosen[0], mask, True) if kind == "label" else (list(chosen), mask, False)


def draw_call(draw, frame):
    selectors, mask, dropped = {}, np.ones(len(frame), bool), []
    for name in draw(st.sets(st.sampled_from(frame.index.names), min_size=1)):
        selectors[name], passes, drops = draw_selector(draw, frame.index.get_level_values(name))
        mask &= passes
        dropped += [name] * drops
    expected = frame[mask]
    if 0 < len(dropped) < frame.index.nlevels:
        expected = expected.droplevel(dropped)
    return selectors, expected


@given(frames(), st.integers(1, 9), st.data())
def test_sel_equals_a_boolean_mask(on, frame, block_rows, data):
    receiver = on(frame, block_rows)
    for _ in range(3):
        selectors, expected = draw_call(data.draw, frame)
        assert_same(receiver.sel(**selectors), expected)


@given(frames(min_axes=2), st.sampled_from([1, 40]), st.data())
def test_the_paths_for_large_frames_equal_the_mask(monkeypatch, frame, repeats, data):
    monkeypatch.setattr(find, "_FEW_ROWS", 0)
    monkeypatch.setattr(threads, "ROWS_PER_THREAD", 4)
    monkeypatch.setattr("pd_hyper.model.rows._LONG_RANGE", 3)
    frame = frame.iloc[np.arange(len(frame)).repeat(repeats)]
    for _ in range(4):
        selectors, expected = draw_call(data.draw, frame)
        assert_same(frame.hyper.sel(**selectors), expected)


@pytest.mark.parametrize("holes", [0, 0.3])
@pytest.mark.parametrize("selector", [slice(0, 0), slice(200, 900), slice(1990, None), [70]])
def test_a_search_of_long_curves_equals_the_mask(holes, selector):
    frame = ph.datasets.battery(cycles=100).sample(frac=1 - holes, random_state=0).sort_index()
    expected = frame.loc[pd.IndexSlice[:, :, 3:, selector], :]
    assert_same(frame.hyper.sel(cycle=slice(3, None), sample_time=selector), expected.sort_index())


def test_a_scalar_on_every_axis_drops_none(on):
    key = {"temp": 25, "rate": "2C", "cycle": 1, "sample_time": 10}
    assert_same(on(TINY).sel(key), TINY.iloc[[7]])
    assert_same(on(TINY).at(**key), TINY.loc[(25, "2C", 1, 10)])
    assert on(TINY.voltage).at(key) == 3.7


@given(frames(repeats=False, min_axes=2), st.data())
def test_at_equals_the_row(on, frame, data):
    row = data.draw(st.integers(0, len(frame) - 1))
    key = dict(zip(frame.index.names, frame.index[row], strict=True))
    found = on(frame).at(key)
    assert_same(found, frame.iloc[row], check_names=False)
    assert str(found.name) == str(frame.index[row])
    assert on(frame.n).at(key) == frame.n.iloc[row]


def test_a_wide_frame_is_taken_on_threads(monkeypatch):
    monkeypatch.setattr(threads, "ROWS_PER_THREAD", 4)
    frame = pd.DataFrame(np.arange(18 * 40).reshape(18, 40), TINY.index)
    assert_same(frame.hyper.sel(sample_time=10), frame.xs(10, level="sample_time"))


def test_at_needs_exactly_one_row(on):
    with pytest.raises(ph.ArgumentError, match="'cycle', 'sample_time' got none"):
        on(TINY).at(temp=25, rate="1C")
    with pytest.raises(ph.ArgumentError, match="'cycle' got a selector"):
        on(TINY).at(temp=25, rate="1C", cycle=[1], sample_time=0)
    with pytest.raises(ph.UnknownLabelError, match="together"):
        on(TINY).at(temp=45, rate="2C", cycle=1, sample_time=0)
    with pytest.raises(ph.DuplicateKeyError, match="dedupe"):
        on(on_axis([1, 1])).at(k=1, other="z")


def test_labels_that_never_occur_together_give_no_rows(on):
    assert_same(on(TINY).sel(temp=45, rate="2C"), TINY.iloc[:0].droplevel(["temp", "rate"]))


@pytest.mark.parametrize(
    ("selectors", "message"),
    [
        ({"temp": 30}, "label 30 on axis 'temp'. Its labels are 25, 45"),
        ({"temp": [25, 30, 31]}, "labels 30, 31"),
        ({"temp": "25"}, r"Did you mean 25 \(int\)"),
        ({"rate": "1c"}, "Did you mean '1C'"),
        ({"rate": "1*"}, "ph.like"),
        ({"temp": None}, "label None"),
        ({"temp": ph.exclude(30)}, "label 30"),
        ({"cycle": [True, False]}, "not a mask"),
    ],
)
def test_an_unknown_label_is_named(on, selectors, message):
    with pytest.raises(ph.UnknownLabelError, match=message):
        plain(on(TINY).sel(selectors))


def test_a_label_must_occur_in_the_receiver_not_in_its_parent(on):
    hot = verbs(on(TINY).sel(temp=45))
    with pytest.raises(KeyError, match=r"Its labels are '1C'\."):
        plain(hot.sel(rate="2C"))


def test_a_near_miss_among_floats_suggests_near(on):
    with pytest.raises(KeyError, match=r"nearest .* 0\.30000000000000004.*ph\.near\(0\.3\)"):
        plain(on(on_axis(np.arange(1, 30) * 0.1), 10).sel(k=0.3))


@pytest.mark.parametrize(
    ("selectors", "error", "message"),
    [
        ({"tmp": 25}, ph.UnknownAxisError, "Did you mean 'temp'"),
        ({0: 25}, ph.UnknownAxisError, "never a position"),
        ({"cycle": (1, 2)}, TypeError, r"list \[1, 2\].*slice\(1, 2\)"),
        ({"cycle": slice(1, 9, 2)}, ValueError, "no step"),
        ({"cycle": slice("1", "2")}, TypeError, "cannot end a slice"),
        ({"rate": slice(1, 2)}, TypeError, "cannot end a slice"),
        ({"cycle": lambda c: c + 1}, TypeError, "one boolean for each"),
        ({"cycle": {1: 2}}, TypeError, "dict cannot select"),
    ],
)
def test_a_wrong_selector_is_explained(on, selectors, error, message):
    with pytest.raises(error, match=message) as caught:
        plain(on(TINY).sel(selectors))
    assert isinstance(caught.value, ph.HyperError)


@pytest.mark.parametrize(
    ("labels", "selector", "rows"),
    [
        (np.array([0.1, 0.3, 0.7], "float32"), 0.3, [1]),
        (np.array([0.1, 0.3, 0.7], "float32"), slice(0.1, 0.3), [0, 1]),
        (np.array([0.1, 0.3, 0.7], "float32"), np.array([0.7, 0.1]), [0, 2]),
        ([2**60, 2**60 + 1, 2**60 + 2], 2**60 + 1, [1]),
        ([2**60, 2**60 + 1, 2**60 + 2], slice(float(2**60), float(2**60)), [0]),
        (np.array([1, 2**63 + 1, 2**63 + 2], "uint64"), slice(-5, 2**63 + 1), [0, 1]),
        ([1, 2, 3], 2.0, [1]),
        ([1, 2, 3], slice(1.5, np.inf), [1, 2]),
        ([1, 2, 3], range(2, 4), [1, 2]),
        ([1, 2, 3], {3, 1}, [0, 2]),
        (list(range(99)), np.arange(5, 99, 2), list(range(5, 99, 2))),
        ([False, True], [True, False], [0, 1]),
        ([False, True], False, [0]),
        (pd.Index([5, "ambient", 25], dtype=object), ["ambient", 5], [0, 1]),
        (pd.Index([(1, "a"), (2, "b")], tupleize_cols=False), (2, "b"), [1]),
        (["B0047", "B0005", "b0048"], ph.like("B004*"), [0]),
        (["B0047", None, "C"], ph.exclude(ph.like("B*")), [1, 2]),
        (["a", None, "c"], slice(None, None), [0, 2]),
        (pd.interval_range(0, 3), pd.Interval(1, 2), [1]),
        (pd.to_timedelta([1, 60, 90], unit="s"), slice("1min", None), [1, 2]),
        (pd.to_timedelta([1, 60, 90], unit="s"), "90s", [2]),
        (pd.period_range("2023-11", periods=4, freq="M"), "2024", [2, 3]),
        (pd.period_range("2023-11", periods=4, freq="M"), slice("2023-12", "2024-01"), [1, 2]),
        (pd.Categorical([30, 10, 20], [30, 20, 10]), slice(5, 25), [1, 2]),
        (pd.Categorical([30, 10, 20], [30, 20, 10], ordered=True), slice(30, 20), [0, 2]),
        (pd.Categorical([30, 10, 20], ordered=True), slice(15, 35), [0, 2]),
        (pd.array(["b", None, "a"], "string[pyarrow]"), [pd.NA, "a"], [1, 2]),
        (pd.array([3, 1, 2], "int64[pyarrow]"), slice(2, 3), [0, 2]),
    ],
)
def test_labels_of_each_type(on, labels, selector, rows):
    assert picked(on(on_axis(labels), 20 if len(labels) > 9 else 1).sel(k=selector)) == rows


DAYS = pd.to_datetime(
    ["2024-02-29 23:59:59", "2024-03-01 00:00:00", "2024-03-31 23:59:59", "2024-04-01 00:00:00"]
)


@pytest.mark.parametrize("zone", [None, "Europe/Oslo"])
@pytest.mark.parametrize(
    ("selector", "rows"),
    [
        ("2024-03", [1, 2]),
        ("2024-03-01", [1]),
        ("2024Q1", [0, 1, 2]),
        (["2024-02", "2024-04-01"], [0, 3]),
        (slice("2024-03", "2024-03-31"), [1, 2]),
        (slice(None, "2024-02"), [0]),
        (ph.exclude("2024-03"), [0, 3]),
    ],
)
def test_text_is_a_whole_period_and_keeps_the_axis(on, zone, selector, rows):
    frame = on_axis(DAYS.as_unit("s").tz_localize(zone))
    assert_same(on(frame, 1).sel(k=selector), frame.iloc[rows])


def test_times_are_compared_exactly_whatever_their_unit(on):
    receiver = on(on_axis(DAYS.as_unit("s")), 1)
    assert picked(receiver.sel(k=slice(DAYS[1] + pd.Timedelta(1, "ns"), None))) == [2, 3]
    assert picked(receiver.sel(k=dt.date(2024, 4, 1))) == [3]
    with pytest.raises(ph.UnknownLabelError, match="'2025'"):
        plain(receiver.sel(k="2025"))
    with pytest.raises(ph.UnknownLabelError, match="time zone"):
        plain(receiver.sel(k=DAYS[0].tz_localize("UTC")))
    with pytest.raises(ValueError, match="day or the month"):
        receiver.sel(k="01/03/2024")


def test_a_repeated_hour_is_picked_both_times(on):
    times = pd.date_range("2024-10-26 23:30", periods=6, freq="30min", tz="UTC")
    receiver = on(on_axis(times.tz_convert("Europe/Oslo")), 2)
    assert picked(receiver.sel(k="2024-10-27 02:00")) == [1, 3]
    assert picked(receiver.sel(k="2024-10-27 02:00+01:00")) == [3]


def test_any_name_can_be_an_axis(on):
    index = pd.MultiIndex.from_product([[1, 2]] * 4, names=["mapping", "temp (C)", None, 0])
    frame = pd.DataFrame({"n": range(16)}, index)
    result = plain(on(frame).sel({"temp (C)": 2, 0: 1}, mapping=1, level_2=[2]))
    assert result.index.names == [None]
    assert picked(result) == [6]


def test_a_name_that_two_levels_share_is_an_error(on):
    with pytest.raises(ph.AmbiguousAxisError, match="2 levels are named 'other'"):
        on(on_axis([1], name="other")).sel(other=1)


def test_levels_of_the_columns(on):
    columns = pd.MultiIndex.from_product([["v", "i"], ["min", "max"]], names=["signal", "stat"])
    frame = pd.DataFrame(np.arange(72.0).reshape(18, 4), TINY.index, columns)
    assert_same(on(frame).sel(temp=45, stat="max"), frame.xs(45).xs("max", level="stat", axis=1))
    assert_same(on(frame).sel(signal="i", stat="min"), frame.iloc[:, [2]])
    assert_same(on(frame).isel(signal=0), frame["i"])
    assert on(frame).at(temp=25, rate="1C", cycle=1, sample_time=10, signal="v", stat="max") == 5
    with pytest.raises(ph.UnknownLabelError, match="'stat'"):
        on(frame).sel(stat="mean")


@given(frames(), st.data())
def test_isel_counts_the_labels_that_occur(on, frame, data):
    frame = frame.iloc[::2]
    values = frame.index.get_level_values("a")
    labels = labels_in(values)
    position = data.draw(st.integers(-len(labels), len(labels) - 1))
    expected = frame[among(values, labels[[position]])]
    receiver = on(frame)
    assert_same(receiver.isel(a=[position]), expected)
    assert_same(
        receiver.isel(a=slice(position, None, 2)), frame[among(values, labels[position::2])]
    )
    if frame.index.nlevels > 1:
        assert_same(receiver.isel(a=position), expected.droplevel("a"))


def test_isel_after_sel_counts_what_is_left(on):
    late = verbs(on(TINY).sel(sample_time=slice(5, None)))
    assert_same(late.isel(sample_time=0), TINY.xs(10, level="sample_time"))
    with pytest.raises(IndexError, match="2 labels"):
        plain(late.isel(sample_time=2))
    with pytest.raises(TypeError, match="use sel"):
        plain(late.isel(rate="1C"))


RATES = on_axis(["0.5C", "1C", "10C", "2C"])


def test_text_order_in_doubt_is_refused_until_declared(on):
    for call in (lambda r: r.sel(k=slice("0.5C", "2C")), lambda r: r.head(k=2)):
        with pytest.raises(ph.AmbiguousOrderError, match=r"'0\.5C', '1C', '2C', '10C'"):
            plain(call(on(RATES)))
    assert picked(on(RATES).sel(k=slice(None, "0.7C"))) == [0]
    declared = verbs(on(RATES).set_order(k=["0.5C", "1C", "2C", "5C", "10C"]))
    assert picked(declared.sel(k=slice("0.5C", "5C"))) == [0, 1, 3]
    assert picked(declared.tail(k=1)) == [2]
    assert declared.axes["k"].labels.tolist() == ["0.5C", "1C", "2C", "10C"]


def test_an_order_lists_every_label_once(on):
    with pytest.raises(ph.UnknownLabelError, match="leaves out '10C', '2C'"):
        plain(on(RATES).set_order(k=["0.5C", "1C"]))
    with pytest.raises(ValueError, match="once"):
        on(RATES).set_order(k=["1C", "1C"])


def test_what_cannot_name_or_select_is_explained(on):
    frame = ph.datasets.battery(cycles=2, samples=2)
    with pytest.raises(ph.ArgumentError, match="is no name"):
        on(frame).sel({pd.NA: 1})
    with pytest.raises(ph.ArgumentError, match="one boolean for each"):
        plain(on(frame).sel(cycle=lambda labels: pd.DataFrame({"late": labels > 1})))
