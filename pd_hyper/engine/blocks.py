"""A source as the blocks that users see: a store's own, or a frame in memory cut to their size."""

from itertools import pairwise
from typing import Any

import numpy as np

from pd_hyper.engine.memory import Held, MemorySource
from pd_hyper.model import rows as row_sets
from pd_hyper.model.block import Block
from pd_hyper.model.cutting import cut_offsets, rows_per_block
from pd_hyper.model.rows import Ints
from pd_hyper.model.source import Request, Scan, Source


def scan_blocks(source: Source, whole: frozenset[int] | None) -> Scan:
    """One part for each block. Rows that agree on the axes ``whole`` are in the same one."""
    if isinstance(source, MemorySource):
        return cut_into_parts(source.block, whole)
    return source.scan(Request(whole=whole, part_size=0))


def cut_into_parts(block: Block, whole: frozenset[int] | None) -> Scan:
    keys, target = block.keys, rows_per_block(block.layout)
    if whole is None or len(block) <= target:
        order, cuts = None, cut_offsets(keys, keys.axes if keys.is_sorted() else (), target)
        if whole is not None:
            cuts = np.unique(cuts[[0, -1]])
    else:
        order, offsets = keys.groups(tuple(sorted(whole)))
        cuts = np.unique(offsets[offsets.searchsorted([*range(0, len(block), target), len(block)])])
    spans = [slice(*span) for span in pairwise(cuts.tolist())]
    parts = [
        Held(block.take(span)) if order is None else _Rows(block, order[span]) for span in spans
    ]
    return Scan(parts, list(map(row_sets.count, spans)), counted=True)


class _Rows:
    """A part that copies its rows only when it is run or sent away."""

    def __init__(self, block: Block, rows: Ints) -> None:
        self._block, self._rows = block, rows

    def __call__(self) -> Block:
        rows = np.sort(self._rows)
        return self._block.take(rows).ranked(rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Held(self()).__reduce__()
