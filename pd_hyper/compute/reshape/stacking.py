"""Levels of the columns become axes."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pd_hyper import settings
from pd_hyper.compute import holes
from pd_hyper.compute.reshape.naming import require_distinct
from pd_hyper.engine.deferred import Deferred
from pd_hyper.engine.memory import MemorySource
from pd_hyper.engine.step import Step, apply
from pd_hyper.errors import ArgumentError, DuplicateKeyError
from pd_hyper.model import internals
from pd_hyper.model.block import Block
from pd_hyper.model.buffers import new_array
from pd_hyper.model.keys import Axes, Keys
from pd_hyper.model.layout import value_bytes
from pd_hyper.model.level import CodedLevel, Level
from pd_hyper.model.names import Names, listing
from pd_hyper.model.rows import Array, Ints
from pd_hyper.model.source import Source


class Stacking(NamedTuple):
    # The keys that each row is repeated under, and the names of all the result's axes.
    heads: Keys
    names: Names
    # The labels of the columns that remain, or None for a Series.
    labels: pd.Index | None
    # For each of those, and each of the heads, the column of the input, or -1.
    origins: Ints
    dtypes: Sequence[Any]

    def apply(self, block: Block) -> Block:
        count, length = len(self.heads), len(block) * len(self.heads)
        row_bytes = 2 * len(self.names) + sum(map(value_bytes, self.dtypes))
        settings.check_fits(length * row_bytes, f"Stacking into {length:,} rows")
        arrays = list(map(partial(_interleaved, block), self.origins, self.dtypes))
        if self.labels is None:
            values = internals.series_of(arrays[0], None)
        else:
            values = internals.frame_of(arrays, self.labels, length)
        inner = [
            CodedLevel(each.labels, np.tile(each.codes, len(block))) for each in self.heads.levels
        ]
        keys, rank = Keys([*_repeated(block.keys, count), *inner]), block.rank
        if rank is not None:
            rank = Keys(_repeated(rank, count)) if isinstance(rank, Keys) else rank.repeat(count)
        return Block(keys, self.names, values, block.attrs, rank)


def _repeated(keys: Keys, count: int) -> list[Level]:
    return [CodedLevel(level.labels, level.codes.repeat(count)) for level in keys.levels]


def _interleaved(block: Block, origins: Ints, dtype: Any) -> Array:
    """The values of some columns row by row, with a missing value for a column of -1."""
    present = (origins >= 0).nonzero()[0]
    columns = block.narrowed(origins[present].tolist())
    if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        table = new_array((len(block), len(origins)), dtype)
        if len(present) < len(origins):
            table.fill(np.nan)
        table[:, slice(None) if len(present) == len(origins) else present] = (
            columns.values.to_numpy(dtype)
        )
        return table.ravel()
    joined = internals.concat_arrays(holes.with_dtypes(columns, [dtype] * len(present)).arrays)
    rows = np.full((len(block), len(origins)), -1)
    rows[:, present] = np.arange(len(joined)).reshape(len(present), len(block)).T
    return pd.api.extensions.take(joined, rows.ravel(), allow_fill=True)


def stack(source: Source, moved: Axes) -> Source:
    layout = source.layout
    if layout.is_series or not len(layout.columns):
        raise ArgumentError(
            "stack turns column labels into an axis, so it needs a frame's columns."
        )
    if not layout.columns.is_unique:
        repeated = layout.columns[layout.columns.duplicated()]
        raise DuplicateKeyError(
            f"stack needs distinct column labels, but these repeat: {listing(repeated, 3)}."
        )
    columns, level_names = Keys.of(layout.columns), layout.columns.names
    names = (*layout.names, *[level_names[level] for level in moved])
    require_distinct(
        [name for name in names if name in names[len(layout.names) :]], "axes", "stack"
    )
    kept = tuple([level for level in columns.axes if level not in moved])
    (head_of, firsts), (column_of, kept_firsts) = (
        _appearances(columns, each) for each in (moved, kept)
    )
    origins = np.full((len(kept_firsts), len(firsts)), -1)
    origins[column_of, head_of] = np.arange(len(columns))
    labels = None
    if kept:
        labels = columns.pick(kept).take(kept_firsts).to_index([level_names[at] for at in kept])
    dtypes = [holes.covering(_gathered(layout.dtypes, each)) for each in origins]
    heads = columns.pick(moved).take(firsts) if kept else columns.pick(moved)
    plan = Stacking(heads, names, labels, origins, dtypes)
    targets = [dtypes[at] for at in column_of.tolist()]
    if not any(holes.may_round(*each) for each in set(zip(layout.dtypes, targets, strict=True))):
        return _stacked(source, plan)
    build = partial(_without_rounding, source, plan, targets)
    if isinstance(source, MemorySource):
        return build()
    return Deferred(source, _stacked(source, plan).layout, build, settled=False)


def _appearances(keys: Keys, axes: Axes) -> tuple[Ints, Ints]:
    """Each row's key on ``axes``, numbered in order of appearance, and each key's first row.

    The keys on all axes are distinct.
    """
    if not axes:
        return np.zeros(len(keys), np.intp), np.zeros(1, np.intp)
    if len(axes) == len(keys.axes):
        return np.arange(len(keys)), np.arange(len(keys))
    numbers = pd.factorize(keys.ids(axes)[0])[0]
    return numbers, np.unique(numbers, return_index=True)[1]


def _gathered(dtypes: Sequence[Any], origins: Ints) -> list[Any]:
    return [None if column < 0 else dtypes[column] for column in origins.tolist()]


def _stacked(source: Source, plan: Stacking) -> Source:
    axes = (*range(len(source.names)), *[None] * len(plan.heads.levels))
    return apply(source, Step(plan.apply, "other", axes=axes, by_column=False))


def _without_rounding(source: Source, plan: Stacking, targets: Sequence[Any]) -> Source:
    layout, dtypes = source.layout, list(plan.dtypes)
    for column in holes.rounded_columns(source, targets):
        at = int((plan.origins == column).any(axis=1).argmax())
        gathered = _gathered(layout.dtypes, plan.origins[at])
        dtypes[at] = holes.covering_exactly(gathered, layout.columns[column], "stack")
    return _stacked(source, plan._replace(dtypes=dtypes))
