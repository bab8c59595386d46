"""The order of labels, and their integer codes.

Wherever an Index is called ``labels``, it is distinct, sorted in axis order and without the
missing label. A code is a position in it, or -1 for the missing label.
"""

import datetime as dt
import threading
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pd_hyper.errors import ArgumentError, ColumnTypeError
from pd_hyper.model.internals import array_of, bare_index, concat_arrays, view_cache
from pd_hyper.model.rows import Array, Ints, Mask, stable_order, take

EXACT_IN_FLOAT = 2**53
_SEARCHING = threading.Lock()
_MANY = 4096


def is_missing(label: Any) -> bool:
    return label is None or (pd.api.types.is_scalar(label) and bool(pd.isna(label)))


def sort_key(label: Any) -> tuple[Any, ...]:
    """A total order on labels of mixed types: numbers, then text, then each other kind."""
    if isinstance(label, str):
        return (1, label)
    if is_missing(label):
        return (9,)
    if isinstance(label, dt.datetime | np.datetime64):
        return (3, "naive" if getattr(label, "tzinfo", None) is None else "zoned", label)
    if isinstance(label, dt.timedelta | np.timedelta64):
        return (3, "duration", pd.Timedelta(label))
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, Real | Decimal | complex):
        return (0, label.real, label.imag)
    if isinstance(label, tuple):
        return (2, *map(sort_key, label))
    if isinstance(label, pd.Interval):
        return (4, sort_key(label.left), sort_key(label.right), label.closed)
    if isinstance(label, pd.Period):
        return (5, label.freqstr, label.ordinal)
    if isinstance(label, bytes | dt.date | dt.time):
        return (6, type(label).__name__, getattr(label, "tzinfo", None) is None, label)
    if type(label).__module__.startswith("cftime"):  # dates in the calendars of climate models
        return (6, label.calendar, True, label)
    return (7, type(label).__name__, repr(label))


def index_of(array: Array) -> pd.Index:
    """An Index on ``array``, with no copy and no guess at another dtype."""
    dtype = array.dtype
    is_number = isinstance(array, np.ndarray) and dtype.char in "?bBhHiIlLqQfd" and dtype.isnative
    if is_number or type(dtype) is pd.StringDtype or type(array) is pd.arrays.DatetimeArray:
        return bare_index(array)
    return pd.Index(array, dtype=dtype, copy=False, tupleize_cols=False)


def object_index(items: Iterable[Any]) -> pd.Index:
    return bare_index(np.fromiter(items, object))


def as_index(given: Any, what: str) -> pd.Index:
    """A user's list of labels as an Index of its own. A tuple in it is one label."""
    is_list = pd.api.types.is_list_like(given, allow_sets=False) and not isinstance(given, Mapping)
    if not is_list or getattr(given, "ndim", 1) != 1:
        raise ArgumentError(f"{what} must be a list or a one-dimensional array, not {given!r}.")
    if isinstance(given, pd.MultiIndex):
        return given.to_flat_index()
    if isinstance(given, pd.Index | pd.Series):
        return index_of(array_of(given).copy())
    if isinstance(given, np.ndarray) and given.dtype.kind in "iufcmM":
        given = given.astype(np.float32 if given.dtype == np.float16 else given.dtype.str[1:])
    return pd.Index(given, copy=True, tupleize_cols=False)


def concat_indexes(indexes: Sequence[pd.Index]) -> pd.Index:
    first, *others = indexes
    if not others:
        return first
    if all(_has_step(index) and index.dtype == first.dtype for index in indexes):
        return first.append(others)  # which keeps a step that goes on
    return index_of(concat_arrays([array_of(index) for index in indexes]))


def _has_step(index: pd.Index) -> bool:
    return isinstance(index, pd.RangeIndex) or getattr(index, "freq", None) is not None


def code_dtype(size: int) -> type[np.signedinteger[Any]]:
    """The narrowest codes for ``size`` labels, which a MultiIndex takes without a copy."""
    if size < 127:
        return np.int8
    return np.int16 if size < 32_767 else np.int32 if size < 2**31 - 1 else np.int64


def unsigned(codes: Ints) -> Ints:
    """A view of ``codes`` in which the missing label sorts last."""
    return codes.view(_UNSIGNED[codes.itemsize])


_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def are_labels(values: pd.Index) -> bool:
    """Whether ``values`` are already distinct, sorted and without the missing label."""
    if isinstance(array := array_of(values), pd.arrays.ArrowStringArray):
        # ``is_monotonic_increasing`` would first make a Python object of each value.
        return not values.hasnans and bool((array[1:] > array[:-1]).all())
    if values.dtype.kind == "c" or (values.dtype == object and values.inferred_type != "string"):
        return False
    if len(values) > _MANY and (numbers := plain_numbers(values)) is not None:
        return all((each[1:] > each[:-1]).all() for each in (numbers[:_MANY], numbers))
    if isinstance(values, pd.IntervalIndex):
        # pandas would build a tree of them, which never ends where an interval repeats often.
        return not values.hasnans and bool((array[1:] > array[:-1]).all())
    # An Index with a missing value is never monotonic, unless it is categorical or one long.
    return bool(values.is_monotonic_increasing and values.is_unique and not values.hasnans)


def factorize(values: pd.Index) -> tuple[pd.Index, Ints]:
    """The labels of ``values``, and the code of each value."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return every_category(values.dtype), values.codes
    if (dense := factorize_dense(array_of(values))) is not None:
        return dense
    if (by_sorting := _factorize_by_sorting(values)) is not None:
        return by_sorting
    try:
        codes, distinct = pd.factorize(array_of(values))
    except (TypeError, NotImplementedError) as error:
        raise ColumnTypeError(
            f"Values of dtype {values.dtype} cannot be the labels of an axis ({error})."
        ) from error
    labels = index_of(distinct)
    if are_labels(labels):
        return labels, codes.astype(code_dtype(len(labels)))
    if labels.dtype.kind == "c" or (labels.dtype == object and labels.inferred_type != "string"):
        keys = [sort_key(label) for label in labels]
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)
    else:
        order = labels.argsort()
    ranks = np.full(len(labels) + 1, -1, code_dtype(len(labels)))
    ranks[order] = np.arange(len(labels))
    return labels.take(order), ranks[codes]


def every_category(dtype: pd.CategoricalDtype) -> pd.Index:
    codes = np.arange(len(dtype.categories))
    return index_of(pd.Categorical.from_codes(codes, dtype=dtype, validate=False))


def places_in(known: pd.Index, wanted: Any) -> Ints:
    """``known.get_indexer(wanted)``, for an Index that other threads may search too."""
    # In pandas 2, a search finds nothing while another thread fills the Index's hash table.
    with _SEARCHING:
        return known.get_indexer(wanted)  # type: ignore[no-any-return]


def counted_codes(values: Array) -> tuple[pd.Index, Ints] | None:
    """For many integers in a short range, every integer in it, and each value's place there."""
    if len(values) < _MANY or not isinstance(values, np.ndarray) or values.dtype.kind not in "iu":
        return None
    low = values.min()
    size = int(values.max()) - int(low) + 1
    if size > min(len(values), np.iinfo(values.dtype).max):
        return None
    codes = np.subtract(values, low, out=np.empty(len(values), code_dtype(size)), casting="unsafe")
    return index_of(np.arange(size, dtype=values.dtype) + low), codes


def factorize_dense(values: Array) -> tuple[pd.Index, Ints] | None:
    """``factorize`` without hashing, for many integers that lie in a short range."""
    counted = counted_codes(values)
    if counted is None:
        return None
    (every, codes), size = counted, len(counted[0])
    present = occurrences(codes, size)[:-1]
    labels = index_of(array_of(every)[present])
    if len(labels) < size:
        codes = (present.cumsum() - 1).astype(code_dtype(len(labels))).take(codes)
    return labels, codes


def occurrences(codes: Ints, size: int) -> Mask:
    """Whether each of ``size`` labels is among ``codes``, and last whether the missing one is."""
    present = np.zeros(size + 1, bool)
    present[codes[:_MANY]] = True
    if len(codes) <= _MANY:
        return present
    if present[:-1].all():
        present[-1] = codes.min() < 0
        return present
    steps = codes[1:] - codes[:-1]
    if codes[0] >= 0 and unsigned(steps).max() <= 1:
        present[codes[0] : codes[-1] + 1] = True
    else:
        changes = steps != 0
        present[codes[1:][changes] if np.count_nonzero(changes) * 8 < len(codes) else codes] = True
    return present


def plain_numbers(values: pd.Index) -> Array | None:
    """NumPy numbers that compare as ``values`` do, if there are such and none is missing."""
    array = array_of(values)
    is_time = isinstance(array, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray)
    if not is_time and not (isinstance(array, np.ndarray) and array.dtype.kind in "iuf"):
        return None
    return None if values.hasnans else array.asi8 if is_time else array


def _factorize_by_sorting(values: pd.Index) -> tuple[pd.Index, Ints] | None:
    """Where most values differ, as timestamps do, one sort beats hashing and then sorting."""
    numbers = plain_numbers(values) if len(values) >= _MANY else None
    if numbers is None:
        return None
    sample = np.sort(numbers[:: len(numbers) // 1024])
    if np.count_nonzero(sample[1:] == sample[:-1]) * len(numbers) > 4 * len(sample) ** 2:
        return None
    size = int(numbers.max()) - int(numbers.min()) + 1 if numbers.dtype == np.int64 else 2**63
    if size << len(numbers).bit_length() <= 2**63:
        order = stable_order(numbers - numbers.min(), size)
    else:
        order = numbers.argsort()
    ordered = index_of(take(array_of(values), order))
    ranks = array_of(ordered)
    is_new = np.append(True, ranks[1:] != ranks[:-1])
    codes = np.empty(len(numbers), code_dtype(int(np.count_nonzero(is_new))))
    codes[order] = is_new.cumsum(dtype=codes.dtype) - 1
    return ordered if is_new.all() else ordered[is_new], codes


def recode(codes: Ints, new_codes: Ints) -> Ints:
    """``new_codes[codes]``, in which the missing label stays missing."""
    return take(np.append(new_codes, np.array(-1, new_codes.dtype)), codes)  # type: ignore[no-any-return]


def decode(labels: pd.Index, codes: Ints) -> pd.Index:
    """The label of each code. As in pandas, integers become floats to hold a missing label,
    unless that would round them."""
    if not len(codes) or codes.min() >= 0:
        return index_of(take(array_of(labels), codes))
    array = array_of(labels)
    if isinstance(array, np.ndarray) and array.dtype.kind in "iu" and len(array):
        if max(-int(array.min()), int(array.max())) > EXACT_IN_FLOAT:
            array = pd.array(array)
    elif isinstance(array, pd.arrays.IntervalArray) and array.dtype.subtype.kind in "iu":
        array = array.astype(pd.IntervalDtype("float64", array.closed))
    return index_of(pd.api.extensions.take(array, codes.astype(np.intp), allow_fill=True))


class LabelSet(NamedTuple):
    """The labels that occur on an axis."""

    labels: pd.Index
    has_missing: bool

    @property
    def size(self) -> int:
        return len(self.labels) + self.has_missing

    def with_missing(self) -> pd.Index:
        """All of them in axis order, which has the missing label last."""
        if not self.has_missing:
            return self.labels
        return decode(self.labels, np.append(np.arange(len(self.labels)), -1))

    @staticmethod
    def union(sets: "Sequence[LabelSet]") -> "LabelSet":
        labels, codes = unite([each.labels for each in sets])
        if isinstance(labels.dtype, pd.CategoricalDtype):
            occurring = [np.arange(len(labels)) if each is None else each for each in codes]
            labels = labels.take(np.unique(np.concatenate(occurring)))
        return LabelSet(labels, any(each.has_missing for each in sets))


def are_views(one: pd.Index, other: pd.Index) -> bool:
    """Whether both are known to be the same values, without a look at them."""
    return one is other or view_cache(one) is view_cache(other)


def unite(parts: Sequence[pd.Index]) -> tuple[pd.Index, list[Ints | None]]:
    """The labels of all ``parts``, and each part's codes in them: ``None`` where they are equal."""
    first = parts[0]
    if all(are_views(it, first) or (it.dtype == first.dtype and it.equals(first)) for it in parts):
        return first, [None] * len(parts)
    distinct = {id(part): part for part in parts}
    joined = concat_indexes(list(distinct.values()))
    if are_labels(joined):
        labels, codes = joined, np.arange(len(joined), dtype=code_dtype(len(joined)))
    else:
        labels, codes = factorize(joined)
    ends = np.cumsum([len(part) for part in distinct.values()])
    by_part = dict(zip(distinct, np.split(codes, ends[:-1]), strict=True))
    return labels, [by_part[id(part)] for part in parts]
