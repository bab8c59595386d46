"""A reduction as plain data, and how it runs on one block or on many."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pd_hyper.compute.numbers import is_number
from pd_hyper.compute.reduce.bins import Kept
from pd_hyper.compute.reduce.folds import WeightedMean
from pd_hyper.compute.reduce.grouping import Grouping, group
from pd_hyper.compute.reduce.reducer import Batch, Columns, Mergeable, State
from pd_hyper.compute.reduce.statistic import NEED_NUMBERS, Statistic
from pd_hyper.errors import ColumnTypeError, HyperError
from pd_hyper.model.block import Block
from pd_hyper.model.internals import Pandas, frame_of, frame_of_stack, series_of, stacked_numbers
from pd_hyper.model.keys import Keys
from pd_hyper.model.labels import code_dtype, factorize
from pd_hyper.model.layout import Layout
from pd_hyper.model.level import CodedLevel, ValueLevel
from pd_hyper.model.names import show
from pd_hyper.model.rows import Array

# A column of the result: a statistic of the input column at a position, or of none for ``size``.
Output = tuple[Statistic, int | None]


class Job(NamedTuple):
    """One statistic of all the columns that share a dtype."""

    statistic: Statistic
    reducer: Any
    dtype: Any
    columns: list[int]
    outputs: list[int]


class Partial(NamedTuple):
    """The state of each job, for ``size`` groups that have these keys."""

    keys: Any
    size: int
    states: list[State]


class Reduction(NamedTuple):
    """With no axis kept, the result has one group, on a placeholder axis."""

    kept: tuple[Kept, ...]
    jobs: list[Job]
    columns: pd.Index
    is_series: bool
    attrs: dict[Hashable, Any]
    weights: int | None = None
    # The labels of a last axis, where each group gives several rows.
    quantiles: pd.Index | None = None

    @property
    def merges(self) -> bool:
        return all(isinstance(job.reducer, Mergeable) for job in self.jobs)

    def __call__(self, block: Block, *, trim: bool = False) -> Block:
        """The result for groups that ``block`` holds whole.

        ``trim`` drops the labels that no group has. Parts keep them, to be joined the faster.
        """
        groups, results = self._group(block), []
        for job in self.jobs:
            with _explained(job, block):
                results.append(job.reducer.reduce(self._batch(job, block, groups), job.dtype))
        keys = groups.keys
        if trim and keys is not None:
            keys = keys.remembered("trimmed", lambda: Keys([it.trimmed() for it in keys.levels]))
        return self._assemble(keys, results)

    def partial(self, block: Block) -> Partial:
        groups, states = self._group(block), []
        for job in self.jobs:
            with _explained(job, block):
                states.append(job.reducer.partial(self._batch(job, block, groups)))
        return Partial(groups.keys, groups.size, states)

    def merge(self, partials: Sequence[Partial]) -> Partial:
        if len(partials) == 1:
            return partials[0]
        if self.kept:
            keys = Keys.concat([each.keys for each in partials])
            groups = group(keys, keys.axes)
        else:
            groups = Grouping.of_ids(np.zeros(len(partials), int), 1)
        by_job = zip(self.jobs, *[each.states for each in partials], strict=True)
        states = [job.reducer.merge(states, groups) for job, *states in by_job]
        return Partial(groups.keys, groups.size, states)

    def finish(self, partial: Partial) -> Block:
        states = zip(self.jobs, partial.states, strict=True)
        return self._assemble(
            partial.keys, [job.reducer.finish(it, job.dtype) for job, it in states]
        )

    def narrowed(self, outputs: Sequence[int] | None) -> tuple["Reduction", tuple[int, ...]]:
        """The plan for some of the outputs, on only the input columns that come with it."""
        outputs = range(len(self.columns)) if outputs is None else outputs
        places = {output: place for place, output in enumerate(outputs)}
        jobs = []
        for job in self.jobs:
            wanted = [i for i, output in enumerate(job.outputs) if output in places]
            if wanted:
                columns = [job.columns[i] for i in wanted] if job.columns else []
                jobs.append(
                    job._replace(columns=columns, outputs=[places[job.outputs[i]] for i in wanted])
                )
        weights = [self.weights] if jobs and self.weights is not None else []
        needed = sorted({column for job in jobs for column in job.columns}.union(weights))
        given = {column: place for place, column in enumerate(needed)}
        return self._replace(
            jobs=[job._replace(columns=[given[each] for each in job.columns]) for job in jobs],
            columns=self.columns.take(list(outputs)),
            is_series=self.is_series and len(outputs) == 1,
            weights=given[weights[0]] if weights else None,
        ), tuple(needed)

    def _group(self, block: Block) -> Grouping:
        keys = block.keys
        if all(each.relabel is None for each in self.kept):
            return group(keys, tuple([each.axis for each in self.kept]))
        keys = Keys([each.level(keys.levels[each.axis]) for each in self.kept])
        return group(keys, keys.axes)

    def _batch(self, job: Job, block: Block, groups: Grouping) -> Batch:
        arrays = stacked_numbers(block.values, job.columns)
        if arrays is None:
            arrays = [block.arrays[column] for column in job.columns]
        is_unchecked = job.statistic.how in NEED_NUMBERS and arrays[0].dtype == object
        if is_unchecked and any(isinstance(it, str) for array in arrays for it in array[:100]):
            raise TypeError("it holds text")
        weights = None if self.weights is None else block.arrays[self.weights]
        return Batch(arrays, groups, block, weights)

    def _values(self, results: Sequence[Columns], rows: int) -> Pandas:
        if self.is_series:
            return series_of(results[0][0], self.columns[0])
        if len(results) == 1 and isinstance(results[0], np.ndarray):
            return frame_of_stack(results[0], self.columns)
        arrays: list[Array] = [None] * len(self.columns)
        for job, columns in zip(self.jobs, results, strict=True):
            for output, array in zip(job.outputs, columns, strict=True):
                arrays[output] = array
        return frame_of(arrays, self.columns, rows)

    def _assemble(self, keys: Keys | None, results: Sequence[Columns]) -> Block:
        names = tuple([each.name for each in self.kept]) or (None,)
        keys = Keys([ValueLevel(pd.RangeIndex(1))]) if keys is None else keys
        if any(each.dtype is not None for each in self.kept):
            keys = Keys(list(map(Kept.cast, self.kept, keys.levels)))
        if self.quantiles is not None:
            keys, names = _with_positions(keys, len(self.quantiles)), (*names, None)
        block = Block(keys, names, self._values(results, len(keys)), self.attrs).sorted()
        if self.quantiles is None:
            return block
        *outer, positions = block.keys.levels
        labelled = Keys([*outer, positions.recoded(*factorize(self.quantiles))])
        return block.with_keys(labelled).ranked(block.keys)


def _with_positions(keys: Keys, count: int) -> Keys:
    """Each key ``count`` times, numbered on a last axis."""
    outer = keys.take(np.arange(len(keys)).repeat(count))
    positions = np.tile(np.arange(count, dtype=code_dtype(count)), len(keys))
    return Keys([*outer.levels, CodedLevel(pd.Index(np.arange(count)), positions)])


def plan_jobs(layout: Layout, outputs: Sequence[Output], weighted: bool) -> list[Job]:
    jobs: dict[Any, Job] = {}
    job = previous = None
    for output, (statistic, column) in enumerate(outputs):
        dtype = np.dtype(int) if column is None else layout.dtypes[column]
        if job is None or statistic is not job.statistic or dtype is not previous:
            # Equal extension dtypes may still differ, as categories do in their order.
            key, previous = (statistic, dtype if isinstance(dtype, np.dtype) else id(dtype)), dtype
            if key not in jobs:
                jobs[key] = _new_job(statistic, dtype, weighted, layout.columns, column)
            job = jobs[key]
        job.outputs.append(output)
        if column is not None:
            job.columns.append(column)
    return list(jobs.values())


def _new_job(statistic: Statistic, dtype: Any, weighted: bool, labels: pd.Index, at: Any) -> Job:
    try:
        if weighted and not is_number(dtype):
            raise TypeError(statistic.name)
        reducer = WeightedMean() if weighted else statistic.reducer(dtype)
        return Job(statistic, reducer, statistic.result_dtype(dtype), [], [])
    except TypeError as error:
        raise _refusal(statistic, f"{show(labels[at])} ({dtype})") from error


@contextmanager
def _explained(job: Job, block: Block) -> Iterator[None]:
    """Python objects show only in their values whether a statistic applies to them."""
    try:
        yield
    except (TypeError, ValueError, NotImplementedError) as error:
        if callable(job.statistic.how) or isinstance(error, HyperError) or not job.columns:
            raise
        dtype = block.arrays[job.columns[0]].dtype
        if is_number(dtype):
            raise
        labels = " or ".join(show(block.columns[column]) for column in job.columns[:5])
        raise _refusal(job.statistic, f"{labels} ({dtype}: {str(error)[:200]})") from error


def _refusal(statistic: Statistic, column: str) -> ColumnTypeError:
    return ColumnTypeError(
        f"Cannot take the {statistic.name} of the column {column}. Select the other columns "
        "first, convert it with astype, or pass numeric_only=True to skip it."
    )
