"""Delimited files as people save them."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glasswood.data.files.dispatch import read, read_with_text
from glasswood.errors import GlasswoodError

CLEAN = "name,income,age,repaid\nJosé,1200.5,31,yes\nMuñoz,80.25,45,no\nZoë,13000.75,27,yes\n"
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def column(saved):
    """Read cells as column x, and give its values (None for a blank) and the notes."""

    def read_column(cells, separator=",", **options):
        text = f"row{separator}x\n" + "".join(f'{row}{separator}"{cell}"\n' for row, cell in enumerate(cells))
        frame = read(saved(text), **options)
        return [None if pd.isna(value) else value for value in frame["x"]], " ".join(frame.attrs["notes"])

    return read_column


def test_clean_file_matches_pandas_and_needs_no_notes(saved):
    frame = read(saved(CLEAN))
    pd.testing.assert_frame_equal(frame, pd.read_csv(saved(CLEAN)))
    assert frame.attrs["notes"] == []


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (CLEAN.replace("\n", "\r\n"), ""),
        (CLEAN.replace("\n", "\r"), ""),
        (CLEAN.replace("\n", ",\n"), ""),
        (HEADER + BODY.replace("\n", ",\n"), ""),
        (CLEAN.replace(",", ", "), ""),
        (CLEAN + ",,,\n\n\n", ""),
        (CLEAN.replace("é", "e\u0301"), ""),
        (CLEAN.replace("Zoë", "Zoë\0"), ""),
        (CLEAN.encode("utf-8-sig"), ""),
        (CLEAN.encode("cp1252"), "cp1252, giving 'José'"),
        (CLEAN.replace(",", "\t").encode("utf-16"), "tabs"),
        (CLEAN.replace(",", ";").replace(".", ","), "comma was read as the decimal mark"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "semicolons"),
        ("Loans, all branches\n\n" + CLEAN, "row 3 read as the column names"),
        ("Report,Loans,,\nExported,2024-01-31,,\n" + CLEAN, "Rows 1 to 2 were skipped"),
        ("Who,Money,,\n" + CLEAN, "Row 1 was skipped"),
        (HEADER + ",EUR,years,\n" + BODY, "skipped as units"),
        (HEADER + ",EUR,,\n" + BODY, "skipped as units"),
        (HEADER + ",cm,cm,\n" + BODY, "skipped as units"),
        (HEADER + ",-,-,\n" + BODY, "skipped as units"),
        (HEADER + ROWS[0] + "\n" + ROWS[1] + ROWS[2], "1 empty row"),
        (CLEAN + "Total,14281.5,103,\n", "Row 5 was skipped as totals"),
        (CLEAN + "Total,14281.5,,\n\nSource: the ledger\n", "Row 7 was skipped as notes"),
        ("```csv\n" + CLEAN + "```\n", "skipped as notes"),
    ],
)
def test_saved_another_way_gives_the_clean_result(saved, content, note):
    frame = read(saved(content))
    pd.testing.assert_frame_equal(frame, read(saved(CLEAN)))
    assert note in " ".join(frame.attrs["notes"]) if note else not frame.attrs["notes"]


@pytest.mark.parametrize("word", ["Vaë Mömö-Moçvété", "é", "👨‍🔬 ✅", "Москва", "東京"])
def test_utf8_is_never_taken_for_a_code_page(column, word):
    assert column([word] * 40) == ([word] * 40, "")


def test_options_override_each_guess(saved):
    path = saved("a b c\nx:y\nМосква:1.200\nда:2.500\nTotal:3.700\n".encode("cp1251"))
    frame = read(path, encoding="cp1251", separator=":", header_row=2, last_row=5, decimal=",")
    assert frame.to_dict("list") == {"x": ["Москва", "да", "Total"], "y": [1200, 2500, 3700]}


@pytest.mark.parametrize(
    ("cells", "expected", "note"),
    [
        (["1.5", "n/a", "#DIV/0!", ""], [1.5, None, None, None], "'#DIV/0!' and 'n/a' were read as blank"),
        (["1", "NA"], [1, None], "'NA' were read as blank"),
        (["1,234.5", "12,34,567", "9"], [1234.5, 1234567, 9], "thousands"),
        (["1,234", "999"], [1234, 999], "thousands"),
        (["1.234,5", "2.000", "3\u00a0000,25"], [1234.5, 2000, 3000.25], "comma was read as the decimal mark"),
        (["$1,200.50", "-$3", "($4.25)"], [1200.5, -3, -4.25], "the $ was left off"),
        (["12,5 €", "3 €"], [12.5, 3], "the € was left off"),
        (["1.1%", "57 %", "0"], [0.011, 0.57, 0], "fractions"),
        (["−2", "3.5-", "１２"], [-2, -3.5, 12], "negative"),
        (["1.234", "2.500"], [1.234, 2.5], "a point was read as the decimal mark"),
        (["007", "120"], ["007", "120"], "leading zeros"),
        (["9007199254740993", "1"], ["9007199254740993", "1"], "too long"),
        (["1", "some", "2", "some"], ["1", "some", "2", "some"], "2 of 4 values are not numbers ('some')"),
        (["None", "NA", "null", "red", ""], ["None", "NA", "null", "red", None], ""),
        (["Yes", "yes ", "YES", "Yes", "no", "No", "no"], ["Yes"] * 4 + ["no"] * 3, "other spellings"),
        (["Y", "y", "N", "Y"], ["Y", "Y", "N", "Y"], "other spellings"),
        (["a", "A", "b", "Aa", "AA"], ["a", "A", "b", "Aa", "AA"], "kept apart"),
        (["TRUE", "false", ""], [True, False, None], ""),
    ],
)
def test_cells(column, cells, expected, note):
    values, notes = column(cells)
    assert values == expected
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    ("cells", "options", "first"),
    [
        (["2024-02-01", "2024-03-01 10:30"], {}, "2024-02-01"),
        (["01/02/2024", "31/01/2024"], {}, "2024-02-01"),
        (["1/2/24 1:05 PM", "1/31/24 12:00 AM"], {}, "2024-01-02 13:05"),
        (["01.02.2024"], {"day_first": True}, "2024-02-01"),
        (["01/02/2024"], {"day_first": False}, "2024-01-02"),
        (["1 Feb 2024", "March 3, 2024", "n/a"], {}, "2024-02-01"),
        (["2024-02-01T01:00:00+02:00"], {}, "2024-01-31 23:00"),
        (["45323", "2024-03-01"], {"kinds": {"x": "date"}}, "2024-02-01"),
        (["45323.75"], {"kinds": {"x": "date"}}, "2024-02-01 18:00"),
        (["20240201"], {"kinds": {"x": "date"}}, "2024-02-01"),
    ],
)
def test_dates(column, cells, options, first):
    assert column(cells, **options)[0][0] == pd.Timestamp(first)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["01/02/2024", "03/04/2024"], {}, "'01/02/2024' in row 2, which could be 1 February 2024 or 2 .*--day-first"),
        (["31/01/2024", "01/31/2024"], {}, "day first.*month first"),
        (["1.234", "2.500"], {"separator": ";"}, "'1.234' in row 2, which could be 1.234 or 1234.*--decimal"),
        (["$5", "€6"], {}, "different units"),
        (["5%", "6"], {}, "different units"),
        (["1", "2", "3", "4", "about 5"], {}, "'about 5' in row 6, which is not a number.*x=category"),
        (["1", "two"], {"kinds": {"x": "number"}}, "'two' in row 3, which is not a number"),
        (["2024-02-30"], {"kinds": {"x": "date"}}, "'2024-02-30' in row 2, which is not a date"),
    ],
)
def test_doubtful_cells_are_refused_by_name(column, cells, options, message):
    with pytest.raises(GlasswoodError, match=f"Column 'x' has .*{message}"):
        column(cells, **options)


def test_serial_dates_are_pointed_out_and_amounts_are_not(saved):
    rows = "".join(f"{20000 + day},{45000 + day},{4500 * day}\n" for day in range(1, 13))
    frame = read(saved("BirthDate,opened,pay\n" + rows))
    assert frame["opened"][0] == 45001
    assert frame.attrs["notes"][0].startswith("In 'BirthDate' and 'opened', the numbers could be a spreadsheet's dates")


def test_words_among_numbers_can_be_given_a_place_or_a_value(column):
    cells = ["10", "some", "2", "Some", "some", "999", "0.5"]
    assert '--kind "x=0.5<2<10<999<some' in column(cells)[1]
    values, notes = column(cells, as_number={"some": 1, "999": None})
    assert values == [10, 1, 2, 1, 1, None, 0.5] and "'999' was read as blank" in notes
    assert column(["1.5", "999.0"], as_number={999: None})[0] == [1.5, None]
    assert column(["5%", "none", "n/a"], as_number={"none": 0})[0] == [0.05, 0, None]
    assert column(["some", "many", "all", "few", "most"], as_number={"some": 1})[0][0] == "some"


def test_one_unit_among_dashes_is_a_row_of_units(saved):
    assert read(saved("a,b\n-,$\n1,2\n3,4\n")).to_dict("list") == {"a": [1, 3], "b": [2, 4]}


def test_a_first_row_of_refusals_is_data(saved):
    assert len(read(saved("a,b\nrefused,never\n" + "1,2\n" * 60 + "refused,2\n" + "1,never\n"))) == 63


def test_expected_names_match_in_any_case_unless_two_do(saved):
    path = saved("Loans\nAGE,Net  Pay,x,X\n30,5,1,2\n")
    typed, text = read_with_text(path, kinds=dict.fromkeys(["age", "net pay", "X"], "number"))
    assert typed.to_dict("list") == {"age": [30], "net pay": [5], "X": [2]}
    assert list(text) == ["AGE", "Net  Pay", "x", "X"]
    assert list(read(saved("Ab,aB\n1,2\n"), kinds={"ab": "number"})) == ["Ab", "aB"]


def test_another_column_settles_the_decimal_mark(saved):
    assert read(saved("a;b\n1.234;0,5\n2.500;1,25\n"))["a"].tolist() == [1234, 2500]
    assert read(saved("a;b\n1.234;0.5\n2.500;1.25\n"))["a"].tolist() == [1.234, 2.5]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x\n1\n\n3\n", {"x": [1, -1, 3]}),
        ("remark\nvery good\nnot so good\n", {"remark": ["very good", "not so good"]}),
        ("a,b\n1,x", {"a": [1], "b": ["x"]}),
        ("2023,2024\n1,2\n3,4\n", {"2023": [1, 3], "2024": [2, 4]}),
        ("Sales\n\ncity,2023,2024\nRome,1,2\n", {"city": ["Rome"], "2023": [1], "2024": [2]}),
        (",a\n0,5\n1,6\n", {"column 1": [0, 1], "a": [5, 6]}),
        (",a,b\nr,s,t\nu,v,w\n", {"column 1": ["r", "u"], "a": ["s", "v"], "b": ["t", "w"]}),
        ("a,a,a (2)\n1,2,3\n", {"a": [1], "a (3)": [2], "a (2)": [3]}),
        ('a,b\n"x\ny","say ""hi"""\n5" disk,z\n', {"a": ["x\ny", '5" disk'], "b": ['say "hi"', "z"]}),
        ("q,n\nLow,1\nHigh,2\nAverage,3\n", {"q": ["Low", "High", "Average"], "n": [1, 2, 3]}),
        ("job,n\nCook,1\nNote taker,\n", {"job": ["Cook", "Note taker"], "n": [1, -1]}),
        ("firm,n\nShell,5\nBP,4\nTotal,7\n", {"firm": ["Shell", "BP", "Total"], "n": [5, 4, 7]}),
        ("who,a,b\nAl Li,1,2\n\nBo Wu,,\n", {"who": ["Al Li", "Bo Wu"], "a": [1, -1], "b": [2, -1]}),
        ("who,a,b\nAl,1,2\nBo Wu,,\nSource: us,,\n", {"who": ["Al", "Bo Wu"], "a": [1, -1], "b": [2, -1]}),
        ("k,a,b\np,1,2\nq,2,3\nr,3,4\ns,4,5\n,10,14\n", {"k": list("pqrs"), "a": [1, 2, 3, 4], "b": [2, 3, 4, 5]}),
    ],
)
def test_small_and_odd_tables_keep_their_data(saved, content, expected):
    assert read(saved(content)).fillna(-1).to_dict("list") == expected


def test_file_without_names(saved):
    path = saved("1,2\n3,4\n")
    assert "--header-row 0" in read(path).attrs["notes"][0]
    assert read(path, header_row=0).to_dict("list") == {"column 1": [1, 3], "column 2": [2, 4]}


def test_kinds_find_the_header_and_keep_levels_as_text(saved):
    path = saved("one,two,three,four\nzone,grade,size,seen\n 01 ,NA,007,\n")
    kinds = {"zone": "category", "grade": "ordered", "size": "number", "seen": "date", "absent": "text"}
    frame = read(path, kinds=kinds)
    assert frame.iloc[0].tolist() == ["01", "NA", 7, pd.NaT]


def test_text_is_as_written_and_unknown_columns_cannot_stop_a_reading(saved):
    path = saved("Title\nx,when\n 1.50,01/02/2024\nn/a,\n")
    typed, text = read_with_text(path, kinds={"x": "number"})
    assert typed.fillna(-1).to_dict("list") == {"x": [1.5, -1]}
    assert text.to_dict("list") == {"x": [" 1.50", "n/a"], "when": ["01/02/2024", ""]}
    pd.testing.assert_frame_equal(read(path, as_text=True), text)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "is empty"),
        (" \n,,\n", "t.csv", "is empty"),
        (HEADER, "t.csv", "no rows of data"),
        (CLEAN, "t.docx", "format of t.docx is not known"),
        (CLEAN + "Lee, Ann,5.5,30,no\n", "t.csv", "Row 5 of t.csv has 5 fields, but row 1 has 4"),
        (HEADER + "Lee, Ann,5.5,30,no\n" + BODY, "t.csv", "Row 2 of t.csv has 5 fields"),
        ("a,b\n" + "1,x\n" * 5 + "a,b\n1,y\n", "t.csv", "'a' in row 7, which is not a number"),
        (CLEAN + "Ann,5", "t.csv", "Row 5 of t.csv has 2 fields"),
        ("a,b\nr,1,2\ns,3,4\n", "t.csv", "Row 2 of t.csv has 3 fields"),
        ('a,b\n1,"x\n2,y\n3,z\n', "t.csv", "quotation mark on line 2"),
        ('a,b\n1,x\n2,"y', "t.csv", "quotation mark on line 3"),
        (b"PK\x03\x04\x14\x00\x00", "t.csv", "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "t.csv.gz", "cannot be read as a gzip file"),
        *[(CLEAN, f"t.{suffix}", "damaged") for suffix in ("xlsx", "xls", "ods", "parquet", "sav", "dta")],
    ],
)
def test_bad_files_name_their_fault(saved, content, name, message):
    with pytest.raises(GlasswoodError, match=message):
        read(saved(content, name))


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(GlasswoodError, match="No such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(GlasswoodError, match="is a folder"):
        read(tmp_path)


@pytest.mark.parametrize(
    "options",
    [{"encoding": "klingon"}, {"encoding": "ascii"}, {"separator": ";;"}, {"decimal": "x"}, {"header_row": 99}],
)
def test_bad_options_are_named(saved, options):
    with pytest.raises(GlasswoodError, match=next(iter(options))):
        read(saved(CLEAN), **options)


@given(
    rows=st.lists(
        st.tuples(
            st.floats(-1e15, 1e15),
            st.integers(-(2**53) + 1, 2**53 - 1),
            st.text(alphabet="ab é,;\t\"'\n", max_size=6).map(lambda text: f"w{text}w"),
            st.dates(),
        ),
        min_size=1,
        max_size=20,
    ),
    separator=st.sampled_from(",;\t|"),
)
def test_round_trip(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("trip") / "table.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerows([("real", "whole", "word", "day"), *rows])
    frame = read(path, decimal=".", kinds={"word": "text"})
    reals, wholes, words, days = map(list, zip(*rows, strict=True))
    assert frame[["real", "whole", "word"]].to_dict("list") == {"real": reals, "whole": wholes, "word": words}
    assert (frame["day"].to_numpy() == np.array(days, "datetime64[us]")).all()
