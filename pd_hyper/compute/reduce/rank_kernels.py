"""Compiled loops that see all of a group's values at once: order statistics and distinct counts.

Group ``i`` is the rows ``order[offsets[i]:offsets[i + 1]]``, or without ``order`` that range.
"""

from typing import Any

import numpy as np

from pd_hyper.compute.jit import kernel

_ONE = np.uint64(1)
# Up to this many values are simply sorted.
_FEW = np.uint64(8)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel()
def _gather(values: Any, mask: Any, column: Any, order: Any, start: Any, stop: Any, to: Any) -> Any:
    """Copy a group's valid values, and return how many there are."""
    count = np.uint64(0)
    for place in range(start, stop):
        row = place if order is None else order[place]
        value = values[column, row]
        to[count] = value
        count += np.uint64(value == value if mask is None else (value == value) > mask[column, row])
    return count


@kernel()
def _neighbours(scratch: Any, count: Any, rank: Any) -> tuple[Any, Any]:
    """The values of ``rank`` and the next rank among ``scratch[:count]``, which is overwritten.

    A quickselect without branches in its loops. It counts first, and keeps only the side of the
    pivot that it needs. Pivots are drawn at random, so no order of the values makes it slow.
    """
    if count <= _FEW:
        for place in range(_ONE, count):
            value = scratch[place]
            for before in range(place):
                other = scratch[before]
                scratch[before], value = min(other, value), max(other, value)
            scratch[place] = value
        return scratch[rank], scratch[min(rank + _ONE, count - _ONE)]
    seed, above, bounded = count, scratch[0], False
    while True:
        seed = seed * _GOLDEN + _ONE
        third = count // np.uint64(3)
        at = (seed >> np.uint64(24)) % (count - third - third)
        a, b, c = scratch[at], scratch[at + third], scratch[at + third + third]
        low, high = (a, b) if a < b else (b, a)
        pivot = low if c < low else high if c > high else c
        below = upto = kept = np.uint64(0)
        for place in range(count):
            below += np.uint64(scratch[place] < pivot)
            upto += np.uint64(scratch[place] <= pivot)
        if rank < below:
            for place in range(count):
                value = scratch[place]
                scratch[kept] = value
                kept += np.uint64(value < pivot)
            above, bounded = pivot, True
        elif rank >= upto:
            for place in range(count):
                value = scratch[place]
                scratch[kept] = value
                kept += np.uint64(value > pivot)
            rank -= upto
        else:
            if rank + _ONE == upto:
                for place in range(count):
                    value = scratch[place]
                    if value > pivot and (not bounded or value < above):
                        above, bounded = value, True
            return pivot, above if bounded and rank + _ONE == upto else pivot
        count = kept


@kernel()
def quantiles(values, mask, order, offsets, first, last, fractions, halves, scratch, out):  # type: ignore[no-untyped-def]
    """Fill ``out``, as columns by groups by fractions. ``halves`` rounds as a median does."""
    for column in range(len(values)):
        for group in range(first, last):
            start, stop = offsets[group], offsets[group + 1]
            for which in range(len(fractions)):
                count = _gather(values, mask, column, order, start, stop, scratch)
                result = np.nan
                if count:
                    place = fractions[which] * (count - _ONE)
                    rank = np.uint64(place)
                    pair = _neighbours(scratch, count, rank)
                    result, upper = np.float64(pair[0]), np.float64(pair[1])
                    if place > rank and halves:
                        result = (result + upper) / 2
                    elif place > rank and upper != result:
                        result += (upper - result) * (place - rank)
                out[column, group, which] = result


@kernel()
def count_distinct(values, mask, order, offsets, first, last, scratch, table, owner, out):  # type: ignore[no-untyped-def]
    """Fill ``out`` from integers, with a hash table whose used cells ``owner`` marks."""
    mark = 0
    for column in range(len(values)):
        for group in range(first, last):
            count = _gather(
                values, mask, column, order, offsets[group], offsets[group + 1], scratch
            )
            bits = _ONE
            while _ONE << bits < count + count:
                bits += _ONE
            distinct, mark, wrap = 0, mark + 1, (_ONE << bits) - _ONE
            for place in range(count):
                value = scratch[place]
                mixed = np.uint64(value) * _GOLDEN
                cell = ((mixed ^ (mixed >> np.uint64(32))) * _GOLDEN) >> (np.uint64(64) - bits)
                while owner[cell] == mark and table[cell] != value:
                    cell = (cell + _ONE) & wrap
                distinct += owner[cell] != mark
                table[cell], owner[cell] = value, mark
            out[column, group] = distinct
