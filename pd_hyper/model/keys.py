"""The keys of some rows, and the index tree over them.

The tree's nodes at some axes are the runs of rows that agree on those axes. With them a
selection is a list of ranges, a curve is one range, and a reduction is a pass over ranges.
Each depth is built when first needed, and kept for as long as the pandas index lives.
"""

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from pd_hyper.model import internals
from pd_hyper.model.labels import unsigned
from pd_hyper.model.level import Level, PandasLevel, ValueLevel, concat_levels
from pd_hyper.model.rows import Ints, Ranges, Rows, stable_order

Axes: TypeAlias = tuple[int, ...]
Derived = TypeVar("Derived")


class Groups(NamedTuple):
    """Group ``i`` is the rows ``order[offsets[i]:offsets[i + 1]]``. Groups are in axis order.

    ``order`` is ``None`` where the rows already lie that way.
    """

    order: Ints | None
    offsets: Ints

    def first_rows(self) -> Ints:
        starts = self.offsets[:-1]
        return starts if self.order is None else self.order[starts]


class Keys:
    """One level for each axis. Axes are positions here: names can change in place."""

    def __init__(
        self, levels: Sequence[Level], *, nested: bool = False, memo: dict[Any, Any] | None = None
    ) -> None:
        self.levels = tuple(levels)
        # Whether the index is a MultiIndex. It matters only where there is one axis.
        self.nested = nested or len(self.levels) > 1
        self.axes: Axes = tuple(range(len(self.levels)))
        self._memo = {} if memo is None else memo
        self._index: pd.Index | None = None

    @staticmethod
    def of(index: pd.Index) -> "Keys":
        if isinstance(index, pd.MultiIndex):
            levels, codes = internals.levels_and_codes(index)
            memos = _memos_of(index, codes)
            keys = Keys(list(map(PandasLevel, levels, codes, memos)), nested=True, memo=memos[-1])
            keys._index = index
            return keys
        return Keys([ValueLevel(index)], memo=internals.view_cache(index))

    def to_index(self, names: Sequence[Hashable]) -> pd.Index:
        if not self.nested:
            index = self.levels[0].values().view()
            index.name = names[0]
            return index
        if self._index is not None:
            return internals.renamed_view(self._index, names)
        levels, codes = zip(*[level.for_pandas() for level in self.levels], strict=True)
        return internals.multi_index(levels, codes, names)

    def __len__(self) -> int:
        return len(self.levels[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.levels, self.nested)

    def shares_rows_with(self, other: "Keys") -> bool:
        """Whether both were made from one index, or from views of it."""
        return self._memo is other._memo

    def take(self, rows: Rows) -> "Keys":
        return Keys([level.take(rows) for level in self.levels], nested=self.nested)

    def pick(self, axes: Sequence[int]) -> "Keys":
        """The same rows on some of the axes, in that order."""
        return Keys([self.levels[axis] for axis in axes])

    def key(self, row: int) -> tuple[Any, ...]:
        """One row's labels, as plain values for a message."""
        one = slice(row, row + 1)
        return tuple(level.take(one).values().tolist()[0] for level in self.levels)

    @staticmethod
    def concat(parts: "Sequence[Keys]") -> "Keys":
        if len(parts) == 1:
            return parts[0]
        by_axis = zip(*[part.levels for part in parts], strict=True)
        return Keys([concat_levels(levels) for levels in by_axis], nested=parts[0].nested)

    def remembered(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """``compute()``, kept with the index tree. It must not hold on to the rows' codes."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]  # type: ignore[no-any-return]

    def nodes(self, axes: Axes) -> Ints:
        """Where each run of rows that agree on ``axes`` starts, and last the number of rows."""
        key = ("nodes", frozenset(axes))
        if key not in self._memo:
            self._memo[key] = _run_offsets([self.levels[axis] for axis in axes], len(self))
        return self._memo[key]  # type: ignore[no-any-return]

    def node_codes(self, axes: Axes, axis: int) -> Ints:
        """The code on ``axis``, one of ``axes``, of each of their nodes."""
        key = ("node codes", frozenset(axes), axis)
        if key not in self._memo:
            self._memo[key] = self.levels[axis].codes_at(self.nodes(axes)[:-1])
        return self._memo[key]  # type: ignore[no-any-return]

    def has_long_runs(self, axes: Axes) -> bool:
        return all(self.levels[axis].runs is not None for axis in axes)

    def rises(self, axis: int, within: Axes) -> bool:
        """Whether ``axis`` is sorted inside each run of rows that agree on ``within``."""
        key = ("rises", axis, within)
        if key not in self._memo:
            self._memo[key] = self._rises(self.levels[axis], within)
        return self._memo[key]  # type: ignore[no-any-return]

    def _rises(self, level: Level, within: Axes) -> bool:
        if level.is_labels:
            return True
        runs = level.runs
        ranks = level.ranks if runs is None else unsigned(runs.codes)
        falls = ranks[1:] < ranks[:-1]
        if not falls.any():
            return True
        nodes = self.nodes(within)
        if runs is None:
            falls[nodes[1:-1] - 1] = False
            return not falls.any()
        rows = runs.offsets[1:-1][falls]
        return bool((nodes[nodes.searchsorted(rows)] == rows).all())

    def is_sorted(self, axes: Axes | None = None) -> bool:
        """Whether the rows are in label order by ``axes``; by default, in axis order."""
        axes = self.axes if axes is None else axes
        key = ("sorted", axes)
        if key not in self._memo:
            self._memo[key] = all(self.rises(axis, axes[:at]) for at, axis in enumerate(axes))
        return self._memo[key]  # type: ignore[no-any-return]

    def order(self, axes: Axes | None = None) -> Ints | None:
        """The stable permutation that sorts the rows by ``axes``, or ``None`` if they are so."""
        axes = self.axes if axes is None else axes
        key = ("order", axes)
        if key not in self._memo:
            self._memo[key] = None if self.is_sorted(axes) else self._sort(axes)
        return self._memo[key]  # type: ignore[no-any-return]

    def _sort(self, axes: Axes) -> Ints:
        depth = next(
            (i for i, axis in enumerate(axes) if self.levels[axis].runs is None), len(axes)
        )
        outer = axes[:depth]
        if outer and all(self.rises(axes[i], axes[:i]) for i in range(depth, len(axes))):
            # Whole runs are out of place, as after a concat: sorting the runs is enough.
            nodes = self.nodes(outer)
            ids, size = self.ids(outer, nodes[:-1])
            order = stable_order(ids, size)
            if outer == axes or np.diff(ids[order]).all():
                return Ranges(nodes[order], nodes[order + 1]).positions
        return stable_order(*self.ids(axes))

    def ids(self, axes: Axes, rows: Rows | None = None) -> tuple[Ints, int]:
        """One int64 for each row that sorts as its key on ``axes`` does, and a bound on them."""
        ids: Any = None
        size = 1
        for axis in axes:
            level = self.levels[axis]
            codes = level.codes if rows is None else level.codes_at(rows)
            width = len(level.labels)
            if len(codes) and codes.min() < 0:
                codes, width = np.minimum(unsigned(codes), width).view(codes.dtype), width + 1
            if ids is None:
                ids = codes.astype(np.int64)
            else:
                if size * width >= 2**63:
                    distinct, ids = np.unique(ids, return_inverse=True)
                    size = len(distinct)
                ids *= width
                ids += codes
            size *= max(width, 1)
        return np.zeros(len(self), np.int64) if ids is None else ids, size

    def groups(self, by: Axes, along: Axes = ()) -> Groups:
        """The rows gathered by ``by``; within a group sorted by ``along``, then as they lie."""
        order = self.order(by + along)
        if order is None:
            return Groups(None, self.nodes(by))
        key = ("groups", by)
        if key not in self._memo:
            self._memo[key] = _run_offsets(
                [self.levels[axis].take(order) for axis in by], len(self)
            )
        return Groups(order, self._memo[key])

    def repeated_rows(self, axes: Axes | None = None) -> Ints:
        """The first row of each key on ``axes`` that occurs more than once."""
        axes = self.axes if axes is None else axes
        key = ("repeated", axes)
        if key not in self._memo:
            order = self.order(axes)
            repeats = np.zeros(len(self), bool)
            if axes and not any(self.levels[axis].is_labels for axis in axes):
                last = self.levels[axes[-1]]
                ranks = last.ranks if order is None else last.codes_at(order)
                np.equal(ranks[1:], ranks[:-1], out=repeats[1:])
                repeats[self.groups(axes[:-1], axes[-1:]).offsets[:-1]] = False
            firsts = (repeats[1:] > repeats[:-1]).nonzero()[0]
            self._memo[key] = firsts if order is None else order[firsts]
        return self._memo[key]  # type: ignore[no-any-return]


def _restore(levels: Sequence[Level], nested: bool) -> Keys:
    return Keys(levels, nested=nested)


def _run_offsets(levels: Sequence[Level], length: int) -> Ints:
    if not levels or not length:
        return np.array([0, length] if length else [0])
    runs = [level.runs for level in levels]
    long = [each.offsets for each in runs if each is not None]
    if len(long) == len(levels):
        offsets = max(long, key=len)
        for other in long:
            if other is not offsets and (offsets[offsets.searchsorted(other)] != other).any():
                offsets = np.union1d(offsets, other)
        return offsets
    starts = np.zeros(length + 1, bool)
    starts[0] = starts[-1] = True
    for level, level_runs in zip(levels, runs, strict=True):
        if level_runs is None:
            starts[1:-1] |= level.ranks[1:] != level.ranks[:-1]
        else:
            starts[level_runs.offsets] = True
    return starts.nonzero()[0]


# ``df.voltage.index`` is a new object each time, but it has the identity token of ``df.index``
# and shares its codes. So memos are filed under the token, and dropped when the codes are freed.
# Slices of a frame share its codes too, hence the bound on the number of entries.
_memos: dict[object, tuple[list[dict[Any, Any]], Any]] = {}
_MOST_MEMOS = 64


def _memos_of(index: pd.MultiIndex, codes: Sequence[Ints]) -> list[dict[Any, Any]]:
    """A memo for each level of ``index``, and last one for the whole."""
    token = internals.identity(index)
    entry = _memos.pop(token, None)
    if entry is None:
        owner = codes[0].base if isinstance(codes[0].base, np.ndarray) else codes[0]
        memos: list[dict[Any, Any]] = [{} for _ in range(len(codes) + 1)]
        entry = memos, weakref.ref(owner, lambda _, drop=_memos.pop: drop(token, None))  # type: ignore[misc]
        if len(_memos) >= _MOST_MEMOS:
            _memos.pop(next(iter(_memos.copy()), None), None)
    _memos[token] = entry
    return entry[0]
