"""How little is read, and what other tools read."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pyarrow.parquet as pq
import pytest

import pd_hyper as ph
from pd_hyper.engine import stored
from pd_hyper.storage import table
from pd_hyper.storage.store import Store
from tests.receivers import assert_same
from tests.storage.places import Place


@pytest.fixture(scope="module", params=["grid", "timestamps"])
def millions(request):
    data = ph.datasets.battery(cycles=350, samples=1000)
    if request.param == "timestamps":
        times = np.random.default_rng(0).integers(1, 10**7, len(data)).cumsum().astype("M8[us]")
        index = data.index
        data.index = pd.MultiIndex(
            [*index.levels[:3], times], [*index.codes[:3], np.arange(len(data))], names=index.names
        )
    return data


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux counts the bytes of every read")
@pytest.mark.parametrize("kind", ["partitioned", "file", "hdf"])
def test_one_cycle_reads_under_three_percent(millions, kind, tmp_path):
    place = Place(kind, tmp_path)
    place.write(millions)

    def question(cycle):
        return place.open().sel(temp=25, rate="1C", cycle=cycle)["voltage"].to_pandas()

    question(1)  # imports read files too
    before = psutil.Process().io_counters().read_chars
    result = question(300)
    read = psutil.Process().io_counters().read_chars - before
    assert_same(result, millions.voltage.loc[25, "1C", 300])
    assert 0 < read < 0.03 * sum(path.stat().st_size for path in place.files())


@pytest.fixture
def fields_read(monkeypatch):
    """The blocks and fields that stores were asked for."""
    reads = []
    for kind in Store.__subclasses__():

        def counted(self, blocks, fields, read=kind.read_fields):
            reads.extend((block, field) for block in blocks.tolist() for field in fields)
            return read(self, blocks, fields)

        monkeypatch.setattr(kind, "read_fields", counted)
    return reads


@pytest.fixture
def grid(place):
    data = ph.datasets.battery(cycles=4, samples=5)
    return data, place.write(data, block_rows=5)


def test_a_full_grid_needs_no_key_columns(grid, fields_read):
    data, store = grid
    assert (len(store), store.sizes) == (len(data), data.hyper.sizes)
    with pytest.raises(ph.UnknownLabelError):
        store.sel(cycle=99)
    assert fields_read == []
    assert_same(store.sel(cycle=2)["current"], data.current.xs(2, level="cycle"))
    assert [field for _, field in fields_read] == [5] * 9


def test_keys_from_the_manifest_equal_those_in_the_columns(grid, monkeypatch):
    data, store = grid
    monkeypatch.setattr(Store, "_known_levels", lambda self, blocks: [None] * 4)
    assert_same(store, data)


def test_an_axis_with_many_labels_is_not_in_the_manifest(place, monkeypatch):
    monkeypatch.setattr(table, "MOST_LABELS", 4)
    data = ph.datasets.battery(cycles=6, samples=7, ragged=True)
    store = place.write(data, block_rows=9)
    assert store._source.known_labels(3) is None
    assert store.sizes == data.hyper.sizes
    assert_same(store.sel(cycle=[3], sample_time=10), data.hyper.sel(cycle=[3], sample_time=10))
    assert_same(place.append(data, on_conflict="replace"), data)


@pytest.mark.parametrize(
    "condition",
    [
        "x > 37",
        "x == 5",
        "n <= 2",
        "big > 37",
        "text == 'k07 and more'",
        "f < 0.2",
        "nullable > 37",
        "when > '2024-02-07'",
        "text > 'k37'",
    ],
)
def test_comparisons_skip_blocks(place, condition, monkeypatch):
    monkeypatch.setattr(stored, "PART_BYTES", 20)
    numbers = np.arange(40)
    gaps = (numbers % 7 == 3) | (numbers // 4 == 5)
    data = pd.DataFrame(
        {
            "x": np.where(gaps, np.nan, numbers),
            "n": numbers.astype("int8"),
            "big": numbers.astype("uint64"),
            "f": (numbers / 10).astype("float32"),
            "nullable": pd.arrays.IntegerArray(numbers, gaps),
            "when": pd.date_range("2024", periods=40).where(~gaps),
            "text": pd.array([f"k{n:02} and more" for n in numbers], "string[pyarrow]"),
        },
        pd.MultiIndex.from_arrays([numbers, numbers // 20]),
    )
    lazy = place.write(data, block_rows=4).query(condition)
    assert_same(lazy, data.query(condition, engine="python"))
    assert 0 < lazy.explain().blocks_read <= 2
    assert_same(
        place.open().query(f"not ({condition})"), data.query(f"not ({condition})", engine="python")
    )


LABELS = {
    "digits": ["007", "7", "7.0", "010"],
    "hostile": ["C/20", "50%", "a=b", "it's", "25\u00b0C", "C%2F20", "..", "x" * 300, "x" * 301],
    "cases": ["mW", "MW", "", "NULL", "missing", None],
    "floats": [0.1, 25.0, -1e300, np.nan],
    "truths": [True, False],
    "times": pd.date_range("2024", periods=2, freq="h", unit="us"),
}


def as_lists(frame):
    return [[None if pd.isna(each) else each for each in row] for row in frame.to_numpy(object)]


@pytest.mark.parametrize("name", LABELS)
def test_plain_readers_get_the_right_labels(name, tmp_path):
    rows = pd.DataFrame({"lot": LABELS[name], "n": 1, "x": np.arange(len(LABELS[name]))})
    for part in (rows[:1], rows[1:], rows[:1]):
        data = part.set_index(["lot", "n"])
        data.hyper.to_parquet(tmp_path, partition_by="lot", mode="append", on_conflict="replace")
    assert len({path.name.casefold() for path in tmp_path.glob("by_lot=*")}) == len(rows)
    files = f"{tmp_path}/**/*.parquet"
    for read in (
        pd.read_parquet(tmp_path),
        duckdb.read_parquet(files).df(),
        pl.read_parquet(files).to_pandas(),
    ):
        read = read.sort_values("x", ignore_index=True)[["lot", "n", "x"]]
        assert as_lists(read) == as_lists(rows)


def test_the_layout_of_a_folder_and_of_a_file(tmp_path):
    data = ph.datasets.tiny().sample(frac=1, random_state=0)
    data.hyper.to_parquet(tmp_path / "s", partition_by=["temp", "rate"], compression="snappy")
    assert len(list(tmp_path.glob("s/by_temp=25/by_rate=1C/*.parquet"))) == 1
    data.hyper.to_parquet(tmp_path / "s.parquet", block_rows=3)
    assert_same(pd.read_parquet(tmp_path / "s.parquet"), data.sort_index().reset_index())
    assert pl.read_parquet(tmp_path / "s.parquet").shape == (18, 6)
    assert duckdb.read_parquet(str(tmp_path / "s.parquet")).filter("temp = 45").shape == (6, 6)


@pytest.mark.parametrize("compression", [None, "snappy", "gzip", "brotli", "lz4", "ZSTD"])
def test_every_compression(tmp_path, compression):
    data = ph.datasets.tiny()
    data[:9].hyper.to_parquet(tmp_path, compression=compression)
    (first,) = tmp_path.glob("*.parquet")
    used = pq.read_metadata(first).row_group(0).column(0).compression
    assert used.startswith((compression or "uncompressed").upper())
    data[9:].hyper.to_parquet(tmp_path, mode="append", compression="snappy")
    assert_same(ph.open(tmp_path), data)
    with pytest.raises(ph.ArgumentError, match="zstd"):
        data.hyper.to_parquet(tmp_path / "other", compression="zip")
