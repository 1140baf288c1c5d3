"""Whatever a file or an option holds, our parsers give a result or a GlasswoodError."""

from contextlib import suppress
from functools import cache
from random import Random

import pandas as pd
import pytest

import glasswood as gw
from damage import garbled
from glasswood.common.options import DecisionOptions
from glasswood.data.dataset import build_dataset
from glasswood.data.files.chunks import Chunks
from glasswood.data.formula import parse_formula
from glasswood.data.panel import learn_clock
from glasswood.fairness.groups import read_groupings
from glasswood.scoring.decision import make_policy
from synthetic import mixed_table

PIECES = [*",;\t|\"'`\n\r\0{}[]()%?\\-+*:^~=<>. 0é²٣\ufeff", "\r\n", "\n\n", ",,,,", "1e999", "nan", "inf", "9" * 25]
PIECES += ["Total", "NA", "0000", "9999", "31/02/", "T25:61", "+99:99", " and ", " or ", "blank", "@data", "Q5", "**"]
FILES = {
    "plain.csv": "id,cost,day,note,ok\n"
    + "".join(f'{row},"1,23{row}.5",2024-01-1{row} 10:0{row}+01:00,"a ""b""\nc",{row % 2 == 0}\n' for row in range(8)),
    "report.csv": "Sales\n\n;North;;South\nname;cost;share;day\n;(EUR);(%);\n"
    + "".join(f"n{row};1.23{row},5 €;{row}%;1{row}/02/2024\n" for row in range(8))
    + "Total;9.868,0;28%;\n\nSource: ours\n",
    "mixed.arff": "% note\n@relation r\n@attribute 'a b' numeric\n@attribute c {x,'y z'}\n@attribute s string\n"
    "@attribute d date \"yyyy-MM-dd'T'HH:mm\"\n@data\n1.5,x,'it\\'s',2024-01-02T03:04\n?,'y z',b,?,{2}\n{0 3, 1 x}\n",
}


@cache
def job():
    table, y = mixed_table(n_rows=40)
    return table.assign(y=y), gw.learner("baseline").fit(table, y), build_dataset(table, y, "classification")


def read_periods(cells):
    frame = pd.DataFrame({"unit": "a", "when": cells.split(" ") if isinstance(cells, str) else cells})
    return learn_clock(frame, "unit", "when").periods(frame["when"])


def read_scale(text):
    items = pd.DataFrame({"a": [1, 2, 3, 5, 4], "b": [2, 1, 3, 4, 4], "c": [5, 4, 2, 2, 1], "d": [1, 3, 2, 5, 5]})
    return gw.scales(items, {"all": text.split(",")})


def read_cost(text):
    error, _, price = text.rpartition("=")
    return make_policy(job()[2], DecisionOptions(cost={error: price}))


OPTIONS = {
    "log(visits + 1) ~ (amount + colour)^2 + I(amount^-2) + poly(amount, 2) + month(`opened`) - grade": (
        lambda text: parse_formula(text, job()[0])
    ),
    "y ~ . - amount + factor(visits):grade": lambda text: parse_formula(text, job()[0]),
    "no if amount >= 1,000.5 and colour is red or 'blue' and opened < 2024-03-01 and grade > low": (
        lambda text: gw.with_rules(job()[1], [text], job()[0]).describe()
    ),
    "amount>=4.5": lambda text: read_groupings(job()[0], [text]),
    "colour=red|blue": lambda text: read_groupings(job()[0], [text]),
    "a:b,-c,d": read_scale,
    "no:yes=2.5": read_cost,
    "2023Q4 2024Q1 2024Q2 2024Q3": read_periods,
    "2024-01-31 2024-02-29 2024-03-31": read_periods,
    "1,2,3,4": lambda text: read_periods(pd.to_numeric(text.split(","), errors="coerce")),
}


def read_in_chunks(path):
    chunks = Chunks(path, kinds={}, n_first=8, n_bytes=60)
    return [(chunks.typed(chunk, chunks.names(chunk)), chunks.text(chunk)) for chunk in chunks]


@pytest.mark.parametrize("read", [gw.read, read_in_chunks])
@pytest.mark.parametrize("name", FILES)
def test_a_garbled_file(name, read, tmp_path):
    random, path, results = Random(0), tmp_path / name, []
    for _ in range(40):
        path.write_bytes(garbled(FILES[name].encode(), [b"\xff", *map(str.encode, PIECES)], random))
        with suppress(gw.GlasswoodError):
            results.append(read(path))
    assert 0 < len(results) < 40


@pytest.mark.parametrize("text", OPTIONS)
def test_a_garbled_option(text):
    random, results = Random(0), [OPTIONS[text](text)]
    for _ in range(60):
        with suppress(gw.GlasswoodError):
            results.append(OPTIONS[text](garbled(text, PIECES, random)))
    assert 1 < len(results) < 60
