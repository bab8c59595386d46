"""The shortcuts for many rows give what the general ways, and pandas, give."""

import numpy as np
import pandas as pd
import pytest

from pd_hyper.model.keys import Keys
from pd_hyper.model.labels import are_labels, factorize
from pd_hyper.model.level import CodedLevel
from pd_hyper.model.lookup import lookup
from pd_hyper.model.rows import stable_order

RANDOM = np.random.default_rng(0)
TICKS = RANDOM.integers(-(10**9), 10**9, 6000)
TICKS[::700] = TICKS[1]
MOSTLY_DISTINCT = {
    "integers": pd.Index(TICKS),
    "extreme integers": pd.Index(np.append(TICKS, [-(2**63), 2**63 - 1])),
    "unsigned": pd.Index(TICKS.view("u8")),
    "floats": pd.Index(np.append(TICKS / 7, [np.inf, -np.inf, 0.0, -0.0])),
    "floats with NaN": pd.Index(np.append(TICKS / 7, np.nan)),
    "times": pd.to_datetime(TICKS, unit="s", utc=True).tz_convert("Asia/Tokyo"),
    "times with NaT": pd.to_datetime(TICKS, unit="ms").insert(5, pd.NaT),
    "durations": pd.to_timedelta(TICKS),
}


@pytest.mark.parametrize("values", MOSTLY_DISTINCT.values(), ids=MOSTLY_DISTINCT)
def test_labels_that_mostly_differ(values):
    labels, codes = factorize(values)
    expected_codes, expected_labels = pd.factorize(values, sort=True)
    pd.testing.assert_index_equal(labels, expected_labels)
    assert codes.tolist() == expected_codes.tolist()
    assert are_labels(labels)
    assert not are_labels(labels.append(labels[-1:]))

    keys = Keys.of(values)
    assert not keys.is_sorted()
    assert Keys.of(values.sort_values()).is_sorted()
    assert len(keys.repeated_rows()) == (values.value_counts() > 1).sum()
    assert keys.levels[0].has_missing == values.hasnans


@pytest.mark.parametrize("size", [50, 100, 150, 10**6, 2**62])
@pytest.mark.parametrize("repeats", [False, True])
def test_stable_order(size, repeats):
    ids = np.random.default_rng(1).choice(min(size, 10**6), 100, repeats or size < 100)
    assert stable_order(ids, size).tolist() == ids.argsort(kind="stable").tolist()


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ("int64", "int64"),
        ("int32", "int64"),
        ("int64", "float64"),
        ("Int64", "Int64"),
        ("category", "int64"),
        ("int64", "category"),
        ("category", "category"),
        ("object", "object"),
        ("M8[s]", "M8[ns]"),
        ("M8[s]", "M8[s]"),
        ("str", "str"),
    ],
)
@pytest.mark.parametrize("axes", [1, 2, 14])
@pytest.mark.parametrize("table_rows", [3, 300])
def test_lookup_equals_a_dictionary(mine, theirs, axes, table_rows):
    random = np.random.default_rng(2)
    table = np.unique(random.integers(-1, 40, (table_rows, axes)), axis=0)
    rows = np.concatenate([random.integers(-1, 45, (50, axes)), table[::2], table[:1].repeat(9, 0)])
    random.shuffle(table)

    def keys(codes, dtype):
        labels = pd.Index(np.arange(45).astype("M8[s]") if "M8" in dtype else np.arange(45))
        index = pd.MultiIndex([labels.astype(dtype)] * axes, list(codes.T))
        return Keys.of(index.remove_unused_levels())

    places = {tuple(key): row for row, key in enumerate(table.tolist())}
    every, table_keys = tuple(range(axes)), keys(table, theirs)
    for part in (rows, rows[::-1][:20]):  # the second meets the directory that the first left
        found = lookup(keys(part, mine), every, table_keys, every)
        assert found.tolist() == [places.get(tuple(key), -1) for key in part.tolist()]


@pytest.mark.parametrize("is_sorted", [True, False])
@pytest.mark.parametrize("axes", [["time"], ["sensor", "time"]])
@pytest.mark.parametrize("kept", [slice(None), slice(500, 9000), slice(0, None, 3)])
@pytest.mark.parametrize("asked", [slice(None), slice(400, 700), slice(600, 20_000, 2)])
def test_lookup_among_labels_that_all_differ(is_sorted, axes, kept, asked):
    times = np.arange(20_000) * 3
    rows = pd.DataFrame({"sensor": times // 300, "time": times}).set_index(axes).index
    table, mine = rows[kept], rows[asked][:: 1 if is_sorted else -1]
    every = tuple(range(len(axes)))
    found = lookup(Keys.of(mine), every, Keys.of(table), every)
    np.testing.assert_array_equal(found, table.get_indexer(mine))


@pytest.mark.parametrize("codes", [[5, 19_000, 5], [-1, 7], [-1], []])
def test_a_few_rows_lose_the_labels_of_many(codes):
    level = CodedLevel(pd.Index(np.arange(20_000) * 2), np.array(codes, np.int16))
    trimmed = level.trimmed()
    assert trimmed.labels.tolist() == sorted({2 * code for code in codes if code >= 0})
    pd.testing.assert_index_equal(trimmed.values(), level.values())
