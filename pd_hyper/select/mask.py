"""``filter``: the rows where a boolean Series on some of the axes is true."""

from functools import partial

import numpy as np

from pd_hyper.engine.collect import EVERYTHING, collect
from pd_hyper.engine.deferred import Deferred
from pd_hyper.engine.memory import MemorySource
from pd_hyper.engine.step import ALL_ROWS, Step, apply
from pd_hyper.errors import ArgumentError
from pd_hyper.model import rows as row_sets
from pd_hyper.model.block import Block
from pd_hyper.model.filters import Match, Points
from pd_hyper.model.keys import Axes, Keys
from pd_hyper.model.lookup import lookup_labels, lookup_runs, same_keys
from pd_hyper.model.names import find_axes, public_names
from pd_hyper.model.rows import Mask
from pd_hyper.model.source import Source
from pd_hyper.select.find import find_rows


def filter_rows(source: Source, mask: Source) -> Source:
    layout = mask.layout
    if not layout.is_series or layout.dtypes[0].kind not in "bO":
        given = f"a Series of {layout.dtypes[0]}" if layout.is_series else "a frame"
        raise ArgumentError(f"filter needs a boolean Series, such as `capacity > 1`, not {given}.")
    axes = find_axes(source.names, list(public_names(mask.names)))
    if isinstance(source, MemorySource):
        block = collect(mask)
        return MemorySource(_kept_rows(axes, block, _truth(block), source.block))
    build = partial(_filter_lazily, source, axes, mask)
    return Deferred(source, source.layout, build, reads=[(mask, EVERYTHING)])


def _truth(mask: Block) -> Mask:
    column = mask.column(0)
    if column.dtype.kind == "O" and not all(
        isinstance(v, bool | np.bool_) for v in column.dropna()
    ):
        raise ArgumentError("filter needs a boolean Series, but this one holds other objects.")
    return column.to_numpy(bool, na_value=False)  # type: ignore[no-any-return]


def _filter_lazily(source: Source, axes: Axes, mask_source: Source) -> Source:
    mask = collect(mask_source)
    truth = _truth(mask)
    if len(mask.keys.repeated_rows()):
        # Such a mask is only of use row for row, which takes the whole frame to tell.
        return apply(
            source,
            Step(partial(_kept_rows, axes, mask, truth), "some", ALL_ROWS, layout=source.layout),
        )
    wanted = mask.keys.take(truth.nonzero()[0])
    step = Step(
        partial(_rows_among, axes, wanted, np.ones(len(wanted), bool)),
        rows="some",
        keeps_values=True,
        on_axes=tuple(
            (axis, Points(*level.occurring()))
            for axis, level in zip(axes, wanted.levels, strict=True)
        ),
        layout=source.layout,
    )
    return apply(source, step)


def _kept_rows(axes: Axes, mask: Block, truth: Mask, block: Block) -> Block:
    keys = block.keys
    if len(mask) == len(block) and same_keys(
        keys if axes == keys.axes else keys.pick(axes), mask.keys
    ):
        return block.take(row_sets.of_mask(truth))
    mask.require_unique("A mask on other rows than the frame's")
    if any(keys.levels[axis].dtype == np.float32 for axis in axes):
        # Several doubles may meet on one label there, and any of them can pick it.
        return _rows_among(axes, mask.keys.take(truth.nonzero()[0]), truth[truth], block)
    return _rows_among(axes, mask.keys, truth, block)


def _rows_among(axes: Axes, keys: Keys, truth: Mask, block: Block) -> Block:
    """The rows whose key on ``axes`` is one of ``keys``, and true there."""
    passes = np.append(truth, False)
    if len(axes) == 1:
        # Then the mask picks labels, which the index tree finds without a look at every row.
        table = passes.take(lookup_labels(block.keys.levels[axes[0]].labels, keys, 0))
        return block.take(find_rows(block.keys, {axes[0]: Match.of_table(table)}))
    found, offsets = lookup_runs(block.keys, axes, keys, keys.axes)
    hits = row_sets.true_places(passes.take(found))
    return block.take(
        hits if offsets is None else row_sets.ranges(offsets[hits], offsets[hits + 1])
    )
