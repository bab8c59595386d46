"""What is particular to HDF5: keys, open HDFStores and plain pandas."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial

import numpy as np
import pandas as pd
import pytest
import tables

import pd_hyper as ph
from pd_hyper.storage import sorting
from pd_hyper.storage.hdf import pandas_layout
from tests.receivers import assert_same

DATA = ph.datasets.battery(cycles=4, samples=30)
TIMES = pd.date_range("2024", periods=len(DATA), freq="h", tz="Europe/Oslo", unit="ns", name="t")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s.h5"


def by_pandas(write):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas' own writes pickle
        return write()


@pytest.mark.parametrize(
    "data",
    [
        DATA,
        DATA.voltage,
        DATA.voltage.rename(None),
        DATA.assign(n=np.int8(1), ok=True, z=1j, when=TIMES, took=TIMES - TIMES[0], last=0.5),
        DATA.unstack("rate"),
        DATA.rename_axis([None, 1, "é", "a b"]),
        DATA.reset_index(drop=True),
        DATA.set_axis(TIMES),
        DATA.groupby("rate").mean(),
        DATA.iloc[:0],
        pd.DataFrame(np.arange(1800.0).reshape(3, 600)),
        DATA.sample(50, random_state=0),
    ],
)
def test_plain_pandas_reads_numbers(path, data):
    data.hyper.to_hdf(path, "data")
    assert_same(pd.read_hdf(path), data)


def test_plain_pandas_reads_a_streamed_write(path, monkeypatch):
    monkeypatch.setattr(sorting, "RUN_BYTES", 3000)
    data = ph.datasets.battery(cycles=4, samples=30, ragged=True).swaplevel(0, 3).sort_index()
    data.hyper.to_parquet(path.with_suffix(""), block_rows=20)
    monkeypatch.setattr("pd_hyper.engine.stored.PART_BYTES", 20)
    ph.convert(path.with_suffix(""), path)
    assert_same(pd.read_hdf(path), data)
    monkeypatch.setattr(pandas_layout, "MOST_LABELS", 5)
    ph.convert(path.with_suffix(""), path, mode="overwrite")
    assert_same(ph.open(path), data)
    with pytest.raises(TypeError):
        pd.read_hdf(path)


def test_plain_pandas_lists_but_refuses_what_it_cannot_hold(path):
    DATA.assign(note="text").hyper.to_hdf(path, "data")
    with pd.HDFStore(path, "r") as store, pytest.raises(TypeError):
        assert store.keys() == ["/data"]
        store["data"]


@pytest.mark.parametrize(
    ("complib", "complevel"),
    [(None, None), ("blosc", 4), ("blosc2:zstd", 9), ("zlib", 1), (None, 0)],
)
def test_compression(path, complib, complevel):
    DATA.hyper.to_hdf(path, "data", complib=complib, complevel=complevel, block_rows=100)
    assert_same(ph.open(path), DATA)
    assert_same(pd.read_hdf(path), DATA)
    with tables.open_file(path) as file:
        filters = file.root.data.block0_values.filters
    assert filters.complevel == (5 if complevel is None else complevel)
    with pytest.raises(ph.ArgumentError, match="blosc:lz4"):
        DATA.hyper.to_hdf(path, "other", complib="lzo")


def test_other_keys_stay(path):
    by_pandas(lambda: DATA.to_hdf(path, key="theirs", format="table"))
    for key in ("a/b", "a", "a b"):
        DATA.hyper.to_hdf(path, key)
    earlier = ph.open(path, "a/b")
    DATA.voltage.hyper.to_hdf(path, "/a", mode="overwrite")
    ph.delete(path, {"cycle": 1}, "a b")
    assert_same(earlier, DATA)
    assert_same(ph.open(path, "a/b"), DATA)
    assert_same(ph.open(path, "a"), DATA.voltage)
    assert_same(by_pandas(lambda: pd.read_hdf(path, "theirs")), DATA)
    ph.verify(path)
    with pytest.raises(ph.ArgumentError, match=r"several.*'a b'"):
        ph.open(path)
    with pytest.raises(ph.StoreExistsError, match="convert"):
        DATA.hyper.to_hdf(path, "theirs", mode="append")
    DATA.voltage.hyper.to_hdf(path, "theirs", mode="overwrite")
    assert_same(ph.open(path, "theirs"), DATA.voltage)


def test_a_group_of_other_arrays_is_not_overwritten(path):
    with tables.open_file(path, "w") as file:
        file.create_array("/raw", "x", np.arange(3), createparents=True)
    before = path.read_bytes()
    for key in ("raw", "raw/x/below", "", None, "_v_name"):
        with pytest.raises(ph.HyperError, match="key"):
            DATA.hyper.to_hdf(path, key, mode="overwrite")
    assert path.read_bytes() == before


def test_a_key_never_takes_the_place_of_another_frames_array(path):
    DATA.hyper.to_hdf(path, "ours")
    by_pandas(lambda: DATA.to_hdf(path, key="theirs"))
    before = path.read_bytes()
    for key in ("ours/block0_values", "ours/pd_hyper_manifest", "theirs/axis0"):
        with pytest.raises(ph.HyperError, match="key"):
            DATA.hyper.to_hdf(path, key, mode="overwrite")
    assert path.read_bytes() == before
    with pytest.raises(ph.UnknownKeyError, match="'ours'"):
        ph.compact(path, "uors")


def test_keys_below_stay_when_a_frame_needs_the_name_of_one(path):
    with pd.HDFStore(path) as store:
        for key in ("run/a", "run/values", "run/z"):
            DATA.hyper.to_hdf(store, key)
        with pytest.raises(ph.StoreExistsError, match="/run/values"):
            DATA.voltage.hyper.to_hdf(store, "run")
    for key in ("run/a", "run/values", "run/z"):
        assert_same(ph.open(path, key), DATA)


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("with_array", [False, True])
def test_a_users_notes_and_arrays_on_a_key_stay(path, is_open, with_array):
    notes = {"operator": "Zoë", "rig": 3, "limits": {"volt": (2.5, 4.2)}}
    DATA[:50].hyper.to_hdf(path, "data")
    with pd.HDFStore(path) as store:
        for name, value in notes.items():
            by_pandas(partial(setattr, store.get_storer("data").attrs, name, value))
        if with_array:
            store.root._v_file.create_array("/data", "calibration", np.arange(3))
    with pd.HDFStore(path) if is_open else nullcontext(path) as target:
        DATA[50:].hyper.to_hdf(target, "data", mode="append")
        ph.compact(target, "data")
    assert_same(ph.open(path), DATA)
    with pd.HDFStore(path) as store:
        found = by_pandas(lambda: store.get_storer("data").attrs)
        assert {name: found[name] for name in notes} == notes
        assert not with_array or store.root.data.calibration[:].tolist() == [0, 1, 2]


def test_repeated_changes_do_not_grow_a_file(path):
    sizes = []
    for _ in range(6):
        for key in "ab":
            DATA.hyper.to_hdf(path, key, mode="overwrite")
        sizes.append(path.stat().st_size)
    assert sizes[-1] < 2 * sizes[0]


@pytest.mark.parametrize("driver", [{}, {"driver": "H5FD_CORE", "driver_core_backing_store": 0}])
def test_an_open_hdfstore(path, driver):
    with pd.HDFStore(path, **driver) as store:
        DATA[:600].hyper.to_hdf(store, "data", block_rows=100)
        DATA[600:].hyper.to_hdf(store, "data", mode="append")
        with pytest.raises(ph.ColumnTypeError):
            DATA.assign(f=object()).hyper.to_hdf(store, "data", mode="overwrite")
        assert store.keys() == ["/data"]
        assert_same(ph.open(store), DATA)
        assert_same(store["data"], DATA)
        ph.open(store).sel(temp=[5]).to_hdf(store, "data", mode="overwrite")
        assert_same(ph.open(store, "data"), DATA.loc[[5]])
        ph.verify(store)


def test_an_open_hdfstore_survives_a_failed_write(path, monkeypatch):
    with pd.HDFStore(path) as store:
        DATA.hyper.to_hdf(store, "data")
        monkeypatch.setattr(pandas_layout.PandasIndexes, "finish", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            DATA.voltage.hyper.to_hdf(store, "data", mode="overwrite")
        assert list(store.root._v_children) == ["data"]
    assert_same(ph.open(path), DATA)


def test_a_file_that_is_open_for_writing_is_not_replaced(path):
    DATA.hyper.to_hdf(path, "data")
    with pd.HDFStore(path, "a") as store:
        with pytest.raises(ph.StoreBusyError, match="HDFStore"):
            DATA.hyper.to_hdf(path, "other")
        assert_same(ph.open(path), DATA)
    with pytest.raises(ph.ArgumentError, match="closed"):
        ph.open(store)
    with pd.HDFStore(path, "r") as store:
        with pytest.raises(ph.ArgumentError, match="read-only"):
            DATA.hyper.to_hdf(store, "other")
        DATA.voltage.hyper.to_hdf(path, "data", mode="overwrite")
        assert_same(store["data"], DATA)
        with pytest.raises(ph.StaleStoreError):
            ph.open(store).to_pandas()
    assert_same(ph.open(path), DATA.voltage)


@pytest.mark.parametrize("filters", [None, tables.Filters(1, "zlib")])
def test_a_repacked_file_still_reads_and_is_still_checked(path, filters):
    data, repacked = DATA.assign(note="text"), path.with_name("repacked.h5")
    DATA.hyper.to_hdf(path, "gone")
    data.hyper.to_hdf(path, "data", block_rows=600)
    with tables.open_file(path, "a") as file:
        file.remove_node("/gone", recursive=True)
        file.copy_file(repacked, filters=filters)
    assert_same(ph.open(repacked), data)
    ph.verify(repacked)
    with tables.open_file(repacked, "a") as file:
        file.root.data.block0_values[5, 0] = 0
    for use in (ph.verify, lambda path: ph.open(path).to_pandas()):
        with pytest.raises(ph.CorruptStoreError, match="repacked"):
            use(repacked)


def test_many_threads_read_at_once(path):
    DATA.hyper.to_hdf(path, "data", block_rows=60)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: ph.open(path).to_pandas(), range(12)):
            assert_same(result, DATA)


def test_a_path_that_hdf5_cannot_spell_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(ph.ArgumentError, match="UTF-8"):
        pd.Series([1.0]).hyper.to_hdf(tmp_path / "\udcff.h5", "data")
    assert not list(tmp_path.iterdir())
