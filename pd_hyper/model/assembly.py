"""Joining blocks end to end."""

from collections.abc import Sequence
from itertools import accumulate, compress
from typing import Any

import numpy as np

from pd_hyper import threads
from pd_hyper.model.block import Block, Rank
from pd_hyper.model.buffers import new_array
from pd_hyper.model.internals import concat_arrays, stacked_numbers
from pd_hyper.model.keys import Keys
from pd_hyper.model.layout import Layout


class Assembly:
    """One block made from pieces of known lengths, which threads may put in any order.

    Columns of NumPy numbers are copied to their final place at once, so a piece need not be kept.
    """

    def __init__(self, layout: Layout, lengths: Sequence[int]) -> None:
        self._layout = layout
        self._offsets = [0, *accumulate(lengths)]
        self._stacks = [
            (columns, new_array((len(columns), self._offsets[-1]), layout.dtypes[columns[0]]))
            for columns in layout.stacks()
        ]
        self._others: dict[int, list[Any]] = {
            column: [None] * len(lengths) for column in layout.unstacked()
        }
        self._keys: list[Any] = [None] * len(lengths)
        self._ranks: list[Any] = [None] * len(lengths)

    def put(self, number: int, piece: Block) -> None:
        place = slice(self._offsets[number], self._offsets[number + 1])
        for columns, stack in self._stacks:
            held = stacked_numbers(piece.values, columns, above=1)
            if held is not None:
                np.copyto(stack[:, place], held, casting="no")
                continue
            for line, column in zip(stack, columns, strict=True):
                np.copyto(line[place], piece.arrays[column], casting="no")
        for column, arrays in self._others.items():
            arrays[number] = piece.arrays[column]
        self._keys[number], self._ranks[number] = piece.keys, piece.rank

    def finish(self) -> Block:
        others = [([column], concat_arrays(each)) for column, each in self._others.items()]
        keys = Keys.concat(self._keys)
        rank: Rank = None
        if all(rank is keys for rank, keys in zip(self._ranks, self._keys, strict=True)):
            rank = keys
        elif isinstance(self._ranks[0], Keys):
            rank = Keys.concat(self._ranks)
        elif self._ranks[0] is not None:
            rank = np.concatenate(self._ranks)
        return Block.from_stacks(self._layout, keys, [*self._stacks, *others], rank)


def concat_blocks(blocks: Sequence[Block]) -> Block:
    """The rows of one or more blocks that have the same layout."""
    lengths = list(map(len, blocks))
    if not all(lengths):
        blocks = list(compress(blocks, lengths)) or blocks[:1]
        lengths = list(map(len, blocks))
    if len(blocks) == 1:
        return blocks[0]
    assembly = Assembly(blocks[0].layout, lengths)

    def put(share: slice) -> None:
        for number in range(share.start, share.stop):
            assembly.put(number, blocks[number])

    values_per_block = sum(lengths) * len(blocks[0].columns) // len(blocks)
    threads.map_threads(put, threads.shares(len(blocks), values_per_block))
    return assembly.finish()
