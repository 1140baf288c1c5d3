"""A saved model on later rows."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ks_2samp
from sklearn import metrics

import glasswood as gw
from glasswood.models.summaries import of_amounts, of_levels
from glasswood.monitoring.drift import shift

LOANS = gw.demo_loans(2400)
EARLIER, LATER = LOANS[:1200], LOANS[1200:].reset_index(drop=True)


@pytest.fixture(scope="module")
def trained():
    return gw.train("repaid ~ income + debt_ratio + account + age", EARLIER, "linear", folds=5, n_jobs=1)


def test_scores_agree_with_scikit_learn_overall_and_by_segment(trained):
    result, chances = gw.evaluate(trained, LATER, by="account"), trained.predict_proba(LATER)[:, 1]
    is_yes = (LATER["repaid"] == "yes").to_numpy()
    expected = metrics.roc_auc_score(is_yes, chances), metrics.log_loss(is_yes, chances)
    assert_allclose(result.scores.loc[["auc", "log_loss"], "now"], expected)
    assert result.scores.loc["auc", "training"] == pytest.approx(trained.scores.loc["model", "auc"])
    assert result.separation.ks == pytest.approx(ks_2samp(chances[is_yes], chances[~is_yes]).statistic)
    assert result.bias["observed"] == pytest.approx(is_yes.mean())
    for name, rows in LATER.groupby("account").indices.items():
        assert result.segments.loc[name, "auc"] == pytest.approx(metrics.roc_auc_score(is_yes[rows], chances[rows]))
    assert set(result.drift["verdict"]) == {"stable"} and "worse" not in set(result.scores["verdict"])


def test_psi_is_the_textbook_sum(trained):
    later = LATER.assign(debt_ratio=LATER["debt_ratio"] + 0.1)
    edges = [-np.inf, *trained.model_.record.columns["debt_ratio"].cuts, np.inf]
    old, new = (pd.cut(each["debt_ratio"], edges).value_counts(normalize=True, sort=False) for each in (EARLIER, later))
    result = gw.evaluate(trained, later.drop(columns="repaid"), max_psi=0.1)
    assert result.drift.loc["debt_ratio", "psi"] == pytest.approx(((new - old) * np.log(new / old)).sum())
    assert result.drift.loc["debt_ratio", "above"] == (later["debt_ratio"] > EARLIER["debt_ratio"].max()).sum() > 0
    assert not result.passed and result.scores is None and result.drift.index[0] == "debt_ratio"


@pytest.mark.parametrize("n_rows", [1, 5, 30, 200, 5000])
def test_sampling_alone_rarely_passes_chance(n_rows):
    random = np.random.default_rng(n_rows)
    for shares in ([0.1] * 10, [0.97, 0.02, 0.009, 0.001], [0.5, 0.5]):
        draws = [shift(random.multinomial(600, shares), random.multinomial(n_rows, shares), 1) for _ in range(400)]
        assert np.mean([each.clearly_exceeds(0) for each in draws]) <= 0.03


@pytest.mark.parametrize("seed", range(20))
def test_a_summary_bins_its_own_rows_as_it_counted_them(seed):
    random = np.random.default_rng(seed)
    cells = np.floor(random.exponential(random.choice([0.2, 3, 500]), random.integers(1, 400)))
    cells[random.random(len(cells)) < random.choice([0, 0.3, 1])] = np.nan
    for histogram in (of_amounts(cells), of_levels(cells)):
        assert np.bincount(histogram.bins(cells), minlength=len(histogram.counts)).tolist() == list(histogram.counts)
        assert histogram.tally(cells).tolist() == list(histogram.counts)


def test_a_broken_relation_fails_the_limit_and_unknowns_are_named(trained):
    later = LATER.assign(repaid=LATER["repaid"].to_numpy()[::-1], account=LATER["account"].astype(object))
    later.loc[:6, "account"], later.loc[:2, "repaid"] = "<b>crypto", "pending"
    result = gw.evaluate(trained, later, max_drop={"auc": 0.05})
    assert not result.passed and gw.evaluate(trained, later, max_drop={"auc": 0.9}).passed
    assert result.unseen == {"account": ["<b>crypto"]} and result.drift.loc["account", "unseen"] == 7
    assert result.n_scored == len(later) - 3 and "'pending'" in repr(result)
    assert "<b>crypto" not in result._repr_html_() and "&lt;b&gt;crypto" in result._repr_html_()


@pytest.mark.parametrize(
    ("days", "first"),
    [(5, "2024-01-01"), (70, "week of 2024-01-01"), (300, "2024-01"), (900, "2024Q1"), (3000, "2024")],
)
def test_dates_go_by_a_period_that_suits_them(trained, days, first):
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(len(LATER)) * days / len(LATER), "D")
    table = gw.evaluate(trained, LATER.assign(when=when.where(LATER.index != 9)), by="when").segments
    assert (table.index[0], table.index[-1], table["rows"].sum()) == (first, "(blank)", len(LATER))


def test_a_logarithm_is_scored_as_it_was_trained():
    model = gw.train("log(income) ~ age + debt_ratio", EARLIER, "linear", folds=3, n_jobs=1)
    known = LATER.dropna(subset="income")
    error = metrics.root_mean_squared_error(np.log(known["income"]), model.predict(known))
    assert gw.evaluate(model, LATER).scores.loc["rmse", "now"] == pytest.approx(error)


def test_a_panel_is_scored_on_what_came_next():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"unit": np.repeat(np.arange(80), 12), "period": np.tile(np.arange(12), 80)})
    table["x"] = random.normal(size=len(table))
    table["y"] = table.groupby("unit")["x"].shift(2).fillna(0) + random.normal(size=len(table)) / 5
    options = {"group": "unit", "time": "period", "horizon": 1, "lag": "x", "folds": 3, "n_jobs": 1}
    model, later = gw.train("y", table[table["period"] < 9], "linear", **options), table[table["period"] >= 9]
    errors = later.groupby("unit")["y"].shift(-1) - model.predict(later)
    result = gw.evaluate(model, later)
    assert result.n_scored == 160 and result.scores.loc["mae", "now"] == pytest.approx(errors.abs().mean())
    assert result.drift.loc["x 1 period earlier", "verdict"] in ("stable", "too few to tell")


def test_a_text_that_loses_its_words_has_drifted():
    random, words = np.random.default_rng(0), [f"word{chr(97 + i // 26)}{chr(97 + i % 26)}" for i in range(90)]
    texts = pd.DataFrame({"note": [" ".join(random.choice(words, 9)) for _ in range(900)]})
    model = gw.learner("linear").fit(texts[:600], texts["note"][:600].str.contains("wordaa"), kinds={"note": "text"})
    assert gw.evaluate(model, texts[600:], max_psi=0.1).passed
    assert gw.evaluate(model, texts[600:].assign(note="quite other things")).drift.loc["note", "verdict"] == "large"


def test_a_plain_fit_of_a_black_box_raises_no_false_alarm():
    model = gw.learner("forest").fit(EARLIER.drop(columns="repaid")[:300], EARLIER["repaid"][:300])
    result = gw.evaluate(model, LATER, max_psi=0.1)
    assert result.passed and result.score_drift is None and "holds out no rows" in result.notes[-1]
    with pytest.raises(gw.GlasswoodError, match="cannot be checked"):
        gw.evaluate(model, LATER, max_drop={"auc": 0.1})


def test_a_file_of_format_1_says_what_it_lacks():
    model = gw.load(Path(__file__).parents[1] / "models/samples/v1/scorecard.gw")
    rows = pd.DataFrame({name: [None] * 3 for name in model.columns_})
    result = gw.evaluate(model, rows)
    assert "no summaries" in repr(result) and set(result.drift["verdict"]) == {"not compared"}
    with pytest.raises(gw.GlasswoodError, match="cannot be checked"):
        gw.evaluate(model, rows, max_psi=0.25)


def test_the_command_fails_past_a_limit_and_needs_no_scikit_learn(trained, tmp_path):
    trained.save(tmp_path / "model.gw")
    LATER.assign(age=LATER["age"] + 30).to_csv(tmp_path / "new.csv", index=False)
    command = [sys.executable, "-X", "importtime", "-m", "glasswood", "evaluate", "model.gw", "new.csv"]
    command += ["--max-psi", "0.25", "--json", "--out", "page.html"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 3 and "pandas" in done.stderr and "sklearn" not in done.stderr
    assert json.loads(done.stdout)["drift"][0]["column"] == "age" and "FAILED" in (tmp_path / "page.html").read_text()
