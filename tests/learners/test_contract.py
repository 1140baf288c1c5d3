"""The house contract, which every row of the learner table meets for each of its tasks."""

import pickle
import sys
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold, StratifiedShuffleSplit

import glasswood as gw
from glasswood.data import folds
from glasswood.data.dataset import build_dataset
from glasswood.learners.table import LEARNERS
from synthetic import (
    GRADES,
    LEARNER_TASKS,
    draws_at_random,
    mixed_table,
    outcome,
    outputs,
    quick_learner,
    unfamiliar_rows,
)

pytestmark = pytest.mark.filterwarnings("error")

every_learner = pytest.mark.parametrize(("key", "task"), LEARNER_TASKS)
CLASSIFIERS = [key for key, task in LEARNER_TASKS if task == "classification"]
every_classifier = pytest.mark.parametrize("key", CLASSIFIERS)
NEW_ROWS = unfamiliar_rows()
assert_same = partial(assert_allclose, rtol=1e-10, atol=1e-12)


@cache
def fitted(key, task):
    return quick_learner(key, task).fit(*mixed_table(task))


def reloaded(model, folder):
    return gw.load(gw.save(model, folder / "model.gw"))


def assert_sound(model, table):
    """Every row gets an answer, and the model is one that a file could hold."""
    frozen, given = model.model_, outputs(model, table)
    frozen.check()
    assert np.isfinite(given).all()
    assert given.shape == (len(table), frozen.target.n_outputs)
    assert f"size {model.size_:,}" in model.describe()
    if len(frozen.target.classes) > 1:
        assert ((given > 0) & (given < 1)).all()
        assert_allclose(given.sum(axis=1), 1, rtol=1e-12)
        assert_array_equal(model.predict_proba(table), given)
        assert_array_equal(model.predict(table), model.classes_[given.argmax(axis=1)])


@every_learner
def test_the_table_describes_the_learner(key, task):
    model = fitted(key, task)
    assert type(model) is getattr(gw, LEARNERS[key].class_name(task))
    assert (model.key, model.task, model.model_.learner) == (key, task, key)
    assert model.model_.form.readable == LEARNERS[key].readable


@pytest.mark.kernels
@every_learner
def test_default_settings_learn_a_plain_signal(key, task):
    table, y = mixed_table(task, 400, n_classes=3)
    model = gw.learner(key, task).fit(table[:250], y[:250])
    assert_sound(model, NEW_ROWS)
    assert (model.score(table[250:], y[250:]) > 0.5) == (key != "baseline")


@every_learner
def test_blanks_and_new_levels_get_an_answer_after_complete_training(key, task, tmp_path):
    model = quick_learner(key, task).fit(*mixed_table(task, blanks=0))
    rows = pd.concat([NEW_ROWS, NEW_ROWS[:1].map(lambda _: None)], ignore_index=True)
    assert_sound(model, rows)
    assert_array_equal(outputs(reloaded(model, tmp_path), rows), outputs(model, rows))


@every_learner
def test_columns_are_matched_by_name(key, task):
    model = fitted(key, task)
    shuffled = NEW_ROWS.iloc[:, ::-1].assign(extra="anything")
    assert_array_equal(outputs(model, shuffled), outputs(model, NEW_ROWS))
    assert_array_equal(outputs(model, NEW_ROWS[model.model_.columns_]), outputs(model, NEW_ROWS))
    for name in model.model_.columns_:
        with pytest.raises(gw.GlasswoodError, match=f"no column '{name}'"):
            model.predict(NEW_ROWS.drop(columns=name))


@every_classifier
@pytest.mark.parametrize("labels", [("None", "it's"), (False, True), (2, 7)], ids=["words", "booleans", "numbers"])
def test_predictions_are_the_labels_given(key, labels, tmp_path):
    table, y = mixed_table()
    model = quick_learner(key).fit(table, [labels[each == "yes"] for each in y])
    expected = [labels[each == "yes"] for each in fitted(key, "classification").predict(NEW_ROWS)]
    for predictor in (model, reloaded(model, tmp_path)):
        assert repr(predictor.predict(NEW_ROWS).tolist()) == repr(expected)


@every_learner
def test_a_constant_target_is_predicted(key, task, tmp_path):
    value = 0.1 if task == "regression" else "only"
    model = quick_learner(key, task).fit(mixed_table()[0], [value] * 150)
    assert set(reloaded(model, tmp_path).predict(NEW_ROWS)) == {value}
    assert model.size_ == 1


@every_classifier
def test_a_class_of_one_row_is_kept(key):
    table, y = mixed_table()
    model = quick_learner(key).fit(table, y.mask(y.index == 5, "lone"))
    assert model.classes_.tolist() == ["lone", "no", "yes"]
    assert_sound(model, NEW_ROWS)


@every_classifier
def test_nearly_as_many_classes_as_rows(key):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # scikit-learn's, and apt here.
        model = quick_learner(key).fit(mixed_table(n_rows=24)[0], np.arange(24) % 14)
    assert model.classes_.tolist() == list(range(14))
    assert_sound(model, NEW_ROWS)


@every_learner
def test_awkward_names_and_levels_stay_apart(key, task, tmp_path):
    random = np.random.default_rng(0)
    levels = ["NA", "None", "a,a", "it's", "ü"]
    codes, ages = random.integers(0, 5, 200), random.normal(size=(2, 200))
    y = outcome(3 * (codes % 2) + 2 * ages[0] - 2 * ages[1], task)
    awkward = pd.DataFrame({"age (years)": ages[0], "age-years": ages[1], "kind": np.take(levels, codes)})
    plain = pd.DataFrame({"a": ages[0], "b": ages[1], "c": np.take(list("vwxyz"), codes)})
    model = reloaded(quick_learner(key, task).fit(awkward, y), tmp_path)
    twin = quick_learner(key, task).fit(plain, y).model_
    assert_array_equal(outputs(model, awkward), outputs(twin, plain))
    assert all(name in " ".join(model.describe().split()) for name in model.columns_)
    assert model.schema.columns[2].levels == (tuple(levels) if "c" in twin.columns_ else ())


@every_learner
@pytest.mark.parametrize("scale", [1e-7, 1e12])
def test_a_column_s_scale_changes_nothing(key, task, scale):
    table, y = mixed_table(task)
    model, usual = quick_learner(key, task).fit(table.assign(amount=table["amount"] * scale), y), fitted(key, task)
    # Off the grid of short decimals, since scaling may round a value across a threshold that it equals.
    rows = NEW_ROWS.assign(amount=NEW_ROWS["amount"] + 1e-5 * np.pi)
    assert model.size_ == usual.size_
    assert_allclose(outputs(model, rows.assign(amount=rows["amount"] * scale)), outputs(usual, rows), 1e-3, 1e-3)


@pytest.mark.parametrize("key", [key for key, task in LEARNER_TASKS if task == "regression"])
def test_the_target_s_scale_changes_nothing(key):
    table, y = mixed_table("regression")
    unit = 1e-9 if key == "scorecard" else 2.0**-30  # A card's point is a power of ten.
    model = quick_learner(key, "regression").fit(table, y * unit)
    assert_allclose(model.predict(NEW_ROWS) / unit, fitted(key, "regression").predict(NEW_ROWS), 1e-6)


@every_learner
def test_a_weight_of_zero_is_an_absent_row(key, task):
    table, y = mixed_table(task)
    extra = NEW_ROWS[:8].astype({"insured": bool})
    more_y = pd.concat([y, pd.Series([1e6 if task == "regression" else "other"] * 8)])
    model = quick_learner(key, task).fit(pd.concat([table, extra]), more_y, [1] * 150 + [0] * 8)
    assert_same(outputs(model, NEW_ROWS), outputs(fitted(key, task), NEW_ROWS))


@every_learner
def test_whole_weights_are_copies_unless_the_learner_draws_at_random(key, task):
    table, y = mixed_table(task)
    weights = np.random.default_rng(0).choice([0, 1, 3], len(y))
    weighted = outputs(quick_learner(key, task).fit(table, y, weights), NEW_ROWS)
    if draws_at_random(quick_learner(key, task)):
        unweighted = quick_learner(key, task).fit(table, y, weights > 0)
        assert not np.allclose(weighted, outputs(unweighted, NEW_ROWS))
    else:
        rows = np.repeat(np.arange(len(y)), weights)
        assert_allclose(
            weighted, outputs(quick_learner(key, task).fit(table.iloc[rows], y[rows]), NEW_ROWS), 1e-6, 1e-9
        )


@every_learner
def test_fractional_weights_are_used_or_refused(key, task):
    table, y = mixed_table(task)
    try:
        model = quick_learner(key, task).fit(table, y, np.random.default_rng(0).lognormal(-6, 2, len(y)))
    except gw.GlasswoodError as error:
        assert "weights" in str(error)
    else:
        assert_sound(model, NEW_ROWS)
        assert not np.allclose(outputs(model, NEW_ROWS), outputs(fitted(key, task), NEW_ROWS))


@every_learner
def test_a_one_row_file_is_read_with_the_model_s_kinds(key, task, tmp_path):
    table, y = mixed_table(task)
    digits = {"red": "007", "green": "10", "blue": "1.50", "grey": "x"}
    table["colour"] = table["colour"].map(digits)
    model = quick_learner(key, task).fit(table, y)
    table["amount"] = np.nan
    batch = outputs(model, table)
    for level in digits.values():
        row = table.index[table["colour"] == level][0]
        table.loc[[row]].to_csv(tmp_path / "one.csv", index=False)
        for read in (gw.read, pd.read_csv):
            assert_same(outputs(model, read(tmp_path / "one.csv")), batch[[row]])


@every_learner
def test_a_row_alone_equals_its_place_in_a_batch(key, task):
    model = fitted(key, task)
    batch = outputs(model, NEW_ROWS)
    for row in range(4):
        for case in (NEW_ROWS.iloc[[row]], NEW_ROWS.iloc[row], NEW_ROWS.iloc[row].to_dict()):
            assert_same(outputs(model, case), batch[[row]])
    assert model.predict(NEW_ROWS[:0]).shape == (0,)


@every_learner
def test_saving_and_pickling_change_nothing(key, task, tmp_path):
    model = fitted(key, task)
    for copy in (reloaded(model, tmp_path), pickle.loads(pickle.dumps(model))):
        assert_array_equal(outputs(copy, NEW_ROWS), outputs(model, NEW_ROWS))
        assert_array_equal(copy.predict(NEW_ROWS), model.predict(NEW_ROWS))
        assert (copy.describe(), copy.size_, copy.kinds_) == (model.describe(), model.size_, model.kinds_)


@every_learner
def test_a_clone_with_the_same_seed_gives_the_same_file(key, task, tmp_path):
    model = fitted(key, task)
    again = clone(model).fit(*mixed_table(task))
    assert gw.save(again, tmp_path / "again.gw").read_bytes() == gw.save(model, tmp_path / "first.gw").read_bytes()


def as_polars(table):
    return pl.from_pandas(table).with_columns(pl.col("grade").cast(pl.String).cast(pl.Enum(GRADES)))


CONTAINERS = {
    "polars": as_polars,
    "arrow table": pa.Table.from_pandas,
    "nullable": lambda table: table.convert_dtypes(),
    "arrow dtypes": lambda table: pa.Table.from_pandas(table).to_pandas(types_mapper=pd.ArrowDtype),
    "dict": lambda table: table.to_dict("list"),
    "records": lambda table: table.to_dict("records"),
    "array": lambda table: table.to_numpy(),
}


@every_learner
def test_any_container_gives_the_same_predictions(key, task):
    model = fitted(key, task)
    for name, convert in CONTAINERS.items():
        assert_array_equal(outputs(model, convert(NEW_ROWS)), outputs(model, NEW_ROWS), err_msg=name)


@every_learner
def test_a_polars_frame_or_an_array_gives_the_same_model(key, task):
    table, y = mixed_table(task)
    from_polars = quick_learner(key, task).fit(as_polars(table), pl.from_pandas(y))
    assert from_polars.describe() == fitted(key, task).describe()
    from_array = quick_learner(key, task).fit(table.to_numpy(), y.to_numpy(), kinds={"x3": GRADES})
    for model in (from_polars, from_array):
        assert_array_equal(outputs(model, NEW_ROWS), outputs(fitted(key, task), NEW_ROWS))


@every_learner
def test_columns_that_say_nothing_are_not_read(key, task):
    table, y = mixed_table(task)
    idle = {"void": np.nan, "unsaid": None, "same": 4.0, "word": "a", "case_id": [f"c{n}" for n in range(len(y))]}
    model = quick_learner(key, task).fit(table.assign(**idle), y)
    assert_array_equal(outputs(model, NEW_ROWS), outputs(fitted(key, task), NEW_ROWS))
    assert quick_learner(key, task).fit(table.assign(**idle)[list(idle)], y).size_ == 1


@every_learner
def test_columns_known_in_one_row_only(key, task):
    """Inner validation then trains on parts in which no column varies."""
    table = pd.DataFrame({"word": ["a", *[None] * 11], "number": [2.0, *[np.nan] * 11]})
    for shift in range(0, 12, 4):
        model = quick_learner(key, task).fit(table, outcome(np.roll(np.arange(12), shift), task))
        assert_sound(model, table)


@every_learner
def test_extreme_numbers(key, task):
    table, y = mixed_table(task, 60)
    amounts = table["amount"]
    table = pd.DataFrame({"tiny": amounts * 1e-200, "huge": amounts * 1e98, "offset": amounts + 1e14})
    assert_sound(quick_learner(key, task).fit(table, y), table * 3)
    assert_sound(quick_learner(key, task).fit(table[["tiny"]].fillna(0), y), table)


@every_learner
def test_a_column_of_a_thousand_levels(key, task):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"town": [f"t{n % 1000}" for n in range(1400)], "amount": random.normal(size=1400)})
    model = quick_learner(key, task).fit(table, outcome(table["amount"] + random.normal(size=1400), task))
    assert model.kinds_["town"] == "category"
    assert_sound(model, table[::20].replace({"t0": "elsewhere"}))


@every_learner
@pytest.mark.parametrize("n_rows", [2, 3, 5, 10])
def test_tiny_tables(key, task, n_rows):
    assert_sound(quick_learner(key, task).fit(*mixed_table(task, n_rows, blanks=0.3)), NEW_ROWS)


@every_learner
def test_inputs_are_neither_changed_nor_kept(key, task):
    random = np.random.default_rng(0)
    table = np.asfortranarray(random.normal(size=(60, 3)))
    table[::9, 1] = np.nan
    y = table[:, 0].copy() if task == "regression" else (table[:, 0] > 0).astype(int)
    inputs = table, y, random.integers(1, 3, 60).astype(float)
    originals = [each.copy() for each in inputs]
    model = quick_learner(key, task).fit(table, *(pd.Series(each, copy=False) for each in inputs[1:]))
    before = outputs(model, table)
    for each, original in zip(inputs, originals, strict=True):
        assert_array_equal(each, original)
        each[:] = 1
    assert_array_equal(outputs(model, originals[0]), before)


@every_learner
@pytest.mark.parametrize("bound_by", [None, "groups"])
def test_a_subset_of_encoded_rows_equals_a_subset_of_the_frame(key, task, bound_by):
    table, y = mixed_table(task, 220, n_classes=3)
    rows = np.flatnonzero((table["colour"] != "blue") & (y != "maybe"))
    bounds = {bound_by: np.random.default_rng(0).integers(0, 40, len(y))} if bound_by else {}
    (model,) = quick_learner(key, task).freeze(build_dataset(table, y, task, **bounds).take(rows))
    direct = quick_learner(key, task).fit(table.iloc[rows], y[rows], **{name: bounds[name][rows] for name in bounds})
    assert (model.target, model.size_) == (direct.model_.target, direct.size_)
    assert_same(outputs(model, NEW_ROWS), outputs(direct, NEW_ROWS))


@every_learner
def test_each_size_limit_gets_a_model_within_it_or_the_learner_s_own(key, task):
    own, *limited = quick_learner(key, task).freeze(build_dataset(*mixed_table(task), task), [7, 1])
    assert_array_equal(outputs(own, NEW_ROWS), outputs(fitted(key, task), NEW_ROWS))
    for model, limit in zip(limited, [7, 1], strict=True):
        assert model.size_ <= limit or model is own


@every_learner
@pytest.mark.parametrize("bound_by", ["groups", "times"])
def test_groups_and_times_bind_every_inner_split(key, task, bound_by, monkeypatch):
    table, y = mixed_table(task)
    marks = np.random.default_rng(0).integers(0, 30, len(y))
    table.insert(0, "mark", marks)
    real_splits = folds.inner_splits

    def checked_splits(data, *arguments, **options):
        splits = real_splits(data, *arguments, **options)
        for train, test in splits:
            trained, tested = data.matrix[0, train], data.matrix[0, test]
            assert trained.max() < tested.min() if bound_by == "times" else not set(trained) & set(tested)
        return splits

    learner = quick_learner(key, task)
    for name, module in list(sys.modules.items()):
        if name.startswith("glasswood.learners") and hasattr(module, "inner_splits"):
            monkeypatch.setattr(module, "inner_splits", checked_splits)
    for splitter in (KFold, StratifiedKFold, ShuffleSplit, StratifiedShuffleSplit):
        monkeypatch.setattr(splitter, "split", lambda *_, **__: pytest.fail("a library split the rows by itself"))
    assert_sound(learner.fit(table, y, **{bound_by: marks}), table)


@pytest.mark.parametrize("key", [key for key in CLASSIFIERS if not LEARNERS[key].readable])
@pytest.mark.parametrize("bound_by", ["groups", "times"])
def test_twins_within_a_group_or_a_moment_do_not_make_a_black_box_confident(key, bound_by):
    random = np.random.default_rng(0)
    marks = np.repeat(np.arange(120), 4)
    table, y = random.normal(size=(120, 6))[marks], random.integers(0, 2, 120)[marks]
    model = gw.learner(key).fit(table, y, **{bound_by: marks})
    # The labels are noise, for which the least possible log loss on new rows is 0.69. A leak gives well over 1.
    assert -np.log(model.predict_proba(random.normal(size=(300, 6)))).mean() < 0.9


@every_learner
def test_a_senseless_setting_is_refused_by_name(key, task):
    for name, default in gw.learner(key, task).get_params().items():
        for value in [] if isinstance(default, bool) else ["nonsense", -3e6 if name == "base_score" else -3, np.inf]:
            with pytest.raises(gw.GlasswoodError, match=name):
                gw.learner(key, task, **{name: value}).fit(np.eye(4), [0, 1, 0, 1])
