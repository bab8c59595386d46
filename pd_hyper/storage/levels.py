"""An axis's labels as a stored field, and back."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pd_hyper.model.filters import Bounds
from pd_hyper.model.internals import array_of
from pd_hyper.model.labels import code_dtype, index_of, recode
from pd_hyper.model.lazy import lazy
from pd_hyper.model.level import CodedLevel, Level, RunLevel, ValueLevel
from pd_hyper.model.rows import Ints
from pd_hyper.storage.codec import Codec, coded, fixed_width, uncoded, whole
from pd_hyper.storage.table import MOST_LABELS

# Runs shorter than this take more memory than a code for each row.
_SHORTEST_RUN = 6


def encode_level(level: Level, codec: Codec, nested: bool, most_numbers: int = MOST_LABELS) -> Any:
    """A MultiIndex's level comes as a dictionary array, with few labels that no row has.

    Numbers and times come as they are if they have more labels than ``most_numbers``.
    """
    is_plain = not nested or isinstance(level.dtype, pd.CategoricalDtype)
    is_many = level.dtype.kind in "iufmM" and len(level.labels) > most_numbers
    # The missing label would turn integers into floats.
    if is_plain or (is_many and level.codes.min() >= 0):
        return codec.encode(array_of(level.values()))
    labels, codes = level.labels, level.codes
    low, high = int(codes.min()), int(codes.max())
    # Objects that no row has may not fit the form that was chosen.
    if low >= 0 and high - low < len(codes) and labels.dtype != object:
        labels, codes = labels[low : high + 1], codes - low if low else codes
    else:
        trimmed = level.trimmed()
        labels, codes = trimmed.labels, trimmed.codes
    return coded(codec.encode(array_of(labels)), codes)


def decode_level(stored: Any, codec: Codec, nested: bool, bounds: Bounds | None = None) -> Level:
    is_coded = pa.types.is_dictionary(stored.type)
    if not nested or isinstance(codec.dtype, pd.CategoricalDtype):
        return ValueLevel(index_of(codec.decode(stored)))
    if not is_coded and not stored.null_count:
        if bounds is None or not bounds.complete:
            return ValueLevel(index_of(codec.decode(stored)))
        if isinstance(codec.dtype, np.dtype) and codec.dtype.kind == "i":
            level = _by_lookup(fixed_width(stored, codec.dtype), bounds.labels)
            if level is not None:
                return level
    distinct, places = uncoded(stored)
    among = ValueLevel(index_of(codec.decode(distinct)))
    if among.is_labels:
        return CodedLevel(among.labels, places.astype(code_dtype(len(among)), copy=False))
    return CodedLevel(among.labels, recode(places, among.codes))


def _by_lookup(values: Ints, labels: pd.Index) -> Level | None:
    """Integers in a narrow range find their codes in a table, which is quicker than hashing."""
    numbers = array_of(labels)
    start = min(int(numbers[0]), 0)
    if int(numbers[-1]) - start >= min(8 * len(values), np.iinfo(values.dtype).max):
        return None
    lookup = np.zeros(int(numbers[-1]) - start + 1, code_dtype(len(labels)))
    lookup[numbers - start] = np.arange(len(labels))
    return CodedLevel(labels, lookup.take(values - start if start else values, mode="clip"))


def without_dictionary(stored: Any) -> Any:
    if not pa.types.is_dictionary(stored.type):
        return stored
    array = whole(stored)
    return array.dictionary.take(array.indices)


def box_level(labels: pd.Index, axis: int, boxes: Sequence[tuple[Any, Any]]) -> Level:
    """One axis of full boxes, each given as its lowest code and its span on every axis."""
    if len(boxes) > 1 and axis == len(boxes[0][1]) - 1 and min(it[axis] for _, it in boxes) > 1:
        return _LastOfBoxes(labels, axis, boxes)
    return _box_level(labels, axis, boxes)


class _LastOfBoxes(CodedLevel):
    """The one axis with a code for each row, which a reduction over it never asks for."""

    def __init__(self, labels: pd.Index, axis: int, boxes: Sequence[tuple[Any, Any]]) -> None:
        self.labels, self.memo, self._axis, self._boxes = labels, {}, axis, boxes

    def __len__(self) -> int:
        return sum(math.prod(spans) for _, spans in self._boxes)

    @lazy
    def codes(self) -> Ints:
        return _box_level(self.labels, self._axis, self._boxes).codes  # type: ignore[no-any-return]


def _box_level(labels: pd.Index, axis: int, boxes: Sequence[tuple[Any, Any]]) -> Level:
    dtype = code_dtype(len(labels))
    if all(spans[axis] == 1 for _, spans in boxes):
        offsets = np.array([0, *accumulate([math.prod(spans) for _, spans in boxes])])
        return RunLevel(labels, np.array([lows[axis] for lows, _ in boxes], dtype), offsets)
    codes, lengths = [], []
    for lows, spans in boxes:
        low, span, inner = lows[axis], spans[axis], math.prod(spans[axis + 1 :])
        outer = math.prod(spans[:axis])
        if span == 1:
            outer, inner = 1, outer * inner
        pattern = np.empty((outer, span), dtype)
        pattern[:] = np.arange(low, low + span, dtype=dtype)
        codes.append(pattern.ravel())
        lengths.append(inner)
    joined = codes[0] if len(codes) == 1 else np.concatenate(codes)
    if max(lengths) == 1:
        return CodedLevel(labels, joined)
    if len(codes) == 1:
        offsets = np.arange(0, len(joined) * lengths[0] + 1, lengths[0])
    else:
        offsets = np.append(0, np.repeat(lengths, [len(each) for each in codes]).cumsum())
    level = RunLevel(labels, joined, offsets)
    return level if min(lengths) >= _SHORTEST_RUN else CodedLevel(labels, level.codes)
