import datetime as dt
import pickle
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

import pd_hyper as ph

HOURS = pd.date_range("2024-10-27", periods=3, freq="h", tz="UTC", unit="ns")


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index([2**64 - 1, 0], dtype="uint64"),
        pd.Index([0.1, 0.1 + 0.2, float("inf")]),
        pd.Index([0.1, 0.7], dtype="float32"),
        pd.Index([1, 2], dtype="Int64"),
        pd.Index([True, False]),
        pd.Index(["007", 'say "x"\n', "25°C", "nan", ""]),
        pd.Index(["a", "b"], dtype="string[python]"),
        pd.Index(["a", "b"], dtype=pd.ArrowDtype(pa.string())),
        pd.Index([5, "ambient", (1, "a"), dt.date(2024, 1, 1)], tupleize_cols=False),
        pd.CategoricalIndex(["slow", "fast"], ["slow", "medium", "fast"], ordered=True),
        pd.CategoricalIndex(pd.cut([1, 5], [0, 2, 9])),
        HOURS.tz_convert("Europe/Oslo") + pd.Timedelta(1),
        HOURS.tz_localize(None).as_unit("s"),
        HOURS - HOURS[0],
        pd.period_range("2024", periods=2, freq="Q"),
        pd.interval_range(0.0, 2.0),
    ],
    ids=lambda labels: str(labels.dtype),
)
@pytest.mark.parametrize("missing", [False, True])
def test_a_schema_comes_back_from_toml_and_fits_its_frame(labels, missing, tmp_path):
    codes = [*range(len(labels)), *[-1] * missing]
    index = pd.MultiIndex([labels, [0]], [codes, [0] * len(codes)], names=["temp (C)", None])
    frame = pd.DataFrame({7: 1.0, ("a", "b"): labels[[0] * len(codes)].array}, index)
    frame.attrs["units"] = {7: "V"}
    frame.hyper.schema.save(tmp_path / "axes.toml")
    loaded = ph.Schema.load(tmp_path / "axes.toml")
    assert len({loaded, frame.hyper.schema, pickle.loads(pickle.dumps(loaded))}) == 1
    pd.testing.assert_frame_equal(frame.hyper.conform(loaded), frame)


def test_a_file_written_by_hand(tmp_path):
    (tmp_path / "axes.toml").write_text(
        """
        columns = ["voltage"]
        [axes.rate]
        dtype = "category"
        ordered = true
        labels = ["2C", "10C"]
        [axes.day]
        dtype = "datetime64[s]"
        labels = [2024-01-01]
        [axes.soc]
        dtype = "float32"
        unit = "%"
        labels = [0.1, 1]
        """
    )
    assert ph.Schema.load(tmp_path / "axes.toml") == ph.Schema(
        {
            "rate": {"dtype": pd.CategoricalDtype(["2C", "10C"], True), "labels": ["2C", "10C"]},
            "day": {"dtype": "datetime64[s]", "labels": ["2024-01-01"]},
            "soc": {"dtype": "float32", "unit": "%", "labels": [0.1, 1.0]},
        },
        ["voltage"],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("axes = [", "not a valid schema"),
        ("[axis.temp]", "needs 'axes'"),
        ("axes = []", "at least one axis"),
        ("axes = 3", "list of names"),
        ('axes = ["a", "a"]', "distinct"),
        ('[axes.temp]\nunits = "K"', "Did you mean 'unit'"),
        ('[axes.temp]\ndtype = "integer"', "not a pandas dtype"),
        ('[axes.temp]\ndtype = "integer"\nlabels = [1]', "'integer' not understood"),
        ('[axes.temp]\ndtype = "int8"\nlabels = [300]', "300"),
        ("[axes.temp]\nlabels = 3", "must be a list"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(text, message, tmp_path):
    (tmp_path / "axes.toml").write_text(text)
    with pytest.raises(ph.SchemaError, match=f"(?s)(?=.*axes.toml).*{message}"):
        ph.Schema.load(tmp_path / "axes.toml")


def test_what_toml_cannot_hold_is_refused_and_the_old_file_stays(tmp_path):
    path = tmp_path / "axes.toml"
    with pytest.raises(ph.StoreNotFoundError):
        ph.Schema.load(path)
    ph.Schema(["x"], []).save(path)
    with pytest.raises(ph.SchemaError, match="Decimal"):
        ph.Schema({"x": [Decimal(1)]}).save(path)
    assert ph.Schema.load(path) == ph.Schema(["x"], [])


def test_a_schema_cannot_be_changed():
    labels = [1, 2]
    schema = ph.Schema({"x": labels})
    labels.append(3)
    schema.axes.clear()
    with pytest.raises(AttributeError):
        schema.axes["x"].unit = "m"
    assert schema.replace("x", unit="m") != schema == ph.Schema({"x": [1, 2]})


def test_intervals_without_a_side_are_closed_on_the_right():
    frame = pd.DataFrame({"x": pd.interval_range(0, 3)}, pd.Index([1, 2, 3], name="a"))
    conformed = frame.hyper.conform(ph.Schema(["a"], {"x": "interval[int64]"}))
    pd.testing.assert_frame_equal(conformed, frame)
