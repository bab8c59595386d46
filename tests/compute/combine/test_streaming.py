"""What combining and reshaping read from a store, and how much of it they hold."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest

import pd_hyper as ph
from pd_hyper.engine import stored
from pd_hyper.engine.collect import EVERYTHING
from tests.fake_store import fake_store
from tests.receivers import assert_same

BLOCKS = 40


@pytest.fixture(autouse=True)
def _one_block_in_a_part(monkeypatch):
    monkeypatch.setattr(stored, "PART_BYTES", 20)


@pytest.fixture
def df():
    data = ph.datasets.battery(temps=(5, 25), rates=("1C", "2C"), cycles=10, samples=50)
    return data.assign(n=np.arange(len(data)))


@pytest.fixture
def hf(df):
    return fake_store(df, block_rows=50)


def reads(hf):
    return hf._source.reads


def value_reads(hf):
    return [read for read in reads(hf) if read[1] != ()]


def smooth(d):
    x = d.voltage
    for _ in range(30):  # each step uses the last one twice
        x = (x + d.voltage / x) / 2
    return x


@pytest.mark.parametrize(
    ("call", "columns"),
    [
        (lambda d: d.voltage - d.current, (0, 1)),
        (lambda d: d.voltage.where(d.cell_temp > 20, 0), (0, 2)),
        (lambda d: d.voltage - d.voltage.shift("sample_time"), (0,)),
        (lambda d: d.assign(p=d.voltage * d.current)["p"], (0, 1)),
        (lambda d: d.assign(p=d.voltage * d.current)["n"], (3,)),
        (lambda d: np.exp(d * 2).fillna(0).astype("float32")["current"], (1,)),
        (lambda d: d.join(pd.Series(1.5, pd.Index([5], name="temp"), name="k"))["k"], ()),
        (lambda d: d.dropna(subset="voltage")["n"], (0, 3)),
        (lambda d: d.replace_axis(sample_time="voltage")["n"], (0, 3)),
        (lambda d: d.rename(voltage="v").transpose().relabel(rate=str.lower)["v"], (0,)),
        (smooth, (0,)),
    ],
)
def test_one_pass_reads_only_the_columns_that_are_needed(df, hf, call, columns):
    result = call(hf)
    repr(result)
    assert value_reads(hf) == []
    reads(hf).clear()
    assert_same(result, call(df.hyper.to_hyperframe()).to_pandas())
    assert sorted(read for read in reads(hf) if read[1] == columns) == [
        (block, columns) for block in range(BLOCKS)
    ]
    assert len(value_reads(hf)) <= BLOCKS


@pytest.mark.parametrize(
    "call",
    [
        lambda d, other: d.voltage * d.current,
        lambda d, other: d.voltage - d.voltage.diff("sample_time"),
        lambda d, other: d.voltage - other.voltage,
        lambda d, other: d.voltage - other.voltage.sel(sample_time=0),
        lambda d, other: d.assign(v=other.voltage)["v"],
        lambda d, other: ph.concat([d, other]),
        lambda d, other: d.relabel(cycle=lambda cycle: 11 - cycle),
        lambda d, other: d.set_axes("cycle", "rate", "temp"),
        lambda d, other: d.dedupe("last"),
    ],
)
def test_a_selection_reaches_every_store(df, hf, call):
    other, memory = fake_store(df, block_rows=50), df.hyper.to_hyperframe()
    result = call(hf, other).sel(temp=25, rate="2C", cycle=3)
    assert_same(result, call(memory, memory).sel(temp=25, rate="2C", cycle=3).to_pandas())
    assert len({block for block, _ in value_reads(hf)}) <= 1
    assert len({block for block, _ in value_reads(other)}) <= 1
    assert result.explain().blocks_read <= 2


def test_a_selection_on_a_new_axis_skips_whole_stores(df, hf):
    other = fake_store(df, block_rows=50)
    assert_same(ph.concat({"A": hf, "B": other}, axis="cell").sel(cell="B"), df)
    assert reads(hf) == []


def test_a_dtype_that_depends_on_the_data_is_found_when_asked_for(df, hf):
    result = (hf.where(hf.n > 0).n + 1).fillna(0)
    repr(result)
    assert reads(hf) == []
    assert result.dtypes["n"] == np.float64
    assert_same(result.sel(cycle=[2]), (df.n.astype(float) + 1).hyper.sel(cycle=[2]))


@pytest.mark.parametrize("block_rows", [50, 37])
@pytest.mark.parametrize("holes", [False, True])
def test_two_stores_stream_within_the_memory_limit(df, hf, block_rows, holes):
    other = df.iloc[np.arange(len(df)) % 7 > 0] if holes else df
    result = hf - fake_store(other * 2, block_rows)
    with ph.options(memory_limit=df.memory_usage().sum() // 3):
        blocks = [part().to_pandas() for part in result._source.scan(EVERYTHING).parts]
        with pytest.raises(ph.TooLargeError):
            result.to_pandas()
    assert_same(pd.concat(blocks), df - other * 2)


def test_stores_in_different_orders_are_held_whole_or_refused(df, hf):
    other = fake_store(df.reorder_levels([3, 2, 1, 0]), block_rows=50)
    assert_same(hf - other, df - df)
    with ph.options(memory_limit=20_000), pytest.raises(ph.TooLargeError, match="together"):
        (hf - other)._source.scan(EVERYTHING)


def test_operands_stay_in_step_when_one_walks_repeated_keys(df):
    data = pd.concat([df, df * 2]).sample(frac=1, random_state=0)
    hf = fake_store(data, block_rows=50)
    expected = data.voltage - data.voltage.hyper.shift("sample_time").to_numpy()
    assert_same(hf.voltage - hf.voltage.shift("sample_time"), expected)


def test_parts_can_be_pickled(df, hf):
    other = fake_store(df.iloc[5:], block_rows=37)
    for result in [
        np.log(hf.voltage).where(hf.n > 3, hf.current).clip(0, 2).isna(),
        hf.assign(k=df.n.groupby("temp").max(), one=1) - other,
        ph.concat({1: hf, 2: other.astype("float32")}, axis="k").sort(),
        hf.relabel(cycle=lambda cycle: -cycle).set_axes("cycle", "n").dropna(),
        hf.unstack("sample_time").stack(),
    ]:
        part = result._source.scan(EVERYTHING).parts[0]
        assert_same(pickle.loads(pickle.dumps(part))().to_pandas(), part().to_pandas())


def test_a_long_run_of_operators_needs_no_deep_stack(df, hf):
    total = hf.voltage.sel(temp=5, rate="1C", cycle=1)
    for _ in range(1500):
        total = total + 1
    assert_same(total, df.voltage.loc[5, "1C", 1] + 1500, rtol=1e-12)


def test_stores_that_are_partitioned_differently(df, tmp_path):
    """Their blocks come in another order than their rows."""
    other = df.iloc[3:] * 2
    df.hyper.to_parquet(tmp_path / "a", partition_by=["rate"], block_rows=200)
    other.hyper.to_parquet(tmp_path / "b", partition_by=["cycle"], block_rows=200)
    left, right = ph.open(tmp_path / "a"), ph.open(tmp_path / "b")
    both = ph.concat([df, other])
    (left - right).to_parquet(tmp_path / "difference")
    assert_same(ph.open(tmp_path / "difference"), df - other)
    assert_same(left.assign(m=right.n), df.assign(m=other.n))
    assert_same(ph.concat([left, right]), both)
    assert_same(ph.concat([left, right]).cumsum("sample_time"), both.hyper.cumsum("sample_time"))


def test_a_process_pool_gives_the_same(df, tmp_path):
    df.hyper.to_parquet(tmp_path / "a", block_rows=500)
    stored_rows = ph.open(tmp_path / "a")

    def call(d):
        centred = (d - d.mean("sample_time")).where(d.n > 3)
        return ph.concat({1: centred - d.sel(temp=[5]), 2: d}, axis="k").unstack("rate").to_pandas()

    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as pool, ph.options(executor=pool):
        result = call(stored_rows)
    assert_same(result, call(df.hyper.to_hyperframe()), rtol=1e-9)


@pytest.mark.parametrize("limit", [None, 100_000])
@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1)])
def test_a_store_beside_a_frame_as_large_is_cut_only_to_fit(df, hf, limit, rows):
    with ph.options(memory_limit=limit):
        parts = (hf + df.iloc[rows])._source.scan(EVERYTHING).parts
    assert (len(parts) == 1) == (limit is None)
    assert_same(pd.concat([part().to_pandas() for part in parts]), df + df)
