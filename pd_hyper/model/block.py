"""A run of rows that is read and processed as one."""

from collections.abc import Hashable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pd_hyper import threads
from pd_hyper.errors import DuplicateKeyError
from pd_hyper.model import internals
from pd_hyper.model import rows as row_sets
from pd_hyper.model.internals import Pandas, Stack
from pd_hyper.model.keys import Axes, Keys
from pd_hyper.model.labels import index_of, object_index
from pd_hyper.model.layout import Layout
from pd_hyper.model.lazy import lazy
from pd_hyper.model.level import ValueLevel
from pd_hyper.model.names import Names, listing, public_names
from pd_hyper.model.rows import Array, Ints, Rows, stable_order

# What to sort rows by to put them in the frame's order: positions, or keys.
Rank: TypeAlias = Ints | Keys | None


class Block:
    """Keys and values. Nothing in a block is ever changed.

    ``values`` is a DataFrame or a Series whose own index and attrs mean nothing. ``rank`` is set
    where a source yields its rows in another order than the frame has.
    """

    def __init__(
        self,
        keys: Keys,
        names: Names,
        values: Pandas,
        attrs: dict[Hashable, Any],
        rank: Rank = None,
    ) -> None:
        self.keys, self.names, self.values, self.attrs, self.rank = keys, names, values, attrs, rank

    @staticmethod
    def of(data: Pandas) -> "Block":
        """A block on ``data`` itself, for use before anyone can write to that."""
        index = data.index
        return Block(Keys.of(index), internals.names_of(index), data, data.attrs)

    @staticmethod
    def snapshot(data: Pandas) -> "Block":
        """A block that later writes to ``data`` do not reach."""
        return Block.of(Block.of(data).to_pandas())

    @staticmethod
    def from_arrays(
        layout: Layout, keys: Keys, arrays: Sequence[Array], rank: Rank = None
    ) -> "Block":
        """A block that takes over ``arrays``, one for each of the layout's columns."""
        if layout.is_series:
            values = internals.series_of(arrays[0], layout.columns[0])
        else:
            values = internals.frame_of(arrays, layout.columns, len(keys))
        return Block(keys, layout.names, values, layout.attrs, rank)

    @staticmethod
    def from_stacks(
        layout: Layout, keys: Keys, stacks: Sequence[Stack], rank: Rank = None
    ) -> "Block":
        """A block that takes over ``stacks``, which together have each of the layout's columns."""
        if layout.is_series:
            array = stacks[0][1]
            return Block.from_arrays(layout, keys, [array if array.ndim == 1 else array[0]], rank)
        values = internals.frame_of_stacks(stacks, layout.columns, len(keys))
        return Block(keys, layout.names, values, layout.attrs, rank)

    @staticmethod
    def empty(layout: Layout) -> "Block":
        levels = [ValueLevel(index_of(empty_array(dtype))) for dtype in layout.axis_dtypes]
        stacks = [(at, np.empty((len(at), 0), layout.dtypes[at[0]])) for at in layout.stacks()]
        others = [([at], empty_array(layout.dtypes[at])) for at in layout.unstacked()]
        return Block.from_stacks(layout, Keys(levels, nested=layout.nested), [*stacks, *others])

    def to_pandas(self) -> Pandas:
        """Plain pandas, which the caller may write to."""
        data = internals.rebuilt(self.values, self.keys.to_index(self.names))
        if not internals.copy_on_write():
            data = data.copy()
        if self.attrs:
            data.attrs = deepcopy(self.attrs)
        return data

    def __len__(self) -> int:
        return len(self.keys)

    def __reduce__(self) -> tuple[Any, ...]:
        bare = internals.rebuilt(self.values, pd.RangeIndex(len(self)))
        return Block, (self.keys, self.names, bare, self.attrs, self.rank)

    @property
    def is_series(self) -> bool:
        return bool(self.values.ndim == 1)

    @lazy
    def columns(self) -> pd.Index:
        return object_index([self.values.name]) if self.is_series else self.values.columns

    @lazy
    def arrays(self) -> list[Array]:
        """The array behind each column. Never write to one."""
        return internals.column_arrays(self.values)

    @lazy
    def layout(self) -> Layout:
        axis_dtypes = tuple([level.dtype for level in self.keys.levels])
        dtypes = internals.column_dtypes(self.values)
        return Layout(
            self.names,
            axis_dtypes,
            self.columns,
            dtypes,
            self.is_series,
            self.keys.nested,
            self.attrs,
        )

    def column(self, position: int) -> pd.Series:
        """One column, shared under Copy-on-Write. Its index means nothing."""
        if self.is_series:
            return self.values
        return internals.column_of(self.values, position, self.columns[position])

    def with_keys(self, keys: Keys, names: Names | None = None) -> "Block":
        """The same rows under other keys."""
        return Block(
            keys, self.names if names is None else names, self.values, self.attrs, self.rank
        )

    def with_values(self, values: Pandas) -> "Block":
        """The same rows with other values."""
        return Block(self.keys, self.names, values, self.attrs, self.rank)

    def with_arrays(self, arrays: Sequence[Array], columns: pd.Index | None = None) -> "Block":
        """The same rows with other values, under the same column labels unless some are given.

        Each array is new, or one of ``self.arrays``, or a Series; never a view of someone's data.
        """
        own = {id(array): i for i, array in enumerate(self.__dict__.get("arrays", ()))}
        arrays = [self.column(own[id(each)]) if id(each) in own else each for each in arrays]
        if columns is None and self.is_series:
            return self.with_values(internals.series_of(arrays[0], self.values.name))
        labels = self.values.columns if columns is None else columns
        return self.with_values(internals.frame_of(arrays, labels, len(self)))

    def narrowed(self, columns: Sequence[int] | None) -> "Block":
        """With only the columns at these positions. A Series without its column is a frame."""
        if columns is None or list(columns) == list(range(len(self.columns))):
            return self
        if self.is_series:
            return self.with_arrays([], self.columns[:0])
        return self.with_values(internals.take_columns(self.values, columns))

    def take(self, rows: Rows, axes: Axes | None = None) -> "Block":
        """These rows, on all axes or only on ``axes``."""
        keys, names, rank = self.keys, self.names, self.rank
        if axes is not None:
            keys, names = keys.pick(axes), tuple([names[axis] for axis in axes])
        size = row_sets.count(rows)
        is_view = isinstance(rows, slice)
        if is_view and size == len(keys):
            return Block(keys, names, self.values, self.attrs, rank)
        if rank is not None:
            rank = rank.take(rows) if isinstance(rank, Keys) else row_sets.take(rank, rows)
        index = internals.range_index(size)
        if is_view or not row_sets.is_shared_by_array(size, len(self.columns), len(keys.levels)):
            change = partial(row_sets.take, rows=rows)
            values = internals.rebuilt(self.values, index, change, is_view=is_view)
            return Block(keys.take(rows), names, values, self.attrs, rank)
        takes: list[Any] = [partial(row_sets.take, it) for it in internals.held_arrays(self.values)]
        takes += [level.take for level in keys.levels]
        taken = iter(threads.map_threads(lambda take: take(rows), takes))
        values = internals.rebuilt(self.values, index, lambda _: next(taken), is_view=False)
        return Block(Keys(list(taken), nested=keys.nested), names, values, self.attrs, rank)

    def lightened(self) -> "Block":
        """For one of many parts, each of which would otherwise carry the labels of all."""
        if not self.keys.nested:
            return self
        levels = [level.trimmed() if level.is_sparse else level for level in self.keys.levels]
        return self.with_keys(Keys(levels, nested=True))

    def ranked(self, rank: Rank) -> "Block":
        return Block(self.keys, self.names, self.values, self.attrs, rank)

    def in_order(self) -> "Block":
        """The rows in the frame's order. They keep their rank."""
        order = rank_order(self.rank)
        return self if order is None else self.take(order)

    def sorted(self, axes: Axes | None = None) -> "Block":
        """The rows sorted by ``axes``; by default, in axis order."""
        order = self.keys.order(axes)
        return self if order is None else self.take(order)

    def require_unique(self, verb: str, axes: Axes | None = None) -> None:
        """Raise ``DuplicateKeyError`` if a key on ``axes`` occurs in several rows."""
        axes = self.keys.axes if axes is None else axes
        repeated = self.keys.repeated_rows(axes)
        if len(repeated):
            names = public_names(self.names)
            keys = self.keys.pick(axes)
            shown = [keys.key(row) if len(axes) > 1 else keys.key(row)[0] for row in repeated[:3]]
            raise DuplicateKeyError(
                f"{verb} needs one row for each key on {listing([names[axis] for axis in axes])}, "
                f"but keys repeat, such as {listing(shown)}. Resolve them with "
                'dedupe("first"), dedupe("last") or dedupe("mean").'
            )


def rank_order(rank: Rank) -> Ints | None:
    """The permutation that puts rows in the frame's order, or ``None`` if they are in it."""
    if rank is None or isinstance(rank, Keys):
        return None if rank is None else rank.order()
    if (rank[1:] >= rank[:-1]).all():
        return None
    return stable_order(rank.astype(np.int64, copy=False), int(rank.max()) + 1)


def empty_array(dtype: Any) -> Array:
    return np.empty(0, dtype) if _is_plain(dtype) else pd.array([], dtype=dtype)


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind not in "mM"
