"""One axis's label for every row, in whichever of three forms it arrived.

A MultiIndex gives codes, a plain Index or a stored column gives values, and a store's manifest
gives runs. Each form works out the others only when asked.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pd_hyper.model import rows as row_sets
from pd_hyper.model.internals import array_of, view_cache
from pd_hyper.model.labels import (
    LabelSet,
    are_labels,
    code_dtype,
    concat_indexes,
    decode,
    factorize,
    index_of,
    occurrences,
    plain_numbers,
    recode,
    unite,
    unsigned,
)
from pd_hyper.model.lazy import lazy
from pd_hyper.model.rows import Array, Ints, Mask, Rows

# Runs are kept only where they are this long on average.
_SHORTEST_RUN = 6
_SAMPLE = 8192


class Runs(NamedTuple):
    """Run ``i`` is rows ``offsets[i]:offsets[i + 1]``, which all have ``codes[i]``."""

    codes: Ints
    offsets: Ints


class Level:
    """``labels`` are distinct and sorted, and may include some that no row has."""

    # What was derived from the rows. It outlives this object, so it never holds the rows.
    memo: dict[str, Any]
    labels: Any
    codes: Any

    def __len__(self) -> int:
        raise NotImplementedError

    def take(self, rows: Rows) -> "Level":
        raise NotImplementedError

    @property
    def dtype(self) -> Any:
        return self.labels.dtype

    @property
    def is_labels(self) -> bool:
        """Whether row ``i`` is known to have label ``i``."""
        return False

    def values(self) -> pd.Index:
        """The label of each row."""
        return decode(self.labels, self.codes)

    def for_pandas(self) -> tuple[pd.Index, Ints]:
        """A level and codes for a MultiIndex."""
        return self.labels, self.codes

    @property
    def ranks(self) -> Array:
        """A number for each row that compares as its label does, the missing one being last."""
        return unsigned(self.codes)

    @property
    def has_missing(self) -> bool:
        return bool(self.present[-1])

    def codes_at(self, rows: Rows) -> Ints:
        return row_sets.take(self.codes, rows)  # type: ignore[no-any-return]

    def search(self, low: int, high: int, start: int, stop: int) -> tuple[int, int]:
        """Among the sorted rows ``start:stop``, those with a code in ``range(low, high)``."""
        return _bisect(self.codes, low, high, start, stop)

    @property
    def runs(self) -> Runs | None:
        """The runs of equal labels, or ``None`` where they are too short to be of use."""
        if "runs" not in self.memo:
            self.memo["runs"] = None if self.is_labels else _find_runs(self)
        return self.memo["runs"]  # type: ignore[no-any-return]

    @property
    def present(self) -> Mask:
        """Whether some row has each label, and last whether one has the missing label."""
        if "present" not in self.memo:
            if self.is_labels:
                present = np.append(np.ones(len(self), bool), False)
            else:
                codes = self.codes if self.runs is None else self.runs.codes
                present = occurrences(codes, len(self.labels))
            self.memo["present"] = present
        return self.memo["present"]  # type: ignore[no-any-return]

    def occurring(self) -> LabelSet:
        if "uses every label" not in self.memo:
            self.memo["uses every label"] = self.present[:-1].all()
        labels = self.labels if self.memo["uses every label"] else self.labels[self.present[:-1]]
        return LabelSet(labels, bool(self.present[-1]))

    def recoded(self, labels: pd.Index, new_codes: Ints | None) -> "Level":
        """The same rows on other labels, in which old label ``i`` has ``new_codes[i]``."""
        codes = self.codes if new_codes is None else recode(self.codes, new_codes)
        return CodedLevel(labels, codes)

    @property
    def is_sparse(self) -> bool:
        """Whether a pass over the labels costs more than one over the rows, as in a small part."""
        return len(self.labels) > 8 * len(self) + _SAMPLE

    def trimmed(self) -> "Level":
        """Without the labels that no row has."""
        if self.is_sparse:
            used, codes = np.unique(self.codes, return_inverse=True)
            labels, lacks = self.labels.take(used[used >= 0]), (used[:1] < 0).sum()
            return CodedLevel(labels, (codes - lacks).astype(code_dtype(len(labels))))
        used = self.present[:-1]
        if used.all():
            return self
        labels = self.labels[used]
        return self.recoded(labels, (used.cumsum() - 1).astype(code_dtype(len(labels))))


class CodedLevel(Level):
    """A code for each row."""

    def __init__(self, labels: pd.Index, codes: Ints) -> None:
        self.labels, self.codes, self.memo = labels, codes, {}

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Rows) -> Level:
        return CodedLevel(self.labels, row_sets.take(self.codes, rows))


class PandasLevel(Level):
    """A level of a MultiIndex, whose labels may be unsorted or hold NaN."""

    def __init__(self, level: pd.Index, codes: Ints, memo: dict[str, Any]) -> None:
        self._level, self._codes, self.memo = level, codes, memo

    def __len__(self) -> int:
        return len(self._codes)

    @property
    def dtype(self) -> Any:
        return self._level.dtype

    @lazy
    def labels(self) -> pd.Index:
        sorting = _sorting(self._level)
        return self._level if sorting is None else sorting[0]

    @lazy
    def codes(self) -> Ints:
        sorting = _sorting(self._level)
        if sorting is None:
            return self._codes
        if "codes" not in self.memo:
            self.memo["codes"] = recode(self._codes, sorting[1])
        return self.memo["codes"]  # type: ignore[no-any-return]

    def take(self, rows: Rows) -> Level:
        return PandasLevel(self._level, row_sets.take(self._codes, rows), {})

    def for_pandas(self) -> tuple[pd.Index, Ints]:
        return self._level, self._codes


class ValueLevel(Level):
    """A value for each row, as in a plain Index."""

    def __init__(self, values: pd.Index) -> None:
        self._values, self.memo = values, view_cache(values)

    def __reduce__(self) -> tuple[Any, ...]:
        # The memo belongs to the index, and may hold a view of its memory.
        return ValueLevel, (self._values,)

    def __len__(self) -> int:
        return len(self._values)

    @property
    def dtype(self) -> Any:
        return self._values.dtype

    @property
    def is_labels(self) -> bool:
        return _are_labels(self._values)

    @lazy
    def numbers(self) -> Array | None:
        """Its values as plain numbers, which answer much without the cost of finding codes."""
        return plain_numbers(self._values)

    @property
    def ranks(self) -> Array:
        return super().ranks if self.numbers is None else self.numbers

    @property
    def has_missing(self) -> bool:
        return self.numbers is None and super().has_missing

    @lazy
    def labels(self) -> pd.Index:
        sorting = _sorting(self._values)
        return self._values if sorting is None else sorting[0]

    @lazy
    def codes(self) -> Ints:
        sorting = _sorting(self._values)
        return np.arange(len(self), dtype=code_dtype(len(self))) if sorting is None else sorting[1]

    def values(self) -> pd.Index:
        return self._values

    def take(self, rows: Rows) -> Level:
        if isinstance(rows, slice):
            return ValueLevel(self._values[rows])
        if isinstance(self._values, pd.RangeIndex):
            return ValueLevel(
                index_of(row_sets.positions(rows) * self._values.step) + self._values.start
            )
        return ValueLevel(index_of(row_sets.take(array_of(self._values), rows)))

    def search(self, low: int, high: int, start: int, stop: int) -> tuple[int, int]:
        if not self.is_labels:
            return super().search(low, high, start, stop)
        return min(max(low, start), stop), min(max(high, start), stop)


class RunLevel(Level):
    """A code for each run of rows. No run is empty."""

    def __init__(self, labels: pd.Index, codes: Ints, offsets: Ints) -> None:
        if len(codes) > 1 and not (changes := codes[1:] != codes[:-1]).all():
            starts = np.append(True, changes)
            codes, offsets = codes[starts], offsets[np.append(starts, True)]
        self._runs = Runs(codes.astype(code_dtype(len(labels)), copy=False), offsets)
        self.labels, self.memo = labels, {"runs": self._runs}

    def __len__(self) -> int:
        return int(self._runs.offsets[-1])

    @lazy
    def codes(self) -> Ints:
        codes, offsets = self._runs
        if len(codes) == 1:
            return np.full(offsets[1], codes[0])
        return codes.repeat(offsets[1:] - offsets[:-1])

    def codes_at(self, rows: Rows) -> Ints:
        codes, offsets = self._runs
        if "codes" in self.__dict__ or row_sets.count(rows) * 16 > len(self):
            return super().codes_at(rows)
        return codes[offsets.searchsorted(row_sets.positions(rows), "right") - 1]

    def search(self, low: int, high: int, start: int, stop: int) -> tuple[int, int]:
        codes, offsets = self._runs
        rows = offsets.data
        runs = _bisect(codes, low, high, bisect_right(rows, start) - 1, bisect_left(rows, stop))
        return min(max(rows[runs[0]], start), stop), min(max(rows[runs[1]], start), stop)

    def take(self, rows: Rows) -> Level:
        if not isinstance(rows, slice) or rows.start == rows.stop:
            return CodedLevel(self.labels, self.codes_at(rows))
        codes, offsets = self._runs
        first, last = offsets.searchsorted(rows.start, "right") - 1, offsets.searchsorted(rows.stop)
        cut = offsets[first : last + 1] - rows.start
        cut[0], cut[-1] = 0, rows.stop - rows.start
        return RunLevel(self.labels, codes[first:last], cut)

    def recoded(self, labels: pd.Index, new_codes: Ints | None) -> Level:
        codes, offsets = self._runs
        return RunLevel(labels, codes if new_codes is None else recode(codes, new_codes), offsets)


def concat_levels(levels: Sequence[Level]) -> Level:
    """The rows of ``levels``, one after another."""
    levels = [level for level in levels if len(level)] or levels[:1]
    if len(levels) == 1:
        return levels[0]
    if all(isinstance(level, ValueLevel) for level in levels):
        return ValueLevel(concat_indexes([level.values() for level in levels]))
    labels, new_codes = unite([level.labels for level in levels])
    levels = [level.recoded(labels, codes) for level, codes in zip(levels, new_codes, strict=True)]
    runs = [level._runs for level in levels if isinstance(level, RunLevel)]
    if len(runs) < len(levels):
        return CodedLevel(labels, np.concatenate([level.codes for level in levels]))
    lengths = np.concatenate([[0], *(each.offsets[1:] - each.offsets[:-1] for each in runs)])
    return RunLevel(labels, np.concatenate([each.codes for each in runs]), lengths.cumsum())


def _bisect(codes: Ints, low: int, high: int, start: int, stop: int) -> tuple[int, int]:
    # For one value, this takes a third of the time that searchsorted spends on its arguments.
    view = unsigned(codes).data
    start = bisect_left(view, low, start, stop)
    return start, bisect_left(view, high, start, stop)


def _sorting(values: pd.Index) -> tuple[pd.Index, Ints] | None:
    """The labels and codes of ``values``, or ``None`` if they are their own labels."""
    cache = view_cache(values)
    if "sorting" not in cache:
        cache["sorting"] = None if _are_labels(values) else factorize(values)
    return cache["sorting"]  # type: ignore[no-any-return]


def _are_labels(values: pd.Index) -> bool:
    cache = view_cache(values)
    if "are labels" not in cache:
        cache["are labels"] = are_labels(values)
    return cache["are labels"]  # type: ignore[no-any-return]


def _find_runs(level: Level) -> Runs | None:
    ranks = level.ranks
    if len(ranks) > _SAMPLE:
        sample = ranks[len(ranks) // 2 :][:_SAMPLE]
        if np.count_nonzero(sample[1:] != sample[:-1]) * _SHORTEST_RUN > _SAMPLE:
            return None
    starts = np.ones(len(ranks) + 1, bool)
    np.not_equal(ranks[1:], ranks[:-1], out=starts[1:-1])
    offsets = starts.nonzero()[0]
    if (len(offsets) - 2) * _SHORTEST_RUN > len(ranks):
        return None
    return Runs(level.codes[offsets[:-1]], offsets)
