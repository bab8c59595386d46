"""Reading a source: whole, part by part, or only its keys."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from pd_hyper import settings
from pd_hyper.engine.execute import run
from pd_hyper.engine.memory import MemorySource
from pd_hyper.engine.stored import LARGE_PARTS
from pd_hyper.model.assembly import Assembly, concat_blocks
from pd_hyper.model.block import Block, rank_order
from pd_hyper.model.labels import LabelSet
from pd_hyper.model.source import Request, Source

EVERYTHING = Request()
KEYS_ONLY = Request(columns=())

_ADVICE = "Select or reduce first, stream it with iter_blocks or to_parquet"


def stream(source: Source, request: Request = EVERYTHING) -> Iterator[Block]:
    """The parts that have rows. They are in the frame's order unless they have a rank."""
    return (block for block in run(source.scan(request).parts) if len(block))


def collect(source: Source, request: Request = EVERYTHING) -> Block:
    """All rows as one block, in the frame's order, or ``TooLargeError``."""
    if isinstance(source, MemorySource):
        return source.block.narrowed(request.columns)
    scan = source.scan(request._replace(part_size=LARGE_PARTS))
    row_bytes = source.layout.row_bytes(request.columns)
    if scan.counted:
        settings.check_fits(sum(scan.rows) * row_bytes, "The result", _ADVICE)
    if scan.counted and len(scan.parts) > 1 and settings.current().executor is None:
        assembly = Assembly(source.layout.narrowed(request.columns), scan.rows)
        for _ in run([partial(_put, assembly, *each) for each in enumerate(scan.parts)]):
            pass
        block = assembly.finish()
    else:
        blocks, rows = [], 0
        for block in run(scan.parts):
            blocks.append(block)
            rows += len(block)
            what = f"The result, in its first {len(blocks)} of {len(scan.parts)} parts,"
            settings.check_fits(rows * row_bytes, what, _ADVICE)
        if not blocks:
            return Block.empty(source.layout.narrowed(request.columns))
        block = concat_blocks(blocks)
    order, block = rank_order(block.rank), block.ranked(None)
    return block if order is None else block.take(order)


def _put(assembly: Assembly, number: int, part: Callable[[], Block]) -> None:
    assembly.put(number, part())


def length_of(source: Source) -> int:
    known = source.known_length()
    if known is not None:
        return known
    return sum(run([partial(_count, part) for part in source.scan(KEYS_ONLY).parts]))


def _count(part: Callable[[], Block]) -> int:
    return len(part())


def labels_of(source: Source, axes: Sequence[int]) -> list[LabelSet]:
    """The labels that occur on each of ``axes``, from one pass over the keys if that is needed."""
    found = {axis: known for axis in axes if (known := source.known_labels(axis)) is not None}
    unknown = [axis for axis in axes if axis not in found]
    if unknown:
        parts = source.scan(KEYS_ONLY).parts or [partial(Block.empty, source.layout)]
        by_part = run([partial(_occurring, part, unknown) for part in parts])
        found |= zip(unknown, map(LabelSet.union, zip(*by_part, strict=True)), strict=True)
    return [found[axis] for axis in axes]


def _occurring(part: Callable[[], Block], axes: Sequence[int]) -> list[LabelSet]:
    levels = part().keys.levels
    return [levels[axis].occurring() for axis in axes]
