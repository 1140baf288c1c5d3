"""Files as R, survey tools, spreadsheets, Spark and statistics packages leave them."""

import zipfile
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from glasswood.data.dataset import time_order
from glasswood.data.files.chunks import Chunks
from glasswood.data.files.dispatch import read
from glasswood.data.files.stored_times import sas_times, spss_times, stata_times
from glasswood.data.inference import infer
from glasswood.errors import GlasswoodError


def values(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.fixture
def opened(tmp_path):
    """Also holds the reading in chunks to the same result."""

    def opened(lines, name="t.csv", **options):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
        whole = read(tmp_path / name, **options)
        chunks = Chunks(tmp_path / name, kinds=options.pop("kinds", {}), n_first=30, n_bytes=97, **options)
        parts = pd.concat([chunks.typed(chunk, chunks.names(chunk)) for chunk in chunks])
        assert {name: values(own) for name, own in parts.items()} == {name: values(own) for name, own in whole.items()}
        return whole

    return opened


@pytest.mark.parametrize(
    ("name", "separator", "corner", "quote"),
    [("t.csv", ",", '"",', '""'), ("t.txt", " ", "", '\\"'), ("t.txt", "\t", "", '\\"'), ("t.csv", ",", "", '\\"')],
)
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_r_s_bare_na_is_blank_and_its_quoted_one_is_a_word(opened, name, separator, corner, quote, gap):
    rows = [("1.5", '"NA"'), ("NA", "NA"), ("-2e-05", f'"a 5{quote} nail,{gap}NA"')] * 25
    lines = [f'{corner}"x"{separator}"region"']
    lines += [separator.join([f'"{index}"', *row]) for index, row in enumerate(rows, 1)]
    table = opened(lines, name)
    assert list(table) == ["column 1", "x", "region"] and len(table) == len(rows)
    assert values(table.x[-3:]) == [1.5, None, -2e-5]
    assert values(table.region[-3:]) == ["NA", None, f'a 5" nail,{gap}NA']


@pytest.mark.parametrize(
    "late", ["", "NA", "n/a", " 7", "007", "1e-05", "-0.5", "inf", "nan", "+4", "1-2", "9" * 17, "é "]
)
def test_a_long_column_is_read_as_a_short_one(tmp_path, monkeypatch, late):
    rows = [f"K{row},{row % 90},{row % 50 / 8},{'ab'[row % 2]}" for row in range(150)]
    rows[-5] = ",".join([late] * 3) + ",a"
    (tmp_path / "t.csv").write_text("\n".join(["key,whole,fraction,word", *rows, "", ""]))

    def outcome():
        try:
            table = read(tmp_path / "t.csv")
        except GlasswoodError as error:
            return str(error)
        table.iloc[0] = table.iloc[1]  # It is the user's to change.
        return table.dtypes.tolist(), [values(own) for _, own in table.items()], sorted(table.attrs["notes"])

    expected = outcome()
    for name in (
        "cells.LEAST_CELLS",
        "cells.SAMPLED_CELLS",
        "grid.LEAST_CELLS",
        "grid.BLOCK_CELLS",
        "raw_cells.LEAST_CELLS",
        "delimited.LARGE_BYTES",
    ):
        monkeypatch.setattr(f"glasswood.data.files.{name}", 100)
    assert outcome() == expected


def test_a_list_of_names_is_not_split_at_its_spaces(opened):
    assert list(opened(["full name", "Ann Lee", "Bo Chan"], "t.txt")) == ["full name"]


ANSWERS = [f"{100 + row},{row % 5 + 1},{['Good', 'Bad'][row % 2]},{['Yes', 'No'][row % 3 > 0]}" for row in range(40)]
IDS = ",".join(f'"{{""ImportId"":""QID{index}""}}"' for index in range(4))


@pytest.mark.parametrize(
    ("top", "names"),
    [
        (["Id,Q1,Q2,Q3", "Response ID,How was it?,And the food?,Again?", IDS], ["Id", "Q1", "Q2", "Q3"]),
        (["Id,Q1,Q2,Q3", "Response ID,How was it?,And the food?,Again?"], ["Id", "Q1", "Q2", "Q3"]),
        (["Id,Rate,,Again?", ",Price,Food,Response"], ["Id", "Rate - Price", "Rate - Food", "Again?"]),
        (["Id,Rate,,", ",Price,Food,Again"], ["Id", "Rate - Price", "Rate - Food", "Rate - Again"]),
        (["Id,Stars,Food?,Again?", ",Open-Ended Response,Response,Response"], ["Id", "Stars", "Food?", "Again?"]),
        (["Spring survey,,,Printed in May", "Id,Q1,Q2,Q3"], ["Id", "Q1", "Q2", "Q3"]),
    ],
)
@pytest.mark.parametrize("is_expected", [False, True])
def test_a_survey_s_header_rows_are_no_respondents(opened, top, names, is_expected):
    table = opened([*top, *ANSWERS], kinds={names[1]: "number", names[2]: "category"} if is_expected else {})
    assert list(table) == names and len(table) == len(ANSWERS)
    assert values(table.iloc[0]) == [100, 1, "Good", "Yes"]


def test_a_first_respondent_who_gave_only_words_is_kept(opened):
    rows = ["Cy,refused,Good", *(f"P{row},{row % 3},{['Good', 'Bad'][row % 2]}" for row in range(20))]
    assert len(opened(["name,children,rating", *rows])) == 21


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2024/03/30 12:51:12 PM EST", "2024/07/01 1:00:00 AM GMT+2"], ["2024-03-30 17:51:12", "2024-06-30 23:00"]),
        (["2024-03-01 24:00", "2024-02-29 24:00:00"], ["2024-03-02", "2024-03-01"]),
    ],
)
def test_times_of_forms_and_timetables(opened, cells, expected):
    assert values(opened(["when", *cells]).when) == list(map(pd.Timestamp, expected))


def test_the_end_of_a_day_is_one_moment_in_a_file_and_in_a_frame(opened):
    cells = [f"2024-03-{day:02} 24:00" for day in range(1, 29)]
    from_file, from_frame = (infer(table)[1] for table in (opened(["when", *cells]), pd.DataFrame({"when": cells})))
    assert from_file.tolist() == from_frame.tolist() == [list(range(19784, 19812))]
    cells[3] = "2024-02-00 24:00"
    with pytest.raises(GlasswoodError, match="2024-02-00"):
        opened(["when", *cells])
    with pytest.raises(GlasswoodError, match="2024-02-00"):
        infer(pd.DataFrame({"when": cells}))


def test_births_are_not_put_in_the_future(opened):
    lines = ["born", "25/12/03", "25/12/68"]
    with pytest.raises(GlasswoodError, match=r"1968 or 2068.*--first-year"):
        opened(lines)
    assert opened(lines, first_year=1930).born.dt.year.tolist() == [2003, 1968]


def test_a_short_year_that_comes_first_is_not_taken_for_the_day(opened):
    days = pd.date_range("2023-11-01", periods=90)
    lines = ["when", *days.strftime("%y-%m-%d")]
    with pytest.raises(GlasswoodError, match=r"23-11-01.*year first.*--day-first"):
        opened(lines)
    assert opened(lines, day_first=True).when[0] == datetime(2001, 11, 23)
    month_ends = pd.date_range("1995-01-31", periods=300, freq="ME")
    for dates in (days, month_ends):
        assert opened(["when", *dates.strftime("%d-%m-%y")]).when.tolist() == dates.tolist()


def test_debits_and_credits(opened):
    assert values(opened(["a,b", '"1,200.50 DR",1', "3.00 Cr,2", "0.00,3"]).a) == [-1200.5, 3, 0]
    with pytest.raises(GlasswoodError, match="neither CR nor DR"):
        opened(["a,b", "5.00 CR,1", "3.00,2"])


def test_ticked_answers_are_no_decimals(opened):
    picks = ['"1,2"', "3", '"2,3"']
    assert values(opened(["a,b", *(f"{each},1.55" for each in picks)]).a) == ["1,2", "3", "2,3"]
    with pytest.raises(GlasswoodError, match="list of two answers"):
        opened(["a,b", *(f"{each},1" for each in picks)])
    assert values(opened(["a;b", "1,2;x", "3;y", "4,1;z"]).a) == [1.2, 3, 4.1]


def test_a_code_is_stated_by_column(opened):
    lines = ["age,price", *(f"{20 + row},{990 + row}" for row in range(20)), "999,5"]
    with pytest.raises(GlasswoodError, match="age:999=blank"):
        opened(lines, as_number={"999": None})
    for stated in ({"age": {999: None}}, {"age:999": None}):
        table = opened(lines, as_number=stated)
        assert table.isna().sum().tolist() == [1, 0] and 999 in table.price.tolist()
    with pytest.raises(GlasswoodError, match="no column 'aeg'"):
        opened(lines, as_number={"aeg:999": None})


@pytest.mark.parametrize(
    "periods",
    [
        ["FY19 Q4", "FY20 Q1", "FY20 Q2"],
        ["Q4 1999", "Q1 2000", "Q3 2000"],
        ["Dec 2023", "Feb 2024", "April 2024"],
        ["2023m9", "2023m10", "2024m1"],
        ["2023-W09", "2023-W10", "2024-W01"],
    ],
)
def test_periods_go_by_the_calendar(periods):
    assert time_order(pd.Series(periods[::-1], name="t")).tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("times", "display", "number", "expected"),
    [
        (stata_times, "%d", 23105, "2023-04-05"),
        (stata_times, "%-tdMon_dd,_CCYY", -1, "1959-12-31"),
        (stata_times, "%tw", 53, "1961-01-08"),
        (stata_times, "%tm", 759, "2023-04-01"),
        (stata_times, "%tq", -1, "1959-10-01"),
        (stata_times, "%th", 3, "1961-07-01"),
        (stata_times, "%tC", (20820 * 86_400 + 27) * 1000, "2017-01-01"),
        (spss_times, "MOYR8", 86_400 * 18, "1582-11-01"),
        (sas_times, "MONYY7.", 23105, "2023-04-05"),
        (sas_times, "E8601DT19.", 86_401, "1960-01-02 00:00:01"),
    ],
)
def test_stored_times(times, display, number, expected):
    assert values(times(np.array([number, np.nan]), display)) == [np.datetime64(expected), None]


def test_a_year_or_a_weekday_stays_a_number(tmp_path):
    table = pd.DataFrame({"day": [1.0, 7.0], "month": [13_899_686_400.0, np.nan]})
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_format={"day": "WKDAY3", "month": "MOYR8"})
    assert values(read(tmp_path / "t.sav").iloc[0]) == [1, datetime(1582, 10, 14) + timedelta(seconds=table.month[0])]
    assert stata_times(np.array([2023.0]), "%ty") is None


def test_a_merged_value_is_in_each_of_its_rows_and_a_title_in_none(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["Sales"], ["region", "a", "b"], ["North", 1, 2], [None, 3, None], ["South", 5, 6], [None, 7, 8]]:
        sheet.append(row)
    for cells in ("A1:C1", "A3:A4", "B4:C4"):
        sheet.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    table = read(tmp_path / "t.xlsx")
    assert values(table.region) == ["North", "North", "South", None] and values(table.b) == [2, 3, 6, 8]


def test_merged_cells_of_open_document(tmp_path):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'

    rows = [
        ("", cell("a") + cell("b") + cell("region")),
        ('table:number-rows-repeated="2"', cell("x") + cell("y") + cell("South")),
        ("", cell("z", 'table:number-columns-repeated="2"') + cell("North", 'table:number-rows-spanned="2"')),
        ("", cell("x") + cell("y") + "<table:covered-table-cell/>"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row {more}>{cells}</table:table-row>" for more, cells in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="S">{body}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert values(read(tmp_path / "t.ods").region) == ["South", "South", "North", "North"]


def test_a_parquet_folder_keeps_its_keys_and_refuses_what_is_not_one_table(tmp_path):
    for folder, number in (("zip=007/town=a%2Fb", 1), ("zip=010/town=__HIVE_DEFAULT_PARTITION__", 2.5)):
        (tmp_path / folder).mkdir(parents=True)
        pd.DataFrame({"x": [number]}).to_parquet(tmp_path / folder / "part-0.parquet")
    chunks = Chunks(tmp_path, kinds={})
    for table in (read(tmp_path), pd.concat([chunks.typed(chunk, chunks.names(chunk)) for chunk in chunks])):
        assert [values(own) for _, own in table.items()] == [[1, 2.5], ["007", "010"], ["a/b", None]]
    pd.DataFrame({"other": [1]}).to_parquet(tmp_path / "stray.parquet")
    with pytest.raises(GlasswoodError, match="not parts of one table"):
        read(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(GlasswoodError, match="Delta Lake"):
        read(tmp_path)
