"""What a reduction of a store reads, and what it holds."""

import tracemalloc

import pytest

import pd_hyper as ph
from pd_hyper.compute.reduce import lazy
from pd_hyper.compute.reduce.plan import Reduction
from pd_hyper.engine import stored
from tests.compute.reduce.oracle import grid, grouped
from tests.fake_store import fake_store
from tests.receivers import assert_same, verbs

FRAME = grid(4, 5, 6)


@pytest.fixture
def store(monkeypatch):
    monkeypatch.setattr(stored, "PART_BYTES", 20)
    return fake_store(FRAME, 6)


@pytest.mark.parametrize("over", ["a", "b", "c"])
def test_nothing_is_read_until_asked_and_then_each_block_once(store, over):
    result = store.agg(["mean", "std", "first"], over)
    repr(result), result.explain(), result.dtypes, result.sizes
    assert all(columns == () for _, columns in store._source.reads)
    store._source.reads.clear()
    result.to_pandas()
    assert sorted(number for number, _ in store._source.reads) == list(range(20))


@pytest.mark.parametrize("name", ["mean", "median"])
def test_selections_and_columns_reach_the_store(store, name):
    result = getattr(store, name)("a").sel(b=[2])["n"]
    plan = result.explain()
    assert (plan.blocks_read, plan.columns) == (4, ["n"])
    assert_same(result, getattr(grouped(FRAME.n, ["b", "c"]), name)().loc[[2]])
    assert sorted(read for read in store._source.reads if read[1]) == [
        (number, (1,)) for number in (2, 7, 12, 17)
    ]


def test_a_condition_on_results_is_not_put_on_the_input(on):
    sums = grouped(FRAME, ["a", "b"]).sum()
    assert_same(verbs(on(FRAME, 6).sum("c")).query("n > 12"), sums.query("n > 12"), rtol=1e-9)


def test_verbs_follow_each_other(on):
    means = grouped(FRAME, ["b", "a"]).mean()
    result = verbs(on(FRAME, 6).mean(by=["b", "a"]))
    assert_same(result.median("a"), grouped(means, ["b"]).median(), rtol=1e-9)
    assert_same(result.last("b"), grouped(means, ["a"]).last(), rtol=1e-9)
    assert_same(result.cumsum("a"), means.groupby(level="b").cumsum(), rtol=1e-9)


def test_size_reads_no_values(store):
    assert_same(store.size(by="b"), grouped(FRAME, ["b"]).size())
    assert {columns for _, columns in store._source.reads} == {()}


def test_medians_stream_where_groups_lie_together_and_otherwise_check_their_size(store):
    with ph.options(memory_limit=1000):
        assert_same(store.median("c"), grouped(FRAME, ["a", "b"]).median())
        assert_same(store.sum(by="c"), grouped(FRAME, ["c"]).sum(), rtol=1e-9)
        store._source.reads.clear()
        with pytest.raises(ph.TooLargeError, match="2,640 bytes"):
            store.median(by="c").to_pandas()
        assert not store._source.reads


def test_too_many_groups_are_refused_early(store):
    with ph.options(memory_limit=300, threads=1), pytest.raises(ph.TooLargeError, match="so far"):
        store.sum(by=["b", "c"]).to_pandas()
    assert len(store._source.reads) < 20


def test_many_quantiles_check_their_size():
    with ph.options(memory_limit=10_000), pytest.raises(ph.TooLargeError, match="16,160 bytes"):
        FRAME.x.hyper.quantile([q / 100 for q in range(101)], "c")


def test_merging_is_linear(monkeypatch):
    merged, merge = [], Reduction.merge
    monkeypatch.setattr(stored, "PART_BYTES", 20)
    monkeypatch.setattr(lazy, "_FEWEST_TO_MERGE", 0)
    monkeypatch.setattr(
        Reduction, "merge", lambda it, parts: merged.extend(parts) or merge(it, parts)
    )
    frame = grid(2, 100, 2)
    names = ["sum", "var", "first"]
    assert_same(
        fake_store(frame, 2).agg(names, "a"), grouped(frame, ["b", "c"]).agg(names), rtol=1e-9
    )
    assert sum(part.size for part in merged) < 3 * len(frame)


@pytest.mark.parametrize("by", [["a", "b"], "a", "c", []])
def test_a_store_is_reduced_in_little_memory(on, monkeypatch, by):
    if not on.is_stored:
        pytest.skip("the rows are in memory")
    monkeypatch.setattr(stored, "PART_BYTES", (1 << 18) // stored.LARGE_PARTS)
    # tracemalloc does not see Arrow's pool.
    monkeypatch.setattr("pd_hyper.model.buffers._LARGE_BYTES", 1 << 62)
    frame = grid(2, 500, 1000)[["x"]]
    receiver = on(frame, 10_000)

    def reduce():
        return verbs(receiver.agg(["mean", "std"], by=by)).max()

    with ph.options(threads=2):
        reduce()  # compiling takes memory too
        tracemalloc.start()
        reduce()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < frame.x.nbytes / 2
