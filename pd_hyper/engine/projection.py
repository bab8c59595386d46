"""Choosing columns."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from pd_hyper.engine.memory import MemorySource
from pd_hyper.engine.step import BlockFunction, Rowwise
from pd_hyper.model import internals
from pd_hyper.model.block import Block
from pd_hyper.model.labels import object_index
from pd_hyper.model.layout import Layout
from pd_hyper.model.source import Request, Source


def project(source: Source, positions: Sequence[int], labels: pd.Index | None = None) -> Source:
    """A frame of the columns at ``positions``, in that order, under new ``labels`` if given."""
    if labels is None:
        labels = source.outline.columns.take(list(positions))
    return _project(source, tuple(positions), labels, is_series=False)


def project_series(source: Source, position: int, name: Hashable) -> Source:
    """One column as a Series."""
    return _project(source, (position,), object_index([name]), is_series=True)


def _project(
    source: Source, positions: tuple[int, ...], labels: pd.Index, is_series: bool
) -> Source:
    if isinstance(source, MemorySource):
        return MemorySource(_arrange(positions, labels, is_series, source.block))
    return Projected(source, positions, labels, is_series)


class Projected(Rowwise):
    def __init__(
        self, upstream: Source, positions: tuple[int, ...], labels: pd.Index, is_series: bool
    ) -> None:
        self.upstream, self._positions = upstream, positions
        outline = upstream.outline
        self.outline = outline._replace(
            columns=labels, dtypes=self._picked(outline), is_series=is_series
        )
        self.is_settled = upstream.is_settled

    def _picked(self, layout: Layout) -> tuple[Any, ...]:
        return tuple([layout.dtypes[position] for position in self._positions])

    def _settle(self) -> Layout:
        return self.outline._replace(dtypes=self._picked(self.upstream.layout))

    def _wanted(self, request: Request) -> tuple[int, ...]:
        if request.columns is None:
            return self._positions
        return tuple([self._positions[column] for column in request.columns])

    def pushed(self, request: Request) -> Request:
        return request._replace(
            columns=tuple(sorted(set(self._wanted(request)))),
            on_columns=tuple((self._positions[at], test) for at, test in request.on_columns),
        )

    def transform(self, request: Request) -> BlockFunction:
        wanted = self._wanted(request)
        given = {position: i for i, position in enumerate(sorted(set(wanted)))}
        layout = self.outline.narrowed(request.columns)
        return partial(_arrange, [given[each] for each in wanted], layout.columns, layout.is_series)


def _arrange(positions: Sequence[int], labels: pd.Index, is_series: bool, block: Block) -> Block:
    if is_series and block.is_series:
        return block.with_values(internals.series_of(block.values, labels[0]))
    if is_series:
        return block.with_values(internals.column_of(block.values, positions[0], labels[0]))
    if block.is_series:
        return block.with_arrays([block.values] * len(positions), labels)
    return block.with_values(internals.take_columns(block.values, positions, labels))
