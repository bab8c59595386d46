"""Columns become axes, and axes columns: ``set_axes`` and ``replace_axis``."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from pd_hyper.compute import holes
from pd_hyper.compute.reshape.naming import require_distinct
from pd_hyper.engine.collect import labels_of
from pd_hyper.engine.memory import MemorySource
from pd_hyper.engine.step import BlockFunction, Derived
from pd_hyper.errors import AmbiguousAxisError, ArgumentError, ColumnTypeError
from pd_hyper.model import internals
from pd_hyper.model.block import Block
from pd_hyper.model.keys import Keys
from pd_hyper.model.labels import LabelSet, index_of
from pd_hyper.model.layout import Layout
from pd_hyper.model.level import CodedLevel, Level, ValueLevel
from pd_hyper.model.names import Names, find_axis, find_columns
from pd_hyper.model.source import Outlined, Request, Source


class Place(NamedTuple):
    """The position of an axis or a column of the input."""

    is_axis: bool
    position: int


def set_axes(source: Source, names: Sequence[Hashable]) -> Source:
    if not names:
        raise ArgumentError("set_axes needs the name of at least one column or axis.")
    return _rekeyed(source, [_find(source.outline, name) for name in names], "set_axes")


def replace_axis(source: Source, changes: Mapping[Hashable, Hashable]) -> Source:
    places = [Place(True, axis) for axis in range(len(source.names))]
    for axis, column in changes.items():
        places[find_axis(source.names, axis)] = _column(source.outline, column)
    return _rekeyed(source, places, "replace_axis")


def _find(layout: Layout, name: Hashable) -> Place:
    if not pd.api.types.is_hashable(name) or name not in layout.columns:
        return Place(True, find_axis(layout.names, name, layout.columns))
    if name in layout.names:
        raise AmbiguousAxisError(
            f"{name!r} names both an axis and a column. Rename the axis first, with rename."
        )
    return _column(layout, name)


def _column(layout: Layout, name: Hashable) -> Place:
    found = find_columns(layout.columns, name)
    if len(found) > 1:
        raise ArgumentError(f"{len(found)} columns go by {name!r}, but an axis is made from one.")
    return Place(False, found[0])


class Rekeying(NamedTuple):
    axes: Sequence[Place]
    names: Names
    # The result's columns: first the displaced axes, then the columns that stay.
    displaced: Sequence[int]
    kept: Sequence[int]
    labels: pd.Index
    is_series: bool

    def apply(self, dtypes: Sequence[Any], block: Block) -> Block:
        """``dtypes`` are those of the displaced axes as columns, where they are settled."""
        levels = [
            block.keys.levels[at] if is_axis else _level(block.arrays[at], name, len(self.axes) > 1)
            for (is_axis, at), name in zip(self.axes, self.names, strict=True)
        ]
        keyed = block.with_keys(Keys(levels), self.names)
        if self.is_series:
            return keyed
        parts = [_as_column(block.keys.levels[axis]) for axis in self.displaced]
        if dtypes:
            parts = list(map(holes.cast, parts, dtypes))
        parts.append(block.narrowed(self.kept).values)
        return keyed.with_values(internals.side_by_side(parts, self.labels, len(block)))


def _level(array: Any, name: Hashable, is_nested: bool) -> Level:
    """A level that shares no memory with the column, which its owner may yet write to."""
    try:
        level = ValueLevel(index_of(array))
        if not is_nested or level.is_labels or isinstance(array, pd.Categorical):
            return ValueLevel(index_of(array.copy()))
        return CodedLevel(level.labels, level.codes)
    except NotImplementedError as error:
        raise ColumnTypeError(
            f"The column {name!r} cannot be an axis ({error}). Convert it with astype first."
        ) from error


def _as_column(level: Level) -> pd.Series:
    array = internals.array_of(level.values())
    # Where each row has its own label, pandas may hand over the index's array itself.
    is_shared = isinstance(level, ValueLevel) or len(level) == len(level.labels)
    return internals.series_of(array.copy() if is_shared else array, None)


def _rekeyed(source: Source, axes: Sequence[Place], verb: str) -> Source:
    layout = source.outline
    if len(set(axes)) < len(axes):
        raise ArgumentError(f"{verb} was given one column or axis twice. Name each one once.")
    names = tuple([layout.names[at] if is_axis else layout.columns[at] for is_axis, at in axes])
    require_distinct(names, "axes", verb)
    every = enumerate(layout.names)
    displaced = [at for at, name in every if name is not None and Place(True, at) not in axes]
    moved = {at for is_axis, at in axes if not is_axis}
    kept = [column for column in range(len(layout.columns)) if column not in moved]
    labels = layout.columns.take(kept) if moved else layout.columns
    if layout.is_series:
        labels = pd.Index([0 if name is None else name for name in labels], tupleize_cols=False)
    for axis in reversed(displaced):
        name = layout.names[axis]
        if name in labels:
            require_distinct([name, *labels[labels == name]], "columns", verb)
        labels = (
            labels.insert(0, name)
            if len(labels) or labels.nlevels > 1
            else pd.Index([name], name=labels.name)
        )
    is_series = layout.is_series and not displaced and not moved
    plan = Rekeying(axes, names, displaced, kept, labels, is_series)
    if isinstance(source, MemorySource):
        return MemorySource(plan.apply((), source.block))
    return Rekeyed(source, plan)


class Rekeyed(Derived, Outlined):
    def __init__(self, upstream: Source, plan: Rekeying) -> None:
        self.upstream, self._plan = upstream, plan
        self.outline = plan.apply((), Block.empty(upstream.layout)).layout
        self.is_settled = not holes.widens(self.outline.dtypes[: len(plan.displaced)])

    def _settle(self) -> Layout:
        """An integer axis with the missing label makes a column of floats."""
        found = labels_of(self.upstream, self._plan.displaced)
        dtypes = [each.with_missing().dtype for each in found]
        return self.outline._replace(dtypes=(*dtypes, *self.outline.dtypes[len(dtypes) :]))

    def known_length(self) -> int | None:
        return self.upstream.known_length()

    def known_labels(self, axis: int) -> LabelSet | None:
        is_axis, at = self._plan.axes[axis]
        return self.upstream.known_labels(at) if is_axis else None

    def _wanted(self, request: Request) -> tuple[list[int], list[int]]:
        """Which of the displaced axes, and which columns of the input, the request is for."""
        plan, count = self._plan, len(self._plan.displaced)
        wanted = range(len(plan.labels)) if request.columns is None else request.columns
        return [at for at in wanted if at < count], [
            plan.kept[at - count] for at in wanted if at >= count
        ]

    def pushed(self, request: Request) -> Request:
        axes, count = self._plan.axes, len(self._plan.displaced)
        moved = [at for is_axis, at in axes if not is_axis]
        tests = [(axes[axis], test) for axis, test in request.on_axes]
        tests += [
            (Place(False, self._plan.kept[at - count]), test)
            for at, test in request.on_columns
            if at >= count
        ]
        whole = request.whole
        if whole is not None:
            whole = frozenset(axes[axis].position for axis in whole if axes[axis].is_axis)
        return Request(
            tuple(sorted({*moved, *self._wanted(request)[1]})),
            tuple((place.position, test) for place, test in tests if place.is_axis),
            tuple((place.position, test) for place, test in tests if not place.is_axis),
            whole,
            request.part_size,
        )

    def transform(self, request: Request) -> BlockFunction:
        plan, (displaced, kept) = self._plan, self._wanted(request)
        given = {column: at for at, column in enumerate(self.pushed(request).columns or ())}
        layout = (self.layout if displaced else self.outline).narrowed(request.columns)
        narrowed = plan._replace(
            axes=[
                each if each.is_axis else Place(False, given[each.position]) for each in plan.axes
            ],
            displaced=[plan.displaced[at] for at in displaced],
            kept=[given[column] for column in kept],
            labels=layout.columns,
            is_series=layout.is_series,
        )
        return partial(narrowed.apply, layout.dtypes[: len(displaced)])
