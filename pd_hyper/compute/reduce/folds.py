"""Reductions that keep running totals: counts, sums, means, extremes and moments."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pd_hyper import threads
from pd_hyper.compute.reduce import fold_kernels as kernels
from pd_hyper.compute.reduce.grouping import Grouping, Share, for_kernel, id_dtype
from pd_hyper.compute.reduce.kernel_arrays import Numbers, Piece, columns_of, numbers_of, pieces
from pd_hyper.compute.reduce.reducer import Batch, Columns, Mergeable
from pd_hyper.model.buffers import new_array
from pd_hyper.model.labels import unsigned
from pd_hyper.model.rows import Array, Ints

_PADDING = 32


class Totals(NamedTuple):
    # Valid values, as columns by groups. One line stands for all columns where none is missing.
    counts: Any
    # As columns by fields by groups.
    fields: Any


class Fold(Mergeable):
    """Runs the compiled loop ``op`` on threads. ``combine`` joins two of its totals."""

    op = kernels.ADD
    combine: np.ufunc = np.add
    width = 1

    def numbers(self, array: Array) -> Numbers:
        return numbers_of(array)

    def neutral(self, dtype: np.dtype[Any]) -> Any:
        """The total of no values of ``dtype``. It also sets the dtype of the totals."""
        return np.float64(0)

    def partial(self, batch: Batch) -> Totals:
        return self.fold(pieces(batch.arrays, self.numbers), batch.groups)

    def fold(self, parts: Sequence[Piece], groups: Grouping) -> Totals:
        neutral, columns = self.neutral(parts[0][1].values.dtype), parts[-1][0].stop
        wanted = 1 if len(parts) < columns else len(threads.shares(groups.rows))
        shares, overlap = groups.shares(wanted)
        copies = len(shares) if overlap else 1
        fields = new_array((copies, columns, self.width, groups.size), neutral.dtype)
        missing = new_array((copies, columns, groups.size), id_dtype(groups.rows))
        loop = kernels.fold_kernel(self.op, groups.form == "runs")
        ids = unsigned(groups.ids) if groups.form == "rows" else None

        def run(task: tuple[slice, Numbers, int, Share]) -> Any:
            place, numbers, copy, share = task
            totals = shared = fields[copy, place], missing[copy, place]
            if overlap:
                totals = _apart(shared[0]), _apart(shared[1])
            totals[0][..., share.groups], totals[1][:, share.groups] = neutral, 0
            found = loop(*numbers.for_kernel(), *for_kernel(share.segments), ids, neutral, *totals)
            if overlap:
                shared[0][:], shared[1][:] = totals
            return found

        tasks = [(*part, i % copies, share) for part in parts for i, share in enumerate(shares)]
        is_small = groups.rows * columns < 2 * threads.ROWS_PER_THREAD
        any_missing = any(list(map(run, tasks)) if is_small else threads.map_threads(run, tasks))
        counts = groups.counts
        if any_missing:
            lacking = missing.sum(axis=0) if overlap else missing[0]
            counts = np.subtract(counts, lacking, out=new_array(lacking.shape, np.float64))
        if not overlap:
            return Totals(counts, fields[0])
        places = np.tile(np.arange(groups.size), copies)
        return Totals(counts, self.join(np.concatenate(fields, axis=-1), places, groups.size))

    def merge(self, states: Sequence[Totals], groups: Grouping) -> Totals:
        lines = max(len(state.counts) for state in states)
        counts = [np.broadcast_to(each, (lines, each.shape[1])) for each, _ in states]
        fields = np.concatenate([state.fields for state in states], axis=-1)
        return Totals(
            _scatter(
                np.add, np.concatenate(counts, axis=1), groups.ids, groups.size, np.float64(0)
            ),
            self.join(fields, groups.ids, groups.size),
        )

    def join(self, fields: Any, ids: Ints, size: int) -> Any:
        """The totals of ``size`` groups, from totals that belong to the groups ``ids``."""
        return _scatter(self.combine, fields, ids, size, self.neutral(fields.dtype))


def _apart(like: Any) -> Any:
    """An empty array that shares no cache line with another, for which threads would contend."""
    return np.empty(like.size + 2 * _PADDING, like.dtype)[_PADDING:-_PADDING].reshape(like.shape)


def _scatter(combine: np.ufunc, totals: Any, ids: Ints, size: int, neutral: Any) -> Any:
    joined = np.full((*totals.shape[:-1], size), neutral)
    lines = int(np.prod(totals.shape[:-1]))
    places = ids + size * np.arange(lines)[:, None]
    with np.errstate(all="ignore"):
        combine.at(joined.reshape(-1), places.reshape(-1), totals.reshape(-1))
    return joined


class Size(Fold):
    op = kernels.COUNT

    def partial(self, batch: Batch) -> Totals:
        groups = batch.groups
        return Totals(groups.counts, np.empty((max(len(batch.arrays), 1), 0, groups.size)))

    def finish(self, state: Totals, dtype: Any) -> Columns:
        counts = new_array((len(state.fields), state.counts.shape[1]), np.int64)
        counts[:] = state.counts
        return columns_of(counts, dtype)


class Count(Size):
    def partial(self, batch: Batch) -> Totals:
        dtype = batch.arrays[0].dtype
        if isinstance(dtype, np.dtype) and dtype.kind in "biu":
            return super().partial(batch)
        counts, fields = Fold.partial(self, batch)
        return Totals(counts, fields[:, :0])

    def numbers(self, array: Array) -> Numbers:
        if isinstance(array, np.ndarray) and array.dtype.char in "fd":
            return numbers_of(array)
        mask = np.atleast_2d(pd.isna(array))
        return Numbers(mask.view(np.uint8), mask)


class Sum(Fold):
    """Integers wrap at 64 bits, so unsigned ones can share the loop of signed ones."""

    def __init__(self, min_count: int = 0) -> None:
        self.min_count = min_count

    def numbers(self, array: Array) -> Numbers:
        values, mask = numbers_of(array)
        return Numbers(values.view(np.int64) if values.dtype == np.uint64 else values, mask)

    def neutral(self, dtype: np.dtype[Any]) -> Any:
        return (np.float64 if dtype.kind == "f" else np.int64)(self.combine.identity)

    def finish(self, state: Totals, dtype: Any) -> Columns:
        totals = state.fields[:, 0]
        if dtype.kind == "u":
            totals = totals.view(np.uint64)
        return columns_of(totals, dtype, state.counts < self.min_count if self.min_count else None)


class Product(Sum):
    op, combine = kernels.MULTIPLY, np.multiply


class Mean(Fold):
    def finish(self, state: Totals, dtype: Any) -> Columns:
        totals = state.fields[:, 0]

        def divide(share: slice) -> None:
            with np.errstate(invalid="ignore"):
                totals[:, share] /= state.counts[:, share]

        threads.in_stretches(divide, *totals.shape[::-1])
        return columns_of(totals, dtype)


class WeightedMean(Fold):
    """Its fields are the sums of value times weight, and of weight, where both are valid."""

    def partial(self, batch: Batch) -> Totals:
        weights, unknown = numbers_of(batch.weights)
        weights = weights.astype(np.float64, copy=False)
        if unknown is not None:
            weights = np.where(unknown, np.nan, weights)
        parts = pieces(batch.arrays, numbers_of)
        sums = [self._sums(numbers, weights, batch.groups) for _, numbers in parts]
        return Totals(batch.groups.counts, np.concatenate(sums))

    def _sums(self, columns: Numbers, weights: Any, groups: Grouping) -> Any:
        with np.errstate(all="ignore"):
            products = columns.values * weights
        skipped = np.isnan(products) if columns.mask is None else np.isnan(products) | columns.mask
        count, weights = len(products), np.broadcast_to(weights, products.shape)
        both = [
            (slice(0, count), Numbers(products, skipped)),
            (slice(count, 2 * count), Numbers(weights, skipped)),
        ]
        return self.fold(both, groups).fields.reshape(2, count, groups.size).swapaxes(0, 1)

    def finish(self, state: Totals, dtype: Any) -> Columns:
        products, weights = state.fields[:, 0], state.fields[:, 1]
        with np.errstate(all="ignore"):
            return columns_of(products / weights, dtype, weights == 0)


class Least(Fold):
    op = kernels.LEAST
    combine: np.ufunc = np.minimum

    def neutral(self, dtype: np.dtype[Any]) -> Any:
        return dtype.type(np.inf if dtype.kind == "f" else np.iinfo(dtype).max)

    def finish(self, state: Totals, dtype: Any) -> Columns:
        return columns_of(state.fields[:, 0], dtype, state.counts == 0)


class Greatest(Least):
    op, combine = kernels.GREATEST, np.maximum

    def neutral(self, dtype: np.dtype[Any]) -> Any:
        return dtype.type(-np.inf if dtype.kind == "f" else np.iinfo(dtype).min)


class AnyTrue(Fold):
    """Whether some valid value is true; or with ``wanted=False``, whether none is false."""

    op, combine = kernels.GREATEST, np.maximum

    def __init__(self, wanted: bool = True) -> None:
        self.wanted = wanted

    def numbers(self, array: Array) -> Numbers:
        values, mask = numbers_of(array)
        found = (values != 0) & (values == values) if self.wanted else values == 0
        return Numbers((found if mask is None else found > mask).view(np.uint8))

    def neutral(self, dtype: np.dtype[Any]) -> Any:
        return np.uint8(0)

    def finish(self, state: Totals, dtype: Any) -> Columns:
        return columns_of(state.fields[:, 0] == self.wanted, dtype)


class Spread(Fold):
    """``var``, ``std`` or ``sem``. Its fields are count, mean and squares about that mean."""

    op, width = kernels.MOMENTS, 3

    def __init__(self, name: str, ddof: float = 1) -> None:
        self.name, self.ddof = name, ddof

    def join(self, fields: Any, ids: Ints, size: int) -> Any:
        def total(values: Any) -> Any:
            return _scatter(np.add, values, ids, size, np.float64(0))

        counts, means, squares = fields.transpose(1, 0, 2)
        # Measured from one of their own, means that lie close together keep their digits.
        origin = _scatter(np.fmax, np.where(counts, means, np.nan), ids, size, np.float64("nan"))
        with np.errstate(all="ignore"):
            gaps = np.where(counts, means - origin[:, ids], 0)
            count = total(counts)
            shift = total(counts * gaps) / count.clip(min=1)
            between = counts * (gaps - shift[:, ids]) ** 2
            mean = np.where(count, origin + shift, 0)
            return np.stack([count, mean, total(squares + between)], axis=1)

    def finish(self, state: Totals, dtype: Any) -> Columns:
        spreads = new_array(state.fields[:, 0].shape, np.float64)

        def work_out(share: slice) -> None:
            counts, _, squares = state.fields[..., share].transpose(1, 0, 2)
            spread = np.maximum(squares, 0, out=spreads[:, share])
            with np.errstate(all="ignore"):
                spread /= np.where(counts > max(self.ddof, 0), counts - self.ddof, np.nan)
                if self.name == "sem":
                    spread /= counts
                if self.name != "var":
                    np.sqrt(spread, out=spread)

        threads.in_stretches(work_out, *spreads.shape[::-1])
        return columns_of(spreads, dtype)
