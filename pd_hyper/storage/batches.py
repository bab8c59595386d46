"""Rows on their way into a store: in sorted batches, cut into blocks. Formats write those."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pd_hyper.engine.execute import run
from pd_hyper.model.block import Block
from pd_hyper.model.cutting import cut_offsets, rows_per_stored_block
from pd_hyper.model.rows import Array, Ints
from pd_hyper.model.source import Request
from pd_hyper.storage.codec import Codec
from pd_hyper.storage.design import Design
from pd_hyper.storage.joined import Joined
from pd_hyper.storage.levels import encode_level
from pd_hyper.storage.manifest import Order
from pd_hyper.storage.sorting import HeldRun, drained, rows_per_run
from pd_hyper.storage.statistics import column_statistics
from pd_hyper.storage.table import MOST_LABELS, Table, concat_tables, empty_table, summarize


class Batch(NamedTuple):
    """Block ``i`` is rows ``offsets[i]:offsets[i + 1]``. The rank, if any, is to be stored."""

    block: Block
    offsets: Ints

    def part(self, first: int, last: int) -> "Batch":
        offsets = self.offsets[first : last + 1]
        return Batch(
            self.block.take(slice(int(offsets[0]), int(offsets[-1]))), offsets - offsets[0]
        )

    def field(self, field: int, codec: Codec, most_numbers: int = MOST_LABELS) -> Any:
        """One field as Arrow, perhaps with a dictionary: see ``encode_level``."""
        block, axes = self.block, len(self.block.names)
        if field < axes:
            return encode_level(block.keys.levels[field], codec, block.keys.nested, most_numbers)
        if field - axes == len(block.arrays):
            return pa.array(block.rank, pa.int64())
        return codec.encode(block.arrays[field - axes])


# Writes a batch, and returns the details by which each of its blocks is found again.
Sink = Callable[[Batch], dict[str, Array]]


def stores_positions(rows: Joined) -> bool:
    return rows.row_order == "positions" and not rows.in_axis_order and not _as_given(rows)


def write_all(rows: Joined, sink: Sink) -> tuple[Table, Order]:
    """Write ``rows`` as a whole store."""
    table = write_batches(batches(rows, stores_positions(rows)), rows.design, sink)
    if stores_positions(rows):
        return table, Order("positions", False)
    if _as_given(rows):
        return table, Order("blocks", False)
    # Rows were written partition by partition, even if the table they came from was in axis order.
    if not rows.in_axis_order or rows.sorted_by == tuple(sorted(rows.sorted_by)):
        return table, Order("blocks", rows.in_axis_order, rows.order.step)
    return in_key_order(table)


def in_key_order(table: Table) -> tuple[Table, Order]:
    """For rows that are to come back in axis order, without a sort where the blocks allow it."""
    order = table.disjoint_order()
    return (
        (table, Order("keys", True))
        if order is None
        else (table.take(order), Order("blocks", True))
    )


def write_batches(batches: Iterable[Batch], design: Design, sink: Sink) -> Table:
    def write(batch: Batch) -> Table:
        details = column_statistics(*batch) | sink(batch)
        return summarize(*batch, design.sorted_by)._replace(details=details)

    # Unlike a loop's variable, ``map`` lets go of a batch before the next is made.
    return concat_tables([empty_table(design.layout), *map(write, batches)])


def block_rows_of(rows: Joined) -> int:
    chosen: int | None = rows.design.options.get("block_rows")
    return chosen or rows_per_stored_block(rows.layout, int(rows.block_rows.sum()))


def batches(rows: Joined, with_positions: bool) -> Iterator[Batch]:
    if _as_given(rows):
        block = rows.read(rows.blocks_for(Request()), Request()).in_order()
        return iter([Batch(block.ranked(None), np.array([0, len(block)]))])

    def cut(block: Block) -> Batch:
        offsets = cut_offsets(block.keys, rows.sorted_by, block_rows_of(rows))
        if rows.design.partition:
            offsets = np.union1d(offsets, block.keys.nodes(rows.design.partition))
        return Batch(block if with_positions else block.ranked(None), offsets)

    return map(cut, _sorted_blocks(rows))


def _as_given(rows: Joined) -> bool:
    """Sorting the rows of a single block would not let a reader skip any.

    A store that was written so has no positions, and stays one block whatever the block size now.
    """
    unsorted = not rows.in_axis_order and not rows.design.partition
    count = int(rows.block_rows.sum())
    return unsorted and count > 0 and (rows.row_order == "blocks" or count <= block_rows_of(rows))


def _sorted_blocks(rows: Joined) -> Iterator[Block]:
    only: Any = rows.members[0] if len(rows.members) == 1 else None
    as_held = isinstance(only, HeldRun) and not rows.dropped and rows.renumbering is None
    if as_held and (only.block.rank is not None or rows.row_order != "positions"):
        yield only.block
        return
    is_sorted = rows.row_order == "blocks" and not rows.design.partition
    parts = rows.scan(Request(whole=None if is_sorted else frozenset(rows.sorted_by))).parts
    waiting: list[Block] = []
    size, most = 0, rows_per_run(rows.layout)
    for block in run([partial(_sorted, part, rows) for part in parts], local=True):
        waiting.append(block)
        size += len(block)
        if size >= most:
            size = 0
            yield drained(waiting)
    if size:
        yield drained(waiting)


def _sorted(part: Callable[[], Block], rows: Joined) -> Block:
    block = part()
    if rows.row_order != "positions":
        block = block.ranked(None)
    elif len(block.keys.repeated_rows(rows.sorted_by)):
        block = block.in_order()
    return block.sorted(rows.sorted_by)
