"""Matching the keys of one frame against those of another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pd_hyper import threads
from pd_hyper.model import rows as row_sets
from pd_hyper.model.filters import Points
from pd_hyper.model.keys import Axes, Keys
from pd_hyper.model.labels import are_views, places_in, plain_numbers, recode
from pd_hyper.model.level import CodedLevel, Level
from pd_hyper.model.rows import Array, Ints
from pd_hyper.model.scale import is_text

# A table with a slot for every possible key beats hashing while it is this many times the rows.
_SPARSEST_TABLE, _SMALL_TABLE = 8, 1 << 14


class Found(NamedTuple):
    """The matching row, or -1, for each run ``offsets[i]:offsets[i + 1]``, or else for each row."""

    rows: Ints
    offsets: Ints | None

    def for_each_row(self) -> Ints:
        rows = self.rows.astype(np.intp, copy=False)
        return rows if self.offsets is None else rows.repeat(np.diff(self.offsets))


def lookup(keys: Keys, axes: Axes, table: Keys, table_axes: Axes) -> Ints:
    """For each row of ``keys``, the row of ``table`` that has its key on ``axes``, or -1.

    The table's keys are unique. The missing label matches itself.
    """
    return lookup_runs(keys, axes, table, table_axes).for_each_row()


def lookup_runs(keys: Keys, axes: Axes, table: Keys, table_axes: Axes) -> Found:
    """``lookup``, once for each run of equal keys where those are long."""
    offsets = keys.nodes(axes) if keys.has_long_runs(axes) else None
    levels = [keys.levels[axis] for axis in axes]
    if offsets is None:
        return Found(_rows_of(levels, len(keys), table, table_axes), None)
    runs = [CodedLevel(level.labels, level.codes_at(offsets[:-1])) for level in levels]
    return Found(_rows_of(runs, len(offsets) - 1, table, table_axes), offsets)


def lookup_labels(labels: pd.Index, table: Keys, axis: int) -> Ints:
    """The row of ``table``, or -1, for each of ``labels`` and last for the missing label."""
    return _rows_of([_every_label(labels)], len(labels) + 1, table, (axis,))


def _every_label(labels: pd.Index) -> Level:
    codes = np.arange(len(labels) + 1)
    codes[-1] = -1
    return CodedLevel(labels, codes)


def _rows_of(mine: Sequence[Level], count: int, table: Keys, table_axes: Axes) -> Ints:
    theirs = [table.levels[axis] for axis in table_axes]
    # On its own labels a table has one directory, which serves every part of a store.
    scales = [
        other.labels if _goes_both_ways(level.labels, other.labels, len(table)) else level.labels
        for level, other in zip(mine, theirs, strict=True)
    ]
    is_own = all(scale is other.labels for scale, other in zip(scales, theirs, strict=True))
    if is_own and len(mine) == 1 and theirs[0].is_labels:
        # A label's code is its row, as after a reduction.
        rows = translate(mine[0].labels, scales[0])
        return mine[0].codes if rows is None else recode(mine[0].codes, rows)

    def build() -> _Directory:
        return _Directory(list(map(_codes_on, scales, theirs)), scales, len(table))

    directory = table.remembered(("directory", table_axes), build) if is_own else build()
    if len(mine) == 1 and len(mine[0].labels) + 1 < count:
        every = _codes_on(scales[0], _every_label(mine[0].labels))
        return row_sets.take(directory.find([every], len(every)), mine[0].codes)  # type: ignore[no-any-return]
    return directory.find(list(map(_codes_on, scales, mine)), count)


def _goes_both_ways(labels: pd.Index, into: pd.Index, table_rows: int) -> bool:
    """Whether finding ``labels`` in a table's gives what the reverse would, and is no slower."""
    return labels is into or (len(labels) <= table_rows and _alike(labels, into) is not None)


def _codes_on(labels: pd.Index, level: Level) -> Ints:
    """A level's codes among other ``labels``, with ``len(labels)`` for one that they lack."""
    codes: Ints = level.codes
    found = None if labels is level.labels else translate(level.labels, labels)
    return codes if found is None else recode(codes, np.where(found < 0, len(labels), found))


class _Directory:
    """The first row that has each key. Distinct keys can meet, as doubles do on a float32 axis."""

    def __init__(self, codes: Sequence[Ints], labels: Sequence[pd.Index], rows: int) -> None:
        self._widths = [len(each) + 2 for each in labels]
        # The ids that occur, at each axis before which they would otherwise overflow.
        self._squeezed: dict[int, pd.Index] = {}
        ids, size = self._ids(codes, rows)
        self._known: pd.Index | None = None
        if size <= _SPARSEST_TABLE * rows + _SMALL_TABLE:
            self._rows = np.full(size, -1)
            self._rows[ids[::-1]] = np.arange(rows - 1, -1, -1)
        else:
            distinct, firsts = np.unique(ids, return_index=True)
            self._known, self._rows = pd.Index(distinct), np.append(firsts, -1)

    def _ids(self, codes: Sequence[Ints], rows: int) -> tuple[Ints, int]:
        """Distinct ids in a range of ``size``. The few below zero count from a table's end."""
        if not codes:
            return np.zeros(rows, np.int64), 1
        ids, size = codes[0].astype(np.int64), self._widths[0]
        for axis, width in enumerate(self._widths[1:], 1):
            if size * width >= 2**62:
                if axis not in self._squeezed:
                    self._squeezed[axis] = pd.Index(pd.unique(ids))
                ids, size = places_in(self._squeezed[axis], ids), len(self._squeezed[axis]) + 1
            ids *= width
            ids += codes[axis]
            size *= width
        return ids, size

    def find(self, codes: Sequence[Ints], rows: int) -> Ints:
        ids = self._ids(codes, rows)[0]
        if self._known is None:
            places = ids
        elif (ids[1:] >= ids[:-1]).all():
            places = _sorted_places(ids, self._known.to_numpy())
        else:
            places = places_in(self._known, ids)
        return row_sets.take(self._rows, places)  # type: ignore[no-any-return]


def _sorted_places(wanted: Array, among: Array) -> Ints:
    """Where each number is among the others, or -1. Both are sorted, so need no hash table."""
    places, among = np.full(len(wanted), -1), np.ascontiguousarray(among, wanted.dtype)

    def search(rows: slice) -> None:
        some = wanted[rows]
        first, last = among.searchsorted(some[[0, -1]])
        if np.array_equal(among[first : last + 1], some):
            places[rows] = np.arange(first, last + 1)
        else:
            found = among[first:last].searchsorted(some) + first
            places[rows] = np.where(among.take(found, mode="clip") == some, found, -1)

    if len(among):
        # Short stretches search short ranges.
        threads.in_stretches(search, len(wanted), width=32, weight=1 / 8)
    return places


def translate(labels: pd.Index, into: pd.Index) -> Ints | None:
    """The code in ``into`` of each of ``labels``, or -1. ``None`` if the two are equal."""
    if are_views(labels, into):
        return None
    alike = _alike(labels, into)
    if alike is None:
        match = Points(labels).match(into)
        starts = np.asarray(match.starts, np.intp)
        return np.where(starts < np.asarray(match.stops, np.intp), starts, -1)
    mine, theirs = alike
    if mine.equals(theirs):
        return None
    # Categories are in an order of their own.
    is_sorted = not any(isinstance(each.dtype, pd.CategoricalDtype) for each in (labels, into))
    numbers = [plain_numbers(each) for each in alike if is_sorted]
    if not numbers or numbers[0] is None or numbers[1] is None:
        return places_in(theirs, mine)
    return _sorted_places(*numbers)


def _alike(one: pd.Index, other: pd.Index) -> tuple[pd.Index, pd.Index] | None:
    """Both as plain values of one dtype, if pandas compares those exactly."""
    one, other = (
        each.categories.take(each.codes) if isinstance(each.dtype, pd.CategoricalDtype) else each
        for each in (one, other)
    )
    if all(isinstance(each.dtype, np.dtype) and each.dtype.kind == "i" for each in (one, other)):
        return one if one.dtype == other.dtype else one.astype("i8"), other
    if one.dtype != other.dtype or isinstance(one.dtype, pd.IntervalDtype):
        return None
    return (one, other) if one.dtype != object or (is_text(one) and is_text(other)) else None


def same_keys(left: Keys, right: Keys) -> bool:
    """Whether both have the same keys, row for row."""
    if len(left) != len(right) or len(left.levels) != len(right.levels):
        return False
    if left.shares_rows_with(right):
        return True
    for mine, theirs in zip(left.levels, right.levels, strict=True):
        translated = None if mine is theirs else translate(theirs.labels, mine.labels)
        if translated is None:
            equal = mine is theirs or np.array_equal(mine.codes, theirs.codes)
        else:
            translated[translated < 0] = -2
            equal = np.array_equal(mine.codes, recode(theirs.codes, translated))
        if not equal:
            return False
    return True
