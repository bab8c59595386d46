"""How fields become Parquet columns, and which encoding suits each."""

import base64
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pd_hyper.model.lazy import lazy
from pd_hyper.model.rows import Array
from pd_hyper.storage.batches import Batch
from pd_hyper.storage.codec import fixed_width, whole
from pd_hyper.storage.design import Design
from pd_hyper.storage.levels import without_dictionary
from pd_hyper.storage.parquet.chunks import TEXT, leaf_count
from pd_hyper.storage.parquet.names import field_names

DELTA = "DELTA_BINARY_PACKED"
_SAMPLE = 2048
_FLOATS = (pa.float32(), pa.float64())
# Each row group repeats the dictionary that it is given, used or not.
_SHARED_DICTIONARY = 256


class Columns:
    """How the fields of a design become Parquet columns."""

    def __init__(self, design: Design) -> None:
        self.codecs, self.axes = design.codecs(), len(design.layout.names)
        self.options = {
            "compression": design.options["compression"],
            "data_page_version": "1.0",
            "store_schema": False,
            "write_batch_size": 1 << 14,
            "max_rows_per_page": 1 << 20,
        }
        self.schema = pa.schema(
            pa.field(name, codec.arrow, codec.nullable or field < self.axes)
            for field, (name, codec) in enumerate(
                zip(field_names(design.layout), self.codecs, strict=True)
            )
        )
        self.metadata = {"ARROW:schema": base64.b64encode(self.schema.serialize())}

    def first_leaves(self) -> list[int] | None:
        """Where each field's leaf columns start, the positions' too; ``None`` if each has one."""
        kinds = [codec.arrow for codec in self.codecs]
        counts = [1 if pa.types.is_primitive(each) else leaf_count(each) for each in kinds]
        return None if max(counts) == 1 else np.cumsum([0, *counts, 1]).tolist()


class Encoded:
    """A batch as an Arrow table, whose blocks may go to several files."""

    def __init__(self, batch: Batch, columns: Columns) -> None:
        self.offsets, self._rank, self._axes = batch.offsets, batch.block.rank, columns.axes
        arrays = [_for_writer(batch.field(*each, 0)) for each in enumerate(columns.codecs)]
        pairs = zip(columns.schema, arrays, strict=True)
        schema = pa.schema([field.with_type(array.type) for field, array in pairs])
        self._arrays, self.table = arrays, pa.Table.from_arrays(arrays, schema=schema)
        self._long = [
            field
            for field, array in enumerate(arrays)
            if isinstance(array, pa.DictionaryArray) and len(array.dictionary) > _SHARED_DICTIONARY
        ]

    def block(self, number: int) -> tuple[pa.Table, Array | None]:
        """Its rows, and their positions if those are stored."""
        start, stop = self.offsets[number : number + 2].tolist()
        table = self.table.slice(start, stop - start)
        for field in self._long:
            table = table.set_column(field, table.field(field), _trimmed(whole(table[field])))
        return table, self._rank[start:stop] if isinstance(self._rank, np.ndarray) else None

    @lazy
    def encodings(self) -> dict[str, Any]:
        """A dictionary for text and for quantised readings, and otherwise what suits the type."""
        dictionaries, others, block_rows = [], {}, int(np.diff(self.offsets).max())
        for field, (name, array) in enumerate(
            zip(self.table.column_names, self._arrays, strict=True)
        ):
            kind = array.type
            is_float = kind in _FLOATS
            is_number = is_float or pa.types.is_integer(kind) or pa.types.is_timestamp(kind)
            may_repeat = is_float or field >= self._axes
            if is_number and not (may_repeat and _repeats_much(array, block_rows)):
                others[name] = "BYTE_STREAM_SPLIT" if is_float else DELTA
            else:
                dictionaries.append(name)
        return {"use_dictionary": dictionaries or False, "column_encoding": others or None}


def _for_writer(array: Any) -> Any:
    """Arrow writes codes as they are only for text, which spares it hashing every value."""
    if not pa.types.is_dictionary(array.type) or array.type.value_type not in TEXT:
        return without_dictionary(array)
    return whole(array).cast(pa.dictionary(pa.int32(), array.type.value_type))


def _trimmed(array: pa.DictionaryArray) -> pa.DictionaryArray:
    low, high = (end or 0 for end in pc.min_max(array.indices).as_py().values())
    if high - low > len(array) // 4:
        return without_dictionary(array).dictionary_encode()
    codes = pc.subtract(array.indices, pa.scalar(low, pa.int32()))
    return pa.DictionaryArray.from_arrays(codes, array.dictionary[low : high + 1], safe=False)


def _repeats_much(array: Any, block_rows: int) -> bool:
    """Whether a block has far fewer distinct values than rows, judged by a sample's repeats."""
    values = fixed_width(array.slice(0, block_rows), f"u{array.type.byte_width}", writable=False)
    sample = np.sort(values[_scattered(len(values))] if len(values) > _SAMPLE else values)
    repeats = np.count_nonzero(sample[1:] == sample[:-1])
    return bool(2 * repeats > len(sample) or repeats * block_rows > 1.5 * len(sample) ** 2)


def _scattered(length: int) -> Array:
    """Distinct rows at uneven steps, which do not keep time with the curves."""
    step = length // _SAMPLE
    places = np.arange(_SAMPLE)
    return places * step + places * places // 7 % step
