"""Stores with many labels, columns or files, each of which takes a shortcut of its own."""

import pickle

import numpy as np
import pandas as pd
import pytest

import pd_hyper as ph
from pd_hyper.storage import sorting
from tests.receivers import assert_same


@pytest.fixture(params=["folder", "one.parquet", "one.h5"])
def stored(request, tmp_path):
    def store(frame, **options):
        path = tmp_path / request.param
        ph.convert(frame, path, "data" if path.suffix == ".h5" else None, **options)
        return ph.open(path)

    return store


@pytest.fixture(scope="module")
def stamped():
    random = np.random.default_rng(0)
    ticks = random.integers(1, 10**6, 40_001).cumsum()[1:].reshape(-1, 4).T.ravel()
    time = pd.to_datetime(ticks, unit="us", utc=True)
    index = pd.MultiIndex.from_arrays([np.arange(4).repeat(10_000), time], names=["unit", "time"])
    return pd.DataFrame({"x": random.normal(size=len(index))}, index)[:-7]


def test_a_timestamp_on_every_row(stored, stamped):
    hf, time = stored(stamped), stamped.index.get_level_values("time")
    assert_same(hf, stamped)
    assert_same(hf.diff("time"), stamped.groupby("unit").diff())
    for row in (0, 25_000, -1):
        assert_same(hf.sel(time=time[row]), stamped.xs(time[row], level="time"))
    low, high = time[100], time[900]
    inside = (time >= low) & (time <= high)
    assert_same(hf.sel(time=slice(low, high)), stamped[inside])
    assert_same(hf.sel(time=ph.exclude(slice(low, high))), stamped[~inside])
    with pytest.raises(ph.UnknownLabelError):
        hf.sel(time=low + pd.Timedelta(1, "ns")).to_pandas()


def test_many_integer_labels_and_a_missing_one(stored):
    codes = np.append(np.arange(20_000), -1)
    index = pd.MultiIndex([[0], np.arange(20_000) + 2**60], [0 * codes, codes], names=["a", "id"])
    frame = pd.DataFrame({"x": codes}, index)
    assert_same(stored(frame, block_rows=3000), frame)


def test_text_with_many_labels(stored):
    random = np.random.default_rng(1)
    names = [f"firm {number:04}" for number in range(1500)]
    index = pd.MultiIndex.from_product([[*names, None], range(8)], names=["firm", "day"])
    codes = np.where(np.arange(len(index)) < 2000, -1, random.integers(-1, 1500, len(index)))
    frame = pd.DataFrame({"rival": pd.Categorical.from_codes(codes, names)}, index)
    hf = stored(frame, block_rows=1000)
    assert_same(hf, frame)
    assert_same(hf.sel(firm="firm 0700"), frame.xs("firm 0700"))


def test_a_wide_frame_of_several_dtypes(stored):
    random = np.random.default_rng(2)
    frame = pd.DataFrame(random.normal(size=(60, 150))).add_prefix("c")
    frame = frame.astype(dict.fromkeys(frame.columns[::2], "float32")).copy()
    frame.insert(70, "note", "text")
    frame.iloc[:20, 3] = np.nan
    hf = stored(frame, block_rows=10)
    assert_same(hf, frame)
    assert_same(hf.query("c3 > 1.5"), frame[frame.c3 > 1.5], check_index_type=False)
    blocks = (frame.c3 > 1.5).groupby(np.arange(60) // 10).any().sum()
    assert hf.query("c3 > 1.5").explain().blocks_read == blocks


def test_many_small_partitions(tmp_path):
    index = pd.MultiIndex.from_product([range(60), list("ab"), range(200)], names=list("unt"))
    frame = pd.DataFrame({"x": np.arange(len(index))}, index).sample(frac=1, random_state=0)
    frame.hyper.to_parquet(tmp_path / "store", partition_by="u")
    assert_same(ph.open(tmp_path / "store"), frame)
    plain = pd.read_parquet(tmp_path / "store" / "by_u=41").set_index(list("unt"))
    assert_same(plain, frame.sort_index().loc[[41]], check_index_type=False)


def test_a_lazy_selection_can_be_pickled(stored, stamped):
    sent = pickle.loads(pickle.dumps(stored(stamped[:50]).sel(unit=0)))
    assert_same(sent, stamped[:50].xs(0))


def test_a_lazy_result_with_more_rows_than_its_input_is_not_held_whole(tmp_path, monkeypatch):
    frame = pd.DataFrame(np.arange(4000.0).reshape(20, 200)).rename_axis("row")
    frame.hyper.to_parquet(tmp_path / "wide", block_rows=1)
    monkeypatch.setattr("pd_hyper.engine.stored.PART_BYTES", 20)
    monkeypatch.setattr(sorting, "RUN_BYTES", 4800)
    held, drained = [], sorting.drained
    monkeypatch.setattr(
        sorting, "drained", lambda blocks: held.append(sum(map(len, blocks))) or drained(blocks)
    )
    ph.open(tmp_path / "wide").stack().to_parquet(tmp_path / "long")
    assert ph.open(tmp_path / "long").to_pandas().tolist() == frame.stack().tolist()
    assert max(held) <= 600
