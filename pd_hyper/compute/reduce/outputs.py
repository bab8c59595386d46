"""The columns of a reduction's result: which statistic of which column, and under what label."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pd_hyper.compute.reduce.plan import Output
from pd_hyper.compute.reduce.statistic import UNITLESS, Statistic
from pd_hyper.errors import ArgumentError
from pd_hyper.model.internals import Pandas, row_of
from pd_hyper.model.labels import object_index
from pd_hyper.model.layout import Layout
from pd_hyper.model.names import find_columns, listing


class Outputs(NamedTuple):
    wanted: list[Output]
    columns: pd.Index
    is_series: bool
    attrs: dict[Hashable, Any]
    # Whether the labels end in a level that names the statistic.
    is_stacked: bool = False
    weights: int | None = None
    quantiles: pd.Index | None = None

    def total(self, result: Pandas, layout: Layout) -> Any:
        """The result of the only group, shaped as pandas does for a whole frame."""
        if self.quantiles is not None:
            return result.set_axis(self.quantiles)
        if self.is_series:
            return result.iloc[0]
        if layout.is_series:
            return result.iloc[0].rename(layout.columns[0])
        if self.is_stacked:
            return self._table(result)
        options = dict(self.wanted[0][0].options) if self.wanted else {}
        row = row_of(result, 0, options.get("q")) if self.wanted else result.iloc[0].rename(None)
        row.attrs = result.attrs
        return row

    def _table(self, result: pd.DataFrame) -> pd.DataFrame:
        """A row for each statistic, and a column for each of the input's."""
        places: dict[int | None, list[int]] = {}
        for place, (_, column) in enumerate(self.wanted):
            places.setdefault(column, []).append(place)
        if not places:
            return pd.DataFrame(columns=self.columns.droplevel(-1))
        names = self.columns.get_level_values(-1)
        table = pd.concat(
            [result.iloc[:, each].iloc[0].set_axis(names[each]) for each in places.values()],
            axis=1,
            sort=False,
        )
        return table.set_axis(self.columns.droplevel(-1)[[at[0] for at in places.values()]], axis=1)


def choose_outputs(
    layout: Layout, how: Any, numeric_only: bool = False, weights: int | None = None
) -> Outputs:
    """What ``agg(how)`` gives. The column at ``weights`` is not among them."""
    if isinstance(how, Mapping):
        return _by_column(layout, how)
    statistics = _statistics(how)
    columns: Sequence[int] = range(len(layout.dtypes))
    if numeric_only or weights is not None:
        columns = [
            column
            for column, dtype in enumerate(layout.dtypes)
            if column != weights and (not numeric_only or _is_reducible(dtype, statistics))
        ]
        columns = columns or ([0] if layout.is_series else [])
    if _is_several(how):
        wanted: list[Output] = [(each, column) for column in columns for each in statistics]
        return _stacked(layout, wanted)
    statistic = statistics[0]
    if statistic.how == "size" and not layout.is_series:
        return Outputs([(statistic, None)], object_index([None]), True, _attrs(layout, statistics))
    labels = layout.columns if isinstance(columns, range) else layout.columns.take(columns)
    q = dict(statistic.options).get("q")
    return Outputs(
        [(statistic, column) for column in columns],
        labels,
        layout.is_series,
        _attrs(layout, statistics),
        weights=weights,
        quantiles=pd.Index(np.array(q, float)) if isinstance(q, tuple) else None,
    )


def _by_column(layout: Layout, how: Mapping[Any, Any]) -> Outputs:
    if not how:
        raise ArgumentError("agg needs at least one reduction, such as {'voltage': 'mean'}.")
    wanted: list[Output] = [
        (statistic, column)
        for label, each in how.items()
        for column in find_columns(layout.columns, label)
        for statistic in _statistics(each)
    ]
    if any(map(_is_several, how.values())):
        return _stacked(layout, wanted)
    labels = layout.columns.take([column for _, column in wanted])
    return Outputs(wanted, labels, False, _attrs(layout, [each for each, _ in wanted]))


def _stacked(layout: Layout, wanted: list[Output]) -> Outputs:
    names = pd.Index([statistic.name for statistic, _ in wanted])
    if not layout.is_series:
        outer = layout.columns.take([column for _, column in wanted])
        levels = [outer.get_level_values(level) for level in range(outer.nlevels)]
        # As in pandas, levels are in order of appearance, so that a slice of the columns works.
        codes, labels = zip(*(level.factorize() for level in (*levels, names)), strict=True)
        names = pd.MultiIndex(labels, codes, names=[*outer.names, None])
    attrs = _attrs(layout, [statistic for statistic, _ in wanted])
    return Outputs(wanted, names, False, attrs, is_stacked=True)


def _is_several(how: Any) -> bool:
    return not isinstance(how, Statistic) and bool(pd.api.types.is_list_like(how))


def _statistics(how: Any) -> list[Statistic]:
    several = list(how) if _is_several(how) else [how]
    statistics = [each if isinstance(each, Statistic) else Statistic.of(each) for each in several]
    names = [statistic.name for statistic in statistics]
    if not names or len(set(names)) < len(names):
        raise ArgumentError(
            f"agg needs one or more reductions with distinct names, but got {listing(names)}."
        )
    return statistics


def _is_reducible(dtype: Any, statistics: Sequence[Statistic]) -> bool:
    if not pd.api.types.is_numeric_dtype(dtype) and dtype.kind != "b":
        return False
    try:
        for statistic in statistics:
            statistic.result_dtype(dtype)
    except TypeError:
        return False
    return True


def _attrs(layout: Layout, statistics: Sequence[Statistic]) -> dict[Hashable, Any]:
    """The input's attrs, without the units of its columns where the result has others."""
    is_unitless = any(each.how in UNITLESS for each in statistics)
    return layout.unitless_attrs() if is_unitless else layout.attrs
