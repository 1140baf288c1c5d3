"""Workbooks, Parquet, ARFF, SPSS and Stata, and the public tables."""

from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from scipy.io import arff

from glasswood.data.files.dispatch import read
from glasswood.errors import GlasswoodError


def values(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_sheet_with_stored_and_typed_values(workbook):
    path = workbook(
        about=[["Read me"], ["Made by the loans team"]],
        loans=[
            [],
            [None, "rate", "day", "owner", 2024],
            [None, 1.234, date(2024, 2, 1), True, 3],
            [None, "2,5", "2024-03-01", False, "#DIV/0!"],
        ],
    )
    frame = read(path)
    assert {name: values(frame[name]) for name in frame} == {
        "rate": [1.234, 2.5],
        "day": [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-03-01")],
        "owner": [True, False],
        "2024": [3, None],
    }
    assert "Sheet 'loans' was read, not 'about'" in frame.attrs["notes"][0]
    assert values(read(path, kinds={"2024": "category"})["2024"])[0] == "3"


def test_failed_formulas_are_blank_in_any_column_and_reported(workbook):
    path = workbook(loans=[["rate", "repaid"], [1.5, "yes"], ["#DIV/0!", "no"], [2, "#N/A"]])
    for kinds in ({}, {"repaid": "category"}):
        frame = read(path, kinds=kinds)
        assert (values(frame["rate"]), values(frame["repaid"])) == ([1.5, None, 2], ["yes", "no", None])
        assert [note.split(" were")[0] for note in frame.attrs["notes"]] == [
            "In 'rate', failed formulas ('#DIV/0!')",
            "In 'repaid', failed formulas ('#N/A')",
        ]
    assert read(path, as_text=True)["rate"][1] == "#DIV/0!"


def test_words_and_codes_get_their_numbers_in_a_typed_file(tmp_path):
    pd.DataFrame({"age": [30, 999], "years": ["2", "some"], "job": ["a", "b"]}).to_parquet(tmp_path / "t.parquet")
    frame = read(tmp_path / "t.parquet", as_number={"999": None, "some": 0.5}, kinds={"JOB": "category"})
    assert {name: values(frame[name]) for name in frame} == {"age": [30, None], "years": [2, 0.5], "JOB": ["a", "b"]}


def test_choosing_a_sheet(workbook):
    path = workbook(first=[["a", "b"], [1, 2]], second=[["c", "d"], [3, 4]])
    assert list(read(path)) == ["a", "b"]
    for options in ({"sheet": "second"}, {"sheet": 2}, {"kinds": {"c": "number"}}):
        assert list(read(path, **options)) == ["c", "d"]
    with pytest.raises(GlasswoodError, match="Did you mean 'second'"):
        read(path, sheet="secnd")


def test_parquet(tmp_path):
    path = tmp_path / "table.parquet"
    columns = {
        "price": [Decimal("1.25"), None],
        "day": [date(2024, 2, 1), None],
        "owner": [True, None],
        "code": ["01", "2"],
        "zone": [1.0, np.nan],
        "tags": [["a"], ["b", "c"]],
    }
    pd.DataFrame(columns, index=pd.Index([7, 9], name="id")).to_parquet(path)
    frame = read(path)
    assert frame.iloc[0].tolist()[:6] == [7, 1.25, pd.Timestamp("2024-02-01"), True, "01", 1]
    assert [dtype.kind for dtype in frame.dtypes] == list("ifMbOfO")
    assert isinstance(frame.index, pd.RangeIndex)
    known = read(path, kinds={"code": "number", "zone": "category"})
    assert (values(known["code"]), values(known["zone"])) == ([1, 2], ["1", None])
    assert read(path, as_text=True)["zone"].tolist() == ["1", ""]


def test_spss_labels(tmp_path):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(
        pd.DataFrame({"mood": [3.0, 1, 9, 2], "age": [30.0, 90, 41, 55], "day": [date(2024, 2, 1)] * 4}),
        str(path),
        variable_value_labels={"mood": {1: "low", 2: "fair", 3: "high", 9: "refused"}, "age": {90: "90 or more"}},
        variable_measure={"mood": "ordinal"},
        missing_ranges={"mood": [9]},
    )
    frame = read(path)
    assert values(frame["mood"]) == ["high", "low", None, "fair"]
    assert frame["mood"].dtype == pd.CategoricalDtype(["low", "fair", "high"], ordered=True)
    assert values(frame["age"]) == [30, 90, 41, 55]
    assert "90 = 90 or more" in frame.attrs["notes"][0]
    assert frame["day"][0] == pd.Timestamp("2024-02-01")
    known = read(path, kinds={"mood": "number", "age": "category"})
    assert (values(known["mood"]), values(known["age"])) == ([3, 1, None, 2], ["30", "90 or more", "41", "55"])


def test_stata_labels(tmp_path):
    path = tmp_path / "survey.dta"
    columns = {"side": pd.Categorical(["west", None, "east"], ["west", "east"]), "n": pd.array([1, None, 3], "Int32")}
    pd.DataFrame(columns).to_stata(path, write_index=False)
    frame = read(path)
    assert values(frame["side"]) == ["west", None, "east"]
    assert list(frame["side"].cat.categories) == ["west", "east"]
    assert values(frame["n"]) == [1, None, 3]


ARFF = r"""% a comment
@RELATION loans
@attribute 'amount due' REAL % in euros
@attribute kind {plain, 'it\'s, 5%', "?"}
@attribute day date "dd.MM.yyyy'T'HH"
@attribute remark string
@data
0.1, 'it\'s, 5%', 01.02.2024T13, 'two words'
?,?,?,?
{1 "?", 3 'a, b'}
{0 2.5}, {3}
"""


def test_arff(tmp_path):
    (path := tmp_path / "loans.arff").write_text(ARFF)
    frame = read(path)
    assert {name: values(frame[name]) for name in frame} == {
        "amount due": [0.1, None, 0, 2.5],
        "kind": ["it's, 5%", None, "?", "plain"],
        "day": [pd.Timestamp("2024-02-01 13:00"), None, None, None],
        "remark": ["two words", None, "a, b", None],
    }
    assert list(frame["kind"].cat.categories) == ["plain", "it's, 5%", "?"]
    assert "weights" in frame.attrs["notes"][0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,plain", "Line 12 has 2 values for 4"),
        ("1,odd,?,?", "'kind' has 'odd' on line 12"),
        ("one,plain,?,?", "'amount due' has 'one' on line 12"),
        ("1,plain,2024,?", "'day' has '2024' on line 12"),
        ("{4 1}", "indices below 4"),
    ],
)
def test_bad_arff_row(tmp_path, line, message):
    (path := tmp_path / "loans.arff").write_text(ARFF + line)
    with pytest.raises(GlasswoodError, match=message):
        read(path)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("bank.csv", (4521, 17)),
        ("winequality-red.csv", (1599, 12)),
        ("credit-g.arff", (1000, 21)),
        ("Corel5k-test-sparse.arff", (500, 873)),
        ("rmftsa_mtwashnh6597.arff", (12053, 10)),
        ("electric.sav", (240, 13)),
        ("Real estate valuation data set.xlsx", (414, 8)),
    ],
)
def test_public_files_open(real_data, name, shape):
    assert read(real_data / "raw" / name).shape == shape


@pytest.mark.parametrize("sheet", ["arts", "other"])
def test_table_among_notes(real_data, sheet):
    path = real_data / "raw" / "deaths.xlsx"
    expected = pd.read_excel(path, sheet, header=4, nrows=10, engine="openpyxl")
    assert read(path, sheet=sheet).to_dict("list") == expected.to_dict("list")


def test_arff_matches_scipy(real_data):
    path = real_data / "raw" / "labor.arff"
    frame, (records, meta) = read(path), arff.loadarff(path)
    assert list(frame) == meta.names()
    for name, kind in zip(meta.names(), meta.types(), strict=True):
        cells = (
            [None if cell == b"?" else cell.decode() for cell in records[name]] if kind == "nominal" else records[name]
        )
        assert values(frame[name]) == values(cells)


def test_words_among_numbers_are_kept(real_data):
    frame = read(real_data / "more" / "resume_callbacks.csv")
    assert (frame["job_req_min_experience"] == "some").sum() == 1064
    assert "'job_req_min_experience', 1,064" in frame.attrs["notes"][0]
