"""What a frame should look like: its axes in order, and its columns."""

import os
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pd_hyper.errors import ArgumentError, SchemaError, StoreNotFoundError, WriteError
from pd_hyper.model.axis import Axis
from pd_hyper.model.labels import as_index
from pd_hyper.model.lossless import cast_labels
from pd_hyper.model.names import Names, listing, suggestion

_AXIS_OPTIONS = ("dtype", "unit", "labels", "open")
_COLUMN_OPTIONS = ("dtype", "unit")


class Field:
    """One axis or column of a schema. What is ``None`` is left free.

    ``labels`` are an axis's allowed labels, in the order in which an array holds them. An
    ``open`` axis may have others too.
    """

    name: Hashable
    dtype: Any
    unit: str | None
    labels: pd.Index | None
    open: bool

    def __init__(
        self,
        name: Hashable,
        dtype: Any = None,
        unit: str | None = None,
        labels: Any = None,
        open: bool = False,
    ) -> None:
        if not isinstance(unit, str | None) or not isinstance(open, bool):
            raise SchemaError(f"For {name!r}, unit must be text, and open true or false.")
        dtype = None if dtype is None else _dtype(name, dtype)
        if labels is not None:
            labels = as_index(labels, f"The labels of {name!r}")
            if isinstance(dtype, pd.CategoricalDtype) and dtype.categories is None:
                dtype = pd.CategoricalDtype(labels.dropna().unique(), dtype.ordered)
            labels = labels if dtype is None else cast_labels(labels, dtype, name)
        self.__dict__.update(name=name, dtype=dtype, unit=unit, labels=labels, open=open)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A schema cannot be changed. Make a new one with schema.replace(...).")

    @property
    def is_closed(self) -> bool:
        """Whether only ``labels`` are allowed."""
        return self.labels is not None and not self.open

    def options(self) -> dict[str, Any]:
        """What is not left free."""
        given = {option: getattr(self, option) for option in _AXIS_OPTIONS}
        return {key: each for key, each in given.items() if each is not None and each is not False}

    def _identity(self) -> tuple[Any, ...]:
        return self.name, str(self.dtype), self.unit, self.labels is None, self.open

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Field):
            return NotImplemented
        alike = self._identity() == other._identity() and self.dtype == other.dtype
        return bool(alike and (self.labels is None or self.labels.equals(other.labels)))

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        facts = ["any dtype" if self.dtype is None else str(self.dtype)]
        facts += [f"in {self.unit}"] if self.unit else []
        if self.labels is not None:
            facts += [f"{'such as' if self.open else 'one of'} {listing(self.labels, 6)}"]
        return f"{self.name!r}: {', '.join(facts)}"


class Schema:
    """Axis names in order, with their dtypes, units and allowed labels, and the columns.

    ``axes`` and ``columns`` are each a list of names, or map a name to a dtype or to a dict of
    ``dtype`` and ``unit``. An axis's dict also takes ``labels`` and ``open``, and a list in its
    place is its labels. Without ``columns``, any columns are allowed.

    >>> ph.Schema({"temp": {"dtype": "int16", "unit": "degC"}, "rate": ["1C", "2C"]}, ["voltage"])
    Schema
      axis   'temp': int16, in degC
      axis   'rate': any dtype, one of '1C', '2C'
      column 'voltage': any dtype
    """

    def __init__(self, axes: Any, columns: Any = None) -> None:
        self._axes = _fields(axes, "axis", _AXIS_OPTIONS)
        self._columns = None if columns is None else _fields(columns, "column", _COLUMN_OPTIONS)
        if not self._axes:
            raise SchemaError("A schema needs at least one axis.")

    @property
    def names(self) -> Names:
        """The names of the axes, in order."""
        return tuple(self.axes)

    @property
    def axes(self) -> dict[Hashable, Field]:
        """Each axis by name, with its ``dtype``, ``unit``, ``labels`` and ``open``."""
        return {field.name: field for field in self._axes}

    @property
    def columns(self) -> dict[Hashable, Field] | None:
        """Each column by name, or ``None`` if any columns are allowed."""
        return None if self._columns is None else {field.name: field for field in self._columns}

    @property
    def units(self) -> dict[Hashable, str]:
        """The unit of each axis and column that has one."""
        return {field.name: field.unit for field in self._all() if field.unit is not None}

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Schema":
        """Read a TOML file, such as ``save`` writes.

        >>> df.hyper.schema.save("axes.toml")
        >>> ph.Schema.load("axes.toml") == df.hyper.schema
        True
        """
        from pd_hyper.model import schema_file

        try:
            return Schema(**schema_file.loads(Path(path).expanduser().read_text("utf-8-sig")))
        except (FileNotFoundError, IsADirectoryError) as error:
            raise StoreNotFoundError(f"There is no schema file at {path}.") from error
        except (ValueError, TypeError, NotImplementedError) as error:
            raise SchemaError(f"{path} is not a valid schema. {error}") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a TOML file that is meant to be read and edited. It replaces any at ``path``.

        >>> ph.Schema({"temp": "int16"}).save("axes.toml")
        """
        from pd_hyper.model import schema_file

        columns = {} if self._columns is None else {"columns": self._columns}
        try:
            text = schema_file.dumps({"axes": self._axes, **columns})
            back = Schema(**schema_file.loads(text))
        except (ValueError, TypeError, NotImplementedError) as error:
            raise SchemaError(f"This schema cannot be saved. {error}") from error
        for field, read in zip(self._all(), back._all(), strict=True):
            if field != read:
                raise SchemaError(
                    f"TOML cannot hold {field} exactly. Leave its labels or its dtype out, as in "
                    f"schema.replace({field.name!r}, labels=None)."
                )
        try:
            Path(path).expanduser().write_text(text, "utf-8")
        except OSError as error:
            raise WriteError(f"The schema could not be written to {path}: {error}") from error

    def _all(self) -> tuple[Field, ...]:
        return (*self._axes, *(self._columns or ()))

    def replace(self, name: Hashable, /, **options: Any) -> "Schema":
        """A schema in which one axis or column has other options.

        >>> ph.Schema({"rate": ["1C"]}).replace("rate", open=True).axes["rate"].open
        True
        """
        axes: dict[Hashable, Any] = self.axes
        columns: dict[Hashable, Any] | None = self.columns
        fields = axes if name in axes or columns is None else columns
        if name not in fields:
            known = [*axes, *(columns or ())]
            raise SchemaError(
                f"The schema has no {name!r}. It has {listing(known)}.{suggestion(name, known)}"
            )
        fields[name] = fields[name].options() | options
        return Schema(axes, columns)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Schema):
            return NotImplemented
        return (self._axes, self._columns) == (other._axes, other._columns)

    def __hash__(self) -> int:
        return hash((self._axes, self._columns))

    def __repr__(self) -> str:
        lines = [f"  axis   {field}" for field in self._axes]
        return "\n".join(["Schema", *lines, *(f"  column {each}" for each in self._columns or ())])


def _fields(given: Any, role: str, valid: tuple[str, ...]) -> tuple[Field, ...]:
    if isinstance(given, Mapping):
        pairs = list(given.items())
    elif isinstance(given, Iterable) and not isinstance(given, str | bytes | set | frozenset):
        pairs = [(x.name, x) if isinstance(x, Field | Axis) else (x, None) for x in given]
    else:
        raise ArgumentError(f"Give each {role} in a list of names or in a dict, not as {given!r}.")
    seen: set[Hashable] = set()
    for name, _ in pairs:
        if not pd.api.types.is_hashable(name) or name in seen:
            raise SchemaError(f"Each {role} of a schema needs a name of its own, unlike {name!r}.")
        seen.add(name)
    return tuple([_field(name, spec, role, valid) for name, spec in pairs])


def _field(name: Hashable, spec: Any, role: str, valid: tuple[str, ...]) -> Field:
    options = _options(name, spec, role, valid)
    return spec if isinstance(spec, Field) and spec.name is name else Field(name, **options)


def _options(name: Hashable, spec: Any, role: str, valid: tuple[str, ...]) -> Mapping[str, Any]:
    if isinstance(spec, Field):
        spec = spec.options()
    elif isinstance(spec, Axis):
        spec = {"labels": spec.labels, "unit": spec.unit}
    elif not isinstance(spec, Mapping):
        spec = {"labels" if pd.api.types.is_list_like(spec) else "dtype": spec}
    for option in spec:
        if option not in valid:
            raise SchemaError(
                f"The {role} {name!r} has no option {option!r}. The options are {listing(valid)}."
                + suggestion(option, valid)
            )
    return spec  # type: ignore[no-any-return]


def _dtype(name: Hashable, dtype: Any) -> Any:
    try:
        # A Series turns NumPy's own kinds, such as fixed-width text, into those that pandas holds.
        found = pd.api.types.pandas_dtype(dtype)
        is_number = isinstance(found, np.dtype) and found.kind in "biuf"
        is_held = is_number or isinstance(found, pd.CategoricalDtype)
        return found if is_held else pd.Series(dtype=found).dtype
    except (TypeError, ValueError, NotImplementedError) as error:
        raise SchemaError(
            f"{dtype!r}, given for {name!r}, is not a pandas dtype ({error}). Use one such as "
            "'int64', 'float32', 'str', 'category' or 'datetime64[us, UTC]'."
        ) from error
