"""Sets of row positions, and taking them from arrays."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pd_hyper import threads
from pd_hyper.model import internals
from pd_hyper.model.buffers import new_array
from pd_hyper.model.lazy import lazy

Ints: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = internals.Array

# From this length on, copying a range as one piece beats copying it row by row.
_LONG_RANGE = 500
_MANY_COLUMNS = 16
_SAMPLE = 8192


class Ranges:
    """Half-open ranges of rows, one after another."""

    def __init__(self, starts: Ints, stops: Ints) -> None:
        self.starts, self.stops = starts, stops
        self.ends = (stops - starts).cumsum()

    def __len__(self) -> int:
        return int(self.ends[-1]) if len(self.ends) else 0

    @lazy
    def positions(self) -> Ints:
        positions: Ints = (self.stops - self.ends).repeat(self.stops - self.starts)
        positions += np.arange(len(positions))
        return positions

    @lazy
    def slices(self) -> list[slice]:
        return list(map(slice, self.starts.tolist(), self.stops.tolist()))


Rows: TypeAlias = slice | Ranges | Ints


def ranges(starts: Ints, stops: Ints) -> slice | Ranges:
    """The rows of some ranges, with neighbours joined; one range is a slice, and needs no copy."""
    if len(starts) > 1:
        gaps = starts[1:] != stops[:-1]
        if not gaps.all():
            before = true_places(gaps)
            starts = np.concatenate((starts[:1], starts[1:].take(before)))
            stops = np.concatenate((stops.take(before), stops[-1:]))
    if len(starts) > 1:
        return Ranges(starts, stops)
    return slice(int(starts[0]), int(stops[0])) if len(starts) else slice(0, 0)


def count(rows: Rows) -> int:
    return int(rows.stop - rows.start) if isinstance(rows, slice) else len(rows)


def positions(rows: Rows) -> Ints:
    if isinstance(rows, slice):
        return np.arange(rows.start, rows.stop)
    return rows.positions if isinstance(rows, Ranges) else rows


def stable_order(ids: Ints, size: int) -> Ints:
    """``argsort`` of integers in ``range(size)``, with equal ones left in their order."""
    if len(ids) <= size <= 2 * len(ids):
        # If they are distinct, as on a grid, each one's place is known without a sort.
        order = np.full(size, -1)
        order[ids] = np.arange(len(ids))
        filled = order >= 0
        if np.count_nonzero(filled) == len(ids):
            return order if size == len(ids) else order[filled]
    row_bits = len(ids).bit_length()
    if size << row_bits > 2**63:
        return ids.argsort(kind="stable")
    # NumPy sorts plain integers several times faster than it sorts their positions.
    packed: Ints = ids << row_bits
    packed |= np.arange(len(ids))
    packed.sort()
    packed &= (1 << row_bits) - 1
    return packed


def true_places(mask: Mask) -> Ints:
    """Where ``mask`` is true."""
    trues = np.count_nonzero(mask) if len(mask) > _SAMPLE else 0
    if not len(mask) // 40 < trues <= len(mask) // 10:
        return mask.nonzero()[0]
    # Up to a tenth, NumPy stops at each true value, which is the slower way unless they are rare.
    return np.concatenate((mask, np.ones(len(mask) // 9, bool))).nonzero()[0][:trues]


def _long_ranges(mask: Mask) -> Ints | None:
    """The start and stop of each stretch of true values in turn, if those are long."""
    sample = mask[len(mask) // 2 :][:_SAMPLE]
    if np.count_nonzero(sample[1:] != sample[:-1]) * _LONG_RANGE > 2 * _SAMPLE:
        return None
    edges = np.empty(len(mask) + 1, bool)
    edges[0], edges[-1] = mask[0], mask[-1]
    np.not_equal(mask[1:], mask[:-1], out=edges[1:-1])
    are_long = np.count_nonzero(edges) * _LONG_RANGE <= 2 * np.count_nonzero(mask)
    return edges.nonzero()[0] if are_long else None


def where(passes: Callable[[slice], Mask], rows: Rows, weight: float = 1) -> Rows:
    """Those of ``rows`` that pass. ``passes`` tests a share of them, perhaps on a thread."""

    def find(share: slice) -> Rows:
        mask = passes(share)
        if len(mask) > threads.ROWS_PER_THREAD and isinstance(rows, slice):
            found = _long_ranges(mask)
            if found is not None:
                found += share.start + rows.start
                return Ranges(found[::2], found[1::2])
        found = true_places(mask)
        if isinstance(rows, Ranges):
            found += share.start
            counts = np.diff(found.searchsorted(rows.ends), prepend=0)
            return found + (rows.stops - rows.ends).repeat(counts)  # type: ignore[no-any-return]
        if not isinstance(rows, slice):
            return rows[share][found]
        if share.start + rows.start:
            found += share.start + rows.start
        return found

    parts = threads.map_threads(find, threads.shares(count(rows), weight))
    long = [part for part in parts if isinstance(part, Ranges)]
    if len(long) == len(parts):
        starts, stops = [part.starts for part in long], [part.stops for part in long]
        return ranges(np.concatenate(starts), np.concatenate(stops))
    return parts[0] if len(parts) == 1 else np.concatenate([positions(part) for part in parts])


def of_mask(mask: Mask) -> Rows:
    return where(mask.__getitem__, slice(0, len(mask)))


def is_shared_by_array(rows: int, columns: int, axes: int) -> bool:
    """Whether a block's arrays are too short to share out one by one, yet worth it together."""
    is_short = rows < 5 * threads.ROWS_PER_THREAD and columns <= _MANY_COLUMNS
    return is_short and rows * (columns + axes) >= 2 * threads.ROWS_PER_THREAD


def take(array: Array, rows: Rows) -> Array:
    """``array[..., rows]``: a view for a slice, otherwise a copy, made on threads if large."""
    if isinstance(rows, slice):
        return array[rows] if array.ndim == 1 else array[:, rows]
    if not isinstance(array, np.ndarray):
        taken = internals.through_numpy(array, lambda behind: take(behind, rows))
        if taken is not None:
            return taken
        return array.take(positions(rows)) if array.ndim == 1 else array[:, positions(rows)]
    width = len(array) if array.ndim == 2 else 1
    if isinstance(rows, Ranges) and len(rows) * min(width, 8) >= _LONG_RANGE * len(rows.starts):
        return _copy_ranges(array, rows, width)
    wanted = positions(rows)
    if len(wanted) >= array.shape[-1]:
        array = np.ascontiguousarray(array)
    is_small = len(wanted) * width < threads.ROWS_PER_THREAD
    if is_small or array.strides[-1] != array.itemsize:
        # On an array with gaps, ``take`` would first copy all of it.
        return array.take(wanted, axis=-1) if array.flags.c_contiguous else array[..., wanted]
    taken = new_array((*array.shape[:-1], len(wanted)), array.dtype)
    lines, outs = np.atleast_2d(array), np.atleast_2d(taken)

    # The default mode of ``take`` would write through a buffer.
    def copy_columns(share: slice) -> None:
        lines[share].take(wanted, axis=1, out=outs[share], mode="wrap")

    def copy_rows(share: slice) -> None:
        places = wanted[share].astype(np.intp, copy=False)
        for line, out in zip(lines, outs, strict=True):
            line.take(places, out=out[share], mode="wrap")

    if width > _MANY_COLUMNS and array.flags.c_contiguous:
        threads.map_threads(copy_columns, threads.shares(width, len(wanted)))
    else:
        threads.map_threads(copy_rows, threads.shares(len(wanted), width))
    return taken


def _copy_ranges(array: Array, rows: Ranges, width: int) -> Array:
    taken = new_array((*array.shape[:-1], len(rows)), array.dtype)
    slices = rows.slices

    def copy(share: slice) -> None:
        start = rows.ends[share.start - 1] if share.start else 0
        out = taken[..., start : rows.ends[share.stop - 1]]
        np.concatenate([array[..., piece] for piece in slices[share]], axis=-1, out=out)

    words_per_range = len(rows) * width * array.itemsize // (16 * len(slices))
    threads.map_threads(copy, threads.shares(len(slices), words_per_range))
    return taken
