"""Edited and typed cards, from a frame, a CSV file and a workbook."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app
from ratings import ORDER, ratings
from synthetic import mixed_table, outputs, unfamiliar_rows

PAPER = [
    ("Age", "<30", 0),
    ("", "30-39", 1),
    ("", "40–59 years", 2),
    ("", "60+", 4),
    ("Smoker", "yes", 2),
    ("", "no", 0),
    ("Ward", "north, south", 0),
    ("", "east or west", 1),
]


def patients(n_rows=3000, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.integers(18, 85, n_rows),
            "smoker": random.integers(0, 2, n_rows),
            "ward": random.choice(["north", "south", "east", "west"], n_rows),
            "bmi": random.normal(27, 4, n_rows).round(1),
        }
    )
    odds = (paper_total(table) - 4) / 2 + (table.bmi - 27) / 10
    return table.assign(died=np.where(random.random(n_rows) < expit(odds), "yes", "no"))


def paper_total(table):
    by_age = 1 * (table.age >= 30) + (table.age >= 40) + 2 * (table.age >= 60)
    return by_age + 2 * table.smoker + table.ward.isin(["east", "west"])


def typed(rows):
    return pd.DataFrame(rows, columns=["column", "band", "points"])


def refit(card, table, **options):
    return gw.refit(card, table, folds=2, n_jobs=1, **options)


def points_of(result, column):
    rows = result.card()
    return rows[rows["column"] == column].set_index("band")["points"].to_dict()


def with_block(card, column, bands):
    return pd.concat([card[card["column"] != column], pd.DataFrame({"column": column, "band": bands})])


PATIENTS = patients()


@pytest.fixture(scope="module")
def model():
    return gw.ScorecardClassifier(points=True, points_to_double=20).fit(PATIENTS.iloc[:, :4], PATIENTS["died"])


@pytest.mark.parametrize("form", ["frame", "csv", "xlsx"])
@pytest.mark.parametrize(
    ("key", "task", "n_classes", "settings"),
    [
        ("scorecard", "classification", 2, {"favourable": "no", "base_score": 600, "base_odds": 50}),
        ("scorecard", "classification", 2, {"points": "bedside"}),
        ("scorecard", "classification", 3, {}),
        ("scorecard", "regression", 2, {}),
        ("linear", "classification", 2, {}),
    ],
)
def test_an_unedited_card_comes_back_exact(key, task, n_classes, settings, form, tmp_path):
    table, y = mixed_table(task, 700, n_classes=n_classes)
    model = gw.learner(key, task, **settings).fit(table, y)
    card = model.card()
    if form != "frame":
        card = tmp_path / f"card.{form}"
        content = gw.export(model, form)
        card.write_bytes(content if form == "xlsx" else content.encode())
    result = refit(card, table.assign(**{y.name: y}), keep_points=True)
    cases = unfamiliar_rows(200)
    assert not result.edits and result.changed.empty
    assert_allclose(result.points(cases), model.points(cases), rtol=1e-12, atol=1e-9)
    assert_allclose(outputs(result.model_, cases), outputs(model, cases), rtol=1e-9)


def test_a_grid_comes_back_exact_and_keeps_its_pattern_when_refitted():
    loans = gw.demo_loans(3000)
    model = gw.ScorecardClassifier().fit(loans.drop(columns="repaid"), loans["repaid"])
    grid = points_of(model, "amount, with account")
    assert_array_equal(refit(model, loans, keep_points=True).points(loans), model.points(loans))
    again = points_of(refit(model, loans), "amount, with account")
    assert len(grid) == 4 and again == pytest.approx(grid, rel=0.3)
    with pytest.raises(gw.GlasswoodError, match="still reads it"):
        refit(model.card().query("column != 'amount'"), loans)


def test_refitted_points_are_those_of_a_logistic_regression(model):
    card = with_block(model.card().query("column != 'bmi'"), "age", ["<30", "30-44", "45-59", "60+"])
    result = refit(card.assign(points=card["points"].where(card["column"] == "")), PATIENTS)
    ward_groups = [PATIENTS.ward.isin(levels) for levels in card.query("column == 'ward'")["levels"]]
    design = np.column_stack([*(PATIENTS.age >= cut for cut in (30, 45, 60)), PATIENTS.smoker, *ward_groups[1:]])
    oracle = LogisticRegression(alpha=1e-6).fit(design, PATIENTS["died"])
    assert_allclose(logit(result.predict_proba(PATIENTS)[:, 1]), oracle.decision_function(design), atol=0.07)
    assert list(points_of(result, "age")) == ["under 30", "30 to under 45", "45 to under 60", "60 or more"]
    assert not (result.card()["points"] % 1).any()


def test_edits_are_recorded_with_their_reasons_and_their_cost(model, tmp_path):
    card = model.card().query("column != 'smoker'").copy()
    first = card.index[card["column"] == "ward"][0]
    card.loc[first, ["points", "reason"]] = 7, "policy 12"
    result = refit(card, PATIENTS, reason="legal")
    dropped, fixed = gw.load(result.save(tmp_path / "new.gw")).record.edits
    assert (dropped.text, dropped.reason, fixed.reason) == ("Dropped smoker.", "legal", "policy 12")
    assert "smoker" not in result.columns_ and 7 in points_of(result, "ward").values()
    assert result.gains["log_loss"].high < 0 and "worse" in repr(result) and "a little kind" in repr(result)
    differs = model.predict(PATIENTS) != result.predict(PATIENTS)
    assert_array_equal(result.changed.index, PATIENTS.index[differs])
    later = refit(result.card().query("column != 'bmi'"), PATIENTS)
    assert [edit.text for edit in later.record.edits[::2]] == ["Dropped smoker.", "Dropped bmi."]
    assert "Dropped smoker. Reason: legal" in str(later.record)


def test_a_dropped_column_need_not_be_in_the_table(model):
    result = refit(model.card().query("column != 'smoker'"), PATIENTS.drop(columns="smoker"))
    assert list(result.scores.index) == ["baseline", "after"] and result.gains["log_loss"].low > 0


def test_a_test_table_is_scored_and_never_fitted(model):
    later = patients(1000, 1)
    card = model.card().query("column != 'bmi'")
    result = refit(card, PATIENTS, test=later)
    assert_array_equal(result.points(later), refit(card, PATIENTS).points(later))
    for name, own in (("before", model), ("after", result)):
        chances = np.where(later["died"] == "yes", *own.predict_proba(later).T[::-1])
        assert result.scores.loc[name, "log_loss"] == pytest.approx(-np.log(chances).mean())
    assert "a little kind" not in repr(result)


def test_a_column_is_added_by_name_and_levels_are_parted(model):
    card = pd.concat([model.card().query("column != 'bmi'"), pd.DataFrame({"column": ["BMI"], "direction": "up"})])
    result = refit(with_block(card, "ward", ["north", "south", "east / west"]), PATIENTS)
    by_bmi = list(points_of(result, "bmi").values())
    assert len(by_bmi) > 3 and by_bmi == sorted(by_bmi)
    assert "east or west" in points_of(result, "ward")


@pytest.mark.parametrize("seed", range(5))
def test_directions_and_fixed_points_hold_together(seed):
    random = np.random.default_rng(seed)
    bands = ["<25", "25-29", "30-34", "35-44", "45-54", "55-59", "60-69", "70+"]
    card = typed([("", "start", 10)] + [("age", band, np.nan) for band in bands]).assign(fixed=None, direction=None)
    low, high = np.sort(random.choice(range(1, 9), 2, replace=False))
    card.loc[[low, high], ["points", "fixed"]] = [[3, "x"], [9, "x"]]
    card.loc[1, "direction"] = "up"
    ages = PATIENTS.iloc[[0] * 8].assign(age=[20, 25, 30, 40, 50, 55, 60, 80])
    table = patients(600, seed)
    result = refit(card, table, target="died")
    points = result.points(ages) - result.card()["points"][0]
    assert (np.diff(points) >= 0).all() and points[[low - 1, high - 1]].tolist() == [3, 9]
    with pytest.raises(gw.GlasswoodError, match="against its direction"):
        refit(card.replace({"direction": {"up": "down"}}), table, target="died")


def test_a_cut_can_be_moved_in_its_exact_fields(model):
    card = model.card()
    lower, upper = card.index[card["column"] == "age"][:2]
    card.loc[lower, "high"] = card.loc[upper, "low"] = 21
    assert "21 or less" in points_of(refit(card, PATIENTS, keep_points=True), "age")


def test_the_cut_off_and_policy_rules_come_along():
    options = {"method": "scorecard", "tune": False, "folds": 2, "cutoff": 0.2}
    trained = gw.train("died", PATIENTS, rules="no if ward is west and bmi < 22", **options)
    result = refit(trained.card(), PATIENTS[::-1], keep_points=True)
    assert_array_equal(result.predict(PATIENTS), trained.predict(PATIENTS))


@pytest.mark.parametrize("keep_points", [False, True])
def test_an_ordered_card_goes_round(keep_points):
    table, y = ratings(outside=False)
    model = gw.ScorecardClassifier().fit(table, y, kinds={"rating": ORDER[:3]})
    result = refit(model, table.assign(rating=y), keep_points=keep_points)
    assert np.abs(result.predict_proba(table) - model.predict_proba(table)).mean() < (1e-12 if keep_points else 0.03)


def test_a_card_from_paper_keeps_its_points_and_gains_chances(tmp_path):
    book = openpyxl.Workbook()
    for row in [("The ward's risk score",), (), ("Risk factor", "Category", "Points"), *PAPER]:
        book.active.append(row)
    book.save(tmp_path / "paper.xlsx")
    PATIENTS.to_csv(tmp_path / "patients.csv", index=False)
    paths = [str(tmp_path / name) for name in ("paper.xlsx", "patients.csv", "paper.gw")]
    ran = CliRunner().invoke(app, ["refit", *paths[:2], "--target", "died", "--keep-points", "--out", paths[2]])
    assert ran.exit_code == 0, ran.exception
    model = gw.load(paths[2])
    cases = PATIENTS.assign(age=PATIENTS.age + 0.9 * (PATIENTS.index % 2))
    assert_array_equal(model.points(cases), paper_total(cases))
    totals = paper_total(PATIENTS).to_frame()
    oracle = LogisticRegression(alpha=1e-6).fit(totals, PATIENTS["died"])
    assert_allclose(model.predict_proba(PATIENTS), oracle.predict_proba(totals), atol=1e-3)
    assert gw.evaluate(model, PATIENTS).to_dict() and "age" in repr(gw.explain(model, PATIENTS.iloc[0]))
    assert "CASE" in gw.export(model, "sql")


@pytest.mark.parametrize(
    "bands",
    [
        ["under 30", "30 to 59", "60 or more"],
        ["≤29", "30 – 59", "≥ 60"],
        ["18-29", "30-59", "60 years and over"],
        ["(-inf, 30.00)", "[30.00, 60.00)", "[60.00, inf)"],
        ["29 or younger", "over 29, up to 59", ">59"],
        ["age < 30", "30 <= x < 60", "at least 60"],
        ["any other", "between 30 and 59", "60+"],
    ],
)
def test_bands_read_as_people_type_them(bands):
    result = refit(typed(zip(["age"] * 3, bands, [0, 2, 5], strict=True)), PATIENTS, target="died", keep_points=True)
    assert_array_equal(result.points(PATIENTS), 2 * (PATIENTS.age >= 30) + 3 * (PATIENTS.age >= 60))


@pytest.mark.parametrize("mangled", [datetime.datetime(2027, 5, 9), datetime.datetime(2027, 9, 5), "09-May", "Sep-05"])
def test_a_range_that_a_spreadsheet_took_for_a_date_is_read_back(mangled):
    table = PATIENTS.assign(age=PATIENTS.age // 7)
    result = refit(typed([("age", "<5", 0), ("", mangled, 1), ("", "10+", 3)]), table, target="died", keep_points=True)
    assert_array_equal(result.points(table), 1 * (table.age >= 5) + 2 * (table.age >= 10))


@pytest.mark.parametrize(
    ("row", "written", "message"),
    [
        (1, ("", "30-35", 1), "cell B4: there is a gap .* age 3[6-9]"),
        (1, ("", "30-40", 1), "cell B4: .* overlap: both hold 40"),
        (1, ("", "30-39 months", 1), "cell B4: this block mixes month and year"),
        (1, ("", "thirties", 1), "cell B3: 'thirties' is no band"),
        (1, ("", "30-39", "one"), "cell C3: 'one' is not a number"),
        (1, ("", "30-39", None), "cell C3: this row has no points"),
        (6, ("Ward", "north, suoth", 0), "cell B8: 'ward' has no level 'suoth'. Did you mean 'south'"),
        (6, ("Ward", "north", 0), "no row holds ward's level 'south'"),
        (6, ("Ward", "north, south or east", 0), "cell B9: 'east' is also in"),
        (6, ("Wards", "north, south", 0), "cell A8: the table has no column 'Wards'"),
        (4, ("died", "yes", 2), "cell A6: 'died' is the target"),
    ],
)
def test_a_faulty_row_is_named_with_its_remedy(row, written, message, tmp_path):
    typed([*PAPER[:row], written, *PAPER[row + 1 :]]).to_csv(tmp_path / "card.csv", index=False)
    with pytest.raises(gw.GlasswoodError, match=message):
        refit(tmp_path / "card.csv", PATIENTS, target="died", keep_points=True)


def test_values_that_a_typed_card_does_not_cover_are_refused():
    for ages, message in ((PATIENTS.age + 0.5, "gap"), (PATIENTS.age.mask(PATIENTS.age == 50), "band 'blank'")):
        with pytest.raises(gw.GlasswoodError, match=message):
            refit(typed(PAPER), PATIENTS.assign(age=ages), target="died", keep_points=True)


def test_a_model_s_weights_come_along_or_are_asked_for():
    table = PATIENTS[(PATIENTS["died"] == "yes") | (PATIENTS.index % 5 == 0)]
    table = table.assign(weight=np.where(table["died"] == "yes", 1, 5))
    trained = gw.train("died", table, method="scorecard", tune=False, folds=2, weights="weight")
    chances = refit(trained.card(), table).predict_proba(PATIENTS)[:, 1]
    assert chances.mean() == pytest.approx((PATIENTS["died"] == "yes").mean(), abs=0.03)
    with pytest.raises(gw.GlasswoodError, match="had weights"):
        refit(trained.card(), PATIENTS)


@pytest.mark.parametrize("points", [-5, 3, 60])
def test_typed_points_change_the_gap_to_the_row_at_zero(model, points):
    card = model.card()
    card.loc[(card["column"] == "smoker") & (card["points"] != 0), "points"] = points
    result = refit(card.assign(direction=None), PATIENTS)
    assert set(points_of(result, "smoker").values()) == {0, points}


def test_a_block_that_scores_nothing_is_said_to_be_left_out(model):
    card = model.card()
    card.loc[card["column"] == "smoker", "points"] = 0
    result = refit(card, PATIENTS)
    assert "smoker" not in result.columns_ and "Every row scores 0 for smoker" in result.notes[-1]


def test_blanks_and_levels_that_are_new_get_rows_of_their_own(model):
    later = patients(2000, 1)
    later.loc[:99, ["age", "died"]] = [np.nan, "yes"]
    later.loc[100:199, ["ward", "died"]] = ["annex", "yes"]
    result = refit(model, later)
    assert result.predict_proba(later[:200])[:, 1].mean() > 0.9
    assert [edit.text for edit in result.edits] == ["age: added [blank].", "ward: added [annex]."]


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_percentage_is_read_on_the_table_s_scale(unit):
    table = PATIENTS.assign(used=PATIENTS.age * unit)
    card = typed([("used", "up to 40%", 0), ("", "over 40%, up to 100%", 1), ("", "over 100%", 9)])
    assert_array_equal(refit(card, table, target="died", keep_points=True).points(table), PATIENTS.age > 40)


def test_a_typed_card_takes_booleans_and_absent_levels_and_goes_round_again():
    table = PATIENTS.astype({"smoker": bool})
    result = refit(typed([*PAPER, ("Ward", '"annex"', 7)]), table, target="died", keep_points=True)
    assert_array_equal(result.points(table.assign(ward="annex")), paper_total(table.assign(ward="north")) + 7)
    assert_array_equal(refit(result.card(), table, keep_points=True).points(table), paper_total(table))
    assert "annex" in gw.export(result, "csv")


def test_a_card_of_words_is_refitted():
    notes = np.where(PATIENTS.smoker, "the patient will cough at night", "the patient sleeps at night")
    table = pd.DataFrame({"note": [f"{note}, bed {row}" for row, note in enumerate(notes)], "died": PATIENTS["died"]})
    model = gw.ScorecardClassifier().fit(table[["note"]], table["died"])
    assert model.size_ > 1
    assert_allclose(refit(model, table).predict_proba(table), model.predict_proba(table), atol=0.03)
