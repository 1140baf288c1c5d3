"""Reading in chunks, against reading whole."""

import gzip
import io
import os
import sys
import threading

import numpy as np
import pandas as pd
import pytest

from glasswood.data.files.chunks import Chunks
from glasswood.data.files.dispatch import read
from glasswood.data.files.numbers import parse_number
from glasswood.data.files.sums import Sums
from glasswood.errors import GlasswoodError
from glasswood.output import csv_bytes

SIZES = (61, 997, 1 << 20)


def in_chunks(path, n_bytes, **options):
    chunks = Chunks(path, kinds=options.pop("kinds", {}), n_first=60, n_bytes=n_bytes, **options)
    parts = [(chunks.typed(chunk, chunks.names(chunk)), chunks.text(chunk)) for chunk in chunks]
    typed, text = (pd.concat(each, ignore_index=True) for each in zip(*parts, strict=True))
    return typed, text, chunks.reading.notes


def assert_as_whole(path, sizes=SIZES, **options):
    whole = read(path, **options)
    for n_bytes in sizes:
        typed, text, notes = in_chunks(path, n_bytes, **options)
        pd.testing.assert_frame_equal(typed, whole, check_dtype=False, check_exact=True)
        pd.testing.assert_frame_equal(text, read(path, as_text=True, **options))
        assert sorted(notes) == sorted(whole.attrs["notes"])
    return whole


def lines(n_rows=150, row=lambda i: f"r{i % 7},{i},{i % 13}.5"):
    return ["name,count,amount", *map(row, range(n_rows))]


def written(tmp_path, rows, encoding="utf-8", end="\n", name="t.csv"):
    content = (end.join(rows) + end).encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return tmp_path / name


@pytest.fixture(autouse=True)
def short_sample(monkeypatch):
    monkeypatch.setattr("glasswood.data.files.delimited.SNIFFED_CHARACTERS", 700)


@pytest.mark.parametrize(
    ("encoding", "end", "name"),
    [
        ("cp1252", "\r\n", "t.csv"),
        ("utf-32", "\n", "t.csv"),
        ("utf-16", "\r\n", "t.csv"),
        ("utf-8-sig", "\r", "t.csv"),
        ("utf-8", "\n", "t.csv.gz"),
    ],
)
def test_an_untidy_export(tmp_path, encoding, end, name):
    rng = np.random.default_rng(0)
    rows = ["Umsätze" if encoding in ("utf-16", "utf-32") else "Sales by branch", "", "branch;amount;day;remark"]
    for i in range(160):
        amount = "n/a" if i % 41 == 40 else "NA" if i == 150 else f"{rng.integers(2000):,}".replace(",", ".") + ",25"
        remark = rng.choice(["", "fine", f'"two{end}lines; ""quoted"""', f'"gap{end}{end}below"'])
        rows += [
            f"{'Köln' if i > 99 else 'Bonn'};{amount};{13 + i % 9}.02.2024;{remark}",
            *[""] * (i == 120),
        ]
    amounts = (row.split(";")[1] for row in rows[3:] if row)
    total = sum(float(each.replace(".", "").replace(",", ".")) for each in amounts if "," in each)
    total = str(total).replace(".", ",")
    whole = assert_as_whole(
        written(tmp_path, [*rows, f"Total;{total};;", "", "Source: ledger"], encoding, end, name), (131, *SIZES[1:])
    )
    assert len(whole) == 160 and whole["amount"].isna().sum() == 4 and whole["branch"].iloc[-1] == "Köln"


@pytest.mark.parametrize(("last", "n_rows"), [("Total,11175,954", 150), ("Total,3,4", 151), (",11175,954", 150)])
def test_a_total_is_known_by_the_sum_of_all_rows(tmp_path, monkeypatch, last, n_rows):
    rows = lines()
    last = last.replace("954", str(sum(i % 13 + 0.5 for i in range(150))))
    whole = assert_as_whole(path := written(tmp_path, [*rows, last]))
    with path.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert len(in_chunks("-", 200)[0]) == len(whole) == n_rows


def test_options_and_odd_shapes(tmp_path):
    assert len(assert_as_whole(written(tmp_path, lines()), last_row=120)) == 119
    assert len(assert_as_whole(written(tmp_path, lines()[1:]), header_row=0)) == 150
    assert len(assert_as_whole(written(tmp_path, ["x", *("" if i % 5 == 2 else str(i) for i in range(150))]))) == 150
    assert (
        len(assert_as_whole(written(tmp_path, lines(300, lambda i: f"r{i},{i},2" if i < 70 else f"r{i},,")), SIZES[1:]))
        == 300
    )
    assert_as_whole(written(tmp_path, lines(row=lambda i: f"{'NORTH' if i == 140 else 'North'},{i},1")))


def test_a_late_cell_settles_what_the_first_leave_open(tmp_path):
    rows = ["day;amount", *(f"{1 + i // 10:02}/02/2024;1.{100 + i}" for i in range(150)), "20/02/2024;2,5"]
    whole = assert_as_whole(written(tmp_path, rows))
    assert whole["day"][0] == pd.Timestamp("2024-02-01") and whole["amount"][0] == 1100


@pytest.mark.parametrize(
    ("usual", "late", "message"),
    [
        ("1.5", "many", "'many' in row 131, which is not a number.*amount=category"),
        ("1.500", '"1,5"', "'1,5' in row 131, but earlier rows were read with '.'"),
        ("5%", "5", "in row .* and '5' in row 131, which are in different units"),
        ("13/01/2024", "01/13/2024", "'01/13/2024' in row 131, with the month first"),
        ("true", "maybe", "'maybe' in row 131"),
        ("1.5", "inf", "'inf' in row 131"),
        ("1", "1,2", "Row 131 of t.csv has 4 fields, but row 1 has 3"),
        ("1", '"open', "line 131 of t.csv is not closed"),
    ],
)
def test_a_late_cell_that_breaks_a_decision_is_named_by_its_row(tmp_path, usual, late, message):
    path = written(tmp_path, lines(row=lambda i: f"r{i % 7},{i},{late if i == 129 else usual}"))
    for n_bytes in SIZES:
        with pytest.raises(GlasswoodError, match=message):
            in_chunks(path, n_bytes)


def test_a_late_change_of_encoding_names_its_line(tmp_path):
    path = written(tmp_path, lines(row=lambda i: f"é,{i},1"))
    path.write_bytes(path.read_bytes() + "é,1,1\n".encode("cp1252"))
    with pytest.raises(GlasswoodError, match="line 152"):
        in_chunks(path, 100)


def test_parquet(tmp_path):
    frame = pd.DataFrame({"n": [*range(149), None], "word": ["a", None, "b"] * 50, "flag": [True] * 149 + [None]})
    frame.rename_axis("key").to_parquet(tmp_path / "t.parquet", row_group_size=40)
    assert assert_as_whole(tmp_path / "t.parquet", SIZES[1:])["key"].tolist() == list(range(150))


def test_rows_that_trickle_come_before_the_end(monkeypatch):
    monkeypatch.setattr("glasswood.data.files.chunks.FIRST_SECONDS", 0.05)
    source, sink = os.pipe()
    with open(source) as file, open(sink, "wb", buffering=0) as feed:
        monkeypatch.setattr(sys, "stdin", file)
        guard = threading.Timer(10, feed.close)
        guard.start()
        chunks = iter(Chunks("-", kinds={}))
        feed.write(b"name,x\na,1\nb,2\nc,")
        assert next(chunks).row_numbers.tolist() == [2, 3]
        feed.write(b"3\n")
        assert next(chunks).columns["x"].to_pylist() == ["3"] and not feed.closed
        guard.cancel()
        feed.close()
        assert list(chunks) == []


def test_sums_agree_with_the_parser_of_one_number():
    import pyarrow as pa

    texts = ["1", "1", "-2.5", "1.234", "1,234", "0,125", "1.234,5", "$1,200.50", "(5)", "5%", "1e3", "abc", "", " 7 "]
    found = Sums().plus(pa.array(texts[:5])).plus(pa.array(texts[5:])).by_mark
    for mark in ".,":
        terms = [number.values.get(mark, 0) for text in texts if (number := parse_number(text.strip()))]
        assert found[mark] == pytest.approx((sum(terms), np.count_nonzero(terms)))


def test_a_table_is_written_alike_whole_and_in_parts():
    frame = pd.DataFrame({"a": ["x", "=1+1", "", 'a,"b"', "l\nm", " @x", "-5"], "b": [1e-7, 2, None, 4, 5, 6, 7.5]})
    parts = [csv_bytes(frame.iloc[row : row + 1], header=not row) for row in range(len(frame))]
    assert b"".join(parts) == csv_bytes(frame)
    back = pd.read_csv(io.BytesIO(csv_bytes(frame)), keep_default_na=False)
    assert back["a"].tolist() == ["x", "'=1+1", "", 'a,"b"', "l\nm", "' @x", "-5"]
