"""The NumPy shortcut gives what pandas does, on the values where the two could differ."""

import itertools
import operator

import numpy as np
import pandas as pd
import pytest

from pd_hyper import threads
from tests.receivers import assert_same

ODD = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.25, 1e30, np.inf, -np.inf, np.nan]
LEFT, RIGHT = np.array(list(itertools.product(ODD, ODD))).T
INDEX = pd.MultiIndex.from_product([range(len(ODD))] * 2, names=["a", "b"])
OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "eq", "ne", "lt", "ge"]


@pytest.fixture(params=["at once", "in stretches"], autouse=True)
def _size(request, monkeypatch):
    if request.param == "in stretches":
        for name, value in (("ROWS_PER_THREAD", 8), ("_STRETCH", 1), ("_FEWEST_ROWS", 7)):
            monkeypatch.setattr(threads, name, value)


def frame(values, *dtypes):
    whole = np.nan_to_num(values, nan=7).clip(-9, 9).round()
    columns = {
        "Int64": pd.Series(whole).mask(np.isnan(values)),
        "int64": whole,
        "int8": whole,
        "bool": whole,
    }
    series = [pd.Series(columns.get(dtype, values)).astype(dtype) for dtype in dtypes]
    return pd.concat(series, axis=1, keys=list("xyz")[: len(series)]).set_axis(INDEX).copy()


def assert_identical(result, expected):
    assert_same(result, expected)
    ours, theirs = (it.astype(float).fillna(1) for it in (result.to_pandas(), expected))
    assert_same(np.signbit(ours), np.signbit(theirs))


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (["float64"] * 2, ["float64"] * 2),
        (["float32", "float64"], ["float32", "float32"]),
        (["Float64", "Int64", "float32"], ["Int64", "Float32", "int8"]),
        (["Float64", "float64"], ["float64", "Float64"]),
    ],
)
def test_operators(name, mine, theirs):
    function, left, right = getattr(operator, name), frame(LEFT, *mine), frame(RIGHT, *theirs)
    hf = left.hyper.to_hyperframe()
    table = right.iloc[: len(ODD)].droplevel("a")
    with np.errstate(all="ignore"):
        assert_same(function(hf, right), function(left, right), rtol=1e-15)
        assert_same(function(hf, table), function(left, right), rtol=1e-15)
        assert_same(function(hf.x, right.y), function(left.x, right.y), rtol=1e-15)
        for constant in (0, 2, 0.5, np.nan):
            assert_same(function(hf, constant), function(left, constant), rtol=1e-15)


@pytest.mark.parametrize("function", [operator.and_, operator.or_, operator.xor])
def test_masks(function):
    left, right = frame(LEFT, "bool", "bool"), frame(RIGHT, "bool", "bool")
    assert_same(function(~left.hyper.to_hyperframe(), right), function(~left, right))


@pytest.mark.parametrize("dtypes", [["float64"] * 2, ["float32"] * 2, ["float32", "float64"]])
@pytest.mark.parametrize(
    "call",
    [
        lambda it: it.where(it > 0),
        lambda it: it.where(it > 0, 3),
        lambda it: it.where(it > 0, 0.1),
        lambda it: it.x.mask(it.y > 0, -0.0),
        lambda it: it.fillna(0),
        lambda it: it.fillna(2**24 + 1),
        lambda it: it.clip(0, 2),
        lambda it: it.clip(upper=-0.0),
        lambda it: it.clip(np.nan, 1),
        lambda it: it.round(),
        lambda it: it.round(1),
        lambda it: it.round(-1),
        lambda it: it.astype("float32"),
        lambda it: it.isna(),
        lambda it: it.x.notna(),
        lambda it: it.isin([0, 2.5, np.inf]),
        lambda it: it.isin([np.nan, 1]),
        lambda it: it.abs(),
    ],
)
def test_methods(call, dtypes):
    data = frame(LEFT, *dtypes)
    assert_identical(call(data.hyper.to_hyperframe()), call(data))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_methods_with_a_table(dtype):
    data, other = frame(LEFT, "float64", dtype), frame(RIGHT, "float64", dtype)
    hf, table = data.hyper.to_hyperframe(), other.iloc[: len(ODD)].droplevel("a")
    assert_identical(hf.fillna(table), data.fillna(other))
    assert_identical(hf.x.fillna(table.y), data.x.fillna(other.y))
    assert_identical(hf.where(hf > 0, table), data.where(data > 0, other))
    assert_identical(hf.clip(table), data.clip(other))
    assert_identical(hf.clip(upper=table), data.clip(upper=other))


def test_columns_that_pandas_holds_out_of_order():
    data = frame(LEFT, "float64", "float64").assign(y=RIGHT).copy()[["y", "x"]]
    assert_same(data.hyper.mul(2), data * 2)
