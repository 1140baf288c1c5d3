"""Levels, blanks, times and cuts follow the model's one rule in every export, whatever type they are stored with."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose

import glasswood as gw
from exports.systems import DATABASES, Refusal, on
from forms import loan_card
from glasswood.data.schema import Column, Schema, Target
from glasswood.models.additive import Additive
from glasswood.models.factors import Blank, OneOf, Threshold
from glasswood.models.model import Model
from glasswood.models.profile import Profile

TEN_O_CLOCK = pd.Timestamp("2024-01-10 10:00").value / 86_400e9


def counter(*columns):
    """For each pair of a column and its cuts, one digit from the right: 9 for a blank, or else how many cuts lie
    below the value, or the place of its level from 1."""
    terms = []
    weights = []
    for index, (column, cuts) in enumerate(columns):
        own = [(Threshold(index, cut), 1) for cut in cuts] + [(Blank(index), 9)]
        own += [(OneOf(index, (place,)), place + 1) for place in range(len(column.levels))]
        terms += [(factor,) for factor, _ in own]
        weights += [[weight * 10**index] for _, weight in own]
    schema = Schema(tuple(column for column, _ in columns))
    profiles = {at: Profile(0) if each.levels else Profile(0, -1, 1, 1, 2) for at, each in enumerate(schema.columns)}
    return Model("by hand", schema, Target("y"), Additive([0], tuple(terms), weights, "identity"), profiles=profiles)


def assert_read_as(run, columns, types=None):
    """`columns` has for each its cuts, and the digit that each cell should give. Shorter ones repeat."""
    model = counter(*((column, cuts) for column, cuts, _ in columns))
    n_rows = max(len(digits) for *_, digits in columns)
    cells = {column.name: (list(digits) * n_rows)[:n_rows] for column, _, digits in columns}
    cases = pd.DataFrame({"id": range(n_rows), **cells}, dtype=object)
    expected = [
        "".join(str(digits[cells[column.name][row]]) for column, _, digits in columns[::-1]) for row in range(n_rows)
    ]
    for found in (model.predict(cases), run(model, cases, types)["prediction"]):
        assert [str(round(total)).zfill(len(columns)) for total in found] == expected


def levels(name, *own):
    return Column(name, "category", own)


@on()
def test_levels_match_whatever_their_case_spaces_or_digits(run):
    towns = {"New York": 1, " new  YORK ": 1, "New\u00a0York": 1, "Zürich": 2, "ZÜRICH": 2, "Zu\u0308rich": 2}
    towns |= {"Zurich": 3, "NA": 4, "a*": 5, "ab": 0, "Paris": 0, None: 9, "  ": 9}
    assert_read_as(
        run,
        [
            (levels("town", "New York", "Zürich", "Zurich", "NA", "a*"), [], towns),
            (levels("twins", "a", "A"), [], {"a": 1, "A": 2, "b": 0}),
            (levels("code", "007", "1.5", "12"), [], {"7": 1, "007": 1, "1.50": 2, "12.0": 3, "+12": 3, "x": 0}),
            (levels("long", "9007199254740993", "x"), [], {"9007199254740993": 1, "9007199254740992": 0, "x": 2}),
        ],
    )


@on()
def test_levels_match_whatever_type_they_are_loaded_with(run):
    assert_read_as(
        run,
        [
            (levels("guessed", "no", "yes"), [], {"yes": 2, "no": 1, None: 9}),
            (levels("of_three", "no", "unknown", "yes"), [], {"yes": 3, "no": 1}),
            (levels("boolean", "N", "Y"), [], {True: 2, False: 1, None: 9}),
            (levels("digit", "False", "True"), [], {1: 2, 0: 1}),
            (levels("whole", "1", "20", "100000000"), [], {1.0: 1, 20.0: 2, 1e8: 3, 5.0: 0, None: 9}),
            (levels("tiny", "0.1", "1e-05"), [], {0.1: 1, 1e-5: 2}),
        ],
    )


@on("duckdb", "duckdb-plain", "postgresql")
def test_a_batch_whose_levels_are_loaded_as_booleans_or_times(run):
    assert_read_as(
        run,
        [
            (levels("sex", "F", "M"), [], {"F": 1, None: 9}),
            (levels("smokes", "Daily", "No", "Rarely"), [], {"No": 2}),
            (levels("slot", "14:00", "9:30"), [], {"9:30": 2, "14:00": 1, "10:00": 0}),
            (levels("wind", "E", "N"), [], {"N": 2, "0": 0}),
        ],
        {"sex": "BOOLEAN", "smokes": "BOOLEAN", "slot": "TIME"},
    )


@on(*DATABASES)
def test_the_types_of_databases(run, request):
    system = request.node.callspec.params["run"]
    is_mysql = system in ("mysql", "mariadb")
    floats = {"0.4": 0, "0.5": 1, None: 9} | ({} if is_mysql else {"NaN": 9})  # MySQL has no NaN.
    assert_read_as(
        run,
        [
            (Column("narrow", "number"), [0.4], floats),  # In four bytes, 0.4 is a little more.
            (Column("wide", "number"), [0.4], floats),
            (Column("exact", "number"), [0.3], {"0.30": 0, "0.31": 1, None: 9}),
            (levels("padded", "ab", "abc"), [], {"ab": 1, "abc": 2}),
            (levels("decimal", "1", "2.5"), [], {"1.00": 1, "2.50": 2}),
            (levels("bit", "no", "yes"), [], {"1": 2, "0": 1, None: 9} if is_mysql else {"true": 2, "false": 1}),
        ],
        {"narrow": "float32", "wide": "float64", "padded": "text" if system == "spark" else "CHAR(6)"}
        | dict.fromkeys(["exact", "decimal"], "DECIMAL(6, 2)")
        | {"bit": "BIT(1)" if is_mysql else "BOOLEAN"},
    )


@on()
def test_numbers_in_text_and_their_blanks(run):
    numbers = {"5": 1, " 12.5 ": 2, "-3": 0, "1e2": 2, "+.5": 1, "10": 1, None: 9, "NA": 9, "n/a": 9, "?": 9, "NaN": 9}
    assert_read_as(run, [(Column("amount", "number"), [0, 10], numbers)])


@on()
def test_a_value_on_a_cut_and_its_neighbours(run, request):
    cuts = [1e-7, 0.1 + 0.2, 1234.5678901234567, 1e12 + 0.5]
    digits = {cut: place for place, cut in enumerate(cuts)}
    is_sheet = request.node.callspec.params["run"] == "libreoffice"  # A spreadsheet keeps 15 digits.
    digits |= {float(cut * (1 + 1e-13) if is_sheet else np.nextafter(cut, 2e12)): at + 1 for at, cut in enumerate(cuts)}
    assert_read_as(run, [(Column("amount", "number"), cuts, digits)])


@on()
@pytest.mark.parametrize("kind", ["text", "zoned"])
def test_a_time_with_a_zone_is_the_same_moment_in_any_session(run, kind):
    moments = {"2024-01-10 10:00:00-05:00": 1, "2024-01-10 05:00:00-05:00": 0, "2024-01-10T15:30:01+05:30": 1}
    moments |= {"2024-01-10T15:30:00+05:30": 0, "2024-01-10T10:00:00.25Z": 1, "2024-01-09T23:00:00-12:00": 1, None: 9}
    assert_read_as(run, [(Column("at", "date"), [TEN_O_CLOCK], moments)], {"at": kind})


@on()
def test_a_time_without_a_zone_is_in_utc(run):
    texts = {"2024-01-10": 0, "2024-01-10 10:00": 0, "2024-01-10T10:01": 1, "2024-01-11": 1, "n/a": 9}
    moments = {pd.Timestamp("2024-01-10 10:00"): 0, pd.Timestamp("2024-01-10 10:00:01"): 1, None: 9}
    days = {pd.Timestamp("2024-01-10"): 0, pd.Timestamp("2024-01-11"): 1}
    columns = [(Column(name, "date"), [TEN_O_CLOCK], own) for name, own in [("a", texts), ("b", moments), ("c", days)]]
    assert_read_as(run, columns)


@on()
@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", ["12k", "12000,50", "48-", "34%", "Infinity"]),
        ("date", ["garbage", "2023-02-29", "10/01/2024", 20241399]),
    ],
)
def test_what_is_no_number_or_date_is_an_error(run, kind, cells, request):
    if (request.node.callspec.params["run"], kind) == ("pmml4s", "number"):
        cells = ["Infinity"]  # It makes the others missing before the document sees them.
    model = counter((Column("x", kind), [TEN_O_CLOCK]))
    assert len(run(model, pd.DataFrame({"id": [1], "x": ["n/a"]}), {"x": "text"})) == 1
    for cell in cells:
        cases = pd.DataFrame({"id": [1], "x": [cell]})
        with pytest.raises(gw.GlasswoodError):
            model.predict(cases)
        with pytest.raises(Refusal):
            run(model, cases, {"x": "text"})


@on(*DATABASES, "pmml4s")
def test_long_labels_and_labels_that_differ_in_case_get_distinct_names(run):
    cases = pd.DataFrame({"income": [10_000.0, 90_000.0], "account": ["current", "savings"]})
    for labels in [("é" * 40 + "a", "é" * 40 + "b"), ("ok", "OK")]:
        model = replace(loan_card(), target=Target("repaid", labels))
        found = run(model, cases)
        assert found["prediction"].tolist() == list(labels)
        assert_allclose(found.filter(regex="^probability_"), model.predict_proba(cases))


@on("postgresql")
def test_a_view_gives_postgresql_the_capitals_that_it_dropped(run):
    model = counter((Column("Age", "number"), [40]))
    cases = pd.DataFrame({"age": [30, 50]})
    with pytest.raises(Refusal, match="Age"):
        run(model, cases)
    view = 'CREATE TEMP VIEW named AS SELECT *, age AS "Age" FROM cases'
    assert run(model, cases, before=view, table="named")["prediction"].tolist() == [0, 1]
