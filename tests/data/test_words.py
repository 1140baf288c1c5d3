"""Free text as words: what is found, what is chosen, and that every use of a model agrees."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glasswood as gw
from glasswood.data.dataset import build_dataset
from glasswood.data.mentions import mentions
from glasswood.data.words import COMMON_WORDS
from glasswood.learners.table import LEARNERS
from synthetic import complaints


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", set()),
        ("A, b", {"a", "b", "a b"}),
        ("'Don’t'", {"don't"}),
        ("£1500", {"£", "1500", "£ 1500", "#4"}),
        ("ВОЗВРАТ денег", {"возврат", "денег", "возврат денег"}),
        ("पैसे वापस", {"पैसे", "वापस", "पैसे वापस"}),
        ("Cafe\u0301", {"café"}),
    ],
)
def test_what_a_text_mentions(text, expected):
    assert mentions(text) == expected


@pytest.mark.parametrize("key", LEARNERS)
def test_every_learner_reads_words_and_survives_saving(key, tmp_path):
    task = "classification" if LEARNERS[key].classifier else "regression"
    (table, y), (new, truth) = complaints(task), complaints(task, seed=1)
    model = gw.learner(key, task).fit(table, y)
    assert key == "baseline" or model.score(new, truth) > 0.8
    loaded = gw.load(gw.save(model, tmp_path / "model.gw"))
    assert_allclose(loaded.outputs(new), model.model_.outputs(new))
    assert_allclose(loaded.outputs(new.iloc[[7]]), loaded.outputs(new)[[7]], 1e-5)
    assert set(loaded.kinds_) == set(table) and set(loaded.columns_) <= set(table)


@pytest.mark.parametrize("key", ["scorecard", "simple_logistic", "cart", "part", "linear", "naive_bayes"])
def test_readable_models_speak_of_words(key):
    table, y = complaints()
    model = gw.learner(key).fit(table, y)
    case = {"comment": "REFUND, please", "amount": 1.0}
    assert re.search("mentions? 'refund'", model.describe())
    assert "comment mentions 'refund'" in gw.reasons(model, case).iloc[0, 0] or key == "part"
    assert "comment" not in gw.recourse(model, case, "no", changeable=["comment", "amount"]).free


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_lucky_words_are_not_chosen(task):
    n_lucky = 0
    for seed in range(10):
        table, y = complaints(task, seed=seed)
        data = build_dataset(table, np.random.default_rng(seed).permutation(y), task).with_words()
        n_lucky += len(data.schema.columns) - table.shape[1] - COMMON_WORDS
    assert 0 <= n_lucky <= 5


def test_words_are_chosen_on_training_rows_alone():
    table, y = complaints()
    train = np.arange(200)
    within = build_dataset(table, y, "classification").take(train).with_words()
    apart = build_dataset(table.iloc[train], y[train], "classification").with_words()
    assert within.schema == apart.schema and np.array_equal(within.matrix, apart.matrix, equal_nan=True)


@pytest.mark.parametrize("key", ["cart", "linear"])
def test_held_out_rows_are_read_as_new_ones_are(key):
    table, y = complaints()
    data = build_dataset(table, y, "classification")
    model = gw.learner(key).freeze(data.take(np.arange(200)))[0]
    assert_allclose(model.dataset_outputs(data, np.arange(200, 400)), model.outputs(table[200:]))


@pytest.mark.parametrize("key", ["scorecard", "linear"])
@pytest.mark.parametrize("texts", [[None, " "], ["a", "b"], ["the of", "of the"], ["...", "-"], ["да", "нет"]], ids=str)
def test_thin_texts(key, texts):
    table, y = pd.DataFrame({"answer": texts * 20}), ["yes", "no"] * 20
    model = gw.learner(key).fit(table, y, kinds={"answer": "text"})
    assert model.score(table, y) == (1 if mentions(texts[1]) else 0.5)


def test_the_file_keeps_only_the_words_in_use(tmp_path):
    table, y = complaints()
    stored = zipfile.ZipFile(gw.save(gw.CARTClassifier(max_size=3).fit(table, y), tmp_path / "m.gw")).read("model.json")
    assert b"refund" in stored and b"filler" not in stored


@pytest.mark.filterwarnings("ignore:codecs.open:DeprecationWarning")
def test_sentiment_is_the_librarys():
    vader = pytest.importorskip("vaderSentiment.vaderSentiment").SentimentIntensityAnalyzer()
    texts = ["I love it", "awful and slow", None, "it is a box"] * 5
    data = build_dataset({"review": texts}, range(20), "regression", sentiment=["review"])
    assert_allclose(data.matrix[1], [vader.polarity_scores(text)["compound"] if text else np.nan for text in texts])
