import operator
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pd_hyper as ph
from pd_hyper.engine.blocks import scan_blocks
from pd_hyper.model import cutting
from tests.compute.reduce.oracle import grid
from tests.fake_store import fake_store
from tests.receivers import assert_same, plain, verbs
from tests.strategies import frames


@pytest.fixture(autouse=True)
def _small_blocks_in_memory(monkeypatch):
    monkeypatch.setattr(cutting, "BLOCK_BYTES", 1)
    monkeypatch.setattr(cutting, "_FEWEST_ROWS", 4)


@given(frame=frames(min_axes=2), data=st.data())
def test_blocks_hold_every_row_once_and_curves_whole(on, frame, data):
    axis = data.draw(st.sampled_from(frame.index.names))
    receiver = on(frame)
    for whole in (None, axis):
        blocks = list(receiver.iter_blocks(whole))
        assert sorted(pd.concat(blocks).n) == sorted(frame.n)
    others = [name for name in frame.index.names if name != axis]
    curves = frame.groupby(level=others, dropna=False, observed=True).ngroup().set_axis(frame.n)
    assert sum(curves[block.n].nunique() for block in blocks) == curves.nunique()


@given(frame=frames(min_axes=2), whole=st.sampled_from([None, "a", "b"]))
def test_map_blocks_keeps_the_order_of_rows(on, frame, whole):
    assert_same(on(frame).map_blocks(lambda block: block * 2, whole), frame * 2)


@given(frame=frames(repeats=False))
def test_map_blocks_may_drop_rows(on, frame):
    expected = frame[frame.x > 0]
    result = on(frame).map_blocks(lambda block: block[block.x > 0])
    assert_same(result, expected, check_index_type="equiv" if len(expected) else False)


def test_a_sorted_frame_is_cut_in_order(on):
    frame = grid(3, 4, 5)
    blocks = list(on(frame, 5).iter_blocks())
    assert len(blocks) == 12
    assert_same(pd.concat(blocks), frame)
    assert on(frame, 5).map_reduce(lambda block: block.n.tolist(), operator.add) == frame.n.tolist()


def test_verbs_follow_a_function_that_changes_the_keys(on):
    frame = grid(3, 4, 5)
    swapped = on(frame).map_blocks(lambda block: block.n.rename(lambda a: a % 2, level="a"))
    expected = frame.n.rename(lambda a: a % 2, level="a").groupby(level="a")
    assert_same(verbs(swapped).median(by="a"), expected.median())
    assert_same(verbs(swapped).sum(by="a"), expected.sum())


def test_map_blocks_on_a_store_is_lazy_and_calls_once_for_each_block():
    store, seen = fake_store(grid(4, 3)), []
    result = store.map_blocks(lambda block: seen.append(len(block)) or block)
    assert not store._source.reads
    assert result.explain().blocks_read == 4
    result.to_pandas()
    assert seen == [3] * 4


def test_an_error_names_the_blocks_keys(on):
    def fail(block):
        if (1, 2, 0) in block.index:
            raise ZeroDivisionError("no")
        return block

    receiver, keys = on(grid(3, 4, 5), 5), "5 rows with a=1, b=2, c=0 to 4"
    with pytest.raises(ZeroDivisionError, match=keys):
        plain(receiver.map_blocks(fail))
    with pytest.raises(ZeroDivisionError, match=keys):
        receiver.map_reduce(fail, lambda a, b: a)


def test_results_must_be_alike(on):
    receiver = on(grid(3, 4), 4)
    with pytest.raises(ph.SchemaError, match="same axes and columns"):
        plain(receiver.map_blocks(lambda block: block if (0, 0) in block.index else block[["x"]]))
    with pytest.raises(ph.ArgumentError, match="map_reduce"):
        plain(receiver.map_blocks(len))
    with pytest.raises(ph.ArgumentError, match="must be a function"):
        receiver.map_blocks("mean")
    with pytest.raises(ph.UnknownAxisError):
        receiver.iter_blocks(whole="z")


def test_a_store_casts_later_results_only_without_loss():
    frame = grid(3, 4)[["n"]]

    def add(first, later):
        return lambda block: block + (first if (0, 0) in block.index else later)

    assert_same(fake_store(frame, 4).map_blocks(add(1.0, 1)), frame + 1.0)
    with pytest.raises(ph.SchemaError, match="astype"):
        fake_store(frame, 4).map_blocks(add(1, 0.5)).to_pandas()


def test_no_rows(on):
    frame = grid(3, 4).iloc[:0]
    assert list(on(frame).iter_blocks("b")) == []
    assert on(frame).map_reduce(len, operator.add) == 0
    assert_same(on(frame).map_blocks(lambda block: block.x), frame.x)


def test_writes_reach_neither_the_input_nor_later_blocks(on):
    def spoil(block):
        block.iloc[:, 0] = 0.0
        return block

    frame = grid(3, 4)
    receiver = on(frame)
    assert not plain(receiver.map_blocks(spoil)).x.any()
    blocks = receiver.iter_blocks()
    assert_same(frame, grid(3, 4))
    spoil(frame)
    assert_same(pd.concat(blocks), grid(3, 4))


def test_suggest_block_rows(on):
    receiver = on(grid(3, 4))
    assert receiver.suggest_block_rows(2000) == 100
    with pytest.raises(ph.ArgumentError, match="target_bytes"):
        receiver.suggest_block_rows(0)


def test_to_dask(on):
    pytest.importorskip("dask.dataframe")
    frame = grid(3, 4).assign(note=np.array(list("abc") * 4, object))
    result = on(frame).to_dask()
    assert result.npartitions > 1
    assert_same(result.compute().reset_index(drop=True), frame.reset_index())
    assert result.dtypes.equals(frame.reset_index().dtypes)
    assert on(frame.n).to_dask().n.sum().compute() == frame.n.sum()
    with pytest.raises(ph.SchemaError, match="'a' would occur twice"):
        on(frame.assign(a=1)).to_dask()


def test_a_part_is_sent_away_without_the_labels_of_other_parts():
    times = np.arange(12_000)
    index = pd.MultiIndex.from_arrays([times // 1000, times], names=["sensor", "time"])
    series = pd.Series(1.0, index)
    part = scan_blocks(series.hyper._source, None).parts[1]
    packed = pickle.dumps(part)
    assert len(packed) < times.nbytes / 10
    assert_same(pickle.loads(packed)().to_pandas(), part().to_pandas())


@pytest.mark.parametrize("index", [pd.date_range("2024", periods=20, freq="h"), pd.RangeIndex(20)])
def test_map_blocks_keeps_the_step_of_an_index(index):
    series = pd.Series(2.0, index)
    assert len(list(series.hyper.iter_blocks())) > 1
    assert_same(
        series.hyper.map_blocks(np.square), series**2, check_freq=True, check_index_type=True
    )


@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize(
    ("first", "later"),
    [
        (pd.Index([2**62 + 1, 2**62 + 2], "uint64"), pd.Index([1, 2])),
        (pd.Index([np.nan, np.nan]), pd.Index(["a", "b"])),
        (pd.date_range("2024", periods=2, tz="UTC"), pd.date_range("2024", periods=2, tz="CET")),
    ],
)
def test_labels_of_several_dtypes_are_joined_as_in_pandas(first, later, nested):
    def relabelled(block):
        labels = later if block.index[0] else first
        return pd.Series(1.0, pd.MultiIndex.from_arrays([labels, [0, 0]]) if nested else labels)

    series = pd.Series(np.arange(20.0))
    with warnings.catch_warnings(action="ignore"):
        expected = pd.concat(map(relabelled, series.hyper.iter_blocks()))
        assert_same(series.hyper.map_blocks(relabelled), expected)
