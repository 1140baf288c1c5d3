"""The workbook's sheets, and its formulas as LibreOffice works them out."""

import io
import json

import openpyxl
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import glasswood as gw
from exports.systems import pasted, recalculated, scores
from forms import CARD_KINDS, card_cases, loan_card, random_card
from glasswood.data.schema import Schema, Target

LOANS = pd.DataFrame({"income": [10_000, 27_500, None, -7, 90_000], "account": ["none", "x", "none", None, "savings"]})
RISKY = ("=1+1", "+SUM(A1)", "@x", "<r>a</r>", '")&("', "http://example.com/")


@pytest.fixture(autouse=True)
def few_rows(monkeypatch):
    monkeypatch.setattr("glasswood.exports.workbook.USUAL_ROWS", 2)


def risky_card():
    card = loan_card()
    income, account = card.schema.columns
    columns = replace(income, name=RISKY[0]), replace(account, name=RISKY[1], levels=RISKY[2:5])
    return replace(card, schema=Schema(columns), target=Target("repaid", (RISKY[0], RISKY[5])))


@pytest.mark.parametrize("to", ["xlsx", "csv"])
def test_the_card_is_written_as_the_model_has_it(to):
    model = random_card("two classes", 0)
    written = gw.export(model, to)
    found = (
        pd.read_excel(io.BytesIO(written), "Card", engine="openpyxl")
        if to == "xlsx"
        else pd.read_csv(io.StringIO(written))
    )
    card = model.card()
    assert found.columns.tolist() == card.columns.tolist()
    assert found["band"].str.removeprefix("'").tolist() == card["band"].tolist()
    assert_frame_equal(found[["points", "low", "high"]].astype(float), card[["points", "low", "high"]])
    assert [tuple(json.loads(each)) for each in found["levels"].dropna()] == card["levels"].dropna().tolist()


def test_users_text_stays_text():
    book = openpyxl.load_workbook(io.BytesIO(gw.export(risky_card(), "xlsx")))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.value for cell in cells if cell.data_type == "s"} >= set(RISKY)
    assert not [cell for cell in cells if cell.data_type == "f" and any(text in cell.value for text in RISKY[:5])]
    assert not any(cell.hyperlink for cell in cells)


def test_formulas_keep_within_the_limits_of_excel():
    steps = pd.DataFrame({"x": range(300)})
    deep = gw.CARTRegressor(price=0, min_leaf=1).fit(steps, steps["x"] % 2)
    for model in (deep, random_card("many classes", 0)):
        book = openpyxl.load_workbook(io.BytesIO(gw.export(model, "xlsx")))
        for formula in (cell.value for name in ("Scores", "Workings") for cell in book[name][2] if cell.value):
            brackets = pd.Series(list(formula)).map({"(": 1, ")": -1})
            assert len(formula) <= 8192 and brackets.cumsum().max() <= 64


@pytest.mark.slow_systems
def test_users_text_is_matched_and_answered_as_text():
    model = risky_card()
    cases = pd.DataFrame({RISKY[0]: [10_000, 36_000, 90_000], RISKY[1]: RISKY[2:5]})
    found = scores(pasted(model, cases), len(cases))
    assert found["prediction"].tolist() == model.predict(cases).tolist()
    assert_allclose(found["points"], model.points(cases))


@pytest.mark.slow_systems
def test_the_formulas_follow_an_edit_of_the_card():
    model = loan_card()
    book = pasted(model, LOANS)
    for _, band, points, *_ in book["Card"].iter_rows(min_row=2):
        points.value += {"start": 100, "20,000 or less": 10, "none": 1}.get(band.value, 0)
    assert_allclose(scores(book, len(LOANS))["points"] - model.points(LOANS), [111, 105, 101, 100, 100])


@pytest.mark.parametrize("kind", CARD_KINDS)
@pytest.mark.slow_systems
def test_every_point_is_read_from_the_card(kind):
    model = random_card(kind, 1)
    cases = card_cases().sample(100, random_state=0, ignore_index=True)
    book = pasted(model, cases, reasons=0)
    for heading, *cells in book["Card"].iter_cols():
        for cell in cells if heading.value.startswith("points") else []:
            cell.value = 2 * (cell.value or 0)
    found = scores(book, len(cases)).filter(regex="^points")
    assert_allclose(found.squeeze(), 2 * model.points(cases), atol=1e-8)


@pytest.mark.slow_systems
def test_a_bad_cell_stops_its_own_row_and_rows_beyond_the_formulas_are_announced():
    book = pasted(loan_card(), LOANS.assign(income=[10_000, "12k", None, -7, 90_000]))
    for row in range(3):
        book["Cases"].cell(len(LOANS) + 2 + row, 1, 1000)
    headings, *rows = recalculated(book)["Scores"].values
    assert [row[0] for row in rows[:3]] == ["no", "#VALUE!", "no"]
    assert headings[-1].startswith("Not all rows are scored")
