"""Writing what is never held whole: lazy results, ``ph.writer`` and ``ph.convert``."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pd_hyper as ph
from pd_hyper.engine import stored
from pd_hyper.storage import sorting
from tests import strategies
from tests.fake_store import fake_store
from tests.receivers import assert_same
from tests.storage.places import KINDS, Place

DATA = ph.datasets.battery(temps=(5, 25), rates=("1C", "2C"), cycles=4, samples=3)


@pytest.fixture(autouse=True)
def _tiny_runs(monkeypatch):
    monkeypatch.setattr(stored, "PART_BYTES", 20)
    monkeypatch.setattr(sorting, "RUN_BYTES", 200)


@pytest.mark.parametrize("kind", KINDS)
@given(strategies.frames(), st.sampled_from(["as given", "sorted", "reversed axes", "transposed"]))
def test_a_lazy_source_keeps_its_order(kind, data, how):
    axes = tuple(range(data.index.nlevels))
    lazy = fake_store(
        data, keep_rows=how == "as given", sorted_by=axes if how == "sorted" else axes[::-1]
    )
    if how == "transposed":
        lazy, data = (each.transpose(*data.index.names[::-1]) for each in (lazy, data.hyper))
    with tempfile.TemporaryDirectory() as folder:
        assert_same(Place(kind, Path(folder)).write(lazy, block_rows=4), data)


def test_rows_ranked_by_other_keys_keep_their_order(place):
    lazy = fake_store(DATA, sorted_by=(2, 0, 1, 3)).transpose(*DATA.index.names[::-1])
    assert_same(place.write(lazy, block_rows=4), DATA.hyper.transpose(*DATA.index.names[::-1]))


def test_an_unsorted_source_past_the_memory_limit_is_stored_sorted(place, monkeypatch):
    monkeypatch.undo()
    data = ph.datasets.battery(cycles=100, samples=200).sample(frac=1, random_state=0)
    with ph.options(memory_limit=4_000_000):
        lazy = fake_store(data, 5000, keep_rows=True)
        with pytest.raises(ph.TooLargeError):
            lazy.to_pandas()
        store = place.write(lazy, block_rows=2000)
    assert_same(store, data)
    assert store.sel(temp=25, rate="1C", cycle=30).explain().blocks_read <= 2


def test_a_writer_commits_once_in_axis_order(place):
    options = place.options(DATA)
    with ph.writer(place.path, place.key, **options) as writer:
        for cycle in (3, 1, 4, 2):
            frame = DATA.hyper.sel(cycle=[cycle]).copy()
            writer.write(frame.swaplevel().iloc[::-1, ::-1] if cycle == 4 else frame)
            frame.iloc[:] = 0
        assert place.contents() == {}
    assert_same(place.open(), DATA)
    with pytest.raises(ph.ArgumentError, match="with"):
        writer.write(DATA)
    with pytest.raises(ph.StoreExistsError):
        ph.writer(place.path, place.key)


def test_a_writer_appends_and_takes_lazy_frames(place):
    store = place.write(DATA[:30], block_rows=3)
    with ph.writer(place.path, place.key, mode="append", on_conflict="replace") as writer:
        writer.write(store.sel(cycle=[1]))
        writer.write(DATA[30:])
    assert_same(place.open(), DATA)


def test_a_writer_takes_new_categories(place):
    frames = [
        pd.DataFrame({"state": pd.Categorical([name] * 20)}, pd.CategoricalIndex([name] * 20))
        for name in "bca"
    ]
    with ph.writer(place.path, place.key) as writer:
        for frame in frames:
            writer.write(frame)
    result = place.open().to_pandas()
    assert list(result.index) == list(result.state) == list(np.repeat(list("bca"), 20))


def test_a_writer_refuses_objects_that_mix_only_across_its_frames(place):
    with (
        pytest.raises(ph.ColumnTypeError, match=r"'note'.*int, str"),
        ph.writer(place.path, place.key) as writer,
    ):
        for value in ("a", 1):
            writer.write(pd.DataFrame({"note": [value] * 50}, dtype=object))
    assert place.contents() == {}


def test_a_failed_block_stores_nothing(place):
    place.write(DATA)
    before = place.contents()
    with (
        pytest.raises(ph.SchemaError),
        ph.writer(place.path, place.key, mode="overwrite") as writer,
    ):
        writer.write(DATA)
        writer.write(DATA.drop(columns="current"))
    with ph.writer(place.path, place.key, mode="append"):
        pass
    assert place.contents() == before


def test_a_writer_names_an_option_that_its_format_lacks(tmp_path):
    with pytest.raises(ph.ArgumentError, match=r"HDF5.*'partition_by'"):
        ph.writer(tmp_path / "s.h5", partition_by="temp")


def test_convert_between_every_kind(tmp_path):
    data = DATA.sample(frac=1, random_state=0)
    ph.convert(data, tmp_path / "a.h5", "raw", block_rows=4)
    ph.convert(tmp_path / "a.h5", tmp_path / "b", "raw", partition_by="cycle")
    ph.convert(tmp_path / "b", tmp_path / "c.parquet")
    ph.convert(tmp_path / "c.parquet", tmp_path / "a.h5", "again")
    assert_same(ph.open(tmp_path / "a.h5", "again"), data)
    ph.convert(tmp_path / "b", tmp_path / "b", mode="overwrite", partition_by="temp")
    assert_same(ph.open(tmp_path / "b"), data)
    assert sorted(path.name for path in (tmp_path / "b").glob("by_*")) == [
        "by_temp=25",
        "by_temp=5",
    ]


def test_convert_another_tools_file(tmp_path):
    data = DATA.sample(frac=1, random_state=0)
    data.reset_index().to_parquet(tmp_path / "theirs.parquet", row_group_size=5)
    ph.convert(tmp_path / "theirs.parquet", tmp_path / "ours", axes=data.index.names)
    assert_same(ph.open(tmp_path / "ours"), data)
