"""A table of blocks on disk as a source: skipping blocks, and gathering the rest into parts."""

import os
from abc import abstractmethod
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from pd_hyper import settings, threads
from pd_hyper.engine.regroup import Part, merged_parts, whole_parts
from pd_hyper.model.assembly import concat_blocks
from pd_hyper.model.block import Block
from pd_hyper.model.filters import Bounds
from pd_hyper.model.keys import Axes
from pd_hyper.model.rows import Ints
from pd_hyper.model.source import Request, Scan, Source

# Neighbouring blocks are read and processed together, up to this size in memory.
PART_BYTES = 8 << 20
# The size of part for a reader that reduces each at once, or holds them all anyway.
LARGE_PARTS = 3
# A block number and a row in that block make one sortable position.
ROW_BITS = 36

HELD_TOGETHER = "Holding the rows that this verb must see together"


def rows_per_part(row_bytes: int, size: int = 1) -> int:
    """``size`` is as in a request. An executor may have many workers, which all need parts."""
    executor, limit = settings.current().executor, settings.current().memory_limit
    most = PART_BYTES * (size if executor is None else min(size, 1))
    return min(most, limit >> 4 if limit else most) // row_bytes


def evened(most: int, rows: Ints, size: int = 1) -> int:
    """The rows in each of a few parts, so that no thread is left to finish alone."""
    total, workers, usual = int(rows.sum()), threads.available(), most // max(size, 1)
    if len(rows) < 2 or not usual // 4 < total < most * workers * 4:
        return most
    count = -(-total // (most * workers)) * workers
    return min(most, max(total // count + int(rows.max()), usual // 8))


class StoreInfo(NamedTuple):
    """What ``repr`` says of a store."""

    format: str
    location: str

    def __str__(self) -> str:
        """A place under the working folder is named from there, as the user most likely did."""
        location = self.location
        with suppress(OSError):  # the working folder may have been deleted
            location = location.removeprefix(os.getcwd() + os.sep)
        return f"{self.format} at {location}"


class StoredSource(Source):
    """What a format implements: a layout, statistics for each block, and ``read``.

    Rows with the same key lie in the frame's order, within a block and from block to block.
    """

    info: StoreInfo
    # The number of rows in each block: exact if ``counted``, otherwise a guess.
    block_rows: Ints
    counted: bool = True
    # How to get the frame's order: read the blocks one after another, sort the rows by key, or
    # sort them by the positions that ``read`` gives as the rank.
    row_order: Literal["blocks", "keys", "positions"] = "blocks"
    # The axes by which rows were dealt into blocks, outermost first. It only guides regrouping.
    sorted_by: Axes = ()

    @abstractmethod
    def read(self, blocks: Ints, request: Request) -> Block:
        """``request.columns`` of these blocks, one after another. It may run on any thread.

        Rows that fail ``request.on_axes`` may be left out.
        """

    @abstractmethod
    def block_bytes(self, columns: tuple[int, ...] | None) -> Ints:
        """The bytes that ``read`` takes from the file for these columns of each block."""

    def total_bytes(self) -> int:
        return int(self.block_bytes(None).sum())

    def axis_bounds(self, axis: int) -> Bounds | None:
        return None

    def column_bounds(self, column: int) -> Bounds | None:
        return None

    def known_length(self) -> int | None:
        return int(self.block_rows.sum()) if self.counted else None

    def blocks_for(self, request: Request) -> Ints:
        """The blocks that could hold a row that passes the request's conditions."""
        wanted = self.block_rows > 0
        for bounds_of, conditions in (
            (self.axis_bounds, request.on_axes),
            (self.column_bounds, request.on_columns),
        ):
            for position, condition in conditions:
                bounds = bounds_of(position)
                if bounds is not None:
                    wanted &= bounds.may_match(condition)
        return wanted.nonzero()[0]

    def scan(self, request: Request) -> Scan:
        blocks = self.blocks_for(request)
        rows = self.block_rows[blocks]
        row_bytes = self.layout.row_bytes(request.columns)
        target_rows = evened(rows_per_part(row_bytes, request.part_size), rows, request.part_size)
        if request.whole is None or len(blocks) < 2:
            parts, reordered = merged_parts(blocks, rows, target_rows), False
        else:
            bounds = self._leading_bounds(request.whole, blocks)
            parts = whole_parts(blocks, rows, bounds, target_rows)
            reordered = len(parts) > 1 and not self._stays_in_order(parts)
        lengths = [part.rows for part in parts]
        if request.whole is not None and parts:
            settings.check_fits(max(lengths) * row_bytes, HELD_TOGETHER)
        counted = self.counted and not request.on_axes and not any(part.trims for part in parts)
        return Scan(
            [partial(self._read_part, part, request, reordered) for part in parts], lengths, counted
        )

    def _leading_bounds(self, whole: frozenset[int], blocks: Ints) -> list[tuple[int, Bounds]]:
        """The outer axes among ``whole``, by which these blocks can be told apart."""
        leading = []
        for axis in self.sorted_by:
            bounds = self.axis_bounds(axis)
            if bounds is None:
                break
            if axis in whole:
                leading.append((axis, bounds))
            elif bounds.low[blocks].min() != bounds.high[blocks].max():
                break
        return leading

    def _stays_in_order(self, parts: list[Part]) -> bool:
        if self.row_order != "blocks":
            return True  # the rows carry a rank anyway
        blocks = np.concatenate([part.blocks for part in parts])
        steps = np.diff(blocks)
        return bool((steps > 0).all())

    def _read_part(self, part: Part, request: Request, reordered: bool) -> Block:
        if reordered:
            block = concat_blocks([self._read_numbered(number, request) for number in part.blocks])
        else:
            block = self.read(part.blocks, request)
        block = part.trim(block)
        return block.ranked(block.keys) if self.row_order == "keys" else block

    def _read_numbered(self, number: int, request: Request) -> Block:
        block = self.read(np.array([number]), request)
        return block.ranked(np.arange(len(block)) + (int(number) << ROW_BITS))
