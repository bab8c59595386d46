"""Reductions that must see each group whole. All are exact."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pd_hyper import settings, threads
from pd_hyper.compute.numbers import is_number
from pd_hyper.compute.reduce import rank_kernels as kernels
from pd_hyper.compute.reduce.folds import Count
from pd_hyper.compute.reduce.grouping import Grouping
from pd_hyper.compute.reduce.kernel_arrays import (
    Numbers,
    Piece,
    columns_of,
    numbers_of,
    numbers_of_codes,
    pieces,
)
from pd_hyper.compute.reduce.reducer import Batch, Columns, Reducer
from pd_hyper.model import internals
from pd_hyper.model.block import rank_order
from pd_hyper.model.buffers import new_array
from pd_hyper.model.labels import unsigned
from pd_hyper.model.rows import Array

# The work for each value, in copies of a number.
_WEIGHT = 4


def _each_group(parts: Sequence[Piece], groups: Grouping, run: Callable[..., None]) -> None:
    """Call ``run(place, scratch, *leading arguments of a kernel)`` for shares of the groups."""
    order, offsets = groups.gathered()
    rows = (
        threads.shares(groups.rows, _WEIGHT) if len(parts) == parts[-1][0].stop else [slice(0, 0)]
    )
    cuts = [0, *offsets.searchsorted([share.start for share in rows[1:]]).tolist(), groups.size]
    layout = None if order is None else unsigned(order), unsigned(offsets)

    def call(task: tuple[slice, Numbers, int, int]) -> None:
        place, numbers, first, last = task
        scratch = np.empty(groups.sizes[first:last].max(initial=0), numbers.values.dtype)
        run(place, scratch, *numbers.for_kernel(), *layout, first, last)

    tasks = [(*part, first, last) for part in parts for first, last in pairwise(cuts)]
    threads.map_threads(call, tasks)


class Quantiles(Reducer):
    """For each group in turn, a value for each of ``fractions``."""

    def __init__(self, fractions: Sequence[float], is_median: bool = False) -> None:
        self._fractions, self._is_median = np.array(fractions, np.float64), is_median

    def reduce(self, batch: Batch, dtype: Any) -> Columns:
        shape = len(batch.arrays), batch.groups.size, len(self._fractions)
        settings.check_fits(8 * math.prod(shape), "The result", "Ask for fewer quantiles or groups")
        out = new_array(shape, np.float64)

        def run(place: slice, scratch: Any, *leading: Any) -> None:
            kernels.quantiles(*leading, self._fractions, self._is_median, scratch, out[place])

        _each_group(pieces(batch.arrays, numbers_of), batch.groups, run)
        return columns_of(out.reshape(len(out), -1), dtype)


class Distinct(Reducer):
    def __init__(self, dropna: bool = True) -> None:
        self._dropna = dropna

    def reduce(self, batch: Batch, dtype: Any) -> Columns:
        out = new_array((len(batch.arrays), batch.groups.size), np.int64)

        def run(place: slice, scratch: Any, *leading: Any) -> None:
            cells = 2 << max(len(scratch) - 1, 0).bit_length()
            table, owner = np.empty(cells, scratch.dtype), np.zeros(cells, np.int64)
            kernels.count_distinct(*leading, scratch, table, owner, out[place])

        _each_group(pieces(batch.arrays, _identities), batch.groups, run)
        if not self._dropna:
            out += Count().partial(batch).counts < batch.groups.sizes
        return out


def _identities(array: Array) -> Numbers:
    """Integers that are equal where the values are."""
    if not is_number(array.dtype):
        codes = array.codes if isinstance(array, pd.Categorical) else pd.factorize(array)[0]
        return numbers_of_codes(codes)
    values, mask = numbers_of(array)
    if values.dtype.kind != "f":
        return Numbers(values, mask)
    mask = np.isnan(values) if mask is None else mask | np.isnan(values)
    return Numbers((values + 0).view(f"i{values.itemsize}"), mask)  # -0.0 + 0 is 0.0


class ByPandas(Reducer):
    """pandas' own groupby, for the dtypes and functions that the compiled loops do not cover."""

    def __init__(self, call: Callable[[Any], pd.Series]) -> None:
        self._call = call

    def reduce(self, batch: Batch, dtype: Any) -> Columns:
        order, ids = rank_order(batch.block.rank), batch.groups.ids
        every = pd.RangeIndex(batch.groups.size)
        by = pd.Categorical.from_codes(ids if order is None else ids[order], every, validate=False)
        results = []
        for array in batch.arrays:
            column = (
                batch.block.with_values(internals.series_of(array, None)).in_order().to_pandas()
            )
            result = self._call(column.groupby(by, observed=False))
            results.append(internals.array_of(result if dtype is None else result.astype(dtype)))
        return results
