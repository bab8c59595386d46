"""Ctrl-C arrives while the tenth of 200 blocks is being read."""

import os
import signal

import numpy as np
import pandas as pd
import pytest

import pd_hyper as ph
from pd_hyper.engine import stored
from tests.fake_store import FakeStore
from tests.receivers import assert_same

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends itself a signal")

INDEX = pd.MultiIndex.from_product([range(200), range(5)], names=["cycle", "time"])
DATA = pd.DataFrame({"voltage": np.arange(1000.0)}, INDEX)
EARLIER = DATA.rename(lambda cycle: cycle - 1000, level="cycle").head(10)


class Interrupted(FakeStore):
    def read(self, blocks, request):
        if 10 in blocks and request.columns != ():
            os.kill(os.getpid(), signal.SIGINT)
        return super().read(blocks, request)


@pytest.fixture(params=[1, 2], ids=["one thread", "two threads"])
def interrupt(request, monkeypatch):
    monkeypatch.setattr(stored, "PART_BYTES", 20)
    # A shell starts background jobs with this signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)

    def during(job):
        source = Interrupted(DATA, 5)
        with ph.options(threads=request.param), pytest.raises(KeyboardInterrupt):
            job(ph.HyperFrame(source))
        assert sum(columns != () for _, columns in source.reads) < 20

    yield during
    signal.signal(signal.SIGINT, previous)


def contents(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.stat().st_size
    }


@pytest.mark.parametrize(
    "job",
    [
        lambda hf: hf.to_pandas(),
        lambda hf: hf.mean(),
        lambda hf: hf.median("time").to_pandas(),
        lambda hf: hf.cumsum("time").to_pandas(),
        lambda hf: hf.plot(),
    ],
    ids=["read", "mean", "median", "cumsum", "plot"],
)
def test_work_stops_within_a_few_blocks(interrupt, job):
    interrupt(job)


WRITES = {
    "folder": lambda data, path, mode: data.to_parquet(path, mode=mode),
    "partitions": lambda data, path, mode: data.to_parquet(path, mode=mode, partition_by="time"),
    "file.parquet": lambda data, path, mode: data.to_parquet(path, mode=mode),
    "file.h5": lambda data, path, mode: data.to_hdf(path, "data", mode=mode),
}


@pytest.mark.parametrize("mode", ["create", "overwrite", "append"])
@pytest.mark.parametrize("name", WRITES)
def test_a_write_leaves_the_store_as_it_was(interrupt, tmp_path, name, mode):
    write, path = WRITES[name], tmp_path / name
    if mode != "create":
        write(EARLIER.hyper, path, "create")
    before = contents(tmp_path)
    interrupt(lambda hf: write(hf, path, mode))
    assert contents(tmp_path) == before
    write(DATA.hyper, path, mode)
    assert_same(ph.open(path), pd.concat([EARLIER, DATA]) if mode == "append" else DATA)
