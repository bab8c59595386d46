"""``head`` and ``tail``: the first or last rows of each curve, or of the frame."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pd_hyper.engine.collect import length_of, stream
from pd_hyper.engine.memory import MemorySource
from pd_hyper.engine.step import Step, apply
from pd_hyper.errors import ArgumentError
from pd_hyper.model import rows as row_sets
from pd_hyper.model.assembly import concat_blocks
from pd_hyper.model.block import Block
from pd_hyper.model.filters import Points
from pd_hyper.model.names import find_axis
from pd_hyper.model.source import Conditions, Request, Scan, Source
from pd_hyper.select.order import require_walkable
from pd_hyper.settings import check_fits


def curve_ends(source: Source, counts: Mapping[Hashable, Any], last: bool) -> Source:
    for name, count in counts.items():
        axis = find_axis(source.names, name)
        if not pd.api.types.is_integer(count):
            raise ArgumentError(
                f"The number of rows along {name!r} must be an integer, not {count!r}."
            )
        step = Step(
            partial(_curve_ends, axis, int(count), last),
            rows="some",
            whole=frozenset(range(len(source.names))) - {axis},
            along=(axis,),
            check=partial(require_walkable, source, axis),
        )
        source = apply(source, step)
    return source


def _curve_ends(axis: int, count: int, last: bool, block: Block) -> Block:
    axes = block.keys.axes
    order, offsets = block.keys.groups(axes[:axis] + axes[axis + 1 :], (axis,))
    starts, stops = offsets[:-1], offsets[1:]
    limit = min(abs(count), len(block))
    lengths = (
        np.minimum(stops - starts, limit) if count >= 0 else np.maximum(stops - starts - limit, 0)
    )
    starts, stops = (stops - lengths, stops) if last else (starts, starts + lengths)
    rows = row_sets.ranges(starts, stops)
    return block.take(rows if order is None else np.sort(row_sets.take(order, rows)))


def frame_end(source: Source, count: int, last: bool) -> Source:
    if isinstance(source, MemorySource):
        return MemorySource(_end(source.block, count, last))
    return FrameEnd(source, count, last)


def _end(block: Block, count: int, last: bool) -> Block:
    size = min(count, len(block)) if count >= 0 else max(len(block) + count, 0)
    return block.take(slice(len(block) - size, len(block)) if last else slice(0, size))


class FrameEnd(Source):
    """The first or last rows of a lazy source, from as few blocks as will do."""

    def __init__(self, upstream: Source, count: int, last: bool) -> None:
        self.layout, self._upstream, self._count, self._last = (
            upstream.layout,
            upstream,
            count,
            last,
        )

    @property
    def in_axis_order(self) -> bool:
        return bool(self._upstream.in_axis_order)

    def inputs(self, request: Request) -> Sequence[tuple[Source, Request]]:
        return [(self._upstream, Request(request.columns, part_size=0))]

    def scan(self, request: Request) -> Scan:
        count = self._count if self._count >= 0 else max(length_of(self._upstream) + self._count, 0)
        block = self._from_the_edge(request, count)
        if block is None:
            # The rows could be anywhere. Their keys, which cost less to read, say in which blocks.
            block = self._by_rank(Request(columns=()), count)
            if request.columns != ():
                block = self._by_rank(Request(request.columns, _keys_of(block)), count)
        return MemorySource(block.ranked(None)).scan(Request())

    def _from_the_edge(self, request: Request, count: int) -> Block | None:
        parts = self._upstream.scan(self.inputs(request)[0][1]).parts
        blocks, rows = [Block.empty(self.layout.narrowed(request.columns))], 0
        for part in reversed(parts) if self._last else parts:
            if rows >= count:
                break
            blocks.append(part())
            if blocks[-1].rank is not None:
                return None
            rows += len(blocks[-1])
            check_fits(min(rows, count) * self.layout.row_bytes(request.columns), "The result")
        return _end(concat_blocks(blocks[::-1] if self._last else blocks), count, self._last)

    def _by_rank(self, request: Request, count: int) -> Block:
        blocks = [Block.empty(self.layout.narrowed(request.columns))]
        for block in stream(self._upstream, request):
            blocks.append(_end(block.in_order(), count, self._last))
            if (rows := sum(map(len, blocks))) > 2 * count:
                check_fits(rows // 2 * self.layout.row_bytes(request.columns), "The result")
                blocks = [_end(concat_blocks(blocks).in_order(), count, self._last)]
        return _end(concat_blocks(blocks).in_order(), count, self._last)


def _keys_of(block: Block) -> Conditions:
    return tuple((axis, Points(*level.occurring())) for axis, level in enumerate(block.keys.levels))
