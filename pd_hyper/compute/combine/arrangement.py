"""A frame put together from the columns of others that have the same rows."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pd_hyper.engine.fusion import Columns, combined
from pd_hyper.engine.memory import MemorySource
from pd_hyper.model import internals
from pd_hyper.model.block import Block
from pd_hyper.model.layout import Layout
from pd_hyper.model.source import Source


class Taken(NamedTuple):
    operand: int
    column: int


class Constant(NamedTuple):
    """One value in every row."""

    value: Any
    dtype: Any = None

    def column(self, length: int) -> pd.Series:
        if self.dtype is None and type(self.value) is float:
            return internals.series_of(np.full(length, self.value), None)
        one = pd.Series([None] if self.value is None else self.value, range(1), self.dtype)
        return internals.series_of(internals.array_of(one).repeat(length), None)


Origin: TypeAlias = Taken | Constant


class Arrangement(NamedTuple):
    origins: Sequence[Origin]
    labels: pd.Index
    is_series: bool
    attrs: dict[Hashable, Any]
    operands: int

    def _wanted(self, columns: Columns) -> Sequence[Origin]:
        return self.origins if columns is None else [self.origins[column] for column in columns]

    def needs(self, columns: Columns) -> list[tuple[int, ...]]:
        needs: list[set[int]] = [set() for _ in range(self.operands)]
        for origin in self._wanted(columns):
            if isinstance(origin, Taken):
                needs[origin.operand].add(origin.column)
        return [tuple(sorted(each)) for each in needs]

    def combine(self, columns: Columns, blocks: Sequence[Block]) -> Block:
        first, wanted = blocks[0], self._wanted(columns)
        labels = self.labels if columns is None else self.labels.take(list(columns))
        parts, places, width = [block.values for block in blocks], [], 0
        needs: Sequence[Sequence[int]] = self.needs(columns)
        for block, needed in zip(blocks, needs, strict=True):
            count = 1 if block.is_series else len(block.columns)
            # In memory a block has all of its columns, not only those that are needed.
            given = needed if len(needed) == count else range(count)
            places.append(dict(zip(given, range(width, width + count), strict=True)))
            width += count
        positions = []
        for origin in wanted:
            if isinstance(origin, Taken):
                positions.append(places[origin.operand][origin.column])
            else:
                positions.append(width)
                parts.append(origin.column(len(first)))
                width += 1
        in_place = positions == list(range(width))
        values = internals.side_by_side(
            parts, labels if in_place else internals.range_index(width), len(first)
        )
        if self.is_series and positions:
            values = internals.column_of(values, positions[0], labels[0])
        elif not in_place:
            values = internals.take_columns(values, positions, labels)
        return Block(first.keys, first.names, values, self.attrs, first.rank)


def arranged(
    operands: Sequence[Source],
    origins: Sequence[Origin],
    labels: pd.Index,
    attrs: dict[Hashable, Any],
    *,
    is_series: bool = False,
) -> Source:
    return combined(operands, Arrangement(origins, labels, is_series, attrs, len(operands)))


def every_column(layouts: Sequence[Layout]) -> list[Taken]:
    return [
        Taken(operand, column)
        for operand, layout in enumerate(layouts)
        for column in range(len(layout.columns))
    ]


def extended(
    operands: Sequence[Source],
    constants: Sequence[Constant],
    labels: pd.Index,
    attrs: dict[Hashable, Any],
) -> Source:
    """Every column of ``operands``, then ``constants``. In memory no column is visited."""
    blocks = [each.block for each in operands if isinstance(each, MemorySource)]
    if len(blocks) < len(operands):
        origins: list[Origin] = [*every_column([each.outline for each in operands]), *constants]
        return arranged(operands, origins, labels, attrs)
    first = blocks[0]
    parts = [*(each.values for each in blocks), *(each.column(len(first)) for each in constants)]
    values = internals.side_by_side(parts, labels, len(first))
    return MemorySource(Block(first.keys, first.names, values, attrs, first.rank))


def side_by_side(operands: Sequence[Source]) -> Source:
    """The columns of all operands, numbered, to be parted again by ``unpacked``."""
    if len(operands) == 1:
        return operands[0]
    width = sum(len(operand.outline.columns) for operand in operands)
    return extended(operands, (), pd.RangeIndex(width), {})


def unpacked(source: Source, layouts: Sequence[Layout]) -> list[Source]:
    """Consecutive columns of ``source``, with the labels and attrs of each of ``layouts``."""
    sources, start = [], 0
    for layout in layouts:
        origins = [Taken(0, start + column) for column in range(len(layout.columns))]
        sources.append(
            arranged([source], origins, layout.columns, layout.attrs, is_series=layout.is_series)
        )
        start += len(origins)
    return sources
