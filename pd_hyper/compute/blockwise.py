"""A user's function on each block, as plain pandas."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pd_hyper.engine.blocks import scan_blocks
from pd_hyper.engine.collect import collect
from pd_hyper.engine.execute import run
from pd_hyper.engine.memory import Held, MemorySource
from pd_hyper.engine.step import ALL_ROWS
from pd_hyper.errors import ArgumentError, SchemaError
from pd_hyper.model.block import Block, Rank, rank_order
from pd_hyper.model.internals import Pandas, array_of
from pd_hyper.model.keys import Keys
from pd_hyper.model.labels import factorize, index_of
from pd_hyper.model.layout import Layout
from pd_hyper.model.lazy import lazy
from pd_hyper.model.level import Level
from pd_hyper.model.lookup import lookup, same_keys
from pd_hyper.model.lossless import LossyCast, cast_exactly, same_dtype
from pd_hyper.model.names import listing, public_names, show
from pd_hyper.model.source import Request, Scan, Source

Function: TypeAlias = Callable[[Pandas], Any]
Part: TypeAlias = Callable[[], Block]
Whole: TypeAlias = frozenset[int] | None


def iter_blocks(source: Source, whole: Whole) -> Iterator[Pandas]:
    blocks = run(scan_blocks(source, whole).parts, local=isinstance(source, MemorySource))
    return (block.in_order().to_pandas() for block in blocks if len(block))


def map_reduce(
    source: Source, function: Function, fold: Callable[[Any, Any], Any], whole: Whole
) -> Any:
    tasks = [partial(_answer, function, part) for part in scan_blocks(source, whole).parts]
    answers = (answer for found in run(tasks) for answer in found)
    for first in answers:
        return reduce(fold, answers, first)
    return function(Block.empty(source.layout).to_pandas())


def _answer(function: Function, part: Part) -> list[Any]:
    block = part()
    return [_call(function, block.in_order())] if len(block) else []


def _call(function: Function, block: Block) -> Any:
    try:
        return function(block.to_pandas())
    except Exception as error:
        error.add_note(f"Raised for {_describe(block)}.")
        raise


def _describe(block: Block) -> str:
    """The block's key range: ``the block of 6 rows with temp=25, cycle=1 to 2``."""
    spans = []
    for name, level in zip(public_names(block.names), block.keys.levels, strict=True):
        labels, has_missing = level.occurring()
        ends = [show(label) for label in (labels if len(labels) < 3 else labels[[0, -1]])]
        span = " or ".join(filter(None, [" to ".join(ends), "missing" * has_missing]))
        spans.append(f"{name}={span}")
    return f"the block of {len(block):,} rows" + (f" with {', '.join(spans)}" if len(block) else "")


def map_blocks(source: Source, function: Function, whole: Whole) -> Source:
    if not isinstance(source, MemorySource):
        return MappedBlocks(source, function, whole)
    tasks = [partial(_map, function, None, part) for part in scan_blocks(source, whole).parts]
    results = [block for block in run(tasks) if block is not None]
    results = [block for block in results if len(block)] or results[:1]
    if len(results) < 2:
        return MemorySource(
            (results[0] if results else _mapped(function, source.block)).in_order().ranked(None)
        )
    for block in results[1:]:
        _check_alike(block, results[0].layout)
    values = pd.concat([block.values for block in results], ignore_index=True)
    joined = Block(_joined_keys(results), results[0].names, values, values.attrs)
    ranks: list[Any] = [block.rank for block in results]
    order = None if ranks[0] is None else rank_order(np.concatenate(ranks))
    return MemorySource(joined if order is None else joined.take(order))


def _joined_keys(blocks: list[Block]) -> Keys:
    """Where the blocks' labels differ in dtype, pandas finds one that holds them all."""
    dtypes = blocks[0].layout.axis_dtypes
    if all(all(map(same_dtype, block.layout.axis_dtypes, dtypes)) for block in blocks):
        return Keys.concat([block.keys for block in blocks])
    first, *others = [block.keys.to_index(block.names) for block in blocks]
    return Keys.of(first.append(others))


class MappedBlocks(Source):
    """Lazy on a store. Its layout is that of the first result with rows, which it then keeps."""

    def __init__(self, upstream: Source, function: Function, whole: Whole) -> None:
        self.upstream, self._function, self._whole = upstream, function, whole

    @lazy
    def _start(self) -> tuple[Block, Scan]:
        """The first result, and the blocks that are still to do."""
        scan, first = scan_blocks(self.upstream, self._whole), None
        for done, part in enumerate(scan.parts, 1):
            (result,) = run([partial(_map, self._function, None, part)])
            if result is not None and len(result):
                return result, Scan(scan.parts[done:], scan.rows[done:], counted=False)
            first = result if first is None else first
        if first is None:
            first = _mapped(self._function, Block.empty(self.upstream.layout))
        return first, Scan([], [], counted=False)

    @property
    def layout(self) -> Layout:
        return self._start[0].layout

    def inputs(self, request: Request) -> Sequence[tuple[Source, Request]]:
        whole = self._whole if request.whole is None else ALL_ROWS
        return [(self.upstream, Request(whole=whole, part_size=0))]

    def scan(self, request: Request) -> Scan:
        if request.whole is not None:
            # The function may change keys, so any block could give rows of any curve.
            return MemorySource(collect(self, Request(request.columns))).scan(Request())
        first, rest = self._start
        mapped = partial(_map_to_layout, self._function, self.layout, request.columns)
        parts: list[Part] = [partial(mapped, part) for part in rest.parts]
        return Scan(
            [Held(first.narrowed(request.columns)), *parts], [len(first), *rest.rows], False
        )


def _map_to_layout(
    function: Function, layout: Layout, columns: tuple[int, ...] | None, part: Part
) -> Block:
    result = _map(function, layout, part)
    return (Block.empty(layout) if result is None or not len(result) else result).narrowed(columns)


def _map(function: Function, layout: Layout | None, part: Part) -> Block | None:
    block = part()
    if not len(block):
        return None
    result = _mapped(function, block.in_order())
    return _conformed(result, layout) if layout is not None and len(result) else result


def _mapped(function: Function, block: Block) -> Block:
    answer = _call(function, block)
    if not isinstance(answer, pd.DataFrame | pd.Series):
        raise ArgumentError(
            f"The function of map_blocks must return a DataFrame or a Series, but gave "
            f"{type(answer).__name__} for {_describe(block)}. Use map_reduce for other results."
        )
    result = Block.snapshot(answer)
    return result.ranked(_rank_for(result, block))


def _rank_for(result: Block, block: Block) -> Rank:
    """Rows that kept their key keep their place in the frame; others take that of their block."""
    rank, keys = block.rank, block.keys
    if rank is None or (result.names == block.names and same_keys(result.keys, keys)):
        return rank
    rows = np.zeros(len(result), np.intp)
    if result.names == block.names:
        found = lookup(result.keys, keys.axes, keys, keys.axes)
        if len(found) and found.min() >= 0:
            rows = found
    return rank.take(rows)


def _check_alike(result: Block, layout: Layout) -> None:
    mine = result.layout
    if (mine.names, mine.is_series) != (layout.names, layout.is_series) or not (
        mine.is_series or mine.columns.equals(layout.columns)
    ):
        first, other = (
            f"axes {listing(public_names(each.names))} and columns {listing(each.columns)}"
            for each in (layout, mine)
        )
        raise SchemaError(
            f"The function of map_blocks gave {first} for the first block, but then {other} in "
            f"{_describe(result)}. Return the same axes and columns for every block."
        )


def _conformed(result: Block, layout: Layout) -> Block:
    _check_alike(result, layout)
    try:
        if not all(map(same_dtype, result.layout.dtypes, layout.dtypes)):
            result = result.with_arrays(list(map(cast_exactly, result.arrays, layout.dtypes)))
        levels = list(map(_cast_level, result.keys.levels, layout.axis_dtypes))
    except LossyCast as error:
        raise SchemaError(
            f"The function of map_blocks gave other dtypes in {_describe(result)} than for the "
            f"first block, and {error}. Fix its dtypes with astype inside the function."
        ) from error
    values = result.values
    if layout.is_series:
        values.name = layout.columns[0]
    return Block(
        Keys(levels, nested=layout.nested), layout.names, values, layout.attrs, result.rank
    )


def _cast_level(level: Level, dtype: Any) -> Level:
    if isinstance(dtype, np.dtype) and level.dtype == dtype:
        return level
    level = level.trimmed()
    return level.recoded(*factorize(index_of(cast_exactly(array_of(level.labels), dtype))))
