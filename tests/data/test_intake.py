"""One untidy table gives the tidy table's answers, whichever way it comes in."""

import csv
import inspect
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

import glasswood as gw
from glasswood.data.intake import take_in

QUICK = {"folds": 2, "n_jobs": 1}
ITEMS = ["a", "b", "c", "d"]


def tables():
    """Both sexes are hired at 60%. In the untidy table, half the women's hires are spelt Yes."""
    random = np.random.default_rng(0)
    row = np.arange(200)
    is_hired = row // 2 % 5 < 3
    trait = random.normal(size=(200, 1)) + is_hired[:, None]
    tidy = pd.DataFrame((3 + trait + random.normal(size=(200, 4))).round().clip(1, 5), columns=ITEMS)
    tidy["a"] = tidy["a"].mask(row % 50 == 7)
    tidy["sex"] = np.where(row % 2, "female", "male")
    tidy["grade"] = np.where(trait[:, 0] > 0.5, "A", "B")
    tidy["hired"] = np.where(is_hired, "yes", "no")
    untidy = tidy.assign(
        a=tidy["a"].astype(object).fillna("n/a"),
        sex=tidy["sex"].mask(row % 8 == 0, "Male").astype("category"),
        grade=tidy["grade"].mask(row % 9 == 0, tidy["grade"] + " "),
        hired=tidy["hired"].mask(is_hired & (row % 4 == 1), "Yes"),
    )
    return tidy, untidy


TIDY, UNTIDY = tables()


def fitted(table, key="linear"):
    return gw.learner(key).fit(table.drop(columns="hired"), table["hired"])


def streamed(table):
    """The last batch holds the rarer spelling alone."""
    model = gw.learner("hoeffding")
    is_last = UNTIDY["hired"] == "Yes"
    for batch in (table[~is_last], table[is_last]):
        model.partial_fit(batch.drop(columns="hired"), batch["hired"])
    return model.predict_proba(table).tolist()


MODEL = gw.learner("linear").fit(TIDY[[*ITEMS, "grade"]], TIDY["hired"]).model_
ENTRY_POINTS = {
    "advise": lambda table: gw.advise(table, aim="group").to_dict() | {"notes": None},
    "audit": lambda table: gw.audit(table, "sex", "yes", decisions="hired").table,
    "audit of a model": lambda table: gw.audit(table, "sex", "yes", decisions=MODEL, target="hired").table,
    "column_kinds": lambda table: gw.column_kinds(table[:30]),
    "compare": lambda table: gw.compare(table, "hired", learners=["linear"], **QUICK).predictions("linear"),
    "embed": lambda table: gw.embed(table, "pca").coordinates,
    "evaluate": lambda table: gw.evaluate(MODEL, table, by="sex").segments,
    "explain": lambda table: str(gw.explain(MODEL, table.iloc[[0]])),
    "explore": lambda table: gw.explore(table, "hired", methods="pca", k=2).related,
    "factors": lambda table: gw.factors(table, ITEMS, n_factors=1).loadings,
    "fit": lambda table: fitted(table).describe(),
    "importance": lambda table: gw.importance(MODEL, table, repeats=1),
    "map": lambda table: gw.map(table, "hired", learners=[]).nodes,
    "network": lambda table: gw.network(table, ITEMS, bootstraps=0).edges,
    "partial_fit": streamed,
    "predict": lambda table: MODEL.predict_proba(table).tolist(),
    "prequential": lambda table: gw.prequential(gw.learner("hoeffding"), table[ITEMS], table["hired"]).to_dict(),
    "reasons": lambda table: gw.reasons(MODEL, table, 2),
    "recourse": lambda table: str(gw.recourse(MODEL, table.iloc[[9]], "yes")),
    "refit": lambda table: gw.refit(MODEL, table, **QUICK).card(),
    "scales": lambda table: gw.scales(table, {"all": ITEMS}).scores,
    "train": lambda table: gw.train("hired", table, "linear", **QUICK).predictions(),
    "validity": lambda table: gw.validity(table, "hired", **QUICK).table,
    "watchlist": lambda table: gw.watchlist(MODEL, table, 5, "no"),
    "with_rules": lambda table: gw.with_rules(MODEL, "no if sex is male", table).predict(table).tolist(),
}


@pytest.mark.filterwarnings("ignore:In '.*were read as")
@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_an_untidy_table_gives_the_tidy_one_s_answer(name):
    given = UNTIDY.copy()
    expected = ENTRY_POINTS[name](TIDY)
    found = ENTRY_POINTS[name](given)
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected)
    else:
        assert found == expected
    pd.testing.assert_frame_equal(given, UNTIDY)
    assert not given.attrs


def test_every_public_function_that_takes_a_table_is_tried():
    functions = {name for name in gw.__all__ if inspect.isfunction(getattr(gw, name))}
    without_a_table = {"demo_loans", "export", "learner", "load", "read", "save", "with_limits"}
    assert functions - without_a_table <= ENTRY_POINTS.keys()


def test_what_was_mended_is_said():
    audit = gw.audit(UNTIDY, "sex", "yes", decisions="hired")
    assert audit.table["ratio"].tolist() == [1, 1]
    assert any("'Yes'" in note for note in audit.notes)
    with pytest.warns(UserWarning, match="were read as") as caught:
        assert fitted(UNTIDY).classes_.tolist() == ["no", "yes"]
    assert any("'Yes'" in str(each.message) for each in caught)


def test_a_column_that_is_added_after_reading_is_tidied_and_a_stated_one_is_not(tmp_path):
    UNTIDY.to_csv(tmp_path / "t.csv", index=False)
    table = gw.read(tmp_path / "t.csv", kinds={"sex": "category"})
    table["later"] = UNTIDY["hired"]
    once = take_in(table)
    assert set(once.frame["later"]) == {"yes", "no"} and set(once.frame["sex"]) == {"female", "male", "Male"}
    assert set(table.attrs["notes"]) < set(once.notes)
    pd.testing.assert_frame_equal(take_in(once.frame).frame, once.frame)
    table.to_parquet(tmp_path / "t.parquet")
    assert take_in(pd.read_parquet(tmp_path / "t.parquet")).notes == once.notes


def test_a_user_s_own_attributes_are_ignored():
    table = UNTIDY.copy()
    table.attrs = {"notes": "from HR", "origin": "payroll", "as_number": {"3": None}}
    plain, found = (gw.train("hired", each, "linear", **QUICK) for each in (UNTIDY, table))
    assert found.findings == plain.findings and found.model_.record == plain.model_.record


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("role", ["y", "sample_weight", "groups", "times", "weights"])
def test_a_series_in_another_order_is_refused(role, is_shuffled):
    values = TIDY["hired"] if role == "y" else TIDY["b"].rename("other")
    values = values.sample(frac=1, random_state=0) if is_shuffled else values
    with pytest.raises(gw.GlasswoodError, match="another order") if is_shuffled else nullcontext():
        if role == "weights":
            gw.train("hired", TIDY, "linear", weights=values, **QUICK)
        else:
            gw.learner("linear").fit(TIDY[ITEMS], **{"y": TIDY["hired"], role: values})


def test_an_array_has_no_labels_so_a_series_goes_by_position():
    shuffled = TIDY.sample(frac=1, random_state=0)
    by_label, by_position = (
        gw.learner("linear").fit(inputs, shuffled["hired"]).predict_proba(inputs)
        for inputs in (shuffled[ITEMS], shuffled[ITEMS].to_numpy())
    )
    assert by_position == pytest.approx(by_label)


def test_reading_leaves_the_csv_module_as_it_was(tmp_path, request):
    limit = 100_000
    before = csv.field_size_limit(limit)  # Importing scipy.io.arff lifts it for good.
    request.addfinalizer(lambda: csv.field_size_limit(before))
    long = "word " * limit + "\nend"
    pd.DataFrame({"n": [1, 2, 3], "text": ["short", long, "brief"]}).to_csv(tmp_path / "t.csv", index=False)
    assert gw.read(tmp_path / "t.csv")["text"][1] == long
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("question", ["columns_", "kinds_", "size_"])
def test_a_learner_a_training_and_a_loaded_model_answer_alike(question, tmp_path):
    learner = gw.learner("linear", penalty=0).fit(TIDY.drop(columns="hired"), TIDY["hired"])
    trained = gw.train("hired", TIDY, "linear", **QUICK)
    loaded = gw.load(gw.save(trained, tmp_path / "m.gw"))
    assert getattr(learner, question) == getattr(trained, question) == getattr(loaded, question)
