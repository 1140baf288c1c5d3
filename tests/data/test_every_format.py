"""One table, written in each format with that format's own types, gives one model and the same decisions."""

import csv
import struct
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

import glasswood as gw
from glasswood.data.inference import infer
from glasswood.data.intake import take_in

N_ROWS = 160
GRADES = {1: "high", 2: "low", 5: "middle"}
# Neighbours, which a float would merge.
BRANCHES = [2**60 + 1, 2**60 + 2, 2**60 + 3]
SECOND = pd.Timedelta(seconds=1)
DAY = pd.Timedelta(days=1)
IN_1960 = pd.Timestamp("1960-01-01")


def table_of(seed):
    random = np.random.default_rng(seed)

    def with_blanks(values):
        return pd.Series(values).mask(random.random(N_ROWS) < 0.08)

    table = pd.DataFrame(
        {
            "ratio": with_blanks(random.integers(1, 10, N_ROWS) / 10),
            "amount": with_blanks(random.integers(-5000, 90_000, N_ROWS) / 100),
            "visits": with_blanks(random.integers(0, 9, N_ROWS)),
            "applied": with_blanks(pd.Timestamp("1955-01-01") + random.integers(0, 25_000, N_ROWS) * DAY),
            "seen": with_blanks(pd.Timestamp("2023-01-01") + random.integers(0, 10**7, N_ROWS) * SECOND),
            "wait": with_blanks(random.integers(1, 300_000, N_ROWS) * SECOND),
            "grade": with_blanks(random.choice(list(GRADES.values()), N_ROWS)),
            "branch": with_blanks(random.choice(BRANCHES, N_ROWS).astype(str)),
        }
    )
    votes = (table.ratio > 0.4) * 1 + (table.wait > DAY) + (table.grade == "low") + (table.branch == str(BRANCHES[1]))
    return table.assign(y=with_blanks(np.where(votes + random.normal(0, 0.3, N_ROWS) > 1.5, "yes", "no")))


def cells(values):
    return [None if pd.isna(value) else value for value in values]


def in_arrow(table):
    return pa.table(
        {
            "ratio": pa.array(table.ratio, pa.float32()),
            "amount": pa.array([None if each is None else Decimal(f"{each:.2f}") for each in cells(table.amount)]),
            "visits": pa.array(table.visits, pa.int8()),
            "applied": pa.array(table.applied).cast(pa.date32()),
            "seen": pa.array(table.seen.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo").dt.as_unit("ms")),
            "wait": pa.array(table.wait.dt.as_unit("ms")),
            "grade": pa.array(cells(table.grade), pa.binary()),
            "branch": pa.array(table.branch).cast(pa.int64()),
            "y": pa.array(table.y).dictionary_encode(),
        }
    )


def as_csv(table, folder):
    table.to_csv(folder / "t.csv", index=False)
    return gw.read(folder / "t.csv")


def as_r_writes(table, folder):
    def field(name, value):
        return (
            "NA" if value is None else f'"{value}"' if name in ("grade", "branch", "y", "wait", "seen") else str(value)
        )

    table = table.assign(applied=table.applied.dt.date)
    lines = [" ".join(f'"{name}"' for name in table)]
    lines += [f'"{row}" ' + " ".join(map(field, table, cells(own), strict=True)) for row, *own in table.itertuples()]
    (folder / "t.txt").write_text("\n".join(lines))
    return gw.read(folder / "t.txt").drop(columns="column 1")


def as_excel(table, folder):
    book = openpyxl.Workbook()
    for row in [table.columns, *table.itertuples(index=False)]:
        book.active.append(cells(row))
    book.save(folder / "t.xlsx")
    return gw.read(folder / "t.xlsx")


def as_parquet(table, folder):
    pyarrow.parquet.write_table(in_arrow(table), folder / "t.parquet")
    return gw.read(folder / "t.parquet")


def as_partitions(table, folder):
    rows = in_arrow(table).append_column("row", pa.array(range(N_ROWS)))
    pyarrow.parquet.write_to_dataset(rows, folder / "parts", partition_cols=["branch", "visits"])
    (folder / "parts" / "_SUCCESS").touch()
    return gw.read(folder / "parts").sort_values("row", ignore_index=True)[list(table)]


def as_stored(table, origin, date_unit, time_unit):
    """SPSS, Stata and SAS count time in plain numbers."""
    return table.assign(
        applied=(table.applied.dt.as_unit("s") - origin.as_unit("s")).dt.total_seconds() / date_unit.total_seconds(),
        seen=(table.seen.dt.as_unit("s") - origin.as_unit("s")).dt.total_seconds() * (SECOND / time_unit),
        wait=table.wait / time_unit,
    ).fillna(dict.fromkeys(["grade", "branch", "y"], ""))


def grade_codes(table):
    return table.grade.map({text: code for code, text in GRADES.items()})


def as_spss(table, folder):
    stored = as_stored(table, pd.Timestamp("1582-10-14"), SECOND, SECOND).assign(grade=grade_codes(table).fillna(9))
    pyreadstat.write_sav(
        stored,
        folder / "t.sav",
        variable_format={"applied": "SDATE10", "seen": "DATETIME20", "wait": "DTIME11"},
        variable_value_labels={"grade": GRADES | {9: "not asked"}},
        missing_ranges={"grade": [9]},
    )
    return gw.read(folder / "t.sav")


def as_stata(table, folder):
    stored = as_stored(table, IN_1960, DAY, SECOND / 1000).assign(grade=grade_codes(table).astype("Int8"))
    stored = stored.astype({"ratio": "float32", "visits": "Int8", "seen": float})
    path = folder / "t.dta"
    stored.to_stata(path, write_index=False, version=118, value_labels={"grade": GRADES})
    # pandas cannot be given a display format. Each takes 57 bytes.
    content = bytearray(path.read_bytes())
    for name, display in {"applied": b"%tdDD/NN/CCYY", "seen": b"%tc", "wait": b"%tcHH:MM:SS"}.items():
        start = content.index(b"<formats>") + len(b"<formats>") + 57 * list(stored).index(name)
        content[start : start + 57] = display.ljust(57, b"\0")
    path.write_bytes(content)
    return gw.read(path)


SAS_FORMATS = {"applied": "YYMMDD", "seen": "DATETIME", "wait": "TIME"}


def as_sas_transport(table, folder):
    pyreadstat.write_xport(as_stored(table, IN_1960, DAY, SECOND), folder / "t.xpt", variable_format=SAS_FORMATS)
    return gw.read(folder / "t.xpt")


def sas7bdat(stored, widths):
    """No library writes these. This is the 32-bit layout: a header, a page of descriptions and a page of rows."""
    is_number = [dtype.kind == "f" for dtype in stored.dtypes]
    sizes = [widths.get(name, 8 if number else 20) for name, number in zip(stored, is_number, strict=True)]
    texts = bytearray(36)

    def text(words):
        place = struct.pack("<3H", 0, len(texts), len(words))
        texts.extend(words.encode().ljust(8))
        return place

    def listed(signature, content):
        return signature + struct.pack("<H6x", len(content) + 8) + content + bytes(8)

    names = b"".join(text(name) + bytes(2) for name in stored)
    formats = [b"\xfe\xfb\xff\xff" + bytes(30) + text(SAS_FORMATS.get(name, "")) + bytes(12) for name in stored]
    starts = np.cumsum([0, *sizes])[:-1]
    places = b"".join(
        struct.pack("<IIHBx", start, size, 0, 1 if number else 2)
        for start, size, number in zip(starts, sizes, is_number, strict=True)
    )
    parts = [
        struct.pack("<4s16xII8xI440x", b"\xf7" * 4, sum(sizes), len(stored), len(sizes)),
        struct.pack("<4sI4x", b"\xf6" * 4, len(sizes)),
        listed(b"\xfd\xff\xff\xff", bytes(texts[8:])),
        listed(b"\xff" * 4, names),
        listed(b"\xfc\xff\xff\xff", places),
        *formats,
    ]
    offsets = 24 + 12 * len(parts) + np.cumsum([0, *map(len, parts)])[:-1]
    pointers = [struct.pack("<II4x", offset, len(part)) for offset, part in zip(offsets, parts, strict=True)]

    def field(value, size):
        if isinstance(value, str):
            return value.encode().ljust(size)
        return (b"\0\0\0\0\0\xfe\xff\xff" if np.isnan(value) else struct.pack("<d", value))[-size:]

    rows = [b"".join(map(field, row, sizes, strict=True)) for row in stored.itertuples(index=False)]
    pages = [
        struct.pack("<16x3H2x", 0, len(parts), len(parts)) + b"".join([*pointers, *parts]),
        struct.pack("<16x3H2x", 256, len(rows), 0) + b"".join(rows),
    ]
    page_size = 1 << 15
    header = bytearray(1024)
    header[12:40] = bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011" + "2222002222010231")
    header[70] = 20  # UTF-8.
    header[196:208] = struct.pack("<3I", len(header), page_size, len(pages))
    header[216:224] = b"9.0401M0"
    return bytes(header) + b"".join(page.ljust(page_size, b"\0") for page in pages)


def as_sas(table, folder):
    stored = as_stored(table, IN_1960, DAY, SECOND).astype({"visits": float})
    path = folder / "t.sas7bdat"
    path.write_bytes(sas7bdat(stored, {"ratio": 4, "visits": 3}))
    # pandas has a reader of its own, which shows that the file is sound and that the short numbers lost digits.
    other = pd.read_sas(path, encoding="utf-8")
    assert other.amount.equals(table.amount) and 0 < (other.ratio - table.ratio).abs().max() < 1e-6
    return gw.read(path)


def as_arff(table, folder):
    types = dict.fromkeys(table, "numeric") | {
        "applied": 'date "dd/MM/yyyy"',
        "seen": 'date "yyyy-MM-dd HH:mm:ss"',
        "grade": "{high, low, middle}",
        "branch": "{" + ",".join(map(str, BRANCHES)) + "}",
        "y": "{yes no}",
    }
    rows = table.assign(applied=table.applied.dt.strftime("%d/%m/%Y"), wait=table.wait.dt.total_seconds() / 86_400)
    data = rows.to_csv(sep=" ", na_rep="?", header=False, index=False, quoting=csv.QUOTE_MINIMAL)
    attributes = "".join(f"@attribute {name} {own}\n" for name, own in types.items())
    (folder / "t.arff").write_text(f"@relation t\n{attributes}@data\n{data}")
    return gw.read(folder / "t.arff")


def as_polars(table, _):
    return pl.from_arrow(in_arrow(table))


def as_arrow_in_pandas(table, _):
    return in_arrow(table).to_pandas(types_mapper=pd.ArrowDtype)


def as_objects_in_pandas(table, _):
    return in_arrow(table).to_pandas(integer_object_nulls=True)


FORMS = [value for name, value in list(globals().items()) if name.startswith("as_") and name != "as_stored"]


def trained(table):
    return gw.train("y", table, "cart", tune=False, folds=2, time=False, group=False, n_jobs=1).model_


@pytest.fixture(scope="module", params=range(2))
def original(request):
    table = table_of(request.param)
    model = trained(table)
    # Each cut lies on a value that rows hold, where the least error would change a decision.
    amount = table.amount.dropna().iloc[0]
    rules = ["no if ratio > 0.7", "yes if ratio < 0.3", f"yes if amount > {amount}"]
    return table, model, gw.with_rules(model, rules, table)


@pytest.mark.parametrize("form", FORMS)
def test_one_table_gives_one_result(original, form, tmp_path):
    table, model, with_rules = original
    stored = form(table, tmp_path)
    (columns, matrix), (expected_columns, expected) = (infer(take_in(each).frame) for each in (stored, table))
    assert columns == expected_columns
    np.testing.assert_array_equal(matrix, expected)
    assert model.size_ > 3 and trained(stored).describe() == model.describe()
    assert list(with_rules.predict(stored)) == list(with_rules.predict(table))
