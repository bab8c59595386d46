"""A block's curves, handed to loops in batches that lie end to end in label order."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pd_hyper import threads
from pd_hyper.model.buffers import new_array
from pd_hyper.model.keys import Groups
from pd_hyper.model.lazy import lazy
from pd_hyper.model.level import Level
from pd_hyper.model.rows import Array, Ints, Ranges

# A batch and the few arrays made from it fit in a core's cache.
BATCH_ROWS = 1 << 16
# Visiting a row costs about as much as copying this many numbers.
_WEIGHT = 2


class Batch(NamedTuple):
    """Some whole curves. Curve ``i`` is ``offsets[i]:offsets[i + 1]`` of what ``take`` gives."""

    curves: slice
    rows: slice | Ints
    offsets: Ints

    def take(self, array: Array) -> Array:
        """The batch's part of a NumPy column, in the one form that the loops are compiled for."""
        if isinstance(self.rows, slice) or not array.flags.c_contiguous:
            part = np.ascontiguousarray(array[self.rows])
        else:
            part = array.take(self.rows)
        part.flags.writeable = False
        return part

    def edges(self, count: int) -> Ints:
        """The first ``count`` places of each curve, or the last ones if that is negative."""
        starts, stops = self.offsets[:-1], self.offsets[1:]
        if abs(count) == 1:
            return starts if count > 0 else stops - 1
        if count > 0:
            return Ranges(starts, np.minimum(starts + count, stops)).positions
        return Ranges(np.maximum(stops + count, starts), stops).positions


# Writes a result for each of a batch's values into the last argument.
Fill: TypeAlias = Callable[[Batch, Array, Array], None]


class Walk:
    """Curves as ranges of ``order``, with each row's code among the walked axis's ``labels``."""

    def __init__(self, groups: Groups, level: Level, copies: int = 1) -> None:
        self._groups, self._level, self._copies = groups, level, copies
        self.order, self.offsets = groups
        if copies > 1:
            shifts = np.arange(copies)[:, None] * len(level)
            self.order = None if groups.order is None else (groups.order + shifts).ravel()
            self.offsets = np.append(groups.offsets[:-1] + shifts, copies * len(level))

    def repeated(self, copies: int) -> "Walk":
        """The curves of so many columns laid end to end."""
        return Walk(self._groups, self._level, copies)

    def first_rows(self) -> Ints:
        return self._groups.first_rows()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def labels(self) -> pd.Index:
        return self._level.labels

    @lazy
    def codes(self) -> Ints:
        codes: Ints = self._level.codes
        return codes if self._copies == 1 else np.tile(codes, self._copies)

    @property
    def has_missing_label(self) -> bool:
        return self._level.has_missing

    @lazy
    def _cuts(self) -> list[int]:
        """The curve at which each batch starts, and last the number of curves."""
        if self.offsets[-1] <= BATCH_ROWS:
            return [0, len(self)] if len(self) else [0]
        cuts = self.offsets.searchsorted(np.arange(0, self.offsets[-1], BATCH_ROWS))
        return sorted({*cuts.tolist(), len(self)})

    def _batch(self, number: int) -> Batch:
        first, last = self._cuts[number : number + 2]
        start, stop = int(self.offsets[first]), int(self.offsets[last])
        rows = slice(start, stop) if self.order is None else self.order[start:stop]
        return Batch(slice(first, last), rows, self.offsets[first : last + 1] - start)

    def visit(self, work: Callable[[Batch], None]) -> None:
        """Call ``work`` on every batch, on threads if that pays."""

        def run(share: slice) -> None:
            with np.errstate(all="ignore"):
                for number in range(share.start, share.stop):
                    work(self._batch(number))

        count = len(self._cuts) - 1
        weight = _WEIGHT * int(self.offsets[-1]) // max(count, 1)
        threads.map_threads(run, threads.shares(count, weight))

    def rewrite(self, fill: Fill, values: Array, dtype: Any = None) -> Array:
        """A new column in the block's row order, which ``fill`` makes from ``values``."""
        result = new_array((len(values),), values.dtype if dtype is None else dtype)

        def work(batch: Batch) -> None:
            part = batch.take(values)
            if isinstance(batch.rows, slice):
                fill(batch, part, result[batch.rows])
            else:
                out = np.empty(len(part), result.dtype)
                fill(batch, part, out)
                result[batch.rows] = out

        self.visit(work)
        return result

    def summarise(
        self, fill: Fill, values: Array, dtype: Any, shape: tuple[int, ...] = ()
    ) -> Array:
        """Like ``rewrite``, but with one result, or an array of ``shape``, for each curve."""
        result = new_array((len(self), *shape), dtype)
        self.visit(lambda batch: fill(batch, batch.take(values), result[batch.curves]))
        return result
