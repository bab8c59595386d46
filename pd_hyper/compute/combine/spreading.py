"""Broadcasting: a table's values on the rows of a frame that has all of its axes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pd_hyper.compute import holes
from pd_hyper.compute.combine.pairing import Link
from pd_hyper.engine.collect import KEYS_ONLY, collect
from pd_hyper.engine.execute import run
from pd_hyper.engine.memory import MemorySource
from pd_hyper.engine.step import BlockFunction, Rowwise
from pd_hyper.model import internals
from pd_hyper.model.block import Block
from pd_hyper.model.internals import Pandas
from pd_hyper.model.keys import Keys
from pd_hyper.model.labels import object_index
from pd_hyper.model.layout import Layout
from pd_hyper.model.lazy import lazy
from pd_hyper.model.lookup import Found, lookup_runs
from pd_hyper.model.lossless import same_dtype
from pd_hyper.model.rows import Array, take
from pd_hyper.model.source import Request, Source


class Purpose(NamedTuple):
    """Why frames are matched: the verb, for messages, and whether they are masks."""

    verb: str
    masks: bool = False

    def fill(self, layout: Layout) -> Any:
        """What a hole holds: False in a mask of plain booleans, otherwise NaN."""
        return False if self.masks and all(each == np.bool_ for each in layout.dtypes) else np.nan

    def widens(self, layout: Layout) -> bool:
        return holes.widens(layout.dtypes, self.fill(layout))

    def widened_dtypes(self, source: Source) -> tuple[Any, ...]:
        return holes.widened_dtypes(source, self.fill(source.layout))


def spread_in_memory(base: Block, table: Block, link: Link, purpose: Purpose) -> Block:
    table.require_unique(purpose.verb)
    found = lookup_runs(base.keys, link.left, table.keys, link.right)
    values = table.values
    if holes.has_holes(found.rows):
        widened = holes.with_dtypes(table, purpose.widened_dtypes(MemorySource(table)))
        values = holes.padded(widened.values, purpose.fill(table.layout))
    return Broadcast(base, values, found, table.attrs)


class Broadcast(Block):
    """A table's values on the rows of ``base``, not written out until they are asked for.

    Arithmetic never asks: it spreads a stretch of rows at a time, which stays in the cache.
    """

    def __init__(self, base: Block, table: Pandas, found: Found, attrs: dict[Any, Any]) -> None:
        self.keys, self.names, self.attrs, self.rank = base.keys, base.names, attrs, base.rank
        # The block is used up by the verb that made it, so the table needs no snapshot.
        self.table, self._found = table, found

    @lazy
    def values(self) -> Pandas:
        spread = partial(self.spread, rows=slice(0, len(self)))
        return internals.rebuilt(
            self.table, internals.range_index(len(self)), spread, is_view=False
        )

    @property
    def is_series(self) -> bool:
        return bool(self.table.ndim == 1)

    @lazy
    def columns(self) -> pd.Index:
        return object_index([self.table.name]) if self.is_series else self.table.columns

    def spread(self, array: Array, rows: slice) -> Array:
        """One of the table's arrays, for these rows."""
        found, offsets = self._found
        if offsets is None:
            return take(array, found[rows])
        first, last = offsets.searchsorted(rows.start, "right") - 1, offsets.searchsorted(rows.stop)
        ends = np.minimum(offsets[first : last + 1], rows.stop)
        ends[0] = rows.start
        runs, counts = take(array, found[first:last]), ends[1:] - ends[:-1]
        return runs.repeat(counts, axis=1) if runs.ndim == 2 else runs.repeat(counts)


class Spread(Rowwise):
    """The table is read once for each scan, and held while the parts of ``base`` go by."""

    def __init__(self, base: Source, table: Source, link: Link, purpose: Purpose) -> None:
        self.upstream, self._table, self._link, self._purpose = base, table, link, purpose
        if isinstance(table, MemorySource):
            table.block.require_unique(purpose.verb)
        given = table.outline
        self.outline = base.outline._replace(
            columns=given.columns, dtypes=given.dtypes, is_series=given.is_series, attrs=given.attrs
        )
        self.is_settled = table.is_settled and not purpose.widens(given)

    def _settle(self) -> Layout:
        table = self._table.layout
        widens = self._purpose.widens(table) and self._misses_keys()
        dtypes = self._purpose.widened_dtypes(self._table) if widens else table.dtypes
        return self.outline._replace(dtypes=dtypes)

    def _misses_keys(self) -> bool:
        table = collect(self._table, KEYS_ONLY)
        table.require_unique(self._purpose.verb)
        parts = self.upstream.scan(KEYS_ONLY).parts
        return any(run([partial(_misses, part, table.keys, self._link) for part in parts]))

    def pushed(self, request: Request) -> Request:
        return request._replace(columns=(), on_columns=())

    def _table_request(self, request: Request) -> Request:
        # Rows that fail a condition may arrive all the same, and then need a dtype with a blank.
        if self._purpose.widens(self.outline):
            return Request(request.columns)
        mine, theirs = self.outline.axis_dtypes, self._table.outline.axis_dtypes
        pairs = zip(*self._link, strict=True)
        alike = {left: right for left, right in pairs if same_dtype(mine[left], theirs[right])}
        on_axes = [(alike[axis], test) for axis, test in request.on_axes if axis in alike]
        return Request(request.columns, tuple(on_axes))

    def inputs(self, request: Request) -> Sequence[tuple[Source, Request]]:
        table = [] if request.columns == () else [(self._table, self._table_request(request))]
        return [(self.upstream, self.pushed(request)), *table]

    def transform(self, request: Request) -> BlockFunction:
        if request.columns == ():
            return partial(_without_values, self.outline.narrowed(()))
        layout = self.layout.narrowed(request.columns)
        table = collect(self._table, self._table_request(request))
        table.require_unique(self._purpose.verb)
        values = holes.with_dtypes(table, layout.dtypes).values
        if not self._purpose.widens(self.layout):
            values = holes.padded(values, self._purpose.fill(self._table.layout))
        bare = internals.rebuilt(values, internals.range_index(len(values)), _contiguous)
        return partial(_spread, table.keys, bare, layout.attrs, self._link)


def _contiguous(array: Array) -> Array:
    """Otherwise each part would copy the table before it takes from it."""
    return np.ascontiguousarray(array) if isinstance(array, np.ndarray) else array


def _misses(part: Callable[[], Block], table: Keys, link: Link) -> bool:
    return holes.has_holes(lookup_runs(part().keys, link.left, table, link.right).rows)


def _without_values(layout: Layout, base: Block) -> Block:
    return Block.from_arrays(layout, base.keys, [], base.rank)


def _spread(table: Keys, values: Pandas, attrs: Any, link: Link, base: Block) -> Block:
    found = lookup_runs(base.keys, link.left, table, link.right)
    return Broadcast(base, values, found, attrs)
