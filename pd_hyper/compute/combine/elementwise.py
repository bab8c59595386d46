"""A function of plain NumPy values, one by one: on threads, and without pandas' fixed cost."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pd_hyper import threads
from pd_hyper.compute.combine.spreading import Broadcast
from pd_hyper.model import internals
from pd_hyper.model.block import Block
from pd_hyper.model.buffers import new_array
from pd_hyper.model.internals import MASKED, Array, Pandas, column_arrays, masked_parts

# Sets of dtypes, by NumPy's letter for each.
BOOLEANS, DOUBLES, FLOATS = "?", "d", "fd"
NUMBERS = np.typecodes["AllInteger"] + np.typecodes["Float"]
# The weight of a function that runs many values to an instruction, as a sum does.
LIGHT = 1 / 8


class Elementwise(NamedTuple):
    """``function(*arrays, out=...)`` gives what pandas would, if each operand is as ``takes`` says.

    Called on blocks, it gives their new values, or ``None`` for other dtypes.
    """

    function: Callable[..., Array]
    takes: Sequence[str]
    # As in arithmetic, two Series give a result without a name unless theirs agree.
    joins_names: bool = False
    # Whether it also takes nullable numbers, of which the result lacks what any operand lacks.
    takes_nullable: bool = False
    # The work for each value: see ``threads.shares``.
    weight: float = 1

    def __call__(self, blocks: Sequence[Block]) -> Pandas | None:
        held = [block.table if isinstance(block, Broadcast) else block.values for block in blocks]
        columns = next((values.columns for values in held if values.ndim == 2), None)
        stacks = list(map(internals.as_one_array, held))
        if columns is not None and all(map(_is_among, stacks, self.takes)):
            return internals.frame_of_stack(self._evaluate(blocks, stacks), columns)
        width = 1 if columns is None else len(columns)
        by_operand = [column_arrays(it) * (width if it.ndim == 1 else 1) for it in held]
        by_column = list(zip(*by_operand, strict=True))
        if not all(map(self._accepts, by_column)):
            return None
        arrays = [self._column(blocks, each) for each in by_column]
        if columns is not None:
            return internals.frame_of(arrays, columns, len(blocks[0]))
        name, other = held[0].name, held[-1].name
        is_kept = not self.joins_names or name is other or (name == other) is True
        return internals.series_of(arrays[0], name if is_kept else None)

    def _accepts(self, arrays: Sequence[Array]) -> bool:
        if self.takes_nullable and all(isinstance(array, MASKED) for array in arrays):
            arrays = [masked_parts(array)[0] for array in arrays]
        return all(map(_is_among, arrays, self.takes))

    def _column(self, blocks: Sequence[Block], arrays: Sequence[Array]) -> Array:
        if isinstance(arrays[0], np.ndarray):
            return self._evaluate(blocks, arrays)
        values, masks = zip(*map(masked_parts, arrays), strict=True)
        missing = Elementwise(_either, (), weight=0)._evaluate(blocks, masks)
        return internals.masked_result(arrays[0], self._evaluate(blocks, values), missing)

    def _evaluate(self, blocks: Sequence[Block], arrays: Sequence[Array]) -> Array:
        """Each of ``arrays`` has the rows as its last dimension, or is a broadcast's table."""
        lines = max([array.shape[:-1] for array in arrays])
        length, width = len(blocks[0]), math.prod(lines)
        pairs = [
            (block.spread, np.ascontiguousarray(array))
            if isinstance(block, Broadcast)
            else (_rows_of, array)
            for block, array in zip(blocks, arrays, strict=True)
        ]

        def evaluate(rows: slice, out: Any = None) -> Array:
            return self.function(*[rows_of(array, rows) for rows_of, array in pairs], out=out)

        if length * width < threads.ROWS_PER_THREAD:
            return evaluate(slice(0, length))
        result = new_array((*lines, length), evaluate(slice(0, 1)).dtype)
        weight = self.weight + sum([isinstance(block, Broadcast) for block in blocks])
        threads.in_stretches(lambda rows: evaluate(rows, result[..., rows]), length, width, weight)
        return result


def _is_among(array: Array, letters: str) -> bool:
    return type(array) is np.ndarray and array.dtype.char in letters


def _either(*masks: Array, out: Array) -> Array:
    return np.logical_or(masks[0], masks[-1], out=out)


def _rows_of(array: Array, rows: slice) -> Array:
    return array[..., rows]


def into(out: Any, result: Array) -> Array:
    """For a function that NumPy gives no ``out``."""
    if out is None:
        return result
    out[...] = result
    return out
